"""What a dialogue's checked labels say that a question can ask about, before it has options."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, assert_never

from exports.rows import unknown_labels
from exports.selection import Published
from guidelines.definitions import Definition
from guidelines.questions import QuestionKind, Wording
from schemas.beliefs import BeliefChange, BeliefState
from schemas.dialogue import Dialogue, Turn
from schemas.fields import (
    BeliefList,
    Choice,
    Choices,
    Field,
    Link,
    Option,
    Scale,
    Sentence,
    is_placeholder,
)
from schemas.hashing import normalise

Form = Literal["all", "some", "text"]
"""Which options a question offers: all of a fixed list, some of it, or free texts."""

MOST_OPTIONS = 8
"""The longest list of options that a question offers whole."""
OPEN, RESOLVED = "It is still open.", "It is no longer open."
_ANYONE = "one of the speakers"
"""How a question names the holder of a belief from a list that several speakers share."""


@dataclass(frozen=True)
class Answers:
    """The right and the wrong answers about one field at one turn."""

    right: tuple[str, ...]
    wrong: tuple[str, ...] = ()
    """It is empty for free text, whose wrong answers come from other turns."""


@dataclass(frozen=True, eq=False)
class Fact:
    """One thing that the labels say, with the question that asks for it."""

    dialogue: Dialogue
    turn: int
    """The last turn that the question shows."""
    speaker: str
    """The words for whom the fact is about. Speakers who share a list of beliefs count as one."""
    question: str
    form: Form
    answers: Answers
    before: tuple[str, ...] | None
    """What was right at the previous turn about that `speaker`, or None if that is not known."""
    concern: str = ""
    """The text of the concern that the question names, if it names one."""


class FactReader:
    """A reader of the facts about one field in one dialogue."""

    def __init__(self, published: Published, field: Field, definition: Definition) -> None:
        self._published, self._field, self._definition = published, field, definition
        self._dialogue, self._scheme = published.dialogue, published.versions.newest
        self._turns = [
            turn
            for turn in self._scheme.turns(self._dialogue)
            if field in self._scheme.fields_at(turn)
        ]
        self._values = {
            turn: values[field.name]
            for turn, values in published.track.items()
            if values.get(field.name) is not None
        }
        self._states = self._known_states(field) if isinstance(field, BeliefList) else {}
        self._speakers = {self._speaker_of(turn) for turn in self._turns}

    def facts(self, kind: QuestionKind, wording: Wording) -> Iterator[Fact]:
        """Yield the facts for one kind of question, in turn order."""
        if kind == "open":
            yield from self._concerns(wording)
            return
        latest: dict[str, tuple[str, ...] | None] = {}
        for turn in self._turns:
            speaker, answers = self._speaker(turn), self._answers(turn)
            shown = turn.number - 1 if kind == "next" else turn.number
            if self._field.per != "turn":  # Such a label is about the whole dialogue.
                shown = len(self._dialogue.turns)
            if answers and shown:
                question, before = wording.fill(speaker), latest.get(speaker)
                yield Fact(self._dialogue, shown, speaker, question, self._form, answers, before)
            latest[speaker] = answers.right if answers else None

    @property
    def _form(self) -> Form:
        match field := self._field:
            case Choice():
                return "all" if len(field.options) <= MOST_OPTIONS else "some"
            case Choices() | Scale():
                return "some"
            case Sentence() | BeliefList() | Link():
                return "text"
            case _:
                assert_never(field)

    def _answers(self, turn: Turn) -> Answers | None:
        """Return the answers about a turn's value, or None if it has no checked value."""
        if (value := self._values.get(turn.number)) is None:
            return None
        match field := self._field:
            case Choice():
                return self._named(turn, [value], list(field.options))
            case Choices():
                return self._named(turn, value, list(field.options))
            case Scale():
                scores = {item: score for item, score in value.items() if score is not None}
                top = max(scores.values(), default=None)
                highest: list[Option] = [item for item in scores if scores[item] == top]
                return self._named(turn, highest, list(scores))
            case Sentence():
                return None if is_placeholder(value) else Answers((value,))
            case Link():
                return None  # No question asks about links.
            case BeliefList():
                state = self._states.get(turn.number)
                return Answers(tuple(belief.text for belief in state.in_force)) if state else None
            case _:
                assert_never(field)

    def _named(self, turn: Turn, right: list[Option], options: list[Option]) -> Answers:
        """Return answers that name options. One that is newer than the label is not wrong."""
        label = self._published.accepted[turn.number]
        unknown = unknown_labels(self._published.versions, label, turn)
        wrong = [x for x in options if x not in right and f"{self._field.name}={x}" not in unknown]
        return Answers(tuple(map(self._choice, right)), tuple(map(self._choice, wrong)))

    def _choice(self, option: Option) -> str:
        """Return an option as a question shows it: its name, and then its definition."""
        name = self._field.describe(option) if isinstance(self._field, Choice) else str(option)
        meaning = " ".join(self._definition.of(option).text.partition("\n\n")[0].split())
        return f"{name}: {meaning}" if meaning else name

    def _speaker(self, turn: Turn) -> str:
        """Return the words with which a question names whom a turn's value is about.

        A field of beliefs has one list for a dialogue. If it describes several speakers, the labels
        do not say which of them holds a belief.
        """
        both = self._scheme.unit == "exchange" and not self._field.speaker
        if isinstance(self._field, BeliefList) and (both or len(self._speakers) > 1):
            return _ANYONE
        return "the speakers" if self._field.per == "dialogue" else self._speaker_of(turn)

    def _speaker_of(self, turn: Turn) -> str:
        if self._scheme.unit == "message":
            return turn.reply.name or f"the {turn.reply.speaker}"
        return f"the {self._field.speaker}" if self._field.speaker else "the speakers"

    def _known_states(self, field: BeliefList) -> dict[int, BeliefState]:
        """Return the beliefs in force at each turn where they rest on checked labels alone.

        A turn without such a label may have raised or resolved a concern. So nothing is known
        after it, until a turn lists all its beliefs.
        """
        track: Mapping[int, dict[str, Any]] = {
            turn: {self._field.name: value} for turn, value in self._values.items()
        }
        states = field.states(self._dialogue, track)
        known, unbroken = {}, True
        for turn in self._turns:
            value = self._values.get(turn.number)
            lists_all = BeliefChange.model_validate(value or {}).snapshot is not None
            unbroken = value is not None and (unbroken or lists_all)
            if unbroken:
                known[turn.number] = states[turn.number]
        return known

    def _concerns(self, wording: Wording) -> Iterator[Fact]:
        """Yield, at each turn, a fact for each concern that was open or just resolved before it."""
        for previous, turn in zip(self._turns, self._turns[1:], strict=False):
            before, after = self._states.get(previous.number), self._states.get(turn.number)
            if before is None or after is None:
                continue
            speaker = self._speaker(turn)
            concerns = {normalise(x.text): x for x in (*before.resolved, *before.concerns)}
            for words, concern in concerns.items():
                is_open = any(
                    concern.id == one.id or words == normalise(one.text) for one in after.concerns
                )
                answers = (
                    Answers((OPEN,), (RESOLVED,)) if is_open else Answers((RESOLVED,), (OPEN,))
                )
                was = OPEN if concern in before.concerns else RESOLVED
                question = wording.fill(speaker, concern.text)
                yield Fact(
                    self._dialogue,
                    turn.number,
                    speaker,
                    question,
                    "all",
                    answers,
                    (was,),
                    concern.text,
                )
