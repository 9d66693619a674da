"""The options and printed output of `annotate summarize`."""

from typing import TYPE_CHECKING, Any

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
from annotate.cli.job_output import exit_code, print_dry_run, print_job

if TYPE_CHECKING:
    from annotate.pretag.summarize_command import SummarizeResult


@options.with_options("model_options", options.asking, options.at_scale)
def summarize(
    model_options: dict[str, Any],
    model: options.ModelOption = "builtin",
    limit: options.LimitOption = None,
    guidelines: GuidelinesOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a short summary of each persuasion turn, for `exports experience`."""
    from annotate.pretag import summarize_command

    def render(result: "SummarizeResult") -> None:
        if model_options["dry_run"]:
            print_dry_run(result, "The text of these dialogues")
            return
        say(
            f"{result.summariser} has summarised {counted(result.turns, 'turn')} in "
            f"{counted(result.dialogues, 'dialogue')} ({result.new:,} new)."
        )
        print_job(result, model)
        say(f"Next: {command_for('exports experience', workspace, 'experience')}", "bold")

    with progress_bar("Summarising turns") as progress:
        result = summarize_command.summarize(
            workspace=workspace,
            scheme=scheme,
            model=model,
            limit=limit,
            guidelines=guidelines,
            progress=progress,
            **model_options,
        )
    emit(result, as_json, render)
    raise typer.Exit(exit_code(result))
