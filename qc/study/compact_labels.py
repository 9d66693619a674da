"""Holding a whole study's labels in little memory."""

from dataclasses import dataclass, replace
from sys import intern
from typing import Any

from schemas.dialogue import Values
from schemas.labels import Label


@dataclass(frozen=True, slots=True)
class LabelFacts:
    """A small copy of a stored label, with only what the report reads, to save memory."""

    id: int
    dialogue: str
    turn: int
    author: int
    round: str | None
    version: int
    values: Values
    """The label's field values, in the terms of the scheme's newest version."""
    stored: Values
    """The label's field values as they were given, in the terms of its own scheme version."""
    task: int | None
    seconds: float | None
    whole_dialogue: bool
    flags: tuple[str, ...]
    comment: str
    guideline_version: str | None

    @classmethod
    def of(cls, label: Label) -> "LabelFacts":
        origin, answered = label.origin, label.answered
        return cls(
            id=label.id,
            dialogue=label.dialogue,
            turn=label.turn,
            author=label.author,
            round=label.round,
            version=label.version,
            values=label.values,
            stored=label.stored,
            task=answered.task,
            seconds=answered.seconds,
            whole_dialogue=origin.whole_dialogue,
            flags=tuple(origin.flags),
            comment=comment_of(label),
            guideline_version=origin.guideline_version,
        )


def comment_of(label: Label) -> str:
    """Return the comment that a label's origin holds, whatever kind of origin it is, or ""."""
    return str(getattr(label.origin, "comment", ""))


class SharedValues:
    """A pool that saves memory by making equal label values share one object.

    Do not change anything that it returns, since other labels hold the same object.
    """

    def __init__(self) -> None:
        self._seen: dict[str, Any] = {}

    def label(self, label: Label) -> Label:
        """Return a copy of a label whose names and values come from the pool."""
        values = self.values(label.values)
        return replace(
            label,
            dialogue=intern(label.dialogue),
            round=label.round and intern(label.round),
            values=values,
            stored=values if label.stored is label.values else self.values(label.stored),
        )

    def values(self, values: Values) -> Values:
        """Return a copy of a label's field values in which each value comes from the pool."""
        return {intern(name): self._value(value) for name, value in values.items()}

    def _value(self, value: Any) -> Any:
        if isinstance(value, str):
            return intern(value)
        if (key := repr(value)) not in self._seen:
            self._seen[key] = self.values(value) if isinstance(value, dict) else value
        return self._seen[key]
