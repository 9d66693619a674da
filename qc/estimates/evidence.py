"""The data behind estimates: a model's labels for a corpus, and people's for a sample."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from qc.estimates.results import Basis, Kind
from schemas.errors import Notice
from schemas.estimates import SHARE, Floats, Interval, Ints, sum_by

EMPTY = "(empty)"
"""The name of the group of dialogues that have no value in the `--by` column."""


@dataclass(frozen=True, eq=False)
class Quantity:
    """One thing to estimate as an average over turns: a label's share, or a scale's mean."""

    label: str | None
    """The name of the label or scale item, or None for the mean of a numeric field as a whole."""
    values: Floats
    """The number that each distinct answer counts as, such as 1 or 0 for a label.

    NaN if unknown.
    """
    kind: Kind = "share"
    bounds: Interval = SHARE


@dataclass(frozen=True, eq=False)
class Totals:
    """The sums for each dialogue from which one quantity is estimated, on a scale of 0 to 1."""

    turns: Floats
    drafted: Floats
    """The number of each dialogue's turns for which the model gave a value."""
    predicted: Floats
    """The sum of the model's values over each dialogue's turns."""
    checked: Floats
    """The number of each dialogue's turns that people checked."""
    people: Floats
    """The sum of people's values over each dialogue's checked turns."""
    model: Floats
    """The sum of the model's values over each dialogue's checked turns."""
    filled: float
    """The value used for a turn that has no pre-tag, which is the mean of all the pre-tags."""


@dataclass(frozen=True, eq=False)
class FieldTurns:
    """The model's and people's answers for one field, over all turns of a corpus.

    Each answer is stored as an index into a quantity's `values`.
    """

    name: str
    quantities: Sequence[Quantity]
    dialogue: Ints
    """The number of the dialogue that each turn belongs to."""
    predicted: Ints
    """The model's answer for each turn."""
    checked_turn: Ints
    """The index of the turn that each of people's answers is about."""
    checked: Ints
    """People's answers, in the order of `checked_turn`. Several for one turn are averaged."""

    def totals(self, quantity: Quantity, dialogues: int) -> Totals:
        """Add up the model's and people's values of one quantity for each dialogue."""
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
    """The data for one scheme's or table's estimates: pre-tags, checks and sampling chances."""

    basis: Basis
    fields: Sequence[FieldTurns]
    chance: Floats
    """Each dialogue's chance of being drawn for the sample, or 0 if it was not drawn."""
    groups: Sequence[str] = ()
    """The name of each dialogue's group under `--by`. It is empty if no groups are compared."""
    left_out: list[Notice] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    @cached_property
    def where(self) -> str:
        return self.basis.scheme or "the table"
