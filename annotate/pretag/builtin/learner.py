"""One field's fitted models: ridge regression, blended with the rules, and its confidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge

from annotate.pretag.builtin.codes import Code, Numbers
from annotate.pretag.builtin.features import Counts, Vocabulary, Weighting
from annotate.pretag.builtin.rulebook import Case, Reading
from schemas.fields import Field
from schemas.identity import FOLDS

_PENALTY = 2.0
_RULES_WORTH = 35
"""The rules get as much say as this many accepted turns."""
_ENOUGH_TO_CALIBRATE = 1500
_LEAST_OF_EACH = 20
"""A confidence needs this many right drafts of unseen turns, and as many wrong ones."""


@dataclass(frozen=True)
class _Model:
    weighting: Weighting
    ridge: Any
    means: Numbers
    turns: int


class Learner:
    """Fits each model when it is first needed."""

    def __init__(self, field: Field, cases: Sequence[Case], least: int) -> None:
        """A model with fewer than `least` turns to learn from leaves the field to the rules."""
        self._name, self._code, self._least = field.name, Code(field), least
        self._folds = np.array([case.fold for case in cases])
        self._targets = self._code.encode([case.value for case in cases])
        self._by_rule = self._code.encode([case.reading.values[self._name] for case in cases])
        self._vocabulary = Vocabulary([case.reading.evidence[self._name] for case in cases])
        self._models: dict[frozenset[int], _Model | None] = {}
        self._curves: dict[frozenset[int], tuple[float, float] | None] = {}

    def draft(
        self, readings: Sequence[Reading], fold: int | None
    ) -> list[tuple[Any, float | None]]:
        """A value and a confidence for each turn. Neither owes anything to the labels of `fold`."""
        without = frozenset(() if fold is None else (fold,))
        by_rule = [reading.values[self._name] for reading in readings]
        model = self._model(without)
        if model is None:
            return [(value, None) for value in by_rule]
        counts = self._vocabulary.count([reading.evidence[self._name] for reading in readings])
        values, fit = self._predict(model, counts, self._code.encode(by_rule))
        curve = self._curve(without)
        if curve is None:
            return [(value, None) for value in values]
        chances = expit(curve[0] * fit + curve[1]).clip(0.001, 0.999).round(3)
        return list(zip(values, chances.tolist(), strict=True))

    def _model(self, without: frozenset[int]) -> _Model | None:
        if without not in self._models:
            self._models[without] = self._fit(without)
        return self._models[without]

    def _fit(self, without: frozenset[int]) -> _Model | None:
        rows = ~np.isin(self._folds, list(without))
        targets = self._targets[rows]
        if len(targets) < self._least:
            return None
        known = ~np.isnan(targets)
        # A missing score is taken as the item's mean, or as the rules' if no turn scores the item.
        means = np.nansum(targets, axis=0) / np.maximum(known.sum(axis=0), 1)
        targets = np.where(known, targets, np.where(known.any(axis=0), means, self._by_rule[rows]))
        if (targets == targets[0]).all():
            return None
        counts = self._vocabulary.training.rows(rows)
        weighting = Weighting(counts, self._vocabulary.weights)
        ridge = Ridge(_PENALTY, solver="sparse_cg", tol=0.02).fit(weighting.matrix(counts), targets)
        return _Model(weighting, ridge, means, len(targets))

    def _predict(self, model: _Model, counts: Counts, rules: Numbers) -> tuple[list[Any], Numbers]:
        """The values, and how closely each matches the scores that it was rounded from."""
        share = _RULES_WORTH / (_RULES_WORTH + model.turns)
        scores = share * rules + (1 - share) * model.ridge.predict(model.weighting.matrix(counts))
        values = self._code.decode(scores, model.means)
        return values, self._code.closeness(scores, values)

    def _curve(self, without: frozenset[int]) -> tuple[float, float] | None:
        if without not in self._curves:
            self._curves[without] = self._calibrate(without)
        return self._curves[without]

    def _calibrate(self, without: frozenset[int]) -> tuple[float, float] | None:
        """Platt scaling: the slope and intercept from closeness to the log-odds of being right.

        The drafts behind it come from an inner cross-validation that also leaves `without` out.
        """
        closeness: list[float] = []
        right: list[bool] = []
        for fold in sorted(set(range(FOLDS)) - without):
            rows = self._folds == fold
            if len(right) >= _ENOUGH_TO_CALIBRATE or not rows.any():
                continue
            if model := self._model(without | {fold}):
                counts = self._vocabulary.training.rows(rows)
                values, fit = self._predict(model, counts, self._by_rule[rows])
                targets = self._targets[rows]
                closeness.extend(fit)
                right.extend(((self._code.encode(values) == targets) | np.isnan(targets)).all(1))
        if min(sum(right), len(right) - sum(right)) < _LEAST_OF_EACH:
            return None
        curve = LogisticRegression(C=10).fit(np.array(closeness)[:, None], right)
        return float(curve.coef_[0, 0]), float(curve.intercept_[0])
