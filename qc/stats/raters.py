"""Who agrees with whom."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from qc.stats import chance, distances
from qc.stats.coefficients import ONE_LABEL, Fit, estimate, item_gaps, wilson
from qc.stats.ratings import Ratings
from schemas.estimates import SHARE, Estimate, Floats, Jackknife, sum_by

MAX_PAIRED_RATERS = 20
"""With more raters, only each one's agreement with the rest is given."""
_NOBODY = Estimate(why="there is nobody else to compare")
_TINY = 1e-12


@dataclass(frozen=True)
class Pair:
    """Two raters, on the items that both rated."""

    first: str
    second: str
    items: int
    percent: Estimate
    gwet_ac1: Estimate
    cohen_kappa: Estimate


@dataclass(frozen=True)
class RaterAgreement:
    """One rater beside the rest. Figures are on alpha's scale, at the field's chance level."""

    items: int
    """Those that the rater shares with someone."""
    own: Estimate
    """Agreement in the pairs that include the rater."""
    others: Estimate
    """In the pairs that do not. Two raters alone have none."""
    gap: Estimate
    """`own` less `others`."""


def pairs_of(ratings: Ratings) -> list[Pair]:
    if len(ratings.raters) > MAX_PAIRED_RATERS or not ratings.named:
        return []
    own = [np.flatnonzero(ratings.rater == rater) for rater in range(len(ratings.raters))]
    apart, found = distances.nominal(len(ratings.labels)), []
    for first, second in combinations(range(len(own)), 2):
        either = np.concatenate([own[first], own[second]])
        items = ratings.item[either]
        if len(wanted := either[np.bincount(items)[items] == 2]):
            both = ratings.keep(wanted)
            gaps = item_gaps(both, {"nominal": apart})["nominal"]
            fits = [
                Fit(both, gaps, both.shared, chance.fixed(both, 1), "percent"),
                Fit(both, gaps, both.shared, chance.gwet(both, apart))
                if _varies(both)
                else ONE_LABEL,
                Fit(both, gaps, both.shared, chance.own_shares(both, apart), "cohen"),
            ]
            found.append(Pair(both.raters[0], both.raters[1], len(gaps), *map(estimate, fits)))
    return found


def ac1_with_others(ratings: Ratings) -> dict[str, Estimate]:
    """Each rater's AC1 with the other raters of their items, at the field's chance level."""
    if not ratings.shared.any() or not _varies(ratings):
        return {}
    apart = distances.nominal(len(ratings.labels))
    expected = chance.gwet(ratings, apart).expected
    return {
        name: each.own for name, each in _rater_agreements([(ratings, apart, expected)]).items()
    }


def rater_agreements(parts: Sequence[Ratings], level: str = "nominal") -> dict[str, RaterAgreement]:
    """For each rater who shares an item. Empty where the labels never vary.

    `parts` is one field's ratings, or a scale's items coded over the same dialogues. `level` is
    nominal, ordinal, interval or masi. No pairs are listed, so more raters for as many ratings
    cost no more.
    """
    tables = [(each, distances.of_alpha(each)[level]) for each in parts if each.shared.any()]
    return _rater_agreements(
        [(r, d, chance.pooled_shares(r, d, r.shared).expected) for r, d in tables]
    )


def _varies(ratings: Ratings) -> bool:
    return (ratings.possible or len(ratings.labels)) > 1


def _rater_agreements(parts: Sequence[tuple[Ratings, Floats, float]]) -> dict[str, RaterAgreement]:
    """From ratings, their distances and their expected disagreement."""
    if not any(expected > 0 and ratings.named for ratings, _, expected in parts):
        return {}
    codes = {name: n for n, name in enumerate(sorted({n for r, _, _ in parts for n in r.raters}))}
    groups = parts[0][0].groups
    everyone, filled = np.zeros((3, groups)), 0
    table = np.empty((8, sum(int(r.size @ r.shared) for r, _, _ in parts)))
    items = np.zeros(len(codes))
    for ratings, apart, expected in parts:
        gaps = item_gaps(ratings, {"any": apart})["any"]
        for row, values in enumerate((gaps, expected * ratings.shared, ratings.shared)):
            everyone[row] += sum_by(ratings.group, values, groups)
        met = np.flatnonzero(ratings.shared[ratings.item])
        item, size = ratings.item[met], ratings.size[ratings.item[met]]
        own = _distance_to_others(ratings, apart)[met]
        # What the item adds to the others' totals once this rating is gone, less what it adds now.
        remains = size > 2
        rest = remains * (gaps[item] * size - 2 * own) / np.maximum(size - 2, 1) - gaps[item]
        rater = np.array([codes[name] for name in ratings.raters])[ratings.rater[met]]
        items = np.maximum(items, sum_by(rater, None, len(codes)))
        one, lost = np.ones(len(met)), remains - 1.0
        columns = rater, ratings.group[item], own, expected * one, one, rest, expected * lost, lost
        table[:, filled : filled + len(met)] = columns
        filled += len(met)
    order = np.argsort(table[0], kind="stable")
    found, names = {}, list(codes)
    for places in np.split(order, np.flatnonzero(np.diff(table[0, order])) + 1):
        block = table[:, places]
        code, group = int(block[0, 0]), block[1].astype(np.intp)
        totals = np.array([sum_by(group, values, groups) for values in block[2:]])
        found[names[code]] = _rater_agreement(int(items[code]), totals[:3], everyone + totals[3:])
    return found


def _distance_to_others(ratings: Ratings, apart: Floats) -> Floats:
    """Each rating's mean distance from the other ratings of its item."""
    counts, sums = ratings.counts, np.zeros(len(ratings.item))
    place, end = counts.indptr[ratings.item], counts.indptr[ratings.item + 1]
    live = np.arange(len(sums))
    while len(live):
        index = place[live]
        sums[live] += counts.data[index] * apart[ratings.label[live], counts.indices[index]]
        place[live] += 1
        live = live[place[live] < end[live]]
    return np.asarray(sums / np.maximum(ratings.size[ratings.item] - 1, 1))


def _rater_agreement(items: int, own: Floats, others: Floats) -> RaterAgreement:
    """Each side has, by group: observed disagreement, expected disagreement and items."""
    sides, estimates = [], []
    for observed, expected, count in (own, others):
        total, units = count.sum(), int(np.count_nonzero(count))
        if not total or (due := expected.sum() / total) <= _TINY:
            estimates.append(_NOBODY)
            continue
        with np.errstate(divide="ignore", invalid="ignore"):
            left_out = (observed.sum() - observed) / (total - count)
        seen = Jackknife(observed.sum() / total, left_out, SHARE, units, total)
        share = seen.estimate()
        sides.append(Jackknife(1 - seen.value / due, 1 - left_out / due, (1 - 1 / due, 1), units))
        if share.se is None:
            estimates.append(Estimate(sides[-1].value, why=share.why))
        else:
            se = share.se / due
            estimates.append(
                Estimate(sides[-1].value, se, wilson(seen.value, due, se, units, total))
            )
    gap = (sides[0] - sides[1]).estimate() if len(sides) == 2 else _NOBODY
    return RaterAgreement(items, estimates[0], estimates[1], gap)
