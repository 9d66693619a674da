"""Comparing each rater with a group of peers, on the items that they share.

The peers are the raters in the comparison group, other than the rater in question. Nothing here
lists pairs of ratings, so the cost follows the number of ratings, however many raters there are.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from qc.stats import distances
from qc.stats.ratings import Ratings
from schemas.estimates import Floats, Ints, sum_by

Mask = NDArray[np.bool_]
_LEAST_OTHER_WORK = 5
"""How many items a partner must share with third people for that work to count."""


@dataclass(frozen=True)
class Means:
    """One mean for each rater, with its standard error. Both are NaN where they are unknown."""

    value: Floats
    se: Floats
    items: Floats
    dialogues: Floats


@dataclass(frozen=True)
class Shortfall:
    """Each rater's agreement with their peers, and how far it lies below the peers' own.

    Agreement is 1 at best and 0 at the group's chance level. It is not Krippendorff's alpha, which
    `alphas` gives.
    """

    own: Floats
    gap: Means


@dataclass(frozen=True)
class Alphas:
    """Krippendorff's alpha between one rater and their peers, and among those peers."""

    items: int
    """How many of the rater's items a peer rated too."""
    with_peers: float | None
    """Alpha over all pairs of the rater's and a peer's answer to one item, each pair a unit."""
    among_peers: float | None
    """The peers' alpha on the rater's items. None if no two of them share one."""


@dataclass(frozen=True)
class Meetings:
    """For each rating of a field, how it relates to the peers' ratings of the same item."""

    peers: Floats
    """How many peers rated the item."""
    apart: Floats
    """The rating's mean distance from theirs."""
    between: Floats
    """The mean distance between two of theirs, where there are two."""
    partner: Ints
    """The peer's code, where there is exactly one."""


