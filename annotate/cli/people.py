"""The options and printed output of `annotate people` and its commands for links and consent."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    JsonOption,
    SchemeOption,
    WorkspaceOption,
    command_for,
    counted,
    emit,
    new_app,
    option,
    print_notices,
    say,
)
from schemas.errors import InputError

if TYPE_CHECKING:
    from annotate.studio.server.people import ConsentText, People, Person, PersonalLink

Name = Annotated[
    str,
    typer.Argument(
        metavar="NAME",
        help="The annotator's name or e-mail address, as you gave it to `annotate push`.",
    ),
]


def register(app: typer.Typer) -> None:
    group = new_app(
        "List the annotators with their exams, progress and hours, or manage their links."
    )
    group.callback(invoke_without_command=True, no_args_is_help=False)(people)
    for command in (link, revoke, consent):
        group.command()(command)
    app.add_typer(group, name="people", no_args_is_help=False)


def people(
    context: typer.Context,
    csv: Annotated[
        Path | None, option("FILE", "Also write the list to a CSV file, for working out pay.")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    from annotate.studio.server.people import list_people

    if command := context.invoked_subcommand:
        if csv or scheme or as_json or workspace != DEFAULT_WORKSPACE:
            raise InputError(f"Give the options after `annotate people {command}`.")
        return

    def render(found: "People") -> None:
        for person in found.people:
            _print_person(person)
        if found.people:
            say("Progress and time are as of the last pull.")
        else:
            say("Nobody has a round yet. `annotate push` adds people.")
        if found.file:
            say(f"Wrote {found.file}.")
        print_notices("Warning", found.warnings)

    emit(list_people(workspace=workspace, scheme=scheme, csv=csv), as_json, render)


def link(
    name: Name,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Make a new personal sign-in link for an annotator. The old one stops working."""
    from annotate.studio.server.people import renew_link

    def render(made: "PersonalLink") -> None:
        say(f"Send this to {made.annotator} alone. It replaces their old link, and is shown once.")
        say(str(made.url), "bold")

    emit(renew_link(name, workspace=workspace), as_json, render)


def revoke(
    name: Name,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Sign an annotator out, and stop their link from working. Their answers are kept."""
    from annotate.studio.server.people import revoke_link

    def render(ended: "PersonalLink") -> None:
        say(f"{ended.annotator} is signed out and cannot come back. Their answers are kept.")
        handing = command_for("annotate round reassign ROUND --from", workspace, ended.annotator)
        say(f"To hand on their open tasks: {handing}")

    emit(revoke_link(name, workspace=workspace), as_json, render)


def consent(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="The consent text, in plain text or Markdown."),
    ] = None,
    off: Annotated[bool, typer.Option("--off", help="Stop asking for consent.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Have every annotator agree to a consent text before their next task."""
    from annotate.studio.server.people import ask_consent

    if off == (file is not None):
        raise InputError("Name the file with the consent text, or give --off to stop asking.")

    def render(text: "ConsentText") -> None:
        if text.version is None:
            say("Nobody is asked for consent now. The answers so far are kept.")
        elif text.changed:
            say("Everyone must agree to this text before their next task.")
        else:
            say("This is the consent text already, so nobody is asked again.")

    emit(ask_consent(file, workspace=workspace), as_json, render)


def _print_person(person: "Person") -> None:
    link = {None: "", "none": "no link"}.get(person.link, f"link {person.link}")
    states = ", ".join(filter(None, [link, person.consent and f"consent {person.consent}"]))
    say(person.annotator + (f" ({states})" if states else ""), "bold")
    declined = f", {counted(person.opted_out, 'opt-out')}" if person.opted_out else ""
    say(
        f"  {person.done:,} of {counted(person.tasks, 'task')} done in "
        f"{counted(person.rounds, 'round')}{declined}"
    )
    hours, capped = f"{person.hours:.2f}", f"{person.hours_capped:.2f}"
    with_cap = f"; {capped} at 30 minutes a task at most" if capped != hours else ""
    say(f"  {hours} hours{with_cap}")
    for exam in person.exams:
        say(f"  {exam}")
