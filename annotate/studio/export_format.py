"""Label Studio's JSON export, as far as it is read here."""

import json
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, field_validator

from annotate.input.files import as_text
from schemas.errors import InputError

_LONGEST = 366 * 24 * 3600
"""The longest believable time spent on one task, in seconds: a year."""


class Account(BaseModel):
    """A Label Studio user as an export names them: by number, and sometimes by address."""

    id: int
    email: str | None = None

    @field_validator("email")
    @classmethod
    def _storable(cls, email: str | None) -> str:
        return as_text(email)


class Annotation(BaseModel):
    """One person's submitted answer to a task, as it appears in Label Studio's JSON export."""

    id: int = Field(ge=0, lt=2**63)
    completed_by: Account | None = None
    updated_by: Account | None = None
    result: Any = None
    was_cancelled: bool = False
    lead_time: float | None = None
    updated_at: datetime

    @field_validator("completed_by", "updated_by", mode="before")
    @classmethod
    def _expand(cls, given: object) -> object:
        """Turn a bare account number, which is all that most exports give, into an
        account object.
        """
        return given if given is None or isinstance(given, dict) else {"id": given}

    @field_validator("lead_time")
    @classmethod
    def _possible(cls, seconds: float | None) -> float | None:
        """Replace a negative or absurdly long working time with None, so the answer
        still counts.
        """
        return seconds if seconds is not None and 0 <= seconds <= _LONGEST else None

    @field_validator("updated_at")
    @classmethod
    def _in_utc(cls, moment: datetime) -> datetime:
        try:
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
        except OverflowError:
            raise ValueError("the date is out of range") from None

    @cached_property
    def when(self) -> str:
        """The time of the annotation's last change, as ISO text in UTC that sorts by time."""
        return self.updated_at.isoformat(timespec="microseconds")


def read_export(path: Path) -> list[dict[str, Any]]:
    """Read the tasks in a file that Label Studio's Export > JSON wrote, or raise InputError."""
    remedy = "In Label Studio choose Export, then JSON (not JSON-MIN or CSV)."
    try:
        tasks = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}. {remedy}") from None
    tasks = [tasks] if isinstance(tasks, dict) else tasks
    if not isinstance(tasks, list):
        raise InputError(f"{path} holds no list of tasks. {remedy}")
    for number, task in enumerate(tasks, 1):
        match task:
            case {"data": dict(), "annotations": list()}:
                pass
            case _:
                raise InputError(f"{path}, task {number}: no data or annotations. {remedy}")
    return tasks
