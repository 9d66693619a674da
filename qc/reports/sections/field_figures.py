"""What has been measured of a field."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from qc.reports.sections.confusions import MixUp, confused_pairs
from qc.stats.agreement import Agreement, measure, measure_scale
from qc.stats.krippendorff_check import confirm_alpha
from qc.stats.ratings import Ratings
from schemas.estimates import Estimate

BLIND, PREFILLED, IMPORTED, RATING = "blind", "prefilled", "imported", "rating"
"""The kinds of work. Nobody knows what the authors of imported labels saw."""
WORK_TITLES = {BLIND: "blind", PREFILLED: "pre-filled", IMPORTED: "imported", RATING: "rating"}
_ALPHA = "krippendorff_alpha_"


@dataclass(frozen=True)
class MeasuredField:
    """One field's agreement in one kind of work."""

    agreement: Agreement
    ratings: Ratings
    """Those behind its AC1."""
    items: Mapping[str, Ratings] = field(default_factory=dict)
    """Of a scale: those behind its alpha."""

    @property
    def parts(self) -> list[Ratings]:
        return [*self.items.values()] or [self.ratings]

    @property
    def level(self) -> str | None:
        """Nominal, ordinal, interval or masi. None where agreement is no measure of the labels."""
        headline = self.agreement.headline
        return headline.removeprefix(_ALPHA) if headline.startswith(_ALPHA) else None

    def without(self, raters: Collection[str]) -> Agreement:
        items = {name: each.without(raters) for name, each in self.items.items()}
        rest = measure_scale(items) if items else measure(self.ratings.without(raters))
        return replace(rest, headline=self.agreement.headline, work=self.agreement.work)

    def confirmed(self) -> "MeasuredField":
        if self.level is None:
            return self
        return replace(self, agreement=confirm_alpha(self.parts, self.agreement))


def measured(ratings: Ratings, *, ordered: bool = False) -> MeasuredField:
    """With alpha as the headline, at the level that the labels have."""
    level = "masi" if ratings.sets is not None else "ordinal" if ordered else "nominal"
    return MeasuredField(replace(measure(ratings), headline=_ALPHA + level), ratings)


@dataclass(frozen=True)
class CriterionScore:
    """What raters thought of a field's labels, on one criterion."""

    title: str
    score: Estimate
    levels: int
    """Scores run from 1 to this."""

    @property
    def middle(self) -> float:
        return (1 + self.levels) / 2


@dataclass(frozen=True, kw_only=True)
class FieldFigures:
    agreement: Agreement | None = None
    """The headline. None for a field that was only rated."""
    other_work: tuple[Agreement, ...] = ()
    rounds: Mapping[str, Agreement] = field(default_factory=dict)
    """By title, the rounds and versions that the headline pools, if there are several."""
    rated: tuple[CriterionScore, ...] = ()
    without_flagged: Agreement | None = None
    """None unless someone with poor answers has a part in the headline."""
    confused: tuple[MixUp, ...] = ()
    sentences: bool = False
    scale: bool = False


def figures_of(name: str, own: MeasuredField, poor: Collection[str] = ()) -> FieldFigures:
    """The slips of `poor` annotators say nothing of a definition, so mix-ups leave them out."""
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
