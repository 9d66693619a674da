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
    fields: Collection[Field],
    finished: bool,
) -> Track:
    """Return the values by turn as they are stored. An impossible one is left out, with a warning.

    `cells` has the values of the filled cells, with None for an unusable one. `fields` are those
    that the table has columns for. In a `finished` corpus, an empty optional cell is an answer.
    """
    track = {turn: dict(values) for turn, values in cells.items()}
    for field in (field for field in scheme.fields if field.per != "turn"):
        _gather(corpus, record, scheme, dialogue, field, track)
    optional = [field for field in fields if field.optional and finished]
    for held_by in scheme.turns(dialogue) if optional else ():
        for field in (field for field in scheme.fields_at(held_by) if field in optional):
            track.setdefault(held_by.number, {}).setdefault(field.name, empty_value(field))
    previous = scheme.carried_from(dialogue)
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
        turn: dict.fromkeys(field.name for field in fields) | values
        for turn, values in sorted(track.items())
        if any(value is not None for value in values.values())
    }


def _gather(
    corpus: Corpus, record: str, scheme: Scheme, dialogue: Dialogue, field: Field, track: Track
) -> None:
    """Move the values of a dialogue's or a speaker's field to the turn that holds them."""
    given: dict[object, list[Any]] = {}
    for number, values in track.items():
        if field.name in values:
            owner = dialogue.turn(number).person if field.per == "speaker" else None
            given.setdefault(owner, []).append(values.pop(field.name))
    for turn in scheme.turns_with(dialogue, field):
        own = given.get(turn.person if field.per == "speaker" else None, [])
        alike = all(is_unchanged(field, value, own[0]) for value in own)
        if not alike and None not in own:
            reason = f"it has one value for each {field.per}, and the rows differ in it"
            corpus.warn(record, f"{field.name} is left empty: {reason}")
        if own:
            track.setdefault(turn.number, {})[field.name] = own[0] if alike else None
