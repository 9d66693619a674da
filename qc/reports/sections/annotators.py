"""What the record shows of each annotator."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median

from annotate.workspace.database import Workspace
from annotate.workspace.report_queries import GradedExam, standing_grades
from qc.reports.sections.anchoring import from_logs
from qc.reports.sections.checks import Check
from qc.reports.sections.closeness import edited
from qc.reports.sections.field_evidence import BLIND, PREFILLED
from qc.reports.sections.judgements import WORKS, Judgement, Study
from schemas.estimates import Estimate, Observation, contrast, mean

WORDS_PER_SECOND = 10
"""600 words a minute, more than twice an adult's usual silent reading."""
LEAST_SECONDS = 2.0


@dataclass(frozen=True)
class Drift:
    """The second half of an annotator's work against the first."""

    closeness: Estimate
    edit_rate: Estimate
    time_ratio: Estimate


@dataclass(frozen=True, kw_only=True)
class Annotator:
    name: str
    scheme: str
    turns: int
    blind_turns: int
    exam: float | None
    """The score of their newest graded exam."""
    exam_passed: bool | None
    checks: Estimate
    """Closeness to the known answers of hidden checks."""
    planted: int
    caught: int
    closeness: dict[str, Estimate]
    """To the other annotators, by kind of work."""
    edit_rate: Estimate
    """The share of pre-tags in which they changed anything."""
    median_seconds: float | None
    too_fast: Estimate
    """The share of answers given in less time than reading the turn takes."""
    drift: Drift
    flags: dict[str, str] = field(default_factory=dict)
    """rubber_stamping, noisy, rushing or drifting, each with its evidence."""


def describe_annotators(
    workspace: Workspace, study: Study, checks: Sequence[Check], close: Mapping[Judgement, float]
) -> list[Annotator]:
    """Everyone with a label, a check or a grade in the scheme, without flags."""
    grades = standing_grades(workspace, study.scheme.name)
    exams = {study.names[g.annotator]: g for g in grades if g.annotator in study.names}
    work = defaultdict(list)
    for judgement in study.judgements:
        work[judgement.annotator].append(judgement)
    active = {*work, *exams, *(check.annotator for check in checks)}
    return [
        _describe(name, study, work[name], close, checks, exams.get(name))
        for name in study.names.values()
        if name in active
    ]


def is_edited(study: Study, judgement: Judgement) -> bool | None:
    """None unless something was filled in for them."""
    draft = judgement.draft
    if not draft or judgement.work != PREFILLED or all(v is None for v in draft.values.values()):
        return None
    return any(edited(field, judgement.view, draft) for field in study.scheme.fields)


def is_too_fast(judgement: Judgement) -> bool | None:
    """A whole dialogue's time is shared by words, so there only the speed of reading counts."""
    if judgement.seconds is None:
        return None
    least = 0 if judgement.label.whole_dialogue else LEAST_SECONDS
    return judgement.seconds < max(least, judgement.words / WORDS_PER_SECOND)


def later_half(own: Sequence[Judgement]) -> set[Judgement]:
    """Of one annotator's work."""
    return set(sorted(own, key=lambda j: (j.answered_at, j.label.id))[len(own) // 2 :])


def _describe(
    name: str,
    study: Study,
    own: Sequence[Judgement],
    met: Mapping[Judgement, float],
    checks: Sequence[Check],
    exam: GradedExam | None,
) -> Annotator:
    close = [(j, met[j]) for j in own if j in met]
    edits = [(j, float(so)) for j in own if (so := is_edited(study, j)) is not None]
    timed = [(j, j.seconds) for j in own if j.seconds]
    late = later_half(own)

    def change(values: Iterable[tuple[Judgement, float]]) -> Estimate:
        return contrast([Observation(j.dialogue, v, j in late, j.work) for j, v in values])

    checks = [check for check in checks if check.annotator == name]
    caught = [outcome for check in checks for outcome in check.caught]
    return Annotator(
        name=name,
        scheme=study.scheme.name,
        turns=len(own),
        blind_turns=sum(j.work == BLIND for j in own),
        exam=exam.score if exam else None,
        exam_passed=exam.passed if exam else None,
        checks=mean([check.dialogue for check in checks], [check.score for check in checks]),
        planted=len(caught),
        caught=sum(caught),
        closeness={w: _mean([p for p in close if p[0].work == w]) for w in WORKS},
        edit_rate=_mean(edits),
        median_seconds=median(seconds for _, seconds in timed) if timed else None,
        too_fast=_mean([(j, bool(is_too_fast(j))) for j, _ in timed]),
        drift=Drift(
            change(close).within(-1, 1),
            change(edits).within(-1, 1),
            from_logs(change((j, math.log(s)) for j, s in timed)),
        ),
    )


def _mean(values: Sequence[tuple[Judgement, float]]) -> Estimate:
    return mean([j.dialogue for j, _ in values], [value for _, value in values])
