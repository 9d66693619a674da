"""Labels as a task shows them: filled into the controls, or set out on a card."""

from collections.abc import Mapping
from typing import Any

from annotate.studio.screens.controls import UNLISTED
from schemas.beliefs import BeliefChange, BeliefState, Concern
from schemas.dialogue import Values
from schemas.fields import BeliefList, Choices, Scale
from schemas.scheme import Scheme

States = Mapping[int, BeliefState]


def is_sorted(state: BeliefState) -> bool:
    """Whether every belief has a polarity, without which no box can hold it."""
    return all(belief.polarity for belief in state.in_force)


def as_change(scheme: Scheme, values: Values, states: States, turn: int) -> Values:
    """The values with their beliefs as a change, even if they were stored as a snapshot."""
    if not scheme.carried or values.get(scheme.carried.name) is None:
        return dict(values)
    earlier, state = {c.id for c in states[turn - 1].concerns}, states[turn]
    change = BeliefChange(
        positive=tuple(belief.text for belief in state.positive),
        raised=tuple(
            Concern(id=str(c.id), text=c.text) for c in state.concerns if c.id not in earlier
        ),
        resolved=tuple(str(concern.id) for concern in state.resolved),
    )
    return values | {scheme.carried.name: change.value()}


def open_concerns(states: States, turn: int) -> list[dict[str, str]]:
    return [{"id": str(c.id), "text": c.text} for c in states[turn - 1].concerns]


def for_correction(
    scheme: Scheme, values: Values | None, states: States, turn: int
) -> dict[str, Any]:
    """The `shown` of a task that is not blind. `values` is None where the draft failed."""
    shown: dict[str, Any] = {"prefill": as_change(scheme, values, states, turn)} if values else {}
    if scheme.carried:
        shown["open_concerns"] = open_concerns(states, turn)
        shown[UNLISTED] = turn > scheme.first_turn
        if values and not is_sorted(states[turn]):
            shown["unsorted"] = " ".join(b.text for b in states[turn].in_force if not b.polarity)
    return shown


def card(scheme: Scheme, values: Values, state: BeliefState) -> dict[str, list[str]]:
    """Lines of text by field. Beliefs are all those in force, by their author's own track."""
    lines = {}
    for field in scheme.fields:
        value = values.get(field.name)
        if value is None:
            lines[field.name] = ["(missing)"]
        elif isinstance(field, BeliefList):
            marks = {"positive": "Positive: ", "negative": "Concern: ", None: ""}
            lines[field.name] = [
                *(marks[belief.polarity] + belief.text for belief in state.in_force),
                *(f"Resolved: {concern.text}" for concern in state.resolved),
            ] or ["(none)"]
        elif isinstance(field, Scale):
            lines[field.name] = [field.describe(field.parse(value))]
        elif isinstance(field, Choices):
            lines[field.name] = [field.describe(sorted(value))]
        else:
            lines[field.name] = [field.describe(value)]
    return lines
