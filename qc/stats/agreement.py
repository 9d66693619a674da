"""The agreement between raters on one field: every coefficient, with counts and label shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from annotate.output.phrases import counted
from annotate.output.tables import number
from qc.stats.coefficients import TITLES, Coefficient, Fit, estimate, fit_all, pooled
from qc.stats.ratings import Ratings
from schemas.estimates import Estimate

MAX_CONFUSION_LABELS = 25
"""The most labels that a field can have for its confusion table to be computed."""
MAX_LABELS_MEASURED = 100
"""The most labels of a single choice that get an agreement of their own: the commonest."""
_ON_ALL_ITEMS = [name for name in TITLES if not name.startswith("krippendorff")]
"""The coefficients whose published value or error depends on the items with one rating too."""
ANALYTIC = "analytic, with items taken as independent"
BY_DIALOGUE = "jackknife over dialogues"
_PARTING = 0.2
"""How far AC1 must lie above kappa for the gap to be explained by a dominant label."""
_DOMINANT = 0.7
"""The share of all ratings from which one label counts as dominant."""


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """The coefficients of one field, and the counts that they rest on.

    The attributes that are named after coefficients follow the published formulas, some of which
    take their chance level from singly rated items too. Reports use `shown`, which never does.
    """

    items: int
    """How many items have at least one rating."""
    shared_items: int
    """How many items have two or more ratings. Only these can show agreement."""
    raters: int
    ratings: int
    shared_dialogues: int | None
    percent: Coefficient
    gwet_ac1: Coefficient
    gwet_ac2_ordinal: Coefficient
    gwet_ac2_quadratic: Coefficient
    fleiss_kappa: Coefficient
    cohen_kappa: Coefficient
    cohen_kappa_quadratic: Coefficient
    conger_kappa: Coefficient
    brennan_prediger: Coefficient
    krippendorff_alpha_nominal: Coefficient
    krippendorff_alpha_ordinal: Coefficient
    krippendorff_alpha_interval: Coefficient
    krippendorff_alpha_masi: Coefficient
    on_shared_items: dict[str, Coefficient]
    """The coefficients other than alpha, from the items with two or more ratings alone.

    Empty if no item has just one rating, since nothing differs then.
    """
    intervals: str
    """A phrase that names the method of the standard errors and intervals."""
    rater_names: tuple[str, ...]
    shares: dict[str, float]
    """Each label's share of the ratings, in the order of the scale."""
    shared_uses: dict[str, int]
    """How often each label was given to the items with two or more ratings."""
    confusion: list[list[int]] | None
    """A symmetric table that counts pairs of ratings by their two labels, in the order
    of `shares`.
    """
    skew: str | None
    """A sentence that says that kappa is low or undefined as one label dominates, or None."""
    headline: str = "gwet_ac1"
    """The name of the attribute that holds the coefficient to quote."""
    measured: str = "each item's label"
    """A phrase that says what the raters' agreement was measured on."""
    work: str | None = None
    """The kind of work that was measured: blind, prefilled, imported or rating.

    None for a table.
    """
    parts: dict[str, "Agreement"] = field(default_factory=dict)
    """The agreement on each part of the field by itself, such as each option or scale item."""
    wording: dict[str, Estimate] = field(default_factory=dict)
    """Figures on free text, such as `word_overlap` between raters or the share of
    drafts `edited`.
    """
    further: dict[str, Estimate] = field(default_factory=dict)
    """Other figures by their titles: on a field's groups, its changes, or its links' targets."""
    confirmed: str | None = None
    """The name and version of the outside package that gave the same alphas, or None if
    unchecked.
    """

    def coefficient(self, name: str | None = None) -> Coefficient:
        """Return the coefficient with this attribute name, or by default the one to quote."""
        found: Coefficient = getattr(self, name or self.headline)
        return found

    def shown(self, name: str | None = None) -> Coefficient:
        """Return a coefficient as reports show it: from the items with two or more ratings."""
        return self.on_shared_items.get(name or self.headline, self.coefficient(name))


def measure(ratings: Ratings) -> Agreement:
    """Compute every agreement coefficient for one field's ratings.

    Where each rating is a set of options, `parts` and `shares` are given for each option.
    """
    whole = summarise(ratings, fit_all(ratings), _shared_fits(ratings))
    if ratings.sets is None:
        return whole
    parts = measure_labels(ratings)
    return replace(
        whole,
        headline="krippendorff_alpha_masi",
        measured="each whole set; only MASI gives part credit for overlap",
        shares={option: part.shares["present"] for option, part in parts.items()},
        confusion=None,
        parts=parts,
    )


def measure_labels(ratings: Ratings) -> dict[str, Agreement]:
    """Compute, for each label, the agreement on whether an item has it or not."""
    labels = ratings.options
    if ratings.sets is None:
        uses = np.bincount(ratings.label, minlength=len(ratings.labels))
        commonest = np.sort(np.argsort(-uses, kind="stable")[:MAX_LABELS_MEASURED])
        labels = tuple(ratings.labels[code] for code in commonest if uses[code])
    return {label: measure(ratings.presence(label)) for label in labels}


def _shared_fits(ratings: Ratings) -> dict[str, Fit | str]:
    """Fit the coefficients without the singly rated items. Return none if nothing would differ."""
    if ratings.shared.all() or not ratings.shared.any():
        return {}
    fits = fit_all(ratings.of_shared_items())
    return {name: fits[name] for name in _ON_ALL_ITEMS}


