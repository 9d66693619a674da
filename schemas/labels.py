"""A label: one author's values for one turn, with what is known of how it was made."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from schemas.dialogue import Turn, Values
from schemas.fields import Scale
from schemas.versions import Versions

UNSTORED = 0
"""The id of a label that was put together from several stored ones, and is not stored itself."""


class Mode(StrEnum):
    """How a task was put to a person, and so how a label was made."""

    PREFILLED = "prefilled"
    """A pre-tag was filled in."""
    BLIND = "blind"
    """Without seeing any label of the dialogue."""
    UNFILLED = "unfilled"
    """Nothing was filled in, but other labels of the dialogue were seen."""
    OUTDATED = "outdated"
    """A label was filled in, and what a change of the scheme had left unanswered was asked."""
    CHECK = "check"
    EXAM = "exam"
    RATING = "rating"
    ADJUDICATION = "adjudication"
    COMPARISON = "comparison"


class LabelContext(BaseModel):
    """How a label was made. Other keys are kept as they were stored."""

    model_config = ConfigDict(frozen=True, extra="allow", validate_by_name=True)

    mode: Mode | None = None
    """None if nobody knows what its author saw, as for a label that came in a file."""
    task: int | None = None
    answer: int | None = None
    seconds: float | None = None
    """For this turn. A whole dialogue's time is shared among its turns by their words."""
    whole_dialogue: bool = False
    """Its author had all of the dialogue on the screen, the later turns too."""
    flags: list[str] = []
    comment: str = ""
    guideline_version: str | None = None
    unclear: str = ""
    """Why a format 1 answer does not say which concern is meant."""
    dropped: int = 0
    """Format 1: ticks on concerns that its author no longer held open."""
    asked: list[str] | None = None
    """After a change of the scheme: the fields that were asked again. Only those count."""
    sources: dict[str, int] = Field(default={}, validation_alias="from", serialization_alias="from")
    """For a label that was put together: by field, the label that its value comes from."""
    why: str = ""
    """The reason that the lead gave for setting it."""
    sheet_row: str | None = None
    """For a label from a review sheet: the mark of what its row showed."""
    older: dict[str, int] = {}
    """For each field that was taken over from an earlier label, that label's scheme version."""

    def stored(self) -> str:
        """Return the JSON that the workspace keeps."""
        return self.model_dump_json(exclude_defaults=True, by_alias=True)

    def but(self, **changes: object) -> Self:
        """Return a copy with those changes."""
        return self.model_copy(update=changes)


@dataclass(frozen=True)
class Label:
    """One author's values for one turn."""

    id: int
    dialogue: str
    turn: int
    author: int
    round: str | None
    values: Values
    """In the scheme's newest version. What a change left unanswered is None or absent."""
    confidence: dict[str, float]
    saw: int | None
    """The pre-tag that the author had on the screen."""
    context: LabelContext
    given_at: str
    """When its author gave it, in UTC. Such times can be compared as text."""
    version: int = 1
    """The version of the scheme under which it was given."""
    stored: Values = field(default_factory=dict, compare=False, repr=False)
    """The values as they were given, in that version."""


def answered_fields(versions: Versions, label: Label) -> list[str]:
    """Return the fields that a label answers, by their names in the newest version.

    A field whose option was split or dropped later is among them, although its value is now None.
    """
    asked = label.context.asked
    return [
        name
        for name, descent in versions.descents(label.version).items()
        if label.stored.get(descent.earlier.name) is not None
        and (asked is None or descent.earlier.name in asked)
    ]


def given_in(versions: Versions, label: Label) -> dict[str, int]:
    """Return, for each field of a label, the version of the scheme under which it was given."""
    return {
        name: label.context.older.get(descent.earlier.name, label.version)
        for name, descent in versions.descents(label.version).items()
    }


def unanswered(versions: Versions, label: Label, turn: Turn) -> list[str]:
    """Return the fields that need a new answer because the scheme changed after the label.

    That is a new field, a value whose option was split or dropped, or a scale with a new item.
    """
    found, given = versions.outdated(label.stored, label.version, turn), given_in(versions, label)
    names = []
    for one in versions.newest.fields_at(turn):
        version = given.get(one.name, label.version)
        lacks_items = isinstance(one, Scale) and {*one.items} - versions.offered(one.name, version)
        incomplete = label.values.get(one.name) is None or lacks_items
        if one.name in found or (version < label.version and incomplete):
            names.append(one.name)
    return names
