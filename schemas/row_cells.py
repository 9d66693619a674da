"""The cells that each kind of field has in a dataset's row."""

from typing import Any, assert_never

from schemas.beliefs import BeliefState
from schemas.dialogue import Dialogue
from schemas.fields import NO_VALUE, BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.links import with_offsets


def added_columns(field: Field) -> list[str]:
    """Return the names of the columns that follow from a field's value, such as its group."""
    has = {
        "group": isinstance(field, Choice) and bool(field.groups),
        "none": field.optional and isinstance(field, Choice | Sentence),
        "since": field.carries,
    }
    return [f"{field.name}_{ending}" for ending, is_there in has.items() if is_there]


def cells_of(
    field: Field, value: Any, dialogue: Dialogue, state: BeliefState, since: int | None
) -> dict[str, Any]:
    """Return a field's cells by column. `since` is the turn from which a carried value holds."""
    cells = _value_cells(field, value, dialogue, state)
    if isinstance(field, Choice) and field.groups:
        cells[f"{field.name}_group"] = field.group_of(value)
    if field.optional and isinstance(field, Choice | Sentence):
        cells[f"{field.name}_none"] = None if value is None else value == NO_VALUE
    if field.carries:
        cells[f"{field.name}_since"] = since
    return cells


def _value_cells(
    field: Field, value: Any, dialogue: Dialogue, state: BeliefState
) -> dict[str, Any]:
    match field:
        case BeliefList():
            in_force = [
                {"text": belief.text, "polarity": belief.polarity, "since_turn": belief.since_turn}
                for belief in state.in_force
            ]
            # Null where the label lacks them, since an empty list says "no beliefs".
            return {field.name: None if value is None else in_force}
        case Scale():
            return {field.name: field.parse(value or {})}
        case Choice() | Sentence():
            return {field.name: None if field.optional and value == NO_VALUE else value}
        case Choices():
            return {field.name: value}
        case Link():
            return {field.name: None if value is None else with_offsets(value, dialogue)}
        case _:
            assert_never(field)
