"""A user's table in memory, with the roles of its columns and ways to read them as numbers."""

import re
import shlex
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from annotate.input.sheets import column_key
from annotate.input.table_reader import ColumnMap
from annotate.output.phrases import short_list
from qc.ratings.labels import cell_text
from schemas.errors import InputError, Notice
from schemas.estimates import Ints
from schemas.hashing import normalise

Columns = Mapping[str, str]
"""The user's `--column` options: a role for each column, by its title or its number from 1."""
Mask = NDArray[np.bool_]

_SUMMARIES = {"total", "totals", "sum", "mean", "average", "count", "grand total"}
_WHOLE_NUMBER = re.compile(r"^(-?\d+)\.0$")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
# The joiners U+200C and U+200D are part of some languages' spelling, so they stay.
_UNSEEN = re.compile("[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ufffe\uffff]")


@dataclass(frozen=True)
class Coded:
    """A column stored compactly, as a list of `values` and each cell's index into that list."""

    codes: Ints
    values: list[str]

    def take(self, wanted: Ints | Mask) -> "Coded":
        """Return only the wanted cells, given as positions or as a mask."""
        return Coded(self.codes[wanted], self.values)

    @property
    def filled(self) -> Mask:
        """Whether each cell is not empty."""
        return np.array([bool(value) for value in self.values], dtype=bool)[self.codes]


def printable(name: str) -> str:
    """Return a name on one line, without control characters or invisible ones."""
    if name.isprintable():
        return name
    return " ".join(_CONTROLS.sub(" ", _UNSEEN.sub("", name)).split())


def column_option(role: str, title: str) -> str:
    """Return the text `--column TITLE=ROLE`, quoted for the shell, for an error to suggest."""
    return f"--column {shlex.quote(f'{title}={role}')}"


