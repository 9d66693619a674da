"""Dialogues whose answers are known, for checks and for exams."""

from collections.abc import Iterable, Iterator
from typing import Any, assert_never

from annotate.rounds.request import PushRequest
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.outcomes import accepted_values
from annotate.workspace.pools import dialogue_statuses
from annotate.workspace.twin_choice import without_twins
from schemas.dialogue import Example, Values
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence


def known_dialogues(request: PushRequest, purpose: str) -> Iterator[tuple[Example, bool]]:
    """Yield the wholly accepted dialogues in random order, each with whether people labelled it.

    Those that people labelled come first. Of twins, only one is given.
    """
    workspace, scheme = request.workspace, request.scheme.name
    known = {
        s.id: (s.by_people, s.turns) for s in dialogue_statuses(workspace, scheme) if s.accepted
    }
    chosen = without_twins(workspace, scheme, known)
    for name in sorted(chosen, key=lambda name: (not known[name][0], request.draw(purpose, name))):
        track = accepted_values(workspace, name)
        yield Example(get_dialogue(workspace, name), track), known[name][0]


def is_whole(fields: Iterable[Field], values: Values) -> bool:
    """Tell whether each field, beliefs aside, has a value that could be entered on a screen."""
    return all(_is_given(field, values.get(field.name)) for field in fields)


def _is_given(field: Field, value: Any) -> bool:
    match field:
        case BeliefList():
            return True
        case Choice() | Link():
            return value is not None
        case Choices():
            return value is not None and bool(value or field.allow_none)
        case Scale():
            return value is not None and None not in field.parse(value).values()
        case Sentence():
            return value is not None and not field.is_filler(value)
        case _:
            assert_never(field)
