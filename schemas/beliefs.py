"""Beliefs, and the carry-over of concerns.

A turn stores only what changed. The beliefs in force are a fold over one author's turns, so a
concern cannot be lost by omission and a correction at an early turn reaches the later ones.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from schemas.hashing import digest, normalise

Polarity = Literal["positive", "negative"]


class Concern(BaseModel):
    """A negative belief, which stays open until a later turn resolves it.

    It keeps its id when a person rewords it.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str
    text: str


class ListedConcern(Concern):
    """An open concern that a question about one turn lists, so that it can be resolved there."""

    field: str | None = Field(default=None, exclude_if=lambda name: name is None)
    """The field of beliefs that holds it. It may be None where the turn has only one."""

    def is_in(self, name: str) -> bool:
        """Tell whether the concern belongs to the field of that name."""
        return self.field in (None, name)


class Stated(BaseModel):
    """One belief in a snapshot, which is a list of all the beliefs held at a turn."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    text: str
    polarity: Polarity | None = None
    rewords: str | None = Field(default=None, exclude_if=lambda concern: concern is None)
    """The id of the open concern that this belief restates in other words, if there is one."""


class BeliefChange(BaseModel):
    """A turn's stored beliefs: its positive beliefs and the concerns that it raised or resolved.

    Alternatively it holds a snapshot of all beliefs at that turn.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    positive: tuple[str, ...] = ()
    raised: tuple[Concern, ...] = ()
    resolved: tuple[str, ...] = ()
    snapshot: tuple[Stated, ...] | None = None
    """A full list of the beliefs held at this turn, which replaces all earlier ones.

    When it is set, the other attributes are empty.
    """

    @property
    def texts(self) -> list[str]:
        """The beliefs that the turn itself states, without those carried over."""
        stated = [belief.text for belief in self.snapshot or ()]
        return [*self.positive, *(concern.text for concern in self.raised), *stated]

    def value(self) -> dict[str, Any]:
        """Return this change as the JSON object that is stored in a label."""
        return self.model_dump(mode="json")


@dataclass(frozen=True)
class Belief:
    """A belief held at some turn, with the turn since which it is held.

    Only concerns have an id.
    """

    text: str
    polarity: Polarity | None
    since_turn: int
    id: str | None = None


@dataclass(frozen=True)
class BeliefState:
    """The beliefs held after a turn, and the concerns that this turn resolved."""

    in_force: tuple[Belief, ...] = ()
    resolved: tuple[Belief, ...] = ()

    @property
    def concerns(self) -> tuple[Belief, ...]:
        return tuple(belief for belief in self.in_force if belief.polarity == "negative")

    @property
    def positive(self) -> tuple[Belief, ...]:
        return tuple(belief for belief in self.in_force if belief.polarity == "positive")

    @property
    def text(self) -> str:
        """All beliefs in force as one string, which is how ToM-BPD holds them."""
        return "; ".join(belief.text for belief in self.in_force)


BeliefStates = Mapping[str, BeliefState]
"""The state of each of a scheme's fields of beliefs after one turn, by the field's name."""


def raise_concern(turn: int, text: str) -> Concern:
    """Return a new concern, with an id made from the turn's number and the concern's words."""
    return Concern(id=f"c{turn}_{digest(normalise(text), 8)}", text=text)


def change_from(
    before: BeliefState,
    turn: int,
    positive: Iterable[str],
    raised: Iterable[str],
    resolved: Iterable[str],
) -> BeliefChange:
    """Build a turn's BeliefChange from plain texts and ids, dropping blanks and repeats.

    A concern that is said again while it is open is the same concern. It is not raised a second
    time, and it stays open even if `resolved` names it.
    """
    said = _distinct(raised)
    known = {normalise(concern.text): concern.id for concern in before.concerns}
    closed = set(resolved) - {known[key] for key in said if key in known}
    return BeliefChange(
        positive=tuple(_distinct(positive).values()),
        raised=tuple(raise_concern(turn, text) for key, text in said.items() if key not in known),
        resolved=tuple(c.id for c in before.concerns if c.id and c.id in closed),
    )


def snapshot_of(beliefs: Iterable[Belief]) -> dict[str, Any]:
    """Return the stored value which says that exactly these beliefs are in force."""
    stated = (Stated(text=belief.text, polarity=belief.polarity) for belief in beliefs)
    return BeliefChange(snapshot=tuple(stated)).value()


def advance(before: BeliefState, turn: int, value: Mapping[str, Any] | None) -> BeliefState:
    """Return the beliefs held after applying one turn's stored value to those held before it.

    If the turn has no value, open concerns stay open.
    """
    change = BeliefChange.model_validate(value or {})
    if change.snapshot is not None:
        return _restate(before, turn, change.snapshot)
    closed = set(change.resolved)
    kept = {c.id: c for c in before.concerns if c.id not in closed}
    for concern in change.raised:
        kept.setdefault(concern.id, Belief(concern.text, "negative", turn, concern.id))
    return BeliefState(
        in_force=(*(Belief(text, "positive", turn) for text in change.positive), *kept.values()),
        resolved=tuple(c for c in before.concerns if c.id not in kept),
    )


def fold(values: Mapping[int, Mapping[str, Any] | None], turns: int) -> dict[int, BeliefState]:
    """Return the beliefs held after each turn from 0 to `turns`, given one author's values."""
    states = {0: BeliefState()}
    for turn in range(1, turns + 1):
        states[turn] = advance(states[turn - 1], turn, values.get(turn))
    return states


def _restate(before: BeliefState, turn: int, snapshot: Iterable[Stated]) -> BeliefState:
    """Return the beliefs held after a turn whose label lists them all (a snapshot).

    A concern that is repeated or reworded keeps its id and first turn. One that is left out is
    resolved.
    """
    earlier = {normalise(concern.text): concern for concern in before.concerns}
    by_id = {concern.id: concern for concern in before.concerns}
    in_force: dict[str | Belief, Belief] = {}
    for stated in snapshot:
        belief = Belief(stated.text, stated.polarity, turn)
        if stated.polarity == "negative":
            new = Belief(stated.text, "negative", turn, raise_concern(turn, stated.text).id)
            if stated.rewords in by_id:
                new = replace(by_id[stated.rewords], text=stated.text)
            belief = earlier.setdefault(normalise(stated.text), new)
        in_force.setdefault(belief.id or belief, belief)
    closed = tuple(concern for concern in before.concerns if concern.id not in in_force)
    return BeliefState(tuple(in_force.values()), closed)


def _distinct(texts: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in texts:
        if text.strip():
            found.setdefault(normalise(text), " ".join(text.split()))
    return found
