"""The one reader of users' tables, whether they hold dialogues, ratings or turns to estimate from.

`sheets` turns a CSV or xlsx file into rows of text. This module finds the header among those rows
(`find_table`), and works out what each column stands for (`ColumnMap`). Each caller says in a
`TableKind` how its header can be recognised, and is given a `Table`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, islice

from annotate.input.sheets import HEADER_WITHIN, Line, column_key
from schemas.errors import InputError

_ROWS_COMPARED = 3 * HEADER_WITHIN
"""How many of a sheet's first rows are held in memory while its header is looked for."""

_cached_key = lru_cache(maxsize=2048)(column_key)


@dataclass(frozen=True, kw_only=True)
class TableKind:
    """What a caller knows about the tables that it reads, such as how to recognise their header."""

    recognises: Callable[[list[str]], bool]
    """A test of whether a row's cells are the titles of this kind of table."""
    too_wide: str
    """The error for a row with more cells than the header. It may use {sheet}, {row}, {header}."""
    free_titles: bool = False
    """Whether the titles may be anything, such as raters' names.

    If so, the header can also be told by its width, and it must have a row under it.
    """
    expected: frozenset[str] = frozenset()
    """With `free_titles`, the keys of the titles that the user or the command asked for."""
    id_titles: frozenset[str] = frozenset()
    """With `free_titles`, the keys of the titles that a column of ids usually has."""


@dataclass(frozen=True)
class Table:
    """The table in one sheet: its header, and the rows under it, which can be read once."""

    name: str
    """The file's name as messages give it, followed by the sheet's if it is a workbook."""
    header_row: int
    """The row number of the header, as an editor shows it."""
    titles: list[str]
    rows_above: list[int]
    """The row numbers of the notes that stand above the header."""
    rows: Iterator[Line]
    """The rows under the header. Reading one that is wider than the header raises InputError."""

    def repeats_header(self, cells: Sequence[str]) -> bool:
        """Tell whether a row holds the header's titles again, in any case or punctuation."""
        # Comparing one cell first rules out nearly every row quickly.
        last = next(filter(None, reversed(cells)))
        if _cached_key(last) != self._keys[-1]:
            return False
        return [column_key(cell) for cell in cells if cell] == self._keys

    @cached_property
    def _keys(self) -> list[str]:
        return [column_key(title) for title in self.titles if title]


@dataclass(frozen=True)
class NoTable:
    """The result of looking for a table in a sheet that has no header of the wanted kind."""

    first_rows: list[list[str]]
    """The cells of the rows that were tried as the header, for a message to quote."""


def find_table(name: str, lines: Iterable[Line], kind: TableKind) -> Table | NoTable:
    """Find the header among a sheet's first rows, and return the table that begins there."""
    remaining = iter(lines)
    first = list(islice(remaining, _ROWS_COMPARED))
    rows = [cells for _, cells in first]
    position = _find_header(rows, kind)
    if position is None:
        return NoTable(rows[: HEADER_WITHIN + 1])
    header_row, titles = first[position]

    def checked_rows() -> Iterator[Line]:
        for number, cells in chain(first[position + 1 :], remaining):
            if any(cells[len(titles) :]):
                raise InputError(kind.too_wide.format(sheet=name, row=number, header=header_row))
            yield number, cells

    rows_above = [number for number, _ in first[:position]]
    return Table(name, header_row, titles, rows_above, checked_rows())


def _find_header(rows: Sequence[list[str]], kind: TableKind) -> int | None:
    """Return the position of the header among a sheet's first rows, or None if it has none.

    It is the first row that the caller recognises. Where titles are free, a row with several
    expected titles is preferred to that. Failing both, it is a row with the title of an id column,
    or else the first row that is as wide as the table.
    """
    widths = [sum(map(bool, cells)) for cells in rows]
    candidates = [row for row, width in enumerate(widths[: HEADER_WITHIN + 1]) if width > 1]
    recognised = next((row for row in candidates if kind.recognises(rows[row])), None)
    if not kind.free_titles or not candidates:
        return recognised

    usual = _usual_width(widths)
    # An index column often has no title.
    full = [row for row in candidates if widths[row] + (not rows[row][0]) >= usual]
    keys = {row: set(map(_cached_key, rows[row])) for row in full}
    matches = {row: len(kind.expected & keys[row]) for row in full}
    with_expected = [row for row in full if matches[row] == max(matches.values()) > 1]
    # A row of data can hold a word such as "task", but is no wider than the header above it.
    widest_so_far = [row for row in full if widths[row] > max(widths[:row], default=0)]
    with_id = [row for row in widest_so_far if kind.id_titles & keys[row]]

    best_first = [*with_expected, recognised, *with_id, *full]
    header = next((row for row in best_first if row is not None), None)
    return header if header is not None and header + 1 < len(rows) else None


def _usual_width(widths: Sequence[int]) -> int:
    """Return the number of filled cells that most of a table's rows have."""
    # Notes may outnumber the rows of a short table, but they stand above it.
    wide = [width for width in widths if width > 1]
    counts = Counter(wide[max(min(HEADER_WITHIN, len(wide) - 5), 0) :])
    return max(counts, key=lambda width: (counts[width], width))


class ColumnMap:
    """What each column of a table stands for, by the user's `--column` options or by its title.

    What a column stands for is called its role, such as `text` or `annotator`. A role that the user
    has given outranks any title. Columns are known by their position, counted from 0.
    """

    def __init__(self, titles: Iterable[str]) -> None:
        self.titles = list(titles)
        self.keys = [column_key(title) for title in self.titles]
        """The titles as they are matched: without letter case, spaces or punctuation."""
        self.given: dict[str, list[int]] = {}
        """The columns that the user has given each role."""

    @property
    def taken(self) -> set[int]:
        """The columns that the user has given a role."""
        return {column for columns in self.given.values() for column in columns}

    def give(self, role: str, columns: Iterable[int]) -> None:
        """Record that the user has given these columns a role."""
        for column in columns:
            self.given.setdefault(role, []).append(column)

    def titled(self, keys: Iterable[str]) -> list[int]:
        """Return the columns whose titles have one of these keys, in the order of the keys."""
        return [column for wanted in keys for column, key in enumerate(self.keys) if key == wanted]

    def free_titled(self, keys: Iterable[str]) -> list[int]:
        """Return the columns whose titles have one of these keys, and that have no role yet."""
        taken = self.taken
        return [column for column in self.titled(keys) if column not in taken]

    def roles(self, by_key: Mapping[str, str]) -> list[str]:
        """Return each column's role: the user's, else its title's in `by_key`, else its title.

        A column whose title is a role that the user gave to another is called "TITLE (replaced)".
        """
        given = {column: role for role, columns in self.given.items() for column in columns}
        replaced = set(map(column_key, self.given))
        roles = []
        for column, (title, key) in enumerate(zip(self.titles, self.keys, strict=True)):
            if column in given:
                roles.append(given[column])
            elif key in replaced:
                roles.append(f"{title} (replaced)")
            else:
                roles.append(by_key.get(key, title))
        return roles
