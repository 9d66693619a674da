"""Tables whose cells count ratings: items by labels, or one rater's labels by another's."""

from collections.abc import Sequence

import numpy as np

from qc.ratings.columns import ROLES, is_remark
from qc.ratings.labels import MISSING, key_of
from qc.ratings.layouts.cells import KEYS, Cells, by_column, keyed, refuse_roles, role_columns
from qc.ratings.user_table import Coded, UserTable, column_option
from schemas.estimates import Floats, Ints

MAX_RATINGS = 10_000_000
MAX_RATERS = 10_000
_NOTHING = ("", "-", "–", "—", ".")
_MARGINS = ("all", "total", "totals", "sum")


def read_counts(table: UserTable, raters: Sequence[str] | None) -> Cells:
    """A column for each label, with how many raters gave it to the row's item."""
    refuse_roles(table, "counts", "item", "label", "field", "dialogue")
    keys = [at for role in KEYS for at in role_columns(table, role)]
    used = table.given.get("label") or _label_columns(table, keys)
    rows = table.rows_with(used)
    counts = _counts(table, used, rows, raters)
    sizes = counts.sum(axis=1)
    if sizes.max(initial=0) > MAX_RATERS:
        text = f"its counts add up to over {MAX_RATERS:,} raters. Check that all are counts."
        raise table.error_at(rows[np.argmax(sizes)], text)
    place = np.repeat(np.arange(len(rows)), sizes)
    rater = np.arange(len(place)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    labels = by_column(table, used, rows[:0]).values
    label = np.repeat(np.tile(np.arange(len(used)), len(rows)), counts.ravel())
    item, dialogue, field = (keyed(table, role, rows[place]) for role in KEYS)
    return Cells(
        rows[place],
        Coded(rater, [f"rating {n + 1}" for n in range(sizes.max(initial=0))]),
        Coded(label, labels),
        *(item, dialogue, field),
        scale=labels,
        named=False,
    )


def read_cross(table: UserTable, raters: Sequence[str] | None) -> Cells:
    """One rater's labels down the first column, and the other's across the header."""
    refuse_roles(table, "cross")
    used = _label_columns(table, [0])
    rows = table.rows_with(used)
    down = table.key([0], "label", rows)
    kept = np.array([str(key_of(value)) not in _MARGINS for value in down.values])[down.codes]
    rows, down = rows[kept], down.take(kept)
    across = by_column(table, used, rows[:0]).values
    listed = [down.values[code] for code in down.codes]
    side, top = set(map(key_of, listed)), set(map(key_of, across))
    # A label that one rater never gave may lack its row or column.
    if not (side <= top or top <= side):
        odd = next(label for label in listed if key_of(label) not in top)
        raise table.error(
            f"is no cross table: its first column and its header must list the same labels, and "
            f"{odd!r:.80} has no column. Spell them alike, or add a column of zeros."
        )
    cell = np.repeat(np.arange(len(rows) * len(used)), _counts(table, used, rows, raters).ravel())
    place, column = np.divmod(cell, len(used))
    number = np.arange(len(cell))
    return Cells(
        np.tile(rows[place], 2),
        Coded(np.repeat([0, 1], len(cell)), ["rows", "columns"]),
        Coded(np.concatenate([place, column + len(listed)]), [*listed, *across]),
        item=Coded(np.tile(number, 2), list(map(str, (number + 1).tolist()))),
        scale=[*listed, *across],
    )


def looks_like_cross(table: UserTable) -> bool:
    if len(table) > len(table.titles) + 2 or "item" in table.given:
        return False
    down = {key_of(value) for value in table.coded(0).values} - {*MISSING, *_MARGINS}
    across = set(map(key_of, table.titles[1:])) - {*MISSING, *_MARGINS}
    every = (_numbers(table.coded(at)) for at in range(1, len(table.titles)))
    return len(down) > 1 and down == across and not any(np.isinf(n).any() for n in every)


def looks_like_counts(table: UserTable, columns: Sequence[int]) -> bool:
    """Raters' columns rise and fall together. In counts, what one column gains another loses."""
    if not all(
        np.isfinite(np.nan_to_num(_numbers(table.coded(a)), posinf=np.inf)).all() for a in columns
    ):
        return False
    rows = table.rows_with(columns)
    cells = np.column_stack([_numbers(table.coded(at))[rows] for at in columns])
    counts = np.nan_to_num(cells)
    sums, spread = counts.sum(axis=1), counts.var(axis=0).sum() if len(rows) else 0
    if len(rows) < 2 or not spread or sums.max() < 2 or not _whole(counts).all():
        return False
    if np.isnan(cells).any():  # Empty cells for zeros, or else raters who skipped items.
        return bool(sums.var() == 0 and np.ptp((counts > 0).sum(axis=1)) > 0)
    if counts.min() > 0 or counts.max() < 2:
        return bool(sums.var() == 0 and len(rows) > 3)
    return bool(sums.var() / spread < (0.6 if len(rows) >= 30 else 0.25))


def _label_columns(table: UserTable, keys: Sequence[int]) -> list[int]:
    """A first column that has no title, or holds words, names the items."""
    apart = {*keys, *table.titled(ROLES["item"]), *table.taken}
    rest = [at for at, title in enumerate(table.titles) if at not in apart and title]
    used = [at for at in rest if table.keys[at] not in _MARGINS]
    words = [at for at in used if np.isinf(_numbers(table.coded(at))[table.coded(at).filled]).all()]
    words = [
        at
        for at in words
        if any(table.coded(at).values) and (not at or is_remark(table.titles[at]))
    ]
    used = [at for at in used if at not in words]
    if len(used) < 2:
        raise table.error("has fewer than two columns of counts. Give it one for each label.")
    first = _numbers(table.coded(used[0]))
    if not used[0] and not keys and len(first) > 3 and (first[1:] == first[:-1] + 1).all():
        raise table.error(
            f"seems to number its rows in the column {table.title(0)!r}. Add "
            f"{column_option('item', table.title(0))}, or name each column of counts with "
            f"{column_option('label', 'TITLE')}."
        )
    table.note((at for at in rest if at not in used), "not taken for a label's counts")
    return used


def _numbers(coded: Coded) -> Floats:
    """NaN for a cell that is empty or a dash, and infinity for words."""
    keys = map(key_of, coded.values)
    values = [k if isinstance(k, float) else np.nan if k in _NOTHING else np.inf for k in keys]
    return np.array(values, dtype=float)[coded.codes]


def _whole(numbers: Floats) -> Floats:
    return np.asarray(np.isfinite(numbers) & (numbers >= 0) & (numbers == np.floor(numbers)))


def _counts(
    table: UserTable, used: Sequence[int], rows: Ints, raters: Sequence[str] | None
) -> Ints:
    if raters:
        raise table.error("holds counts, so --raters has nobody to choose from.")
    cells = np.column_stack([_numbers(table.coded(at))[rows] for at in used])
    cells[np.isnan(cells)] = 0
    for row, column in np.argwhere(_whole(cells) == 0)[:1]:
        coded, title = table.coded(used[column]), table.title(used[column])
        raise table.error_at(
            rows[row],
            f"{coded.values[coded.codes[rows[row]]]!r:.80} under {title!r} is no count. "
            f"Correct it, or add {column_option('ignore', title)}.",
        )
    if cells.sum() > MAX_RATINGS:
        raise table.error(f"counts over {MAX_RATINGS:,} ratings, which is the limit.")
    return cells.astype(np.intp)
