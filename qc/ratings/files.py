"""Finding the table in a CSV, xlsx or JSON file."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from annotate.corpora.files import decode, is_json, json_records, read_bytes
from annotate.corpora.sheets import HEADER_WITHIN, MAX_COLUMNS, Sheet, column_key, read_sheets
from qc.ratings.columns import KNOWN, titled
from qc.ratings.layouts.cells import USUAL
from qc.ratings.user_table import Columns, UserTable
from schemas.errors import InputError, Notice

ANSWERS = "answers"
"""In a DataFrame's `attrs`: the columns that the file itself marks as answers."""
_key = lru_cache(maxsize=2048)(column_key)


def open_table(
    source: pd.DataFrame | str | Path,
    sheet: str | None = None,
    columns: Columns | None = None,
    *,
    expected: frozenset[str] = frozenset(),
    anonymous: bool = False,
) -> UserTable:
    """A file's header is the row with the `expected` keys and the titles in `columns`."""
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
    """A task of Label Studio's full export, as the rows of its short one. Skips have no answers."""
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
    """The cells as text, indexed by row number; the table's name; and the rows left out."""
    sheets = read_sheets(data, str(path), KNOWN | expected)
    names = ", ".join(s.name.rpartition(", sheet ")[2] for s in sheets)
    if sheet is not None:
        sheets = [s for s in sheets if s.name.casefold().endswith(f", sheet {sheet}".casefold())]
        if not sheets:
            raise InputError(f"{path} has no sheet {sheet!r}. It has: {names}.")
    tables = [(s, at) for s in sheets if (at := _header(s, expected)) is not None]
    for keys in (expected, KNOWN):
        tables = [(s, at) for s, at in tables if keys & set(map(_key, s.rows[at][1]))] or tables
    if not tables:
        raise InputError(
            f"{path} holds no table of ratings: no header, below at most {HEADER_WITHIN} rows of "
            "notes, has rows under it. Put the columns' titles in the first row."
        )
    if len(tables) > 1:
        raise InputError(f"{path} has several tables, in {names}. Choose one with --sheet.")
    return _frame(*tables[0])


def _header(sheet: Sheet, expected: frozenset[str]) -> int | None:
    """The row that names the expected or known columns, or else the first that spans the table."""
    rows = [cells for _, cells in sheet.rows[: 3 * HEADER_WITHIN]]
    filled = [sum(map(bool, cells)) for cells in rows]
    candidates = [at for at, n in enumerate(filled[: HEADER_WITHIN + 1]) if n > 1]
    if not candidates:
        return None
    # Notes may outnumber the rows of a short table, but they stand above it.
    wide = [n for n in filled if n > 1]
    widths = Counter(wide[max(min(HEADER_WITHIN, len(wide) - 5), 0) :])
    usual = max(widths, key=lambda width: (widths[width], width))
    # An index column often has no title.
    spanning = [at for at in candidates if filled[at] + (not rows[at][0]) >= usual]
    asked = {at: len(expected & set(map(_key, rows[at]))) for at in spanning}
    long = [at for at in candidates if titled(rows[at], "annotator") and titled(rows[at], "label")]
    # A row of ratings can hold a word such as "task", but is no wider than the header above it.
    widest = (at for at in spanning if filled[at] > max(filled[:at], default=0))
    named = [at for at in widest if titled(rows[at], "item")]
    found = [at for at in spanning if asked[at] == max(asked.values()) > 1]
    found = found or long or named or spanning
    return found[0] if found and found[0] + 1 < len(sheet.rows) else None


def _frame(sheet: Sheet, at: int) -> tuple[pd.DataFrame, str, list[Notice]]:
    header = sheet.rows[at][1]
    keys = [column_key(title) for title in header if title]
    above = (
        f"rows {sheet.rows[0][0]} to {sheet.rows[at - 1][0]}"
        if at > 1
        else f"row {sheet.rows[0][0]}"
    )
    notices = [Notice(f"{sheet.name}, {above}", "above the header")] if at else []
    numbers, rows = [], []
    for number, cells in sheet.rows[at + 1 :]:
        if any(cells[len(header) :]):
            raise InputError(
                f"{sheet.name}, row {number}: it has more cells than the header in row "
                f"{sheet.rows[at][0]}. Give every column a title, and quote text with separators."
            )
        if _repeats(cells, keys):
            notices.append(Notice(f"{sheet.name}, row {number}", "it repeats the header"))
        else:
            numbers.append(number)
            cells[len(header) :] = [""] * (len(header) - len(cells))
            rows.append(cells)
    return pd.DataFrame(rows, index=numbers, columns=header, dtype=object), sheet.name, notices


def _repeats(cells: list[str], keys: list[str]) -> bool:
    last = next(filter(None, reversed(cells)))
    return _key(last) == keys[-1] and [column_key(cell) for cell in cells if cell] == keys
