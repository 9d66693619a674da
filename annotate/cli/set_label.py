"""The options and printed output of `annotate set`."""

from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    JsonOption,
    SchemeOption,
    WorkspaceOption,
    command_for,
    emit,
    err,
    option,
    say,
)
from schemas.errors import InputError

if TYPE_CHECKING:
    from annotate.study.set_label import SetLabel


def set_(
    dialogue: Annotated[
        str, typer.Argument(metavar="ID", help="The dialogue's id, or its short code.")
    ],
    values: Annotated[
        list[str],
        typer.Argument(
            metavar="FIELD=VALUE...",
            help="The new values, such as desire=1. Put ; between several choices.",
        ),
    ],
    turn: Annotated[int, option("N", "The turn's number, counted from 1.", "--turn")],
    why: Annotated[str, option("TEXT", "Your reason, which is stored with the change.", "--why")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change the label of one turn yourself. Your value overrides the annotators'."""
    from annotate.study.set_label import set_label

    given: dict[str, str] = {}
    for text in values:
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f'{text!r} is not FIELD=VALUE. Quote a value with spaces: aim="A b".')
        if name in given:
            raise InputError(f"{name} is given twice. Join several choices with ; or set it again.")
        given[name] = value

    def render(result: "SetLabel") -> None:
        if result.decision is None:
            say("Nothing was changed, since the label already says that.")
        else:
            say(f"Set {', '.join(given)} in {result.dialogue_id}, turn {result.turn}.")
        if others := [str(number) for number in result.turns if number != result.turn]:
            say(f"The edit also reaches turn{'s' if others[1:] else ''} {', '.join(others)}.")
        for warning in result.warnings:
            say(f"Warning: {warning}", "yellow", err)
        if result.decision is not None:
            undo = command_for("qc accept --undo --decision", workspace, result.decision)
            say(f"To undo it: {undo}")

    emit(
        set_label(dialogue, turn, given, why=why, workspace=workspace, scheme=scheme),
        as_json,
        render,
    )
