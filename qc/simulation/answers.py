"""What a simulated annotator answers.

Each turn has a made-up truth, which is the pre-tag with some errors put right. An annotator's own
opinion is that truth with their slips. It does not depend on whether they are blind, so the only
effect of seeing a pre-tag is the planted one: with probability `sway`, a field is left as drafted.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from annotate.studio.screens.controls import UNLISTED
from schemas.beliefs import BeliefChange, BeliefState, Stated, advance, raise_concern
from schemas.dialogue import Track, Values
from schemas.fields import BeliefList, Choice, Choices, Field, Scale, Sentence
from schemas.scheme import Scheme

MODEL_ERRORS = 0.3
"""The share of drafted fields that the made-up truth departs from."""
_EVERYTHING = "*"
"""Among resolved concerns: all that are open."""
_CONCERNS = ("It may cost too much", "There is no time for it", "It could go wrong")


@dataclass(frozen=True)
class Persona:
    email: str
    slips: float
    """The share of fields on which their opinion departs from the truth."""
    sway: float
    seconds_per_word: float


def spoil(scheme: Scheme, track: Track, share: float, *seed: object) -> dict[int, Values]:
    """The track with about `share` of its fields changed."""
    spoiled = {}
    for turn, values in track.items():
        chance = random.Random(repr((*seed, turn)))
        spoiled[turn] = dict(values)
        for field in scheme.fields:
            # A changed belief carries over, and so spoils several turns.
            if chance.random() < share / (3 if field is scheme.carried else 1):
                spoiled[turn][field.name] = _another(field, values[field.name], turn, chance)
    return spoiled


def swayed(own: Track, drafts: Track, sway: float, *seed: object) -> dict[int, Values]:
    chance = random.Random(repr(seed))
    return {
        turn: {
            name: drafts[turn][name] if turn in drafts and chance.random() < sway else value
            for name, value in values.items()
        }
        for turn, values in own.items()
    }


def settled(scheme: Scheme, track: Track, *, snapshots: bool = False) -> dict[int, Values]:
    """The track with beliefs that resolve only what is open, or else as snapshots."""
    if not scheme.carried:
        return dict(track)
    name, state, result = scheme.carried.name, BeliefState(), {}
    for turn, values in sorted(track.items()):
        asked = values[name]["resolved"]
        closed = [c.id for c in state.concerns if c.id in asked or _EVERYTHING in asked]
        value = values[name] | {"resolved": closed}
        state = advance(state, turn, value)
        if snapshots:
            stated = (Stated(text=b.text, polarity=b.polarity) for b in state.in_force)
            value = BeliefChange(snapshot=tuple(stated)).value()
        result[turn] = values | {name: value}
    return result


def as_ticked(scheme: Scheme, values: Values, listed: Sequence[str]) -> Values:
    """Resolved concerns as a screen that lists only the draft's can take them."""
    if not scheme.carried:
        return values
    value = values[scheme.carried.name]
    ticks = dict.fromkeys(key if key in listed else UNLISTED for key in value["resolved"])
    return values | {scheme.carried.name: value | {"resolved": [*ticks]}}


def _another(field: Field, value: Any, turn: int, chance: random.Random) -> Any:
    match field:
        case Choice():
            others = [level for level in field.levels if level != value]
            return chance.choices(others, [1 / (level - value) ** 2 for level in others])[0]
        case Choices():
            dropped = chance.choice(value)
            near = next(names for names in field.categories.values() if dropped in names)
            pool = near if chance.random() < 0.7 else field.options
            added = chance.choice([option for option in pool if option != dropped])
            return list(dict.fromkeys([*(option for option in value if option != dropped), added]))
        case Scale():
            scores = {item: value.get(item) or field.levels[0] for item in field.items}
            for item in chance.sample(field.items, 2) + [i for i in scores if scores[i]][:2]:
                scores[item] = chance.choice([n for n in field.levels[:3] if n != scores[item]])
            return scores
        case Sentence():
            words = value.split()
            at = chance.randrange(len(words))
            return " ".join([*words[:at], chance.choice(("perhaps", "clearly")), *words[at:]])
        case BeliefList() if value["raised"] or chance.random() < 0.5:
            return value | {"raised": [], "resolved": [_EVERYTHING]}
        case BeliefList():
            return value | {"raised": [raise_concern(turn, chance.choice(_CONCERNS)).model_dump()]}
