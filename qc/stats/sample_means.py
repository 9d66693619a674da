"""A corpus's means from a model's labels, corrected by a random sample of its dialogues.

This is prediction-powered inference with a tuned weight (Angelopoulos, Duchi and Zrnic 2023, PPI++,
arXiv:2311.01453), as a ratio of dialogue totals, since the turns of one dialogue are not
independent. Surveys know it as the regression estimator under cluster sampling (Särndal, Swensson
and Wretman 1992). It is valid however poor the model is: a poor one gets no weight.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np

from schemas.estimates import ONE_DIALOGUE, SHARE, Estimate, Floats, share_interval, t_quantile

RARE_BELOW = 5
"""A label is rare if fewer sampled dialogues than this have it, or lack it.

The model's labels are then not used to estimate its share.
"""
_TURNS_WORTH = 4
"""The most independent turns that one dialogue counts as, when an interval is computed.

A rare label does not show how it clusters within dialogues.
"""
_LEAST_UNITS = 1.5
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Sample:
    """People's and the model's totals of one quantity, such as a label's use, in sampled dialogues.

    The quantity runs from 0 to 1 at each turn. The arrays have an entry for each sampled dialogue.
    """

    model_mean: float
    """The mean of the model's values over all turns of the corpus."""
    model_spread: float
    """The mean squared gap, over the corpus, between a dialogue's model total and its expected
    total.
    """
    chance: Floats
    """Each sampled dialogue's probability of having been drawn."""
    turns: Floats
    checked: Floats
    """For each sampled dialogue, how many of its turns people gave a value."""
    people: Floats
    """For each sampled dialogue, the sum of people's values over its checked turns."""
    model: Floats
    """For each sampled dialogue, the sum of the model's values over its checked turns."""


@dataclass(frozen=True)
class Fitted:
    """An estimate of a corpus's mean, with the variance and sizes that its interval needs."""

    value: float
    variance: float
    """The variance of the estimate. It is NaN if only one dialogue was checked."""
    weight: float
    """How much the model's labels count in the estimate, from 0 (not at all) to 1."""
    rare: bool
    units: float
    """The sample's effective size: how many equally weighted dialogues it is worth."""
    turns: float
    unchecked: float
    """The share of the corpus that people have not checked."""

    def estimate(self) -> Estimate:
        """Return the value with its standard error and Wilson's 95% interval.

        The interval has no width only if the whole corpus is checked.
        """
        value = self.value
        if self.unchecked <= _TINY:
            return Estimate(value, 0.0, (value, value))
        if not np.isfinite(self.variance) or self.units < _LEAST_UNITS:
            return Estimate(value, why=ONE_DIALOGUE)
        se, units = float(np.sqrt(self.variance)), round(self.units)
        most = min(self.turns, _TURNS_WORTH * self.units) / self.unchecked
        ends = [share_interval(value, se, units, most)]
        if self.rare:
            ends.append(share_interval(value, 0, units, most))
        if value in (0, 1):  # The model's correction ran past the end.
            ends.append((value - t_quantile(units) * se, value + t_quantile(units) * se))
        return Estimate(value, se, (float(np.min(ends)), float(np.max(ends)))).within(*SHARE)

    def growth_for(self, width: float) -> float:
        """Return the factor by which the sample must grow for its interval to shrink to `width`."""
        low, high = 1.0, 1 / max(1 - self.unchecked, _TINY)
        if self._width(low) <= width:
            return low
        for _ in range(40):
            middle = (low + high) / 2
            low, high = (low, middle) if self._width(middle) <= width else (middle, high)
        return high

    def _width(self, growth: float) -> float:
        """Return the width that the interval would have if the sample were `growth`
        times as large.
        """
        if (unchecked := 1 - (1 - self.unchecked) * growth) <= _TINY:
            return 0.0
        variance = self.variance * unchecked / self.unchecked / growth
        units, turns = self.units * growth, self.turns * growth
        grown = Fitted(self.value, variance, self.weight, self.rare, units, turns, unchecked)
        low, high = grown.estimate().ci95 or SHARE
        return high - low


def _is_rare(sample: Sample) -> bool:
    """Tell whether too few sampled dialogues have the label, or too few lack it, to weight the
    model.
    """
    known = sample.checked > 0
    some, not_all = sample.people > _TINY, sample.people < sample.checked - _TINY
    return bool(min((known & some).sum(), (known & not_all).sum()) < RARE_BELOW)


