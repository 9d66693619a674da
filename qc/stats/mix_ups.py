"""Pairs of labels that people cannot tell apart.

The commonest mix-up is no finding, since every study has one. A pair is named only where it takes
clearly more of the disagreements than careless slips would give it.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from qc.stats.intervals import corrected_interval
from qc.stats.ratings import Ratings
from schemas.estimates import SHARE, Estimate, Floats, Jackknife, sum_by

_PAIRS_TRIED = 3
_LEAST_ITEMS = 8
_LEAST_SHARE = 0.1
"""The smallest share of all disagreements that a pair of labels needs to be called confused."""
_EXCESS_ODDS = 2
"""How many times the odds of random slips a pair's share of disagreements must reach."""
_TOLD_APART = 0.667
"""The agreement beyond chance on two labels at which annotators count as telling them apart."""


@dataclass(frozen=True)
class MixUp:
    """A pair of labels that annotators swap: one gave the first where another gave the second."""

    field: str
    labels: tuple[str, str]
    times: int
    """How many pairs of answers swap these two labels."""
    disagreements: int
    """How many pairs of answers differ on this field in any way."""
    items: int
    """On how many items or turns the two labels are swapped."""
    work: str | None = None
    """The kind of work in which they were counted, such as blind. None for a table."""


def common_pairs(field: str, ratings: Ratings, most: int) -> list[MixUp]:
    """Return the `most` pairs of labels that raters swap most often, even if chance
    explains that.
    """
    names, _ = _members(ratings)
    pairs = [(names[a], names[b]) for (a, b), _ in _ranked(ratings)[:most]]
    return [count_mix_up(field, ratings, pair) for pair in pairs]


def count_mix_up(field: str, ratings: Ratings, labels: tuple[str, str]) -> MixUp:
    """Count the pairs of ratings, and the items, in which two labels are swapped."""
    names, _ = _members(ratings)
    a, b = map(names.index, labels)
    mixed = _holding(ratings, a, b) * _holding(ratings, b, a)
    differing = int(_differing(ratings).sum())
    return MixUp(field, labels, int(mixed.sum()), differing, int(np.count_nonzero(mixed)))


def _holding(ratings: Ratings, label: int, lacking: int | None = None) -> Floats:
    """Count, for each item, the ratings that include `label` and do not include `lacking`."""
    _, members = _members(ratings)
    held = np.array([label in each and lacking not in each for each in members], dtype=float)
    return np.asarray(ratings.counts @ held)


def confused_pairs(ratings: Ratings, near_chance: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield the pairs of labels that raters swap clearly more often than random slips would.

    A label that is `near_chance` is swapped with everything. So it is in a pair only if that
    takes far more of its disagreements than any other pair does.
    """
    ranked = _ranked(ratings)
    if not ranked:
        return
    names, members = _members(ratings)
    uses = np.zeros(len(names))
    for each, count in zip(members, ratings.counts.T @ ratings.shared, strict=True):
        uses[list(each)] += count
    used, differing = int(np.count_nonzero(uses)), _differing(ratings)
    # Two sets that differ may swap several pairs of labels, or none.
    swaps = sum(times for _, times in ranked) / differing.sum()
    if used <= 2:
        return
    for (a, b), times in ranked[:_PAIRS_TRIED]:
        mixed = _holding(ratings, a, b) * _holding(ratings, b, a)
        usual = min(swaps * _usual_share(uses / uses.sum(), a, b, ratings.positions), 1)
        bar = max(_EXCESS_ODDS * usual / (1 + (_EXCESS_ODDS - 1) * usual), _LEAST_SHARE)
        share = _share(ratings, mixed, differing)
        alike = [
            float((n * (n - 1)).sum() / 2) for n in (_holding(ratings, a), _holding(ratings, b))
        ]
        pairs = sum(alike) + times
        first = (alike[0] + times / 2) / pairs
        broken = {code for code in (a, b) if names[code] in near_chance}
        rivals = [n for pair, n in ranked if pair != (a, b) and broken.intersection(pair)]
        if (
            np.count_nonzero(mixed) >= _LEAST_ITEMS
            and times > _EXCESS_ODDS * max(rivals, default=0)
            and times / differing.sum() > bar
            and corrected_interval(share, used * (used - 1) // 2)[0] > (usual + bar) / 2
            and 1 - times / pairs / (2 * first * (1 - first)) < _TOLD_APART
        ):
            yield names[a], names[b]


def _members(ratings: Ratings) -> tuple[tuple[str, ...], list[set[int]]]:
    """Return the names of the single labels, and for each possible rating the labels in it."""
    if ratings.sets is None:
        return ratings.labels, [{code} for code in range(len(ratings.labels))]
    codes = {option: code for code, option in enumerate(ratings.options)}
    return ratings.options, [{codes[option] for option in each} for each in ratings.sets]


def _ranked(ratings: Ratings) -> list[tuple[tuple[int, int], int]]:
    """Return each pair of label codes that raters swapped, with how often, the commonest first."""
    _, members = _members(ratings)
    found: Counter[tuple[int, int]] = Counter()
    for _, first, second, pairs in ratings.clashes():
        cells, index = np.unique(
            first.astype(np.int64) * len(members) + second, return_inverse=True
        )
        for cell, times in zip(cells.tolist(), np.bincount(index, pairs).tolist(), strict=True):
            one, other = (members[code] for code in divmod(cell, len(members)))
            for a, b in product(one - other, other - one):
                found[min(a, b), max(a, b)] += int(times)
    return sorted(found.items(), key=lambda entry: (-entry[1], entry[0]))


def _differing(ratings: Ratings) -> Floats:
    """Return, for each item, how many pairs of its ratings differ."""
    return np.asarray((ratings.size**2 - ratings.counts.power(2).sum(axis=1)) / 2)


def _usual_share(shares: Floats, a: int, b: int, positions: Floats | None) -> float:
    """Return the largest share of disagreements that random slips would give labels `a` and `b`.

    A slip may land on labels as often as they are used, on any label alike, or on a neighbour.
    """
    used, both = np.flatnonzero(shares), shares[a] + shares[b]
    usual = [2 * shares[a] * shares[b] / (1 - shares @ shares), both / (len(used) - 1)]
    if positions is not None and not ((used > a) & (used < b)).any():
        # A slip from an end of the scale has only one way to go.
        ways = shares / np.where(np.isin(np.arange(len(shares)), used[[0, -1]]), 1, 2)
        usual += [both / (2 - shares[used[0]] - shares[used[-1]]), ways[a] + ways[b]]
    return float(max(usual))


def _share(ratings: Ratings, part: Floats, whole: Floats) -> Estimate:
    """Return the sum of `part` over the sum of `whole`, with a jackknife interval."""
    parts, wholes = (sum_by(ratings.group, values, ratings.groups) for values in (part, whole))
    with np.errstate(divide="ignore", invalid="ignore"):
        left_out = (parts.sum() - parts) / (wholes.sum() - wholes)
    units, items = (int(np.count_nonzero(values)) for values in (wholes, whole))
    return Jackknife(parts.sum() / wholes.sum(), left_out, SHARE, units, items).estimate()
