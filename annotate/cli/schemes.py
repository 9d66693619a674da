"""The options and printed output of `annotate scheme new`, `add` and `list`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    JsonOption,
    SchemeOption,
    WorkspaceOption,
    YesOption,
    agreed,
    command_for,
    counted,
    emit,
    err,
    new_app,
    option,
    out,
    say,
)

if TYPE_CHECKING:
    from annotate.study.schemes import AddedScheme, NewScheme, Schemes

app = new_app("Declare your own labels in a scheme, or change a scheme.")


@app.command()
def new(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A new or empty folder for the scheme.")
    ],
    source: Annotated[
        str | None,
        option(
            "NAME", "Copy this scheme, such as persuasion. [default: a small example]", "--from"
        ),
    ] = None,
    name: Annotated[
        str | None,
        option(
            "NAME",
            "The new scheme's name. [default: the folder's name, or that of the copied scheme]",
            "--name",
        ),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Start a scheme: write a folder with a scheme.toml for you to edit."""
    from annotate.study.schemes import new_scheme

    def render(made: "NewScheme") -> None:
        say(f"Wrote the scheme {made.name} to {made.folder}. Edit {made.folder / 'scheme.toml'}.")
        say(f"Next: {command_for('annotate scheme add', workspace, made.folder)}", "bold")

    emit(new_scheme(folder, source=source, name=name, workspace=workspace), as_json, render)


@app.command()
def add(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="DIR", help="The scheme's folder, or the name of a built-in scheme."
        ),
    ],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change, and add nothing.")
    ] = False,
    yes: YesOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Check a scheme, and add it to the workspace.

    If the workspace has a scheme of that name, this becomes its next version.
    """
    from annotate.study.schemes import add_scheme

    shown = False

    def confirm(preview: "AddedScheme") -> bool:
        nonlocal shown
        shown = True
        _print_changes(preview, as_json)
        # Only a terminal is asked: nothing is erased, and adding the old folder again undoes it.
        harmless = dry_run or not any(c.asks_again and c.labels for c in preview.changes)
        return agreed("Add this version?", yes or harmless or not sys.stdin.isatty())

    def render(result: "AddedScheme") -> None:
        if not result.added:
            same = f"{result.name} is at version {result.version}, and this folder is the same."
            say("Nothing was added." if shown or dry_run else same)
            return
        say(f"Added {result.name}, version {result.version}.")
        if result.open_rounds:
            say(f"Open rounds keep their version: {', '.join(result.open_rounds)}.")
        if any(change.asks_again and change.accepted for change in result.changes):
            again = "annotate push correction --outdated --annotators NAME,NAME"
            say(f"Next: {command_for(again, workspace)}", "bold")

    emit(add_scheme(folder, workspace=workspace, dry_run=dry_run, confirm=confirm), as_json, render)


@app.command("list")
def list_(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the schemes and their versions."""
    from annotate.study.schemes import list_schemes

    def render(found: "Schemes") -> None:
        for one in found.schemes:
            origin = f" (the built-in {one.built_in})" if one.built_in else ""
            say(f"{one.name}, version {one.version}{origin}", "bold")
            say(f"  {', '.join(one.fields)}, for each {one.unit} of {' and '.join(one.roles)}")
            labels = [f"{counted(n, 'label')} of version {v}" for v, n in one.labels.items()]
            say(f"  {', '.join([counted(one.dialogues, 'dialogue'), *labels])}")

    emit(list_schemes(workspace=workspace, scheme=scheme), as_json, render)


def _print_changes(preview: "AddedScheme", as_json: bool) -> None:
    console = err if as_json else out
    if preview.files:
        say(f"Changed since version {preview.version - 1}: {', '.join(preview.files)}", "", console)
    for change in preview.changes:
        touched = f"{counted(change.labels, 'label')}, {change.accepted:,} accepted"
        style = "yellow" if change.asks_again and change.labels else ""
        say(f"  {change.field}, {change.kind}: {change.what} ({touched})", style, console)
    for warning in preview.warnings:
        say(f"Warning: {warning}", "yellow", err)
