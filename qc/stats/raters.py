"""Agreement for each pair of raters, and for each rater against all the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from qc.stats import chance, distances
from qc.stats.coefficients import ONE_LABEL, Fit, estimate, item_gaps, wilson
from qc.stats.ratings import Ratings
from schemas.estimates import SHARE, Estimate, Floats, Jackknife, sum_by

MAX_PAIRED_RATERS = 20
"""The most raters for whom the agreement of every pair is computed."""
_NOBODY = Estimate(why="there is nobody else to compare")
_TINY = 1e-12


@dataclass(frozen=True)
class Pair:
    """The agreement between two raters, on the items that both of them rated."""

    first: str
    second: str
    items: int
    percent: Estimate
    gwet_ac1: Estimate
    cohen_kappa: Estimate


@dataclass(frozen=True)
class RaterAgreement:
    """One rater's agreement with the others, beside the agreement among those others.

    The figures are corrected for chance like alpha, at the whole field's chance level.
    """

    items: int
    """How many of the rater's items someone else rated too."""
    own: Estimate
    """The agreement in the pairs of ratings that include this rater."""
    others: Estimate
    """The agreement in the pairs of ratings without this rater. Undefined with only two raters."""
    gap: Estimate
    """This rater's agreement less that among the others. It is negative if they agree less."""


def pairs_of(ratings: Ratings) -> list[Pair]:
    """Compute the agreement of each two raters who share an item.

    Return an empty list if the raters are too many or have no names.
    """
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
    """Return each rater's AC1 with the other raters of their items, at the field's chance level."""
    if not ratings.shared.any() or not _varies(ratings):
        return {}
    apart = distances.nominal(len(ratings.labels))
    expected = chance.gwet(ratings, apart).expected
    return {
        name: each.own for name, each in _rater_agreements([(ratings, apart, expected)]).items()
    }


def rater_agreements(parts: Sequence[Ratings], level: str = "nominal") -> dict[str, RaterAgreement]:
    """Return, by name, each rater's alpha with the others beside the alpha among those others.

    The result is empty where the labels never vary.
    `parts` is one field's ratings, or a scale's items coded over the same dialogues. `level` is
    nominal, ordinal, interval or masi. No pairs are listed, so more raters for as many ratings
    cost no more.
    """
    tables = [(each, distances.of_alpha(each)[level]) for each in parts if each.shared.any()]
    return _rater_agreements(
        [(r, d, chance.pooled_shares(r, d, r.shared).expected) for r, d in tables]
    )


def _varies(ratings: Ratings) -> bool:
    """Tell whether the ratings' scale has more than one possible label."""
    return (ratings.possible or len(ratings.labels)) > 1


def _rater_agreements(parts: Sequence[tuple[Ratings, Floats, float]]) -> dict[str, RaterAgreement]:
    """Compute each rater's agreement with the others from (ratings, distances, chance
    disagreement).
    """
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
    """Return each rating's mean distance from the other ratings of its item."""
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
    """Compute one rater's agreement, the others' agreement and their gap, with intervals.

    `own` and `others` each have three rows of totals by jackknife group: observed disagreement,
    expected disagreement and items.
    """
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
