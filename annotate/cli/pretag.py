"""`annotate pretag`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from annotate.cli import model_options as options
from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    GuidelinesOption,
    JsonOption,
    SchemeOption,
    WorkspaceOption,
    command_for,
    counted,
    emit,
    print_notices,
    progress_bar,
    say,
)
from annotate.cli.job_output import exit_code, print_dry_run, print_job

if TYPE_CHECKING:
    from annotate.pretagging import PretagResult


@options.with_options("model_options", options.asking, options.at_scale)
def pretag(
    model_options: dict[str, Any],
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE...]", help="Import these, and label only their dialogues."),
    ] = None,
    model: options.ModelOption = "builtin",
    limit: options.LimitOption = None,
    shots: Annotated[
        int, typer.Option(metavar="K", help="Show the model K similar accepted examples.")
    ] = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="ROWS.jsonl", help="Also write one row for each turn.")
    ] = None,
    guidelines: GuidelinesOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Draft labels with the built-in tagger or a model. Running it again resumes."""
    from annotate import pretagging

    def render(result: "PretagResult") -> None:
        print_notices("Skipped", result.skipped)
        print_notices("Warning", result.warnings)
        if model_options["dry_run"]:
            examples = ", and of accepted examples with their labels," * bool(shots)
            print_dry_run(result, f"The text of these dialogues{examples} and the guidelines")
            if files:
                say(f"The files are imported into {workspace}. No label was drafted.")
            return
        if not result.dialogues:
            some = "Every turn within --limit" if limit else "Every turn"
            say(f"{some} has an accepted label. To pre-tag dialogues anyway, name their file.")
            return
        say(
            f"Run {result.run} has pre-tags for {counted(result.turns, 'turn')} in "
            f"{counted(result.dialogues, 'dialogue')} ({result.new:,} new)."
        )
        print_job(result, model)
        for rule, turns in result.findings.items():
            say(f"Finding: {rule} in {counted(turns, 'turn')}.")
        if out:
            say(f"Wrote {out}.")
        say(f"Next: {command_for('annotate show', workspace)}", "bold")

    with progress_bar("Pre-tagging turns") as progress:
        result = pretagging.pretag(
            files or (),
            workspace=workspace,
            scheme=scheme,
            model=model,
            limit=limit,
            shots=shots,
            out=out,
            guidelines=guidelines,
            progress=progress,
            **model_options,
        )
    emit(result, as_json, render)
    raise typer.Exit(exit_code(result))
