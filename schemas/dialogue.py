"""A dialogue and its turns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Values = dict[str, Any]
"""The type of one author's values for one turn, by field name. An unusable value is None."""

ValuesByTurn = Mapping[int, Values]
"""The type of a dialogue's label values by turn number. Turns may be missing."""

Unit = Literal["exchange", "message"]


class Utterance(BaseModel):
    """One message of a dialogue, with its speaker.

    Where turns are exchanges, it holds all that one side says before the other answers.
    """

    model_config = ConfigDict(frozen=True)

    speaker: str
    """The speaker's role in the scheme, such as "persuader"."""
    text: str
    name: str = ""
    """The speaker's own name, or "" if the source gives only a role."""
    strategy: tuple[str, ...] = ()
    """The support strategies that the source file gave this message, the primary one first.

    They are shown as context, and are never a label.
    """
    time: str = Field(default="", exclude_if=lambda time: not time)
    """When the message began, as its source writes that, or "". It is never exported."""


@dataclass(frozen=True)
class Turn:
    """The part of a dialogue that gets one label: an exchange of two messages, or one message.

    Turns are numbered from 1. A single message is both its turn's `opening` and its `reply`.
    """

    number: int
    opening: Utterance
    reply: Utterance
    _utterances: tuple[Utterance, ...] = field(repr=False)
    _start: int = field(repr=False)
    _length: int = field(repr=False, default=2)
    ends_dialogue: bool = False
    """Whether it is the dialogue's last turn."""
    ends_speaker: bool = False
    """Whether it is its speaker's last turn. Both sides end with the last exchange."""

    @property
    def person(self) -> tuple[str, str]:
        """The role and name of whoever speaks in the turn. All exchanges have the same."""
        return (self.reply.speaker, self.reply.name) if self._length == 1 else ("", "")

    @property
    def said(self) -> tuple[Utterance, ...]:
        """The two utterances of an exchange, or the one message."""
        return self._utterances[self._start : self._start + self._length]

    @property
    def history(self) -> tuple[Utterance, ...]:
        """Everything said before this turn."""
        return self._utterances[: self._start]


class Dialogue(BaseModel):
    """One conversation: its id, background and messages, and the turns into which they fall.

    Where turns are exchanges, the speakers alternate. Make a changed copy with `replace`, which
    works out the turns again.
    """

    model_config = ConfigDict(frozen=True)

    id: str
    """The dialogue's id: `corpus/source id`, or `corpus/content hash` if the source has no ids."""
    scheme: str
    opener: str
    """The role that opens each exchange. The other role may still greet first."""
    utterances: tuple[Utterance, ...]
    unit: Unit = "exchange"
    background: str = ""
    meta: dict[str, str] = {}
    """The source's extra columns for this dialogue, such as its scenario, by column name."""
    split: str | None = None
    twin_group: str | None = None

    @property
    def corpus(self) -> str:
        return self.id.partition("/")[0]

    @property
    def group(self) -> str:
        """The name of the group that this dialogue forms with its duplicates, or else its id.

        A group is never divided between splits or cross-validation folds.
        """
        return self.twin_group or self.id

    @property
    def lead_in(self) -> int:
        """The number of messages before the first exchange: 1 if the replier greets, else 0."""
        if self.unit == "message" or not self.utterances:
            return 0
        return int(self.utterances[0].speaker != self.opener)

    @cached_property
    def turns(self) -> tuple[Turn, ...]:
        """The dialogue's turns: every message, or every whole exchange of two messages.

        A last message that nobody answered is in no exchange.
        """
        said = self.utterances
        if self.unit == "message":
            last = {(one.speaker, one.name): number for number, one in enumerate(said, 1)}
            return tuple(
                Turn(n, one, one, said, n - 1, 1, n == len(said), n == last[one.speaker, one.name])
                for n, one in enumerate(said, 1)
            )
        starts = range(self.lead_in, len(said) - 1, 2)
        return tuple(
            Turn(n, said[at], said[at + 1], said, at, 2, n == len(starts), n == len(starts))
            for n, at in enumerate(starts, 1)
        )

    def turn(self, number: int) -> Turn:
        return self.turns[number - 1]

    def replace(self, **changes: object) -> "Dialogue":
        kept = {name: getattr(self, name) for name in Dialogue.model_fields}
        return Dialogue.model_validate(kept | changes)


@dataclass(frozen=True)
class Example:
    """A dialogue with its accepted labels."""

    dialogue: Dialogue
    track: ValuesByTurn
