"""Comparing each annotator's answer to a turn with each of the others'.

Equal answers are compared once, so many annotators cost little more than few.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations
from statistics import fmean

from qc.stats.closeness import TurnValues, answer_key, closed_fields, closeness
from qc.study.answers import Study, TurnAnswer, comparable_groups
from schemas.fields import BeliefList, Field


def group_equal_answers(field: Field, group: Sequence[TurnAnswer]) -> list[list[TurnAnswer]]:
    """Split a turn's answers into groups that have the same value for a field.

    Beliefs count as the same if they agree on whether any concern is open.
    """
    found: dict[Hashable, list[TurnAnswer]] = defaultdict(list)
    for answer in group:
        if isinstance(field, BeliefList):
            found[answer.view.beliefs_in(field).any_open].append(answer)
        else:
            found[answer_key(field, answer.view)].append(answer)
    return list(found.values())


def differing_pairs(
    field: Field, group: Sequence[TurnAnswer]
) -> Iterator[tuple[TurnValues, TurnValues, int]]:
    """Yield each two different values given for a field, and how many pairs of people gave them."""
    for first, second in combinations(group_equal_answers(field, group), 2):
        yield first[0].view, second[0].view, len(first) * len(second)


def closeness_to_others(study: Study) -> dict[TurnAnswer, float]:
    """Return each answer's mean closeness, from 0 to 1, to other annotators' answers to its turn.

    Sentence fields do not count. An answer with nothing to compare it to is left out.
    """
    found: dict[TurnAnswer, list[float]] = defaultdict(list)
    for field in closed_fields(study.scheme):
        for group in comparable_groups(study.answers, field):
            sides = group_equal_answers(field, group)
            sums = [len(side) - 1.0 for side in sides]
            for a, b in combinations(range(len(sides)), 2):
                value = closeness(field, sides[a][0].view, sides[b][0].view) or 0.0
                sums[a] += value * len(sides[b])
                sums[b] += value * len(sides[a])
            for side, total in zip(sides, sums, strict=True):
                for answer in side:
                    found[answer].append(total / (len(group) - 1))
    return {answer: fmean(values) for answer, values in found.items()}
