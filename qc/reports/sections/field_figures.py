"""A field's measured agreement, and the other figures from which its reliability is judged."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from qc.reports.sections.weak_labels import WeakLabel, weak_labels
from qc.stats.agreement import Agreement
from qc.stats.measured_field import BAR, MeasuredField
from qc.stats.mix_ups import MixUp, confused_pairs, count_mix_up
from schemas.estimates import Estimate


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
    weak: tuple[WeakLabel, ...] = ()
    """The labels whose own alpha is clearly below the bar, without flagged annotators."""
    sentences: bool = False
    scale: bool = False

    @property
    def near_chance(self) -> list[WeakLabel]:
        """The labels on which agreement is near chance, the lowest first."""
        return [each for each in self.weak if each.near_chance]


def has_numbers(found: Agreement) -> bool:
    """Tell whether all of a field's labels are plain numbers, such as 3 or -0.5."""
    return all(re.fullmatch(r"[+-]?\d+([.,]\d+)?", label) for label in found.shares)


def may_be_ordered(found: Agreement) -> bool:
    """Tell whether a table's numbers, measured as unordered, are reliable only as a scale."""
    nominal = found.headline == "krippendorff_alpha_nominal" and found.work is None
    doubtful = nominal and has_numbers(found) and not found.coefficient().surely_above(BAR)
    return doubtful and found.krippendorff_alpha_ordinal.surely_above(BAR)


def figures_of(name: str, own: MeasuredField, poor: Collection[str] = ()) -> FieldFigures:
    """Collect a field's agreement with and without the `poor` annotators, and its faulty labels.

    Weak and confused labels are sought without those annotators, whose slips say nothing of a
    definition. A mix-up is then counted among everyone, as the report's tables count it.
    """
    found = own.agreement
    if own.level is None:
        return FieldFigures(agreement=found, sentences=True)
    present = set(poor) & set(found.rater_names)
    sound = own.ratings.without(present) if present else own.ratings
    rest = own.without(present) if present and sound.shared.any() else None
    # A ledger's changes have no definitions, and on ordered levels a near miss is no fault.
    levels = own.level == "ordinal" or may_be_ordered(found)
    judged = not (found.wording or levels) and sound.shared.any()
    weak = weak_labels(rest or found, BAR) if judged else []
    near_chance = [each.label for each in weak if each.near_chance]
    pairs = () if own.items or found.wording else confused_pairs(sound, near_chance)
    return FieldFigures(
        agreement=found,
        without_flagged=rest,
        confused=tuple(
            replace(count_mix_up(name, own.ratings, pair), work=found.work) for pair in pairs
        ),
        weak=tuple(weak),
        scale=bool(own.items),
    )
