"""Whether the model could replace an annotator, judged on blind labels only."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from annotate.output.phrases import listed
from annotate.output.tables import Cell, Table
from qc.reports.phrases import NAMED
from qc.stats.alt_test import AltTest, Duel, alt_test
from qc.stats.baselines import best_constant
from qc.stats.closeness import TurnValues, closed_fields, closeness
from qc.study.answer_pairs import group_equal_answers
from qc.study.answers import Study, TurnAnswer, comparable_groups
from qc.study.work_kinds import BLIND
from schemas.fields import Choice, Field


@dataclass(frozen=True)
class Replacement:
    """The result of testing whether a run could replace an annotator on one field."""

    run: str | None
    test: AltTest
    constant: AltTest
    """The same test for a baseline that always gives one label.

    If that passes, a pass means little.
    """


def replacement(study: Study, epsilon: float) -> dict[str, Replacement]:
    """Run the alternative annotator test on blind answers, for each field that is not a sentence.

    It tests the run that drafted the most blind turns. `epsilon` is the model's head start.
    """
    drafters = Counter(answer.drafter for answer in study.of(BLIND) if answer.drafter)
    run = max(drafters, key=drafters.__getitem__, default=None)
    found = {}
    for field in closed_fields(study.scheme):
        given = [
            answer
            for answer in study.of(BLIND)
            if answer.drafter == run and answer.draft and answer.draft.has(field)
        ]
        given = [answer for answer in given if answer.view.has(field)]
        found[field.name] = _tests(field, given, run, epsilon)
    return found


def _tests(field: Field, given: list[TurnAnswer], run: str | None, epsilon: float) -> Replacement:
    """Run the alternative annotator test on one field, for the run's drafts and for a constant
    label.
    """
    groups = [group_equal_answers(field, group) for group in comparable_groups(given, field)]

    def test(model: Callable[[TurnAnswer], TurnValues | None]) -> AltTest:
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

    constant = best_constant(field, [answer.view for answer in given]) if given else None
    return Replacement(run, test(lambda answer: answer.draft), test(lambda _: constant))


def _total(field: Field, view: TurnValues, sides: Sequence[Sequence[TurnAnswer]]) -> float:
    """Return the sum of a value's scores against every annotator's answer to the turn."""
    return sum(len(side) * _score(field, view, side[0].view) for side in sides)


def _score(field: Field, view: TurnValues, other: TurnValues) -> float:
    """Return how well one value matches another: minus the squared error if ordered, else
    closeness.
    """
    if isinstance(field, Choice) and field.ordered:
        a, b = (each.values[field.name] for each in (view, other))
        return -(
            float(a - b if field.numeric else field.options.index(a) - field.options.index(b)) ** 2
        )
    return closeness(field, view, other) or 0.0


def replacement_table(name: str, results: Mapping[str, Replacement]) -> Table:
    """Return the table that says, for each field, whether the model could replace an annotator."""
    words = {True: "passes", False: "fails", None: "lacks data"}
    rows: list[Sequence[Cell]] = [
        (
            field,
            words[r.test.passed],
            r.test.winning_rate,
            r.test.advantage_probability,
            words[r.constant.passed] if r.test.passed is not None else None,
        )
        for field, r in results.items()
    ]
    tests = [each.test for each in results.values()]
    lacking: dict[str, list[str]] = defaultdict(list)
    for field, each in results.items():
        if each.test.lacks:
            lacking[each.test.lacks].append(field)
    notes = [
        f"The test cannot be run for {listed(fields, NAMED)}: {why}."
        for why, fields in lacking.items()
    ]
    if any(test.passed is not None for test in tests):
        notes.append(
            f"The alternative annotator test on the blind labels of unflagged annotators, with "
            f"epsilon {tests[0].epsilon:g}. Where a constant label passes too, a pass means little."
        )
    else:
        rows = [("any", words[None], None, None, None)]
    columns = ("Field", "Model", "Winning rate", "Advantage", "Constant")
    title = f"Could the model replace an annotator: {name}"
    return Table(f"{name}-replacement", title, columns, rows, notes)
