"""What a simulated annotator answers.

Each turn has a made-up truth, which is the pre-tag with some errors put right. An annotator's own
opinion is that truth with their slips. It does not depend on whether they are blind, so the only
effect of seeing a pre-tag is the planted one: with probability `sway`, a field is left as drafted.
"""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, assert_never

from schemas.beliefs import BeliefChange, BeliefState, advance, raise_concern
from schemas.dialogue import Values, ValuesByTurn
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.rankings import without_clashes
from schemas.scheme import Scheme

MODEL_ERRORS = 0.3
"""The share of pre-tagged fields that the simulation treats as wrong."""
_EVERYTHING = "*"
"""A placeholder in a list of resolved concerns that stands for all the open ones."""
_CONCERNS = ("It may cost too much", "There is no time for it", "It could go wrong")


@dataclass(frozen=True)
class Persona:
    """A simulated annotator, with how often they err, follow the pre-tag, and how fast
    they read.
    """

    name: str
    slips: float
    """The share of fields on which the simulated annotator's own opinion is wrong."""
    sway: float
    """The probability that the simulated annotator leaves a pre-filled field as it is."""
    seconds_per_word: float


def complete(
    scheme: Scheme, asked: Mapping[int, Sequence[str]], drafts: ValuesByTurn, *seed: object
) -> dict[int, Values]:
    """Return the drafted values by turn, with a made-up value for each asked field that
    lacks one.
    """
    track = {}
    for turn, names in asked.items():
        given, chance = drafts.get(turn, {}), random.Random(repr((*seed, "whole", turn)))
        track[turn] = {
            name: _whole(scheme.field(name), given.get(name), turn, chance) for name in names
        }
    return track


def spoil(scheme: Scheme, track: ValuesByTurn, share: float, *seed: object) -> dict[int, Values]:
    """Return a copy of a dialogue's values with about `share` of the fields changed at random."""
    spoiled = {}
    for turn, values in track.items():
        chance = random.Random(repr((*seed, turn)))
        spoiled[turn] = dict(values)
        for field in (field for field in scheme.fields if field.name in values):
            # A changed belief carries over, and so spoils several turns.
            if chance.random() < share / (3 if isinstance(field, BeliefList) else 1):
                spoiled[turn][field.name] = _another(field, values[field.name], turn, chance)
    return spoiled


def swayed(
    own: ValuesByTurn, drafts: ValuesByTurn, sway: float, *seed: object
) -> dict[int, Values]:
    """Return an annotator's `own` values, each replaced by the draft with probability `sway`."""
    chance = random.Random(repr(seed))
    track = {turn: dict(values) for turn, values in own.items()}
    for turn, values in track.items():
        for name in own[turn]:
            drafted = drafts.get(turn, {}).get(name)
            if drafted is not None and chance.random() < sway:
                values[name] = drafted
    return track


def settled(scheme: Scheme, track: ValuesByTurn) -> dict[int, Values]:
    """Return a dialogue's values with possible rankings, and only open concerns resolved."""
    result = {turn: without_clashes(scheme.fields, values, {}) for turn, values in track.items()}
    for name in (field.name for field in scheme.belief_fields):
        state = BeliefState()
        for turn in sorted(turn for turn, values in track.items() if name in values):
            asked = track[turn][name]["resolved"]
            closed = [c.id for c in state.concerns if c.id in asked or _EVERYTHING in asked]
            result[turn] = result[turn] | {name: track[turn][name] | {"resolved": closed}}
            state = advance(state, turn, result[turn][name])
    return result


def _whole(field: Field, value: Any, turn: int, chance: random.Random) -> Any:
    """Return a field's value if it is a complete answer, and otherwise make up what is missing."""
    match field:
        case Choice():
            return chance.choice(field.options) if value is None else value
        case Choices():
            usable = value or (value == [] and field.allow_none)
            return value if usable else [chance.choice(field.options)]
        case Scale():
            scores = field.parse(value or {chance.choice(field.items): field.levels[-1]})
            return {item: field.levels[0] if n is None else n for item, n in scores.items()}
        case Sentence():
            return value or f"A made-up {field.name} of turn {turn}."
        case BeliefList():
            return value or BeliefChange().value()
        case Link():
            usable = value or (value == [] and field.optional)
            return value if usable else _one_link(field, max(turn - 1, 1), chance)
        case _:
            assert_never(field)


def _another(field: Field, value: Any, turn: int, chance: random.Random) -> Any:
    """Return a random different value for a field, more likely a near miss than a far one."""
    match field:
        case Choice():
            at = field.options.index(value)
            away = {o: abs(n - at) if field.ordered else 1 for n, o in enumerate(field.options)}
            others = [option for option in field.options if option != value] or [value]
            return chance.choices(others, [1 / (away[o] or 1) ** 2 for o in others])[0]
        case Choices():
            if not value or len(field.options) == 1:
                return [] if value and field.allow_none else [chance.choice(field.options)]
            dropped = chance.choice(value)
            near = next(names for names in field.categories.values() if dropped in names)
            pool = near if chance.random() < 0.7 and len(near) > 1 else field.options
            added = chance.choice([option for option in pool if option != dropped])
            return list(dict.fromkeys([*(option for option in value if option != dropped), added]))
        case Scale():
            scores, raised = dict(value), [i for i in value if value[i] != field.levels[0]]
            for item in chance.sample(field.items, min(len(field.items), 2)) + raised[:2]:
                scores[item] = chance.choice([n for n in field.levels[:3] if n != scores[item]])
            return scores
        case Sentence():
            words = value.split()
            at = chance.randrange(len(words))
            return " ".join([*words[:at], chance.choice(("perhaps", "clearly")), *words[at:]])
        case BeliefList():
            if value["raised"] or chance.random() < 0.5:
                return value | {"raised": [], "resolved": [_EVERYTHING]}
            return value | {"raised": [raise_concern(turn, chance.choice(_CONCERNS)).model_dump()]}
        case Link():
            return _one_link(field, chance.randint(max(turn - 3, 1), turn), chance)
        case _:
            assert_never(field)


def _one_link(field: Link, target: int, chance: random.Random) -> Any:
    return field.parse([{"turn": target, "type": chance.choice(field.types or (None,))}])
