"""Completing the labels that one author's cells give for a dialogue.

A table may say `same`, leave an optional cell empty, and put a dialogue's or a speaker's value in
any of their rows. A stored label has each value in full, at the turn that holds it.
"""

from collections.abc import Collection, Mapping
from typing import Any

from annotate.corpora.corpus import Corpus
from schemas.carrying import is_unchanged
from schemas.dialogue import Dialogue, Values
from schemas.fields import SAME, Field, empty_value
from schemas.scheme import Scheme

Track = dict[int, Values]


def completed_track(
    corpus: Corpus,
    record: str,
    scheme: Scheme,
    dialogue: Dialogue,
    cells: Mapping[int, Values],
    empty: Collection[tuple[int, str]] = (),
) -> Track:
    """Return the values by turn as they are stored. An impossible one is left out, with a warning.

    `empty` has the turn and field of each empty cell that is an answer, as in a finished corpus.
    """
    track = {turn: dict(values) for turn, values in cells.items()}
    for field in (field for field in scheme.fields if field.per != "turn"):
        _gather(corpus, record, scheme, dialogue, field, track)
    for turn, name in empty:
        field = scheme.field(name)
        if field.optional and field in scheme.fields_at(dialogue.turn(turn)):
            own = track.setdefault(turn, {})
            own[name] = empty_value(field) if own.get(name) is None else own[name]
    previous = {f.name: scheme.previous_turns(dialogue, f) for f in scheme.fields if f.carries}
    for turn, values in sorted(track.items()):
        place = f"{record}, turn {turn}"
        for name in (name for name in previous if values.get(name) == SAME):
            values[name] = track.get(previous[name].get(turn, 0), {}).get(name)
            if values[name] is None:
                reason = f"it says {SAME}, and the speaker's turn before has no value in this table"
                corpus.warn(place, f"{name} is left empty: {reason}")
        for name, fault in scheme.faults(dialogue, turn, values).items():
            corpus.warn(place, f"{name} is left empty: {fault}")
            values[name] = None
    return {
        turn: values
        for turn, values in sorted(track.items())
        if any(value is not None for value in values.values())
    }


def _gather(
    corpus: Corpus, record: str, scheme: Scheme, dialogue: Dialogue, field: Field, track: Track
) -> None:
    """Move the values of a dialogue's or a speaker's field to the turn that holds them."""
    given: dict[object, list[Any]] = {}
    for number, values in track.items():
        if (value := values.pop(field.name, None)) is not None:
            owner = dialogue.turn(number).person if field.per == "speaker" else None
            given.setdefault(owner, []).append(value)
    for turn in (turn for turn in scheme.turns(dialogue) if field in scheme.fields_at(turn)):
        own = given.get(turn.person if field.per == "speaker" else None, [])
        if not all(is_unchanged(field, value, own[0]) for value in own):
            reason = f"it has one value for each {field.per}, and the rows differ in it"
            corpus.warn(record, f"{field.name} is left empty: {reason}")
        elif own:
            track.setdefault(turn.number, {})[field.name] = own[0]
