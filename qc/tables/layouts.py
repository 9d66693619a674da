"""The cells of a long or wide table as one list of ratings."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from annotate.corpora.files import as_text
from annotate.corpora.sheets import column_key
from qc.stats.estimates import Ints
from qc.tables.columns import REMARKS, ROLES, find_roles
from qc.tables.labels import MISSING, Key, key_of
from schemas.errors import InputError, Notice
from schemas.hashing import normalise

_SUMMARIES = {"total", "totals", "sum", "mean", "average", "count", "grand total"}
_LAYOUTS = "Give it the columns item, annotator and label, or one column for each annotator."


@dataclass(frozen=True)
class Coded:
    """A column as codes into its distinct values."""

    codes: Ints
    values: list[str]


@dataclass(frozen=True)
class Cells:
    """One entry of `row`, `rater` and `label` for each cell. The rest has one for each row."""

    layout: str
    row: Ints
    rater: Coded
    label: Coded
    item: Ints | None
    """None where each row is an item of its own."""
    dialogue: Coded | None
    field: Coded | None
    numbers: Any
    """What the user calls each row."""


def read_cells(
    frame: pd.DataFrame, where: str, raters: Sequence[str] | None, notices: list[Notice]
) -> Cells:
    """`raters` names the annotators to use. Whatever is left out is added to `notices`."""
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    titles = [as_text(title) for title in frame.columns]
    roles = find_roles(titles)
    if "annotator" in roles and "label" not in roles:
        raise InputError(
            f"{where} has a column {titles[roles['annotator']]!r} but none called label. If its "
            f"rows are annotators, transpose it. {_LAYOUTS}"
        )
    if "annotator" in roles and "item" not in roles:
        raise InputError(f"{where} has no column called item. {_LAYOUTS}")
    columns = [frame.iloc[:, at] for at in range(len(titles))]
    used = [] if "annotator" in roles else _rater_columns(columns, titles, roles, raters, where)
    for at, title in enumerate(titles):
        unused = at not in used and at not in roles.values()
        if unused and used and not raters and any(_code(columns[at]).values):
            reason = "not taken for an annotator; --raters names the columns to use"
            notices.append(Notice(f"{where}, column {title or at + 1}", reason))
    notices += _strangers(columns, titles, used, where) if len(used) > 2 and not raters else []
    keep = _rated_rows(frame, columns, roles, used, where, notices)
    columns = [column[keep] for column in columns] if not keep.all() else columns
    rows, numbers = np.arange(keep.sum()), frame.index[keep]

    def named(role: str, fold: bool = True) -> Coded | None:
        if role not in roles:
            return None
        coded = _names(columns[roles[role]], fold)
        if "" in coded.values:
            number = numbers[np.argmax(coded.codes == coded.values.index(""))]
            raise InputError(f"{where}, row {number}: the {role} is empty. Fill it in.")
        return coded

    item, dialogue, rater = named("item", False), named("dialogue", False), named("annotator")
    keys = item.codes if item else None
    if item and dialogue:
        keys = np.unique(dialogue.codes * len(item.values) + item.codes, return_inverse=True)[1]
    rest = keys, dialogue, named("field"), numbers
    if rater:
        label = _code(columns[roles["label"]])
        if raters:
            rows = rows[np.isin(rater.codes, _chosen(rater.values, raters, where))]
            rater = Coded(rater.codes[rows], rater.values)
            label = Coded(label.codes[rows], label.values)
        return Cells("long", rows, rater, label, *rest)
    rater = Coded(np.repeat(np.arange(len(used)), len(rows)), [titles[at] for at in used])
    parts = [_code(columns[at]) for at in used]
    starts = np.cumsum([0, *(len(part.values) for part in parts)])
    codes = np.concatenate([part.codes + start for part, start in zip(parts, starts, strict=False)])
    label = Coded(codes, [value for part in parts for value in part.values])
    return Cells("wide", np.tile(rows, len(used)), rater, label, *rest)


def _code(column: pd.Series) -> Coded:
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return Coded(codes, ["" if pd.isna(value) else as_text(value) for value in values.tolist()])


def _names(column: pd.Series, fold: bool) -> Coded:
    """Names in sorted order. With `fold`, those that differ in case or spacing are one."""
    raw = _code(column)
    keys = [unicodedata.normalize("NFKC", value) for value in raw.values]
    keys = list(map(normalise, keys)) if fold else keys
    spelled = dict(zip(reversed(keys), reversed(raw.values), strict=True))
    order = {key: n for n, key in enumerate(sorted(spelled))}
    codes = np.array([order[key] for key in keys], dtype=np.intp)
    return Coded(codes[raw.codes], [spelled[key] for key in order])


def _chosen(names: Sequence[str], raters: Sequence[str], where: str) -> list[int]:
    keys = [normalise(name) for name in names]
    if unknown := [rater for rater in raters if normalise(rater) not in keys]:
        raise InputError(f"{where} has no {unknown[0]!r}. It has: {', '.join(names[:30])}.")
    return sorted({keys.index(normalise(rater)) for rater in raters})


def _rater_columns(
    columns: Sequence[pd.Series],
    titles: Sequence[str],
    roles: dict[str, int],
    raters: Sequence[str] | None,
    where: str,
) -> list[int]:
    """A wide table's annotators. A column of ids or texts under an unknown title is none."""
    if raters:
        used = _chosen(titles, raters, where)
        for role in [role for role, at in roles.items() if at in used]:
            del roles[role]
        return used
    if "label" in roles:
        raise InputError(
            f"{where} has a column {titles[roles['label']]!r} but none called annotator. "
            f"{_LAYOUTS} --raters names the annotators' columns."
        )
    other = REMARKS.union(ROLES["item"], ROLES["dialogue"])
    used = [
        at
        for at, title in enumerate(titles)
        if title and column_key(title) not in other and at not in roles.values()
    ]
    seen = {at: _labels(columns[at]) for at in used}
    used = [at for at in used if seen[at]]
    used = [at for at in used if not _holds_ids(columns[at], at, seen, "item" in roles)]
    if len(used) < 2:
        raise InputError(f"{where} has fewer than two columns of ratings. {_LAYOUTS}")
    if repeated := [t for n, t in enumerate(titles) if n in used and t in titles[:n]]:
        raise InputError(
            f"{where} has two columns called {repeated[0]!r}. Put a header above the ratings, "
            "with another name for each annotator."
        )
    labels: set[Key] = set().union(*(seen[at] for at in used))
    numbered = titles == [str(n) for n in range(len(titles))] and columns[0].name == 0
    if "item" not in roles and not numbered and all(key_of(titles[at]) in labels for at in used):
        raise InputError(
            f"{where}: the first row holds labels, not annotators' names. Add a header, or, if "
            "those are their names, give them with --raters. A table of counts cannot be used."
        )
    return used


