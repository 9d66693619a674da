"""Comparing two authors' values for one turn, for each kind of field."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from statistics import fmean
from typing import assert_never

from schemas.beliefs import BeliefState, BeliefStates
from schemas.carrying import is_unchanged
from schemas.dialogue import Dialogue, Values, ValuesByTurn
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.hashing import normalise
from schemas.ledger import Entry, Ledger, same_texts, wording
from schemas.scheme import Scheme

_WORDS_COMPARED = 200
"""How many of a text's first words are compared. Edit distance is slow on long texts."""
_NOTHING = BeliefState()


@dataclass(frozen=True, slots=True)
class TurnBeliefs:
    """One author's beliefs in one field around a turn, and what the turn changes in them."""

    before: BeliefState = _NOTHING
    """The beliefs in force just before the turn."""
    state: BeliefState = _NOTHING
    """The beliefs in force after the turn."""
    raised: tuple[Entry, ...] = ()
    """The concerns in the author's ledger that this turn raises."""
    resolved: tuple[Entry, ...] = ()
    """The concerns in the author's ledger that this turn resolves."""

    @property
    def any_open(self) -> bool:
        """Whether any concern is open after the turn."""
        return bool(self.state.concerns)

    @property
    def changes(self) -> tuple[int, tuple[int, ...]]:
        """The number of concerns that the turn raises, and the turns that raised those it resolves.

        Two ledgers agree, wording aside, exactly when this is equal at every turn.
        """
        return len(self.raised), tuple(sorted(entry.raised for entry in self.resolved))

    @property
    def raised_words(self) -> tuple[str, ...]:
        """The normalised texts of the concerns that the turn raises, sorted."""
        return tuple(sorted(wording(entry.text) for entry in self.raised))


_NO_BELIEFS = TurnBeliefs()


@dataclass(frozen=True, slots=True)
class TurnValues:
    """One author's field values for a turn, with their beliefs before and after that turn."""

    values: Values
    beliefs: Mapping[str, TurnBeliefs] | None = None
    """The beliefs around the turn, by the name of their field."""
    earlier: Values | None = None
    """For each field that carries, the value that this author gave its speaker's turn before."""

    def repeats(self, field: Field) -> bool | None:
        """Tell whether a value that carries is the one held before, or None if there was none."""
        before = (self.earlier or {}).get(field.name)
        return None if before is None else is_unchanged(field, self.values.get(field.name), before)

    def has(self, field: Field) -> bool:
        """Tell whether there is a value for the field that can be compared with another author's.

        Beliefs without polarity do not count, because they do not say whether a concern is open.
        """
        held = self.beliefs_in(field).state.in_force if isinstance(field, BeliefList) else ()
        return self.values.get(field.name) is not None and all(one.polarity for one in held)

    def beliefs_in(self, field: BeliefList) -> TurnBeliefs:
        return (self.beliefs or {}).get(field.name, _NO_BELIEFS)

    @property
    def states(self) -> BeliefStates:
        """Each field's beliefs after the turn."""
        return {name: own.state for name, own in (self.beliefs or {}).items()}


def turn_values_of(
    scheme: Scheme, dialogue: Dialogue, track: ValuesByTurn
) -> dict[int, TurnValues]:
    """Return, by turn number, one author's values in a dialogue with the beliefs around
    each turn.
    """
    earlier: dict[int, Values] = {}
    for field in (field for field in scheme.fields if field.carries):
        for turn, before in scheme.previous_turns(dialogue, field).items():
            earlier.setdefault(turn, {})[field.name] = track.get(before, {}).get(field.name)
    beliefs: dict[int, dict[str, TurnBeliefs]] = {}
    for ledger in scheme.belief_fields:
        for turn, own in _turn_beliefs(ledger, dialogue, track).items():
            beliefs.setdefault(turn, {})[ledger.name] = own
    return {n: TurnValues(values, beliefs.get(n), earlier.get(n)) for n, values in track.items()}


def _turn_beliefs(
    field: BeliefList, dialogue: Dialogue, track: ValuesByTurn
) -> dict[int, TurnBeliefs]:
    states = field.states(dialogue, track)
    raised, resolved = defaultdict(list), defaultdict(list)
    for entry in Ledger.of_states(states).entries:
        raised[entry.raised].append(entry)
        resolved[entry.resolved].append(entry)
    return {n: TurnBeliefs(states[n - 1], states[n], (*raised[n],), (*resolved[n],)) for n in track}


def closed_fields(scheme: Scheme) -> list[Field]:
    """Return the scheme's fields that are not free sentences, so that answers can match exactly."""
    return [field for field in scheme.fields if not isinstance(field, Sentence)]


def describe_closeness(field: Field) -> str:
    """Return a phrase that says how two values of the field are compared, such as "same option"."""
    match field:
        case Choice():
            return "same level" if field.ordered else "same option"
        case Choices():
            return "F1 of the two sets"
        case Link():
            return "F1 of the links, each with its target and type"
        case Scale():
            return "same score" + (", where either is not zero" if field.levels[0] == 0 else "")
        case Sentence():
            return "F1 of the words"
        case BeliefList():
            return f"same view of whether any {field.concern} is open"
        case _:
            assert_never(field)


