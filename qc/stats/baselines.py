"""The trivial answer that a model has to beat: the same label at every turn."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any, assert_never

from qc.stats.closeness import TurnBeliefs, TurnValues, closeness
from schemas.beliefs import Belief, BeliefState
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence

_SAMPLE = 200
_SENTENCES_TRIED = 25


def best_constant(field: Field, known: Sequence[TurnValues]) -> TurnValues:
    """Return the one value of a field that scores best if it is given at every `known` turn.

    It is chosen on the very labels that it is scored on, which can only favour the baseline.
    """
    values = [view.values[field.name] for view in known]
    tried: list[Any]
    match field:
        case BeliefList():
            usual = fmean(view.beliefs_in(field).any_open for view in known) >= 0.5
            concerns = (Belief("some concern", "negative", 1, "constant"),) if usual else ()
            return TurnValues(
                {field.name: {}}, {field.name: TurnBeliefs(state=BeliefState(concerns))}
            )
        case Choice():
            return TurnValues({field.name: max(field.levels, key=values.count)})
        case Choices():
            uses = Counter(option for value in values for option in value)
            ranked = sorted(field.options, key=lambda option: -uses[option])
            tried = [ranked[:count] for count in range(not field.allow_none, len(ranked) + 1)]
        case Scale():
            counts = {item: Counter(value.get(item) for value in values) for item in field.items}
            tried = [{i: max(field.levels, key=counts[i].__getitem__) for i in field.items}]
        case Sentence() | Link():
            tried = _spread(values, _SENTENCES_TRIED)
        case _:
            assert_never(field)
    sample = _spread(known, _SAMPLE)
    return max(
        (TurnValues({field.name: value}) for value in tried),
        key=lambda constant: sum(closeness(field, constant, view) or 0 for view in sample),
    )


def _spread(values: Sequence[Any], most: int) -> list[Any]:
    """Return evenly spaced values from a list: about `most` of them, or all if there are few."""
    return list(values[:: max(len(values) // most, 1)])
