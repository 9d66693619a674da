"""What a report holds."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from qc.estimates.results import Estimates
from qc.reports.listed_turns import ListedTurn
from qc.reports.sections.anchoring import Anchoring
from qc.reports.sections.comparison_rounds import ComparisonRound
from qc.reports.sections.dataset import Dataset
from qc.reports.sections.disagreements import MIX_UPS_SHOWN, Disagreement
from qc.reports.sections.field_figures import FieldFigures
from qc.reports.sections.rating_rounds import RatingRound
from qc.reports.sections.reliability import Reason, judge
from qc.reports.sections.replacement import Replacement
from qc.reports.sections.standings import Standing, standings_of
from qc.reports.sections.study_design import StudyDesign
from qc.screening.annotators import Annotator
from qc.screening.flags import Flag
from qc.stats.agreement import Agreement
from qc.stats.measured_field import MeasuredField
from qc.stats.mix_ups import MixUp, common_pairs
from qc.stats.raters import Pair, ac1_with_others, pairs_of, rater_agreements
from qc.study.stages import StageReport
from qc.study.work_kinds import BLIND, IMPORTED, PREFILLED
from schemas.errors import Notice
from schemas.estimates import Estimate
from schemas.results import short_repr


@dataclass(frozen=True)
class SchemeReport:
    """The part of a workspace's report that is about one scheme."""

    record: StudyDesign
    keys: dict[str, str]
    """For each of the scheme's field names, its key in the report, such as `SCHEME.FIELD` on a
    clash.
    """
    blind: dict[str, Agreement]
    prefilled: dict[str, Agreement]
    imported: dict[str, Agreement]
    stages: list[StageReport]
    """Each field's agreement round by round. Empty unless there are several rounds or versions."""
    anchoring: Anchoring | None
    anchoring_without_flagged: Anchoring | None
    """The effect of pre-tags without rubber-stamping annotators.

    None if there are no such people.
    """
    replacement: dict[str, Replacement]
    mix_ups: list[MixUp]
    disagreements: list[Disagreement]
    dataset: Dataset | None
    estimates: Estimates

    @property
    def works(self) -> dict[str, dict[str, Agreement]]:
        """The agreement on each field, by kind of work and then by field name."""
        return {BLIND: self.blind, IMPORTED: self.imported, PREFILLED: self.prefilled}


@dataclass(frozen=True)
class Gate:
    """The result of checking that every field and annotator reaches the AC1 of `--min-ac1`."""

    min_ac1: float
    passed: bool
    fields: dict[str, float | None]
    """The fields below the required AC1, each with its AC1, or with None if it is undefined."""
    annotators: dict[str, dict[str, float]]
    """The annotators below the required AC1, each with their AC1 in the fields concerned."""


@dataclass(frozen=True)
class Summary:
    """What the terminal prints between the verdict's first sentence and the next step."""

    reasons: dict[str, str] = field(default_factory=dict)
    """By field, a few words on why it is judged as it is."""
    findings: list[str] = field(default_factory=list)
    """The verdict's sentences on its scope, on single labels, on comparisons and on `--min-ac1`."""
    people: list[str] = field(default_factory=list)
    """The verdict's sentences on the annotators whose work needs a look."""


@dataclass(frozen=True, kw_only=True)
class Report:
    """The result of `qc report`: agreement figures, flagged annotators, conclusions and advice."""

    source: str
    layout: str
    """What was read: `workspace`, or the layout of a ratings table, such as `long` or `wide`."""
    round: str | None = None
    simulated: bool = False
    private: bool = True
    """Whether the report may hold names and text. It is False for an anonymous report."""
    verdict: list[str] = field(default_factory=list)
    """The report's conclusions as sentences. The first sums up the others."""
    summary: Summary = field(default_factory=Summary)
    judged: dict[str, str] = field(default_factory=dict)
    """By field, whether its labels are `reliable`, `unreliable` or `unsettled`."""
    flagged: list[str] = field(default_factory=list)
    """The names of the annotators who have at least one flag."""
    flags: list[Flag] = field(default_factory=list)
    mix_ups: list[MixUp] = field(default_factory=list)
    """The pairs of labels in each field that annotators swap most often."""
    fields: dict[str, Agreement]
    """By field, the agreement figures to quote. Each says which kind of work it is from."""
    pairs: dict[str, list[Pair]]
    with_others: dict[str, dict[str, Estimate]]
    """By field and annotator, that person's AC1 with the comparison group, or its like for a scale.

    The group leaves out those flagged as noisy, constant or rubber-stamping.
    """
    standings: list[Standing] = field(default_factory=list)
    """Each annotator's alpha beside the comparison group's, and their label shares, by field."""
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
    """The paths of the files that the report wrote."""

    __repr__ = short_repr


@dataclass(frozen=True)
class ReportBasis:
    """A report's figures, with what else is needed to write its conclusions and advice."""

    report: Report
    field_figures: dict[str, FieldFigures]
    at_odds: list[str]
    """The annotators who agree little with each other, where nothing shows who is wrong."""
    turns: Callable[[], Iterator[ListedTurn]]
    in_sheets: bool = False
    """Whether annotators have labelled, and only ever in files, so the lead may have no server."""

    @cached_property
    def reasons(self) -> dict[str, Reason]:
        """By field, the reason why it is judged reliable, unreliable or unsettled."""
        return {name: judge(each) for name, each in self.field_figures.items()}


def report_with_fields(measured: Mapping[str, MeasuredField], **parts: Any) -> Report:
    """Build a report from measured fields, adding agreement by pair and by annotator.

    `parts` are the report's other attributes. A table's mix-ups are counted here too.
    """
    poor = {flag.annotator for flag in parts["flags"] if flag.poor}
    tested = {person.name for person in parts.get("annotators", ()) if person.tested}

    def with_others(own: MeasuredField) -> dict[str, Estimate]:
        if not own.items:
            return ac1_with_others(own.ratings.of_shared_items(), poor)
        found = rater_agreements(own.parts, "interval", poor)
        return {name: each.own for name, each in found.items()}

    if parts["layout"] != "workspace":
        # Among everyone, as the matrix of pairs and the verdict count them.
        parts["mix_ups"] = [
            pair
            for name, own in measured.items()
            for pair in common_pairs(name, own.ratings, MIX_UPS_SHOWN)
        ]
    counted = {name: m for name, m in measured.items() if m.agreement.gwet_ac1.value is not None}
    return Report(
        fields={name: each.agreement for name, each in measured.items()},
        pairs={name: pairs_of(each.ratings) for name, each in counted.items()},
        with_others={name: with_others(each) for name, each in counted.items()},
        standings=standings_of(measured, poor, tested),
        **parts,
    )
