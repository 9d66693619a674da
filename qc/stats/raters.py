"""Agreement for each pair of raters, and for each rater against all the others."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from qc.stats import chance, distances
from qc.stats.coefficients import ONE_LABEL, Fit, estimate, item_gaps, wilson
from qc.stats.peers import distance_to_peers
from qc.stats.ratings import Ratings
from schemas.estimates import SHARE, Estimate, Floats, Ints, Jackknife, sum_by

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
    """One rater's agreement with the others, corrected for the whole field's chance level."""

    items: int
    """How many of the rater's items one of the others rated too."""
    own: Estimate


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


def ac1_with_others(ratings: Ratings, poor: Collection[str] = ()) -> dict[str, Estimate]:
    """Return each rater's AC1 with the other raters of their items, at the field's chance level.

    The `poor` raters get a figure, but are nobody's comparison.
    """
    if not ratings.shared.any() or not _varies(ratings):
        return {}
    apart = distances.nominal(len(ratings.labels))
    found = _rater_agreements([(ratings, apart, chance.gwet(ratings, apart).expected)], poor)
    return {name: each.own for name, each in found.items()}


def rater_agreements(
    parts: Sequence[Ratings], level: str = "nominal", poor: Collection[str] = ()
) -> dict[str, RaterAgreement]:
    """Return, by name, each rater's agreement with the others, at the chance level of the field.

    It is not an alpha, whose chance level would come from this rater's items alone. The result is
    empty where the labels never vary.

    Args:
        parts: One field's ratings, or a scale's items coded over the same dialogues.
        level: The kind of distance between labels: nominal, ordinal, interval or masi.
        poor: The raters who get a figure, but are nobody's comparison.
    """
    tables = [(each, distances.of_alpha(each)[level]) for each in parts if each.shared.any()]
    return _rater_agreements(
        [(r, d, chance.pooled_shares(r, d, r.shared).expected) for r, d in tables], poor
    )


def _varies(ratings: Ratings) -> bool:
    """Tell whether the ratings' scale has more than one possible label."""
    return (ratings.possible or len(ratings.labels)) > 1


def _rater_agreements(
    parts: Sequence[tuple[Ratings, Floats, float]], poor: Collection[str]
) -> dict[str, RaterAgreement]:
    """Compute each rater's agreement from each part's ratings, distances and chance level."""
    if not any(expected > 0 and ratings.named for ratings, _, expected in parts):
        return {}
    codes = {name: n for n, name in enumerate(sorted({n for r, _, _ in parts for n in r.raters}))}
    columns, items = [], np.zeros(len(codes))
    for ratings, apart, expected in parts:
        inside = np.array([name not in poor for name in ratings.raters])[ratings.rater]
        own, met = distance_to_peers(ratings, apart, inside)
        rater = np.array([codes[name] for name in ratings.raters])[ratings.rater[met]]
        items = np.maximum(items, sum_by(rater, None, len(codes)))
        group = ratings.group[ratings.item[met]]
        columns.append((rater, group, own[met], np.full(len(rater), expected)))
    rater, group, observed, due = map(np.concatenate, zip(*columns, strict=True))
    ends = np.cumsum(np.bincount(rater, minlength=len(codes)))[:-1]
    places = np.split(np.argsort(rater, kind="stable"), ends)
    return {
        name: RaterAgreement(int(count), _agreement(group[own], observed[own], due[own].mean()))
        for name, count, own in zip(codes, items, places, strict=True)
        if len(own)
    }


def _agreement(group: Ints, observed: Floats, expected: float) -> Estimate:
    """Return 1 less the mean `observed` over the `expected` disagreement, with its interval."""
    if expected <= _TINY:
        return _NOBODY
    sums, counts = sum_by(group, observed, 0), sum_by(group, None, 0)
    sums, counts, total = sums[counts > 0], counts[counts > 0], len(observed)
    with np.errstate(divide="ignore", invalid="ignore"):
        left_out = (sums.sum() - sums) / (total - counts)
    seen = float(observed.mean())
    share = Jackknife(seen, left_out, SHARE, len(counts), total).estimate()
    value = float(1 - seen / expected)
    if share.se is None:
        return Estimate(value, why=share.why)
    se = float(share.se / expected)
    return Estimate(value, se, wilson(seen, float(expected), se, len(counts), total))
