"""Gathering the tables of all the report's sections, in the order in which they are shown."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from annotate.output.tables import Cell, Table
from qc.estimates.presentation import describe_basis, estimate_tables
from qc.reports.agreement_tables import agreement_tables
from qc.reports.contents import Report, SchemeReport
from qc.reports.listed_turns import ListedTurn
from qc.reports.phrases import Linked
from qc.reports.sections.anchoring import anchoring_table
from qc.reports.sections.annotators import annotator_tables
from qc.reports.sections.comparison_results import comparison_tables
from qc.reports.sections.dataset import dataset_tables
from qc.reports.sections.flags import flag_table
from qc.reports.sections.mix_ups import mix_up_table
from qc.reports.sections.rating_rounds import rating_table
from qc.reports.sections.replacement import replacement_table
from qc.reports.sections.standings import standing_tables
from qc.study.work_kinds import RATING

Rows = list[Sequence[Cell]]
_MOST_FIELDS = 6
_MOST_RATERS = 20
_MOST_LABELS = 12


def all_tables(report: Report) -> list[Table]:
    """Return all of a report's tables that have rows, in the order in which they are shown."""
    tables = [*agreement_tables(report), *_with_others(report), flag_table(report.flags)]
    tables += standing_tables(report.standings)
    if not report.schemes:
        tables.append(mix_up_table("mix-ups", "", report.mix_ups))
    for name, scheme in report.schemes.items():
        tables += annotator_tables(report.annotators, name)
        if scheme.anchoring:
            tables.append(anchoring_table(name, scheme.anchoring, scheme.anchoring_without_flagged))
        if scheme.record.drafters or scheme.blind:
            tables.append(replacement_table(name, scheme.replacement))
        own = [pair for pair in report.mix_ups if pair.field in scheme.keys.values()]
        tables.append(mix_up_table(f"{name}-mix-ups", f": {name}", own))
    tables += [rating_table(number, rated) for number, rated in enumerate(report.ratings, 1)]
    for number, compared in enumerate(report.comparisons, 1):
        tables += comparison_tables(number, compared)
    for name, scheme in report.schemes.items():
        tables += _estimates(name, scheme)
        if scheme.dataset:
            tables += dataset_tables(name, scheme.dataset)
    return [table for table in tables if table.rows]


def note_tables(turns: Sequence[ListedTurn]) -> list[Table]:
    """Return the tables of comments and flags, and of broken rules, where they have rows."""
    said: Rows = []
    broken = defaultdict(set)
    for index, turn in enumerate(turns):
        for note in turn.notes:
            if note.kind in ("comment", "flag"):
                where = Linked(turn.turn or "all").to(
                    dialogue=turn.dialogue, turn=turn.turn or "all"
                )
                text = note.text if note.kind == "comment" else f"(flag) {note.text}"
                said.append((turn.dialogue, where, note.author, note.place, text))
            else:
                broken[note.kind].add(index)
    rows: Rows = [
        (Linked(rule).to(show=f"rule {rule}"), len(index)) for rule, index in broken.items()
    ]
    scope = "On each turn's accepted label, or else its annotators' labels, or else its pre-tag."
    tables = [
        Table("comments", "Comments", ("Dialogue", "Turn", "Annotator", "Round", "Comment"), said),
        Table("audit", "Broken rules", ("Rule", "Turns"), rows, [scope]),
    ]
    return [table for table in tables if table.rows]


def _estimates(name: str, scheme: SchemeReport) -> Iterator[Table]:
    """Yield the tables of each label's estimated share of a scheme's whole corpus."""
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
    """Yield the table of each annotator's agreement with all the others, by field."""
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
    notes = [f"For {name} it is weighted, at the field's chance level." for name in scales]
    if any(flag.poor for flag in report.flags):
        notes.append("The others leave out those flagged as noisy, constant or rubber-stamping.")
    yield Table("with-others", "Each annotator with the others", columns, rows, notes, detail, 2)
