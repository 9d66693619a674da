"""What a report holds."""

from dataclasses import dataclass, field

from qc.stats.agreement import Agreement
from qc.stats.estimates import Estimate
from qc.stats.raters import Pair
from qc.study.anchoring import Anchoring
from qc.study.annotators import Annotator
from qc.study.comparison_rounds import ComparisonRound
from qc.study.dataset import Dataset
from qc.study.disagreements import Disagreement, MixUp
from qc.study.rating_rounds import RatingRound
from qc.study.replacement import Replacement
from schemas.errors import Notice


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


@dataclass(frozen=True)
class SchemeReport:
    record: Record
    blind: dict[str, Agreement]
    prefilled: dict[str, Agreement]
    anchoring: Anchoring | None
    anchoring_without_flagged: Anchoring | None
    """Without rubber-stampers. None if there are none."""
    replacement: dict[str, Replacement]
    mix_ups: list[MixUp]
    disagreements: list[Disagreement]
    dataset: Dataset | None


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
    """`workspace`, or a table's: `long` or `wide`."""
    simulated: bool = False
    verdict: list[str] = field(default_factory=list)
    fields: dict[str, Agreement]
    """The headline agreement. Each one's `work` says whether it is blind or pre-filled."""
    pairs: dict[str, list[Pair]]
    with_others: dict[str, dict[str, Estimate]]
    """Field to annotator to their AC1 with the others."""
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