class Panel:
    """One field's ratings, prepared for comparing its raters with one group after another.

    Args:
        parts: The field's ratings, or those of each item of a scale over the same dialogues.
        level: The kind of distance between labels: nominal, ordinal, interval or masi.
    """

    def __init__(self, parts: Sequence[Ratings], level: str) -> None:
        self.parts, self.level = parts, level
        self.names = sorted({name for part in parts for name in part.raters})
        codes = {name: code for code, name in enumerate(self.names)}
        self._raters = [
            np.array([codes[name] for name in part.raters], dtype=np.intp)[part.rater]
            for part in parts
        ]
        self._tables = [distances.of_alpha(part)[level] for part in parts]
        self.rater = np.concatenate(self._raters)

    def members(self, left_out: Collection[str]) -> Mask:
        """Return, for each of `names`, whether that rater is in the comparison group."""
        return np.array([name not in left_out for name in self.names], dtype=bool)

    def meetings(self, group: Mask) -> Meetings:
        """Return, for every rating, how far it is from the group's other ratings of its item."""
        columns = []
        for part, rater, table in zip(self.parts, self._raters, self._tables, strict=True):
            inside, items = group[rater], len(part.size)
            sums = _summed_distances(part, _counts(part, inside), table)
            peers = sum_by(part.item, inside, items)[part.item] - inside
            between = sum_by(part.item, sums * inside, items)[part.item] - 2 * sums * inside
            partner = sum_by(part.item, rater * inside, items)[part.item] - rater * inside
            pairs = np.maximum(peers * (peers - 1), 1)
            columns.append((peers, sums / np.maximum(peers, 1), between / pairs, partner))
        peers, apart, between, partner = map(np.concatenate, zip(*columns, strict=True))
        return Meetings(peers, apart, between, partner.astype(np.intp))

    def chance(self, group: Mask) -> float:
        """Return the mean distance between two of the group's answers, drawn at random, or NaN."""
        total = 0.0
        for part, rater, table in zip(self.parts, self._raters, self._tables, strict=True):
            uses = sum_by(part.label, group[rater] * part.shared[part.item], len(table))
            total += float(uses @ table @ uses) / max(uses.sum(), 1) ** 2
        return total / len(self.parts) or np.nan

    def on_same_items(self, met: Meetings, chance: float) -> Shortfall:
        """Compare each rater with their peers on the items that two or more peers rated too.

        An item's difficulty is the same on both sides, so equally skilled people have no gap.
        """
        used = met.peers > 1
        own = 1 - self.means(met.apart / chance, used).value
        return Shortfall(own, self.means((met.apart - met.between) / chance, used))

    def through_partners(self, met: Meetings, chance: float, group: Mask) -> tuple[Shortfall, Ints]:
        """Compare each rater's two-person work with the work of the same partners without them.

        The two sides are different items. Also return how many such partners each rater has.
        """
        used, size = met.peers == 1, len(self.names)
        own = self.means(met.apart / chance, used)
        pairs, index = np.unique(self.rater[used] * size + met.partner[used], return_inverse=True)
        rater, partner = np.divmod(pairs, size)
        together = sum_by(index, None, len(pairs)) / len(self.parts)
        apart = sum_by(index, met.apart[used] / chance, len(pairs)) / len(self.parts)
        # A partner's own figures hold their work with the rater only if the rater is in the group.
        rest = own.items[partner] - together * group[rater]
        total = (own.value * own.items)[partner] - apart * group[rater]
        known = (rest >= _LEAST_OTHER_WORK) & np.isfinite(own.se[partner])
        rater, weight = rater[known], together[known]
        weight = weight / sum_by(rater, weight, size)[rater]
        level = sum_by(rater, weight * total[known] / rest[known], size)
        # Partners' errors are added as if they moved together, since they may share their items.
        level_se = sum_by(rater, weight * own.se[partner[known]], size)
        partners = np.bincount(rater, minlength=size)
        gap = np.where(partners > 0, own.value - level, np.nan)
        found = Means(gap, np.hypot(own.se, level_se), own.items, own.dialogues)
        return Shortfall(1 - own.value, found), partners

    def departures(self, group: Mask) -> tuple[Floats, Floats, Mask]:
        """Compare every rating, and the peers' ratings of its item, with its rater's usual answer.

        Return whether the rating is another answer than the usual one, the share of the peers'
        ratings that are, and whether the item has any peer.
        """
        columns = []
        for part, rater in zip(self.parts, self._raters, strict=True):
            inside, shape = group[rater], (len(self.names), len(part.labels))
            uses = csr_array((np.ones(len(rater)), (rater, part.label)), shape=shape)
            usual = np.asarray(uses.argmax(axis=1)).ravel()[rater]
            other = part.label != usual
            peers = sum_by(part.item, inside, len(part.size))[part.item] - inside
            same = _counts(part, inside)[part.item, usual] - (inside & ~other)
            columns.append((other.astype(float), 1 - same / np.maximum(peers, 1), peers > 0))
        own, theirs, shared = map(np.concatenate, zip(*columns, strict=True))
        return own, theirs, shared

    def means(self, values: Floats, used: Mask) -> Means:
        """Return each rater's mean of a value over their `used` ratings, jackknifed by dialogue."""
        size, (owner, cell) = len(self.names), self._cells
        counts = sum_by(cell[used], None, len(owner))
        sums = sum_by(cell[used], values[used], len(owner))
        owner, sums, counts = owner[counts > 0], sums[counts > 0], counts[counts > 0]
        total, count, units = (sum_by(owner, each, size) for each in (sums, counts, None))
        with np.errstate(divide="ignore", invalid="ignore"):
            left_out = (total[owner] - sums) / (count[owner] - counts)
            centre = sum_by(owner, left_out, size) / units
            variance = sum_by(owner, (left_out - centre[owner]) ** 2, size) * (units - 1) / units
            mean, items = total / count, count / len(self.parts)
            squares = sum_by(self.rater[used], values[used] ** 2, size)
            # A few dialogues can be alike by luck, so single ratings set a floor on the doubt.
            floor = np.maximum((squares / count - mean**2) / count, 1 / items**2)
            return Means(mean, np.sqrt(np.maximum(variance, floor)), items, units)

    def alphas(self, name: str, group: Mask) -> Alphas:
        """Return Krippendorff's alpha between a rater and their peers, and among the peers."""
        code, items = self.names.index(name), 0
        with_peers, among_peers = np.zeros(2), np.zeros(2)
        for part, rater, table in zip(self.parts, self._raters, self._tables, strict=True):
            own = rater == code
            theirs = _counts(part, group[rater] & ~own)[part.item[own]]
            sizes = np.asarray(theirs.sum(axis=1))
            items = max(items, int(np.count_nonzero(sizes)))
            given = (np.ones(len(sizes)), (part.label[own], np.arange(len(sizes))))
            pairs = csr_array(given, shape=(len(table), len(sizes))) @ theirs
            uses = pairs.sum(axis=0) + pairs.sum(axis=1)
            with_peers += self._disagreement(2 * pairs, uses, table)
            weight = (sizes > 1) / np.maximum(sizes - 1, 1)
            pairs = theirs.T @ csr_array(theirs.multiply(weight[:, None]))
            among_peers += self._disagreement(pairs, theirs.T @ (sizes > 1), table)
        return Alphas(items, _alpha(with_peers), _alpha(among_peers))

    def _disagreement(self, coincidences: Any, uses: Floats, table: Floats) -> Floats:
        """Return alpha's observed and expected disagreement, from coincidences and label counts."""
        if (total := uses.sum()) < 2:
            return np.zeros(2)
        table = distances.krippendorff_ordinal(uses) if self.level == "ordinal" else table
        observed = coincidences.multiply(table).sum() / total
        return np.array([observed, uses @ table @ uses / (total * (total - 1))])

    @cached_property
    def _cells(self) -> tuple[Ints, Ints]:
        """The rater of each (rater, dialogue) that occurs, and each rating's number among those."""
        dialogue = np.concatenate([part.group[part.item] for part in self.parts])
        width = int(dialogue.max(initial=0)) + 1
        cells, index = np.unique(self.rater * width + dialogue, return_inverse=True)
        return cells // width, index


