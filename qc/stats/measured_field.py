"""One field's agreement with the ratings behind it, and the bar that its alpha must pass."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from qc.stats.agreement import Agreement, measure, measure_labels, measure_scale
from qc.stats.krippendorff_check import confirm_alpha
from qc.stats.ratings import Ratings

BAR = 0.667
"""The alpha that a reliable field must exceed: Krippendorff's least for tentative conclusions."""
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
        rest = measure_scale(items) if items else measured(self.ratings.without(raters)).agreement
        return replace(rest, headline=self.agreement.headline, work=self.agreement.work)

    def confirmed(self) -> "MeasuredField":
        """Return a copy whose alpha was checked against the `krippendorff` package, if that is
        quick.
        """
        if self.level is None:
            return self
        return replace(self, agreement=confirm_alpha(self.parts, self.agreement))


def measured(ratings: Ratings, *, ordered: bool = False) -> MeasuredField:
    """Measure the agreement in ratings, as a whole and on each label.

    The alpha that is quoted suits the ratings: MASI, ordinal or nominal.
    """
    level = "masi" if ratings.sets is not None else "ordinal" if ordered else "nominal"
    whole = measure(ratings)
    parts = whole.parts or measure_labels(ratings)
    return MeasuredField(replace(whole, headline=_ALPHA + level, parts=parts), ratings)
