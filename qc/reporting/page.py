"""The report as one HTML page that needs no network and runs no script."""

from base64 import b64encode
from pathlib import Path

import jinja2

from annotate.atomic import replacing
from qc.reporting.contents import Report
from qc.reporting.figures import comparison_figure, course_figure
from qc.reporting.formats import numeric_columns
from qc.reporting.study_tables import all_tables
from qc.reporting.tables import Cell, text_of
from qc.reporting.verdict import SIMULATED
from qc.stats.estimates import Estimate
from qc.study.judgements import WORK_TITLES

_LEAST = -0.25
"""The left end of a drawn interval's axis. The right end is 1."""


def write_page(report: Report, path: Path) -> Path:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    templates = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    figures = {
        name: b64encode(drawn).decode()
        for name, scheme in report.schemes.items()
        if scheme.dataset and (drawn := course_figure(scheme.dataset, "svg", report.simulated))
    }
    charts = [b64encode(comparison_figure(c, "svg") or b"").decode() for c in report.comparisons]
    page = templates.get_template("report.html.j2").render(
        report=report,
        tables={table.key: table for table in all_tables(report)},
        figures=figures,
        charts=charts,
        simulated=SIMULATED,
        works=WORK_TITLES,
        text_of=text_of,
        numeric_columns=numeric_columns,
        marks=_marks,
    )
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8")
    return path


def _marks(cell: Cell) -> list[float] | None:
    """The low end, the value and the high end, in percent of the axis."""
    if not isinstance(cell, Estimate) or cell.value is None:
        return None
    low, high = cell.ci95 or (cell.value, cell.value)
    places = ((min(max(x, _LEAST), 1) - _LEAST) / (1 - _LEAST) for x in (low, cell.value, high))
    return [round(100 * place, 1) for place in places]
