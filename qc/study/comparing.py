"""Comparing two authors' values for one turn, for each kind of field."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from statistics import fmean

from schemas.beliefs import BeliefState
from schemas.dialogue import Dialogue, Track, Values
from schemas.fields import BeliefList, Choice, Choices, Field, Scale, Sentence
from schemas.hashing import normalise
from schemas.scheme import Scheme

_WORDS_COMPARED = 200
"""Edit distance is quadratic, and a sentence should have 40 words."""
_NOTHING = BeliefState()


@dataclass(frozen=True)
class View:
    """One author's values for a turn, with the beliefs that their own track holds around it."""

    values: Values
    before: BeliefState = _NOTHING
    state: BeliefState = _NOTHING

    def has(self, field: Field) -> bool:
        """Beliefs without polarity do not say whether a concern is open, so they do not count."""
        if isinstance(field, BeliefList) and not all(b.polarity for b in self.state.in_force):
            return False
        return self.values.get(field.name) is not None

    @property
    def fates(self) -> dict[str | None, bool]:
        """For each concern that was open before this turn: whether the turn closed it."""
        closed = {concern.id for concern in self.state.resolved}
        return {concern.id: concern.id in closed for concern in self.before.concerns}


def views_of(scheme: Scheme, dialogue: Dialogue, track: Track) -> dict[int, View]:
    if not scheme.carried:
        return {turn: View(values) for turn, values in track.items()}
    states = scheme.states(dialogue, track)
    return {turn: View(values, states[turn - 1], states[turn]) for turn, values in track.items()}


def closed_fields(scheme: Scheme) -> list[Field]:
    """Those on which two people who never met can give the very same answer."""
    return [field for field in scheme.fields if not isinstance(field, Sentence)]


def describe_closeness(field: Field) -> str:
    match field:
        case Choice():
            return "same level"
        case Choices():
            return "F1 of the two sets"
        case Scale():
            return "same score, where either is not zero"
        case Sentence():
            return "F1 of the words"
        case BeliefList():
            return "same view of whether a concern is open"


def closeness(field: Field, first: View, second: View) -> float | None:
    """From 0 to 1, as `describe_closeness` says. None if either has no value."""
    if not (first.has(field) and second.has(field)):
        return None
    a, b = first.values[field.name], second.values[field.name]
    match field:
        case Choice():
            return float(a == b)
        case Choices():
            return _f1(set(a), set(b))
        case Scale():
            equal = [x == y for _, x, y in scored_pairs(field, a, b)]
            return fmean(equal) if equal else 1.0
        case Sentence():
            return _f1(set(_words(a)), set(_words(b)))
        case BeliefList():
            return float(bool(first.state.concerns) == bool(second.state.concerns))


def overall_closeness(scheme: Scheme, first: View, second: View) -> float | None:
    """The mean over the closed fields."""
    each = (closeness(field, first, second) for field in closed_fields(scheme))
    known = [value for value in each if value is not None]
    return fmean(known) if known else None


def scored_pairs(
    field: Scale, first: Mapping[str, int | None], second: Mapping[str, int | None]
) -> Iterator[tuple[str, int, int]]:
    """The items that both scored, without those to which both gave the lowest score."""
    for item in field.items:
        a, b = first.get(item), second.get(item)
        if a is not None and b is not None and max(a, b) > field.levels[0]:
            yield item, a, b


def agree(field: Field, first: View, second: View) -> bool:
    """Whether two answers are one vote.

    Beliefs are compared on a concern's fate where both know its id, and on whether any is open.
    """
    a, b = first.values.get(field.name), second.values.get(field.name)
    if a is None or b is None:
        return a is b
    match field:
        case Choices():
            return set(a) == set(b)
        case Sentence():
            return normalise(a) == normalise(b)
        case BeliefList():
            theirs = second.fates
            fates = all(theirs.get(key, fate) == fate for key, fate in first.fates.items())
            return fates and bool(first.state.concerns) == bool(second.state.concerns)
    return bool(a == b)


def edited(field: Field, answer: View, draft: View) -> bool:
    """Whether the annotator changed this field at this turn. Carried-over edits do not count."""
    if not isinstance(field, BeliefList):
        return not agree(field, answer, draft)

    def said(view: View) -> set[tuple[str | None, str]]:
        old = {concern.id for concern in view.before.concerns}
        return {(b.polarity, normalise(b.text)) for b in view.state.in_force if b.id not in old}

    theirs = draft.fates
    fates = any(theirs.get(key, fate) != fate for key, fate in answer.fates.items())
    return fates or said(answer) != said(draft)


def mix_ups(field: Field, first: View, second: View) -> list[tuple[str, str]]:
    """Pairs of labels of which the first author gave one where the second gave the other."""
    if not (first.has(field) and second.has(field)):
        return []
    a, b = first.values[field.name], second.values[field.name]
    match field:
        case Choice():
            return [(field.describe(a), field.describe(b))] if a != b else []
        case Choices():
            return list(product(sorted({*a} - {*b}), sorted({*b} - {*a})))
        case Scale():
            pairs, low = list(scored_pairs(field, a, b)), field.levels[0]
            mine, theirs = (
                [i for i, _, y in pairs if y == low],
                [i for i, x, _ in pairs if x == low],
            )
            return list(product(mine, theirs))
    return []


def words_changed(first: str, second: str) -> float:
    """The words to add, remove or replace (Levenshtein), as a share of the longer sentence."""
    a, b = _words(first), _words(second)
    if a == b:
        return 0.0
    costs = list(range(len(b) + 1))
    for row, word in enumerate(a, 1):
        diagonal, costs[0] = costs[0], row
        for at, other in enumerate(b, 1):
            best = min(costs[at] + 1, costs[at - 1] + 1, diagonal + (word != other))
            diagonal, costs[at] = costs[at], best
    return costs[-1] / max(len(a), len(b))


def _words(text: str) -> list[str]:
    return [word.strip(".,;:!?\"'()") for word in normalise(text).split()[:_WORDS_COMPARED]]


def _f1(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second)) if first or second else 1.0
