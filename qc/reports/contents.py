"""What a report holds."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from qc.estimates.results import Estimates
from qc.reports.listed_turns import ListedTurn
from qc.reports.sections.anchoring import Anchoring
from qc.reports.sections.annotators import Annotator
from qc.reports.sections.comparison_rounds import ComparisonRound
from qc.reports.sections.confusions import MixUp
from qc.reports.sections.dataset import Dataset
from qc.reports.sections.disagreements import Disagreement
from qc.reports.sections.field_evidence import BLIND, IMPORTED, PREFILLED, Evidence, Measured
from qc.reports.sections.flags import FLAGS
from qc.reports.sections.rating_rounds import RatingRound
from qc.reports.sections.reliability import Reason, judge
from qc.reports.sections.replacement import Replacement
from qc.stats.agreement import Agreement
from qc.stats.raters import Pair, ac1_with_others, pairs_of, standings
from schemas.errors import Notice
from schemas.estimates import Estimate
from schemas.results import short_repr


@dataclass(frozen=True)
class Record:
    """What was done, as the workspace has it."""

    dialogues: int
    turns: int
    annotators: int
    blind_dialogues: int
    shared_dialogues: int
    drafters: list[str]
    """The models whose pre-tags were corrected."""
    guideline_versions: list[str]
    examined: int
    passed: int
    pass_marks: list[float]
    rules: list[str]
    """Those of the decisions that stand."""
    excluded: int
    """Annotators whom those decisions left out."""
    accepted: int
    adjudicated: int
    open_disputes: int
    discarded: int
    versions: list[int]
    """Of the scheme, under which annotators gave their labels."""
    imported: int
    """Turns whose accepted label came in a file."""
    imported_dialogues: int
    """Those with annotators' labels that came in a file."""
    whole_dialogues: bool
    """Annotators saw a whole dialogue at once."""
    any_wording: bool
    """A decision took beliefs as equal whatever their words."""
    waiting: int
    """Turns with an annotator's label, of which `qc accept` has accepted none."""


@dataclass(frozen=True)
class StageReport:
    """A field's headline in one round, or in all the rounds of one version."""

    title: str
    round: str | None
    version: int
    field: str
    work: str
    shared_items: int
    headline: str
    value: Estimate


@dataclass(frozen=True)
class Flag:
    annotator: str
    scheme: str | None
    kind: str
    evidence: str

    @property
    def poor(self) -> bool:
        return FLAGS[self.kind].poor


@dataclass(frozen=True)
class SchemeReport:
    record: Record
    keys: dict[str, str]
    """From the names of its fields, which it goes by itself, to their keys in the report."""
    blind: dict[str, Agreement]
    prefilled: dict[str, Agreement]
    imported: dict[str, Agreement]
    stages: list[StageReport]
    """Empty unless there are several rounds or versions."""
    anchoring: Anchoring | None
    anchoring_without_flagged: Anchoring | None
    """Without rubber-stampers. None if there are none."""
    replacement: dict[str, Replacement]
    mix_ups: list[MixUp]
    disagreements: list[Disagreement]
    dataset: Dataset | None
    estimates: Estimates

    @property
    def works(self) -> dict[str, dict[str, Agreement]]:
        return {BLIND: self.blind, IMPORTED: self.imported, PREFILLED: self.prefilled}


@dataclass(frozen=True)
class Gate:
    min_ac1: float
    passed: bool
    fields: dict[str, float | None]
    """Those that fall short, with their AC1. One that cannot be measured falls short."""
    annotators: dict[str, dict[str, float]]
    """Annotator to field to their AC1 with the others, where that falls short."""


@dataclass(frozen=True, kw_only=True)
class Report:
    source: str
    layout: str
    """`workspace`, or a table's, such as `long` or `wide`."""
    round: str | None = None
    simulated: bool = False
    private: bool = True
    """False if it holds only what may be shared."""
    verdict: list[str] = field(default_factory=list)
    judged: dict[str, str] = field(default_factory=dict)
    """Each field as `reliable`, `unreliable` or `unsettled`."""
    flagged: list[str] = field(default_factory=list)
    """The annotators in `flags`."""
    flags: list[Flag] = field(default_factory=list)
    mix_ups: list[MixUp] = field(default_factory=list)
    """The commonest of each field, between annotators who are not flagged."""
    fields: dict[str, Agreement]
    """The headline agreement. Each one's `work` is blind, pre-filled, imported or rating."""
    pairs: dict[str, list[Pair]]
    with_others: dict[str, dict[str, Estimate]]
    """Field to annotator to their AC1 with the others. For a scale, their alpha."""
    annotators: list[Annotator] = field(default_factory=list)
    excluded: int = 0
    schemes: dict[str, SchemeReport] = field(default_factory=dict)
    ratings: list[RatingRound] = field(default_factory=list)
    comparisons: list[ComparisonRound] = field(default_factory=list)
    gate: Gate | None = None
    next_steps: list[str] = field(default_factory=list)
    methods: str = ""
    warnings: list[Notice] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    """The paths that were written."""

    __repr__ = short_repr


@dataclass(frozen=True)
class ReportBasis:
    """A report's figures, and what its verdict rests on."""

    report: Report
    evidence: dict[str, Evidence]
    at_odds: list[str]
    turns: Callable[[], Iterator[ListedTurn]]

    @cached_property
    def reasons(self) -> dict[str, Reason]:
        return {name: judge(each) for name, each in self.evidence.items()}


def with_fields(measured: Mapping[str, Measured], **parts: Any) -> Report:
    def with_others(own: Measured) -> dict[str, Estimate]:
        if not own.items:
            return ac1_with_others(own.ratings)
        return {name: each.own for name, each in standings(own.parts, "interval").items()}

    counted = {name: m for name, m in measured.items() if m.agreement.gwet_ac1.value is not None}
    return Report(
        fields={name: each.agreement for name, each in measured.items()},
        pairs={name: pairs_of(each.ratings) for name, each in counted.items()},
        with_others={name: with_others(each) for name, each in counted.items()},
        **parts,
    )
