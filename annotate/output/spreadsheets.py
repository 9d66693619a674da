"""Writing xlsx sheets for people to fill in. No cell of them is a formula."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from annotate.corpora.column_names import BLIND_TURN, ROW_MARK
from schemas.errors import InputError

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LONGEST_CELL = 32_767
_WIDTHS = {
    "dialogue_id": 24,
    "turn": 6,
    BLIND_TURN: 8,
    "role": 14,
    "split": 10,
    "speaker": 14,
    "source": 24,
    "checked": 9,
}
_WRAPPED, _BOLD = Alignment(wrap_text=True, vertical="top"), Font(bold=True)
GREY, YELLOW = PatternFill("solid", fgColor="FFD9D9D9"), PatternFill("solid", fgColor="FFFFF2A8")
"""The colours of a cell that is not to be filled in, and of one that is in dispute."""


def new_workbook(path: Path) -> Workbook:
    """Start a workbook that will be saved at `path`. An existing file is never replaced."""
    if path.suffix.casefold() != ".xlsx":
        raise InputError(f"{path} must end in .xlsx.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold a reviewer's notes. Name another file.")
    return Workbook(write_only=True)


def new_sheet(
    book: Workbook,
    title: str,
    columns: Sequence[str],
    widths: Mapping[str, int],
    notes: Mapping[str, str],
) -> Any:
    """Add a sheet with a header row. Columns without a width are wide enough for a message.

    `notes` has the text that appears when the pointer is over a title.
    """
    sheet = book.create_sheet(title)
    frozen = next((n for n, name in enumerate(columns, 1) if name in ("turn", BLIND_TURN)), 0)
    sheet.freeze_panes = f"{get_column_letter(frozen + 1)}2"
    for number, name in enumerate(columns, 1):
        column = sheet.column_dimensions[get_column_letter(number)]
        column.width, column.hidden = widths.get(name, _WIDTHS.get(name, 45)), name == ROW_MARK
    header = [_cell(sheet, name) for name in columns]
    for name, cell in zip(columns, header, strict=True):
        cell.font = _BOLD
        if note := notes.get(name):
            height = min(600, 40 + 18 * sum(1 + len(line) // 55 for line in note.splitlines()))
            cell.comment = Comment(as_written(note), "tomkit", height=height, width=420)
    sheet.append(header)
    return sheet


def add_row(
    sheet: Any, values: Sequence[Any], fills: Mapping[int, PatternFill] | None = None
) -> None:
    """Append a row of values to a sheet. Text is stored as text, never as a formula.

    `fills` has the colours of cells, by position. An empty cell keeps what is typed into it as
    text, so that an answer such as 1/2 does not become a date.
    """
    cells = [_cell(sheet, value) for value in values]
    for position, cell in enumerate(cells):
        if cell.value is None:
            cell.number_format = "@"
        if fills and position in fills:
            cell.fill = fills[position]
    sheet.append(cells)


def as_written(value: Any) -> Any:
    """Return a value as a cell can hold it: without control characters, and not too long."""
    if not isinstance(value, str):
        return value
    text = _NOT_XML.sub("\ufffd", value)
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 6] + " [cut]"


def _cell(sheet: Any, value: Any) -> Any:
    """Return a spreadsheet cell that wraps its value, and that keeps text from running as a
    formula.
    """
    cell = WriteOnlyCell(sheet, as_written(value))
    cell.alignment = _WRAPPED
    if isinstance(value, str):
        cell.data_type = "s"
        cell.quotePrefix = value.startswith(("=", "+", "-", "@"))  # Still text after an edit.
    return cell
