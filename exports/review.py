"""`exports review`: a spreadsheet to read labels in. No cell of it is a formula."""

from pathlib import Path
from typing import Any

from openpyxl import Workbook

from annotate.corpora.column_names import ROW_MARK
from annotate.corpora.review_sheet import checked_column, row_mark
from annotate.output.files import replacing
from annotate.output.spreadsheets import add_row, as_written, new_sheet, new_workbook
from annotate.workspace.database import open_workspace
from annotate.workspace.named_ids import Ids
from exports.parquet import label_columns, row_columns
from exports.result import ExportResult
from exports.selection import Selection
from schemas.errors import InputError
from schemas.fields import NO_VALUE, BeliefList, Choice, Choices, Field, Link, Scale
from schemas.row_cells import added_columns
from schemas.scheme import Scheme

_MOST_ROWS = 1_048_575


def export_review(
    file: str | Path,
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    ids: Ids | None = None,
    include_pretags: bool = False,
) -> ExportResult:
    """Write the labels to a spreadsheet, with a sheet for each scheme and a row for each turn.

    Args:
        file: The new .xlsx file.
        workspace: The workspace's folder.
        scheme: Export only this scheme.
        ids: Export only these dialogues, given as ids or a file of ids.
        include_pretags: Fill the turns that have no accepted label with pre-tags.

    Example:
        >>> import annotate, exports
        >>> _ = annotate.pretag_dialogues(["examples/persuasion.csv"], limit=2)
        >>> exports.export_review("drafts.xlsx", include_pretags=True).path.name
        'drafts.xlsx'
    """
    result = ExportResult(Path(file))
    book = new_workbook(result.path)
    with open_workspace(workspace) as opened, opened.transaction(write=False):
        selection = Selection(opened, scheme=scheme, ids=ids, include_pretags=include_pretags)
        try:
            for declared in selection.schemes:
                _write_sheet(book, selection, declared, result)
            selection.conclude(result)
        except InputError:
            for sheet in book.worksheets:  # One that is left open prints a traceback at exit.
                sheet.close()
            raise
    with replacing(result.path) as partial:
        book.save(partial)
    return result


def _write_sheet(
    book: Workbook, selection: Selection, scheme: Scheme, result: ExportResult
) -> None:
    unshown = {"history", *(name for field in scheme.fields for name in added_columns(field))}
    columns = ["split", *(name for name in row_columns(scheme) if name not in unshown)]
    titles = [*columns, checked_column(scheme), ROW_MARK]
    fields, sheet = {field.name: field for field in scheme.fields}, None
    widths = {"scheme_version": 16} | {
        field.name: min(45, 4 + max(len(str(name)) for name in (field.name, *field.names)))
        for field in scheme.fields
        if isinstance(field, Choice | Choices)
    }
    for published in selection.dialogues(scheme):
        sheet = sheet or new_sheet(book, scheme.name, titles, widths)
        for position, row in enumerate(published.rows()):
            # An empty cell would be no answer.
            row |= {name: NO_VALUE for name in fields if row.get(f"{name}_none") is True}
            row |= {"split": published.split, "background": "" if position else row["background"]}
            cells = {name: as_written(_shown(fields.get(name), row[name])) for name in columns}
            add_row(
                sheet,
                [
                    *cells.values(),
                    None,
                    row_mark(
                        {name: cells[name] for name in label_columns(scheme) if name in cells}
                    ),
                ],
            )
            result.count(scheme.name, published.split, 1)
        if sum(result.splits[scheme.name].values()) > _MOST_ROWS:
            raise InputError("There are more turns than a sheet has rows. Export a dataset.")


def _shown(field: Field | None, value: Any) -> Any:
    """Return a row's value as a spreadsheet cell shows it. A field's empty list is "(none)"."""
    if isinstance(field, Scale | Link) and value is not None:
        return field.describe(value)
    if isinstance(value, list):
        lines = "\n".join(item if isinstance(item, str) else _belief(field, item) for item in value)
        return lines or ("(none)" if field else None)
    return value


def _belief(field: Field | None, belief: dict[str, Any]) -> str:
    words = field if isinstance(field, BeliefList) else BeliefList(name="")
    positive = "positive" if words.positive == BeliefList.positive else words.positive
    since = f"{words.concern} since turn {belief['since_turn']}"
    mark = {"positive": f"{positive}: ", "negative": f"{since}: "}
    return f"{mark.get(belief['polarity'], '')}{belief['text']}"