def measure_scale(items: Mapping[str, Ratings]) -> Agreement:
    """Compute the agreement pooled over several questions with the same levels and dialogues.

    Each coefficient is pooled, with each question at its own chance level. So raters who know only
    which questions usually score high get a kappa and alpha of 0. The headline is then alpha with
    the squared Euclidean distance between whole profiles (Janson and Olsson 2001, A Measure of
    Agreement for Interval or Nominal Multivariate Observations). The counts of items and ratings
    are those of the question that was answered most.
    """
    fits = {name: fit_all(ratings) for name, ratings in items.items()}
    shared_fits = {name: _shared_fits(ratings) for name, ratings in items.items()}
    parts = {
        name: replace(
            summarise(items[name], fit, shared_fits[name]), headline="krippendorff_alpha_ordinal"
        )
        for name, fit in fits.items()
    }
    fullest = max(parts.values(), key=lambda part: (part.shared_items, part.ratings))
    coefficients: dict[str, Any] = {
        name: pooled([fit[name] for fit in fits.values()]) for name in TITLES
    }
    on_shared = {
        name: pooled([(shared_fits[item] or fit)[name] for item, fit in fits.items()])
        for name in _ON_ALL_ITEMS
        if any(shared_fits.values())
    }
    uses = {
        level: sum(part.shared_uses[level] for part in parts.values()) for level in fullest.shares
    }
    given = max(sum(part.ratings for part in parts.values()), 1)
    shares = {
        level: sum(part.shares[level] * part.ratings for part in parts.values()) / given
        for level in fullest.shares
    }
    tables = [part.confusion for part in parts.values() if part.confusion]
    raters = tuple(sorted({name for ratings in items.values() for name in ratings.raters}))
    return replace(
        fullest,
        **coefficients,
        raters=len(raters),
        rater_names=raters,
        shares=shares,
        confusion=np.sum(tables, axis=0).tolist() if tables else None,
        shared_uses=uses,
        on_shared_items=on_shared,
        skew=_skew(uses, coefficients, on_shared),
        headline="krippendorff_alpha_interval",
        measured="all of a turn's scores, with each item at its own chance level",
        parts=parts,
    )


def summarise(
    ratings: Ratings, fits: Mapping[str, Fit | str], shared_fits: Mapping[str, Fit | str]
) -> Agreement:
    """Build an `Agreement` from ratings and their fitted coefficients, with intervals and counts.

    `shared_fits` are the fits without the singly rated items, where those differ.
    """
    coefficients: dict[str, Any] = {name: estimate(fits[name]) for name in TITLES}
    uses = np.bincount(ratings.label, minlength=len(ratings.labels)) / max(len(ratings.label), 1)
    shares = dict(zip(ratings.labels, uses.tolist(), strict=True))
    on_shared = {name: estimate(fit) for name, fit in shared_fits.items()}
    counts = np.bincount(ratings.label, ratings.shared[ratings.item], len(ratings.labels))
    shared_uses = dict(zip(ratings.labels, map(int, counts), strict=True))
    known = ratings.dialogue
    return Agreement(
        items=len(ratings.size),
        shared_items=int(ratings.shared.sum()),
        raters=len(ratings.raters),
        ratings=len(ratings.label),
        shared_dialogues=None if known is None else len(np.unique(known[ratings.size > 1])),
        intervals=ANALYTIC if known is None else BY_DIALOGUE,
        rater_names=ratings.raters,
        shares=shares,
        confusion=_confusion(ratings),
        shared_uses=shared_uses,
        on_shared_items=on_shared,
        skew=_skew(shared_uses, coefficients, on_shared),
        **coefficients,
    )


def _skew(
    uses: Mapping[str, int], published: Mapping[str, Estimate], on_shared: Mapping[str, Estimate]
) -> str | None:
    """Return a sentence that explains a low or undefined kappa by one dominant label, or None.

    AC1 and Fleiss' kappa observe the same agreement, so only the labels' shares can part them.
    `uses` counts the labels of the items with two or more ratings.
    """
    ac1, kappa = ((on_shared or published)[name].value for name in ("gwet_ac1", "fleiss_kappa"))
    if ac1 is None or not any(uses.values()):
        return None
    label = max(uses, key=lambda name: uses[name])
    share, which = uses[label] / sum(uses.values()), " of shared items" if on_shared else ""
    if kappa is None:
        return (
            f"Every rating{which} is “{label}”, so kappa and alpha are undefined, and nothing "
            "shows whether the raters can tell the labels apart."
        )
    if share < _DOMINANT or ac1 - kappa < _PARTING:
        return None
    unused = sum(not count for count in uses.values())
    idle = f", and nobody uses {counted(unused, 'label')}" if unused else ""
    return (
        f"AC1 is {number(ac1)} and kappa only {number(kappa)} because {share:.0%} of the "
        f"ratings{which} are “{label}”{idle}."
    )


def _confusion(ratings: Ratings) -> list[list[int]] | None:
    """Count the pairs of ratings of one item by their two labels, as a symmetric table.

    Return None if there are too many labels, or no item has two ratings.
    """
    if len(ratings.labels) > MAX_CONFUSION_LABELS or not ratings.shared.any():
        return None
    pairs = np.zeros((len(ratings.labels),) * 2)
    for _, first, second, count in ratings.clashes():
        np.add.at(pairs, (first, second), count)
    counts = ratings.counts
    alike = np.bincount(counts.indices, counts.data * (counts.data - 1) / 2, len(pairs))
    table: list[list[int]] = (pairs + pairs.T + np.diag(alike)).astype(int).tolist()
    return table
