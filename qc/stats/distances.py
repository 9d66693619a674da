"""How far apart two labels are, from 0 to 1. Gwet's weights are one minus these."""

from collections.abc import Sequence, Set

import numpy as np

from qc.stats.ratings import Ratings
from schemas.estimates import Floats


def nominal(labels: int) -> Floats:
    """Return the table of distances between unordered labels: 0 for the same label, and otherwise
    1.
    """
    return 1 - np.eye(labels)


def gwet_ordinal(labels: int) -> Floats:
    """Return Gwet's ordinal distances: d(d + 1) for ranks d apart, scaled to 1 (Gwet 2014, chapter
    3).
    """
    apart = np.abs(np.subtract.outer(np.arange(labels), np.arange(labels)))
    return _scaled(apart * (apart + 1.0))


def squared(positions: Floats) -> Floats:
    """Return the squared distances between the labels' positions, scaled so that the
    largest is 1.
    """
    return _scaled(np.subtract.outer(positions, positions) ** 2)


def krippendorff_ordinal(uses: Floats) -> Floats:
    """Return Krippendorff's ordinal distances: the squared gaps between the labels' mid-ranks.

    `uses` counts each label's ratings on items with two or more ratings.
    """
    return squared(np.cumsum(uses) - uses / 2)


def masi(sets: Sequence[Set[str]]) -> Floats:
    """Return MASI distances between sets: 1 less Jaccard's index times 2/3 for a subset, else 1/3.

    Passonneau (2006), Measuring Agreement on Set-valued Items.
    """
    options = sorted(set().union(*sets))
    held = np.array([[option in each for option in options] for each in sets], dtype=float)
    both, size = held @ held.T, held.sum(axis=-1)
    either = np.add.outer(size, size) - both
    credit = np.where(both == np.minimum.outer(size, size), 2 / 3, 1 / 3)
    return np.where(both == either, 0, 1 - both / np.maximum(either, 1) * credit)


def of_alpha(ratings: Ratings) -> dict[str, Floats]:
    """Return the table of label distances for each kind of Krippendorff's alpha that suits the
    ratings.
    """
    tables = {"nominal": nominal(len(ratings.labels))}
    if ratings.positions is not None:
        tables["ordinal"] = krippendorff_ordinal(ratings.counts.T @ ratings.shared)
        tables["interval"] = squared(ratings.positions)
    if ratings.sets:
        tables["masi"] = masi(ratings.sets)
    return tables


def _scaled(distances: Floats) -> Floats:
    """Divide a table of distances by its largest entry, so that it runs from 0 to 1."""
    return distances / (distances.max(initial=0) or 1)
