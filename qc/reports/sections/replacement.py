"""Whether the model could replace an annotator, judged on blind labels only."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from qc.reports.sections.baselines import best_constant
from qc.reports.sections.closeness import View, closed_fields, closeness
from qc.reports.sections.field_evidence import BLIND
from qc.reports.sections.judgements import Judgement, Study, rivals
from qc.reports.sections.meetings import camps
from qc.stats.alt_test import AltTest, Duel, alt_test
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
    groups = [camps(field, group) for group in rivals(given, field)]

    def test(model: Callable[[Judgement], View | None]) -> AltTest:
        duels: dict[str, list[Duel]] = defaultdict(list)
        for sides in groups:
            totals: dict[int, float] = {}
            for side in sides:
                answer = side[0].view
                theirs = _total(field, answer, sides) - _score(field, answer, answer)
                for own in side:
                    if view := model(own):
                        if id(view) not in totals:
                            totals[id(view)] = _total(field, view, sides)
                        ours = totals[id(view)] - _score(field, view, answer)
                        duels[own.annotator].append(
                            (own.dialogue, round(theirs, 9), round(ours, 9))
                        )
        return alt_test(duels, epsilon)

    constant = best_constant(field, [j.view for j in given]) if given else None
    return Replacement(run, test(lambda j: j.draft), test(lambda _: constant))


def _total(field: Field, view: View, sides: Sequence[Sequence[Judgement]]) -> float:
    return sum(len(side) * _score(field, view, side[0].view) for side in sides)


def _score(field: Field, view: View, other: View) -> float:
    """As the authors': the negative squared error for ordered levels, and else the similarity."""
    if isinstance(field, Choice) and field.ordered:
        a, b = (each.values[field.name] for each in (view, other))
        return -(
            float(a - b if field.numeric else field.options.index(a) - field.options.index(b)) ** 2
        )
    return closeness(field, view, other) or 0.0
