"""Ratings as arrays of codes: the one input of every agreement statistic."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from schemas.estimates import MAX_GROUPS, Floats, Ints, sum_by

Record = tuple[str, Hashable, str, Hashable]
"""One rating as a tuple: its dialogue id, the item within that dialogue, the rater and
the label.
"""
NO_LABEL = "(none)"
"""The name that is shown for a rating in which no option was chosen."""


@dataclass(frozen=True, eq=False)
class Ratings:
    """One field's ratings as parallel arrays of item, rater and label codes, one entry per rating.

    Every item and rater has at least one rating, and nobody rates an item twice.
    """

    item: Ints
    rater: Ints
    label: Ints
    raters: tuple[str, ...]
    labels: tuple[str, ...]
    """The names of all possible labels in code order, including those that nobody used."""
    positions: Floats | None = None
    """Each label's numeric place on an ordered scale. None if the labels have no order."""
    dialogue: Ints | None = None
    """The code of each item's dialogue, or None if dialogues are not known."""
    dialogues: int = 0
    possible: int | None = None
    """The number of possible labels where `labels` cannot list them all, as for sets of options."""
    sets: tuple[frozenset[str], ...] | None = None
    """For ratings that are sets of options, the options that each label stands for. Else None."""
    options: tuple[str, ...] = ()
    named: bool = True
    """Whether it is known who gave each rating. It is False for a table of counts."""

    @cached_property
    def size(self) -> Floats:
        """The number of ratings of each item."""
        return sum_by(self.item, None, 0)

    @cached_property
    def shared(self) -> Floats:
        """For each item, 1 if it has two or more ratings, and otherwise 0."""
        return (self.size > 1).astype(float)

    @cached_property
    def counts(self) -> Any:
        """A sparse matrix of how often each item (row) was given each label (column)."""
        shape = (len(self.size), len(self.labels))
        return csr_array((np.ones(len(self.item)), (self.item, self.label)), shape=shape)

    @cached_property
    def group(self) -> Ints:
        """For each item, the group with which the jackknife leaves it out: by dialogue,
        if known.
        """
        return (np.arange(len(self.size)) if self.dialogue is None else self.dialogue) % MAX_GROUPS

    @property
    def groups(self) -> int:
        """The number of groups that the jackknife leaves out in turn."""
        return min(self.dialogues or len(self.size), MAX_GROUPS)

    @cached_property
    def shared_groups(self) -> int:
        """The number of jackknife groups that have an item with two or more ratings."""
        return int(np.count_nonzero(sum_by(self.group, self.shared, self.groups)))

    def clashes(self) -> Iterator[tuple[Ints, Ints, Ints, Floats]]:
        """Yield all disagreements as batches of arrays: item, two labels, and the pairs who gave
        them.
        """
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
        """Return the ratings that a mask or an index selects, with items and raters renumbered."""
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
        """Return the ratings without those of the named raters."""
        return self.keep(np.array([name not in raters for name in self.raters], bool)[self.rater])

    def of_shared_items(self) -> "Ratings":
        """Return the ratings of the items that have two or more ratings."""
        return self if self.shared.all() else self.keep(self.size[self.item] > 1)

    def presence(self, option: str) -> "Ratings":
        """Return, for each of the ratings, whether one option is absent from it or present."""
        members: Sequence[Collection[str]] = self.sets or [(label,) for label in self.labels]
        held = np.array([option in each for each in members], dtype=np.intp)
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
        """Return the same ratings marked as sets, where label code n stands for the options
        `sets[n]`.
        """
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
    """Return the distinct codes in an array, and the array renumbered from 0 without gaps."""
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
    """Turn (dialogue, item, rater, label) records into coded `Ratings`.

    `scale` lists the possible labels, which must be numbers if `ordered`. Give the same `dialogues`
    to ratings that are to be pooled, so that their codes match.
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
    """Turn records whose label is a collection of options into coded `Ratings` of sets."""
    rows = [(*record[:3], tuple(o for o in options if o in record[3])) for record in records]
    sets = sorted({row[3] for row in rows})
    return code_ratings(rows, sets).as_sets(sets, options, empty_allowed=empty_allowed)
