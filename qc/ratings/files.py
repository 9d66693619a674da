"""Opening a table of ratings or turns that is in a CSV, xlsx or JSON file or a DataFrame."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from annotate.input.files import decode, is_json, json_records, read_bytes
from annotate.input.sheets import HEADER_WITHIN, MAX_COLUMNS, column_key, read_sheets
from annotate.input.table_reader import ColumnMap, Table, TableKind, find_table
from qc.ratings.columns import KNOWN, ROLES
from qc.ratings.layouts.cells import USUAL
from qc.ratings.user_table import Columns, UserTable
from schemas.errors import InputError, Notice

ANSWERS = "answers"
"""The key in a DataFrame's `attrs` for the columns that a Label Studio export marks as answers."""
_TOO_WIDE = (
    "{sheet}, row {row}: it has more cells than the header in row {header}. Give every column a "
    "title, and quote text with separators."
)


def open_table(
    source: pd.DataFrame | str | Path,
    sheet: str | None = None,
    columns: Columns | None = None,
    *,
    expected: frozenset[str] = frozenset(),
    anonymous: bool = False,
) -> UserTable:
    """Return the table in a file or DataFrame, with notices of any rows that were left out.

    `sheet` chooses a workbook's sheet. The `expected` column keys and the titles in `columns` help
    to find the header. With `anonymous`, messages name no file, sheet or column.
    """
    if isinstance(source, pd.DataFrame):
        index = source.index
        # An unnamed index of words, as after a transposition, names the rows.
        if any(index.names) or index.inferred_type == "string":
            source = source.rename_axis([name or "" for name in index.names])
            source = source.reset_index(allow_duplicates=True)
        return UserTable(source, "the table", [], anonymous=anonymous)
    if not isinstance(source, str | Path):
        raise InputError(f"A table is a path or a DataFrame, not a {type(source).__name__}.")
    expected |= {column_key(str(title)) for title in columns or ()}
    path = Path(source)
    data = read_bytes(path)
    notices: list[Notice]
    if is_json(data[:4096].decode("utf-8-sig", "ignore")):
        frame, where, notices = _from_json(decode(data, str(path)), str(path)), str(path), []
    else:
        frame, where, notices = _from_sheets(data, path, sheet, expected)
    if anonymous:  # Files and sheets are often named after people.
        notices = [Notice(n.record.replace(where, "the table"), n.reason) for n in notices]
    return UserTable(frame, "the table" if anonymous else where, notices, anonymous=anonymous)


def _from_json(text: str, name: str) -> pd.DataFrame:
    """Return a JSON list of rows, or Label Studio's full export, as a DataFrame."""
    rows: list[dict[str, Any]] = []
    answers: set[str] = set()
    for place, record in json_records(text, name):
        if not isinstance(record, dict):
            raise InputError(f"{place} is no object. Give a list with one object for each row.")
        try:
            rows += _annotations(record, answers) if "annotations" in record else [record]
        except (KeyError, TypeError, AttributeError):
            raise InputError(
                f"{place}: its annotations are not as Label Studio exports them. Export it again."
            ) from None
    if not any(rows) or len({key for row in rows for key in row}) > MAX_COLUMNS:
        raise InputError(f"{name} holds no table with 1 to {MAX_COLUMNS:,} columns. {USUAL}")
    frame = pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=object)
    frame.attrs[ANSWERS] = answers
    return frame


def _annotations(task: dict[str, Any], answers: set[str]) -> Iterator[dict[str, Any]]:
    """Yield one row for each annotation of a task in Label Studio's full JSON export.

    The names of the questions are added to `answers`. A skipped annotation gives a row with no
    answers.
    """
    for each in task["annotations"]:
        given = {
            result["from_name"]: [result["value"]]
            for result in ([] if each.get("was_cancelled") else each["result"])
            if "from_name" in result
        }
        answers.update(given)
        who = each["completed_by"]
        who = who.get("email", who["id"]) if isinstance(who, dict) else who
        keys = {"id": task["id"], "annotation_id": each.get("id"), "annotator": who}
        yield {**task.get("data", {}), **given, **keys}


def _from_sheets(
    data: bytes, path: Path, sheet: str | None, expected: frozenset[str]
) -> tuple[pd.DataFrame, str, list[Notice]]:
    """Return the one table in a CSV or xlsx file: its cells, its name and the rows left out."""
    sheets = read_sheets(data, str(path), KNOWN | expected)
    names = ", ".join(s.name.rpartition(", sheet ")[2] for s in sheets)
    if sheet is not None:
        sheets = [s for s in sheets if s.name.casefold().endswith(f", sheet {sheet}".casefold())]
        if not sheets:
            raise InputError(f"{path} has no sheet {sheet!r}. It has: {names}.")
    kind = TableKind(
        recognises=_is_long_header,
        too_wide=_TOO_WIDE,
        free_titles=True,
        expected=expected,
        id_titles=frozenset(ROLES["item"]),
    )
    found = (find_table(each.name, each.rows, kind) for each in sheets)
    tables = [table for table in found if isinstance(table, Table)]
    for keys in (expected, KNOWN):
        tables = [table for table in tables if ColumnMap(table.titles).titled(keys)] or tables
    if not tables:
        raise InputError(
            f"{path} holds no table of ratings: no header, below at most {HEADER_WITHIN} rows of "
            "notes, has rows under it. Put the columns' titles in the first row."
        )
    if len(tables) > 1:
        raise InputError(f"{path} has several tables, in {names}. Choose one with --sheet.")
    return _frame(tables[0])


def _is_long_header(cells: list[str]) -> bool:
    """Tell whether a row has the titles of both an annotator column and a label column."""
    columns = ColumnMap(cells)
    return bool(columns.titled(ROLES["annotator"]) and columns.titled(ROLES["label"]))


def _frame(table: Table) -> tuple[pd.DataFrame, str, list[Notice]]:
    """Return a table's rows as a DataFrame, its name, and notices of the rows left out."""
    notices = []
    if above := table.rows_above:
        span = f"rows {above[0]} to {above[-1]}" if len(above) > 1 else f"row {above[0]}"
        notices.append(Notice(f"{table.name}, {span}", "above the header"))
    numbers, rows, width = [], [], len(table.titles)
    for number, cells in table.rows:
        if table.repeats_header(cells):
            notices.append(Notice(f"{table.name}, row {number}", "it repeats the header"))
        else:
            numbers.append(number)
            cells[width:] = [""] * (width - len(cells))
            rows.append(cells)
    frame = pd.DataFrame(rows, index=numbers, columns=table.titles, dtype=object)
    return frame, table.name, notices
