"""What `qc score` reports."""

from dataclasses import dataclass, field
from pathlib import Path

from schemas.errors import Notice
from schemas.estimates import Estimate
from schemas.results import short_repr


@dataclass(frozen=True)
class Calibration:
    """Stated confidence against how often the whole value was right."""

    expected_error: float
    brier: float
    bins: list[dict[str, float]]
    """`confidence`, `right` and `turns`, for each fifth of the range that has turns."""


@dataclass(frozen=True)
class Comparison:
    """With a second run, on the turns that both drafted."""

    run: str
    turns: int
    score: Estimate
    difference: Estimate
    """The first run less this one, turn by turn."""


@dataclass(frozen=True)
class LabelScore:
    """Of one option, or of one item of a scale being scored above the lowest level."""

    accepted: int
    drafted: int
    precision: Estimate
    recall: Estimate


@dataclass(frozen=True)
class Measure:
    score: Estimate
    baseline: Estimate


@dataclass(frozen=True)
class FieldScore:
    run: str
    turns: int
    metric: str
    score: Estimate
    baseline: Estimate
    """Of the best answer that is the same at every turn."""
    gain: Estimate
    macro_f1: Estimate | None
    baseline_macro_f1: Estimate | None
    confusions: list[dict[str, str | int]]
    """`accepted`, `drafted` and `turns`, the most frequent first."""
    calibration: Calibration | None
    against: Comparison | None
    """In `ScoreResult.fields` with the second run, and in `ScoreResult.runs` with the first."""
    measures: dict[str, Measure] = field(default_factory=dict)
    """`micro_f1` for several choices. For a scale, `exact` and `error` over all of its scores."""
    labels: dict[str, LabelScore] = field(default_factory=dict)


@dataclass(frozen=True)
class RunScore:
    run: str
    model: str | None
    cost_per_turn: float | None
    """US dollars paid, over all turns that it drafted. None if that is not known."""
    tokens_per_turn: float | None
    fields: dict[str, FieldScore]
    """On the turns that all of the runs drafted."""


@dataclass(frozen=True)
class WrongTurn:
    run: str
    dialogue_id: str
    turn: int
    field: str
    accepted: str
    drafted: str
    confidence: float | None
    text: str
    reasoning: str
    """What the model wrote before its answer, where the server gave that."""


@dataclass(frozen=True)
class ScoreResult:
    fields: dict[str, FieldScore]
    """Of the first run, on all turns that it drafted."""
    warnings: list[Notice]
    runs: list[RunScore] = field(default_factory=list)
    wrong: list[WrongTurn] = field(default_factory=list)
    """The most confident first. A sentence is never counted as wrong."""
    files: list[Path] = field(default_factory=list)

    __repr__ = short_repr
