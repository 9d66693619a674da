"""Statistics with 95% intervals that treat the dialogue, not the turn, as the unit of sampling.

Turns of one dialogue are not independent, so a standard error comes from the jackknife: the
statistic is computed again without each dialogue in turn. That needs no seed, and it holds its
level with few dialogues, where a percentile bootstrap is too narrow.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Interval = tuple[float, float]

MAX_GROUPS = 2_000
"""The most groups that the jackknife leaves out in turn.

With more dialogues than this, several share a group, which keeps the cost linear.
"""
ONE_DIALOGUE = "an interval needs at least two dialogues"
SHARE: Interval = (0.0, 1.0)
"""The possible range of a proportion."""
LEAD: Interval = (-1.0, 1.0)
"""The possible range of the difference between two proportions."""
ANY: Interval = (-np.inf, np.inf)
_TINY = 1e-12
_NO_SPREAD = 1e-9
_TAIL = 0.025


@dataclass(frozen=True)
class Estimate:
    """A value, its standard error and its 95% interval. `why` explains any that is None."""

    value: float | None = None
    se: float | None = None
    ci95: Interval | None = None
    why: str | None = None

    def within(self, least: float, most: float) -> "Estimate":
        """Return a copy whose interval is clipped to the range from `least` to `most`."""
        if self.ci95 is None:
            return self
        return replace(self, ci95=(max(self.ci95[0], least), min(self.ci95[1], most)))

    def surely_below(self, bound: float) -> bool:
        return self.ci95 is not None and self.ci95[1] < bound

    def surely_above(self, bound: float) -> bool:
        return self.ci95 is not None and self.ci95[0] > bound


def t_quantile(units: int) -> float:
    """Return Student's t for a 95% interval over `units` independent observations."""
    from scipy.special import stdtrit  # It is slow to import, and `status` never needs it.

    return float(stdtrit(units - 1, 0.975))


def group_codes(dialogues: Sequence[str]) -> Ints:
    """Number each entry by its dialogue, so that the jackknife can leave out one number at a time.

    A dialogue's number does not depend on the order of the entries.
    """
    codes = {name: n % MAX_GROUPS for n, name in enumerate(sorted(set(dialogues)))}
    return np.array([codes[name] for name in dialogues], dtype=np.intp)


def sum_by(index: Ints, values: ArrayLike | None, size: int) -> Floats:
    return np.asarray(np.bincount(index, values, size), dtype=float)


def jackknife_se(left_out: Floats) -> float | None:
    """Return the jackknife standard error from a statistic's values without each dialogue.

    Return None if there are fewer than two values, or if one of them is undefined.
    """
    if len(left_out) < 2 or not np.isfinite(left_out).all():
        return None
    return float(np.sqrt((len(left_out) - 1) * left_out.var()))


def share_interval(share: float, se: float, units: int, items: float) -> Interval:
    """Return a 95% Wilson interval for a proportion, at the sample size that `se` implies (Kish).

    Without any spread, as when nobody disagrees, the size is the number of items: a few agreeing
    turns must not read as certainty.
    """
    spread = share * (1 - share)
    size = spread / se**2 if se > _TINY and spread > _TINY else items
    pull = t_quantile(units) ** 2 / size
    centre = (share + pull / 2) / (1 + pull)
    half = float(np.sqrt(max(pull * spread, 0) + pull**2 / 4)) / (1 + pull)
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))


def no_spread_interval(value: float, units: int, bounds: Interval) -> Interval:
    """Return a 95% interval for a statistic that had the same value in every dialogue.

    That is no certainty: so large a share of dialogues can differ, by as much as `bounds` allow,
    and still be missed once in forty samples (Clopper and Pearson 1934, for no event).
    """
    unseen = 1 - _TAIL ** (1 / units)
    return value - unseen * (value - bounds[0]), value + unseen * (bounds[1] - value)


