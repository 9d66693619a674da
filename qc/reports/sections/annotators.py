"""What the record shows of each annotator."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median

from annotate.output.tables import Cell, Table
from annotate.workspace.database import Workspace
from annotate.workspace.report_queries import GradedExam, standing_grades
from qc.reports.phrases import Linked
from qc.reports.sections.anchoring import from_logs
from qc.reports.sections.checks import Check
from qc.reports.sections.closeness import edited
from qc.reports.sections.field_figures import BLIND, PREFILLED, WORK_TITLES
from qc.reports.sections.judgements import WORKS, Study, TurnAnswer
from schemas.estimates import Estimate, Observation, contrast, mean

WORDS_PER_SECOND = 10
"""600 words a minute, more than twice an adult's usual silent reading."""
LEAST_SECONDS = 2.0


STAMPING, NOISY = "rubber_stamping", "noisy"


@dataclass(frozen=True)
class FlagKind:
    title: str
    poor: bool
    """Whether it casts doubt on all of their answers."""
    shown: str
    """The page's filter for the turns that it rests on."""


FLAGS = {
    STAMPING: FlagKind("rubber-stamping", True, "unchanged"),
    NOISY: FlagKind("noisy", True, "differing"),
    "rushing": FlagKind("rushing", False, "fast"),
    "drifting": FlagKind("drifting", False, "late"),
}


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
    workspace: Workspace, study: Study, checks: Sequence[Check], close: Mapping[TurnAnswer, float]
) -> list[Annotator]:
    """Everyone with a label, a check or a grade in the scheme, without flags."""
    grades = standing_grades(workspace, study.scheme.name)
    exams = {study.names[g.annotator]: g for g in grades if g.annotator in study.names}
    work = defaultdict(list)
    for answer in study.answers:
        work[answer.annotator].append(answer)
    active = {*work, *exams, *(check.annotator for check in checks)}
    return [
        _describe(name, study, work[name], close, checks, exams.get(name))
        for name in study.names.values()
        if name in active
    ]


def is_edited(study: Study, answer: TurnAnswer) -> bool | None:
    """None unless something was filled in for them."""
    draft = answer.draft
    if not draft or answer.work != PREFILLED or all(v is None for v in draft.values.values()):
        return None
    return any(edited(field, answer.view, draft) for field in study.scheme.fields)


def is_too_fast(answer: TurnAnswer) -> bool | None:
    """A whole dialogue's time is shared by words, so there only the speed of reading counts."""
    if answer.seconds is None:
        return None
    least = 0 if answer.label.whole_dialogue else LEAST_SECONDS
    return answer.seconds < max(least, answer.words / WORDS_PER_SECOND)


def later_half(own: Sequence[TurnAnswer]) -> set[TurnAnswer]:
    """Of one annotator's work."""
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
) -> Annotator:
    close = [(answer, met[answer]) for answer in own if answer in met]
    edits = [(answer, float(so)) for answer in own if (so := is_edited(study, answer)) is not None]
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
        median_seconds=median(seconds for _, seconds in timed) if timed else None,
        too_fast=_mean([(answer, bool(is_too_fast(answer))) for answer, _ in timed]),
        drift=Drift(
            change(close).within(-1, 1),
            change(edits).within(-1, 1),
            from_logs(change((answer, math.log(s)) for answer, s in timed)),
        ),
    )


def _mean(values: Sequence[tuple[TurnAnswer, float]]) -> Estimate:
    return mean([answer.dialogue for answer, _ in values], [value for _, value in values])


def annotator_tables(annotators: Sequence[Annotator], scheme: str) -> Iterator[Table]:
    people = [person for person in annotators if person.scheme == scheme]
    work = next((w for w in WORKS if any(p.closeness[w].ci95 for p in people)), WORKS[-1])
    rows: list[Sequence[Cell]] = [
        (
            Linked(p.name).to(annotator=p.name),
            p.turns,
            p.exam,
            p.checks.value,
            f"{p.caught}/{p.planted}" if p.planted else None,
            p.closeness[work].value,
            p.edit_rate.value,
            None if p.median_seconds is None else round(p.median_seconds),
        )
        for p in people
    ]
    columns = ("Annotator", "Turns", "Exam", "Checks", "Caught", "Close", "Edits", "Sec")
    legend = {
        "Checks": "score on turns with known answers",
        "Caught": "planted errors",
        "Close": f"to the others in {WORK_TITLES[work]} work",
        "Edits": "share of pre-tags changed",
        "Sec": "median seconds for a turn",
    }
    used = {title for row in rows for title, x in zip(columns, row, strict=True) if x is not None}
    note = " ".join(f"{title}: {text}." for title, text in legend.items() if title in used)
    yield Table(f"{scheme}-annotators", f"Annotators: {scheme}", columns, rows, [note])
    rows = [
        (
            p.name,
            p.too_fast.value,
            p.drift.closeness,
            p.drift.edit_rate,
            p.drift.time_ratio,
            ", ".join(FLAGS[flag].title for flag in p.flags),
        )
        for p in people
        if p.turns and p.median_seconds
    ]
    note = (
        "Too fast: share of answers given in less time than reading takes. The changes compare "
        "the second half of each annotator's work with the first."
    )
    names = (
        "Annotator",
        "Too fast",
        "Change in closeness",
        "Change in edits",
        "Time ratio",
        "Flags",
    )
    yield Table(f"{scheme}-drift", f"Speed and drift: {scheme}", names, rows, [note], detail=True)
