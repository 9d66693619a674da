"""What a task asks of its annotator, with one type for each kind of task.

A question holds data and no markup, so any kind of screen can show it. The table `tasks` keeps it
as JSON in two columns: `shown` has what the annotator may see, and `secret` has the attributes
that the type lists in `PRIVATE`.
"""

# Pydantic copies each default, so instances share no list or dict.
# ruff: noqa: RUF012

import json
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from annotate.workspace.task_records import Record
from schemas.beliefs import ListedConcern
from schemas.consensus.evidence import WHOLE
from schemas.dialogue import Dialogue, Values
from schemas.origins import Mode

Card = dict[str, list[str]]
"""One turn's label written out for people to read: lines of text, by the name of the field."""


class Candidate(Record):
    """One annotator's labels of a whole dialogue, as a competing answer in a dispute."""

    labels: dict[int, int]
    """The ids of the annotator's labels, by turn."""
    track: dict[int, Values]
    """The values of the annotator's labels, by turn."""
    cards: dict[int, Card]
    """The annotator's labels written out for the judge to read, by turn."""


class Side(Record):
    """One of the two responses in a comparison, with the conversation that led to it."""

    history: tuple[tuple[str, str], ...]
    """The messages before the response, each as its speaker and its text."""
    response: str


class Returned(Record):
    """An unfinished answer that is sent back to its annotator, so that they can complete it."""

    fault: str
    """The sentence that tells the annotator what their answer lacks."""
    entries: list[tuple[str, str, list[str]]]
    """What the annotator had ticked and typed: each control's kind, its name and its entries."""

    @classmethod
    def of_panel(cls, fault: str, answer: Mapping[str, Any]) -> Self:
        """Return an unfinished answer of the panel's, which is one entry of JSON."""
        return cls(fault=fault, entries=[("answer", "answer", [json.dumps(answer)])])


