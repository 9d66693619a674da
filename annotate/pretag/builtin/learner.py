"""One field's fitted models: ridge regression, blended with the rules, and its confidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge

from annotate.pretag.builtin.matrices import (
    Code,
    Numbers,
    RawFeatures,
    Vocabulary,
    Weighting,
    column_means,
)
from annotate.pretag.builtin.rulebook import LEAST_TURNS, Fittable, Lesson, Reading
from schemas.identity import FOLDS

Folds = frozenset[int]
"""A set of cross-validation folds, by their numbers."""

_PENALTY = 2.0
_RULES_WORTH = 35
"""The weight of the rules against a fitted model, as a number of accepted turns.

With this many turns to learn from, the two count equally.
"""
_ENOUGH_TO_CALIBRATE = 1500
_LEAST_OF_EACH = 20
"""How many right held-out drafts, and how many wrong ones, are needed to fit a confidence."""


@dataclass(frozen=True)
class Inputs:
    """The features of some turns, and the rules' values for them, as matrices with a row a turn."""

    counts: RawFeatures
    by_rule: Numbers

    def rows(self, chosen: NDArray[np.bool_]) -> "Inputs":
        return Inputs(self.counts.rows(chosen), self.by_rule[chosen])


@dataclass(frozen=True)
class _Model:
    """A fitted ridge regression for one field, with the TF-IDF weighting of its features."""

    weighting: Weighting
    weights: Numbers
    intercepts: Numbers
    means: Numbers
    turns: NDArray[np.intp]
    """For each option or item, the number of accepted turns that the model learned it from."""


class Learner:
    """Learns one field from accepted turns by ridge regression, and blends that with the rules.

    One model is fitted for each set of left-out folds, when it is first needed.
    """

    def __init__(self, field: Fittable, lessons: Sequence[Lesson]) -> None:
        self._name, self._code = field.name, Code(field)
        self._folds = np.array([lesson.fold for lesson in lessons])
        self._targets = self._code.encode(
            [lesson.value for lesson in lessons], [lesson.unknown for lesson in lessons]
        )
        readings = [lesson.reading for lesson in lessons]
        self._vocabulary = Vocabulary([reading.evidence[self._name] for reading in readings])
        self._training = Inputs(self._vocabulary.training, self._by_rule(readings))
        self._models: dict[Folds, _Model | None] = {}
        self._curves: dict[Folds, tuple[float, float] | None] = {}

    def inputs(self, readings: Sequence[Reading]) -> Inputs:
        counts = self._vocabulary.count([reading.evidence[self._name] for reading in readings])
        return Inputs(counts, self._by_rule(readings))

    def predict(self, inputs: Inputs, left_out: Folds) -> tuple[list[Any], Numbers] | None:
        """Return each turn's value and its scores, from a model fitted without the folds
        `left_out`.

        Return None if the other folds have too little to learn from.
        """
        if (model := self._model(left_out)) is None:
            return None
        fitted = model.weighting.matrix(inputs.counts) @ model.weights + model.intercepts
        share = _RULES_WORTH / (_RULES_WORTH + model.turns)
        blend = share * inputs.by_rule + (1 - share) * np.nan_to_num(fitted)
        scores = np.where(np.isnan(inputs.by_rule), fitted, blend)
        return self._code.decode(scores, model.means), scores

    def can_fit(self, left_out: Folds) -> bool:
        """Tell whether there is enough to learn from outside the folds `left_out`."""
        return self._model(left_out) is not None

    def draft(
        self, readings: Sequence[Reading], left_out: Folds, confidence: bool
    ) -> list[tuple[Any, float | None]]:
        """Return a value and a confidence for each turn, learned without the folds `left_out`.

        With too little to learn from, the value is that of the rules and the confidence is None.
        """
        if (predicted := self.predict(self.inputs(readings), left_out)) is None:
            return [(reading.values.get(self._name), None) for reading in readings]
        values, scores = predicted
        if confidence and left_out not in self._curves:
            self._curves[left_out] = self._calibrate(left_out)
        if not confidence or (curve := self._curves[left_out]) is None:
            return [(value, None) for value in values]
        odds = curve[0] * self._code.closeness(scores, values) + curve[1]
        return list(zip(values, expit(odds).clip(0.001, 0.999).round(3).tolist(), strict=True))

    def _by_rule(self, readings: Sequence[Reading]) -> Numbers:
        return self._code.encode([reading.values.get(self._name) for reading in readings])

    def _model(self, left_out: Folds) -> _Model | None:
        if left_out not in self._models:
            self._models[left_out] = self._fit(left_out)
        return self._models[left_out]

    def _fit(self, left_out: Folds) -> _Model | None:
        rows = ~np.isin(self._folds, list(left_out))
        targets = self._targets[rows]
        if len(targets) < LEAST_TURNS:
            return None
        if not (np.fmax.reduce(targets) > np.fmin.reduce(targets)).any():
            return None
        counts = self._training.counts.rows(rows)
        weighting = Weighting(counts, self._vocabulary.weights)
        matrix, known = weighting.matrix(counts), ~np.isnan(targets)
        weights = np.zeros((matrix.shape[1], targets.shape[1]), dtype=np.float32)
        intercepts = np.full(targets.shape[1], np.nan)
        # Each option or item learns only from the turns at which it is known.
        alike: dict[bytes, list[int]] = {}
        for column in np.flatnonzero(known.any(axis=0)):
            alike.setdefault(known[:, column].tobytes(), []).append(int(column))
        for columns in alike.values():
            usable = known[:, columns[0]]
            ridge = Ridge(_PENALTY, solver="sparse_cg", tol=0.02)
            ridge.fit(matrix[usable], targets[usable][:, columns])
            weights[:, columns] = np.atleast_2d(ridge.coef_).T
            intercepts[columns] = ridge.intercept_
        return _Model(weighting, weights, intercepts, column_means(targets), known.sum(axis=0))

    def _calibrate(self, left_out: Folds) -> tuple[float, float] | None:
        """Return the slope and intercept that turn closeness into log-odds of being right, or None.

        This is Platt scaling, fitted on an inner cross-validation that also omits the folds
        `left_out`.
        """
        closeness: list[float] = []
        right: list[bool] = []
        for fold in sorted(set(range(FOLDS)) - left_out):
            rows = self._folds == fold
            if len(right) >= _ENOUGH_TO_CALIBRATE or not rows.any():
                continue
            if predicted := self.predict(self._training.rows(rows), left_out | {fold}):
                values, scores = predicted
                closeness.extend(self._code.closeness(scores, values))
                right.extend(self._code.right(values, self._targets[rows]))
        if min(sum(right), len(right) - sum(right)) < _LEAST_OF_EACH:
            return None
        curve = LogisticRegression(C=10).fit(np.array(closeness)[:, None], right)
        return float(curve.coef_[0, 0]), float(curve.intercept_[0])
