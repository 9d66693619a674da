"""Whether the model could replace an annotator, judged on blind labels only."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from qc.stats.alt_test import AltTest, Duel, alt_test
from qc.study.baselines import best_constant
from qc.study.comparing import View, closed_fields, closeness
from qc.study.judgements import BLIND, Judgement, Study, by_turn
from schemas.fields import Choice, Field


@dataclass(frozen=True)
class Replacement:
    run: str | None
    test: AltTest
    constant: AltTest
    """The same test of one label given at every turn. If that passes, passing means little."""


def replacement(study: Study, epsilon: float) -> dict[str, Replacement]:
    """By closed field, for the run that drafted the most blind turns."""
    drafters = Counter(j.drafter for j in study.of(BLIND) if j.drafter)
    run = max(drafters, key=drafters.__getitem__, default=None)
    found = {}
    for field in closed_fields(study.scheme):
        given = [j for j in study.of(BLIND) if j.drafter == run and j.draft and j.draft.has(field)]
        given = [j for j in given if j.view.has(field)]
        found[field.name] = _tests(field, given, run, epsilon)
    return found


def _tests(field: Field, given: list[Judgement], run: str | None, epsilon: float) -> Replacement:
    def test(model: Callable[[Judgement], View | None]) -> AltTest:
        duels: dict[str, list[Duel]] = defaultdict(list)
        for group in by_turn(given).values():
            for own in group:
                if (rest := [j.view for j in group if j is not own]) and (view := model(own)):
                    scores = _score(field, own.view, rest), _score(field, view, rest)
                    duels[own.annotator].append((own.dialogue, *scores))
        return alt_test(duels, epsilon)

    constant = best_constant(field, [j.view for j in given]) if given else None
    return Replacement(run, test(lambda j: j.draft), test(lambda _: constant))


def _score(field: Field, view: View, rest: Sequence[View]) -> float:
    """The authors' negative RMSE for ordered levels, and their mean similarity for the rest."""
    if isinstance(field, Choice):
        return -fmean((view.values[field.name] - other.values[field.name]) ** 2 for other in rest)
    return round(fmean(closeness(field, view, other) or 0 for other in rest), 12)
