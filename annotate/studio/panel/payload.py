"""A sheet as the server gets it: the dialogue, a step for each turn, and the drafted answer."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from annotate.rounds.scheme_changes import Changes
from annotate.rounds.task_contents import as_changes, capital
from annotate.studio.panel.form import ANSWER
from annotate.studio.panel.sheets import Sheet
from annotate.studio.screens.adjudication import comparable
from annotate.studio.screens.layout import MODEL_VERSION
from annotate.studio.screens.markup import TARGET, field_title, speaker_title
from annotate.workspace.questions import (
    Card,
    ComparisonQuestion,
    DialogueDispute,
    DialogueQuestion,
    ExamQuestion,
    LabelQuestion,
    RatingQuestion,
    TurnDispute,
    TurnQuestion,
)
from annotate.workspace.rounds import Round
from annotate.workspace.tasks import Task
from schemas.dialogue import Dialogue, Values
from schemas.fields import Choices, Link

Json = dict[str, Any]


def sheet_payload(
    round_: Round, sheet: Sheet, dialogue: Dialogue | None, group: str, changes: Changes
) -> Json:
    """Return a sheet as the JSON that Label Studio imports, without any private part.

    A comparison has no `dialogue`. `changes` explains the fields that an outdated task asks again.
    """
    first = sheet.tasks[0].question.public()
    title, shown = first.title, {}
    if isinstance(first, ComparisonQuestion):
        shown = _comparison(round_, first, sheet.tasks[0].turn)
    elif dialogue:
        title = title.partition(", turn ")[0] + (" (came back)" if first.returned else "")
        steps = [step for task in sheet.tasks for step in _steps(round_, task, dialogue, changes)]
        shown = _dialogue(round_, sheet.tasks[0], dialogue, steps)
    shown["tasks"] = [task.key for task in sheet.tasks]
    if first.returned:
        shown["notice"] = f"This came back to you. {capital(first.returned.fault)}."
    draft = {"model_version": MODEL_VERSION, "result": panel_result(_draft(round_, sheet.tasks))}
    data = {"title": title, "key": sheet.key, "group": group, "sheet": shown}
    return {"data": data, "predictions": [draft]}


def panel_result(answer: Mapping[str, Any]) -> list[Json]:
    """Return the `result` list in which Label Studio holds one of the panel's answers.

    It is in an item's `meta`, the one place where Label Studio takes any JSON.
    """
    held = {"value": {"text": ["panel"]}, "meta": {ANSWER: answer}}
    return [{"from_name": ANSWER, "to_name": TARGET, "type": "textarea", **held}]


def shows_later_turns(round_: Round, task: Task) -> bool:
    """Tell whether the panel shows a task's whole dialogue from the start."""
    if isinstance(task.question, DialogueDispute):
        return True
    return round_.declared.later_turns_shown and round_.kind not in ("exam", "comparison")


def fields_asked(round_: Round, question: LabelQuestion, turn: int) -> list[str]:
    """Return the names of all fields that an answer must give at a turn."""
    return question.asked.get(turn) or [field.name for field in round_.declared.fields]


def criteria_asked(round_: Round, question: RatingQuestion, turn: int) -> list[str]:
    """Return the keys of the criteria on which a turn is rated."""
    fields = question.asked.get(turn)
    return [c.key for c in round_.settings.criteria if fields is None or c.field in fields]


def _dialogue(round_: Round, task: Task, dialogue: Dialogue, steps: list[Json]) -> Json:
    scheme, question, shown = round_.declared, task.question, shows_later_turns(round_, task)
    opener = dialogue.opener or scheme.roles[0]
    said = dialogue.utterances if shown else dialogue.utterances[: steps[-1]["end"]]
    sheet: Json = {
        "background": dialogue.background,
        "messages": [[speaker_title(scheme, u), u.text, u.speaker == opener] for u in said],
        "steps": steps,
        "laterShown": shown,
    }
    if any(isinstance(field, Link) for field in scheme.fields):
        sheet["turnShape"] = {"leadIn": dialogue.lead_in, "length": len(dialogue.turn(1).said)}
    for field in (field for field in scheme.fields if field.carries):
        previous = scheme.previous_turns(dialogue, field)
        for step in (step for step in steps if previous.get(step["turn"])):
            step.setdefault("carriesFrom", {})[field.name] = previous[step["turn"]]
    if isinstance(question, DialogueDispute):
        sheet["copies"] = [as_changes(scheme, dialogue, one.track) for one in question.answers]
    return sheet


