"""A dialogue between two roles, and its turns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ConfigDict

Values = dict[str, Any]
"""One author's values for one turn: field name to JSON value. An unusable value is None."""

Track = Mapping[int, Values]
"""Values through one dialogue, by turn number. Turns may be missing."""


class Utterance(BaseModel):
    """All that one side says before the other speaks."""

    model_config = ConfigDict(frozen=True)

    speaker: str
    text: str
    strategy: tuple[str, ...] = ()
    """Strategies that came with the source as context, the primary one first. Never a label."""


@dataclass(frozen=True)
class Turn:
    """One exchange, numbered from 1: persuader then persuadee, or seeker then supporter."""

    number: int
    opening: Utterance
    reply: Utterance
    _utterances: tuple[Utterance, ...] = field(repr=False)
    _start: int = field(repr=False)

    @property
    def history(self) -> tuple[Utterance, ...]:
        """Everything said before this exchange."""
        return self._utterances[: self._start]


class Dialogue(BaseModel):
    """Alternating utterances. Make a changed copy with `replace`, which renews the turns."""

    model_config = ConfigDict(frozen=True)

    id: str
    """`corpus/source id`, or `corpus/content hash` where the source has no ids."""
    scheme: str
    opener: str
    """The role that opens each exchange. The other role may still greet first."""
    utterances: tuple[Utterance, ...]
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
        return int(bool(self.utterances) and self.utterances[0].speaker != self.opener)

    @cached_property
    def turns(self) -> tuple[Turn, ...]:
        """Every whole exchange. A last utterance that nobody answered is not a turn."""
        said = self.utterances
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
    track: Track
