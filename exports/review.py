"""`exports review`: a spreadsheet to read or give labels in. No cell of it is a formula."""

from pathlib import Path
from typing import Any

from openpyxl import Workbook

from annotate.corpora.column_names import COMMENT, ROW_MARK, checked_column
from annotate.corpora.column_names import label_columns as titled_fields
from annotate.corpora.review_sheet import row_mark
from annotate.output.files import replacing
from annotate.output.label_sheets import LAST_ROW, Guide, LabelSheet, belief_line
from annotate.output.spreadsheets import as_written, new_workbook
from annotate.workspace.database import open_workspace
from annotate.workspace.named_ids import Ids
from exports.blank_sheet import COMMENT_NOTE, STEPS, write_blank_sheet
from exports.parquet import label_columns, row_columns
from exports.result import ExportResult
from exports.selection import Selection
from schemas.errors import InputError
from schemas.fields import NO_VALUE, BeliefList, Field, Link, Scale
from schemas.row_cells import added_columns
from schemas.scheme import Scheme

_CHECKED_NOTE = (
    "Write x if the row's labels are right, and edit the cells that are wrong. Leave grey cells "
    "empty. Point at a field's title to read what it means."
)
_DISPUTED_NOTE = (
    "The fields that have no accepted value because of a dispute. Their cells are yellow."
)
_TRY_BLANK = "To write an empty sheet for annotators, use --blank."


def export_review(
    file: str | Path,
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    ids: Ids | None = None,
    include_pretags: bool = False,
    blank: bool = False,
) -> ExportResult:
    """Write the labels to a spreadsheet, with a sheet for each scheme and a row for each turn.

    Args:
        file: The new .xlsx file.
        workspace: The workspace's folder.
        scheme: Export only this scheme.
        ids: Export only these dialogues, given as ids or a file of ids.
        include_pretags: Fill the turns that have no accepted label with pre-tags.
        blank: Write every turn with no label, and with instructions, for annotators to fill in.
            What they enter counts as blind work.

    Example:
        >>> import annotate, exports
        >>> _ = annotate.pretag_dialogues(["examples/persuasion.csv"], limit=2)
        >>> exports.export_review("drafts.xlsx", include_pretags=True).path.name
        'drafts.xlsx'
    """
    if blank and include_pretags:
        raise InputError("--blank shows no label, so leave out --include-pretags.")
    result, guide = ExportResult(Path(file)), Guide(STEPS)
    book = new_workbook(result.path)
    with open_workspace(workspace) as opened, opened.transaction(write=False):
        selection = Selection(
            opened, scheme=scheme, ids=ids, include_pretags=include_pretags, blank=blank
        )
        try:
            for declared in selection.schemes:
                if blank:
                    write_blank_sheet(book, guide, selection, declared, result)
                else:
                    _write_sheet(book, selection, declared, result)
                if sum(result.splits.get(declared.name, {}).values()) >= LAST_ROW:
                    raise InputError("There are more turns than a sheet has rows. Add --ids.")
            selection.conclude(result, "" if blank else _TRY_BLANK)
        except InputError:
            for sheet in book.worksheets:  # One that is left open prints a traceback at exit.
                sheet.close()
            raise
    if blank:
        guide.write(book)
    elif not selection.has_values:
        result.notes.append(f"No turn has a label or a draft yet. {_TRY_BLANK}")
    with replacing(result.path) as partial:
        book.save(partial)
    return result


def _write_sheet(
    book: Workbook, selection: Selection, scheme: Scheme, result: ExportResult
) -> None:
    unshown = {"history", *(name for field in scheme.fields for name in added_columns(field))}
    columns = ["split", *(name for name in row_columns(scheme) if name not in unshown)]
    fields, sheet = {field.name: field for field in scheme.fields}, None
    notes = {
        checked_column(scheme): _CHECKED_NOTE,
        "disputed": _DISPUTED_NOTE,
        COMMENT: COMMENT_NOTE,
    }
    notes = {title: note for title, note in notes.items() if not titled_fields(scheme, [title])}
    for published in selection.dialogues(scheme):
        sheet = sheet or LabelSheet(
            book,
            scheme,
            selection.workspace.guidelines().definitions(scheme),
            [*columns, *notes, ROW_MARK],
            notes=notes,
            widths={"scheme_version": 16} | ({"disputed": 20} if "disputed" in notes else {}),
        )
        disputes = published.outcome.fields("disputed")
        for position, row in enumerate(published.rows()):
            # An empty cell would be no answer.
            row |= {name: NO_VALUE for name in fields if row.get(f"{name}_none") is True}
            row |= {"split": published.split, "background": "" if position else row["background"]}
            cells = {name: as_written(_shown(fields.get(name), row[name])) for name in columns}
            mark = row_mark({name: cells[name] for name in label_columns(scheme) if name in cells})
            disputed = disputes.get(row["turn"], {})
            sheet.add(
                {"disputed": "\n".join(disputed) or None, ROW_MARK: mark} | cells,
                scheme.fields_at(published.dialogue.turn(row["turn"])),
                disputed,
            )
            result.count(scheme.name, published.split, 1)


def _shown(field: Field | None, value: Any) -> Any:
    """Return a row's value as a spreadsheet cell shows it. A field's empty list is "(none)"."""
    if isinstance(field, Scale | Link) and value is not None:
        return field.describe(value)
    if isinstance(field, BeliefList) and value:
        value = [belief_line(field, b["polarity"], b["text"], b["since_turn"]) for b in value]
    if isinstance(value, list):
        return "\n".join(value) or ("(none)" if field else None)
    return value