class UserTable(ColumnMap):
    """A user's table of ratings or turns, with its columns' roles and warnings about it.

    The warnings gather in `notices`. With `anonymous`, they give columns by number, since a title
    may be a person's name.
    """

    def __init__(
        self, frame: pd.DataFrame, where: str, notices: list[Notice], *, anonymous: bool = False
    ) -> None:
        self.frame, self.where, self.notices, self._anonymous = frame, where, notices, anonymous
        super().__init__(printable(_title(title)) for title in frame.columns)
        self._coded: dict[int, Coded] = {}

    def __len__(self) -> int:
        return len(self.frame)

    def assign(self, columns: Columns | None, roles: Collection[str]) -> None:
        """Apply the user's `--column` options. Raise InputError for an unknown role or column."""
        for title, given in (columns or {}).items():
            if (role := column_key(given)) not in roles:
                turned = column_key(str(title)) in roles
                remedy = column_option(title, given) if turned else f"one of {', '.join(roles)}"
                raise InputError(
                    f"--column takes TITLE=ROLE, and {given!r} is no role. Use {remedy}."
                )
            if (position := self.find(str(title))) in self.taken:
                raise InputError(f"--column names {title!r} twice. Give it one role.")
            self.give(role, [position])

    def find(self, title: str) -> int:
        """Return the position of the column with this title, in any case, or this number from 1."""
        title = printable(title).strip()
        for own, wanted in ((self.titles, title), (self.keys, column_key(title))):
            if wanted and own.count(wanted) == 1:
                return own.index(wanted)
        if title in self.titles:
            raise self.error(f"has two columns called {title!r}. Rename one, or give its number.")
        if title.isdecimal() and 0 < int(title[:9]) <= len(self.titles):
            return int(title) - 1
        raise self.error(f"has no {title!r}. It has: {short_list(self.titles)}.")

    def title(self, position: int) -> str:
        """Return a column's title, or its number from 1 if it has none, as a user would name it."""
        return self.titles[position] or str(position + 1)

    def short_list(self, columns: Iterable[int]) -> str:
        return short_list([self.title(position) for position in columns])

    def error(self, text: str) -> InputError:
        return InputError(f"{self.where} {text}")

    def error_at(self, row: int | np.integer, text: str) -> InputError:
        return InputError(f"{self.where}, row {self.frame.index[int(row)]}: {text}")

    def note(self, columns: Iterable[int], reason: str) -> None:
        """Add a warning about these columns, if there are any."""
        names = [
            str(position + 1) if self._anonymous else self.title(position) for position in columns
        ]
        if names:
            noun = "columns" if len(names) > 1 else "column"
            record = f"{self.where}, {noun} {short_list(names)}"
            self.notices.append(Notice(record, reason))

    def unused(self, used: Collection[int]) -> list[int]:
        """Return the non-empty columns that are not in `used` and have no role from the user."""
        rest = (
            position
            for position in range(len(self.titles))
            if position not in used and position not in self.taken
        )
        return [position for position in rest if any(self.coded(position).values)]

    def coded(self, position: int) -> Coded:
        """Return a column's cells as text, coded by their distinct values."""
        if position not in self._coded:
            column = self.frame.iloc[:, position]
            try:
                codes, values = pd.factorize(column, use_na_sentinel=False)
            except TypeError:  # It holds lists.
                codes, values = pd.factorize(column.map(cell_text), use_na_sentinel=False)
            self._coded[position] = Coded(codes, list(map(cell_text, values.tolist())))
        return self._coded[position]

    def names(self, position: int, *, fold: bool = False) -> Coded:
        """Return a column of names, coded in sorted order.

        An id such as 3.0 is 3, as it was before a spreadsheet or pandas saved it. With `fold`,
        names that differ only in letter case or spacing count as one.
        """
        raw = self.coded(position)
        values = [_WHOLE_NUMBER.sub(r"\1", printable(value)) for value in raw.values]
        keys = [unicodedata.normalize("NFKC", value) for value in values]
        keys = list(map(normalise, keys)) if fold else keys
        spelled = dict(zip(reversed(keys), reversed(values), strict=True))
        order = {key: n for n, key in enumerate(sorted(spelled))}
        codes = np.array([order[key] for key in keys], dtype=np.intp)
        return Coded(codes[raw.codes], [spelled[key] for key in order])

    def key(self, columns: Sequence[int], role: str, rows: Ints, *, fold: bool = False) -> Coded:
        """Return the identifier, such as an item's, that these columns make together in each row.

        Raise InputError, naming the `role`, if one of the cells is empty.
        """
        parts = [self.names(position, fold=fold).take(rows) for position in columns]
        for part in parts:
            if not (filled := part.filled).all():
                raise self.error_at(rows[np.argmin(filled)], f"the {role} is empty. Fill it in.")
        return joined(parts)

    def stacked(self, columns: Sequence[int], rows: Ints) -> Coded:
        """Return several columns' cells in these rows as one long column, column after column."""
        return chained([self.coded(position).take(rows) for position in columns])

    @cached_property
    def summaries(self) -> list[int]:
        """The positions of the table's last rows that begin with a word like "Total" or "Mean"."""
        last = range(max(len(self) - 5, 0), len(self))
        words = {row: normalise(cell_text(self.frame.iloc[row, 0])).rstrip(":") for row in last}
        return [row for row, word in words.items() if word in _SUMMARIES]

    def rows_with(self, columns: Sequence[int], keys: Sequence[int] = ()) -> Ints:
        """Return the positions of the rows that have a value in any of these `columns` or `keys`.

        Rows of totals at the end are left out, with a warning.
        """
        keep = np.logical_or.reduce([self.coded(position).filled for position in (*columns, *keys)])
        if 0 in columns:  # The first cell is then a label, whatever it says.
            return np.flatnonzero(keep)
        for row in self.summaries:
            keep[row] = False
            notice = Notice(f"{self.where}, row {self.frame.index[row]}", "a summary, not a rating")
            if notice not in self.notices:
                self.notices.append(notice)
        return np.flatnonzero(keep)


def chained(parts: Sequence[Coded]) -> Coded:
    """Return several coded columns as one long column, one after the other."""
    starts = np.cumsum([0, *(len(part.values) for part in parts)])
    codes = [part.codes + start for part, start in zip(parts, starts, strict=False)]
    return Coded(np.concatenate(codes), [value for part in parts for value in part.values])


def joined(parts: Sequence[Coded]) -> Coded:
    """Combine several coded columns into one, whose values are texts such as `a / b`."""
    whole = parts[0]
    for part in parts[1:]:
        width = len(part.values)
        pairs, codes = np.unique(whole.codes * width + part.codes, return_inverse=True)
        names = [f"{whole.values[n // width]} / {part.values[n % width]}" for n in pairs.tolist()]
        whole = Coded(codes, names)
    return whole


def _title(title: object) -> str:
    """Return a DataFrame's column title as text, joining the levels of a pivot table's title."""
    return " ".join(map(cell_text, title)).strip() if isinstance(title, tuple) else cell_text(title)
