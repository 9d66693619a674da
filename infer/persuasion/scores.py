"""Scores of the same turns by several methods and runs, so that their differences are paired."""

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
    runs: Sequence[Jackknife]

    @property
    def value(self) -> float | None:
        return _number(average(self.runs).value)

    @property
    def ci95(self) -> list[float] | None:
        """Of the mean over runs. None with fewer than two dialogues."""
        ends = average(self.runs).estimate().ci95
        return [round(float(end), 6) for end in ends] if ends else None

    @property
    def sd(self) -> float | None:
        """Between runs."""
        values = [run.value for run in self.runs]
        return _number(np.std(values, ddof=1)) if len(values) > 1 else None

    def __sub__(self, other: "Score") -> "Score":
        return Score([average(self.runs) - average(other.runs)])


@dataclass(frozen=True)
class TurnScorer:
    """A turn without a gold value is not scored. One without a prediction is wrong."""

    dialogue_ids: Sequence[str]
    golds: Sequence[Gold]

    def turns(self, step: str) -> int:
        if step == "belief":
            return sum(bool(gold.belief) for gold in self.golds)
        return sum(bool(gold_labels(gold, step)) for gold in self.golds)

    def accuracy(self, step: str, runs: Sequence[Sequence[Any]]) -> Score:
        """A strategy is right if it is among the gold ones, which is the paper's rule."""
        right = [gold_labels(gold, step) for gold in self.golds]
        return self.mean(
            [[p in r if r else None for p, r in zip(run, right, strict=True)] for run in runs]
        )

    def mean(self, runs: Sequence[Sequence[float | None]], bounds: Interval = SHARE) -> Score:
        return Score([jackknife_mean(self.dialogue_ids, run, bounds) for run in runs])

    def macro_f1(self, step: str, runs: Sequence[Sequence[Any]]) -> Score:
        """A constant guess earns on one label only."""
        right = [gold_labels(gold, step) for gold in self.golds]
        said = (
            [[p] if r and p is not None else [] for p, r in zip(run, right, strict=True)]
            for run in runs
        )
        return Score([macro_f1(self.dialogue_ids, right, run) for run in said])


def _number(value: Any) -> float | None:
    return None if np.isnan(value) else round(float(value), 6)
