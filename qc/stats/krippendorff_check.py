"""Checking tomkit's alphas against the `krippendorff` package. It is GPL, so only this calls it."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np

from qc.stats import distances
from qc.stats.agreement import Agreement
from qc.stats.ratings import Ratings
from schemas.estimates import Floats

QUICK_CELLS = 10_000_000
"""The largest size, in shared items times labels squared, at which alpha is still checked.

The package holds that many numbers in memory, and takes about 0.1 s.
"""
_TOLERANCE = 1e-8


def confirm_alpha(parts: Sequence[Ratings], agreement: Agreement) -> Agreement:
    """Check an agreement's alphas with the `krippendorff` package, and return it with `confirmed`
    set.

    It is returned unchanged if the check would be slow, or there is no alpha.
    `parts` are the ratings that were measured: one, or a scale's items in the order of
    `agreement.parts`. The package cannot pool, so it confirms a scale item by item.
    """
    measured = [agreement] if len(parts) == 1 else list(agreement.parts.values())
    if sum(each.shared.sum() * len(each.labels) ** 2 for each in parts) > QUICK_CELLS:
        return agreement
    confirmed = [_confirm(*pair) for pair in zip(parts, measured, strict=True)]
    if not any(confirmed):
        return agreement
    return replace(agreement, confirmed=f"krippendorff {version('krippendorff')}")


def _confirm(ratings: Ratings, agreement: Agreement) -> bool:
    """Compare each alpha with the `krippendorff` package's, and raise `ArithmeticError` if one
    differs.

    Return whether there was an alpha to compare.
    """
    import krippendorff

    if agreement.krippendorff_alpha_nominal.value is None:
        return False
    counts = ratings.counts[ratings.size > 1].toarray().astype(int)
    for level, table in distances.of_alpha(ratings).items():
        ours = agreement.coefficient(f"krippendorff_alpha_{level}").value
        theirs = krippendorff.alpha(
            value_counts=counts,
            value_domain=ratings.positions if level == "interval" else None,
            level_of_measurement=_given(table) if level == "masi" else level,
        )
        if ours is not None and not np.isclose(ours, theirs, rtol=0, atol=_TOLERANCE):
            raise ArithmeticError(
                f"tomkit's {level} alpha is {ours} and the krippendorff package's is {theirs}. "
                "Quote neither, and report this as a bug."
            )
    return True


def _given(table: Floats) -> Any:
    """Wrap a table of distances as a distance function for the package, which lacks MASI."""
    return lambda *_, **__: table
