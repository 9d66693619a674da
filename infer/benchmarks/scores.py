"""A model's scores on a benchmark beside its baselines, and paired differences between models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from exports.benchmarks.question_file import Question
from schemas.estimates import Estimate, Interval, Jackknife, jackknife_mean

_Credits = Mapping[str, float]
"""How much of each question's point a model or a baseline earned, by the question's id."""


@dataclass(frozen=True)
class Accuracy:
    """A model's share of right answers, beside each baseline's on the same questions."""

    count: int
    """The number of questions, or of dialogues for the share that is wholly right."""
    accuracy: float | None
    ci95: Interval | None
    baselines: dict[str, float | None]
    best_baseline: str | None
    lead: Estimate
    """The model's accuracy minus the best baseline's, paired by dialogue."""


@dataclass(frozen=True)
class Scores(Accuracy):
    """A model's accuracy on some questions, with two harder measures of the same answers."""

    changed: Accuracy
    """The accuracy on the questions whose answer was not right at the previous turn."""
    whole_dialogues: Accuracy
    """The share of dialogues in which every question was answered rightly."""


@dataclass(frozen=True)
class Difference:
    """One model's scores minus another's on the same questions, paired by dialogue."""

    accuracy: Estimate
    changed: Estimate
    whole_dialogues: Estimate


def score(questions: Sequence[Question], right: _Credits) -> Scores:
    """Return a model's scores on these questions, given which it answered rightly."""
    by_baseline = {
        name: _measures(questions, {one.id: one.baselines[name] for one in questions})
        for name in questions[0].baselines
    }
    found = {
        measure: _beside(own, {name: theirs[measure] for name, theirs in by_baseline.items()})
        for measure, own in _measures(questions, right).items()
    }
    changed, whole = found["changed"], found["whole_dialogues"]
    return Scores(**vars(found["accuracy"]), changed=changed, whole_dialogues=whole)


def difference(questions: Sequence[Question], right: _Credits, other: _Credits) -> Difference:
    """Return the scores of the answers in `right` minus those of the answers in `other`."""
    ours, theirs = _measures(questions, right), _measures(questions, other)
    return Difference(**{name: (ours[name] - theirs[name]).estimate() for name in ours})


def _measures(questions: Sequence[Question], credits: _Credits) -> dict[str, Jackknife]:
    """Return the three measures. For a baseline that guesses, they are what it can expect."""
    dialogues = [one.dialogue_id for one in questions]
    whole = dict.fromkeys(dialogues, 1.0)
    for one in questions:
        whole[one.dialogue_id] *= credits[one.id]
    changed = [credits[one.id] if one.changed else None for one in questions]
    return {
        "accuracy": jackknife_mean(dialogues, [credits[one.id] for one in questions]),
        "changed": jackknife_mean(dialogues, changed),
        "whole_dialogues": jackknife_mean(list(whole), list(whole.values())),
    }


def _beside(model: Jackknife, baselines: Mapping[str, Jackknife]) -> Accuracy:
    own = model.estimate()
    values = {name: one.estimate().value for name, one in baselines.items()}
    best = max(baselines, key=lambda name: round(values[name] or 0, 9))
    lead = _lead(model, baselines[best])
    count = int(model.items or 0)
    return Accuracy(count, own.value, own.ci95, values, best if count else None, lead)


def _lead(model: Jackknife, baseline: Jackknife) -> Estimate:
    """Return the paired difference, with an interval at least as wide as the model's own.

    The paired interval alone is too narrow near 0 and 1, as when no dialogue is wholly right.
    """
    paired, own = (model - baseline).estimate(), model.estimate().ci95
    if paired.ci95 is None or own is None:
        return paired
    low, high = (end - baseline.value for end in own)
    return replace(paired, ci95=(min(low, paired.ci95[0]), max(high, paired.ci95[1])))
