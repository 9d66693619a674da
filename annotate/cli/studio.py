"""The options and printed output of `annotate studio start` and `annotate studio stop`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli import people
from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    JsonOption,
    WorkspaceOption,
    command_for,
    counted,
    emit,
    err,
    new_app,
    say,
)

if TYPE_CHECKING:
    from annotate.studio.push import SentProject
    from annotate.studio.server.process import Studio


def register(app: typer.Typer) -> None:
    studio = new_app("Start or stop the workspace's own Label Studio.")
    studio.command()(start)
    studio.command()(stop)
    app.add_typer(studio, name="studio")
    people.register(app)


def print_links(projects: Sequence["SentProject"], workspace: Path) -> None:
    """Print each annotator's number of tasks, and the links that the lead should send them."""
    for name in dict.fromkeys(project.annotator for project in projects):
        own = [project for project in projects if project.annotator == name]
        say(f"\n{name}", "bold")
        invitation = next((project.invitation for project in own if project.invitation), None)
        if invitation and "/user/signup/" in invitation:
            say(f"  They must first sign up here, with that e-mail address: {invitation}")
        elif invitation:
            say(f"  Send them this personal link, which is shown only now: {invitation}", "bold")
        for project in own:
            tasks = counted(project.created + project.existing, "task")
            say(f"  {tasks} in the round {project.round} ({project.scheme}), at {project.url}")
    renewing = command_for("annotate people link NAME", workspace)
    say(
        "\nOn tomkit's server, annotators need only their personal link, which opens all their "
        f"rounds. To replace a lost link: {renewing}\n"
    )


def start(
    host: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="The address to listen on. 127.0.0.1 serves only this machine, and 0.0.0.0 the "
            "whole network. [default: as last time, or 127.0.0.1]",
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=65535,
            help="The port to listen on. [default: as last time, or the first free one from 8080]",
        ),
    ] = None,
    public_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="The address at which annotators reach the server through a proxy or tunnel. "
            "Their links start with it.",
        ),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Start Label Studio in the background. The first start installs it."""
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    from annotate.studio.server.process import start_studio

    def render(studio: "Studio") -> None:
        say(f"Label Studio {'is' if studio.changed else 'was already'} running at {studio.url}")
        say(f"That is your home page. Your login for it is in {studio.login_file}.")
        say(f"Next: {command_for('annotate status', workspace)}", "bold")

    columns = SpinnerColumn(), TimeElapsedColumn()
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as clock:
        clock.add_task("", total=None)
        studio = start_studio(
            workspace=workspace,
            host=host,
            port=port,
            public_url=public_url,
            say=lambda stage: say(f"{stage}.", console=err),
        )
    if os.environ.get("LABEL_STUDIO_URL"):
        say("Warning: push and pull use LABEL_STUDIO_URL while it is set.", "yellow", err)
    if str(studio.url).startswith("http://") and host not in (None, "127.0.0.1", "localhost"):
        say("Warning: plain HTTP shows links and dialogues to the network.", "yellow", err)
    emit(studio, as_json, render)


def stop(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Stop Label Studio. Its projects and annotations are kept."""
    from annotate.studio.server.process import stop_studio

    def render(studio: "Studio") -> None:
        say("Label Studio has stopped." if studio.changed else "Label Studio was not running.")

    emit(stop_studio(workspace=workspace), as_json, render)