def _steps(round_: Round, task: Task, dialogue: Dialogue, changes: Changes) -> Iterator[Json]:
    """Yield what the panel asks and shows at each of a task's turns."""
    question = task.question.public()
    assert not isinstance(question, ComparisonQuestion)
    for number in task.turns:
        length = len(dialogue.turn(number).said)
        start = dialogue.lead_in + (number - 1) * length
        step: Json = {"turn": number, "start": start, "end": start + length}
        if isinstance(question, RatingQuestion):
            rated = {c.key: c.field for c in round_.settings.criteria}
            asked, (card,) = criteria_asked(round_, question, number), question.cards
            notes = {key: card.get(rated[key], []) for key in asked}
            yield step | {"fields": asked, "notes": notes}
            continue
        step["fields"] = question.asked_again.get(number, fields_asked(round_, question, number))
        if notes := _notes(round_, question, number) | changes.get(number, {}):
            step["notes"] = notes
        if isinstance(question, ExamQuestion):
            step["options"] = question.options
        if isinstance(question, TurnQuestion) and question.open_concerns:
            step["open"] = [concern.model_dump() for concern in question.open_concerns]
        if isinstance(question, TurnDispute):
            step["answers"] = _side_by_side(question.cards)
            step["copies"] = [{number: values} for values in question.competing]
        if isinstance(question, DialogueDispute):
            step["answers"] = _side_by_side([a.cards.get(number, {}) for a in question.answers])
        if step["fields"]:
            yield step


def _notes(round_: Round, question: LabelQuestion, turn: int) -> dict[str, list[str]]:
    """Return the drafted beliefs that cannot be filled in, as a note on a field of beliefs."""
    whole, asked = isinstance(question, DialogueQuestion), fields_asked(round_, question, turn)
    names = [field.name for field in round_.declared.belief_fields if field.name in asked]
    text = question.unsorted_beliefs.get(turn) if whole else question.unsorted  # type: ignore[union-attr]
    return {names[0]: [f"Drafted: {text}"]} if names and text else {}


def _side_by_side(cards: Sequence[Card]) -> list[Json]:
    """Return competing answers in a row for each field. A line is [text, whether it differs]."""
    rows = []
    for field in dict.fromkeys(field for card in cards for field in card):
        cells = [card.get(field, [] if field == "flags" else ["(missing)"]) for card in cards]
        shared = set.intersection(*({*map(comparable, cell)} for cell in cells))
        if any(cells):
            marked = [[[line, comparable(line) not in shared] for line in cell] for cell in cells]
            rows.append(
                {"title": "Notes" if field == "flags" else field_title(field), "cells": marked}
            )
    # The panel needs a row also at a turn that nobody answered, to count the answers.
    return rows or [{"title": "Labels", "cells": [[["(missing)", False]] for _ in cards]}]


def _comparison(round_: Round, question: ComparisonQuestion, turn: int) -> Json:
    opener = round_.declared.roles[0]
    first, second = (
        [[capital(speaker), text, speaker == opener] for speaker, text in side.history]
        for side in question.sides
    )
    shared = 0
    while shared < min(len(first), len(second)) and first[shared] == second[shared]:
        shared += 1
    sides = [
        {"messages": history[shared:], "response": side.response}
        for history, side in zip((first, second), question.sides, strict=True)
    ]
    fields = [dimension.key for dimension in round_.settings.dimensions]
    return {
        "goal": question.goal,
        "background": question.background,
        "messages": first[:shared],
        "sides": sides,
        "steps": [{"turn": turn, "start": shared, "end": shared, "fields": fields}],
    }


def _draft(round_: Round, tasks: Sequence[Task]) -> Json:
    """Return the answer with which a sheet opens: its drafts, or what came back unfinished."""
    returned = tasks[0].question.returned
    for kind, _, texts in returned.entries if returned else ():
        if kind == ANSWER:
            return dict(json.loads(texts[0]))
    turns = {}
    for task in tasks:
        if isinstance(question := task.question, LabelQuestion):
            for turn in task.turns:
                turns[str(turn)] = {"values": _filled(round_, question, turn)}
    return {"turns": turns}


def _filled(round_: Round, question: LabelQuestion, turn: int) -> Values:
    """Return a turn's drafted values.

    Ticks that are asked again are left out, since what is left of them would look complete.
    """
    again = question.asked_again.get(turn, ())
    emptied = [name for name in again if isinstance(round_.declared.field(name), Choices)]
    filled = question.filled_at(turn).items()
    return {name: value for name, value in filled if value is not None and name not in emptied}
