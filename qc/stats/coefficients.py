"""Agreement coefficients with their standard errors, in time and memory linear in the ratings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from qc.stats import chance, distances
from qc.stats.ratings import Ratings
from schemas.estimates import (
    ONE_DIALOGUE,
    Estimate,
    Floats,
    Interval,
    jackknife_se,
    share_interval,
    sum_by,
    t_quantile,
)

TITLES = {
    "percent": "Percent agreement",
    "gwet_ac1": "Gwet's AC1",
    "gwet_ac2_ordinal": "Gwet's AC2, ordinal",
    "gwet_ac2_quadratic": "Gwet's AC2, quadratic",
    "fleiss_kappa": "Fleiss' kappa",
    "cohen_kappa": "Cohen's kappa",
    "cohen_kappa_quadratic": "Cohen's kappa, quadratic",
    "conger_kappa": "Conger's kappa",
    "brennan_prediger": "Brennan-Prediger",
    "krippendorff_alpha_nominal": "Krippendorff's alpha, nominal",
    "krippendorff_alpha_ordinal": "Krippendorff's alpha, ordinal",
    "krippendorff_alpha_interval": "Krippendorff's alpha, interval",
    "krippendorff_alpha_masi": "Krippendorff's alpha, MASI",
}
"""The title to show for each agreement coefficient, by its key in `--json`."""
NO_OVERLAP = "no item has two ratings"
NO_VARIATION = "every rating that counts is the same label, so the formula is 0/0"
ONE_LABEL = "only one label occurs; declare the whole scale with --categories"
_TINY = 1e-12


@dataclass(frozen=True)
class Coefficient(Estimate):
    """An agreement coefficient's value, with its standard error and 95% interval.

    `ci95` is the interval to quote.
    Where dialogues are unknown, `se` is the error that Gwet publishes, which items with one rating
    inflate. The interval then rests on `se_ratio`, which is free of that, and `ci95_ratio` repeats
    it. Both are None otherwise.
    """

    se_ratio: float | None = None
    ci95_ratio: Interval | None = None


@dataclass(frozen=True)
class Fit:
    """What a coefficient is computed from: the observed and the chance disagreement in some
    ratings.

    The coefficient is 1 - observed / expected disagreement.
    """

    ratings: Ratings
    gaps: Floats
    """The disagreement among each item's ratings, times the item's weight."""
    weight: Floats
    chance: chance.Chance
    kind: str = "gwet"
    """Which convention the formula for the standard error follows: gwet, alpha, cohen
    or percent.
    """

    @property
    def observed(self) -> float:
        """The mean disagreement that was observed between ratings of the same item."""
        return float(self.gaps.sum() * self._shrink(self.weight.sum()) / self.weight.sum())

    def left_out(self) -> Floats:
        """Return the observed disagreement again with each jackknife group left out in turn."""
        group, groups = self.ratings.group, self.ratings.groups
        weight = self.weight.sum() - sum_by(group, self.weight, groups)
        gaps = self.gaps.sum() - sum_by(group, self.gaps, groups)
        return np.asarray(gaps * self._shrink(weight) / weight)

    def _shrink(self, ratings: Floats | np.float64) -> Floats | np.float64 | float:
        """Return alpha's small-sample factor, 1 - 1/n for n ratings, or 1 for any other
        coefficient.
        """
        return 1 - 1 / ratings if self.kind == "alpha" else 1.0


def fit_all(ratings: Ratings) -> dict[str, Fit | str]:
    """Return, for each coefficient in `TITLES`, its `Fit` or the reason why these ratings have
    none.
    """
    if not ratings.shared.any():
        return dict.fromkeys(TITLES, NO_OVERLAP)
    size, shared, labels = ratings.size, ratings.shared, len(ratings.labels)
    partnered = size * shared
    tables = distances.of_alpha(ratings)
    if ratings.positions is not None:
        tables["gwet"] = distances.gwet_ordinal(labels)
    gaps = item_gaps(ratings, tables)

    fits: dict[str, Fit | str] = dict.fromkeys(TITLES, "the labels have no order")
    fits["krippendorff_alpha_masi"] = "the labels are not sets"
    for level in tables.keys() - {"gwet"}:
        expected = chance.pooled_shares(ratings, tables[level], shared)
        fit = Fit(ratings, gaps[level] * size, partnered, expected, "alpha")
        fits[f"krippendorff_alpha_{level}"] = fit
    scale = ratings.possible or labels
    for name, level in [("ac1", "nominal"), ("ac2_ordinal", "gwet"), ("ac2_quadratic", "interval")]:
        if level in tables and scale > 1:
            expected = chance.gwet(ratings, tables[level])
            fits[f"gwet_{name}"] = Fit(ratings, gaps[level], shared, expected)
    for name, expected in {
        "percent": chance.fixed(ratings, 1),
        "brennan_prediger": chance.fixed(ratings, 1 - 1 / scale),
        "fleiss_kappa": chance.pooled_shares(ratings, tables["nominal"], 1 / size),
    }.items():
        kind = name if name == "percent" else "gwet"
        fits[name] = Fit(ratings, gaps["nominal"], shared, expected, kind)
    if scale == 1:
        for name in ("gwet_ac1", "gwet_ac2_ordinal", "gwet_ac2_quadratic", "brennan_prediger"):
            fits[name] = ONE_LABEL
    if not ratings.named:
        own = "conger_kappa", "cohen_kappa", "cohen_kappa_quadratic"
        return fits | dict.fromkeys(own, "counts do not say who gave which label")
    expected = chance.own_shares(ratings, tables["nominal"])
    fits["conger_kappa"] = Fit(ratings, gaps["nominal"], shared, expected)
    for name, level in [("cohen_kappa", "nominal"), ("cohen_kappa_quadratic", "interval")]:
        if len(ratings.raters) != 2:
            fits[name] = f"it is for two raters, not {len(ratings.raters)}"
        elif level in tables:
            both = ratings.keep(shared[ratings.item] > 0)
            expected = chance.own_shares(both, tables[level])
            fits[name] = Fit(both, gaps[level][shared > 0], both.shared, expected, "cohen")
    return fits


def estimate(fit: Fit | str) -> Coefficient:
    """Compute a coefficient's value, standard error and interval from its fit.

    The error comes from the jackknife over dialogues where those are known, and otherwise from a
    formula.
    """
    if isinstance(fit, str) or fit.ratings.dialogue is not None:
        return pooled([fit])
    return _analytic(fit) if fit.chance.expected > _TINY else Coefficient(why=NO_VARIATION)


def pooled(parts: Sequence[Fit | str]) -> Coefficient:
    """Compute one coefficient over several questions, from their summed observed and chance
    disagreement.

    A question that everyone always answers alike adds nothing to either sum (De Vries et al.
    2008). The interval is Wilson's for the observed disagreement, so it stays below 1.
    """
    fits = [part for part in parts if isinstance(part, Fit)]
    if not fits:
        return Coefficient(why=str(parts[0]))
    observed = float(np.mean([fit.observed for fit in fits]))
    expected = float(np.mean([fit.chance.expected for fit in fits]))
    if expected <= _TINY:
        return Coefficient(why=NO_VARIATION)
    value = 1 - observed / expected
    units = max(fit.ratings.shared_groups for fit in fits)
    if units < 2:
        return Coefficient(value, why=ONE_DIALOGUE)
    with np.errstate(divide="ignore", invalid="ignore"):
        seen = np.nansum([fit.left_out() for fit in fits], axis=0)
        due = np.nansum([fit.chance.left_out() for fit in fits], axis=0)
        se = jackknife_se(seen / np.where(due > _TINY, due, np.nan))
    if se is None:
        return Coefficient(value, why="the labels vary in one dialogue only: no interval")
    items = max(float(fit.ratings.shared.sum()) for fit in fits)
    scale = expected if observed > _TINY else _unseen_scale(fits, expected)
    return Coefficient(value, se, wilson(observed, scale, se, units, items))


def _unseen_scale(fits: Sequence[Fit], expected: float) -> float:
    """Return the chance disagreement to use in an interval when no disagreement was observed.

    It is at least the chance that two whole answers differ. So a disagreement not yet seen is taken
    to be as large as a chance one, and not the largest possible.
    """
    uses = (fit.ratings.counts.T @ fit.ratings.shared for fit in fits)
    return max(expected, 1 - float(np.prod([(n @ n) / n.sum() ** 2 for n in uses])))


def wilson(observed: float, expected: float, se: float, units: int, items: float) -> Interval:
    """Return a coefficient's 95% interval, derived from Wilson's interval for the observed
    disagreement.
    """
    low, high = share_interval(observed, se * expected, units, items)
    return min(1 - observed / expected, max(-1.0, 1 - high / expected)), 1 - low / expected


def _analytic(fit: Fit) -> Coefficient:
    """Compute a coefficient with its interval from Gwet's variance, taking items as independent."""
    expected, total = fit.chance.expected, fit.weight.sum()
    value = 1 - fit.observed / expected
    rated, shared = len(fit.weight), int(fit.ratings.shared.sum())
    if shared < 2:
        return Coefficient(value, why="an interval needs at least two items with two ratings")
    ratio = fit.gaps.sum() / total / expected
    effects = ((fit.weight * ratio * expected - fit.gaps) / total) / expected
    effects += ratio * fit.chance.influence() / expected

    floor = 0.0 if fit.kind == "percent" else -1.0

    def error(effects: Floats, items: int) -> float:
        divisor = items if fit.kind == "cohen" else items - 1
        return float(np.sqrt((effects**2).sum() * items / divisor))

    se = error(effects, shared if fit.kind == "alpha" else rated)
    half = t_quantile(rated if fit.kind == "alpha" else shared) * se  # For alpha, as irrCAC does.
    ci95 = min(value, max(floor, value - half)), min(1.0, value + half)
    if se <= _TINY:
        scale = expected if fit.observed > _TINY else _unseen_scale([fit], expected)
        ci95 = wilson(fit.observed, scale, 0.0, shared, shared)
    if fit.kind == "alpha" or shared == rated:
        return Coefficient(value, se, ci95)
    # Gwet divides by the number of shared items as if it were fixed, which adds this term.
    inflated = effects + value * (fit.weight / total - 1 / rated)
    return Coefficient(value, error(inflated, rated), ci95, None, se, ci95)


def item_gaps(ratings: Ratings, tables: Mapping[str, Floats]) -> dict[str, Floats]:
    """Return each item's mean distance between two of its ratings, for each table of distances."""
    size = ratings.size
    sums = {level: np.zeros(len(size)) for level in tables}
    for item, first, second, pairs in ratings.clashes():
        cell = first * len(ratings.labels) + second
        for level, table in tables.items():
            np.add.at(sums[level], item, pairs * table.ravel()[cell])
    pairs_of_item = np.maximum(size * (size - 1) / 2, 1)
    return {level: total / pairs_of_item for level, total in sums.items()}
