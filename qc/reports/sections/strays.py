"""Annotators who agree with the others far less than the others do among themselves.

Someone's work is at stake, so the gap must be large, beyond chance for so many people and fields,
and their own: whoever shares their items must do better with others.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from qc.reports.sections.confusions import common_pairs, corrected_interval
from qc.reports.sections.field_figures import MeasuredField
from qc.reports.sections.reliability import BAR
from qc.stats.raters import RaterAgreement, rater_agreements
from qc.stats.ratings import Ratings
from schemas.estimates import Floats

_LEAST_ITEMS = 10
_LEAST_GAP = 0.15
"""How far an annotator's alpha must lie below the others' for them to be singled out."""
_SURE_GAP = 0.05
"""How far below zero the whole interval of an annotator's gap to the others must lie."""
_ONE_WAY = 0.6
"""The share of an annotator's errors that must follow one pattern for it to be named."""
_STEPS = 10
"""The search for outlying annotators takes out one in this many at a time, and at least one."""


@dataclass(frozen=True)
class Stray:
    """The figures that show an annotator to agree far less than the others do, on one field."""

    field: str
    agreement: RaterAgreement
    lean: float | None = None
    """On an ordered scale, the annotator's mean score less the others', if most errors
    go one way.
    """
    mixed: tuple[str, str] | None = None
    """The pair of labels behind most of the disagreements on the annotator's items, if there is
    one.
    """


@dataclass(frozen=True)
class Strays:
    """The result of searching for annotators who agree far less than the others do."""

    named: dict[str, Stray]
    """By name, the annotators who are singled out, each with the field that shows it best."""
    at_odds: list[str]
    """The annotators who agree little with each other, where no third person shows who is wrong."""


def find_strays(
    fields: Sequence[tuple[str, MeasuredField]], left_out: Collection[str] = ()
) -> Strays:
    """Find the annotators who agree with the others far less than the others do among themselves.

    The worst are taken out first and the rest measured again, so that their partners are not
    blamed.
    """
    fields = [(name, own) for name, own in fields if own.level and own.agreement.raters > 2]
    named: dict[str, Stray] = {}
    at_odds: set[str] = set()

    def agreements_without(gone: Collection[str]) -> list[dict[str, RaterAgreement]]:
        return [
            rater_agreements([p.without(gone) for p in own.parts], own.level or "")
            for _, own in fields
        ]

    now = agreements_without(left_out)
    tests = sum(each.items >= _LEAST_ITEMS for found in now for each in found.values())
    step = max(len({name for found in now for name in found}) // _STEPS, 1)
    while low := sorted(
        (each.gap.value, name, index)
        for index, found in enumerate(now)
        for name, each in found.items()
        if name not in at_odds and _stands_out(each, tests)
    ):
        worst: dict[str, int] = {}
        for _, name, index in low:
            if len(worst) < step:
                worst.setdefault(name, index)
        then = agreements_without({*left_out, *named, *worst})
        for name, index in worst.items():
            field, own = fields[index]
            if (
                _partners(own.ratings, name, then[index]) - (now[index][name].own.value or 0)
                > _LEAST_GAP
            ):
                named[name] = _stray(field, own, name, now[index][name])
            else:
                at_odds.add(name)
        now = then if worst.keys() <= named.keys() else agreements_without({*left_out, *named})
    return Strays(named, sorted(at_odds))


def _stray(field: str, own: MeasuredField, name: str, agreement: RaterAgreement) -> Stray:
    """Describe how an outlying annotator differs: by scoring higher or lower, or by swapping
    labels.
    """
    if own.level in ("ordinal", "interval"):
        misses = np.concatenate([_misses(part, name) for part in own.parts])
        one_way = abs(misses.sum()) > _ONE_WAY * np.abs(misses).sum()
        return Stray(field, agreement, lean=float(misses.mean()) if one_way else None)
    ratings = own.ratings
    theirs = ratings.item[ratings.rater == ratings.raters.index(name)]
    pairs = common_pairs(field, ratings.keep(np.isin(ratings.item, theirs)), 1)
    most = pairs and pairs[0].times > _ONE_WAY * pairs[0].disagreements
    several = len(np.unique(ratings.label)) > 2 and not own.agreement.wording
    return Stray(field, agreement, mixed=pairs[0].labels if most and several else None)


def _misses(ratings: Ratings, name: str) -> Floats:
    """Return, for each item that a rater shares, their score less the mean of the
    others' scores.
    """
    if name not in ratings.raters or ratings.positions is None:
        return np.zeros(0)
    own = (ratings.rater == ratings.raters.index(name)) & (ratings.size > 1)[ratings.item]
    item, score = ratings.item[own], ratings.positions[ratings.label[own]]
    others = ((ratings.counts @ ratings.positions)[item] - score) / (ratings.size[item] - 1)
    return np.asarray(score - others)


def _stands_out(each: RaterAgreement, tests: int) -> bool:
    """Tell whether a rater's alpha is low, and clearly far below that among the other raters."""
    if each.items < _LEAST_ITEMS or each.own.value is None or each.gap.value is None:
        return False
    sure = corrected_interval(each.gap, tests)[1] < -_SURE_GAP
    return sure and each.gap.value < -_LEAST_GAP and each.own.value < BAR


def _partners(ratings: Ratings, name: str, rest: Mapping[str, RaterAgreement]) -> float:
    """Return the mean alpha that a rater's partners have without that rater, or minus infinity.

    Partners are the raters who share items with them. Minus infinity means that it is unknown.
    """
    if name not in ratings.raters:
        return -np.inf
    theirs = ratings.item[ratings.rater == ratings.raters.index(name)]
    met = np.bincount(ratings.rater[np.isin(ratings.item, theirs)], minlength=len(ratings.raters))
    known = [
        (each.own.value, met[code])
        for code in np.flatnonzero(met)
        if (each := rest.get(ratings.raters[code]))
        and each.items >= _LEAST_ITEMS
        and each.own.value is not None
    ]
    if not known:
        return -np.inf
    values, weights = zip(*known, strict=True)
    return float(np.average(values, weights=weights))
