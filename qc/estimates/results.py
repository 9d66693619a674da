"""What `qc estimate` returns."""

from dataclasses import dataclass, field
from typing import Literal

from schemas.errors import Notice
from schemas.estimates import Estimate
from schemas.results import short_repr

Kind = Literal["share", "mean"]


@dataclass(frozen=True, kw_only=True)
class LabelEstimate(Estimate):
    """A label's share of the turns, or a scale's mean."""

    people_only: Estimate
    """From the sample alone."""
    model_only: float | None
    """A plain count of the pre-tags. It has no interval, since its error is not one of chance."""
    kind: Kind
    model_weight: float
    """From 0, where the pre-tags add nothing, to 1."""
    checked_dialogues: int
    rare: bool
    """Few sampled dialogues have the label, or few lack it. The model is then not used."""


@dataclass(frozen=True, kw_only=True)
class Figures:
    fields: dict[str, dict[str, LabelEstimate]] = field(default_factory=dict)
    """By field, then by label or by a scale's item."""
    means: dict[str, LabelEstimate] = field(default_factory=dict)
    """For each field whose labels are numbers in order."""


@dataclass(frozen=True, kw_only=True)
class GroupFigures(Figures):
    dialogues: int
    checked_dialogues: int


@dataclass(frozen=True)
class Difference:
    """The first group less the second."""

    first: str
    second: str
    fields: dict[str, dict[str, Estimate]]
    means: dict[str, Estimate]


@dataclass(frozen=True, kw_only=True)
class Basis:
    """What the figures of a scheme or a table rest on."""

    scheme: str | None = None
    run: str | None = None
    passed_over: str | None = None
    """The newest run, if another is used because this one may have learned from the sample."""
    dialogues: int
    """Those that the figures are for."""
    outside: int = 0
    """The corpus's other dialogues, which had no chance of being drawn."""
    checked_dialogues: int
    rounds: list[str] = field(default_factory=list)
    vouched: bool = False
    """The user said that the sample is random and blind, and tomkit has no record of that."""


@dataclass(frozen=True)
class Plan:
    """How many more dialogues to label, for intervals no wider than `width`."""

    scheme: str | None
    width: float
    more: int
    """For every label."""
    fields: dict[str, dict[str, int]]
    """For each label alone."""
    means: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class Estimates(Figures):
    why: str | None = None
    """Why there are none, and what to do about it."""
    bases: list[Basis] = field(default_factory=list)
    by: str | None = None
    groups: dict[str, GroupFigures] = field(default_factory=dict)
    differences: list[Difference] = field(default_factory=list)
    plans: list[Plan] = field(default_factory=list)
    method: str = ""
    """For a paper or a dataset card."""
    left_out: list[Notice] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    __repr__ = short_repr
