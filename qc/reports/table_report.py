"""Computing the report's figures for a ratings table."""

from dataclasses import replace
from functools import partial

from qc.ratings.codes import TableField
from qc.ratings.frames import RatingsTable
from qc.reports.contents import Report, ReportBasis, report_with_fields
from qc.reports.listed_turns import table_turns
from qc.reports.sections.field_figures import figures_of
from qc.screening.flags import stray_flags
from qc.screening.strays import find_strays
from qc.stats.agreement import measure
from qc.stats.coefficients import TITLES
from qc.stats.measured_field import MeasuredField, measured


def measure_table(
    source: str, table: RatingsTable, excluded: int, *, ordered: bool = False
) -> ReportBasis:
    """Measure the agreement, noisy annotators and mixed-up labels in a ratings table.

    Declared numbers count as a scale. Declared words do so only if `ordered` is set.
    """
    fields = {name: _measure(own, ordered).confirmed() for name, own in table.fields.items()}
    strays = find_strays(list(fields.items()))
    report = report_with_fields(
        fields,
        source=source,
        layout=table.layout,
        excluded=excluded,
        warnings=table.warnings,
        flags=stray_flags(strays),
    )
    field_figures = {name: figures_of(name, own, strays.left_out) for name, own in fields.items()}
    return ReportBasis(report, field_figures, strays.at_odds, partial(table_turns, table))


def _measure(field: TableField, ordered: bool) -> MeasuredField:
    """Measure a field, so that the order of listed words has no effect unless it is `ordered`."""
    ratings = field.ratings
    if field.has_listed_words and not ordered:
        return measured(replace(ratings, positions=None))
    return measured(ratings, ordered=field.declared and ratings.positions is not None)


def with_every_coefficient(report: Report, table: RatingsTable) -> Report:
    """Add the coefficients that take listed words in their order, once the verdict is written."""
    fields = dict(report.fields)
    for name, field in table.fields.items():
        if field.has_listed_words and fields[name].headline.endswith("nominal"):
            in_order = measure(field.ratings)
            lacking = [key for key in TITLES if getattr(fields[name], key).value is None]
            fields[name] = replace(fields[name], **{key: getattr(in_order, key) for key in lacking})
    return replace(report, fields=fields)