def _alpha(disagreement: Floats) -> float | None:
    """Return alpha from observed and expected disagreement, or None if nothing varies."""
    observed, expected = disagreement
    return float(1 - observed / expected) if expected > 0 else None


def _counts(ratings: Ratings, wanted: Mask) -> Any:
    """Return a sparse matrix of how often the wanted ratings give each item each label."""
    places = ratings.item[wanted], ratings.label[wanted]
    shape = len(ratings.size), len(ratings.labels)
    return csr_array((np.ones(len(places[0])), places), shape=shape)


def _summed_distances(ratings: Ratings, counts: Any, table: Floats) -> Floats:
    """Return each rating's summed distance from the ratings of its item that `counts` holds."""
    sums = np.zeros(len(ratings.item))
    place, end = counts.indptr[ratings.item], counts.indptr[ratings.item + 1]
    live = np.flatnonzero(place < end)
    while len(live):
        index = place[live]
        sums[live] += counts.data[index] * table[ratings.label[live], counts.indices[index]]
        place[live] += 1
        live = live[place[live] < end[live]]
    return sums


def distance_to_peers(ratings: Ratings, table: Floats, inside: Mask) -> tuple[Floats, Mask]:
    """Return each rating's mean distance from its item's other ratings that are `inside` a group.

    Also return whether the item has any such rating.
    """
    peers = sum_by(ratings.item, inside, len(ratings.size))[ratings.item] - inside
    sums = _summed_distances(ratings, _counts(ratings, inside), table)
    return sums / np.maximum(peers, 1), peers > 0
