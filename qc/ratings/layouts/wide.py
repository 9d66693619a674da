"""Reading grids of ratings: a row for each item and a column for each annotator, or the reverse."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from annotate.input.files import as_text
from qc.ratings.columns import KNOWN, RESPONDENT, ROLES, is_remark, names_a_rater, words_of
from qc.ratings.labels import MISSING, Key, key_of, loose_keys
from qc.ratings.layouts.cells import (
    KEYS,
    USUAL,
    Cells,
    by_column,
    keyed,
    refuse_roles,
    role_columns,
    rows_of,
    tiled,
)
from qc.ratings.user_table import Coded, UserTable, column_option

_NAME_THEM = "Name the annotators' columns with --raters A,B"
_PERSON = (
    "name",
    "yourname",
    "fullname",
    "email",
    "youremail",
    "emailaddress",
    "username",
    "respondent",
    "respondentid",
    "participant",
)


def read_wide(table: UserTable, raters: Sequence[str] | None) -> Cells:
    """Read a table that has a row for each item and a column for each annotator."""
    refuse_roles(table, "wide", "item", "annotator", "field", "dialogue")
    if raters:
        table.given["annotator"] = sorted(set(map(table.find, raters)))
    used = table.given.get("annotator") or _rater_columns(table)
    rows, times = table.rows_with(used), len(used)
    item, dialogue, field = (tiled(keyed(table, role, rows), times) for role in KEYS)
    rater, label = by_column(table, used, rows), table.stacked(used, rows)
    return Cells(np.tile(rows, times), rater, label, item, dialogue, field)


def read_rater_rows(table: UserTable, raters: Sequence[str] | None) -> Cells:
    """Read a table with a row for each annotator and a column for each item, as forms give."""
    refuse_roles(table, "rater-rows", "item", "annotator", "field")
    free = [
        position
        for position, key in enumerate(table.keys)
        if key in _PERSON and position not in table.taken
    ]
    # An anonymous form leaves such a column empty, or the same for everyone.
    telling = [
        position
        for position in free
        if table.coded(position).filled.all() and table.coded(position).codes.any()
    ]
    who = role_columns(table, "annotator") or telling[:1]
    used = table.given.get("item")
    if not used:
        apart = {*who, *free, *role_columns(table, "field")}
        rest = [
            position for position in table.unused(apart) if table.keys[position] not in RESPONDENT
        ]
        # A question's own words may be anything, so only a title of one word marks a remark.
        used = [
            position
            for position in rest
            if table.titles[position] and table.keys[position] not in KNOWN
        ]
        used = [
            position
            for position in used
            if len(words_of(table.titles[position])) > 1 or not is_remark(table.titles[position])
        ]
        used = _without_ids(table, used, keyed=bool(who))
        reason = "not taken for an item; --column TITLE=item names the columns to use"
        table.note((position for position in rest if position not in used), reason)
        if not used:
            raise table.error("has no columns of ratings. Give it one column for each item.")
        _check_alike(table, used, f"Name the items' columns with {column_option('item', 'TITLE')}")
    rows = table.rows_with(used)
    if who:
        rater = table.key(who, "annotator", rows, fold=True)
    else:
        rater = Coded(np.arange(len(rows)), [f"row {n}" for n in table.frame.index[rows]])
    wanted, times = rows_of(table, rater, raters), len(used)
    rows = rows[wanted]
    return Cells(
        np.tile(rows, times),
        rater.take(np.tile(wanted, times)),
        table.stacked(used, rows),
        item=by_column(table, used, rows),
        field=tiled(keyed(table, "field", rows), times),
    )


def value_columns(table: UserTable) -> list[int]:
    """Return the columns that may hold ratings or counts: all but ids, texts, notes and totals."""
    keys = {position for role in KEYS for position in table.titled(ROLES[role])}
    used = [
        position
        for position in table.unused(keys)
        if table.titles[position] and not is_remark(table.titles[position])
    ]
    keyed = "item" in table.given or bool(table.titled(ROLES["item"]))
    return _without_ids(table, used, keyed=keyed)


def _rater_columns(table: UserTable) -> list[int]:
    """Return the columns that are annotators', or raise InputError if that is in doubt."""
    used = value_columns(table)
    if len(used) < 2:
        raise table.error(f"has fewer than two columns of ratings. {USUAL} {_NAME_THEM}.")
    for position in (*table.titled(ROLES["label"]), *table.titled(ROLES["annotator"])):
        if position in used:
            raise table.error(
                f"has a column {table.title(position)!r}, which is no name. {_NAME_THEM}."
            )
    by_column(table, used, np.arange(0))
    labels: set[Key] = set().union(*(_labels(table, position) for position in used))
    numbered = table.frame.columns.equals(pd.RangeIndex(len(table.titles)))
    titles = {key_of(table.titles[position]) for position in used}
    if not role_columns(table, "item") and not numbered and titles <= labels:
        raise table.error(
            "has no header: the first row holds labels, not annotators' names. Add a header, or "
            "--raters if those are their names, or --layout counts if the cells count raters."
        )
    _check_one_question(table, used)
    _check_alike(table, used, _NAME_THEM)
    keys = [position for role in KEYS for position in role_columns(table, role)]
    reason = "not taken for an annotator; --raters names the columns to use"
    table.note(table.unused({*used, *keys}), reason)
    return used


