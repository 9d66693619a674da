"""The options and printed output of `annotate show`."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    IdsOption,
    JsonOption,
    SchemeOption,
    WorkspaceOption,
    emit,
    out,
    plain,
    say,
)

if TYPE_CHECKING:
    from annotate.study.show_dialogue import ShownDialogue, ShownTurn
    from schemas.fields import BeliefList
    from schemas.scheme import Scheme

Line = tuple[str, str, str]
"""The type of one printed line of a turn's labels: its caption, its text and its colour."""


def show(
    dialogue: Annotated[
        str | None,
        typer.Argument(
            metavar="[ID]",
            help="The id of the dialogue to print, or the short code that annotators see. "
            "[default: the first dialogue]",
        ),
    ] = None,
    author: Annotated[
        str | None,
        typer.Option(
            "--author",
            "--run",
            metavar="NAME",
            help="Show the labels of this annotator, or the drafts of this run. [default: the "
            "accepted labels, or the newest drafts if none are accepted]",
        ),
    ] = None,
    ids: IdsOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a dialogue with the labels of each turn.

    Where the scheme has concerns, it shows at which turn each is raised and resolved.
    """
    from annotate.study.show_dialogue import show_dialogue
    from annotate.workspace.database import open_workspace
    from annotate.workspace.named_ids import chosen_ids

    with open_workspace(workspace) as opened:
        named = chosen_ids(opened, [dialogue, *ids] if dialogue else ids, scheme) if ids else None
        show_one = partial(show_dialogue, workspace=workspace, scheme=scheme, author=author)
        found = list(map(show_one, named)) if named else [show_one(dialogue)]

        def render(_: object) -> None:
            for one in found:
                _render(one, opened.scheme(one.scheme))

        emit({"dialogues": found} if ids else found[0], as_json, render)


def _render(shown: "ShownDialogue", scheme: "Scheme") -> None:
    from rich.table import Table
    from rich.text import Text

    turns, alone = {turn.turn: turn for turn in shown.turns}, scheme.unit == "message"
    say(f"{shown.dialogue_id} ({shown.split}), labels: {shown.labels or 'none yet'}", "bold")
    if shown.empty:
        say(f"This run left empty: {', '.join(shown.empty)}.", "yellow")
    if shown.background:
        out.print(plain(shown.background), style="italic")
    table = Table.grid(padding=(0, 1))
    table.add_column(justify="right", style="bold")
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for said in shown.utterances:
        opens = alone or said["speaker"] == scheme.roles[0]
        if opens or said["turn"] is None:
            table.add_row()
        context = said["strategy"] if scheme.context_strategy else []
        text = said["text"] + (f" [{', '.join(context)}]" if context else "")
        number = str(said["turn"] or "") if opens else ""
        table.add_row(
            number, Text(plain(said["name"] or said["speaker"]), "bold"), Text(plain(text))
        )
        if (alone or not opens) and said["turn"] in turns:
            for caption, line, style in _lines(scheme, turns[said["turn"]]):
                table.add_row("", Text(f"  {caption}", style), Text(plain(line), style))
    out.print(table)


def _lines(scheme: "Scheme", turn: "ShownTurn") -> Iterator[Line]:
    ledgers = {field.name: field for field in scheme.belief_fields}
    for field in scheme.fields:
        if (value := turn.values.get(field.name)) is None:
            continue
        if field.name in ledgers:
            for caption, line, style in _belief_lines(ledgers[field.name], turn):
                named = len(ledgers) > 1 and caption != field.name
                yield f"{field.name}: {caption}" if named else caption, line, style
        else:
            sure = turn.confidence.get(field.name)
            suffix = "" if sure is None else f"  ({sure:.0%} sure)"
            yield field.name, field.describe(value) + suffix, "cyan"
    for name, why in turn.undecided.items():
        yield name, why, "yellow"
    for problem in turn.problems:
        yield "problem", problem, "yellow"


def _belief_lines(field: "BeliefList", turn: "ShownTurn") -> Iterator[Line]:
    state = turn.beliefs_by_field[field.name]
    for belief in state.resolved:
        yield field.resolved, f"{belief.text} (from turn {belief.since_turn})", "green"
    for belief in state.in_force:
        if belief.polarity is None:
            yield field.name, belief.text, "cyan"
        elif belief.polarity == "positive":
            yield field.positive or "positive", belief.text, "green"
        elif belief.since_turn == turn.turn:
            yield f"new {field.concern}", belief.text, "red"
        else:
            yield "still open", f"{belief.text} (since turn {belief.since_turn})", "magenta"
