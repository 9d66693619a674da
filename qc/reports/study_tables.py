"""The tables on annotators, pre-tags, ratings and the data."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from annotate.output.tables import Cell, Table
from qc.estimates.presentation import describe_basis, estimate_tables
from qc.reports.agreement_tables import agreement_tables
from qc.reports.comparison_tables import comparison_tables
from qc.reports.contents import Report, SchemeReport
from qc.reports.listed_turns import ListedTurn
from qc.reports.phrases import Linked
from qc.reports.sections.confusions import MixUp
from qc.reports.sections.dataset import Dataset
from qc.reports.sections.field_evidence import BLIND, RATING, WORK_TITLES
from qc.reports.sections.flags import FLAGS
from qc.reports.sections.judgements import WORKS
from qc.reports.sections.rating_rounds import RatingRound

Rows = list[Sequence[Cell]]
_MOST_FIELDS = 6
_MOST_RATERS = 20
_MOST_LABELS = 12
_TAKEN = ("annotators", "drift", "anchoring", "replacement", "statistics", "course")


def all_tables(report: Report) -> list[Table]:
    """Those that have rows."""
    tables = [*agreement_tables(report), *_with_others(report), _flags(report)]
    if not report.schemes:
        tables.append(_mix_ups("mix-ups", "", report.mix_ups))
    for name, scheme in report.schemes.items():
        tables += _annotators(report, name)
        tables += _pretags(name, scheme)
        own = [pair for pair in report.mix_ups if pair.field in scheme.keys.values()]
        tables.append(_mix_ups(f"{name}-mix-ups", f": {name}", own))
    tables += [_rating(number, rated) for number, rated in enumerate(report.ratings, 1)]
    for number, compared in enumerate(report.comparisons, 1):
        tables += comparison_tables(number, compared)
    for name, scheme in report.schemes.items():
        tables += _estimates(name, scheme)
        tables += _dataset(name, scheme.dataset) if scheme.dataset else ()
    return [table for table in tables if table.rows]


def note_tables(turns: Sequence[ListedTurn]) -> list[Table]:
    """Annotators' comments and flags, and the findings of the audit by rule."""
    said: Rows = []
    broken = defaultdict(set)
    for at, turn in enumerate(turns):
        for note in turn.notes:
            if note.kind in ("comment", "flag"):
                where = Linked(turn.dialogue).to(dialogue=turn.dialogue, annotator=note.author)
                text = note.text if note.kind == "comment" else f"(flag) {note.text}"
                said.append((where, turn.turn or "all", note.author, note.place, text))
            else:
                broken[note.kind].add(at)
    rows: Rows = [(Linked(rule).to(show=f"rule {rule}"), len(at)) for rule, at in broken.items()]
    scope = "On each turn's accepted label, or else its annotators' labels, or else its pre-tag."
    tables = [
        Table("comments", "Comments", ("Dialogue", "Turn", "Annotator", "Round", "Comment"), said),
        Table("audit", "Broken rules", ("Rule", "Turns"), rows, [scope]),
    ]
    return [table for table in tables if table.rows]


def _flags(report: Report) -> Table:
    rows: Rows = [
        (
            *(flag.annotator, flag.scheme),
            Linked(kind.title).to(annotator=flag.annotator, show=kind.shown),
            flag.evidence,
        )
        for flag in report.flags
        for kind in [FLAGS[flag.kind]]
    ]
    return Table("flags", "Flags", ("Annotator", "Scheme", "Flag", "Evidence"), rows, detail=True)


def _mix_ups(key: str, whose: str, pairs: Sequence[MixUp]) -> Table:
    rows: Rows = [
        (
            *(m.field, m.labels[0]),
            Linked(m.labels[1]).to(field=m.field, label=m.labels[0], other=m.labels[1]),
            *(m.times, m.disagreements),
        )
        for m in pairs
    ]
    names = ("Field", "Label", "Mixed up with", "Times", "Of disagreements")
    note = (
        "Pairs of answers, between annotators who are not flagged if any two of them differ. Every "
        "study has commonest mix-ups: the verdict names one that stands out."
    )
    return Table(key, f"The commonest mix-ups{whose}", names, rows, [note], detail=True)


