"""Tables as people save them: CSV with any usual separator, TSV and xlsx."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from xml.etree.ElementTree import ParseError

from annotate.corpora.files import MAX_BYTES, as_text, decode, is_zip, open_zip
from schemas.errors import InputError

HEADER_WITHIN = 50
"""How many rows of titles and notes may stand above a header."""
MAX_COLUMNS = 1_000


@dataclass(frozen=True)
class Sheet:
    name: str
    """The file, and for a workbook the sheet."""
    rows: list[tuple[int, list[str]]]
    """The rows that are not empty: the number that an editor shows, and the trimmed cells."""


def column_key(title: str) -> str:
    """`Dialogue ID`, `dialogue-id` and `dialogue_id` are one column."""
    return re.sub(r"[\W_]+", "", title.casefold())


def is_workbook(data: bytes, name: str) -> bool:
    if not is_zip(data):
        return False
    with open_zip(data, name) as archive:
        return "xl/workbook.xml" in archive.namelist()


def read_sheets(data: bytes, name: str, expected: frozenset[str] = frozenset()) -> list[Sheet]:
    """Each sheet of a workbook, or the one table of a text file.

    The separator is the one that reveals the most `expected` column keys, or else the one that
    gives the most rows of equal width.
    """
    if is_workbook(data, name):
        return list(_workbook(data, name))
    text = decode(data, name)
    if "\0" in text:
        raise InputError(f"{name} is not UTF-8 text. Save it as UTF-8 or as .xlsx.")
    csv.field_size_limit(MAX_BYTES)
    separator = max(",\t;|", key=lambda candidate: _fit(text[:200_000], candidate, expected))
    # The reader is lenient, for the sake of typed quotes, and one that is never closed swallows the
    # rest in silence. It then swallows this added row too.
    lines = chain(io.StringIO(text, newline=""), ["\n", "end"])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    for row in reader:
        if any(cells := [as_text(cell) for cell in row]):
            rows.append((line, cells))
        last, line = line, reader.line_num + 1
    if row != ["end"]:
        raise InputError(
            f"{name}, line {last}: a quote is never closed, or the file is cut off. "
            "Close the quote, or save the file again."
        )
    return [Sheet(name, rows[:-1])]


def _fit(start: str, separator: str, expected: frozenset[str]) -> tuple[int, int]:
    reader = csv.reader(io.StringIO(start, newline=""), delimiter=separator, skipinitialspace=True)
    rows = [row for row, _ in zip(filter(any, reader), range(2 * HEADER_WITHIN), strict=False)]
    named = max((len(expected & set(map(column_key, row))) for row in rows), default=0)
    widths = [len(row) for row in rows if len(row) > 1]
    return named, max(map(widths.count, widths), default=0)


def _workbook(data: bytes, name: str) -> Iterator[Sheet]:
    import openpyxl

    try:
        with open_zip(data, name), warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for page in book.worksheets:
                page.reset_dimensions()  # Writers misstate them.
                rows = [
                    (number, cells)
                    for number, row in enumerate(page.iter_rows(values_only=True), 1)
                    if any(cells := [as_text(cell) for cell in row[:MAX_COLUMNS]])
                ]
                yield Sheet(f"{name}, sheet {page.title}", rows)
    except (KeyError, ValueError, TypeError, IndexError, OSError, ParseError) as error:
        raise InputError(f"{name} is a damaged workbook ({error}). Save it again.") from None
