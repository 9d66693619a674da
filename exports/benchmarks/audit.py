"""The audit of one kind of question: how well rules do that cannot read the dialogue."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from exports.benchmarks.options import Item
from exports.benchmarks.question_file import BASELINES
from schemas.estimates import jackknife_mean
from schemas.identity import fold_of

MARGIN = 0.05
"""How far a rule must lead, besides leading surely, before the answer counts as given away."""

_Scores = list[Sequence[float]]
"""For each item, a rule's score for each of its choices."""
_Credits = dict[str, list[float]]
"""For each rule, its chance of being right on each item."""
_CAUSES = {
    "classifier": "the words of the question and its options give the answer away",
    "longest": "the right option is too often the longest",
    "commonest": "the same texts are right again and again",
}
"""What it shows if a baseline is ahead of what is fair, by the baseline's key."""


@dataclass(frozen=True)
class Audit:
    """The baselines' results on one kind of question."""

    credits: dict[str, list[float]]
    """For each baseline, its chance of being right on each item. Choices that tie share it."""
    giveaway: str | None
    """A sentence on the rule that finds the answer from the options' form, if one does."""
    easy_for: str | None
    """The key of the best baseline, if it gets at least halfway from chance to a perfect score."""


def audit(items: Sequence[Item]) -> Audit:
    """Score the baselines on the items of one kind, and tell whether their form gives them away.

    Rules that learn are cross-validated in five folds, which keep a dialogue and its twins whole.
    """
    commonest = _share_right(items, lambda item: None, None)
    scores: dict[str, _Scores] = {
        "chance": [[0] * len(item.choices) for item in items],
        "commonest": commonest,
        "turn_number": _share_right(items, lambda item: item.fact.turn, commonest),
        "previous_answer": [[one in item.previous for one in item.choices] for item in items],
        "longest": [[len(one) for one in item.choices] for item in items],
        "classifier": _classified(items),
    }
    credits = {name: _credits(own, items) for name, own in scores.items()}
    fair = {"guessing": credits["chance"]}
    if items[0].fact.form != "text":
        by_speaker = _share_right(items, lambda item: item.fact.speaker, commonest)
        fair["the commonest answer"] = credits["commonest"]
        fair["each speaker's commonest answer"] = _credits(by_speaker, items)
    return Audit(credits, _giveaway(items, credits, fair), _easy_for(credits))


def _credits(scores: _Scores, items: Sequence[Item]) -> list[float]:
    return [_credit(one, item.answer) for one, item in zip(scores, items, strict=True)]


def _credit(scores: Sequence[float], answer: int) -> float:
    best = [place for place, score in enumerate(scores) if score > max(scores) - 1e-9]
    return (answer in best) / len(best)


def _giveaway(items: Sequence[Item], credits: _Credits, fair: _Credits) -> str | None:
    """Return a sentence on the baseline that is surely ahead of all `fair` rules, or None.

    For free text, only chance is fair. A scheme's own options are common or rare by nature, overall
    and for each speaker. That is no fault of a question, even if the question names the speaker.
    """
    dialogues = [item.fact.dialogue.group for item in items]
    best = max(fair, key=lambda rule: fmean(fair[rule]))
    for name, cause in _CAUSES.items():
        lead = jackknife_mean(dialogues, credits[name]) - jackknife_mean(dialogues, fair[best])
        if lead.value > MARGIN and lead.estimate().surely_above(0):
            return (
                f'{cause}: the baseline "{BASELINES[name]}" scores {fmean(credits[name]):.0%} '
                f"without the dialogue, where {best} scores {fmean(fair[best]):.0%}"
            )
    return None


def _easy_for(credits: _Credits) -> str | None:
    """Return the best baseline, if it gets at least halfway from chance to a perfect score."""
    best = max(credits, key=lambda name: fmean(credits[name]))
    return best if fmean(credits[best]) >= (1 + fmean(credits["chance"])) / 2 else None


def _share_right(
    items: Sequence[Item], key: Callable[[Item], Hashable], prior: _Scores | None
) -> _Scores:
    """Score each choice by how often it was right when offered, in other folds under the same key.

    The `prior` score, or else chance, counts as one more question. It decides for unseen choices.
    """
    right: Counter[Hashable] = Counter()
    offered: Counter[Hashable] = Counter()
    folds = [fold_of(item.fact.dialogue) for item in items]
    for item, fold in zip(items, folds, strict=True):
        for part in (fold, "all"):
            right[part, key(item), item.choices[item.answer]] += 1
            offered.update((part, key(item), choice) for choice in item.choices)
    scores: _Scores = []
    for number, (item, fold) in enumerate(zip(items, folds, strict=True)):
        starts = prior[number] if prior else [1 / len(item.choices)] * len(item.choices)
        own = []
        for choice, start in zip(item.choices, starts, strict=True):
            everywhere, here = ("all", key(item), choice), (fold, key(item), choice)
            times_right = right[everywhere] - right[here] + start
            own.append(times_right / (offered[everywhere] - offered[here] + 1))
        scores.append(own)
    return scores


def _classified(items: Sequence[Item]) -> _Scores:
    """Score each choice by a logistic regression on its words, its form and the question."""
    features = [_features(item, choice) for item in items for choice in item.choices]
    table = DictVectorizer().fit_transform(features)
    is_right = np.array([n == item.answer for item in items for n in range(len(item.choices))])
    sizes = [len(item.choices) for item in items]
    folds = np.repeat([fold_of(item.fact.dialogue) for item in items], sizes)
    scores = np.zeros(len(is_right))
    for fold in np.unique(folds):
        if (learning := folds != fold).any():
            model = LogisticRegression(max_iter=1000).fit(table[learning], is_right[learning])
            scores[~learning] = model.decision_function(table[~learning])
    return [part.tolist() for part in np.split(scores, np.cumsum(sizes)[:-1])]


def _features(item: Item, choice: str) -> dict[str, float]:
    asked = set(_tokens(item.fact.question))
    if item.fact.form != "text":
        return {choice: 1.0} | {f"{word} & {choice}": len(asked) ** -0.5 for word in asked}
    tokens, lengths = _tokens(choice), [len(one) for one in item.choices]
    pairs = zip(["<start>", *tokens], [*tokens, "<end>"], strict=True)
    grams = {*tokens, *map(" ".join, pairs)}
    others = {word for one in item.choices if one != choice for word in _tokens(one)}
    return dict.fromkeys(grams, len(grams) ** -0.5) | {
        f"<ends in> {choice[-1]}": 1.0,
        "<capital>": choice[0].isupper(),
        "<length>": len(choice) / fmean(lengths),
        "<longest>": len(choice) == max(lengths),
        "<shortest>": len(choice) == min(lengths),
        "<like the question>": fmean(word in asked for word in tokens),
        "<like the others>": fmean(word in others for word in tokens),
    }


def _tokens(text: str) -> list[str]:
    """Return a text's words and punctuation marks, in lower case."""
    return re.findall(r"\w+|[^\w\s]", text.casefold())
