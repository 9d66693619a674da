"""Putting into words the figures for which an annotator is flagged as constant or noisy."""

from collections.abc import Collection

import numpy as np

from annotate.output.tables import number
from qc.screening.strays import NEAR_RANDOM, Constant, Stray
from qc.stats.mix_ups import common_pairs
from qc.stats.ratings import Ratings
from schemas.estimates import Floats

_ONE_WAY = 0.6
"""The share of an annotator's errors that must follow one pattern for it to be named."""


def describe_constant(name: str, constant: Constant) -> str:
    """Return a phrase with an annotator's one answer, and how often the others give it."""
    stray = constant.stray
    ratings, answer = stray.measured.ratings, "the same scores"
    if not stray.measured.items:
        own = ratings.label[ratings.rater == ratings.raters.index(name)]
        answer = f"“{ratings.labels[np.bincount(own).argmax()]}”"
    return (
        f"gives {answer} in {constant.own:.0%} of answers, and those who vary in "
        f"{constant.others:.0%}"
    )


def describe_pattern(name: str, stray: Stray, left_out: Collection[str]) -> str | None:
    """Return how a noisy annotator differs, such as by scoring higher, or None if nothing shows."""
    measured, others = stray.measured, set(left_out) - {name}
    if measured.level in ("ordinal", "interval"):
        misses = np.concatenate([_misses(part.without(others), name) for part in measured.parts])
        if abs(misses.sum()) > _ONE_WAY * np.abs(misses).sum():
            return f"scores {abs(misses.mean()):.1f} {'higher' if misses.sum() > 0 else 'lower'}"
    elif not measured.agreement.wording:
        ratings = measured.ratings.without(others)
        theirs = ratings.item[ratings.rater == ratings.raters.index(name)]
        pairs = common_pairs(stray.field, ratings.keep(np.isin(ratings.item, theirs)), 1)
        several = len(np.unique(ratings.label)) > 2
        if several and pairs and pairs[0].times > _ONE_WAY * pairs[0].disagreements:
            return f"mixes up “{pairs[0].labels[0]}” and “{pairs[0].labels[1]}”"
    alpha = stray.panel.alphas(name, stray.panel.members(left_out)).with_peers
    return "answers almost at random" if alpha is not None and abs(alpha) < NEAR_RANDOM else None


def describe_alphas(name: str, stray: Stray, left_out: Collection[str]) -> str:
    """Return a phrase with an annotator's alpha with the comparison group, and the group's own."""
    group = stray.panel.members(left_out)
    found = stray.panel.alphas(name, group)
    if found.with_peers is None:
        return f"on {stray.field}"
    text = (
        f"on {stray.field}, alpha is {number(found.with_peers)} with the comparison group of "
        f"{group.sum()}"
    )
    if stray.same_items and found.among_peers is not None:
        return f"{text}, and {number(found.among_peers)} among them on the same items"
    among = stray.measured.without(left_out).coefficient().value
    return text if among is None else f"{text}, and {number(among)} among them on all their items"


def _misses(ratings: Ratings, name: str) -> Floats:
    """Return, for each item that a rater shares, their score less the others' mean score."""
    if name not in ratings.raters or ratings.positions is None:
        return np.zeros(0)
    own = (ratings.rater == ratings.raters.index(name)) & (ratings.size > 1)[ratings.item]
    item, score = ratings.item[own], ratings.positions[ratings.label[own]]
    others = ((ratings.counts @ ratings.positions)[item] - score) / (ratings.size[item] - 1)
    return np.asarray(score - others)
