"""ToMBench accuracy for each mental state, beside chance, with intervals by story."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from annotate.output.tables import Table
from infer.cells import cell
from schemas.estimates import Estimate, mean


@dataclass(frozen=True)
class StateAccuracy:
    """One model's accuracy on ToMBench's questions about one mental state, beside chance."""

    questions: int
    stories: int
    failed: int
    accuracy: Estimate
    """The accuracy when the answer is the option with the highest mean probability over
    rotations.
    """
    one_order_accuracy: Estimate
    """The accuracy when each order of the options is scored alone, as if it were asked
    only once.
    """
    chance: float
    above_chance: Estimate
    coverage: float | None
    """The mean share of the model's probability that fell on the options' letters."""


def credit(probabilities: Sequence[float], answer: int) -> float:
    """Return 1 if the right answer has the highest probability, and 0 if not.

    Options that tie for the highest share the point.
    """
    best = [
        position for position, one in enumerate(probabilities) if one > max(probabilities) - 1e-9
    ]
    return (answer in best) / len(best)


def score_state(rows: Sequence[Mapping[str, Any]]) -> StateAccuracy:
    """Compute a model's accuracy from its result rows for one mental state."""
    stories = [row["story"] for row in rows]
    right, alone = (
        mean(stories, [row[key] for row in rows]) for key in ("right", "right_in_one_order")
    )
    chance = fmean(1 / row["options"] for row in rows)
    covered = [row["coverage"] for row in rows if row["coverage"] is not None]
    return StateAccuracy(
        len(rows),
        len(set(stories)),
        sum(bool(row["error"]) for row in rows),
        right,
        alone,
        chance,
        _above_chance(right, chance),
        fmean(covered) if covered else None,
    )


def _above_chance(accuracy: Estimate, chance: float) -> Estimate:
    """Return the accuracy minus the chance level, with its interval shifted by the same amount.

    An interval of the paired differences would be too narrow near 0 and 1.
    """
    return replace(
        accuracy,
        value=None if accuracy.value is None else accuracy.value - chance,
        ci95=accuracy.ci95 and (accuracy.ci95[0] - chance, accuracy.ci95[1] - chance),
    )


def accuracy_tables(source: str, models: Mapping[str, Mapping[str, StateAccuracy]]) -> list[Table]:
    first = next(iter(models.values()))
    header = ["", *(state.capitalize() for state in first)]

    def rows(measure: str) -> list[list[str]]:
        signed = measure == "above_chance"
        return [
            [model, *(cell(getattr(one, measure), 3, signed) for one in own.values())]
            for model, own in models.items()
        ]

    chance = ["Chance", *(f"{one.chance:.3f}" for one in first.values())]
    sizes = [
        [name.capitalize(), *(f"{getattr(one, name):,}" for one in first.values())]
        for name in ("questions", "stories")
    ]
    notes = [
        f"{source}. Brackets hold 95% intervals, from a jackknife by story.",
        "The answer is the option with the highest mean probability over all rotations.",
    ]
    for model, own in models.items():
        if covered := [one.coverage for one in own.values() if one.coverage is not None]:
            notes.append(f"{model} put {fmean(covered):.0%} of its probability on the letters.")
        if failed := sum(one.failed for one in own.values()):
            notes.append(f"{model}: questions that failed, and count as wrong: {failed:,}.")
    star = "A star marks an interval that leaves out zero."
    return [
        Table(
            "accuracy", "Accuracy on ToMBench", header, [*rows("accuracy"), chance, *sizes], notes
        ),
        Table("above_chance", "Less chance", header, rows("above_chance"), [star]),
        Table(
            "one_order", "Accuracy with each order scored alone", header, rows("one_order_accuracy")
        ),
    ]
