"""What the record shows of each annotator."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median

from annotate.workspace.database import Workspace
from qc.stats.estimates import Estimate, Observation, contrast, mean
from qc.study.anchoring import from_logs
from qc.study.checks import Check
from qc.study.comparing import edited
from qc.study.judgements import BLIND, PREFILLED, Judgement, Study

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
    """The share of answers given in less time than reading the exchange takes."""
    drift: Drift
    flags: dict[str, str] = field(default_factory=dict)
    """rubber_stamping, noisy, rushing or drifting, each with its evidence."""


def describe_annotators(
    workspace: Workspace, study: Study, checks: Sequence[Check]
) -> list[Annotator]:
    """Everyone with a label, a check or a grade in the scheme, without flags."""
    exams = {
        study.names[row["annotator"]]: (row["score"], bool(row["passed"]))
        for row in workspace.db.execute(
            "SELECT g.* FROM grades g JOIN rounds r ON r.id = g.round WHERE r.scheme = ? "
            "ORDER BY g.round, g.id",
            [study.scheme.name],
        )
        if row["annotator"] in study.names
    }
    work, met = defaultdict(list), defaultdict(list)
    for judgement in study.judgements:
        work[judgement.annotator].append(judgement)
    for meeting in study.meetings:
        for judgement in (meeting.first, meeting.second):
            met[judgement.label.id].append(meeting.closeness)
    active = {*work, *exams, *(check.annotator for check in checks)}
    return [
        _describe(name, study, work[name], met, checks, exams.get(name))
        for name in study.names.values()
        if name in active
    ]


def _describe(
    name: str,
    study: Study,
    own: Sequence[Judgement],
    met: Mapping[int, list[float]],
    checks: Sequence[Check],
    exam: tuple[float, bool] | None,
) -> Annotator:
    close = [(j, value) for j in own for value in met.get(j.label.id, ())]
    edits = [
        (j, float(any(edited(f, j.view, j.draft) for f in study.scheme.fields)))
        for j in own
        if j.draft and j.work == PREFILLED
    ]
    timed = [(j, j.seconds) for j in own if j.seconds]
    in_order = sorted(own, key=lambda j: (j.answered_at, j.label.id))
    late = {j.label.id for j in in_order[len(own) // 2 :]}

    def change(values: Iterable[tuple[Judgement, float]]) -> Estimate:
        return contrast([Observation(j.dialogue, v, j.label.id in late, j.work) for j, v in values])

    checks = [check for check in checks if check.annotator == name]
    caught = [outcome for check in checks for outcome in check.caught]
    return Annotator(
        name=name,
        scheme=study.scheme.name,
        turns=len(own),
        blind_turns=sum(j.work == BLIND for j in own),
        exam=exam[0] if exam else None,
        exam_passed=exam[1] if exam else None,
        checks=mean([check.dialogue for check in checks], [check.score for check in checks]),
        planted=len(caught),
        caught=sum(caught),
        closeness={w: _mean([p for p in close if p[0].work == w]) for w in (BLIND, PREFILLED)},
        edit_rate=_mean(edits),
        median_seconds=median(seconds for _, seconds in timed) if timed else None,
        too_fast=_mean([(j, s < max(LEAST_SECONDS, j.words / WORDS_PER_SECOND)) for j, s in timed]),
        drift=Drift(
            change(close).within(-1, 1),
            change(edits).within(-1, 1),
            from_logs(change((j, math.log(s)) for j, s in timed)),
        ),
    )


def _mean(values: Sequence[tuple[Judgement, float]]) -> Estimate:
    return mean([j.dialogue for j, _ in values], [value for _, value in values])
