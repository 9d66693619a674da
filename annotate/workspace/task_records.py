"""The JSON that the workspace keeps with rounds, tasks and labels, as typed models.

Each reads what every earlier format stored. Only what differs from a default is written.
"""

from dataclasses import dataclass
from typing import Self

from pydantic import BaseModel, ConfigDict

from guidelines.dimensions import Dimension
from guidelines.rubric import Criterion
from schemas.origins import Mode

LABELLING = (Mode.PREFILLED, Mode.BLIND, Mode.UNFILLED, Mode.OUTDATED)
"""The modes whose answers become labels when they are pulled."""
REVEALING = tuple(m for m in Mode if m not in (Mode.BLIND, Mode.UNFILLED, Mode.COMPARISON))
"""The modes that show labels, if only in feedback. After one, nobody is blind to that dialogue."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)

    def stored(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    def but(self, **changes: object) -> Self:
        """A copy with those changes."""
        return self.model_copy(update=changes)


@dataclass(frozen=True)
class Compared:
    """What became of the files' rows. Each turn takes two, and `left_out` counts the others."""

    systems: list[str]
    rows: int
    dialogues: int
    turns: int
    separate_turns: int
    """Those whose two responses follow different histories."""
    left_out: dict[str, int]
    """Rows by reason."""


class RoundSettings(Record):
    """The design of a round. `RoundOptions` explains those that the lead chooses."""

    format: int = 1
    """That of the workspace when the round was made. Its screens and answers keep their form."""
    salt: str = ""
    """It keeps keys unguessable, and apart from those of another workspace on the same server."""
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