def fit(sample: Sample, *, use_model: bool = True) -> Fitted | None:
    """Estimate a corpus's mean from people's values in a sample, helped by the model's values.

    Return None if no turn is checked. The variance comes from the jackknife, which fits the model's
    weight again each time.
    """
    known = sample.checked > 0
    if not known.any():
        return None
    weight = 1 / sample.chance[known]
    size, people, model = sample.checked[known], sample.people[known], sample.model[known]
    # A turn that nobody answered was not sampled, and neither was a dialogue of only such turns.
    answered = (weight @ size) / (sample.turns / sample.chance).sum()
    unchecked = 1 - np.minimum(sample.chance[known] * answered, 1)
    spread = weight**2 * unchecked
    due = sample.model_spread * (size / sample.turns[known]) ** 2
    products = size * size, size * people, size * model, people * model, model * model, due
    rows = np.array([*(weight * x for x in (size, people, model)), *(spread * x for x in products)])
    totals = rows.sum(axis=1, keepdims=True)
    rare = _is_rare(sample)
    with np.errstate(divide="ignore", invalid="ignore"):
        values, slopes = _corrected(
            np.hstack([totals, totals - rows]), sample.model_mean, use_model and not rare
        )
    count, value = len(size), float(values[0])
    variance = np.nan
    if count > 1:
        variance = (count - 1) / count * unchecked @ (values[1:] - values[1:].mean()) ** 2
        # One more error than was seen: a model that made none here still makes some elsewhere.
        variance += slopes[0] ** 2 * spread.mean() / totals[0, 0] ** 2
    units = spread.sum() ** 2 / (spread @ spread) if spread.any() else count
    share = float(weight @ unchecked / weight.sum())
    return Fitted(
        min(max(value, 0.0), 1.0),
        float(variance),
        float(slopes[0]),
        rare,
        float(units),
        float(size.sum()),
        share,
    )


def _corrected(totals: Floats, model_mean: float, use_model: bool) -> tuple[Floats, Floats]:
    """Return the model-corrected mean and the model's weight, for each column of sample totals."""
    size, people, model, size_size, size_people, size_model, people_model, model_model, due = totals
    y, f = people / size, model / size
    together = people_model - y * size_model - f * size_people + y * f * size_size
    # A model that varies more in the corpus than in the sample does something there that nobody
    # has checked, such as failing on a few whole dialogues. It gets less weight for that.
    alone = np.maximum(model_model - 2 * f * size_model + f * f * size_size, due)
    varies = use_model & (alone > 1e-9 * size_size)
    slope = np.clip(np.where(varies, together / alone, 0), 0, 1)
    return y + slope * (model_mean - f), slope


def difference(first: Estimate, second: Estimate) -> Estimate:
    """Return the first of two independent estimates less the second, with an interval (Newcombe
    1998).
    """
    if first.value is None or second.value is None:
        return Estimate(why=first.why or second.why)
    value = first.value - second.value
    if first.ci95 is None or second.ci95 is None:
        return Estimate(value, why=first.why or second.why)
    below = float(np.hypot(first.value - first.ci95[0], second.ci95[1] - second.value))
    above = float(np.hypot(first.ci95[1] - first.value, second.value - second.ci95[0]))
    se = float(np.hypot(first.se or 0, second.se or 0))
    return Estimate(value, se, (value - below, value + above))


def overall_chances(draws: Sequence[tuple[Set[str], Set[str]]]) -> dict[str, float]:
    """Return each drawn dialogue's overall probability of being sampled, over several draws.

    `draws` holds (candidates, drawn) for each draw, in order. A dialogue that was drawn is no
    candidate later. Had it been missed, it would have stood the same chance as the other candidates
    of its draw that were missed.
    """
    missed: dict[str, float] = {}
    taken: set[str] = set()
    waiting: list[tuple[set[str], set[str]]] = []
    for candidates, drawn in draws:
        free, new = {*candidates} - taken, {*drawn} - taken
        if not new:
            continue
        chance = len(new) / len(free)
        for name in free:
            missed[name] = missed.get(name, 1.0) * (1 - chance)
        for earlier, peers in waiting:
            peers -= taken
            theirs = chance * len(peers & free) / max(len(peers), 1)
            for name in earlier:
                missed[name] *= 1 - theirs
        taken |= new
        waiting.append((new, free - new))
    return {name: 1 - missed[name] for name in sorted(taken)}
