"""`exports review`: a spreadsheet to read labels in. No cell of it is a formula."""

from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from annotate.atomic import replacing
from annotate.workspace.database import open_workspace
from annotate.workspace.dialogues import schemes_present
from exports.parquet import row_columns
from exports.result import ExportResult
from exports.selection import Selection
from schemas.errors import InputError
from schemas.fields import Scale
from schemas.scheme import Scheme

_LONGEST_CELL = 32_767
_MOST_ROWS = 1_048_575
_WIDTHS = {"dialogue_id": 24, "turn": 6, "split": 10, "desire": 7, "strategy": 26, "source": 24}
_WRAPPED, _BOLD = Alignment(wrap_text=True, vertical="top"), Font(bold=True)


def export_review(
    file: str | Path,
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    include_pretags: bool = False,
) -> ExportResult:
    """Write an xlsx file with a sheet for each scheme and a row for each turn."""
    result = ExportResult(Path(file))
    if result.path.suffix.casefold() != ".xlsx":
        raise InputError(f"{file} must end in .xlsx.")
    if result.path.exists():
        raise InputError(f"{file} exists, and may hold a reviewer's notes. Name another file.")
    book = Workbook(write_only=True)
    with open_workspace(workspace) as opened, opened.transaction(write=False):
        selection = Selection(opened, include_pretags=include_pretags)
        for declared in schemes_present(opened, scheme):
            columns = ["split", *(name for name in row_columns(declared) if name != "history")]
            sheet = None
            for published in selection.dialogues(declared):
                sheet = sheet or _new_sheet(book, declared.name, columns)
                counts = result.splits.setdefault(declared.name, {})
                for at, row in enumerate(published.rows()):
                    row |= {"split": published.split, "background": "" if at else row["background"]}
                    sheet.append([_cell(sheet, _shown(declared, c, row[c])) for c in columns])
                    counts[published.split] = counts.get(published.split, 0) + 1
                    result.rows += 1
                if sum(counts.values()) > _MOST_ROWS:
                    raise InputError(
                        "There are more turns than a sheet has rows. Export a dataset."
                    )
    if not result.rows:
        raise selection.nothing_to_export()
    result.left_out = dict(sorted(selection.left_out.items()))
    with replacing(result.path) as partial:
        book.save(partial)
    return result


def _new_sheet(book: Workbook, title: str, columns: list[str]) -> Any:
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "D2"
    for number, name in enumerate(columns, 1):
        sheet.column_dimensions[get_column_letter(number)].width = _WIDTHS.get(name, 45)
    header = [_cell(sheet, name) for name in columns]
    for cell in header:
        cell.font = _BOLD
    sheet.append(header)
    return sheet


def _shown(scheme: Scheme, column: str, value: Any) -> Any:
    for field in scheme.fields:
        if field.name == column and isinstance(field, Scale):
            return field.describe(value)
    if isinstance(value, list):
        return "\n".join(item if isinstance(item, str) else _belief(item) for item in value)
    return value


def _belief(belief: dict[str, Any]) -> str:
    mark = {"positive": "positive: ", "negative": f"concern since turn {belief['since_turn']}: "}
    return f"{mark.get(belief['polarity'], '')}{belief['text']}"


def _cell(sheet: Any, value: Any) -> Any:
    if isinstance(value, str):
        value = ILLEGAL_CHARACTERS_RE.sub("\ufffd", value)
        value = value if len(value) <= _LONGEST_CELL else value[: _LONGEST_CELL - 6] + " [cut]"
    cell = WriteOnlyCell(sheet, value)
    cell.alignment = _WRAPPED
    if isinstance(value, str):
        cell.data_type = "s"
        cell.quotePrefix = value.startswith(("=", "+", "-", "@"))  # Still text after an edit.
    return cell
