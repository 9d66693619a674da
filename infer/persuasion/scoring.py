"""Scores with bootstrap intervals. Whole dialogues are resampled, the same ones for each method."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from infer.persuasion.fitted import gold_labels
from infer.persuasion.labels import LETTERS
from infer.persuasion.situations import Gold

RESAMPLES = 2000


@dataclass(frozen=True)
class Score:
    draws: NDArray[np.float64]
    """One row for each run. Column 0 is the score itself, and the others are resampled."""

    @property
    def value(self) -> float | None:
        return _number(self.draws[:, 0].mean())

    @property
    def ci95(self) -> list[float] | None:
        """Of the mean over runs. None where fewer than two dialogues could be resampled."""
        drawn = self.draws[:, 1:].mean(axis=0)
        drawn = drawn[~np.isnan(drawn)]
        return np.percentile(drawn, [2.5, 97.5]).round(6).tolist() if len(drawn) else None

    @property
    def sd(self) -> float | None:
        """Between runs."""
        return _number(self.draws[:, 0].std(ddof=1)) if len(self.draws) > 1 else None

    def __sub__(self, other: "Score") -> "Score":
        return Score(self.draws.mean(axis=0, keepdims=True) - other.draws.mean(axis=0))


class Scorer:
    """A turn without a gold value is not scored. One without a prediction is wrong."""

    def __init__(self, dialogue_ids: Sequence[str], golds: Sequence[Gold]) -> None:
        self._golds = golds
        names, self._dialogue = np.unique(dialogue_ids, return_inverse=True)
        size = len(names)
        drawn = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), RESAMPLES)
        self._weights = np.vstack([np.ones(size), drawn])

    def turns(self, step: str) -> int:
        if step == "belief":
            return sum(bool(gold.belief) for gold in self._golds)
        return sum(bool(gold_labels(gold, step)) for gold in self._golds)

    def accuracy(self, step: str, runs: Sequence[Sequence[Any]]) -> Score:
        """A strategy is right if it is among the gold ones, which is the paper's rule."""
        right = [gold_labels(gold, step) for gold in self._golds]
        return self.mean(
            [[p in r if r else None for p, r in zip(run, right, strict=True)] for run in runs]
        )

    def mean(self, runs: Sequence[Sequence[float | None]]) -> Score:
        values = np.array(runs, float).T
        known = ~np.isnan(values)
        with np.errstate(invalid="ignore"):
            draws = self._sums(np.where(known, values, 0)) / self._sums(known)
        return self._score(draws.T, known.any(axis=1))

    def macro_f1(self, step: str, runs: Sequence[Sequence[Any]]) -> Score:
        """The mean F1 of the labels that occur in the gold. A constant guess earns on one only."""
        labels = list(LETTERS[step].values())
        gold = np.array([[k in gold_labels(g, step) for k in labels] for g in self._golds])
        scored, draws = np.asarray(gold.any(axis=1)), []
        for run in runs:
            said = np.array([[k == p for k in labels] for p in run]) & scored[:, None]
            truth = self._sums(gold)
            with np.errstate(invalid="ignore"):
                f1 = 2 * self._sums(said & gold) / (truth + self._sums(said))
                draws.append(np.where(truth > 0, f1, 0).sum(axis=1) / (truth > 0).sum(axis=1))
        return self._score(np.array(draws), scored)

    def _sums(self, by_turn: NDArray[Any]) -> NDArray[np.float64]:
        by_dialogue = np.zeros((self._weights.shape[1], by_turn.shape[1]))
        np.add.at(by_dialogue, self._dialogue, by_turn)
        return np.asarray(self._weights @ by_dialogue)

    def _score(self, draws: NDArray[np.float64], scored: Any) -> Score:
        if len(set(self._dialogue[scored])) < 2:
            draws[:, 1:] = np.nan
        return Score(draws)


def _number(value: Any) -> float | None:
    return None if np.isnan(value) else round(float(value), 6)
