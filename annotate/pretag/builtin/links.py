"""Drafting a field of links: a fitted model picks one earlier turn, and another picks the type."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import log1p
from typing import Any

from annotate.pretag.builtin.english import plain
from annotate.pretag.builtin.rulebook import LEAST_TURNS
from schemas.dialogue import Dialogue, Example
from schemas.fields import Link
from schemas.identity import fold_of
from schemas.links import Pointer, text_of

_FARTHEST = 12
"""How many turns back a drafted link can point."""
_NO_LINK = 0
"""Stands for the choice to link to nothing, where the number of a target turn is expected."""
Features = dict[str, float]


@dataclass(frozen=True)
class _Said:
    """What the features need to know of one turn."""

    person: tuple[str, str]
    words: list[str]
    asks: bool


class LinkLearner:
    """Learns a field of links from accepted turns. It drafts one link back at most, and no quote.

    One pair of models is fitted for each set of left-out folds, when it is first needed.
    """

    def __init__(self, field: Link, examples: Sequence[Example]) -> None:
        self._field, self._examples = field, examples
        self._models: dict[frozenset[int], tuple[Any, Any] | None] = {}
        self.turns = sum(bool(own.get(field.name)) for x in examples for own in x.track.values())
        """The number of accepted turns that have a link."""

    def draft(
        self, dialogue: Dialogue, turns: Sequence[int], left_out: frozenset[int]
    ) -> list[list[Pointer] | None]:
        """Return the links of those turns, or None for each if too little was learned."""
        if left_out not in self._models:
            self._models[left_out] = self._fit(left_out)
        if not turns or (models := self._models[left_out]) is None:
            return [None] * len(turns)
        (target_model, type_model), said = models, _read(dialogue)
        pairs = [(turn, target) for turn in turns for target in self._candidates(turn)]
        scores = target_model.decision_function([_pair_features(said, *pair) for pair in pairs])
        score_of = dict(zip(pairs, scores, strict=True))
        targets = [max(self._candidates(n), key=lambda to: score_of[n, to]) for n in turns]
        types: list[Any] = [None] * len(turns)
        if type_model:
            linked = zip(turns, targets, strict=True)
            types = type_model.predict(
                [_type_features(said, n, to or n) for n, to in linked]
            ).tolist()
        return [
            [{"turn": target, "type": kind, "quote": None}] if target != _NO_LINK else []
            for target, kind in zip(targets, types, strict=True)
        ]

    def _candidates(self, turn: int) -> Iterator[int]:
        yield from range(turn, max(turn - _FARTHEST - 1, 0), -1)
        if self._field.optional:
            yield _NO_LINK

    def _fit(self, left_out: frozenset[int]) -> tuple[Any, Any] | None:
        pairs, chosen, typed, types = [], [], [], []
        for example in (x for x in self._examples if fold_of(x.dialogue) not in left_out):
            said = _read(example.dialogue)
            for turn, values in example.track.items():
                if (links := values.get(self._field.name)) is None:
                    continue
                targets = {link["turn"] for link in links} or {_NO_LINK}
                for target in self._candidates(turn):
                    pairs.append(_pair_features(said, turn, target))
                    chosen.append(target in targets)
                for link in (link for link in links if link["turn"] <= turn):
                    typed.append(_type_features(said, turn, link["turn"]))
                    types.append(link["type"])
        if len(types) < LEAST_TURNS or len(set(chosen)) < 2:
            return None
        return _fitted(pairs, chosen), _fitted(typed, types) if self._field.types else None


def _fitted(features: list[Features], answers: list[Any]) -> Any:
    # scikit-learn takes a second to import, which an empty workspace need not wait for.
    from sklearn.dummy import DummyClassifier
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import RidgeClassifier
    from sklearn.pipeline import make_pipeline

    classifier = RidgeClassifier(alpha=10) if len(set(answers)) > 1 else DummyClassifier()
    return make_pipeline(DictVectorizer(), classifier).fit(features, answers)


def _read(dialogue: Dialogue) -> dict[int, _Said]:
    return {
        turn.number: _Said(
            turn.person, re.findall(r"\w+", plain(text := text_of(turn))), "?" in text
        )
        for turn in dialogue.turns
    }


def _pair_features(said: dict[int, _Said], turn: int, target: int) -> Features:
    """Return the features of a link from `turn` to `target`. None of them sees a later turn."""
    if target == _NO_LINK:
        return {"no link": 1, f"no link at turn {min(turn, 3)}": 1}
    source, earlier = said[turn], said[target]
    between = [said[number] for number in range(target + 1, turn)]
    spoke_before = any(said[number].person == source.person for number in range(1, turn))
    signs = {
        "same speaker": source.person == earlier.person,
        "target asks": earlier.asks,
        "source asks": source.asks,
        "target opens": target == 1,
        "target's speaker went on": any(one.person == earlier.person for one in between),
        "own turn between": any(one.person == source.person for one in between),
        "only own turns between": all(one.person == source.person for one in between),
        "question between": any(one.asks for one in between),
        "newcomer": not spoke_before,
        "names its speaker": plain(earlier.person[1]) in source.words,
    }
    found = [f"back {min(turn - target, 6)}", *(f"{key} {value}" for key, value in signs.items())]
    features: Features = {f"{a} & {b}": 1 for at, a in enumerate(found) for b in found[at:]}
    shared = {word for word in source.words if len(word) > 3} & {*earlier.words}
    return features | {"shared words": log1p(len(shared)) if target < turn else 0}


def _type_features(said: dict[int, _Said], turn: int, target: int) -> Features:
    source, earlier = said[turn], said[target]
    shape = f"{source.person == earlier.person} {source.asks} {earlier.asks}"
    names = [shape, f"back {min(turn - target, 3)}", f"starts {' '.join(source.words[:1])}"]
    return dict.fromkeys(source.words, 0.4) | dict.fromkeys(names, 1.0)
