"""`annotate summarize`."""

from typing import TYPE_CHECKING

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
    progress_bar,
    say,
)
from annotate.cli.pretag import print_failures
from schemas.errors import InputError

if TYPE_CHECKING:
    from annotate.summarizing import SummarizeResult


def summarize(
    model: options.ModelOption = "builtin",
    base_url: options.BaseUrlOption = None,
    concurrency: options.ConcurrencyOption = 8,
    limit: options.LimitOption = None,
    guidelines: GuidelinesOption = None,
    max_tokens: options.MaxTokensOption = 4096,
    timeout: options.TimeoutOption = 600.0,
    extra_body: options.ExtraBodyOption = "{}",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a short summary of each persuasion turn, for the experience base."""
    from annotate import summarizing

    def render(result: "SummarizeResult") -> None:
        say(
            f"{result.summariser} has summarised {counted(result.turns, 'turn')} in "
            f"{counted(result.dialogues, 'dialogue')} ({result.new:,} new)."
        )
        for note in result.notes:
            say(note, "dim")
        print_failures(result.failed, result.failures)
        say(f"Next: {command_for('exports experience', workspace, 'experience')}", "bold")

    if scheme not in (None, "persuasion"):
        raise InputError("Only persuasion turns get summaries. Leave out --scheme.")
    with progress_bar("Summarising turns") as progress:
        result = summarizing.summarize(
            workspace=workspace,
            model=model,
            base_url=base_url,
            concurrency=concurrency,
            limit=limit,
            guidelines=guidelines,
            max_tokens=max_tokens,
            timeout=timeout,
            extra_body=options.parse_extra_body(extra_body),
            progress=progress,
        )
    emit(result, as_json, render)
    raise typer.Exit(1 if result.failed else 0)
