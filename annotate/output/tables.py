"""A table of figures, in one form for the terminal, a page and a file."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from schemas.estimates import Estimate

Cell = str | int | float | Estimate | None
"""In a text, a line break parts a value from its interval."""
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


class PValue(float):
    """A number that is shown with three digits, and never as zero."""


@dataclass(frozen=True)
class Table:
    key: str
    """The name of its files."""
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    detail: bool = False
    """Left out of the terminal."""
    plotted: int | None = None
    """The column whose intervals the page draws."""


def text_of(cell: Cell) -> str:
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
    """Users' text without the control characters that a terminal, a page or TeX would obey."""
    return _CONTROLS.sub("\ufffd", text.replace("\r", ""))


def visible_line(text: str) -> str:
    return " ".join(visible(text).split())


def number(value: float, digits: int = 2) -> str:
    return f"{round(value, digits) + 0.0:.{digits}f}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, 3)


def with_interval(estimate: Estimate) -> str:
    if estimate.value is None:
        return "undefined"
    if estimate.ci95 is None:
        return number(estimate.value)
    return f"{number(estimate.value)} [{number(estimate.ci95[0])}, {number(estimate.ci95[1])}]"


def to_csv(table: Table) -> str:
    """Unrounded, with the ends of each interval in columns of their own."""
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
    def line(cells: Sequence[Cell]) -> str:
        return f"| {' | '.join(markdown_text(text_of(cell)) for cell in cells)} |"

    rule = "|" + "".join("---:|" if right else "---|" for right in numeric_columns(table))
    body = "\n".join([line(table.columns), rule, *map(line, table.rows)])
    parts = [f"**{markdown_text(table.title)}**", body, *map(markdown_text, table.notes)]
    return "\n\n".join(parts) + "\n"


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_<>|$&#~!]|\](?=[(\[]))", r"\\\1", visible_line(text))


def numeric_columns(table: Table) -> list[bool]:
    """Those to set flush right. After the first column, figures that are already text count."""

    def figure(cell: Cell, index: int) -> bool:
        return not isinstance(cell, str) or (index > 0 and not any(map(str.isalpha, cell)))

    return [
        all(figure(row[index], index) for row in table.rows) for index in range(len(table.columns))
    ]


def _inert(cell: Cell) -> Cell:
    """A spreadsheet would run text that starts like a formula. A plain number is none."""
    if not isinstance(cell, str) or re.fullmatch(r"[+-]\d+(\.\d+)?", cell):
        return cell
    return ("'" if cell.lstrip().startswith(("=", "+", "-", "@")) else "") + visible(cell)
