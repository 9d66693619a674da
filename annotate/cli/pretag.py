"""`annotate pretag`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
    err,
    print_notices,
    progress_bar,
    say,
)

if TYPE_CHECKING:
    from annotate.pretagging import FailedCall, PretagResult


def pretag(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE...]", help="Import these, and label only their dialogues."),
    ] = None,
    model: options.ModelOption = "builtin",
    base_url: options.BaseUrlOption = None,
    concurrency: options.ConcurrencyOption = 8,
    limit: options.LimitOption = None,
    shots: Annotated[
        int, typer.Option(metavar="K", help="Show the model K similar accepted examples.")
    ] = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="ROWS.jsonl", help="Also write one row for each turn.")
    ] = None,
    guidelines: GuidelinesOption = None,
    max_tokens: options.MaxTokensOption = 4096,
    timeout: options.TimeoutOption = 600.0,
    extra_body: options.ExtraBodyOption = "{}",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Draft labels with the built-in tagger or a model. Running it again resumes."""
    from annotate import pretagging

    def render(result: "PretagResult") -> None:
        print_notices("Skipped", result.skipped)
        print_notices("Warning", result.warnings)
        if not result.dialogues:
            say("Every turn has an accepted label. To pre-tag dialogues anyway, name their file.")
            return
        say(
            f"Run {result.run} has pre-tags for {counted(result.turns, 'turn')} in "
            f"{counted(result.dialogues, 'dialogue')} ({result.new:,} new)."
        )
        if model != "builtin":
            say(
                f"Sent {counted(result.requests, 'request')} for "
                f"{result.tokens.get('prompt_tokens', 0):,} input and "
                f"{result.tokens.get('completion_tokens', 0):,} output tokens; "
                f"{result.cached:,} came from the cache."
            )
        for note in result.notes:
            say(note, "dim")
        for rule, turns in result.findings.items():
            say(f"Finding: {rule} in {counted(turns, 'turn')}.")
        print_failures(result.failed, result.failures)
        if out:
            say(f"Wrote {out}.")
        say(f"Next: {command_for('annotate show', workspace)}", "bold")

    with progress_bar("Pre-tagging turns") as progress:
        result = pretagging.pretag(
            files or (),
            workspace=workspace,
            scheme=scheme,
            model=model,
            base_url=base_url,
            concurrency=concurrency,
            limit=limit,
            shots=shots,
            out=out,
            guidelines=guidelines,
            max_tokens=max_tokens,
            timeout=timeout,
            extra_body=options.parse_extra_body(extra_body),
            progress=progress,
        )
    emit(result, as_json, render)
    raise typer.Exit(1 if result.failed else 0)


def print_failures(turns: int, failures: Sequence["FailedCall"]) -> None:
    """One line for each cause, with its first case."""
    if turns:
        say(f"{counted(turns, 'turn')} failed. Running again retries only those.", "red", err)
    first = {failure.cause: failure for failure in reversed(failures)}
    for cause, calls in Counter(failure.cause for failure in failures).most_common():
        case = first[cause]
        where = f"{case.dialogue_id}, turn {case.turn}, {case.field}"
        say(f"  {cause}: {counted(calls, 'call')}, such as {where}: {case.detail}", "red", err)
