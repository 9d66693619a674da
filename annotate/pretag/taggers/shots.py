"""Few-shot examples for prompts: accepted turns that resemble the turn being drafted."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from annotate.pretag.builtin.english import UNSPACED
from annotate.pretag.taggers.drafts import unknown_options
from annotate.privacy.speakers import number_names_in, with_numbered_speakers
from schemas.beliefs import BeliefState
from schemas.dialogue import Dialogue, Example, Turn, Utterance
from schemas.fields import BeliefList, Field
from schemas.scheme import Scheme


def visible(field: Field, turn: Turn) -> tuple[Utterance, ...]:
    """Return the utterances of a turn that a model sees when it drafts this field."""
    return (turn.opening,) if field.about == "opening" else turn.said


@dataclass(frozen=True)
class Shot:
    """One few-shot example for a prompt: an accepted turn's utterances and its label in words."""

    dialogue: str
    group: str
    exchange: tuple[Utterance, ...]
    label: str


class Shots:
    """Finds the `count` accepted turns that most resemble a turn, by TF-IDF, to show in its prompt.

    None comes from the test split, or from the same dialogue or a duplicate of it.
    """

    def __init__(
        self, examples: Iterable[Example], count: int, schemes: Mapping[str, Scheme]
    ) -> None:
        self._count = count
        self._shots: dict[tuple[str, str], list[Shot]] = {}
        self._indexes: dict[tuple[str, str], tuple[Any, Any]] = {}
        for example in examples:
            if example.dialogue.split != "test":
                self._add(example, schemes[example.dialogue.scheme])

    def for_group(self, dialogue: Dialogue, fields: Sequence[Field], turn: Turn) -> list[Shot]:
        """Return the examples for fields that share a request, showing each exchange once."""
        if len(fields) == 1:
            return self.like(dialogue, fields[0], turn)
        labels: dict[Shot, list[str]] = {}
        for field in fields:
            for shot in self.like(dialogue, field, turn):
                labels.setdefault(replace(shot, label=""), []).append(f"{field.name}: {shot.label}")
        return [replace(shot, label=" | ".join(own)) for shot, own in labels.items()]

    def like(self, dialogue: Dialogue, field: Field, turn: Turn) -> list[Shot]:
        """Return the examples of this field that most resemble `turn`, the most similar first."""
        key = dialogue.scheme, field.name
        if not self._count or key not in self._shots:
            return []
        shots = self._shots[key]
        if key not in self._indexes:
            from sklearn.feature_extraction.text import TfidfVectorizer

            words = TfidfVectorizer(sublinear_tf=True, token_pattern=rf"[^\W{UNSPACED}]+|\S")
            self._indexes[key] = (
                words,
                words.fit_transform(_text(s.exchange) for s in shots).T.tocsr(),
            )
        words, index = self._indexes[key]
        likeness = (words.transform([_text(visible(field, turn))]) @ index).toarray()[0]
        found: list[Shot] = []
        for position in (-likeness).argsort(kind="stable"):
            if shots[position].group != dialogue.group:
                found.append(shots[position])
            if len(found) == self._count:
                break
        return found

    def _add(self, example: Example, scheme: Scheme) -> None:
        dialogue = with_numbered_speakers(example.dialogue)
        states = scheme.states(example.dialogue, example.track)
        for number, values in example.track.items():
            turn = dialogue.turn(number)
            for field in scheme.fields_at(turn):
                if (value := values.get(field.name)) is None:
                    continue
                if isinstance(field, BeliefList):
                    label = beliefs_in_words(field, states[number][field.name])
                else:
                    label = field.describe(value)
                if later := unknown_options(example, number, field.name):
                    label += f" (given before {', '.join(sorted(map(str, later)))} could be chosen)"
                label = number_names_in(label, example.dialogue)
                shot = Shot(dialogue.id, dialogue.group, visible(field, turn), label)
                self._shots.setdefault((scheme.name, field.name), []).append(shot)


def beliefs_in_words(field: BeliefList, state: BeliefState) -> str:
    """Return, for a prompt, the beliefs in force after a turn and the concerns that it resolved."""
    still_open = f"open {field.concern.removeprefix('open ')}: "
    kinds = {"positive": "positive: ", "negative": still_open, None: ""}
    held = [kinds[belief.polarity] + belief.text for belief in state.in_force]
    closed = [f"{field.resolved}: {belief.text}" for belief in state.resolved]
    return "; ".join(held + closed) or "none"


def _text(exchange: Iterable[Utterance]) -> str:
    return " ".join(utterance.text for utterance in exchange)
