"""The options and printed output of `annotate pretag`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from annotate.cli import model_options as options
from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    GuidelinesOption,
    IdsOption,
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
from annotate.cli.model_output import print_check

if TYPE_CHECKING:
    from annotate.pretag.command import PretagResult

NameOption = Annotated[
    str | None,
    typer.Option(
        "--name",
        metavar="NAME",
        help="A name for the run, which is this set of drafts. By default one is made up.",
    ),
]
OutOption = Annotated[
    Path | None,
    typer.Option(
        "--out",
        metavar="ROWS.jsonl",
        help="Also write the drafts to this file, with one line for each turn.",
    ),
]


@options.with_options("model_options", options.asking, options.at_scale)
def pretag(
    model_options: dict[str, Any],
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE...]",
            help="Files to import first. Only their dialogues are then drafted. [default: every "
            "turn that has no accepted label]",
        ),
    ] = None,
    model: options.ModelOption = "builtin",
    limit: options.LimitOption = None,
    ids: IdsOption = None,
    split: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Draft only this split: train, validation or test."),
    ] = None,
    accepted: Annotated[
        bool,
        typer.Option(
            "--accepted",
            help="Draft the dialogues that already have accepted labels, so that `qc score` can "
            "measure the model.",
        ),
    ] = False,
    name: NameOption = None,
    shots: Annotated[
        int,
        typer.Option(
            metavar="K",
            help="Show the model K similar turns with their accepted labels, as examples.",
        ),
    ] = 0,
    window: Annotated[
        int,
        typer.Option(metavar="N", help="Show the model at most N messages from before the turn."),
    ] = 100,
    out: OutOption = None,
    check: options.CheckOption = False,
    guidelines: GuidelinesOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Draft labels (pre-tags) with the built-in tagger or a language model.

    If it stops, run the same command again to resume.
    """
    if check:
        from annotate.pretag.model_jobs import check_model

        found = check_model(model, workspace=workspace, **model_options)
        emit(found, as_json, print_check)
        raise typer.Exit(int(not found.usable))

    from annotate.pretag import command

    def render(result: "PretagResult") -> None:
        print_notices("Skipped", result.skipped)
        print_notices("Warning", result.warnings)
        if model_options["dry_run"]:
            examples = ", and of accepted examples with their labels," if shots else ""
            print_dry_run(result, f"The text of these dialogues{examples} and the guidelines")
            if files:
                say(f"The files are imported into {workspace}. No label was drafted.")
            return
        if not result.dialogues:
            some = "Every turn within --limit" if limit else "Every turn"
            some += f" of the {split} split" if split else ""
            say(f"{some} has an accepted label. To pre-tag dialogues anyway, name their file.")
            return
        named = f"The run {result.run} has"
        if len(set(result.runs.values())) > 1:
            each = (f"{run} ({kind})" for kind, run in result.runs.items())
            named = f"The runs {' and '.join(each)} have"
        if result.turns > result.empty or not result.empty:
            new = "" if result.empty else f" ({result.new:,} new)"
            drafted = counted(result.turns - result.empty, "turn")
            if lacking := result.failed + result.pending:
                drafted = f"{result.turns:,} of the {counted(result.turns + lacking, 'turn')}"
            say(f"{named} pre-tags for {drafted} in {counted(result.dialogues, 'dialogue')}{new}.")
        if result.empty:
            blank = "Annotators will get blank forms there."
            say(f"{named} no draft for {counted(result.empty, 'turn')}. {blank}", "yellow")
        print_job(result, model)
        for rule, turns in result.findings.items():
            say(f"Finding: {rule} in {counted(turns, 'turn')}.")
        if out:
            say(f"Wrote {out}.")
        step = f"qc score {result.run}" if accepted else "annotate show"
        step = "annotate status" if result.empty == result.turns > 0 else step
        if not result.stopped:
            say(f"Next: {command_for(step, workspace)}", "bold")

    with progress_bar("Pre-tagging turns") as progress:
        result = command.pretag(
            files or (),
            workspace=workspace,
            scheme=scheme,
            model=model,
            limit=limit,
            ids=ids,
            accepted=accepted,
            name=name,
            shots=shots,
            split=split,
            window=window,
            out=out,
            guidelines=guidelines,
            progress=progress,
            **model_options,
        )
    emit(result, as_json, render)
    raise typer.Exit(exit_code(result))
