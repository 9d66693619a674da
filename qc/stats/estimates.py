"""Estimates with intervals that respect dialogues.

Turns of one dialogue are not independent, so a standard error comes from the jackknife: the
statistic is computed again without each dialogue in turn. That needs no seed, and it holds its
level with few dialogues, where a percentile bootstrap is too narrow.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Interval = tuple[float, float]

MAX_GROUPS = 2_000
"""More dialogues than this are left out in groups, which keeps the cost linear."""
ONE_DIALOGUE = "an interval needs at least two dialogues"
_TINY = 1e-12
_LEAST_ALIKE = 5


@dataclass(frozen=True)
class Estimate:
    """A value, its standard error and its 95% interval. `why` explains any that is None."""

    value: float | None = None
    se: float | None = None
    ci95: Interval | None = None
    why: str | None = None

    def within(self, least: float, most: float) -> "Estimate":
        """With its interval cut to the values that are possible."""
        if self.ci95 is None:
            return self
        return replace(self, ci95=(max(self.ci95[0], least), min(self.ci95[1], most)))

    def surely_below(self, bound: float) -> bool:
        return self.ci95 is not None and self.ci95[1] < bound

    def surely_above(self, bound: float) -> bool:
        return self.ci95 is not None and self.ci95[0] > bound


def t_quantile(units: int) -> float:
    """The half-width of a 95% interval over so many independent units, in standard errors."""
    return float(stdtrit(units - 1, 0.975))


def group_codes(dialogues: Sequence[str]) -> Ints:
    """The jackknife group of each entry. It does not depend on the order of the entries."""
    codes = {name: n % MAX_GROUPS for n, name in enumerate(sorted(set(dialogues)))}
    return np.array([codes[name] for name in dialogues], dtype=np.intp)


def sum_by(index: Ints, values: ArrayLike | None, size: int) -> Floats:
    return np.asarray(np.bincount(index, values, size), dtype=float)


def jackknife_se(left_out: Floats) -> float | None:
    """From the statistic without each dialogue. None if it cannot do without one of them."""
    if len(left_out) < 2 or not np.isfinite(left_out).all():
        return None
    return float(np.sqrt((len(left_out) - 1) * left_out.var()))


def share_interval(share: float, se: float, units: int, items: float) -> Interval:
    """Wilson's interval at the sample size that `se` implies (Kish's effective size).

    Without any spread, as when nobody disagrees, the size is the number of items: a few agreeing
    turns must not read as certainty.
    """
    spread = share * (1 - share)
    size = spread / se**2 if se > _TINY and spread > _TINY else items
    pull = t_quantile(units) ** 2 / size
    centre = (share + pull / 2) / (1 + pull)
    half = float(np.sqrt(max(pull * spread, 0) + pull**2 / 4)) / (1 + pull)
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))


def from_totals(
    dialogues: Sequence[str],
    rows: ArrayLike,
    statistic: Callable[[Floats], Floats],
    *,
    share: bool = False,
    units: int | None = None,
) -> Estimate:
    """Any statistic of column totals, with one row and one dialogue for each observation.

    `statistic` maps an array of totals to values along its last axis. `share` says that it lies
    between 0 and 1. `units` replaces the number of dialogues in the degrees of freedom.
    """
    if not dialogues:
        return Estimate(why="there is nothing to measure")
    groups = group_codes(dialogues)
    table = np.asarray(rows, dtype=float)
    totals = np.zeros((groups.max() + 1, table.shape[1]))
    np.add.at(totals, groups, table)
    whole = totals.sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        value, se = float(statistic(whole)), jackknife_se(statistic(whole - totals))
    if not np.isfinite(value):
        return Estimate(why="there is nothing to measure")
    units = units or len(totals)
    if se is None or units < 2:
        return Estimate(value, why=ONE_DIALOGUE)
    if share:
        return Estimate(value, se, share_interval(value, se, units, len(table)))
    half = t_quantile(units) * se
    return Estimate(value, se, (value - half, value + half))


def mean(dialogues: Sequence[str], values: Sequence[float], *, share: bool = True) -> Estimate:
    """The mean of values, which lie between 0 and 1 unless `share` is off."""
    rows = np.column_stack([np.asarray(values, dtype=float), np.ones(len(values))])
    return from_totals(dialogues, rows, lambda t: t[..., 0] / t[..., 1], share=share)


@dataclass(frozen=True)
class Observation:
    """One value of a comparison between two arms. Arms are compared within a stratum only."""

    dialogue: str
    value: float
    treated: bool
    stratum: str = ""


def contrast(
    observations: Sequence[Observation],
    statistic: Callable[[Floats, Floats], Floats] = lambda treated, control: treated - control,
) -> Estimate:
    """A function of the two arms' means, by default their difference.

    Strata have Mantel-Haenszel weights, so that a stratum's level cannot pass for an effect. The
    degrees of freedom are those of the arm with fewer dialogues.
    """
    arms = [{o.stratum for o in observations if o.treated == arm} for arm in (True, False)]
    strata = {name: n for n, name in enumerate(sorted(arms[0] & arms[1]))}
    used = [o for o in observations if o.stratum in strata]
    rows = np.zeros((len(used), len(strata), 2, 2))
    for row, o in zip(rows, used, strict=True):
        row[strata[o.stratum], int(o.treated)] = o.value, 1

    def of_totals(totals: Floats) -> Floats:
        cells = totals.reshape(*totals.shape[:-1], len(strata), 2, 2)
        sums, counts = cells[..., 0], cells[..., 1]
        weights = counts.prod(axis=-1) / np.maximum(counts.sum(axis=-1), 1)
        means = (sums / np.maximum(counts, 1) * weights[..., None]).sum(axis=-2)
        means = means / weights.sum(axis=-1)[..., None]
        return statistic(means[..., 1], means[..., 0])

    units = min(len({o.dialogue for o in used if o.treated == arm}) for arm in (True, False))
    flat = rows.reshape(len(used), 4 * len(strata))
    found = from_totals([o.dialogue for o in used], flat, of_totals, units=units)
    if found.se is not None and found.se <= _TINY and units < _LEAST_ALIKE:
        return Estimate(found.value, why="a few dialogues that are all alike give no interval")
    return found
