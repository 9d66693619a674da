"""The tables on annotators, pre-tags, ratings and the data."""

from collections.abc import Iterator, Sequence

from qc.reporting.comparison_tables import comparison_tables
from qc.reporting.contents import Report, SchemeReport
from qc.reporting.tables import Cell, Table, agreement_tables
from qc.reporting.verdict import FLAG_TITLES
from qc.study.dataset import Dataset
from qc.study.judgements import BLIND, PREFILLED
from qc.study.rating_rounds import RatingRound

Rows = list[Sequence[Cell]]
_MOST_FIELDS = 6
_MOST_RATERS = 20


def all_tables(report: Report) -> list[Table]:
    """Those that have rows."""
    tables = [*agreement_tables(report), *_with_others(report)]
    for name, scheme in report.schemes.items():
        tables += _annotators(report, name)
        tables += _pretags(name, scheme)
    tables += [_rating(number, rated) for number, rated in enumerate(report.ratings, 1)]
    for number, compared in enumerate(report.comparisons, 1):
        tables += comparison_tables(number, compared)
    for name, scheme in report.schemes.items():
        tables += _dataset(name, scheme.dataset) if scheme.dataset else ()
    return [table for table in tables if table.rows]


def _with_others(report: Report) -> Iterator[Table]:
    rows: Rows = [
        (annotator, name, own)
        for name, each in report.with_others.items()
        for annotator, own in each.items()
        if report.fields[name].work != "rating" or not report.annotators
    ]
    rows.sort(key=lambda row: str(row[0]))
    few = 2 < len(rows) <= _MOST_RATERS and len(report.fields) <= _MOST_FIELDS
    detail = report.layout == "workspace" or not few
    columns = ("Annotator", "Field", "AC1")
    yield Table("with-others", "Each annotator with the others", columns, rows, (), detail, 2)


def _annotators(report: Report, scheme: str) -> Iterator[Table]:
    people = [person for person in report.annotators if person.scheme == scheme]
    rows: Rows = [
        (
            *(p.name, p.turns, p.exam, p.checks.value),
            f"{p.caught}/{p.planted}" if p.planted else None,
            p.closeness[BLIND if any(q.closeness[BLIND].ci95 for q in people) else PREFILLED].value,
            *(p.edit_rate.value, None if p.median_seconds is None else round(p.median_seconds)),
        )
        for p in people
    ]
    work = "blind" if any(p.closeness[BLIND].ci95 for p in people) else "pre-filled"
    note = (
        f"Checks: score on turns with known answers. Caught: planted errors. Close: to the others "
        f"in {work} work. Edits: share of pre-tags changed. Sec: median seconds for a turn."
    )
    columns = ("Annotator", "Turns", "Exam", "Checks", "Caught", "Close", "Edits", "Sec")
    yield Table(f"{scheme}-annotators", f"Annotators: {scheme}", columns, rows, [note])
    rows = [
        (
            *(p.name, p.too_fast.value, p.drift.closeness, p.drift.edit_rate, p.drift.time_ratio),
            ", ".join(FLAG_TITLES[flag] for flag in p.flags),
        )
        for p in people
        if p.turns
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


def _pretags(name: str, scheme: SchemeReport) -> Iterator[Table]:
    if found := scheme.anchoring:
        effects = (
            {**found.fields, "overall": found.overall}
            if len(found.fields) > 1
            else {**found.fields}
        )
        if scheme.anchoring_without_flagged:
            effects["no stampers"] = scheme.anchoring_without_flagged.overall
        rows: Rows = [
            (title, e.prefilled.value, e.blind.value, e.difference, e.sway)
            for title, e in effects.items()
        ]
        notes = [
            f"Closeness to the pre-tag in {found.prefilled_turns:,} pre-filled and "
            f"{found.blind_turns:,} blind answers. Sway: the share of departures from a pre-tag "
            "that seeing it removes."
        ]
        seen, blind, ratio = (
            found.seconds_prefilled.value,
            found.seconds_blind.value,
            found.time_ratio,
        )
        if seen and blind and ratio.ci95:
            notes.append(
                f"A turn takes {seen:.0f} s pre-filled and {blind:.0f} s blind: {ratio.value:.2f} "
                f"times as long [{ratio.ci95[0]:.2f}, {ratio.ci95[1]:.2f}]."
            )
        columns = ("Field", "Pre-filled", "Blind", "Difference", "Sway")
        yield Table(f"{name}-anchoring", f"Anchoring: {name}", columns, rows, notes, plotted=3)
    if scheme.record.turns:
        yield _replacement(name, scheme)
    rows = [(m.field, *m.labels, m.times, m.disagreements) for m in scheme.mix_ups]
    names = ("Field", "Label", "Mixed up with", "Times", "Of disagreements")
    note = "Between annotators who are not flagged, if any two of them share a turn."
    yield Table(f"{name}-mix-ups", f"Labels mixed up: {name}", names, rows, [note], detail=True)


def _replacement(name: str, scheme: SchemeReport) -> Table:
    words = {True: "passes", False: "fails", None: "lacks data"}
    rows: Rows = [
        (
            field,
            words[r.test.passed],
            r.test.winning_rate,
            r.test.advantage_probability,
            words[r.constant.passed] if r.test.passed is not None else None,
        )
        for field, r in scheme.replacement.items()
    ]
    tests = [each.test for each in scheme.replacement.values()]
    notes = [
        f"The test cannot be run: {why}." for why in dict.fromkeys(t.lacks for t in tests) if why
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


def _rating(number: int, rated: RatingRound) -> Table:
    rows: Rows = [
        (
            c.field.capitalize(),
            c.title,
            c.score.value,
            c.agreement.gwet_ac1,
            c.agreement.fleiss_kappa.value,
        )
        for c in rated.criteria
    ]
    rows.append(("Mean", "", rated.mean_score, rated.mean_ac1, rated.mean_kappa))
    notes = [f"{rated.turns:,} turns of {rated.dialogues:,} dialogues, by {rated.raters} raters."]
    if skewed := [c for c in rated.criteria if c.agreement.skew]:
        first = skewed[0]
        more = f" So it is for {len(skewed) - 1} more criteria." if len(skewed) > 1 else ""
        notes.append(f"{first.title}: {first.agreement.skew}{more}")
    columns = ("State", "Criterion", "Score", "Gwet's AC1", "Kappa")
    title = f"Ratings: {rated.scheme}, round {rated.name}"
    return Table(f"ratings-{number}", title, columns, rows, notes, plotted=3)


def _dataset(name: str, data: Dataset) -> Iterator[Table]:
    rows: Rows = [("Dialogues", data.dialogues), ("Utterances", data.utterances)]
    rows += [("Labelled turns", data.turns), *data.means.items()]
    notes = [f"From the {data.source}."]
    yield Table(
        f"{name}-statistics", f"The data: {name}", ("Statistic", "Value"), rows, notes, True
    )
    for field in dict.fromkeys(use.field for use in data.uses):
        rows = [
            (u.category, u.label, u.count, u.share * 100) for u in data.uses if u.field == field
        ]
        columns = ("Category", field.capitalize(), "Count", "Percentage")
        yield Table(f"{name}-{field}", f"Distribution of {field}", columns, rows, notes, True)