def _labels(table: UserTable, position: int) -> set[Key]:
    return {key for value in table.coded(position).values for key in loose_keys(value)} - MISSING


def _without_ids(table: UserTable, columns: Sequence[int], *, keyed: bool) -> list[int]:
    seen = {position: labels for position in columns if (labels := _labels(table, position))}
    users = Counter(label for labels in seen.values() for label in labels)
    return [
        position
        for position in seen
        if not _holds_ids(table, position, seen[position], users, keyed)
    ]


def _holds_ids(
    table: UserTable, position: int, own: set[Key], users: Mapping[Key, int], keyed: bool
) -> bool:
    """Tell whether a column holds ids: values that all differ, and are mostly in no other column.

    Ratings on a fine scale are like that too, so numbers count as ids only in the first column, and
    only if they are whole and rising.
    """
    values = table.coded(position).values
    if len(values) < len(table):
        return False
    if all(isinstance(key, float) for key in own):
        numbers = [key for key in map(key_of, values) if isinstance(key, float)]
        if keyed or position or numbers != sorted(numbers) or any(n % 1 for n in numbers):
            return False
    alone = sum(users[key] == 1 for key in own)
    return alone > max(2, len(own) / 2) or (len(own) >= 10 and len(own) > len(users) - alone)


def _far_out(seen: Mapping[int, set[Key]]) -> list[int]:
    """Return the columns whose numbers lie far outside the range that most columns keep to."""
    ends = np.array([(min(numbers), max(numbers)) for numbers in seen.values()], dtype=float)
    low = np.quantile(ends[:, 0], 0.25, method="higher")
    high = np.quantile(ends[:, 1], 0.75, method="lower")
    room = 2 * max(high - low, 5)
    return [
        position
        for position, (a, b) in zip(seen, ends, strict=True)
        if a < low - room or b > high + room
    ]


def _unrelated(seen: Mapping[int, set[Key]]) -> list[int]:
    """Return the columns that share no label with the largest group of columns that do share some.

    All numbers count as one label here.
    """
    groups: list[tuple[list[int], set[Key]]] = []
    for position, keys in seen.items():
        columns, labels = [position], {0.0 if isinstance(key, float) else key for key in keys}
        for group in [group for group in groups if group[1] & labels]:
            groups.remove(group)
            columns, labels = columns + group[0], labels | group[1]
        groups.append((columns, labels))
    largest = max((columns for columns, _ in groups), key=len)
    return [position for position in seen if position not in largest] if len(largest) > 1 else []


def _check_alike(table: UserTable, used: Sequence[int], remedy: str) -> None:
    """Raise InputError if some columns' values are so unlike the rest that they may not be ratings.

    A single odd column among columns titled as raters gets only a warning.
    """
    seen = {position: _labels(table, position) for position in used}
    numeric = all(isinstance(key, float) for labels in seen.values() for key in labels)
    odd = _far_out(seen) if numeric else _unrelated(seen)
    # A column with a rating or two may differ by chance.
    odd = [position for position in odd if table.coded(position).filled.sum() > 2]
    if len(used) < 3 or not odd:
        return
    if all(names_a_rater(table.titles[position]) for position in used) and len(odd) == 1:
        table.note(odd, "counted as an annotator, but its labels are unlike the others'")
        return
    hint = ""
    if numeric:
        code = as_text(max(seen[odd[0]], key=lambda key: abs(float(key))))
        hint = f"If {code} means no rating, empty those cells. "
    raise table.error(
        f"has columns whose values are unlike those of the rest: {table.short_list(odd)}. "
        f"{hint}{remedy}, or leave one out with {column_option('ignore', table.title(odd[0]))}."
    )


def _check_one_question(table: UserTable, used: Sequence[int]) -> None:
    """Raise InputError if titles such as ana_tone and ana_topic show several questions."""
    words = [words_of(table.titles[position]) for position in used]
    if min(map(len, words)) < 2:
        return
    for cut in (1, -1):
        starts, ends = {tuple(w[:cut]) for w in words}, {tuple(w[cut:]) for w in words}
        if min(len(starts), len(ends)) > 1 and len(starts) * len(ends) == len(used):
            raise table.error(
                f"seems to hold several questions side by side: {table.short_list(used)}. "
                f"{_NAME_THEM}, for one question at a time."
            )
