"""The command-line options that all `infer` commands which can ask a model have in common."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from annotate.cli import model_options as options
from annotate.cli.console import counted, emit, option, say
from annotate.cli.model_output import print_estimate
from annotate.output.phrases import dollars
from infer.defaults import DEFAULT_RUN_DIR

if TYPE_CHECKING:
    from infer.dry_run import CommandEstimate

RunDirOption = Annotated[
    Path,
    option(
        "DIR",
        "The folder for the results, and for the stored replies from which a run resumes.",
        "--run-dir",
    ),
]


def asks_models(command: options.Command) -> options.Command:
    """Decorate a command to add the model options, which it receives as a ModelAccess, `access`.

    With `--dry-run`, a cost estimate is printed in place of the command's result.
    """

    @functools.wraps(command)
    def with_access(access: dict[str, Any], **given: Any) -> None:
        from infer.access import ModelAccess
        from infer.dry_run import estimate_cost

        if access.pop("dry_run"):
            found = estimate_cost(lambda dry: command(access=dry, **given), ModelAccess(**access))
            emit(found, given["as_json"], _print_dry_run)
        else:
            command(access=ModelAccess(**access), **given)

    return options.with_options("access", options.asking, _run_dir_option, _privacy_options)(
        with_access
    )


def _run_dir_option(run_dir: RunDirOption = DEFAULT_RUN_DIR) -> dict[str, Any]:
    """Declare the `--run-dir` option, and return its value by name."""
    return {"run_dir": run_dir}


def _privacy_options(
    keep_details: Annotated[
        bool,
        typer.Option(
            "--keep-details",
            help="Allow personal details in the dialogues, such as telephone numbers, to go to a "
            "model on another machine. Otherwise they stop the run.",
        ),
    ] = False,
    country: Annotated[
        str | None,
        option(
            "CODE,CODE",
            "Look for telephone numbers in the local formats of these countries. [default: US,GB]",
            "--country",
        ),
    ] = None,
) -> dict[str, Any]:
    """Declare the options about personal details, and return their values by name."""
    return {"keep_details": keep_details, "country": country}


def _print_dry_run(found: "CommandEstimate") -> None:
    for estimate in found.estimates:
        print_estimate(estimate, "The dialogues, with the labels and replies in the prompts,")
    for note in found.notes:
        say(note, "yellow")
    if not found.estimates:
        say("This asks no language model, so it costs nothing and no text leaves this machine.")
    elif len(found.estimates) > 1:
        cost = "an unknown cost" if found.cost is None else f"about {dollars(found.cost)}"
        say(f"In all: {counted(found.requests, 'request')}, for {cost}.", "bold")
