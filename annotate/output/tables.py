"""A table of figures, in one form for the terminal, a page and a file."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from schemas.estimates import Estimate

Cell = str | int | float | Estimate | None
"""The value in one cell of a table: text, a number, an estimate with its interval, or nothing."""
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


class PValue(float):
    """A p-value in a table, which is shown with three decimals, or as "<0.001"."""


@dataclass(frozen=True)
class Table:
    """A titled table of figures with notes, which can be shown as text, HTML, CSV or LaTeX."""

    key: str
    """The table's identifier: the name of its files without a suffix, and its anchor on
    the page.
    """
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    detail: bool = False
    """Whether the table appears only on the page and in files, and not in the terminal."""
    plotted: int | None = None
    """The index of the column whose intervals the HTML page draws as bars, or None."""
    bar: float | None = None
    """The value that the plotted intervals must clear, which the page marks, or None."""


def without_empty_columns(table: Table) -> Table:
    """Return a table without the columns in which no row has anything to show."""
    kept = [
        n for n in range(len(table.columns)) if any(row[n] not in (None, "") for row in table.rows)
    ]
    if not kept:
        return table
    return replace(
        table,
        columns=[table.columns[n] for n in kept],
        rows=[[row[n] for n in kept] for row in table.rows],
        plotted=kept.index(table.plotted) if table.plotted in kept else None,
    )


def text_of(cell: Cell) -> str:
    """Return a table cell as the text to show, with numbers rounded and intervals in brackets."""
    match cell:
        case None:
            return ""
        case Estimate():
            return "–" if cell.value is None else with_interval(cell)
        case PValue():
            return p_value(cell)
        case float():
            return number(cell)
        case int():
            return f"{cell:,}"
    return visible(cell)


def visible(text: str) -> str:
    """Replace the control characters in a user's text, which a terminal, a page or TeX
    would obey.
    """
    return _CONTROLS.sub("\ufffd", text.replace("\r", ""))


def visible_line(text: str) -> str:
    """Return a user's text on one line, with single spaces and without control characters."""
    return " ".join(visible(text).split())


def number(value: float, digits: int = 2) -> str:
    """Return a number as text with a fixed number of decimals, and never as "-0.00"."""
    return f"{round(value, digits) + 0.0:.{digits}f}"


def p_value(p: float) -> str:
    """Return a p-value as text with three decimals, or "<0.001"."""
    return "<0.001" if p < 0.001 else number(p, 3)


def with_interval(estimate: Estimate) -> str:
    """Return an estimate as text such as "0.70 [0.62, 0.78]", or "undefined" if it has no value."""
    if estimate.value is None:
        return "undefined"
    if estimate.ci95 is None:
        return number(estimate.value)
    return f"{number(estimate.value)} [{number(estimate.ci95[0])}, {number(estimate.ci95[1])}]"


def to_csv(table: Table) -> str:
    """Return a table as CSV text with unrounded numbers, and two more columns for each interval."""
    wide = [
        any(isinstance(row[index], Estimate) for row in table.rows)
        for index in range(len(table.columns))
    ]

    def spread(row: Sequence[Cell]) -> Iterator[object]:
        for cell, interval in zip(row, wide, strict=True):
            if isinstance(cell, Estimate):
                yield from (cell.value, *(cell.ci95 or (None, None)))
            elif interval:
                yield from (_inert(cell), None, None)
            else:
                yield _inert(cell)

    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(
        _inert(title + end)
        for title, interval in zip(table.columns, wide, strict=True)
        for end in (("", " low", " high") if interval else ("",))
    )
    writer.writerows(map(spread, table.rows))
    return text.getvalue()


def to_markdown(table: Table) -> str:
    """Return a table as Markdown, with its title above it and its notes below."""

    def line(cells: Sequence[Cell]) -> str:
        return f"| {' | '.join(markdown_text(text_of(cell)) for cell in cells)} |"

    rule = "|" + "".join("---:|" if right else "---|" for right in numeric_columns(table))
    body = "\n".join([line(table.columns), rule, *map(line, table.rows)])
    parts = [f"**{markdown_text(table.title)}**", body, *map(markdown_text, table.notes)]
    return "\n\n".join(parts) + "\n"


def markdown_text(text: str) -> str:
    """Return a user's text on one line, escaped so that Markdown shows it literally."""
    return re.sub(r"([\\`*_<>|$&#~!]|\](?=[(\[]))", r"\\\1", visible_line(text))


def numeric_columns(table: Table) -> list[bool]:
    """Tell, for each column of a table, whether it holds figures and so is aligned to the right.

    After the first column, text without letters counts as a figure.
    """

    def figure(cell: Cell, index: int) -> bool:
        return not isinstance(cell, str) or (index > 0 and not any(map(str.isalpha, cell)))

    return [
        all(figure(row[index], index) for row in table.rows) for index in range(len(table.columns))
    ]


def _inert(cell: Cell) -> Cell:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    Numbers are unchanged.
    """
    if not isinstance(cell, str) or re.fullmatch(r"[+-]\d+(\.\d+)?", cell):
        return cell
    return ("'" if cell.lstrip().startswith(("=", "+", "-", "@")) else "") + visible(cell)