class _Question(Record):
    """The attributes that every kind of question has."""

    PRIVATE: ClassVar[Mapping[str, str]] = {}
    """The attributes that annotators must never see, each with its key in the column `secret`."""

    title: str = ""
    """The heading of the task's screen."""
    returned: Returned | None = None
    """The annotator's unfinished answer, if this task sends it back to be completed."""

    def public(self) -> Self:
        """Return a copy whose private attributes are empty, which is safe to send to a server."""
        fields = type(self).model_fields
        return self.but(**{name: fields[name].default for name in self.PRIVATE})

    def columns(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the JSON objects to store in the columns `shown` and `secret`."""
        shown = self.model_dump(mode="json", exclude_defaults=True)
        secret = {key: shown.pop(name) for name, key in self.PRIVATE.items() if name in shown}
        return shown, secret


class _LabelQuestion(_Question):
    """The attributes of every question whose answer is labels."""

    asked: dict[int, list[str]] = {}
    """The names of the fields to label, by turn. If it is empty, all fields are asked."""
    asked_again: dict[int, list[str]] = {}
    """After a change of the scheme, the fields whose new answers will count, by turn."""


class TurnQuestion(_LabelQuestion):
    """A request to label one turn of a dialogue."""

    prefill: Values = {}
    """The values that are already filled in when the screen opens, by field."""
    open_concerns: list[ListedConcern] = []
    """The concerns from earlier turns that the screen lists, to be ticked if now resolved."""
    snapshot: bool = False
    """Whether the screen asks for all beliefs that hold after the turn, and not for changes."""
    unlisted: bool = False
    """Whether the screen has an extra tick that resolves the open concerns it does not list."""
    unsorted: str = ""
    """The text of drafted beliefs that are neither positive nor negative, shown only to read."""

    def filled_at(self, turn: int) -> Values:
        """Return the values that are filled in for the question's turn when the screen opens."""
        return self.prefill

    def concerns_in(self, name: str) -> list[ListedConcern]:
        """Return the listed concerns that belong to one field of beliefs."""
        return [concern for concern in self.open_concerns if concern.is_in(name)]


class DialogueQuestion(_LabelQuestion):
    """A request to label all turns of a dialogue on one screen, with a ledger of its concerns."""

    PRIVATE: ClassVar[Mapping[str, str]] = {"saw": "saw"}

    track: dict[int, Values] = {}
    """The values that are already filled in when the screen opens, by turn and field."""
    slots: int = 0
    """The number of concerns that the ledger has room for in Label Studio's own controls."""
    unsorted_beliefs: dict[int, str] = {}
    """By turn, the text of drafted beliefs that are neither positive nor negative, only to read."""
    saw: dict[int, int] = {}
    """The ids of the labels from which the screen was filled in, by turn."""

    def filled_at(self, turn: int) -> Values:
        """Return the values that are filled in for a turn when the screen opens."""
        return self.track.get(turn, {})


class TurnCheck(TurnQuestion):
    """A hidden test of attention on one turn. It looks like ordinary work, but has a key."""

    PRIVATE: ClassVar[Mapping[str, str]] = {"key": "answer", "planted": "planted"}

    key: Values = {}
    """The right values of the turn, by field."""
    planted: list[str] = []
    """The names of the fields that were filled in wrongly on purpose."""

    def key_at(self, turn: int) -> Values:
        """Return the right values of the check's turn."""
        return self.key

    def planted_at(self, turn: int) -> list[str]:
        """Return the fields of the check's turn that were filled in wrongly on purpose."""
        return self.planted


class DialogueCheck(DialogueQuestion):
    """A hidden test of attention on a whole dialogue. It looks like ordinary work."""

    PRIVATE: ClassVar[Mapping[str, str]] = {"saw": "saw", "key": "track", "planted": "planted_at"}

    key: dict[int, Values] = {}
    """The right values of the dialogue, by turn and field."""
    planted: dict[int, list[str]] = {}
    """The names of the fields that were filled in wrongly on purpose, by turn."""

    def key_at(self, turn: int) -> Values:
        """Return the right values of one turn of the check."""
        return self.key.get(turn, {})

    def planted_at(self, turn: int) -> list[str]:
        """Return the fields of one turn that were filled in wrongly on purpose."""
        return self.planted.get(turn, [])


class ExamQuestion(TurnQuestion):
    """One question of a qualifying exam: a turn to label, whose right answer is known."""

    PRIVATE: ClassVar[Mapping[str, str]] = {"key": "answer", "why": "why", "form": "form"}

    dialogue: Dialogue | None = None
    """The dialogue that a written exam supplies, or None if it is one of the workspace's."""
    options: dict[str, list[str]] = {}
    """The sentences from which the candidate chooses, for each field that holds free text."""
    key: Values = {}
    """The right values, by field. A field whose value is None is not scored."""
    why: str = ""
    """The explanation of the right answer, which the feedback sheet prints."""
    form: str | None = None
    """The version of the exam that the question belongs to: `a`, `b` or `accepted`."""


class _Dispute(Record):
    """The attributes of every question that asks a judge to settle a disagreement."""

    candidates: list[int] = []
    """The ids of the competing labels. For one turn, they are in the order of the screen."""
    judged: list[int] = []
    """The ids of all labels behind the competing answers, to tell later whether any changed."""
    copied: int | None = None
    """The index of the competing answer of which the judge gets a copy to edit."""


class TurnDispute(_Dispute, TurnQuestion):
    """A request to choose among annotators' differing labels of one turn, or to write another."""

    cards: list[Card] = []
    """The competing labels written out for the judge to read, in the order of the screen."""
    competing: list[Values] = []
    """The values of the competing labels, from any of which the judge may start in the panel."""


class DialogueDispute(_Dispute, DialogueQuestion):
    """A request to choose among annotators' labels of a whole dialogue, or to write others."""

    answers: list[Candidate] = []
    """The competing annotators' labels of the dialogue, in the order of the screen."""


class RatingQuestion(_Question):
    """A request to score one turn's label on the criteria of the scheme's rubric."""

    asked: dict[int, list[str]] = {}
    """The names of the fields to rate, under the turn's number. If it is empty, all are rated."""
    cards: list[Card] = []
    """The label to rate, written out for the rater to read, as a list of one."""


class ComparisonQuestion(_Question):
    """A request to say which of two unnamed systems gave the better response at one turn."""

    PRIVATE: ClassVar[Mapping[str, str]] = {
        "systems": "systems",
        "scenario": "scenario",
        "separate": "separate",
    }

    sides: list[Side] = []
    """The two responses with their histories, in the order of the screen."""
    background: str = ""
    """The description of the situation that both systems were given."""
    goal: str = ""
    """What both systems were told to achieve in the conversation."""
    systems: list[str] = []
    """The names of the systems that wrote the responses, in the order of the screen."""
    scenario: str = ""
    """The name of the conversation's setting, by which the report groups its results."""
    separate: bool = False
    """Whether the two responses follow different histories."""


LabelQuestion = TurnQuestion | DialogueQuestion
"""Any question on whose screen labels are entered, including checks, exams and disputes."""
Check = TurnCheck | DialogueCheck
"""A hidden test of attention, on one turn or on a whole dialogue."""
Dispute = TurnDispute | DialogueDispute
"""A request to settle a disagreement, on one turn or on a whole dialogue."""
Question = LabelQuestion | RatingQuestion | ComparisonQuestion
"""What a task of any kind asks of its annotator."""


def read_question(
    mode: Mode, turn: int, shown: Mapping[str, Any], secret: Mapping[str, Any]
) -> Question:
    """Build a task's question from the JSON objects in its columns `shown` and `secret`."""
    kind = _question_type(mode, turn)
    private = {name: secret[key] for name, key in kind.PRIVATE.items() if key in secret}
    return kind.model_validate({**shown, **private})


def _question_type(mode: Mode, turn: int) -> type[Question]:
    match mode:
        case Mode.EXAM:
            return ExamQuestion
        case Mode.RATING:
            return RatingQuestion
        case Mode.COMPARISON:
            return ComparisonQuestion
        case Mode.CHECK:
            return DialogueCheck if turn == WHOLE else TurnCheck
        case Mode.ADJUDICATION:
            return DialogueDispute if turn == WHOLE else TurnDispute
        case Mode.PREFILLED | Mode.BLIND | Mode.UNFILLED | Mode.OUTDATED:
            return DialogueQuestion if turn == WHOLE else TurnQuestion
