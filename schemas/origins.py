"""Where a label came from: a task, a review sheet, a file, the lead's edit or other labels."""

import json
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field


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


class _Origin(BaseModel):
    """What can be known of how any label was made. Unknown keys are kept as they were stored."""

    model_config = ConfigDict(frozen=True, extra="allow", validate_by_name=True)

    mode: Mode | None = None
    """What its author had on the screen. None if nobody knows, as for most labels in files."""
    whole_dialogue: bool = False
    """Whether its author could see all of the dialogue, the later turns too."""
    flags: list[str] = []
    """The doubts that its author raised about the turn: `ambiguous` or `inconsistent`."""
    guideline_version: str | None = None
    """The hash of the guidelines that its author followed."""
    asked: list[str] | None = None
    """If it answers a change of the scheme, the fields that were asked again. Only those count."""
    older: dict[str, int] = {}
    """For each field that was taken over from an earlier label, that label's scheme version."""

    def stored(self) -> str:
        """Return the JSON that the workspace keeps."""
        return self.model_dump_json(exclude_defaults=True, by_alias=True)

    def but(self, **changes: object) -> Self:
        """Return a copy with those changes."""
        return self.model_copy(update=changes)


class Supplied(_Origin):
    """The origin of a label that a run drafted, or that came in a file."""


class Answered(_Origin):
    """The origin of a label that a person gave in a Label Studio task."""

    task: int | None = None
    answer: int | None = None
    """The id of the pulled answer. Both ids are None once the task has been erased."""
    seconds: float | None = None
    """The time spent on this turn. A whole dialogue's is shared among its turns by their words."""
    comment: str = ""
    unclear: str = ""
    """Why the answer does not say which concern is meant, if it does not."""
    dropped: int = 0
    """How many ticks were ignored, because they resolved concerns that were not open."""


class Reviewed(Answered):
    """The origin of a label that a named reviewer gave in a review sheet. It has no task."""

    sheet_row: str
    """The mark of what its row showed. It is empty for a sheet that had no marks."""


class Edited(_Origin):
    """The origin of an edit by the study's lead."""

    why: str = ""
    """The reason that the lead gave."""


class Combined(_Origin):
    """The origin of a label that was put together from other labels, field by field."""

    sources: dict[str, int] = Field(validation_alias="from", serialization_alias="from")
    """By field, the id of the label that its value comes from."""


LabelOrigin = Supplied | Answered | Reviewed | Edited | Combined


def read_origin(stored: str | Mapping[str, Any]) -> LabelOrigin:
    """Read an origin from its stored JSON. Its keys tell which kind it is."""
    keys = json.loads(stored) if isinstance(stored, str) else stored
    if "from" in keys:
        return Combined.model_validate(keys)
    if "why" in keys:
        return Edited.model_validate(keys)
    if "sheet_row" in keys:
        return Reviewed.model_validate(keys)
    if keys.keys() & {"task", "answer", "seconds", "comment", "unclear"}:
        return Answered.model_validate(keys)
    return Supplied.model_validate(keys)