def _strangers(
    columns: Sequence[pd.Series], titles: Sequence[str], used: Sequence[int], where: str
) -> list[Notice]:
    seen = {at: _labels(columns[at]) for at in used}
    users = Counter(label for labels in seen.values() for label in labels)
    reason = "counted as an annotator, but shares no label with another; see --raters"
    alone = (at for at in used if all(users[label] == 1 for label in seen[at]))
    return [Notice(f"{where}, column {titles[at]}", reason) for at in alone]


def _labels(column: pd.Series) -> set[Key]:
    return set(map(key_of, _code(column).values)) - MISSING


def _holds_ids(column: pd.Series, at: int, seen: Mapping[int, set[Key]], keyed: bool) -> bool:
    """Whether its values are all different, and mostly unlike those of the other columns.

    Ratings on a fine scale are like that too, so numbers must come first and be whole and rising.
    """
    if not (column.iloc[:50].is_unique and column.is_unique):
        return False
    own = seen[at]
    if all(isinstance(key, float) for key in own):
        numbers = [key for key in map(key_of, column) if isinstance(key, float)]
        if keyed or at or numbers != sorted(numbers) or any(n % 1 for n in numbers):
            return False
    rest: set[Key] = set().union(*(labels for other, labels in seen.items() if other != at))
    return len(own - rest) > max(2, len(own) / 2) or (len(own) >= 10 and len(own) > len(rest))


def _rated_rows(
    frame: pd.DataFrame,
    columns: Sequence[pd.Series],
    roles: dict[str, int],
    used: Sequence[int],
    where: str,
    notices: list[Notice],
) -> Any:
    """A mask without the rows that are empty, a note or a total."""
    keep = np.zeros(len(frame), dtype=bool)
    for at in used or [roles["annotator"], roles["label"]]:
        coded = _code(columns[at])
        keep |= np.array([bool(value) for value in coded.values], dtype=bool)[coded.codes]
    for at in range(max(len(frame) - 5, 0), len(frame)):
        if normalise(as_text(columns[0].iloc[at])).rstrip(":") in _SUMMARIES and 0 not in used:
            keep[at] = False
            notices.append(Notice(f"{where}, row {frame.index[at]}", "a summary, not a rating"))
    return keep
