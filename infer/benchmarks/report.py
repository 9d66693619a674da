"""The result of scoring models on a benchmark, and its tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from annotate.output.phrases import counted
from annotate.output.tables import Table
from exports.benchmarks.question_file import BASELINES
from infer.benchmarks.scores import Accuracy, Difference, Scores
from infer.cells import cell
from infer.session import Usage
from schemas.estimates import Estimate
from schemas.results import short_repr

_ALL = "All fields"
_STAR = "A star marks a difference whose interval leaves out zero."


@dataclass(frozen=True)
class ModelScores:
    """One model's scores on each field, and on all questions together."""

    fields: dict[str, Scores]
    overall: Scores
    unanswered: int
    """The number of replies that named no option. They count as wrong."""
    failed: int
    """The number of questions on which the call failed. They count as wrong."""


@dataclass(frozen=True)
class Comparison:
    """The scores of `model` minus those of `other`."""

    model: str
    other: str
    fields: dict[str, Difference]
    overall: Difference


@dataclass(frozen=True)
class BenchmarkEvaluation:
    """The result of `evaluate_benchmark`. Its `fields` and `overall` are the first model's."""

    questions: int
    dialogues: int
    fields: dict[str, Scores]
    overall: Scores
    models: dict[str, ModelScores]
    comparisons: list[Comparison]
    failed: int
    """The number of failed calls, over all models."""
    first_error: str | None
    notes: list[str]
    """The benchmark's sentences on the models that made or drafted its labels."""
    usage: Usage
    folder: Path

    __repr__ = short_repr


def score_tables(result: BenchmarkEvaluation) -> list[Table]:
    """Return three tables for each model, and one for each pair of models."""
    tables = []
    for model, own in result.models.items():
        scores = {**own.fields, _ALL: own.overall}
        notes = [f"Brackets hold 95% intervals, from a jackknife by dialogue. {_STAR}"]
        if own.unanswered:
            notes.append(f"Counted as wrong: {counted(own.unanswered, 'answer')} with no option.")
        if own.failed:
            notes.append(f"Counted as wrong: {counted(own.failed, 'failed call')}.")
        changed = {name: one.changed for name, one in scores.items()}
        whole = {name: one.whole_dialogues for name, one in scores.items()}
        tables += [
            _table("accuracy", f"{model}: accuracy", "Questions", scores, notes),
            _table("changed", f"{model}: where the state changed", "Questions", changed, []),
            _table("whole", f"{model}: dialogues that are wholly right", "Dialogues", whole, []),
        ]
    for pair in result.comparisons:
        rows = [
            [name, *(cell(one, 3, difference=True) for one in vars(found).values())]
            for name, found in {**pair.fields, _ALL: pair.overall}.items()
        ]
        columns = ["Field", "Accuracy", "State changed", "Wholly right"]
        title = f"{pair.model} minus {pair.other}, paired by dialogue"
        tables.append(Table("comparison", title, columns, rows, [_STAR]))
    return tables


def _table(
    key: str, title: str, unit: str, scores: Mapping[str, Accuracy], notes: list[str]
) -> Table:
    rows = [
        [
            name,
            f"{one.count:,}",
            cell(Estimate(one.accuracy, ci95=one.ci95), 3),
            f"{one.baselines['chance']:.3f}",
            f"{one.baselines[one.best_baseline]:.3f}\n{BASELINES[one.best_baseline]}",
            cell(one.lead, 3, difference=True),
        ]
        for name, one in scores.items()
        if one.best_baseline
    ]
    columns = ["Field", unit, "Model", "Chance", "Best rule", "Lead over it"]
    return Table(key, title, columns, rows, notes)
