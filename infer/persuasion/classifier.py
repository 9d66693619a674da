"""Small classifiers fitted on the experience base. They need neither a language model nor torch."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from annotate.pretag.builtin.matrices import RawFeatures, Vocabulary, Weighting
from annotate.pretag.builtin.persuasion import RULEBOOK_1
from annotate.pretag.builtin.rulebook import Clues
from infer.persuasion.experience_base import Base
from infer.persuasion.labels import LETTERS, Shares
from infer.persuasion.situations import Gold, Situation
from schemas.beliefs import fold as fold_beliefs

INVERSE_PENALTY = {"desire": 3.0, "strategy": 0.3}
"""Logistic regression's inverse regularisation strength, C, for desire and for strategy.

These were the most accurate, and then the best calibrated, in benchmarks/persuasion_fitted.py on
ToM-BPD.
"""
_LEAST_TURNS = 20
"""The fewest turns that a classifier is fitted on.

With fewer, each label's probability is its frequency.
"""


class Classifier:
    """A classifier of desire or of the next strategy, fitted on the experience base.

    It is logistic regression on the built-in tagger's n-grams and cues. A turn that is itself in
    the base is predicted by a model that was fitted without that turn's cross-validation fold.
    """

    def __init__(self, base: Base, step: str, inverse_penalty: float | None = None) -> None:
        self._step, self._labels = step, list(LETTERS[step].values())
        self._inverse_penalty = inverse_penalty or INVERSE_PENALTY[step]
        self._targets = np.array(
            [[label in gold_labels(gold, step) for label in self._labels] for gold in base.golds]
        )
        self._folds = np.array([situation.fold for situation in base.situations])
        self._vocabulary: Vocabulary | None = None
        if len(base.situations) >= _LEAST_TURNS:
            self._vocabulary = Vocabulary([_features(one, step) for one in base.situations])
        self._models: dict[int | None, tuple[Weighting, list[Any]]] = {}

    def fit(self, folds: Iterable[int | None]) -> None:
        """Fit one model for each of these cross-validation folds, on the turns outside that fold.

        The fold None leaves nothing out. Predicting fits any model that is still missing.
        """
        for fold in set(folds) - self._models.keys():
            if self._vocabulary and (rows := self._training_mask(fold)).sum() >= _LEAST_TURNS:
                self._models[fold] = self._fit(self._vocabulary, rows)

    def shares(self, situations: Sequence[Situation]) -> list[Shares]:
        """Return the predicted probability of each label, for each situation."""
        found = np.zeros((len(situations), len(self._labels)))
        for fold in {situation.fold for situation in situations}:
            rows = [
                position for position, situation in enumerate(situations) if situation.fold == fold
            ]
            found[rows] = self._predict([situations[position] for position in rows], fold)
        found /= found.sum(axis=1, keepdims=True)
        return [dict(zip(self._labels, row, strict=True)) for row in found.tolist()]

    def _training_mask(self, fold: int | None) -> Any:
        """Return a mask of the base's turns that have a label and lie outside this fold."""
        return self._targets.any(axis=1) & (self._folds != fold)

    def _predict(self, situations: Sequence[Situation], fold: int | None) -> Any:
        self.fit([fold])
        targets = self._targets[self._training_mask(fold)]
        rates = (targets.sum(axis=0) + 0.01) / (len(targets) + 0.02)
        if self._vocabulary is None or fold not in self._models:
            return rates
        weighting, models = self._models[fold]
        counts = self._vocabulary.count([_features(one, self._step) for one in situations])
        matrix = weighting.matrix(counts)
        return np.column_stack(
            [
                model.predict_proba(matrix)[:, 1] if model else np.full(len(situations), rate)
                for model, rate in zip(models, rates, strict=True)
            ]
        )

    def _fit(self, vocabulary: Vocabulary, rows: Any) -> tuple[Weighting, list[Any]]:
        counts: RawFeatures = vocabulary.training.rows(rows)
        weighting = Weighting(counts, vocabulary.weights)
        matrix = weighting.matrix(counts)
        options = {"C": self._inverse_penalty, "solver": "liblinear", "random_state": 0}
        return weighting, [
            LogisticRegression(**options).fit(matrix, has) if 0 < has.mean() < 1 else None
            for has in self._targets[rows].T
        ]


def gold_labels(gold: Gold, step: str) -> tuple[Any, ...]:
    """Return a turn's correct labels for desire or for strategy, as a tuple that may be empty."""
    if step == "strategy":
        return gold.strategy
    return () if gold.desire is None else (gold.desire,)


def belief_by_rule(situation: Situation) -> str:
    """Predict the persuadee's belief without a model, by the built-in tagger's rules.

    If the rules find no belief in force, the whole last reply is returned.
    """
    changes = {r.turn: r.values["beliefs"] for r in RULEBOOK_1.read(situation.dialogue)}
    state = fold_beliefs(changes, situation.turn)[situation.turn]
    return state.text or situation.dialogue.utterances[-1].text


def _features(situation: Situation, step: str) -> Clues:
    """Return the passages and cues of a situation's last turn that the classifier uses as
    features.
    """
    *_, reading = RULEBOOK_1.read(situation.dialogue)
    reply, opening = reading.evidence["desire"], reading.evidence["strategy"]
    if step == "desire":
        return reply
    used = {f"persuader: {sign}": size for sign, size in opening.signs.items()}
    return Clues(reply.passages, {**reply.signs, **used})
