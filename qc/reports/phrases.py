"""Helpers that put the report's figures and lists into words, the same wherever they are shown."""

from typing import Self

from annotate.output.tables import number, with_interval
from qc.stats.agreement import Agreement
from schemas.estimates import Estimate

SIMULATED = "SIMULATED STUDY: no person made these labels, and the figures say nothing of people."
SHORT = {
    "gwet_ac1": "AC1",
    "krippendorff_alpha_nominal": "alpha",
    "krippendorff_alpha_ordinal": "ordinal alpha",
    "krippendorff_alpha_interval": "interval alpha",
    "krippendorff_alpha_masi": "MASI alpha",
}
NAMED = 6
"""The most fields or people that one sentence lists by name."""


class Linked(str):
    """A string that the HTML page shows as a link to the turns that it is about."""

    query: dict[str, str]

    def to(self, **query: str | None) -> Self:
        """Set the link's filters, such as field, label or turn, and return the string."""
        self.query = {name: value for name, value in query.items() if value}
        return self


def points(estimate: Estimate) -> str:
    """Return a difference between two shares as text in percentage points, with its 95%
    interval.
    """
    text = f"{number((estimate.value or 0) * 100, 0)} points"
    if estimate.ci95 is None:
        return text
    return f"{text} (95% interval {' to '.join(number(end * 100, 0) for end in estimate.ci95)})"


def headline(agreement: Agreement) -> str:
    """Return the quoted coefficient as text, such as "alpha 0.70 [0.62, 0.78]"."""
    return f"{SHORT[agreement.headline]} {with_interval(agreement.coefficient())}"
