"""The disagreement that each coefficient expects by chance.

Every coefficient is 1 - observed / expected disagreement, and they differ in the expectation.
Formulas and their linearisations follow Gwet (2014), Handbook of Inter-Rater Reliability, 4th
edition; that of alpha equals Krippendorff's own.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from qc.stats.ratings import Ratings
from schemas.estimates import Floats, sum_by


@dataclass(frozen=True)
class Chance:
    """The disagreement that a coefficient expects by chance, with what its standard error needs."""

    expected: float
    influence: Callable[[], Floats]
    """A function that gives each item's first-order effect on `expected`.

    The effects sum to zero.
    """
    left_out: Callable[[], Floats]
    """A function that gives `expected` again with each jackknife group left out in turn."""


def fixed(ratings: Ratings, expected: float) -> Chance:
    """Return a chance disagreement that is a constant, whatever the ratings are.

    Percent agreement uses 1, and Brennan-Prediger uses (q - 1) / q for q labels.
    """
    return Chance(
        expected, lambda: np.zeros(len(ratings.size)), lambda: np.full(ratings.groups, expected)
    )


def gwet(ratings: Ratings, distances: Floats) -> Chance:
    """Return the chance disagreement of Gwet's AC1 and AC2, which assume that only hard items are
    guessed.
    """
    labels = ratings.possible or len(ratings.labels)
    credit = labels if ratings.possible else float((1 - distances).sum())
    factor = credit / (labels * (labels - 1))
    return _from_shares(
        ratings,
        1 / ratings.size,
        lambda shares: 1 - factor * (1 - (shares**2).sum(axis=-1)),
        lambda shares: 2 * factor * shares,
    )


def pooled_shares(ratings: Ratings, distances: Floats, weight: Floats) -> Chance:
    """Return the chance disagreement of two labels drawn from all raters' pooled label shares.

    `weight` is the weight of each item's ratings. Fleiss counts each item once, and Krippendorff
    counts each rating of a shared item.
    """
    return _from_shares(
        ratings,
        weight,
        lambda shares: ((shares @ distances) * shares).sum(axis=-1),
        lambda shares: 2 * distances @ shares,
    )


def own_shares(ratings: Ratings, distances: Floats) -> Chance:
    """Return the chance disagreement of Cohen's and Conger's kappa, from each rater's own label
    shares.
    """
    raters, labels = len(ratings.raters), len(ratings.labels)
    cell = ratings.rater * labels + ratings.label
    counts = sum_by(cell, None, raters * labels).reshape(raters, labels)
    given = counts.sum(axis=1, keepdims=True)
    shares = counts / given
    others = (shares.sum(axis=0) - shares) @ distances / (raters * (raters - 1))
    apart = (shares * others).sum(axis=1, keepdims=True)

    def between(draws: Floats) -> Floats:
        return np.asarray(((draws @ distances) * draws).sum(axis=1))

    def influence() -> Floats:
        effect = 2 * (others - apart) / given
        return sum_by(ratings.item, effect.ravel()[cell], len(ratings.size))

    def left_out() -> Floats:
        total = np.zeros((ratings.groups, labels))
        alone, present = np.zeros(ratings.groups), np.zeros(ratings.groups)
        place = ratings.group[ratings.item] * labels + ratings.label
        order = np.argsort(ratings.rater, kind="stable")
        ends = np.cumsum(given).astype(np.intp)[:-1]
        for own, places in zip(counts, np.split(place[order], ends), strict=True):
            rest = own - sum_by(places, None, total.size).reshape(total.shape)
            size = rest.sum(axis=1)
            rest /= np.maximum(size, 1)[:, None]
            total += rest
            alone += between(rest)
            present += size > 0
        return np.asarray((between(total) - alone) / (present * (present - 1)))

    return Chance(float(apart.sum()), influence, left_out)


def _from_shares(
    ratings: Ratings,
    weight: Floats,
    expected: Callable[[Floats], Floats],
    gradient: Callable[[Floats], Floats],
) -> Chance:
    """Build a `Chance` from a formula of the pooled label shares, and that formula's gradient."""
    uses = ratings.counts.T @ weight
    shares = uses / uses.sum()

    def influence() -> Floats:
        slope = gradient(shares)
        return np.asarray(ratings.counts @ (slope - slope @ shares) * weight / uses.sum())

    def left_out() -> Floats:
        labels = len(ratings.labels)
        place = ratings.group[ratings.item] * labels + ratings.label
        own = sum_by(place, weight[ratings.item], ratings.groups * labels).reshape(-1, labels)
        rest = uses - own
        return expected(rest / rest.sum(axis=1, keepdims=True))

    return Chance(float(expected(shares)), influence, left_out)
