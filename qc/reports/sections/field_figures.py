"""A field's measured agreement, and the other figures from which its reliability is judged."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from qc.reports.sections.confusions import MixUp, confused_pairs
from qc.stats.agreement import Agreement, measure, measure_scale
from qc.stats.krippendorff_check import confirm_alpha
from qc.stats.ratings import Ratings
from schemas.estimates import Estimate

BLIND, PREFILLED, IMPORTED, RATING = "blind", "prefilled", "imported", "rating"
"""The kinds of work: without pre-tags, correcting them, read from a file, or rating labels."""
WORK_TITLES = {BLIND: "blind", PREFILLED: "pre-filled", IMPORTED: "imported", RATING: "rating"}
_ALPHA = "krippendorff_alpha_"


@dataclass(frozen=True)
class MeasuredField:
    """One field's agreement in one kind of work, with the ratings that it was computed from."""

    agreement: Agreement
    ratings: Ratings
    """The coded ratings from which the field's AC1 was computed."""
    items: Mapping[str, Ratings] = field(default_factory=dict)
    """For a scale field, the coded ratings of each of its items. Empty for other fields."""

    @property
    def parts(self) -> list[Ratings]:
        """The ratings from which alpha is computed: one set for each item of a scale,
        or just one.
        """
        return [*self.items.values()] or [self.ratings]

    @property
    def level(self) -> str | None:
        """The kind of alpha that is quoted: nominal, ordinal, interval or masi.

        None if no alpha is.
        """
        headline = self.agreement.headline
        return headline.removeprefix(_ALPHA) if headline.startswith(_ALPHA) else None

    def without(self, raters: Collection[str]) -> Agreement:
        """Compute the field's agreement again, leaving out the named raters."""
        items = {name: each.without(raters) for name, each in self.items.items()}
        rest = measure_scale(items) if items else measure(self.ratings.without(raters))
        return replace(rest, headline=self.agreement.headline, work=self.agreement.work)

    def confirmed(self) -> "MeasuredField":
        """Return a copy whose alpha was checked against the `krippendorff` package, if that is
        quick.
        """
        if self.level is None:
            return self
        return replace(self, agreement=confirm_alpha(self.parts, self.agreement))


def measured(ratings: Ratings, *, ordered: bool = False) -> MeasuredField:
    """Measure the agreement in ratings, and quote the alpha that suits them: MASI, ordinal or
    nominal.
    """
    level = "masi" if ratings.sets is not None else "ordinal" if ordered else "nominal"
    return MeasuredField(replace(measure(ratings), headline=_ALPHA + level), ratings)


@dataclass(frozen=True)
class CriterionScore:
    """The mean score that raters gave a field's labels on one criterion of a rating round."""

    title: str
    score: Estimate
    levels: int
    """The highest score on the rating scale, which starts at 1."""

    @property
    def middle(self) -> float:
        """The midpoint of the rating scale. A mean score below it counts as poor."""
        return (1 + self.levels) / 2


@dataclass(frozen=True, kw_only=True)
class FieldFigures:
    """All the figures from which the report decides whether one field is reliable."""

    agreement: Agreement | None = None
    """The agreement that the report quotes. None for a field that only has rating scores."""
    other_work: tuple[Agreement, ...] = ()
    """The field's agreement in each kind of work other than the one that is quoted."""
    rounds: Mapping[str, Agreement] = field(default_factory=dict)
    """The field's agreement in each round by itself, by title. Empty if there is only one round."""
    rated: tuple[CriterionScore, ...] = ()
    """The scores that the field's labels got in the newest rating round that still applies."""
    without_flagged: Agreement | None = None
    """The agreement without noisy and rubber-stamping annotators. None if none took part."""
    confused: tuple[MixUp, ...] = ()
    """The pairs of labels that annotators swap clearly more often than random slips would."""
    sentences: bool = False
    scale: bool = False


def figures_of(name: str, own: MeasuredField, poor: Collection[str] = ()) -> FieldFigures:
    """Collect a field's agreement with and without the `poor` annotators, and its confused labels.

    Confused labels are sought without those annotators, whose slips say nothing of a definition.
    """
    if own.level is None:
        return FieldFigures(agreement=own.agreement, sentences=True)
    present = set(poor) & set(own.agreement.rater_names)
    sound = own.ratings.without(present) if present else own.ratings
    # Neither a scale's scores nor the changes to a ledger have definitions to mix up.
    defined = not own.items and not own.agreement.wording
    return FieldFigures(
        agreement=own.agreement,
        without_flagged=own.without(present) if present and sound.shared.any() else None,
        confused=tuple(confused_pairs(name, sound)) if defined else (),
        scale=bool(own.items),
    )
