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
from qc.reports.sections.field_figures import (
    BLIND,
    IMPORTED,
    PREFILLED,
    FieldFigures,
    MeasuredField,
)
from qc.reports.sections.flags import Flag
from qc.reports.sections.rating_rounds import RatingRound
from qc.reports.sections.reliability import Reason, judge
from qc.reports.sections.replacement import Replacement
from qc.reports.sections.stages import StageReport
from qc.reports.sections.study_design import StudyDesign
from qc.stats.agreement import Agreement
from qc.stats.raters import Pair, ac1_with_others, pairs_of, rater_agreements
from schemas.errors import Notice
from schemas.estimates import Estimate
from schemas.results import short_repr


@dataclass(frozen=True)
class SchemeReport:
    record: StudyDesign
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
    field_figures: dict[str, FieldFigures]
    at_odds: list[str]
    turns: Callable[[], Iterator[ListedTurn]]

    @cached_property
    def reasons(self) -> dict[str, Reason]:
        return {name: judge(each) for name, each in self.field_figures.items()}


def report_with_fields(measured: Mapping[str, MeasuredField], **parts: Any) -> Report:
    def with_others(own: MeasuredField) -> dict[str, Estimate]:
        if not own.items:
            return ac1_with_others(own.ratings)
        return {name: each.own for name, each in rater_agreements(own.parts, "interval").items()}

    counted = {name: m for name, m in measured.items() if m.agreement.gwet_ac1.value is not None}
    return Report(
        fields={name: each.agreement for name, each in measured.items()},
        pairs={name: pairs_of(each.ratings) for name, each in counted.items()},
        with_others={name: with_others(each) for name, each in counted.items()},
        **parts,
    )
