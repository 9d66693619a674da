"""Figures in words, the same wherever they are shown."""

from collections.abc import Iterable

from qc.stats.agreement import Agreement
from qc.stats.estimates import Estimate

SHORT = {
    "gwet_ac1": "AC1",
    "krippendorff_alpha_ordinal": "ordinal alpha",
    "krippendorff_alpha_masi": "MASI alpha",
}
RELIABLE, UNSETTLED, UNRELIABLE, UNMEASURED = "reliable", "unsettled", "unreliable", "not measured"
_LEAST_ITEMS = 20
"""Below this an analytic interval is too narrow: three agreeing items give it no width at all."""


def number(value: float, digits: int = 2) -> str:
    return f"{round(value, digits) + 0.0:.{digits}f}"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p, 3)


def with_interval(estimate: Estimate) -> str:
    if estimate.value is None:
        return "undefined"
    if estimate.ci95 is None:
        return number(estimate.value)
    return f"{number(estimate.value)} [{number(estimate.ci95[0])}, {number(estimate.ci95[1])}]"


def points(estimate: Estimate) -> str:
    """A difference of shares, in percentage points."""
    text = f"{number((estimate.value or 0) * 100, 0)} points"
    if estimate.ci95 is None:
        return text
    return f"{text} (95% interval {' to '.join(number(end * 100, 0) for end in estimate.ci95)})"


def listed(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def bar(agreement: Agreement) -> float:
    """Krippendorff's least for tentative conclusions; for AC1, where `substantial` starts."""
    return 0.667 if agreement.headline.startswith("krippendorff") else 0.6


def standing(agreement: Agreement) -> str:
    """Whether the headline's whole interval lies above its bar, below it, or on both sides."""
    headline = agreement.coefficient()
    if headline.value is None:
        return UNMEASURED
    if agreement.shared_dialogues is None and agreement.shared_items < _LEAST_ITEMS:
        return UNSETTLED
    if headline.surely_above(bar(agreement)):
        return RELIABLE
    return UNRELIABLE if headline.surely_below(bar(agreement)) else UNSETTLED


def headline(agreement: Agreement) -> str:
    return f"{SHORT[agreement.headline]} {with_interval(agreement.coefficient())}"
