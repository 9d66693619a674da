"""Figures in words, the same wherever they are shown."""

from collections.abc import Iterable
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
"""How many fields or people a sentence names."""


class Linked(str):
    """Text that, on the page, leads to the turns behind it."""

    query: dict[str, str]

    def to(self, **query: str | None) -> Self:
        """The filters are those of the page: field, label, other, annotator, work and show."""
        self.query = {name: value for name, value in query.items() if value}
        return self


def points(estimate: Estimate) -> str:
    """A difference of shares, in percentage points."""
    text = f"{number((estimate.value or 0) * 100, 0)} points"
    if estimate.ci95 is None:
        return text
    return f"{text} (95% interval {' to '.join(number(end * 100, 0) for end in estimate.ci95)})"


def listed(words: Iterable[str], most: int | None = None) -> str:
    every = list(words)
    if most and len(every) > most:
        every = [*every[:most], f"{len(every) - most:,} more"]
    *first, last = every
    return f"{', '.join(first)} and {last}" if first else last


def headline(agreement: Agreement) -> str:
    return f"{SHORT[agreement.headline]} {with_interval(agreement.coefficient())}"
