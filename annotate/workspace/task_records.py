"""The JSON that the workspace keeps with rounds, tasks and labels, as typed models.

Each reads what every earlier format stored. Only what differs from a default is written.
"""

from dataclasses import dataclass
from typing import Self

from pydantic import BaseModel, ConfigDict

from guidelines.dimensions import Dimension
from guidelines.rubric import Criterion
from schemas.beliefs import Concern
from schemas.dialogue import Dialogue, Values
from schemas.origins import Mode

LABELLING = (Mode.PREFILLED, Mode.BLIND, Mode.UNFILLED, Mode.OUTDATED)
"""The modes whose answers become labels when they are pulled."""
REVEALING = tuple(m for m in Mode if m not in (Mode.BLIND, Mode.UNFILLED, Mode.COMPARISON))
"""The modes that show labels, if only in feedback. After one, nobody is blind to that dialogue."""


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)

    def stored(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    def but(self, **changes: object) -> Self:
        """A copy with those changes."""
        return self.model_copy(update=changes)


Card = dict[str, list[str]]
"""A label as it is displayed: lines of text by field."""


class Candidate(_Record):
    """One of the competing answers in a dispute."""

    labels: dict[int, int]
    """Label ids by turn."""
    track: dict[int, Values]
    cards: dict[int, Card]


class Side(_Record):
    """One system's response in a comparison, after messages given as (speaker, text)."""

    history: tuple[tuple[str, str], ...]
    response: str


class Returned(_Record):
    """An answer that goes back to its author."""

    fault: str
    entries: list[tuple[str, str, list[str]]]
    """What they had ticked and typed: (kind of control, its name, its entries)."""


class Shown(_Record):
    """What a task puts on the screen. It never changes once the task is stored."""

    title: str = ""
    asked: dict[int, list[str]] = {}
    """By turn, the fields to label. Format 1 has none, and asks for all."""
    asked_again: dict[int, list[str]] = {}
    """For an outdated task: by turn, the fields whose answers count."""
    prefill: Values = {}
    """The values that are filled in, on the screen of one turn."""
    track: dict[int, Values] = {}
    """The same by turn, on the screen of a whole dialogue."""
    slots: int = 0
    """How many concerns the ledger has room for."""
    unsorted_beliefs: dict[int, str] = {}
    """By turn, drafted beliefs without polarity, which no box can hold."""
    returned: Returned | None = None

    dialogue: Dialogue | None = None
    """An exam question's own text."""
    open_concerns: list[Concern] = []
    """Those that the screen of one turn lists, to be ticked as resolved."""
    options: dict[str, list[str]] = {}
    """By field, the sentences that an exam question offers."""

    cards: list[Card] = []
    """The label to rate, or one turn's competing answers."""
    judged: list[int] = []
    """The ids of all the labels behind the competing answers, if `candidates` lacks some."""
    candidates: list[int] = []
    """The ids of the competing labels; for one turn, in the order of the screen."""
    answers: list[Candidate] = []
    """A whole dialogue's competing answers, in the order of the screen."""
    copied: int | None = None
    """The place of the competing answer that the judge gets a copy of."""

    sides: list[Side] = []
    background: str = ""
    goal: str = ""

    snapshot: bool = False
    """The screen of one turn asks for all beliefs in force, and not for what changed."""
    unlisted: bool = False
    """Format 1: one more tick resolved the open concerns that the screen did not list."""
    unsorted: str = ""
    """Format 1: as `unsorted_beliefs`, for its one turn."""


class Secret(_Record):
    """What the workspace knows of a task and the server never gets."""

    answer: Values = {}
    """The known values of an exam question, or of a check of one turn."""
    planted: list[str] = []
    """The fields that were filled in wrongly on purpose."""
    track: dict[int, Values] = {}
    planted_at: dict[int, list[str]] = {}
    """`answer` and `planted` by turn, for a check of a whole dialogue."""
    why: str = ""
    form: str | None = None
    saw: dict[int, int] = {}
    """By turn, the labels that are filled in on the screen of a whole dialogue."""
    handed_from: int | None = None
    """The project that had it before."""
    returned_from: int | None = None
    """The task whose answer this one gives back to its author."""
    systems: list[str] = []
    """Whose the sides are."""
    scenario: str = ""
    separate: bool = False
    """The sides follow different histories."""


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


class RoundSettings(_Record):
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
