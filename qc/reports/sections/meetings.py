"""How close each label is to the other annotators' labels of its turn.

Equal answers are compared once, so many annotators cost little more than few.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations
from statistics import fmean

from qc.reports.sections.closeness import View, answer_key, closed_fields, closeness
from qc.reports.sections.judgements import Judgement, Study, rivals
from schemas.fields import BeliefList, Field


def camps(field: Field, group: Sequence[Judgement]) -> list[list[Judgement]]:
    """The group parted into those whom `closeness` cannot tell apart."""
    found: dict[Hashable, list[Judgement]] = defaultdict(list)
    for j in group:
        beliefs = isinstance(field, BeliefList)
        found[bool(j.view.state.concerns) if beliefs else answer_key(field, j.view)].append(j)
    return list(found.values())


def opposed(field: Field, group: Sequence[Judgement]) -> Iterator[tuple[View, View, int]]:
    """Each two answers that differ, and how many pairs of annotators gave them."""
    for first, second in combinations(camps(field, group), 2):
        yield first[0].view, second[0].view, len(first) * len(second)


def closeness_to_others(study: Study) -> dict[Judgement, float]:
    """The mean over the closed fields, for each label that has a rival."""
    found: dict[Judgement, list[float]] = defaultdict(list)
    for field in closed_fields(study.scheme):
        for group in rivals(study.judgements, field):
            sides = camps(field, group)
            sums = [len(side) - 1.0 for side in sides]
            for a, b in combinations(range(len(sides)), 2):
                value = closeness(field, sides[a][0].view, sides[b][0].view) or 0.0
                sums[a] += value * len(sides[b])
                sums[b] += value * len(sides[a])
            for side, total in zip(sides, sums, strict=True):
                for judgement in side:
                    found[judgement].append(total / (len(group) - 1))
    return {judgement: fmean(values) for judgement, values in found.items()}
