"""What a tagger gives back."""

from dataclasses import dataclass, field

from schemas.dialogue import Values


@dataclass(frozen=True)
class Failure:
    """Why a field has no value. `waiting` means that a field it depends on has none."""

    field: str
    cause: str
    detail: str


@dataclass
class Draft:
    """A tagger's work on one turn. It is a pre-tag once every field has a value."""

    turn: int
    values: Values = field(default_factory=dict)
    confidence: dict[str, float] = field(default_factory=dict)
    """For the fields where the tagger can tell: the probability that the value is right."""
    failures: list[Failure] = field(default_factory=list)
