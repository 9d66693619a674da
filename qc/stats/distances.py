"""How far apart two labels are, from 0 to 1. Gwet's weights are one minus these."""

from collections.abc import Sequence, Set

import numpy as np

from qc.stats.estimates import Floats


def nominal(labels: int) -> Floats:
    return 1 - np.eye(labels)


def gwet_ordinal(labels: int) -> Floats:
    """d(d + 1) for ranks d apart (Gwet 2014, chapter 3)."""
    apart = np.abs(np.subtract.outer(np.arange(labels), np.arange(labels)))
    return _scaled(apart * (apart + 1.0))


def squared(positions: Floats) -> Floats:
    """Quadratic weights, and Krippendorff's interval distance."""
    return _scaled(np.subtract.outer(positions, positions) ** 2)


def krippendorff_ordinal(uses: Floats) -> Floats:
    """The squared gap between mid-ranks, from how often each label has a partner to compare."""
    return squared(np.cumsum(uses) - uses / 2)


def masi(sets: Sequence[Set[str]]) -> Floats:
    """One minus Jaccard's index, which is cut to 2/3 for a subset and 1/3 for other overlaps.

    Passonneau (2006), Measuring Agreement on Set-valued Items.
    """

    def distance(a: Set[str], b: Set[str]) -> float:
        if a == b:
            return 0
        return 1 - len(a & b) / len(a | b) * (2 / 3 if a <= b or b <= a else 1 / 3)

    return np.array([[distance(a, b) for b in sets] for a in sets], dtype=float)


def _scaled(distances: Floats) -> Floats:
    return distances / (distances.max(initial=0) or 1)
