"""The report's tables of each annotator's exam score, closeness to others, edit rate and speed."""

from collections.abc import Iterator, Sequence

from annotate.output.tables import Cell, Table
from qc.reports.phrases import Linked
from qc.screening.annotators import Annotator
from qc.screening.flags import FLAGS
from qc.study.work_kinds import WORK_TITLES, WORKS


def annotator_tables(annotators: Sequence[Annotator], scheme: str) -> Iterator[Table]:
    """Yield a scheme's two tables on annotators: their main figures, and their speed and drift."""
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
        "Caught": "planted errors that they corrected",
        "Close": f"closeness to the others' answers in {WORK_TITLES[work]} work",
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
