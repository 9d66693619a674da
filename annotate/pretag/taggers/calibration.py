"""Choosing, for one field, between a model's drafts, the built-in tagger's and both combined.

The combination learns only what to add to the tagger's scores, and is pulled towards adding
nothing. So with few labels, or a model that knows nothing, it stays near the tagger.

For a dialogue with accepted labels, everything is done again without its fold: the tagger's models,
the combination, the choice between the three and the confidence.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, RidgeCV

from annotate.pretag.builtin import BuiltinTagger
from annotate.pretag.builtin.learner import Folds, Inputs
from annotate.pretag.builtin.matrices import Code, Numbers, column_means
from annotate.pretag.builtin.rulebook import Fittable, Lesson, Reading
from annotate.pretag.taggers.measures import Accepted
from schemas.estimates import ANY, Jackknife, jackknife_mean, jackknife_se

_OWN_PENALTIES = np.diag([10.0, 3.0, 3.0])
_CROSS_PENALTIES = (3.0, 10.0, 30.0, 100.0, 1e3, 1e5)


class Combination:
    """A linear model that predicts accepted values from a model's drafts and the tagger's scores.

    All arrays have a row for each turn, and a column for each option or item.
    """

    def __init__(self, model: Numbers, tagger: Numbers, accepted: Numbers) -> None:
        self.means = column_means(accepted)
        self._centres = np.nan_to_num(column_means(model)), np.nan_to_num(self.means)
        known = ~np.isnan(accepted)
        own = self._features(model, tagger) * known[..., None]
        missed = np.nan_to_num(accepted - self._centres[1] - own[..., 2])
        # How far to trust each source is learned from all columns, and then adjusted for each.
        grams, sums = np.einsum("nci,ncj->cij", own, own), np.einsum("nci,nc->ci", own, missed)
        shared = np.linalg.solve(grams.sum(axis=0) + np.eye(3), sums.sum(axis=0))
        rest = (sums - grams @ shared)[..., None]
        self._weights = shared + np.linalg.solve(grams + _OWN_PENALTIES, rest)[..., 0]
        # What is left may be a mix-up: the model says one option where people say another.
        missed -= (own * self._weights).sum(axis=-1)
        self._cross = RidgeCV(_CROSS_PENALTIES, fit_intercept=False, alpha_per_target=True)
        self._cross.fit(_flat(self._features(model, tagger)), missed)

    def scores(self, model: Numbers, tagger: Numbers) -> Numbers:
        """Return the combined score of each option at each turn, or NaN where no label
        covered it.
        """
        own = self._features(model, tagger)
        cross = self._cross.predict(_flat(own)).reshape(model.shape)
        return np.asarray(self.means + own[..., 2] + (own * self._weights).sum(axis=-1) + cross)

    def _features(self, model: Numbers, tagger: Numbers) -> Numbers:
        """Return three features for each turn and option: 1, the model's score and the tagger's.

        Both scores are centred on their means, and an unknown score counts as the mean.
        """
        offsets = [
            np.nan_to_num(s - c) for s, c in zip((model, tagger), self._centres, strict=True)
        ]
        return np.stack([np.ones(model.shape), *offsets], axis=-1)


def _flat(own: Numbers) -> Numbers:
    return own[..., 1:].reshape(len(own), -1)


Source = Literal["model", "tagger", "combined"]
VERSION = 1
"""The version of the calibration method. Raise it with any change that alters a draft.

It is hashed into a calibrated run's name, so a new version makes a new run.
"""


@dataclass(frozen=True)
class CheckedDraft:
    """A model's drafted value for one turn, paired with the accepted value for that turn."""

    dialogue: str
    lesson: Lesson
    drafted: Any


@dataclass(frozen=True)
class Trial:
    """The result of cross-validating the model, the tagger and their combination on one field.

    It holds each one's held-out drafts, and which of the three is kept.
    """

    accepted: Accepted
    drafts: dict[Source, list[Any]]
    kept: Source
    combination: Combination
    curve: tuple[float, float]
    """The slope and intercept that turn a draft's closeness score into log-odds of being right."""


