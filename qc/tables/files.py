"""Finding the ratings table in a CSV or xlsx file."""

from collections import Counter
from functools import lru_cache
from pathlib import Path

import pandas as pd

from annotate.corpora.files import read_bytes
from annotate.corpora.sheets import HEADER_WITHIN, Sheet, column_key, read_sheets
from qc.tables.columns import KNOWN, find_roles
from schemas.errors import InputError, Notice

_key = lru_cache(maxsize=2048)(column_key)


def read_table(path: Path, sheet: str | None = None) -> tuple[pd.DataFrame, str, list[Notice]]:
    """The cells as text, indexed by row number; the table's name; and the rows left out."""
    sheets = read_sheets(read_bytes(path), str(path), KNOWN)
    names = ", ".join(s.name.rpartition(", sheet ")[2] for s in sheets)
    if sheet is not None:
        sheets = [s for s in sheets if s.name.casefold().endswith(f", sheet {sheet}".casefold())]
        if not sheets:
            raise InputError(f"{path} has no sheet {sheet!r}. It has: {names}.")
    tables = [(s, at) for s in sheets if (at := _header(s)) is not None]
    named = [(s, at) for s, at in tables if find_roles(s.rows[at][1])]
    tables = named or tables
    if not tables:
        raise InputError(
            f"{path} holds no table of ratings. Give it the columns item, annotator and label, "
            "or one column for each annotator, with a header above the ratings."
        )
    if len(tables) > 1:
        raise InputError(f"{path} has several tables, in {names}. Choose one with --sheet.")
    return _frame(*tables[0])


def _header(sheet: Sheet) -> int | None:
    """The row that names the most known columns, or else the first that spans the table."""
    rows = [cells for _, cells in sheet.rows[: 2 * HEADER_WITHIN]]
    filled = [sum(map(bool, cells)) for cells in rows]
    widths = Counter(n for n in filled if n > 1)
    if not widths:
        return None
    usual = max(widths, key=lambda width: (widths[width], width))
    candidates = [at for at, n in enumerate(filled[:HEADER_WITHIN]) if n > 1]
    long = [at for at in candidates if {"annotator", "label"} <= find_roles(rows[at]).keys()]
    # An index column often has no title.
    spanning = [at for at in candidates if filled[at] + (not rows[at][0]) >= usual]
    # A row of ratings can hold a word such as "task", but is no wider than the header above it.
    widest = (at for at in spanning[:5] if filled[at] > max(filled[:at], default=0))
    named = [at for at in widest if "item" in find_roles(rows[at])]
    found = long or named or spanning
    return found[0] if found and found[0] + 1 < len(sheet.rows) else None


def _frame(sheet: Sheet, at: int) -> tuple[pd.DataFrame, str, list[Notice]]:
    header = sheet.rows[at][1]
    keys = [column_key(title) for title in header if title]
    notices = [Notice(f"{sheet.name}, row {n}", "above the header") for n, _ in sheet.rows[:at]]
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
