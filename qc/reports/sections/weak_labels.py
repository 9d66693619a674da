"""Single labels on which annotators agree too little, whatever their field's figure is."""

from dataclasses import dataclass
from statistics import median

from qc.stats.agreement import Agreement
from qc.stats.intervals import corrected_interval
from schemas.estimates import Estimate

_LEAST_USES = 10
"""How often a label must have been given to shared items before it is judged."""
_NEAR_CHANCE = 0.3
"""The alpha below which a label can count as near chance."""
_SURELY_POOR = 0.5
"""The alpha that a label near chance must clearly miss, and that the others must mostly reach."""


@dataclass(frozen=True)
class WeakLabel:
    """A label, or an item of a scale, whose own alpha is clearly below the bar."""

    label: str
    alpha: Estimate
    near_chance: bool
    """Whether agreement on it is so low, beside other labels', that its definition is blamed."""


def label_alpha(part: Agreement) -> Estimate:
    """Return the ordinal alpha of a scale's item, or the nominal alpha of any other label."""
    ordinal = part.headline == "krippendorff_alpha_ordinal"
    return part.krippendorff_alpha_ordinal if ordinal else part.krippendorff_alpha_nominal


def weak_labels(found: Agreement, bar: float) -> list[WeakLabel]:
    """Return a field's labels whose alpha is clearly below `bar`, the lowest first.

    The test allows for the number of labels. Where neither the field nor most other labels do
    well, the task is at fault and not one definition, so no label counts as near chance.
    """
    alphas = {
        label: label_alpha(part)
        for label, part in found.parts.items()
        if _times_given(part) >= _LEAST_USES and label_alpha(part).value is not None
    }
    weak = []
    for label, alpha in alphas.items():
        highest = max(corrected_interval(alpha, len(alphas))[1], *(alpha.ci95 or (1,)))
        if round(highest, 2) < bar:
            others = [each.value or 0 for name, each in alphas.items() if name != label]
            stands_out = (
                median(others or [0]) >= _SURELY_POOR or (found.coefficient().value or 0) >= bar
            )
            poor = (alpha.value or 0) < _NEAR_CHANCE and highest < _SURELY_POOR
            weak.append(WeakLabel(label, alpha, poor and stands_out))
    return sorted(weak, key=lambda each: each.alpha.value or 0)


def _times_given(part: Agreement) -> int:
    """Count the ratings of shared items that have a label, or score an item above the lowest."""
    _, *given = part.shared_uses.values()
    return sum(given)
