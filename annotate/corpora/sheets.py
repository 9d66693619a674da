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
from itertools import chain
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError

from annotate.corpora.files import MAX_BYTES, as_text, is_zip, open_zip, peek, text_lines
from schemas.errors import InputError

HEADER_WITHIN = 50
"""The most rows of titles and notes that may stand above a table's header."""
MAX_COLUMNS = 1_000

Line = tuple[int, list[str]]
"""One non-empty row of a sheet: its row number as an editor shows it, and its trimmed cells."""


@dataclass(frozen=True)
class Sheet:
    """All non-empty rows of one sheet of a workbook, or of one CSV file."""

    name: str
    """The file's name as messages give it, followed by the sheet's if it is a workbook."""
    rows: list[Line]


def column_key(title: str) -> str:
    """Return a column title without case, spaces or punctuation: `Dialogue ID` is `dialogueid`."""
    return re.sub(r"[\W_]+", "", title.casefold())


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
    lines = chain(text_lines(file, name), ["\n", "end"])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line, last, row = 1, 1, list[str]()
    for following in reader:
        if any(cells := [as_text(cell) for cell in row]):
            yield last, cells
        row, last, line = following, line, reader.line_num + 1
    if row != ["end"]:
        raise InputError(
            f"{name}, line {last}: a quote is never closed, or the file is cut off. "
            "Close the quote, or save the file again."
        )


def _fit(start: str, separator: str, expected: frozenset[str]) -> tuple[int, int]:
    """Score a separator by the expected titles that it reveals, then by its rows of equal width."""
    reader = csv.reader(io.StringIO(start, newline=""), delimiter=separator, skipinitialspace=True)
    rows = [row for row, _ in zip(filter(any, reader), range(2 * HEADER_WITHIN), strict=False)]
    named = max((len(expected & set(map(column_key, row))) for row in rows), default=0)
    widths = [len(row) for row in rows if len(row) > 1]
    return named, max(map(widths.count, widths), default=0)


def _workbook(file: BinaryIO, name: str) -> Iterator[tuple[str, Iterator[Line]]]:
    import openpyxl

    def rows(page: Any) -> Iterator[Line]:
        with _reporting_damage(file, name):
            page.reset_dimensions()  # Writers misstate them.
            for number, row in enumerate(page.iter_rows(values_only=True), 1):
                if any(cells := [as_text(cell) for cell in row[:MAX_COLUMNS]]):
                    yield number, cells

    with _reporting_damage(file, name):
        pages = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
    for page in pages:
        yield f"{name}, sheet {page.title}", rows(page)


@contextmanager
def _reporting_damage(file: BinaryIO, name: str) -> Iterator[None]:
    """Turn the errors of reading a damaged workbook into InputError."""
    try:
        with open_zip(file, name), warnings.catch_warnings(action="ignore"):
            yield
    except (KeyError, ValueError, TypeError, IndexError, OSError, ParseError) as error:
        raise InputError(f"{name} is a damaged workbook ({error}). Save it again.") from None
