"""A label: one author's values for one turn, with what is known of how it was made."""

from dataclasses import dataclass, field

from schemas.dialogue import Turn, Values
from schemas.fields import Scale
from schemas.origins import Answered, Combined, LabelOrigin
from schemas.versions import Versions

UNSTORED = 0
"""The id of a label that was put together from several stored ones, and is not stored itself."""

_NO_TASK = Answered()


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
    origin: LabelOrigin
    given_at: str
    """When its author gave it, in UTC. Such times can be compared as text."""
    version: int = 1
    """The version of the scheme under which it was given."""
    stored: Values = field(default_factory=dict, compare=False, repr=False)
    """The values as they were given, in that version."""

    @property
    def sources(self) -> dict[str, int]:
        """By field, the id of the label that its value was taken from. Most labels have none."""
        return self.origin.sources if isinstance(self.origin, Combined) else {}

    @property
    def answered(self) -> Answered:
        """What is known of the task that it answers. It is all empty if there was no task."""
        return self.origin if isinstance(self.origin, Answered) else _NO_TASK


def answered_fields(versions: Versions, label: Label) -> list[str]:
    """Return the fields that a label answers, by their names in the newest version.

    A field whose option was split or dropped later is among them, although its value is now None.
    """
    asked = label.origin.asked
    return [
        name
        for name, descent in versions.descents(label.version).items()
        if label.stored.get(descent.earlier.name) is not None
        and (asked is None or descent.earlier.name in asked)
    ]


def given_in(versions: Versions, label: Label) -> dict[str, int]:
    """Return, for each field of a label, the version of the scheme under which it was given."""
    return {
        name: label.origin.older.get(descent.earlier.name, label.version)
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