def closeness(field: Field, first: TurnValues, second: TurnValues) -> float | None:
    """Return how alike two authors' values for a field are, from 0 to 1.

    `describe_closeness` names the measure for each kind of field. Return None if either author has
    no value.
    """
    if not (first.has(field) and second.has(field)):
        return None
    a, b = first.values[field.name], second.values[field.name]
    match field:
        case Choice():
            return float(a == b)
        case Choices():
            return f1(set(a), set(b))
        case Link():
            return f1(field.targets(a), field.targets(b))
        case Scale():
            equal = [x == y for _, x, y in scored_pairs(field, a, b)]
            return sum(equal) / len(equal) if equal else 1.0
        case Sentence():
            return f1(set(words_of(a)), set(words_of(b)))
        case BeliefList():
            return float(first.beliefs_in(field).any_open == second.beliefs_in(field).any_open)
        case _:
            assert_never(field)


def overall_closeness(scheme: Scheme, first: TurnValues, second: TurnValues) -> float | None:
    """Return how alike two authors' labels of a turn are, averaged over all fields but
    sentences.
    """
    each = (closeness(field, first, second) for field in closed_fields(scheme))
    known = [value for value in each if value is not None]
    return fmean(known) if known else None


def scored_pairs(
    field: Scale, first: Mapping[str, int | None], second: Mapping[str, int | None]
) -> Iterator[tuple[str, int, int]]:
    """Yield each item of a scale that two authors both scored, with the two scores.

    Where the lowest level is 0, items that both scored 0 are left out.
    """
    for item in field.items:
        a, b = first.get(item), second.get(item)
        if a is not None and b is not None and (a or b or field.levels[0]):
            yield item, a, b


def answer_key(field: Field, view: TurnValues) -> Hashable:
    """Return a key for a field's value that is equal for answers that agree, or None if
    no value.
    """
    if (value := view.values.get(field.name)) is None:
        return None
    match field:
        case Choice():
            return (value,)
        case Choices():
            return frozenset(value)
        case Link():
            return frozenset(map(field.key, value))
        case Scale():
            return tuple(map(value.get, field.items))
        case Sentence():
            return wording(value)
        case BeliefList():
            return view.beliefs_in(field).changes, view.beliefs_in(field).raised_words
        case _:
            assert_never(field)


def agree(field: Field, first: TurnValues, second: TurnValues) -> bool:
    """Tell whether two authors gave the same answer for a field at one turn.

    A concern's words are compared at the turn that raises it, and not again later.
    """
    return answer_key(field, first) == answer_key(field, second)


def edited(field: Field, answer: TurnValues, draft: TurnValues) -> bool:
    """Tell whether an annotator's value for a field differs from the draft's at this turn."""
    if draft.values.get(field.name) is None or answer.values.get(field.name) is None:
        return False
    if answer.values[field.name] == draft.values[field.name]:
        return False
    if isinstance(field, BeliefList):
        states = (view.beliefs_in(field).state for view in (answer, draft))
        if not same_texts(*([belief.text for belief in state.positive] for state in states)):
            return True
    return not agree(field, answer, draft)


def mix_ups(field: Field, first: TurnValues, second: TurnValues) -> list[tuple[str, str]]:
    """Return the pairs of labels where the first author gave one and the second gave the other."""
    if not (first.has(field) and second.has(field)):
        return []
    a, b = first.values[field.name], second.values[field.name]
    match field:
        case Choice():
            return [(field.describe(a), field.describe(b))] if a != b else []
        case Choices():
            return list(product(sorted({*a} - {*b}), sorted({*b} - {*a})))
        case Scale():
            pairs = list(scored_pairs(field, a, b)) if field.levels[0] == 0 else []
            return list(
                product([i for i, _, y in pairs if not y], [i for i, x, _ in pairs if not x])
            )
        case Link():
            pairs_of_links = (pair for pair in product(a, b) if pair[0]["turn"] == pair[1]["turn"])
            types = [(x["type"], y["type"]) for x, y in pairs_of_links if x not in b and y not in a]
            return [(ours, theirs) for ours, theirs in types if ours != theirs]
        case Sentence() | BeliefList():
            return []
        case _:
            assert_never(field)


def words_changed(first: str, second: str) -> float:
    """Return the share of words that must be added, removed or replaced to turn one text into
    another.

    That is the Levenshtein distance in words, divided by the length of the longer text.
    """
    a, b = words_of(first), words_of(second)
    if a == b:
        return 0.0
    costs = list(range(len(b) + 1))
    for row, word in enumerate(a, 1):
        diagonal, costs[0] = costs[0], row
        for index, other in enumerate(b, 1):
            best = min(costs[index] + 1, costs[index - 1] + 1, diagonal + (word != other))
            diagonal, costs[index] = costs[index], best
    return costs[-1] / max(len(a), len(b))


def words_of(text: str) -> list[str]:
    """Return a text's first words, normalised and without the punctuation around them."""
    return [word.strip(".,;:!?\"'()") for word in normalise(text).split()[:_WORDS_COMPARED]]


def f1(first: set[str], second: set[str]) -> float:
    """Return the overlap of two sets as an F1 score from 0 to 1. Two empty sets score 1."""
    return 2 * len(first & second) / (len(first) + len(second)) if first or second else 1.0
