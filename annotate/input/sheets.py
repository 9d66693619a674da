"""Splitting a CSV, TSV or xlsx file into sheets of text rows.

`table_reader` finds their headers.
"""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice, repeat, tee, zip_longest
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError

from annotate.input.files import MAX_BYTES, as_text, is_zip, open_zip, peek, text_lines
from annotate.input.workbook_cells import has_formulas, shown_text
from schemas.errors import InputError

HEADER_WITHIN = 50
"""The most rows of titles and notes that may stand above a table's header."""
MAX_COLUMNS = 1_000
_KEPT_IN_KEY = re.compile(r"[^\W_]+|(?<![^\W_])[-+](?=\d)|[-+]$")

Line = tuple[int, list[str]]
"""One non-empty row of a sheet: its row number as an editor shows it, and its trimmed cells."""


@dataclass(frozen=True)
class Sheet:
    """All non-empty rows of one sheet of a workbook, or of one CSV file."""

    name: str
    """The file's name as messages give it, followed by the sheet's if it is a workbook."""
    rows: list[Line]


@lru_cache(maxsize=4096)
def column_key(title: str) -> str:
    """Return a column title without case, spaces or punctuation: `Dialogue ID` is `dialogueid`.

    A sign stays, so that `tone.-1` is not `tone.1`, and `tone+` is not `tone-`.
    """
    return "".join(_KEPT_IN_KEY.findall(title.casefold().strip()))


def is_workbook(file: BinaryIO, name: str) -> bool:
    if not is_zip(peek(file)):
        return False
    with open_zip(file, name) as archive:
        return "xl/workbook.xml" in archive.namelist()


def read_sheets(data: bytes, name: str, expected: frozenset[str] = frozenset()) -> list[Sheet]:
    """Return every sheet of a CSV, TSV or xlsx file's bytes, with all of its rows in memory."""
    return [Sheet(n, list(rows)) for n, rows in stream_sheets(io.BytesIO(data), name, expected)]


def stream_sheets(
    file: BinaryIO, name: str, expected: frozenset[str]
) -> Iterator[tuple[str, Iterator[Line]]]:
    """Yield the name and rows of each sheet of a workbook, or of the one table in a text file.

    A text file's separator is the one that reveals the most `expected` column keys, or else the one
    that gives the most rows of equal width.
    """
    if is_workbook(file, name):
        yield from _workbook(file, name)
        return
    csv.field_size_limit(MAX_BYTES)
    start = peek(file, 200_000).decode("utf-8-sig", "replace")
    separator = max(",\t;|", key=lambda candidate: _fit(start, candidate, expected))
    yield name, _delimited(file, name, separator)


def _delimited(file: BinaryIO, name: str, separator: str) -> Iterator[Line]:
    """Yield the non-empty rows of a text file whose cells are divided by `separator`."""
    # The reader is lenient, for the sake of typed quotes, and one that is never closed swallows the
    # rest in silence. It then swallows this added row too.
    lines, copies = tee(chain(text_lines(file, name), ["\n", "end"]))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line, last, row = 1, 1, list[str]()
    for following in reader:
        typed = list(islice(copies, line - last))
        if len(typed) > 1 and _swallows_rows(typed, row, following, separator):
            raise InputError(
                f"{name}, line {last}: a quote opens here, and takes in the rows down to line "
                f"{line - 1}. Close it, or put the cell in quotes and double the quotes inside it."
            )
        if any(cells := [as_text(cell) for cell in row]):
            yield last, cells
        row, last, line = following, line, reader.line_num + 1
    if row != ["end"]:
        raise InputError(
            f"{name}, line {last}: a quote is never closed, or the file is cut off. "
            "Close the quote, or save the file again."
        )


def _swallows_rows(typed: list[str], row: list[str], following: list[str], separator: str) -> bool:
    """Tell whether a row of several lines is really several rows, joined by a stray quote.

    It is if its quote closes in the middle of a cell, or if a later line has a cell for every
    column and repeats a cell of this row or the next, such as the dialogue's id.
    """
    try:
        trimmed = (re.sub(rf'" +(?=[{separator}\r\n]|$)', '"', line) for line in typed)
        list(csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    quoted = next(
        position for position, cell in enumerate([*row, "\n"]) if re.search("[\r\n]", cell)
    )
    known = {pair for cells in (row, following) for pair in enumerate(cells[:quoted]) if pair[1]}
    later = (line.split(separator) for line in typed[1:])
    return any(len(cells) >= len(row) and not known.isdisjoint(enumerate(cells)) for cells in later)


def _fit(start: str, separator: str, expected: frozenset[str]) -> tuple[int, int]:
    """Score a separator by the expected titles that it reveals, then by its rows of equal width."""
    reader = csv.reader(io.StringIO(start, newline=""), delimiter=separator, skipinitialspace=True)
    rows = [row for row, _ in zip(filter(any, reader), range(2 * HEADER_WITHIN), strict=False)]
    named = max((len(expected & set(map(column_key, row))) for row in rows), default=0)
    widths = [len(row) for row in rows if len(row) > 1]
    return named, max(map(widths.count, widths), default=0)


def _workbook(file: BinaryIO, name: str) -> Iterator[tuple[str, Iterator[Line]]]:
    import openpyxl

    def rows(page: Any, as_typed: Any) -> Iterator[Line]:
        with _reporting_damage(file, name):
            page.reset_dimensions()  # Writers misstate them.
            typed_rows = repeat(())
            if as_typed is not None:
                as_typed.reset_dimensions()
                typed_rows = as_typed.iter_rows(values_only=True)
            for number, (row, typed) in enumerate(zip(page.iter_rows(), typed_rows, strict=False)):
                pairs = islice(zip_longest(row, typed), MAX_COLUMNS)
                if any(cells := [shown_text(cell, text) for cell, text in pairs]):
                    yield number + 1, cells

    with _reporting_damage(file, name):
        pages = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        with open_zip(file, name) as archive:
            needed = has_formulas(archive)
        formulas = openpyxl.load_workbook(file, read_only=True).worksheets if needed else []
    for page, as_typed in zip_longest(pages, formulas):
        yield f"{name}, sheet {page.title}", rows(page, as_typed)


@contextmanager
def _reporting_damage(file: BinaryIO, name: str) -> Iterator[None]:
    """Turn the errors of reading a damaged workbook into InputError."""
    try:
        with open_zip(file, name), warnings.catch_warnings(action="ignore"):
            yield
    except (KeyError, ValueError, TypeError, IndexError, OSError, ParseError) as error:
        raise InputError(f"{name} is a damaged workbook ({error}). Save it again.") from None