def _estimates(name: str, scheme: SchemeReport) -> Iterator[Table]:
    found = scheme.estimates
    notes = [*map(describe_basis, found.bases), *(f"Note that {n.reason}." for n in found.warnings)]
    for table in estimate_tables(found):
        title = f"In the whole corpus, {table.title}"
        yield replace(
            table,
            key=f"{name}-{table.key}",
            title=title,
            notes=[*table.notes, *notes],
            detail=len(table.rows) > _MOST_LABELS,
        )


def _with_others(report: Report) -> Iterator[Table]:
    rows: Rows = [
        (Linked(annotator).to(annotator=annotator, field=name, show="differing"), name, own)
        for name, each in report.with_others.items()
        for annotator, own in each.items()
        if report.fields[name].work != RATING or not report.annotators
    ]
    rows.sort(key=lambda row: str(row[0]))
    few = 2 < len(rows) <= _MOST_RATERS and len(report.fields) <= _MOST_FIELDS
    detail = report.layout == "workspace" or not few
    columns = ("Annotator", "Field", "AC1")
    scales = [n for n in report.with_others if report.fields[n].headline.endswith("interval")]
    notes = [f"For {name} it is alpha." for name in scales]
    yield Table("with-others", "Each annotator with the others", columns, rows, notes, detail, 2)


def _annotators(report: Report, scheme: str) -> Iterator[Table]:
    people = [person for person in report.annotators if person.scheme == scheme]
    work = next((w for w in WORKS if any(p.closeness[w].ci95 for p in people)), WORKS[-1])
    rows: Rows = [
        (
            *(Linked(p.name).to(annotator=p.name), p.turns, p.exam, p.checks.value),
            f"{p.caught}/{p.planted}" if p.planted else None,
            p.closeness[work].value,
            *(p.edit_rate.value, None if p.median_seconds is None else round(p.median_seconds)),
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
            *(p.name, p.too_fast.value, p.drift.closeness, p.drift.edit_rate, p.drift.time_ratio),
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
            (title, e.prefilled.value, e.blind.value, e.difference, e.difference.ci95 and e.sway)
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
    if scheme.record.drafters or scheme.works[BLIND]:
        yield _replacement(name, scheme)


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
    notes.append(f"Scores are on {rated.scale}.")
    if same := sum(
        c.agreement.fleiss_kappa.value is None for c in rated.criteria if c.agreement.shared_items
    ):
        notes.append(
            f"Kappa is undefined for {same} of the criteria, where every score is the same."
        )
    if skewed := [
        c for c in rated.criteria if c.agreement.skew and c.agreement.fleiss_kappa.value is not None
    ]:
        notes.append(
            f"Kappa is far below AC1 for {len(skewed)} of the criteria, where one score dominates."
        )
    columns = ("Field", "Criterion", "Score", "Gwet's AC1", "Kappa")
    title = f"Ratings: {rated.scheme}, round {rated.name}"
    return Table(f"ratings-{number}", title, columns, rows, notes, plotted=3)


def distribution_key(scheme: str, field: str) -> str:
    return f"{scheme}-{field}" + "-distribution" * (field in _TAKEN)


def _dataset(name: str, data: Dataset) -> Iterator[Table]:
    rows: Rows = [("Dialogues", data.dialogues), ("Utterances", data.utterances)]
    rows += [("Labelled turns", data.turns), *data.means.items()]
    notes = [f"From the {data.source}."]
    if data.source != "accepted labels":
        notes.append("They describe the model's drafts: `qc estimate` gives the corpus's shares.")
    yield Table(
        f"{name}-statistics", f"The data: {name}", ("Statistic", "Value"), rows, notes, True
    )
    for field in dict.fromkeys(use.field for use in data.uses):
        rows = [
            (u.category, u.label, u.count, u.share * 100) for u in data.uses if u.field == field
        ]
        own = [use for use in data.uses if use.field == field]
        most = max(use.turns for use in own)
        later = [
            f"“{u.label}” counts for {u.turns:,} of {most:,} turns only."
            for u in own
            if u.turns < most
        ]
        columns = ("Category", field.capitalize(), "Count", "Percentage")
        key = distribution_key(name, field)
        yield Table(key, f"Distribution of {field}", columns, rows, notes + later, True)
