"""A user's table, with what they said of its columns."""

import re
import shlex
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from annotate.corpora.sheets import column_key
from annotate.corpora.table_reader import ColumnMap
from annotate.output.phrases import short_list
from qc.ratings.labels import cell_text
from schemas.errors import InputError, Notice
from schemas.estimates import Ints
from schemas.hashing import normalise

Columns = Mapping[str, str]
"""From a column's title, or its number, to its role."""
Mask = NDArray[np.bool_]

_SUMMARIES = {"total", "totals", "sum", "mean", "average", "count", "grand total"}
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
# The joiners U+200C and U+200D are part of some languages' spelling, so they stay.
_UNSEEN = re.compile("[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ufffe\uffff]")


@dataclass(frozen=True)
class Coded:
    """A column as codes into its distinct values."""

    codes: Ints
    values: list[str]

    def take(self, wanted: Ints | Mask) -> "Coded":
        return Coded(self.codes[wanted], self.values)

    @property
    def filled(self) -> Mask:
        return np.array([bool(value) for value in self.values], dtype=bool)[self.codes]


def printable(name: str) -> str:
    """A name on one line, without the characters that steer a terminal or cannot be seen."""
    if name.isprintable():
        return name
    return " ".join(_CONTROLS.sub(" ", _UNSEEN.sub("", name)).split())


def column_option(role: str, title: str) -> str:
    """The option to add, ready to paste."""
    return f"--column {shlex.quote(f'{title}={role}')}"


class UserTable(ColumnMap):
    """Whatever is left out or in doubt goes to `notices`. If `anonymous`, they quote no title."""

    def __init__(
        self, frame: pd.DataFrame, where: str, notices: list[Notice], *, anonymous: bool = False
    ) -> None:
        self.frame, self.where, self.notices, self._anonymous = frame, where, notices, anonymous
        super().__init__(printable(_title(title)) for title in frame.columns)
        self._coded: dict[int, Coded] = {}

    def __len__(self) -> int:
        return len(self.frame)

    def assign(self, columns: Columns | None, roles: Collection[str]) -> None:
        for title, given in (columns or {}).items():
            if (role := column_key(given)) not in roles:
                turned = column_key(str(title)) in roles
                remedy = column_option(title, given) if turned else f"one of {', '.join(roles)}"
                raise InputError(
                    f"--column takes TITLE=ROLE, and {given!r} is no role. Use {remedy}."
                )
            if (at := self.find(str(title))) in self.taken:
                raise InputError(f"--column names {title!r} twice. Give it one role.")
            self.give(role, [at])

    def find(self, title: str) -> int:
        """A column by its title, in any letter case, or else by its number from 1."""
        title = printable(title).strip()
        for own, wanted in ((self.titles, title), (self.keys, column_key(title))):
            if wanted and own.count(wanted) == 1:
                return own.index(wanted)
        if title in self.titles:
            raise self.error(f"has two columns called {title!r}. Rename one, or give its number.")
        if title.isdecimal() and 0 < int(title[:9]) <= len(self.titles):
            return int(title) - 1
        raise self.error(f"has no {title!r}. It has: {short_list(self.titles)}.")

    def title(self, at: int) -> str:
        """What `find` takes."""
        return self.titles[at] or str(at + 1)

    def short_list(self, columns: Iterable[int]) -> str:
        return short_list([self.title(at) for at in columns])

    def error(self, text: str) -> InputError:
        return InputError(f"{self.where} {text}")

    def error_at(self, row: int | np.integer, text: str) -> InputError:
        return InputError(f"{self.where}, row {self.frame.index[int(row)]}: {text}")

    def note(self, columns: Iterable[int], reason: str) -> None:
        names = [str(at + 1) if self._anonymous else self.title(at) for at in columns]
        if names:
            noun = "columns" if len(names) > 1 else "column"
            record = f"{self.where}, {noun} {short_list(names)}"
            self.notices.append(Notice(record, reason))

    def unused(self, used: Collection[int]) -> list[int]:
        """The columns that hold something, and that neither the user nor `used` accounts for."""
        rest = (at for at in range(len(self.titles)) if at not in used and at not in self.taken)
        return [at for at in rest if any(self.coded(at).values)]

    def coded(self, at: int) -> Coded:
        if at not in self._coded:
            column = self.frame.iloc[:, at]
            try:
                codes, values = pd.factorize(column, use_na_sentinel=False)
            except TypeError:  # It holds lists.
                codes, values = pd.factorize(column.map(cell_text), use_na_sentinel=False)
            self._coded[at] = Coded(codes, list(map(cell_text, values.tolist())))
        return self._coded[at]

    def names(self, at: int, *, fold: bool = False) -> Coded:
        """Names in sorted order. With `fold`, those that differ in case or spacing are one."""
        raw = self.coded(at)
        values = list(map(printable, raw.values))
        keys = [unicodedata.normalize("NFKC", value) for value in values]
        keys = list(map(normalise, keys)) if fold else keys
        spelled = dict(zip(reversed(keys), reversed(values), strict=True))
        order = {key: n for n, key in enumerate(sorted(spelled))}
        codes = np.array([order[key] for key in keys], dtype=np.intp)
        return Coded(codes[raw.codes], [spelled[key] for key in order])

    def key(self, columns: Sequence[int], role: str, rows: Ints, *, fold: bool = False) -> Coded:
        """What the columns name together in each of the rows, where none may be empty."""
        parts = [self.names(at, fold=fold).take(rows) for at in columns]
        for part in parts:
            if not (filled := part.filled).all():
                raise self.error_at(rows[np.argmin(filled)], f"the {role} is empty. Fill it in.")
        return joined(parts)

    def stacked(self, columns: Sequence[int], rows: Ints) -> Coded:
        """The columns' cells, one column after another."""
        parts = [self.coded(at).take(rows) for at in columns]
        starts = np.cumsum([0, *(len(part.values) for part in parts)])
        codes = [part.codes + start for part, start in zip(parts, starts, strict=False)]
        return Coded(np.concatenate(codes), [value for part in parts for value in part.values])

    @cached_property
    def summaries(self) -> list[int]:
        """The rows at the end whose first cell calls them a total or the like."""
        last = range(max(len(self) - 5, 0), len(self))
        words = {row: normalise(cell_text(self.frame.iloc[row, 0])).rstrip(":") for row in last}
        return [row for row, word in words.items() if word in _SUMMARIES]

    def rows_with(self, columns: Sequence[int], keys: Sequence[int] = ()) -> Ints:
        """The rows with something in one of the columns of labels or keys, less the summaries."""
        keep = np.logical_or.reduce([self.coded(at).filled for at in (*columns, *keys)])
        if 0 in columns:  # The first cell is then a label, whatever it says.
            return np.flatnonzero(keep)
        for row in self.summaries:
            keep[row] = False
            notice = Notice(f"{self.where}, row {self.frame.index[row]}", "a summary, not a rating")
            if notice not in self.notices:
                self.notices.append(notice)
        return np.flatnonzero(keep)


def joined(parts: Sequence[Coded]) -> Coded:
    """One code for each combination of values that occurs."""
    whole = parts[0]
    for part in parts[1:]:
        width = len(part.values)
        pairs, codes = np.unique(whole.codes * width + part.codes, return_inverse=True)
        names = [f"{whole.values[n // width]} / {part.values[n % width]}" for n in pairs.tolist()]
        whole = Coded(codes, names)
    return whole


def _title(title: object) -> str:
    """A pivot table's titles have several levels."""
    return " ".join(map(cell_text, title)).strip() if isinstance(title, tuple) else cell_text(title)
