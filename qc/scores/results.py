"""What `qc score` reports."""

from dataclasses import dataclass, field
from pathlib import Path

from schemas.errors import Notice
from schemas.estimates import Estimate
from schemas.results import short_repr


@dataclass(frozen=True)
class Calibration:
    """How well a run's stated confidence matches how often its whole value for a field is right."""

    expected_error: float
    brier: float
    bins: list[dict[str, float]]
    """The mean `confidence`, the share `right` and the `turns`, for each fifth of the confidence
    range.
    """


@dataclass(frozen=True)
class Comparison:
    """How one run's score on a field compares with another run's, on the turns that
    both drafted.
    """

    run: str
    """The name of the other run, with which the scored run is compared."""
    turns: int
    score: Estimate
    difference: Estimate
    """The mean, over turns, of the scored run's score less the other run's."""


@dataclass(frozen=True)
class LabelScore:
    """A run's precision and recall for one label, with how often it was accepted and drafted.

    An item of a scale counts as a label where it is scored above the lowest level.
    """

    accepted: int
    drafted: int
    precision: Estimate
    recall: Estimate


@dataclass(frozen=True)
class Measure:
    """A run's score on one measure, beside the score of always giving the same answer."""

    score: Estimate
    baseline: Estimate


@dataclass(frozen=True)
class FieldScore:
    """How well one run's drafts of one field match the accepted labels."""

    run: str
    turns: int
    metric: str
    score: Estimate
    baseline: Estimate
    """The score of the best constant answer: one value that is given at every turn."""
    gain: Estimate
    """The run's score less the constant answer's score."""
    macro_f1: Estimate | None
    baseline_macro_f1: Estimate | None
    confusions: list[dict[str, str | int]]
    """The run's commonest mistakes, each with the `accepted` and `drafted` label and
    its `turns`.
    """
    calibration: Calibration | None
    against: Comparison | None
    """The comparison with another run, or None if there is no other.

    In `ScoreResult.fields` that is the second run, and in `ScoreResult.runs` it is the first.
    """
    measures: dict[str, Measure] = field(default_factory=dict)
    """Extra scores by name: `micro_f1` for several choices, or `exact` and `error` for a scale."""
    labels: dict[str, LabelScore] = field(default_factory=dict)
    same_as_before: Estimate | None = None
    """For a field that carries, the score of repeating the speaker's accepted value before."""
    on_changes: Estimate | None = None
    """For a field that carries, the run's score at the turns where the accepted value changed."""
    turn_before: Estimate | None = None
    """For a field of links, the score of linking to the turn before, with the commonest type."""


@dataclass(frozen=True)
class RunScore:
    """One run's cost and its score on each field."""

    run: str
    model: str | None
    cost_per_turn: float | None
    """The US dollars that the run cost for each turn that it drafted. None if that is not known."""
    tokens_per_turn: float | None
    fields: dict[str, FieldScore]
    """The run's score on each field, over the turns that all of the compared runs drafted."""


@dataclass(frozen=True)
class WrongTurn:
    """A turn at which a run's draft of one field differs from the accepted label."""

    run: str
    dialogue_id: str
    turn: int
    field: str
    accepted: str
    drafted: str
    confidence: float | None
    text: str
    reasoning: str
    """The reasoning that the model wrote before its answer, or "" if the server gave none."""
    before: str
    """The message before the turn, with its speaker, or "" at the start of a dialogue."""


@dataclass(frozen=True)
class ScoreResult:
    """The result of `qc score`: each run's scores against the accepted labels, and its
    wrong turns.
    """

    fields: dict[str, FieldScore]
    """The first run's score on each field, over all the turns that it drafted."""
    warnings: list[Notice]
    runs: list[RunScore] = field(default_factory=list)
    wrong: list[WrongTurn] = field(default_factory=list)
    """The drafts that differ from the accepted label, the most confident first.

    Sentences never count.
    """
    files: list[Path] = field(default_factory=list)

    __repr__ = short_repr
