"""Label Studio's JSON export, as far as it is read here."""

import json
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, field_validator

from schemas.errors import InputError


class Account(BaseModel):
    id: int
    email: str | None = None


class Annotation(BaseModel):
    id: int = Field(ge=0, lt=2**63)
    completed_by: Account | None = None
    updated_by: Account | None = None
    result: Any = None
    was_cancelled: bool = False
    lead_time: float | None = Field(None, allow_inf_nan=False)
    updated_at: datetime

    @field_validator("completed_by", "updated_by", mode="before")
    @classmethod
    def _expand(cls, given: object) -> object:
        """Most exports give only the account's number."""
        return given if given is None or isinstance(given, dict) else {"id": given}

    @cached_property
    def when(self) -> str:
        """In a form that sorts."""
        moment = self.updated_at.replace(tzinfo=self.updated_at.tzinfo or UTC)
        return moment.astimezone(UTC).isoformat(timespec="microseconds")


def read_export(path: Path) -> list[dict[str, Any]]:
    """The tasks in a file that Export > JSON wrote."""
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
