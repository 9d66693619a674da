"""A round's stored settings, the base of other stored JSON, and groups of task modes.

Each reads what every earlier format stored. Only what differs from a default is written.
"""

from dataclasses import dataclass
from typing import Self

from pydantic import BaseModel, ConfigDict

from guidelines.dimensions import Dimension
from guidelines.rubric import Criterion
from schemas.origins import Mode

LABELLING = (Mode.PREFILLED, Mode.BLIND, Mode.UNFILLED, Mode.OUTDATED)
"""The modes of the tasks whose answers become the annotator's labels when they are pulled."""
REVEALING = tuple(m for m in Mode if m not in (Mode.BLIND, Mode.UNFILLED, Mode.COMPARISON))
"""The modes of the tasks that show a dialogue's labels, so the annotator is no longer blind."""


class Record(BaseModel):
    """An immutable object that the workspace stores as JSON."""

    model_config = ConfigDict(frozen=True)

    def stored(self) -> str:
        """Return the JSON to store, without the attributes that have their default values."""
        return self.model_dump_json(exclude_defaults=True)

    def but(self, **changes: object) -> Self:
        """Return a copy in which the named attributes have the given values."""
        return self.model_copy(update=changes)


@dataclass(frozen=True)
class Compared:
    """The counts of what a comparison round took from its transcripts, and what it left out."""

    systems: list[str]
    rows: int
    dialogues: int
    turns: int
    separate_turns: int
    """The number of turns whose two responses follow different histories."""
    left_out: dict[str, int]
    """The number of transcript rows that were not sent, by the reason."""


class RoundSettings(Record):
    """The stored design of a round. `RoundOptions` explains the settings that the lead chooses."""

    format: int = 1
    """The workspace format under which the round was made, which fixes the form of its screens."""
    salt: str = ""
    """A random text mixed into task keys, to make them unguessable and unique to this round."""
    panel: bool = False
    """Whether tomkit's panel draws the round's tasks, and not Label Studio's own controls."""
    seed: int = 0
    run: str | None = None
    guideline_version: str | None = None
    limit: int | None = None
    ids: list[str] | None = None

    form: str | None = None

    overlap: int | None = None
    overlap_share: float = 0.0
    blind: float = 0.0
    checks: float = 0.0
    uncertain_first: bool = False
    rated_below: float | None = None
    again: bool = False
    outdated: bool = False
    sample: int | None = None

    criteria: list[Criterion] = []

    systems: list[str] = []
    dimensions: list[Dimension] = []
    compared: Compared | None = None
    cautions: list[str] = []
