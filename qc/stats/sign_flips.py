"""Whether one system leads another, by flipping the sign of whole dialogues.

If two systems are alike, swapping their names in any dialogue gives an outcome that was just as
likely (Fisher's randomisation test). All of a dialogue's turns and judges flip together, so they
may depend on one another in any way. The test is exact however few the dialogues are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from schemas.estimates import LEAD, Estimate, Floats, group_codes, mean, no_spread_interval, sum_by

EXACT_UP_TO = 16
"""The most dialogues for which every combination of sign flips is tried.

With more, the same number of combinations is drawn at random, from a fixed seed.
"""
_TAIL = 0.025
_BATCH = 2**12
_DIGITS = 9


@dataclass(frozen=True)
class Lead:
    """How far one system is ahead of another in people's judgements, with its significance."""

    difference: Estimate
    """The share of wins less the share of losses."""
    p: float
    """The two-sided p-value for the hypothesis that neither system is ahead."""


def lead(dialogues: Sequence[str], scores: Sequence[float]) -> Lead:
    """Estimate and test one system's lead from a score for each turn, from -1 (loss) to 1 (win).

    There must be at least one turn.
    The interval holds the leads that the test does not reject, so it leaves out 0 just when
    p < 0.05. A flip lowers the total just when the mean of the flipped dialogues is above the
    lead under test, so its ends are quantiles of those means.
    """
    groups = group_codes(dialogues)
    totals = np.column_stack([sum_by(groups, scores, 0), sum_by(groups, None, 0)])
    flipped = np.concatenate([subset @ totals for subset in _subsets(len(totals))])
    flipped = flipped[flipped[:, 1] > 0]
    means = np.sort((flipped[:, 0] / flipped[:, 1]).round(_DIGITS))
    flips = len(means) + 1  # With the one that changes nothing.
    p = min(1.0, 2 * (1 + int(min((means <= 0).sum(), (means >= 0).sum()))) / flips)
    found = mean(dialogues, scores, LEAD)
    value = float(np.mean(scores))
    if len(totals) < least_dialogues():
        return Lead(Estimate(value, why=f"an interval needs {least_dialogues()} dialogues"), p)
    rank = int(np.ceil(_TAIL * flips)) - 1
    low, high = float(means[rank - 1]), float(means[-rank])
    if low == high:
        low, high = no_spread_interval(low, len(totals), LEAD)
    return Lead(Estimate(value, found.se, (low, high)), p)


def least_dialogues(tests: int = 1) -> int:
    """Return the fewest dialogues with which p can fall below 0.05, once corrected for `tests`
    tests.
    """
    return int(np.log2(tests / _TAIL)) + 1


def holm(p_values: Sequence[float]) -> list[float]:
    """Return p-values corrected for multiple testing by Holm's (1979) method, in the
    order given.
    """
    adjusted, floor = list(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = floor = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
    return adjusted


def _subsets(size: int) -> Iterator[Floats]:
    """Yield batches of sign-flip patterns: rows with a 1 for each dialogue that is flipped."""
    if size <= EXACT_UP_TO:
        yield (np.arange(2**size)[:, None] >> np.arange(size) & 1).astype(float)
        return
    chance = np.random.default_rng(0)
    for _ in range(2**EXACT_UP_TO // _BATCH):
        yield chance.integers(0, 2, (_BATCH, size), dtype=bool).astype(float)
