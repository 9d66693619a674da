"""Ratings as arrays of codes: the one input of every agreement statistic."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from schemas.estimates import MAX_GROUPS, Floats, Ints, sum_by

Record = tuple[str, Hashable, str, Hashable]
"""Dialogue, item within it, rater and label."""
NO_LABEL = "(none)"
"""The name of the empty set."""


@dataclass(frozen=True, eq=False)
class Ratings:
    """One entry for each rating. Every item and rater has one, and nobody rates an item twice."""

    item: Ints
    rater: Ints
    label: Ints
    raters: tuple[str, ...]
    labels: tuple[str, ...]
    """The whole scale, with the labels that nobody used."""
    positions: Floats | None = None
    """Where the labels lie on a line. None if they have no order."""
    dialogue: Ints | None = None
    """For each item, where that is known."""
    dialogues: int = 0
    possible: int | None = None
    """The size of the scale, where it is too large to list."""
    sets: tuple[frozenset[str], ...] | None = None
    """What each label consists of, where a rating is a set of `options`."""
    options: tuple[str, ...] = ()
    named: bool = True
    """False for a table of counts, whose raters are only places in a row."""

    @cached_property
    def size(self) -> Floats:
        """How many ratings each item has."""
        return sum_by(self.item, None, 0)

    @cached_property
    def shared(self) -> Floats:
        """1 for an item with two or more ratings, else 0."""
        return (self.size > 1).astype(float)

    @cached_property
    def counts(self) -> Any:
        """Items by labels. Sparse, so that a long scale costs no more than a short one."""
        shape = (len(self.size), len(self.labels))
        return csr_array((np.ones(len(self.item)), (self.item, self.label)), shape=shape)

    @cached_property
    def group(self) -> Ints:
        """Each item's jackknife group: its dialogue, or the item alone."""
        return (np.arange(len(self.size)) if self.dialogue is None else self.dialogue) % MAX_GROUPS

    @property
    def groups(self) -> int:
        return min(self.dialogues or len(self.size), MAX_GROUPS)

    @cached_property
    def shared_groups(self) -> int:
        return int(np.count_nonzero(sum_by(self.group, self.shared, self.groups)))

    def clashes(self) -> Iterator[tuple[Ints, Ints, Ints, Floats]]:
        """In batches: an item, two different labels, and how many pairs of raters gave them."""
        counts = self.counts
        distinct = np.diff(counts.indptr)
        item = np.repeat(np.arange(len(distinct)), distinct)
        after = np.repeat(counts.indptr[1:], distinct) - np.arange(len(item)) - 1
        first, step = np.flatnonzero(after), 1
        while len(first):
            pairs = counts.data[first] * counts.data[first + step]
            yield item[first], counts.indices[first], counts.indices[first + step], pairs
            step += 1
            first = first[after[first] >= step]

    def keep(self, wanted: Any) -> "Ratings":
        """The ratings that a mask or an index selects."""
        items, item = compact(self.item[wanted])
        raters, rater = compact(self.rater[wanted])
        return replace(
            self,
            item=item,
            rater=rater,
            label=self.label[wanted],
            raters=tuple(self.raters[r] for r in raters),
            dialogue=None if self.dialogue is None else self.dialogue[items],
        )

    def without(self, raters: Collection[str]) -> "Ratings":
        return self.keep(np.array([name not in raters for name in self.raters], bool)[self.rater])

    def presence(self, option: str) -> "Ratings":
        """Of sets: whether each rating holds the option."""
        held = np.array([option in each for each in self.sets or ()], dtype=np.intp)
        return Ratings(
            self.item,
            self.rater,
            held[self.label],
            self.raters,
            ("absent", "present"),
            dialogue=self.dialogue,
            dialogues=self.dialogues,
            named=self.named,
        )

    def as_sets(
        self, sets: Sequence[Collection[str]], options: Sequence[str], *, empty_allowed: bool
    ) -> "Ratings":
        """The same ratings, where each label stands for the set at its place."""
        return replace(
            self,
            labels=tuple(" + ".join(o for o in options if o in each) or NO_LABEL for each in sets),
            positions=None,
            # The count overflows a float long after it has ceased to matter.
            possible=2 ** min(len(options), 60) - (not empty_allowed),
            sets=tuple(map(frozenset, sets)),
            options=tuple(options),
        )


def compact(codes: Ints) -> tuple[Ints, Ints]:
    """The codes that occur, and the input renumbered without gaps."""
    occurs = np.bincount(codes) > 0
    return np.flatnonzero(occurs), codes if occurs.all() else (np.cumsum(occurs) - 1)[codes]


def code_ratings(
    records: Iterable[Record],
    scale: Sequence[Hashable],
    *,
    names: Sequence[str] | None = None,
    ordered: bool = False,
    dialogues: Iterable[str] | None = None,
    possible: int | None = None,
) -> Ratings:
    """Ratings from records. An ordered scale consists of numbers.

    Give the same `dialogues` to ratings that are to be pooled, so that their codes match.
    """
    rows = list(records)
    known = {d: n for n, d in enumerate(sorted(set(dialogues or (row[0] for row in rows))))}
    raters = {name: n for n, name in enumerate(sorted({row[2] for row in rows}))}
    labels = {label: n for n, label in enumerate(scale)}
    items: dict[tuple[str, Hashable], int] = {}
    return Ratings(
        item=np.array([items.setdefault(row[:2], len(items)) for row in rows], dtype=np.intp),
        rater=np.array([raters[row[2]] for row in rows], dtype=np.intp),
        label=np.array([labels[row[3]] for row in rows], dtype=np.intp),
        raters=tuple(raters),
        labels=tuple(names or map(str, scale)),
        positions=np.array(scale, dtype=float) if ordered else None,
        dialogue=np.array([known[dialogue] for dialogue, _ in items], dtype=np.intp),
        dialogues=len(known),
        possible=possible,
    )


def code_sets(
    records: Iterable[tuple[str, Hashable, str, Collection[str]]],
    options: Sequence[str],
    *,
    empty_allowed: bool = False,
) -> Ratings:
    """Ratings from records whose label is any collection of the options."""
    rows = [(*record[:3], tuple(o for o in options if o in record[3])) for record in records]
    sets = sorted({row[3] for row in rows})
    return code_ratings(rows, sets).as_sets(sets, options, empty_allowed=empty_allowed)
