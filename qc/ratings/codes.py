"""Turning a ratings table's cells into the arrays of numbers that the agreement statistics take."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from annotate.output.phrases import short_list
from qc.ratings.labels import Key, LabelScale, doubt_about, found_scale, key_of, missing_keys
from qc.ratings.layouts.cells import Cells
from qc.ratings.sets import split_cells
from qc.ratings.spellings import Uses, check_labels
from qc.ratings.user_table import Coded, UserTable, printable
from qc.stats.ratings import Ratings, compact
from schemas.errors import InputError, Notice
from schemas.estimates import Ints

MAX_FIELDS = 500
MAX_SETS = 3_000


@dataclass(frozen=True)
class Labelled:
    """The labels found in one field's cells, as numbers, with the scale that they belong to."""

    rated: Ints
    """The positions, among the field's cells, of the cells that hold a rating."""
    label: Ints
    """Each rating's label as an index into `scale`, or into `sets` if cells hold several labels."""
    scale: LabelScale
    sets: list[frozenset[str]] | None


@dataclass(frozen=True)
class TableField:
    """One field's ratings, with the means to trace each back to its row, item and dialogue."""

    ratings: Ratings
    declared: bool
    """Whether the user listed the possible labels, with `--categories`."""
    numeric: bool
    """Whether every label is a different number."""
    _numbers: Any
    """The number that messages give each row: that in the file, or the DataFrame's index."""
    _cells: Cells
    _places: Ints

    @property
    def has_listed_words(self) -> bool:
        """Whether the labels are words whose only order is that of `--categories`."""
        return self.declared and self.ratings.positions is not None and not self.numeric

    @cached_property
    def texts(self) -> list[str] | None:
        """Each item's words, in the order of `items`. None if the table has no `text` column."""
        if self._cells.text is None:
            return None
        written = self._cells.text.take(self.row)
        items, codes = self.ratings.item[written.filled], written.codes[written.filled]
        found = dict(zip(items[::-1].tolist(), codes[::-1].tolist(), strict=True))
        return [written.values[found[n]] if n in found else "" for n in range(len(self.items))]

    @cached_property
    def comments(self) -> dict[int, list[tuple[str, str]]]:
        """The table's comments by item number, each as its author and its text.

        The author is "" where a row holds several people's ratings.
        """
        if self._cells.comment is None:
            return {}
        written = self._cells.comment.take(self.row)
        raters = np.unique(np.column_stack([self._cells.row, self._cells.rater.codes]), axis=0)
        alone = np.bincount(raters[:, 0]) == 1
        found: dict[int, list[tuple[str, str]]] = {}
        for place in np.flatnonzero(written.filled):
            named = self.ratings.named and alone[self.row[place]]
            author = self.ratings.raters[self.ratings.rater[place]] if named else ""
            comment = (author, written.values[written.codes[place]])
            if comment not in (own := found.setdefault(int(self.ratings.item[place]), [])):
                own.append(comment)
        return found

    @property
    def row(self) -> Ints:
        """The position in the table of the row that each rating came from."""
        return self._cells.row[self._places]

    @cached_property
    def items(self) -> list[str]:
        """The name of each rated item, in the order of the items' numbers in `ratings`."""
        if self._cells.item is None:
            return [f"row {row}" for row in self._numbers[self.row[self._first]]]
        return self._names(self._cells.item)

    @cached_property
    def dialogues(self) -> list[str] | None:
        """The name of each item's dialogue, in the order of `items`.

        None if the table names none.
        """
        return self._names(self._cells.dialogue) if self._cells.dialogue else None

    @cached_property
    def _first(self) -> Ints:
        return np.unique(self.ratings.item, return_index=True)[1]

    def _names(self, coded: Coded) -> list[str]:
        return [coded.values[code] for code in coded.codes[self._places[self._first]]]


def by_field(table: UserTable, field: Coded | None, size: int) -> Iterator[tuple[str, str, Ints]]:
    """Yield each field's name, its description for messages, and the positions of its cells.

    A table with no field column has one field, called `label`.
    """
    if field is None:
        yield "label", table.where, np.arange(size)
        return
    if len(field.values) > MAX_FIELDS:
        raise table.error(f"has over {MAX_FIELDS} fields. Check the field column.")
    ends = np.cumsum(np.bincount(field.codes, minlength=len(field.values)))[:-1]
    places = np.split(np.argsort(field.codes, kind="stable"), ends)
    for name, own in zip(field.values, places, strict=True):
        yield name, f"{table.where}, field {name}", own