class FieldCalibration:
    """Learns whether the model, the tagger or both should draft one field, and then drafts it."""

    def __init__(
        self, scheme: str, field: Fittable, pairs: Sequence[CheckedDraft], tagger: BuiltinTagger
    ) -> None:
        self.field, self._pairs, self._code = field, pairs, Code(field)
        fitted = field.name in tagger.fitted_fields(scheme)
        self._learner = tagger.learner(scheme, field.name) if fitted else None
        self._any_language = field.name in tagger.fitted_fields(scheme, english=False)
        self._readings = [pair.lesson.reading for pair in pairs]
        self._inputs = self._learner.inputs(self._readings) if self._learner else None
        self._folds = np.array([pair.lesson.fold for pair in pairs])
        self._trials: dict[Folds, Trial] = {}

    def trial(self, left_out: Folds = frozenset()) -> Trial:
        """Return the cross-validation on all labelled turns outside the folds `left_out`.

        Those turns must lie in two folds or more.
        """
        if left_out not in self._trials:
            self._trials[left_out] = self._try(left_out)
        return self._trials[left_out]

    def draft(
        self, readings: Sequence[Reading], drafted: Sequence[Any], left_out: Folds
    ) -> list[tuple[Any, float | None]]:
        """Return a calibrated value and a confidence for each turn, learned without the folds
        `left_out`.
        """
        trial = self.trial(left_out)
        inputs = self._learner.inputs(readings) if self._learner else None
        tagged, tagger_scores = self._tag(readings, inputs, left_out)
        scores = trial.combination.scores(self._code.encode(drafted), tagger_scores)
        combined = self._code.decode(scores, trial.combination.means)
        values = {"model": drafted, "tagger": tagged, "combined": combined}[trial.kept]
        odds = trial.curve[0] * self._code.closeness(scores, values) + trial.curve[1]
        chances = expit(odds).clip(0.001, 0.999).round(3).tolist()
        # A gap in one source is filled from the other, of which the trial says nothing.
        return [
            (value, chance)
            if None not in (value, ours)
            else (theirs if ours is None else ours, None)
            for value, chance, ours, theirs in zip(values, chances, drafted, tagged, strict=True)
        ]

    def _tag(
        self, readings: Sequence[Reading], inputs: Inputs | None, left_out: Folds
    ) -> tuple[list[Any], Numbers]:
        """Return the built-in tagger's value for each turn, and the scores behind those values."""
        values = [reading.values.get(self.field.name) for reading in readings]
        scores = self._code.encode(values)
        if self._learner and inputs and (predicted := self._learner.predict(inputs, left_out)):
            for index, reading in enumerate(readings):
                if reading.english or self._any_language:
                    values[index], scores[index] = predicted[0][index], predicted[1][index]
        return values, scores

    def _try(self, left_out: Folds) -> Trial:
        used = ~np.isin(self._folds, list(left_out))
        pairs, folds = list(compress(self._pairs, used)), self._folds[used]
        accepted = Accepted(
            self.field,
            [pair.dialogue for pair in pairs],
            [pair.lesson.value for pair in pairs],
            [pair.lesson.unknown for pair in pairs],
        )
        drafts: dict[Source, list[Any]] = {
            "tagger": [None] * len(pairs),
            "model": [pair.drafted for pair in pairs],
            "combined": [None] * len(pairs),
        }
        model = self._code.encode(drafts["model"])
        tagger_scores, scores, unaided = (np.zeros(model.shape) for _ in range(3))
        for fold in set(folds.tolist()):
            rows = self._folds == fold
            readings, inputs = list(compress(self._readings, rows)), self._inputs
            values, tagger_scores[folds == fold] = self._tag(
                readings, inputs and inputs.rows(rows), left_out | {fold}
            )
            _put(drafts["tagger"], folds == fold, values)
        for fold in set(folds.tolist()):
            held, rest = folds == fold, folds != fold
            both = Combination(model[rest], tagger_scores[rest], accepted.rows[rest])
            scores[held] = both.scores(model[held], tagger_scores[held])
            _put(drafts["combined"], held, self._code.decode(scores[held], both.means))
            alone = Combination(0 * model[rest], tagger_scores[rest], accepted.rows[rest])
            unaided[held] = alone.scores(0 * model[held], tagger_scores[held])
        # Squared error tells knowledge from luck with far fewer turns than right answers do.
        gains = np.nansum((unaided - accepted.rows) ** 2 - (scores - accepted.rows) ** 2, axis=1)
        # Whether the model lowers the error of the scores by more than one standard error.
        informative = _beyond_noise(jackknife_mean(accepted.dialogues, gains, ANY))
        if all(value is None for value in drafts["tagger"]):
            del drafts["tagger"]
        kept = _best({source: accepted.score(own) for source, own in drafts.items()}, informative)
        curve = _platt(
            self._code.closeness(scores, drafts[kept]),
            self._code.right(drafts[kept], accepted.rows),
        )
        combination = Combination(model, tagger_scores, accepted.rows)
        return Trial(accepted, drafts, kept, combination, curve)


def _best(scores: Mapping[Source, Jackknife], informative: bool) -> Source:
    """Return which of the model, the tagger and their combination to keep: usually the best scorer.

    A combination can lead by luck, so it is kept only if the model is `informative` or beats the
    tagger.
    """
    if "tagger" not in scores and not informative:
        return "model"
    if informative or scores["model"].value > scores["tagger"].value:
        return max(scores, key=lambda source: np.nan_to_num(scores[source].value))
    return "tagger"


def _beyond_noise(gain: Jackknife) -> bool:
    return gain.value > (jackknife_se(gain.left_out) or 0)


def _put(values: list[Any], rows: NDArray[np.bool_], new: Sequence[Any]) -> None:
    for index, value in zip(np.flatnonzero(rows), new, strict=True):
        values[index] = value


def _platt(closeness: Numbers, right: NDArray[np.bool_]) -> tuple[float, float]:
    """Fit Platt scaling, and return the slope and intercept from closeness to log-odds of being
    right.

    One made-up right draft and one wrong one keep a little luck from reading as certainty.
    """
    middle = [closeness.mean()] * 2
    curve = LogisticRegression().fit(np.append(closeness, middle)[:, None], [*right, True, False])
    return float(curve.coef_[0, 0]), float(curve.intercept_[0])
