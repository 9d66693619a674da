"""The accuracy and macro-F1 of persuasion predictions, with intervals and paired differences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from infer.persuasion.classifier import gold_labels
from infer.persuasion.situations import Gold
from schemas.estimates import SHARE, Interval, Jackknife, average, jackknife_mean
from schemas.f1 import macro_f1


@dataclass(frozen=True)
class Score:
    """One measure of a method over one or more repeated runs, with its mean and interval."""

    runs: Sequence[Jackknife]

    @property
    def value(self) -> float | None:
        return _number(average(self.runs).value)

    @property
    def ci95(self) -> list[float] | None:
        """The 95% interval of the mean score over runs, or None with fewer than two dialogues."""
        ends = average(self.runs).estimate().ci95
        return [round(float(end), 6) for end in ends] if ends else None

    @property
    def sd(self) -> float | None:
        """The standard deviation of the score between repeated runs, or None for a single run."""
        values = [run.value for run in self.runs]
        return _number(np.std(values, ddof=1)) if len(values) > 1 else None

    def __sub__(self, other: "Score") -> "Score":
        return Score([average(self.runs) - average(other.runs)])


@dataclass(frozen=True)
class TurnScorer:
    """Scores predictions against the gold labels of a fixed list of turns.

    A turn without a gold label is not scored, and a turn without a prediction counts as wrong.
    """

    dialogue_ids: Sequence[str]
    golds: Sequence[Gold]

    def turns(self, step: str) -> int:
        """Return how many turns have a gold label for this step."""
        if step == "belief":
            return sum(bool(gold.belief) for gold in self.golds)
        return sum(bool(gold_labels(gold, step)) for gold in self.golds)

    def accuracy(self, step: str, runs: Sequence[Sequence[Any]]) -> Score:
        """Return the share of turns whose predicted desire or strategy is right.

        As in the paper, a strategy is right if it is any of the turn's gold strategies.
        """
        right = [gold_labels(gold, step) for gold in self.golds]
        return self.mean(
            [[p in r if r else None for p, r in zip(run, right, strict=True)] for run in runs]
        )

    def mean(self, runs: Sequence[Sequence[float | None]], bounds: Interval = SHARE) -> Score:
        return Score([jackknife_mean(self.dialogue_ids, run, bounds) for run in runs])

    def macro_f1(self, step: str, runs: Sequence[Sequence[Any]]) -> Score:
        """Return the F1 score of the desire or strategy predictions, averaged over the labels.

        Unlike accuracy, it gives little to a constant guess.
        """
        right = [gold_labels(gold, step) for gold in self.golds]
        said = (
            [[p] if r and p is not None else [] for p, r in zip(run, right, strict=True)]
            for run in runs
        )
        return Score([macro_f1(self.dialogue_ids, right, run) for run in said])


def _number(value: Any) -> float | None:
    return None if np.isnan(value) else round(float(value), 6)
