"""Measuring each annotator's exam score, closeness to others, edit rate and speed."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median

from annotate.workspace.database import Workspace
from annotate.workspace.report_queries import GradedExam, standing_grades
from qc.screening.checks import Check
from qc.stats.closeness import edited
from qc.stats.intervals import from_logs
from qc.study.answers import Study, TurnAnswer
from qc.study.work_kinds import BLIND, PREFILLED, WORKS
from schemas.estimates import Estimate, Observation, contrast, mean

WORDS_PER_SECOND = 10
"""The fastest reading speed that is believed: more than twice an adult's usual speed."""
LEAST_SECONDS = 0.5
"""The shortest time in which a turn can be seen and answered by one key, however few its words."""


@dataclass(frozen=True)
class Drift:
    """How an annotator's figures changed from the first half of their work to the second."""

    closeness: Estimate
    edit_rate: Estimate
    time_ratio: Estimate


@dataclass(frozen=True, kw_only=True)
class Annotator:
    """The report's figures on one annotator's work in one scheme."""

    name: str
    scheme: str
    turns: int
    blind_turns: int
    exam: float | None
    """The annotator's score on their newest graded exam, or None if they took none."""
    exam_passed: bool | None
    checks: Estimate
    """The annotator's mean closeness, from 0 to 1, to the known answers of hidden check turns."""
    planted: int
    """How many errors were planted in the check turns that the annotator was given."""
    caught: int
    """How many of the planted errors the annotator corrected."""
    closeness: dict[str, Estimate]
    """The annotator's mean closeness to the others' answers, from 0 to 1, by kind of work."""
    edit_rate: Estimate
    """The share of pre-tags in which the annotator changed anything."""
    others_edit_rate: float | None
    """The others' median edit rate in the rounds of this annotator's work, or None without any."""
    median_seconds: float | None
    too_fast: Estimate
    """The share of answers given in less time than reading the turn takes."""
    drift: Drift
    tested: bool = False
    """Whether the annotator shares enough work with others for guessing to show."""
    flags: dict[str, str] = field(default_factory=dict)
    """The annotator's flags: each key of `FLAGS` that applies, with a phrase that says why."""


def describe_annotators(
    workspace: Workspace, study: Study, checks: Sequence[Check], close: Mapping[TurnAnswer, float]
) -> list[Annotator]:
    """Return the figures of everyone who has a label, a check or an exam grade in the scheme.

    `close` is each answer's closeness to the other annotators. Flags are added later.
    """
    grades = standing_grades(workspace, study.scheme.name)
    exams = {study.names[g.annotator]: g for g in grades if g.annotator in study.names}
    work = defaultdict(list)
    for answer in study.answers:
        work[answer.annotator].append(answer)
    active = {*work, *exams, *(check.annotator for check in checks)}
    edited_in = {a: so for a in study.answers if (so := is_edited(study, a)) is not None}
    usual = _others_edit_rates(edited_in)
    return [
        _describe(name, study, work[name], close, checks, exams.get(name), edited_in, usual)
        for name in study.names.values()
        if name in active
    ]


def _others_edit_rates(edited_in: Mapping[TurnAnswer, bool]) -> dict[str, float]:
    """Return, by annotator, the others' median edit rate in the same rounds, weighted by work.

    Pre-tags are better in some rounds than in others, so only people in one round are compared.
    """
    rounds: dict[str | None, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for answer, changed in edited_in.items():
        rounds[answer.label.round][answer.annotator].append(changed)
    usual: dict[str, list[float]] = defaultdict(list)
    for people in rounds.values():
        rates = {name: fmean(edits) for name, edits in people.items()}
        for name, edits in people.items():
            if others := [rate for other, rate in rates.items() if other != name]:
                usual[name] += [median(others)] * len(edits)
    return {name: fmean(rates) for name, rates in usual.items()}


def is_edited(study: Study, answer: TurnAnswer) -> bool | None:
    """Tell whether an annotator changed the pre-tag that they saw. Return None if they saw none."""
    draft = answer.draft
    if not draft or answer.work != PREFILLED or all(v is None for v in draft.values.values()):
        return None
    return any(edited(field, answer.view, draft) for field in study.scheme.fields)


def is_too_fast(answer: TurnAnswer) -> bool | None:
    """Tell whether an answer took less time than reading its turn does. Return None if untimed.

    In a whole-dialogue task a turn's time is only its share by words, so `LEAST_SECONDS` does not
    apply.
    """
    if answer.seconds is None:
        return None
    least = 0 if answer.label.whole_dialogue else LEAST_SECONDS
    return answer.seconds < max(least, answer.words / WORDS_PER_SECOND)


def later_half(own: Sequence[TurnAnswer]) -> set[TurnAnswer]:
    """Return the newer half of one annotator's answers."""
    return set(
        sorted(own, key=lambda answer: (answer.answered_at, answer.label.id))[len(own) // 2 :]
    )


def _describe(
    name: str,
    study: Study,
    own: Sequence[TurnAnswer],
    met: Mapping[TurnAnswer, float],
    checks: Sequence[Check],
    exam: GradedExam | None,
    edited_in: Mapping[TurnAnswer, bool],
    others_edit_rates: Mapping[str, float],
) -> Annotator:
    """Compute one annotator's figures from their answers, their hidden checks and their exam."""
    close = [(answer, met[answer]) for answer in own if answer in met]
    edits = [(answer, float(edited_in[answer])) for answer in own if answer in edited_in]
    timed = [(answer, answer.seconds) for answer in own if answer.seconds]
    late = later_half(own)

    def change(values: Iterable[tuple[TurnAnswer, float]]) -> Estimate:
        return contrast(
            [Observation(answer.dialogue, v, answer in late, answer.work) for answer, v in values]
        )

    checks = [check for check in checks if check.annotator == name]
    caught = [outcome for check in checks for outcome in check.caught]
    return Annotator(
        name=name,
        scheme=study.scheme.name,
        turns=len(own),
        blind_turns=sum(answer.work == BLIND for answer in own),
        exam=exam.score if exam else None,
        exam_passed=exam.passed if exam else None,
        checks=mean([check.dialogue for check in checks], [check.score for check in checks]),
        planted=len(caught),
        caught=sum(caught),
        closeness={w: _mean([p for p in close if p[0].work == w]) for w in WORKS},
        edit_rate=_mean(edits),
        others_edit_rate=others_edit_rates.get(name),
        median_seconds=median(seconds for _, seconds in timed) if timed else None,
        too_fast=_mean([(answer, bool(is_too_fast(answer))) for answer, _ in timed]),
        drift=Drift(
            change(close).within(-1, 1),
            change(edits).within(-1, 1),
            from_logs(change((answer, math.log(s)) for answer, s in timed)),
        ),
    )


def _mean(values: Sequence[tuple[TurnAnswer, float]]) -> Estimate:
    """Return the mean of the answers' values, with an interval that resamples dialogues."""
    return mean([answer.dialogue for answer, _ in values], [value for _, value in values])
