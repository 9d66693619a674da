"""A ledger: one author's concerns in a dialogue, each with the turns that raised and resolved it.

People edit a ledger, and labels store a track of changes. The two convert into each other without
loss. A concern's place in the ledger is its identity: words only tell whether two authors agree.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from schemas.beliefs import BeliefChange, BeliefState, Concern, fold
from schemas.hashing import normalise


@lru_cache(maxsize=1024)  # A vote compares each sentence of a turn with the others many times.
def wording(text: str) -> str:
    """Return a text without letter case, spacing and punctuation, for comparing sentences.

    A mark between two digits stays, because 1.5 is not 15.
    """
    plain = f" {normalise(text)} "
    return "".join(
        char
        for before, char, after in zip(plain, plain[1:], plain[2:], strict=False)
        if (before.isdigit() and after.isdigit())
        or not (char.isspace() or (unicodedata.category(char)[0] == "P" and char not in "%#&"))
    )


@dataclass(frozen=True)
class Entry:
    """One concern in a ledger: its text, the turn that raised it and the turn that resolved it.

    It is open from the turn `raised` up to the one before `resolved`.
    """

    id: str
    text: str
    raised: int
    resolved: int | None = None

    @property
    def fault(self) -> str:
        """A phrase that says why this concern is invalid, such as "has no text", or "" if valid."""
        if not self.text.strip():
            return "has no text"
        if self.resolved is not None and self.resolved <= self.raised:
            return (
                f"is raised at turn {self.raised} and resolved at turn {self.resolved}, "
                "but only a later turn can resolve it"
            )
        return ""

    def key(self, *, any_wording: bool = False) -> tuple[int, int, str]:
        """Return (turn raised, turn resolved, wording), by which two authors' concerns are
        compared.

        A concern that is never resolved has 0 as its second turn.
        """
        return self.raised, self.resolved or 0, "" if any_wording else wording(self.text)


@dataclass(frozen=True)
class Ledger:
    """One author's beliefs in a whole dialogue: a list of concerns, and each turn's positive
    beliefs.
    """

    entries: tuple[Entry, ...] = ()
    positive: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    """The texts of the positive beliefs, by turn number. Turns without any are absent."""

    @classmethod
    def of_track(cls, values: Mapping[int, Mapping[str, Any] | None], turns: int) -> "Ledger":
        """Build a ledger from one author's stored belief values, in a dialogue of `turns` turns."""
        return cls.of_states(fold(values, turns))

    @classmethod
    def of_states(cls, states: Mapping[int, BeliefState]) -> "Ledger":
        """Build a ledger from the beliefs held after each turn, skipping those with no polarity."""
        entries: list[Entry] = []
        places: dict[tuple[str, str], int] = {}
        positive = {}
        for turn, state in sorted(states.items()):
            held = dict.fromkeys((str(concern.id), concern.text) for concern in state.concerns)
            for gone in places.keys() - held.keys():
                position = places.pop(gone)
                entries[position] = Entry(*gone, entries[position].raised, turn)
            for new in (concern for concern in held if concern not in places):
                places[new] = len(entries)
                entries.append(Entry(*new, turn))
            if state.positive:
                positive[turn] = tuple(belief.text for belief in state.positive)
        return cls(tuple(entries), positive)

    def track(self, turns: Iterable[int]) -> dict[int, dict[str, Any]]:
        """Convert the ledger to the belief value to store at each of `turns`, by turn number.

        No entry may have a fault, or share its id with another that is open at the same time.
        """
        raised, resolved = defaultdict(list), defaultdict(list)
        for entry in sorted(self.entries, key=lambda entry: entry.raised):
            raised[entry.raised].append(Concern(id=entry.id, text=entry.text))
            resolved[entry.resolved].append(entry.id)
        return {
            turn: BeliefChange(
                positive=self.positive.get(turn, ()),
                raised=tuple(raised[turn]),
                resolved=tuple(resolved[turn]),
            ).value()
            for turn in turns
        }

    def agrees(self, other: "Ledger", *, any_wording: bool = False) -> bool:
        """Tell whether two ledgers hold the same concerns over the same turns, in the same words.

        With `any_wording` the same turns are enough. Positive beliefs are compared turn by turn,
        with `same_texts`.
        """
        return self.parts_at(other, any_wording=any_wording) is None

    def parts_at(self, other: "Ledger", *, any_wording: bool = False) -> int | None:
        """Return the first turn at which two ledgers' concerns differ, or None if they agree."""
        ours, theirs = self._events(any_wording), other._events(any_wording)
        return min((t for t in {*ours, *theirs} if ours.get(t) != theirs.get(t)), default=None)

    def _events(self, any_wording: bool) -> dict[int, list[tuple[int, str]]]:
        """Return, by turn, the (turn raised, wording) of each concern raised or resolved there."""
        events = defaultdict(list)
        for raised, resolved, words in (e.key(any_wording=any_wording) for e in self.entries):
            for turn in filter(None, (raised, resolved)):
                events[turn].append((raised, words))
        return {turn: sorted(found) for turn, found in events.items()}


def same_texts(first: Sequence[str], second: Sequence[str], *, any_wording: bool = False) -> bool:
    """Tell whether two lists hold the same sentences, ignoring order, case and punctuation.

    With `any_wording` it is enough that both hold some, or that both hold none.
    """
    if any_wording:
        return bool(first) == bool(second)
    return {*map(wording, first)} == {*map(wording, second)}
