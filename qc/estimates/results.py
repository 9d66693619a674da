"""The types of the results that `qc.estimate` returns."""

from dataclasses import dataclass, field
from typing import Literal

from schemas.errors import Notice
from schemas.estimates import Estimate
from schemas.results import short_repr

Kind = Literal["share", "mean"]


@dataclass(frozen=True, kw_only=True)
class LabelEstimate(Estimate):
    """The estimated share of turns that have a label, or a scale's mean, with its interval."""

    people_only: Estimate
    """The estimate from people's labels for the sample alone, without the model's pre-tags."""
    model_only: float | None
    """The share or mean in the model's pre-tags, uncorrected.

    It has no interval, since its error comes from the model's mistakes and not from sampling.
    """
    kind: Kind
    model_weight: float
    """How much the estimate relies on the pre-tags, from 0 (not at all) to 1 (fully)."""
    checked_dialogues: int
    rare: bool
    """Whether too few sampled dialogues have the label, or lack it, for the pre-tags to be used."""


@dataclass(frozen=True, kw_only=True)
class Figures:
    """The estimates of all fields, for a whole corpus or for one group of its dialogues."""

    fields: dict[str, dict[str, LabelEstimate]] = field(default_factory=dict)
    """The estimates by field name, and then by label or scale item."""
    means: dict[str, LabelEstimate] = field(default_factory=dict)
    """The estimated mean of each field whose labels are ordered numbers, by field name."""


@dataclass(frozen=True, kw_only=True)
class GroupFigures(Figures):
    """The estimates for one group of dialogues under `--by`, with the group's size."""

    dialogues: int
    checked_dialogues: int


@dataclass(frozen=True)
class Difference:
    """The differences between two groups' estimates: the first group's minus the second's."""

    first: str
    second: str
    fields: dict[str, dict[str, Estimate]]
    means: dict[str, Estimate]


@dataclass(frozen=True, kw_only=True)
class Basis:
    """What one scheme's or table's estimates rest on: the dialogues, sample and model run."""

    scheme: str | None = None
    run: str | None = None
    passed_over: str | None = None
    """The newest model run, if it was not used since it may have learned from the sample."""
    dialogues: int
    """The number of dialogues that the estimates describe."""
    outside: int = 0
    """The number of dialogues that the estimates leave out, since they could not be drawn. """
    checked_dialogues: int
    rounds: list[str] = field(default_factory=list)
    vouched: bool = False
    """Whether the user's word, and no recorded draw, says the sample is random and blind. """


@dataclass(frozen=True)
class Plan:
    """How many more dialogues people must label for the intervals to be no wider than `width`."""

    scheme: str | None
    width: float
    more: int
    """The number of further dialogues needed for every interval to be narrow enough."""
    fields: dict[str, dict[str, int]]
    """The number of further dialogues that each label's own interval needs, by field and label."""
    means: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class Estimates(Figures):
    """What `qc.estimate` returns: each label's estimate, any group comparisons, and warnings."""

    why: str | None = None
    """The reason that no estimates could be made, with the remedy. None if there are estimates."""
    bases: list[Basis] = field(default_factory=list)
    by: str | None = None
    groups: dict[str, GroupFigures] = field(default_factory=dict)
    differences: list[Difference] = field(default_factory=list)
    plans: list[Plan] = field(default_factory=list)
    method: str = ""
    """A paragraph that says how the estimates were made, for a paper or a dataset card."""
    left_out: list[Notice] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    __repr__ = short_repr
