"""The options and printed output of `annotate backup` and `annotate restore`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    JsonOption,
    WorkspaceOption,
    emit,
    err,
    say,
)

if TYPE_CHECKING:
    from annotate.backups.commands import Backup, Restored


def backup(
    target: Annotated[
        Path | None,
        typer.Argument(
            metavar="[DIR]",
            help="A new or empty folder for the backup. [default: a dated one beside the "
            "workspace]",
        ),
    ] = None,
    server: Annotated[
        bool,
        typer.Option(
            "--server",
            help="Also copy Label Studio's data, with the answers that you have not pulled yet.",
        ),
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Back up the workspace and verify the copy. This is safe while the study is running."""
    from annotate.backups import commands

    def render(made: "Backup") -> None:
        say(
            f"Wrote and checked {made.path} ({made.bytes / 1e6:.1f} MB). It holds no token or link."
        )
        if not server:
            say("Answers that were not pulled are not in it; --server adds them.")
        for warning in made.warnings:
            say(f"Warning: {warning}", "yellow", err)

    emit(commands.backup(target, workspace=workspace, server=server), as_json, render)


def restore(
    source: Annotated[
        Path, typer.Argument(metavar="BACKUP", help="A folder that `annotate backup` wrote.")
    ],
    replace: Annotated[
        bool,
        typer.Option(
            "--replace", help="If a workspace is there already, move it aside. It is not deleted."
        ),
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Bring a study back from a backup, here or on another machine."""
    from annotate.backups import commands

    def render(result: "Restored") -> None:
        say(f"Restored {result.path}.")
        if result.set_aside:
            say(f"What was there is now in {result.set_aside}.")
        for warning in result.warnings:
            say(warning, "yellow", err)

    emit(commands.restore(source, workspace=workspace, replace=replace), as_json, render)