@dataclass(frozen=True, eq=False)
class Jackknife:
    """A statistic's value with its values without each dialogue, from which its interval follows.

    Subtract two of them for a paired difference.
    """

    value: float
    """The statistic over all dialogues, or NaN if there is nothing to measure."""
    left_out: Floats
    """The statistic computed again with each dialogue, or group of dialogues, left out."""
    bounds: Interval = ANY
    """The lowest and highest value that the statistic can take.

    SHARE gives Wilson's interval, and any other range gives Student's.
    """
    units: int | None = None
    """The number of dialogues that contribute to the statistic, or None if all do."""
    items: float | None = None
    """The number of turns counted, used as the sample size of a share that does not vary."""

    def __sub__(self, other: "Jackknife") -> "Jackknife":
        """Return the paired difference of two statistics computed on the same dialogues."""
        bounds = self.bounds[0] - other.bounds[1], self.bounds[1] - other.bounds[0]
        left_out = self.left_out - other.left_out
        return Jackknife(self.value - other.value, left_out, bounds, min(self.size, other.size))

    @property
    def size(self) -> int:
        return len(self.left_out) if self.units is None else self.units

    def estimate(self) -> Estimate:
        """Return the value with its standard error and 95% interval, or the reason for none.

        The interval never has zero width, and never leaves `bounds`.
        """
        value, se = self.value, jackknife_se(self.left_out)
        if not np.isfinite(value):
            return Estimate(why="there is nothing to measure")
        if se is None or self.size < 2:
            return Estimate(value, why=ONE_DIALOGUE)
        if self.bounds == SHARE:
            items = self.items or self.size
            return Estimate(value, se, share_interval(value, se, self.size, items))
        if se > _NO_SPREAD * max(1, abs(value)):
            half = t_quantile(self.size) * se
            return Estimate(value, se, (value - half, value + half)).within(*self.bounds)
        if np.isfinite(self.bounds).all():
            return Estimate(value, 0.0, no_spread_interval(value, self.size, self.bounds))
        return Estimate(value, why="it does not vary between these dialogues")


def average(runs: Sequence[Jackknife]) -> Jackknife:
    """Return the mean of one statistic over several runs on the same dialogues."""
    value = float(np.mean([run.value for run in runs]))
    return replace(runs[0], value=value, left_out=np.mean([run.left_out for run in runs], axis=0))


def jackknife(
    dialogues: Sequence[str],
    rows: ArrayLike,
    statistic: Callable[[Floats], Floats],
    bounds: Interval = ANY,
) -> Jackknife:
    """Compute a statistic of column totals, over all dialogues and without each one in turn.

    `rows` has a row for each observation, and `dialogues` the id of each row's dialogue.
    `statistic` maps an array of totals to values along its last axis. A row of zeros is no
    observation, so statistics of different turns can still be paired by dialogue.
    """
    if not len(dialogues):
        return Jackknife(np.nan, np.zeros(0), bounds)
    groups, table = group_codes(dialogues), np.asarray(rows, dtype=float)
    totals = np.zeros((groups.max() + 1, table.shape[1]))
    np.add.at(totals, groups, table)
    whole, counted = totals.sum(axis=0), groups[table.any(axis=1)]
    with np.errstate(divide="ignore", invalid="ignore"):
        value, left_out = float(statistic(whole)), statistic(whole - totals)
    return Jackknife(value, left_out, bounds, len(np.unique(counted)), len(counted))


def ratio(totals: Floats) -> Floats:
    """Divide the first total by the second, which gives a mean from a sum and a count."""
    return np.asarray(totals[..., 0] / totals[..., 1])


def jackknife_mean(
    dialogues: Sequence[str], values: Sequence[float | None] | Floats, bounds: Interval = SHARE
) -> Jackknife:
    """Return the mean of the values, with its jackknife over dialogues, skipping None and NaN."""
    given = np.array(values, dtype=float)
    known = ~np.isnan(given)
    return jackknife(dialogues, np.column_stack([np.where(known, given, 0), known]), ratio, bounds)


def mean(
    dialogues: Sequence[str],
    values: Sequence[float | None] | Floats,
    bounds: Interval = SHARE,
) -> Estimate:
    """Return the mean of the values, with a 95% interval over dialogues that stays in `bounds`."""
    return jackknife_mean(dialogues, values, bounds).estimate()


@dataclass(frozen=True)
class Observation:
    """One measured value in a comparison of a treated group with a control group.

    The groups are compared only among observations of the same `stratum`.
    """

    dialogue: str
    value: float
    treated: bool
    stratum: str = ""


def contrast(
    observations: Sequence[Observation],
    statistic: Callable[[Floats, Floats], Floats] = lambda treated, control: treated - control,
) -> Estimate:
    """Estimate the treated group's mean minus the control group's, or another `statistic` of them.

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
    found = replace(jackknife([o.dialogue for o in used], flat, of_totals), units=units)
    estimate = found.estimate()
    if estimate.ci95 is None and used and (span := float(np.ptp([o.value for o in used]))):
        # Where each arm is all alike, a dialogue not seen may be like one of the other arm.
        reach = max(span, abs(found.value))
        return replace(found, bounds=(-reach, reach)).estimate()
    return estimate
