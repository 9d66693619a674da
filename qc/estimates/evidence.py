"""A corpus's pre-tags and checks, in the one form that workspaces and tables share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from qc.estimates.results import Basis, Kind
from schemas.errors import Notice
from schemas.estimates import SHARE, Floats, Interval, Ints, sum_by

EMPTY = "(empty)"
"""The group of the dialogues that have no value in the column."""


@dataclass(frozen=True, eq=False)
class Quantity:
    """Something to average over turns."""

    label: str | None
    """A label or a scale's item. None for the mean of a field's own numbers."""
    values: Floats
    """For each of the field's distinct answers. NaN where the answer does not say."""
    kind: Kind = "share"
    bounds: Interval = SHARE


@dataclass(frozen=True, eq=False)
class Totals:
    """One quantity by dialogue, scaled to lie from 0 to 1."""

    turns: Floats
    drafted: Floats
    """How many turns the model gave a value."""
    predicted: Floats
    checked: Floats
    people: Floats
    model: Floats
    """Over the checked turns."""
    filled: float
    """What stands in for a missing pre-tag: the mean of the others."""


@dataclass(frozen=True, eq=False)
class FieldTurns:
    """All turns that a field describes. An answer is a place in each quantity's `values`."""

    name: str
    quantities: Sequence[Quantity]
    dialogue: Ints
    predicted: Ints
    """Both for each turn."""
    checked_turn: Ints
    checked: Ints
    """Both for each person's answer. Where several checked a turn, their mean counts."""

    def totals(self, quantity: Quantity, dialogues: int) -> Totals:
        low, high = quantity.bounds
        values = (quantity.values - low) / (high - low)
        drafts, given = values[self.predicted], values[self.checked]
        drafted, known = ~np.isnan(drafts), ~np.isnan(given)
        filled = float(drafts[drafted].mean()) if drafted.any() else 0.0
        turn = self.checked_turn[known]
        part, where = 1 / sum_by(turn, None, len(drafts))[turn], self.dialogue[turn]
        return Totals(
            turns=sum_by(self.dialogue, None, dialogues),
            drafted=sum_by(self.dialogue, drafted, dialogues),
            predicted=sum_by(self.dialogue, np.where(drafted, drafts, 0), dialogues),
            checked=sum_by(where, part, dialogues),
            people=sum_by(where, part * given[known], dialogues),
            model=sum_by(where, part * np.where(drafted, drafts, filled)[turn], dialogues),
            filled=filled,
        )


@dataclass(frozen=True, eq=False)
class CorpusEvidence:
    basis: Basis
    fields: Sequence[FieldTurns]
    chance: Floats
    """For each dialogue, its chance of being in the sample. 0 for those that are not in it."""
    groups: Sequence[str] = ()
    """For each dialogue, if groups are compared."""
    left_out: list[Notice] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    @cached_property
    def where(self) -> str:
        return self.basis.scheme or "the table"
