"""Who agrees with whom."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from qc.stats import chance, distances
from qc.stats.coefficients import estimate, fit_all
from qc.stats.estimates import ONE_DIALOGUE, Estimate, jackknife_se, share_interval, sum_by
from qc.stats.ratings import Ratings

MAX_PAIRED_RATERS = 20
"""With more raters, only each one's agreement with the rest is given."""


@dataclass(frozen=True)
class Pair:
    """Two raters, on the items that both rated."""

    first: str
    second: str
    items: int
    percent: Estimate
    gwet_ac1: Estimate
    cohen_kappa: Estimate


def pairs_of(ratings: Ratings) -> list[Pair]:
    if len(ratings.raters) > MAX_PAIRED_RATERS:
        return []
    own = [np.flatnonzero(ratings.rater == rater) for rater in range(len(ratings.raters))]
    found = []
    for first, second in combinations(range(len(own)), 2):
        either = np.concatenate([own[first], own[second]])
        items = ratings.item[either]
        both = either[np.bincount(items)[items] == 2]
        if len(both):
            fits = fit_all(ratings.keep(both))
            values = [estimate(fits[name]) for name in ("percent", "gwet_ac1", "cohen_kappa")]
            names = ratings.raters[first], ratings.raters[second]
            found.append(Pair(*names, len(both) // 2, *values))
    return found


def ac1_with_others(ratings: Ratings) -> dict[str, Estimate]:
    """Each rater's AC1 with the other raters of their items, at the field's chance level."""
    labels = len(ratings.labels)
    if not ratings.shared.any() or (ratings.possible or labels) < 2:
        return {}
    expected = chance.gwet(ratings, distances.nominal(labels)).expected
    size = ratings.size[ratings.item]
    differ = (size - ratings.counts[ratings.item, ratings.label]) / np.maximum(size - 1, 1)
    order = np.flatnonzero(size > 1)
    order = order[np.argsort(ratings.rater[order], kind="stable")]
    found = {}
    for own in np.split(order, np.flatnonzero(np.diff(ratings.rater[order])) + 1):
        name, observed = ratings.raters[ratings.rater[own[0]]], float(differ[own].mean())
        group = ratings.group[ratings.item[own]]
        sums, counts = sum_by(group, differ[own], 0), sum_by(group, None, 0)
        sums, counts = sums[counts > 0], counts[counts > 0]
        value = 1 - observed / expected
        if len(counts) < 2:
            found[name] = Estimate(value, why=ONE_DIALOGUE)
            continue
        se = jackknife_se((sums.sum() - sums) / (len(own) - counts)) or 0.0
        low, high = share_interval(observed, se, len(counts), len(own))
        found[name] = Estimate(value, se / expected, (1 - high / expected, 1 - low / expected))
    return found