def read_labels(
    table: UserTable,
    where: str,
    label: Coded,
    row: Ints,
    declared: LabelScale | None,
    separator: str | None,
    also: Sequence[str] = (),
    rater: Ints | None = None,
) -> Labelled | None:
    """Read one field's cells as labels on a scale, or return None if no cell holds a label.

    `also` lists labels that belong to the scale even if nobody used them, and `rater` says who
    filled each cell. Raise InputError for a label that is not on the `declared` scale or, without
    one, for a spelling that could mean two things.
    """
    used, raw = compact(label.codes)
    texts = [label.values[n] for n in used]
    parts = split_cells(texts, separator, declared, where)
    parts = [list(map(printable, each)) for each in parts]
    key_in = declared.key_of if declared else key_of
    spellings = {key_in(p): p for each in [list(map(printable, also)), *parts[::-1]] for p in each}
    missing = missing_keys(set(spellings), declared)
    if not declared:
        check_labels(where, _uses(parts, raw, rater), missing)
    if marks := sorted(spellings[key] for key in missing if key != ""):
        reason = f"read as no rating: {short_list(marks)}. --categories can make one a label"
        table.notices.append(Notice(where, reason))
    keys = [frozenset(map(key_in, each)) - missing for each in parts]
    # An empty list is an answer, that no label applies. An empty cell is none.
    given = np.array([bool(own) or not each for own, each in zip(keys, parts, strict=True)], bool)
    if not any(keys):
        return None
    scale = declared or found_scale({k: s for k, s in spellings.items() if k not in missing}, where)
    places: dict[Key, int] = {key: n for n, key in enumerate(scale.keys)}
    for code, own in enumerate(keys):
        if unknown := own - places.keys():
            key = next(iter(unknown))
            raise InputError(
                f"{where}, row {table.frame.index[row[np.argmax(raw == code)]]}: "
                f"{spellings[key]!r:.80} is not one of {short_list(scale.names)}. Correct it, "
                "empty the cell if it means no rating, or add it to --categories."
            )
    several = any(len(own) != 1 for own, rated in zip(keys, given, strict=True) if rated)
    if not declared and not several and (doubt := doubt_about(scale)):
        table.notices.append(Notice(where, doubt))
    chosen = [tuple(sorted(places[key] for key in own)) for own in keys]
    rated = np.flatnonzero(given[raw])
    if not several:
        codes = np.array([own[0] if own else 0 for own in chosen], dtype=np.intp)
        return Labelled(rated, codes[raw[rated]], scale, None)
    order = sorted({own for own, kept in zip(chosen, given, strict=True) if kept})
    if len(order) > MAX_SETS:
        raise InputError(
            f"{where} has {len(order):,} different sets, over the limit of {MAX_SETS:,}. "
            "Give each label a field of its own, with yes or no."
        )
    number = {own: n for n, own in enumerate(order)}
    codes = np.array([number.get(own, 0) for own in chosen], dtype=np.intp)
    sets = [frozenset(scale.names[n] for n in own) for own in order]
    return Labelled(rated, codes[raw[rated]], scale, sets)


def _uses(parts: Sequence[Sequence[str]], cell: Ints, rater: Ints | None) -> Uses:
    """Count how often each rater gave each spelling, where `cell` holds indices into `parts`."""
    given = cell if rater is None else rater * len(parts) + cell
    codes, counts = np.unique(given, return_counts=True)
    uses: dict[str, Counter[int]] = defaultdict(Counter)
    for code, count in zip(codes.tolist(), counts.tolist(), strict=True):
        who, index = divmod(code, len(parts))
        for part in parts[index]:
            uses[part][who] += count
    return uses


def code_field(
    table: UserTable, where: str, cells: Cells, own: Ints, read: Labelled, *, declared: bool
) -> TableField:
    """Return one field's ratings, with its items, raters and dialogues numbered from 0.

    `own` gives the positions of the field's cells among all `cells`.
    """
    places, label = own[read.rated], read.label
    key = cells.row[places]
    if cells.item is not None:
        key = cells.item.codes[places]
        if cells.dialogue:
            key = cells.dialogue.codes[places] * len(cells.item.values) + key
            key = np.unique(key, return_inverse=True)[1]
        first = _without_repeats(table, where, cells, places, key, label)
        places, key, label = places[first], key[first], label[first]
    items, item = compact(key)
    raters, rater = compact(cells.rater.codes[places])
    dialogue, dialogues = None, 0
    if cells.dialogue:
        known, codes = compact(cells.dialogue.codes[places])
        dialogue, dialogues = np.zeros(len(items), dtype=np.intp), len(known)
        dialogue[item] = codes
    ratings = Ratings(
        item,
        rater,
        label,
        tuple(cells.rater.values[n] for n in raters),
        read.scale.names,
        read.scale.positions,
        dialogue,
        dialogues,
        named=cells.named,
    )
    if read.sets is not None:
        empty = frozenset() in read.sets
        ratings = ratings.as_sets(read.sets, read.scale.names, empty_allowed=empty)
    return TableField(ratings, declared, read.scale.numeric, table.frame.index, cells, places)


def _without_repeats(
    table: UserTable, where: str, cells: Cells, places: Ints, item: Ints, label: Ints
) -> Ints:
    """Return the positions of the ratings to keep: each rater's first for each item.

    Raise InputError if a rater gave one item two different labels.
    """
    rater, row, numbers = cells.rater.codes[places], cells.row[places], table.frame.index
    key = item * len(cells.rater.values) + rater
    _, first, inverse = np.unique(key, return_index=True, return_inverse=True)
    original = first[inverse]
    if len(clashes := np.flatnonzero(label != label[original])):
        position = clashes[0]
        raise InputError(
            f"{where}, rows {numbers[row[original[position]]]} and {numbers[row[position]]}: "
            f"{cells.rater.values[rater[position]]} gives one item two different labels. "
            "Keep one, or tell them apart with --column TITLE=field or --column TITLE=dialogue."
        )
    if len(repeats := np.flatnonzero(original != np.arange(len(key)))):
        start = numbers[row[repeats].min()]
        reason = f"{len(repeats):,} repeated ratings, from row {start} on, were counted once"
        table.notices.append(Notice(where, reason))
    return first
