"""Values that carry: each turn stores the value in force, and what changed is worked out."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from schemas.dialogue import Turn, Values, ValuesByTurn
from schemas.fields import Choices, Field


def previous_turns(turns: Iterable[Turn]) -> dict[int, int]:
    """Return, for each of these turns, its speaker's turn before it among them, or 0."""
    last: dict[tuple[str, str], int] = {}
    found = {}
    for turn in turns:
        found[turn.number] = last.get(turn.person, 0)
        last[turn.person] = turn.number
    return found


def held_before(
    fields: Iterable[Field],
    previous: Mapping[str, Mapping[int, int]],
    turn: int,
    values_at: Callable[[int], Values],
) -> Values:
    """Return the values that a turn's speaker held before it, for those of the fields that carry.

    `previous` has, for each such field and each turn, the turn from which it carries, or 0.
    """
    before = {
        field.name: values_at(earlier).get(field.name)
        for field in fields
        if field.carries and (earlier := previous[field.name].get(turn))
    }
    return {name: value for name, value in before.items() if value is not None}


def is_unchanged(field: Field, value: Any, before: Any) -> bool:
    """Tell whether a field has the same value as before. A missing value equals nothing."""
    if value is None or before is None:
        return False
    return set(value) == set(before) if isinstance(field, Choices) else bool(value == before)


def held_since(field: Field, previous: dict[int, int], track: ValuesByTurn) -> dict[int, int]:
    """Return, for each turn that has a value, the turn since which its speaker has held it."""
    since: dict[int, int] = {}
    for turn, earlier in previous.items():
        if (value := track.get(turn, {}).get(field.name)) is not None:
            before = track.get(earlier, {}).get(field.name)
            since[turn] = since[earlier] if is_unchanged(field, value, before) else turn
    return since


def reached_by(field: Field, previous: dict[int, int], track: ValuesByTurn, turn: int) -> list[int]:
    """Return the later turns that only repeat the value at `turn`, and so follow a correction."""
    since = held_since(field, previous, track)
    return [later for later in since if later > turn and since[later] == since.get(turn)]
