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
"""Sampled dialogues with the label. With fewer, the model's weight cannot be fitted, and is 0."""
_TURNS_WORTH = 4
"""A rare label does not show how it clusters, so a dialogue is worth at most so many turns."""
_LEAST_UNITS = 1.5
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Sample:
    """One quantity from 0 to 1 for each turn, such as whether it has a label.

    The arrays have an entry for each sampled dialogue.
    """

    model_mean: float
    model_spread: float
    """Both over the corpus. The spread is the mean square of a dialogue's total less its due."""
    chance: Floats
    turns: Floats
    checked: Floats
    """How many of its turns people gave a value."""
    people: Floats
    model: Floats
    """Both are totals over the checked turns."""


@dataclass(frozen=True)
class Fitted:
    """An estimate before its interval."""

    value: float
    variance: float
    """NaN where one dialogue is all there is."""
    weight: float
    """The model's, from 0 to 1."""
    rare: bool
    units: float
    """How many dialogues of equal weight the sample is worth."""
    turns: float
    unchecked: float
    """The share of the corpus that is not checked."""

    def estimate(self) -> Estimate:
        """With Wilson's interval. Only a corpus that is wholly checked has one of no width."""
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
        """How many times as large the sample must be for an interval of that width."""
        low, high = 1.0, 1 / max(1 - self.unchecked, _TINY)
        if self._width(low) <= width:
            return low
        for _ in range(40):
            middle = (low + high) / 2
            low, high = (low, middle) if self._width(middle) <= width else (middle, high)
        return high

    def _width(self, growth: float) -> float:
        if (unchecked := 1 - (1 - self.unchecked) * growth) <= _TINY:
            return 0.0
        variance = self.variance * unchecked / self.unchecked / growth
        units, turns = self.units * growth, self.turns * growth
        grown = Fitted(self.value, variance, self.weight, self.rare, units, turns, unchecked)
        low, high = grown.estimate().ci95 or SHARE
        return high - low


def _is_rare(sample: Sample) -> bool:
    """Whether few sampled dialogues have the label, or few lack it."""
    known = sample.checked > 0
    some, not_all = sample.people > _TINY, sample.people < sample.checked - _TINY
    return bool(min((known & some).sum(), (known & not_all).sum()) < RARE_BELOW)


def fit(sample: Sample, *, use_model: bool = True) -> Fitted | None:
    """None if no turn is checked. The variance is the jackknife's, refitting the model's weight."""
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
    """The estimate and the model's weight, for each column of totals."""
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
    """Between independent estimates, from the ends of their intervals (Newcombe 1998)."""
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
    """Each drawn dialogue's chance of being in the sample, from (candidates, drawn) in order.

    A dialogue that was drawn is no candidate later. Had it been missed, it would have stood the
    same chance as the other candidates of its draw who were missed.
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
