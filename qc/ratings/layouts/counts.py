"""Reading tables whose cells count ratings: items by labels, or one rater's labels by another's."""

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
    """Read a table with a row for each item and a column per label, whose cells count raters."""
    refuse_roles(table, "counts", "item", "label", "field", "dialogue")
    keys = [position for role in KEYS for position in role_columns(table, role)]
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
        item,
        dialogue,
        field,
        scale=labels,
        named=False,
    )


def read_cross(table: UserTable, raters: Sequence[str] | None) -> Cells:
    """Read a cross table of two raters, whose cells count the items that got each pair of labels.

    One rater's labels run down the first column, and the other's across the header.
    """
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
    """Tell whether a table of numbers has its header's labels down its first column too."""
    if len(table) > len(table.titles) + 2 or "item" in table.given:
        return False
    down = {key_of(value) for value in table.coded(0).values} - {*MISSING, *_MARGINS}
    across = set(map(key_of, table.titles[1:])) - {*MISSING, *_MARGINS}
    every = (_numbers(table.coded(position)) for position in range(1, len(table.titles)))
    return len(down) > 1 and down == across and not any(np.isinf(n).any() for n in every)


def looks_like_counts(table: UserTable, columns: Sequence[int]) -> bool:
    """Tell whether these columns seem to count raters, because each row adds up to about the same.

    Raters' own columns rise and fall together, whereas in counts one column's gain is another's
    loss.
    """
    if not all(
        np.isfinite(np.nan_to_num(_numbers(table.coded(a)), posinf=np.inf)).all() for a in columns
    ):
        return False
    rows = table.rows_with(columns)
    cells = np.column_stack([_numbers(table.coded(position))[rows] for position in columns])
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
    """Return the columns that hold labels' counts, leaving out item names, notes and totals."""
    apart = {*keys, *table.titled(ROLES["item"]), *table.taken}
    rest = [
        position for position, title in enumerate(table.titles) if position not in apart and title
    ]
    used = [position for position in rest if table.keys[position] not in _MARGINS]
    words = [
        position
        for position in used
        if np.isinf(_numbers(table.coded(position))[table.coded(position).filled]).all()
    ]
    words = [
        position
        for position in words
        if any(table.coded(position).values) and (not position or is_remark(table.titles[position]))
    ]
    used = [position for position in used if position not in words]
    if len(used) < 2:
        raise table.error("has fewer than two columns of counts. Give it one for each label.")
    first = _numbers(table.coded(used[0]))
    if not used[0] and not keys and len(first) > 3 and (first[1:] == first[:-1] + 1).all():
        raise table.error(
            f"seems to number its rows in the column {table.title(0)!r}. Add "
            f"{column_option('item', table.title(0))}, or name each column of counts with "
            f"{column_option('label', 'TITLE')}."
        )
    table.note(
        (position for position in rest if position not in used), "not taken for a label's counts"
    )
    return used


def _numbers(coded: Coded) -> Floats:
    """Return a column as numbers, with NaN for an empty cell or a dash, and infinity for words."""
    keys = map(key_of, coded.values)
    values = [k if isinstance(k, float) else np.nan if k in _NOTHING else np.inf for k in keys]
    return np.array(values, dtype=float)[coded.codes]


def _whole(numbers: Floats) -> Floats:
    return np.asarray(np.isfinite(numbers) & (numbers >= 0) & (numbers == np.floor(numbers)))


def _counts(
    table: UserTable, used: Sequence[int], rows: Ints, raters: Sequence[str] | None
) -> Ints:
    """Return the counts as a matrix of rows by columns.

    Raise InputError for a cell that is no count.
    """
    if raters:
        raise table.error("holds counts, so --raters has nobody to choose from.")
    cells = np.column_stack([_numbers(table.coded(position))[rows] for position in used])
    cells[np.isnan(cells)] = 0
    faults = np.argwhere(_whole(cells) == 0)
    if len(faults):
        row, column = faults[0]
        coded, title = table.coded(used[column]), table.title(used[column])
        raise table.error_at(
            rows[row],
            f"{coded.values[coded.codes[rows[row]]]!r:.80} under {title!r} is no count. "
            f"Correct it, or add {column_option('ignore', title)}.",
        )
    if cells.sum() > MAX_RATINGS:
        raise table.error(f"counts over {MAX_RATINGS:,} ratings, which is the limit.")
    return cells.astype(np.intp)
