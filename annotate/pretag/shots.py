"""Accepted examples that resemble the turn being drafted."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from schemas.beliefs import BeliefState
from schemas.dialogue import Dialogue, Example, Turn, Utterance
from schemas.fields import BeliefList, Field
from schemas.registry import get_scheme


def visible(field: Field, turn: Turn) -> tuple[Utterance, ...]:
    """The part of an exchange that a field's drafter sees."""
    return (turn.opening,) if field.about == "opening" else (turn.opening, turn.reply)


@dataclass(frozen=True)
class Shot:
    group: str
    exchange: tuple[Utterance, ...]
    label: str


class Shots:
    """The `count` nearest accepted turns by TF-IDF, never from the test split or a twin."""

    def __init__(self, examples: Iterable[Example], count: int) -> None:
        self._count = count
        self._shots: dict[tuple[str, str], list[Shot]] = {}
        self._indexes: dict[tuple[str, str], tuple[Any, Any]] = {}
        for example in examples:
            if example.dialogue.split != "test":
                self._add(example)

    def like(self, dialogue: Dialogue, field: Field, turn: Turn) -> list[Shot]:
        key = dialogue.scheme, field.name
        if not self._count or key not in self._shots:
            return []
        shots = self._shots[key]
        if key not in self._indexes:
            from sklearn.feature_extraction.text import TfidfVectorizer

            words = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+|\S")
            self._indexes[key] = (
                words,
                words.fit_transform(_text(s.exchange) for s in shots).T.tocsr(),
            )
        words, index = self._indexes[key]
        likeness = (words.transform([_text(visible(field, turn))]) @ index).toarray()[0]
        found: list[Shot] = []
        for at in (-likeness).argsort(kind="stable"):
            if shots[at].group != dialogue.group:
                found.append(shots[at])
            if len(found) == self._count:
                break
        return found

    def _add(self, example: Example) -> None:
        dialogue, scheme = example.dialogue, get_scheme(example.dialogue.scheme)
        states = scheme.states(dialogue, example.track)
        for number, values in example.track.items():
            for field in scheme.fields:
                if (value := values.get(field.name)) is not None:
                    carried = isinstance(field, BeliefList)
                    label = _beliefs(states[number]) if carried else field.describe(value)
                    shot = Shot(dialogue.group, visible(field, dialogue.turn(number)), label)
                    self._shots.setdefault((scheme.name, field.name), []).append(shot)


def _beliefs(state: BeliefState) -> str:
    kinds = {"positive": "positive: ", "negative": "open concern: ", None: ""}
    held = [kinds[belief.polarity] + belief.text for belief in state.in_force]
    return "; ".join(held + [f"resolved: {belief.text}" for belief in state.resolved]) or "none"


def _text(exchange: Iterable[Utterance]) -> str:
    return " ".join(utterance.text for utterance in exchange)
