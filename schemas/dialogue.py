"""A dialogue and its turns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Values = dict[str, Any]
"""One author's values for one turn: field name to JSON value. An unusable value is None."""

ValuesByTurn = Mapping[int, Values]
"""Values through one dialogue, by turn number. Turns may be missing."""

Unit = Literal["exchange", "message"]


class Utterance(BaseModel):
    """One message, or where turns are exchanges all that one side says before the other."""

    model_config = ConfigDict(frozen=True)

    speaker: str
    """The role."""
    text: str
    name: str = ""
    """Who spoke, where that is more than the role."""
    strategy: tuple[str, ...] = ()
    """Strategies that came with the source as context, the primary one first. Never a label."""


@dataclass(frozen=True)
class Turn:
    """What gets one label, numbered from 1. One message is both its opening and its reply."""

    number: int
    opening: Utterance
    reply: Utterance
    _utterances: tuple[Utterance, ...] = field(repr=False)
    _start: int = field(repr=False)
    _length: int = field(repr=False, default=2)

    @property
    def said(self) -> tuple[Utterance, ...]:
        """The two utterances of an exchange, or the one message."""
        return self._utterances[self._start : self._start + self._length]

    @property
    def history(self) -> tuple[Utterance, ...]:
        """Everything said before this turn."""
        return self._utterances[: self._start]


class Dialogue(BaseModel):
    """Utterances, which alternate if turns are exchanges.

    Make a changed copy with `replace`, which renews the turns.
    """

    model_config = ConfigDict(frozen=True)

    id: str
    """`corpus/source id`, or `corpus/content hash` where the source has no ids."""
    scheme: str
    opener: str
    """The role that opens each exchange. The other role may still greet first."""
    utterances: tuple[Utterance, ...]
    unit: Unit = "exchange"
    background: str = ""
    meta: dict[str, str] = {}
    """What else the source says of the dialogue, such as its scenario."""
    split: str | None = None
    twin_group: str | None = None

    @property
    def corpus(self) -> str:
        return self.id.partition("/")[0]

    @property
    def group(self) -> str:
        """The name shared with its twins: the unit of splits and folds."""
        return self.twin_group or self.id

    @property
    def lead_in(self) -> int:
        """How many utterances come before the first exchange."""
        if self.unit == "message" or not self.utterances:
            return 0
        return int(self.utterances[0].speaker != self.opener)

    @cached_property
    def turns(self) -> tuple[Turn, ...]:
        """Every message, or every whole exchange: not a last utterance that nobody answered."""
        said = self.utterances
        if self.unit == "message":
            return tuple(Turn(at + 1, one, one, said, at, 1) for at, one in enumerate(said))
        starts = range(self.lead_in, len(said) - 1, 2)
        return tuple(Turn(n, said[at], said[at + 1], said, at) for n, at in enumerate(starts, 1))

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
