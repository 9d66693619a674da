"""The scores of predicted Belief, Emotion and Intent against a dataset's labels.

The baseline predicts the same states for every turn, fitted on the train split.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from annotate.llm.protocol import CallFailedError
from guidelines.builtin import BELIEF, EMOTION, INTENT
from infer.metrics.sentences import SentenceCosine
from infer.support.cases import SupportTurn
from schemas.dialogue import Values
from schemas.estimates import LEAD, SHARE, Estimate, jackknife, ratio

CONSTANTS = "Constants"
STATE_TITLES = {
    "belief_cosine": "Belief cosine",
    "emotion_exact": "Emotion exact",
    "emotion_mae": "Emotion error",
    "intent_cosine": "Intent cosine",
}
_BOUNDS = dict.fromkeys(STATE_TITLES, LEAD) | {
    "emotion_exact": SHARE,
    "emotion_mae": (0.0, float(max(EMOTION.levels) - min(EMOTION.levels))),
}
_SENTENCES = (BELIEF.name, INTENT.name)
_CANDIDATES = 1_000
"""Roughly how many training sentences the baseline's fixed Belief or Intent is chosen from."""


@dataclass(frozen=True)
class StateScores:
    """One reasoner's scores for its predicted Belief, Emotion and Intent."""

    reasoner: str
    turns: int
    failed: int
    """The number of turns for which the reasoner's call failed.

    Such a turn gets a cosine of 0, and the largest possible error on each emotion.
    """
    scores: dict[str, Estimate]
    differences: dict[str, Estimate]
    """This reasoner's scores minus those of the constant baseline, paired by dialogue."""


def fit_constants(labels: Sequence[Values], embedder: SentenceCosine | None) -> Values:
    """Return the fixed states that the baseline predicts for every turn, from training labels.

    They are each emotion's commonest score, and the Belief and Intent closest to all the others.
    """
    scores = [label.get(EMOTION.name) or {} for label in labels]
    counts = {item: Counter(one.get(item) for one in scores) for item in EMOTION.items}
    constants: Values = {
        EMOTION.name: {item: max(EMOTION.levels, key=counts[item].__getitem__) for item in counts}
    }
    for name in _SENTENCES:
        texts = [label[name] for label in labels if label.get(name)]
        if embedder and (texts := texts[:: max(1, len(texts) // _CANDIDATES)]):
            vectors = embedder.embed(texts)
            constants[name] = texts[int((vectors @ vectors.mean(0)).argmax())]
    return constants


def score_states(
    cases: Sequence[SupportTurn],
    predicted: Mapping[str, Sequence[Values | CallFailedError]],
    training: Sequence[Values],
    embedder: SentenceCosine | None,
) -> list[StateScores]:
    """Score each reasoner's predicted states against the turns' gold labels.

    If there are `training` labels, a constant baseline comes first. A label that the dataset lacks
    is not scored. Without an embedder, only Emotion is scored.
    """
    if training:
        predicted = {CONSTANTS: [fit_constants(training, embedder)] * len(cases), **predicted}
    dialogues = [case.dialogue.id for case in cases]
    totals = {
        name: _totals(cases, [one if isinstance(one, dict) else {} for one in states], embedder)
        for name, states in predicted.items()
    }

    measured = {
        name: {key: jackknife(dialogues, sums, ratio, _BOUNDS[key]) for key, sums in own.items()}
        for name, own in totals.items()
    }
    results = []
    for name, own in measured.items():
        failed = sum(isinstance(one, CallFailedError) for one in predicted[name])
        scores = {key: score.estimate() for key, score in own.items()}
        differences = {}
        if training and name != CONSTANTS:
            baseline = measured[CONSTANTS]
            differences = {key: (score - baseline[key]).estimate() for key, score in own.items()}
        results.append(StateScores(name, len(cases), failed, scores, differences))
    return results


def _totals(
    cases: Sequence[SupportTurn], predicted: Sequence[Values], embedder: SentenceCosine | None
) -> dict[str, np.ndarray]:
    """Return, for each measure and turn, the summed score and the number of values in that sum."""

    def table(labels: Sequence[Values]) -> np.ndarray:
        scores = [label.get(EMOTION.name) or {} for label in labels]
        return np.array([[one.get(item) for item in EMOTION.items] for one in scores], float)

    gold, guessed = table([case.gold for case in cases]), table(predicted)
    farthest = np.maximum(gold - min(EMOTION.levels), max(EMOTION.levels) - gold)
    errors = np.where(np.isnan(guessed), farthest, np.abs(gold - guessed))
    scored = (~np.isnan(gold)).sum(1)
    totals = {
        "emotion_exact": np.column_stack([(errors == 0).sum(1), scored]),
        "emotion_mae": np.column_stack([np.nansum(errors, 1), scored]),
    }
    if embedder is None:
        return totals
    for name in _SENTENCES:
        wanted = [case.gold.get(name) or "" for case in cases]
        cosines = embedder.counts(wanted, [one.get(name) or "" for one in predicted])[:, 0]
        totals[f"{name}_cosine"] = np.column_stack([cosines, list(map(bool, wanted))])
    return {key: totals[key] for key in STATE_TITLES}
