"""What a tagger learns from, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from schemas.dialogue import Example, Values
from schemas.fields import Option


@dataclass(frozen=True)
class OlderExample(Example):
    """Accepted labels of which some were given under an earlier version of the scheme."""

    unknown: Mapping[tuple[int, str], frozenset[Option]]
    """By turn and field, the options that nobody could choose then. They are not absent."""


def unknown_options(example: Example, turn: int, name: str) -> frozenset[Option]:
    unknown = example.unknown if isinstance(example, OlderExample) else {}
    return unknown.get((turn, name), frozenset())


@dataclass(frozen=True)
class Failure:
    """Why a field has no value. `waiting` means that a field it depends on has none."""

    field: str
    cause: str
    detail: str


@dataclass
class Draft:
    """A tagger's work on one turn. It is a pre-tag once `values` has all of the turn's fields.

    The built-in tagger gives None for a field that it has no way to draft.
    """

    turn: int
    values: Values = field(default_factory=dict)
    confidence: dict[str, float] = field(default_factory=dict)
    """For the fields where the tagger can tell: the probability that the value is right."""
    failures: list[Failure] = field(default_factory=list)
    reasoning: dict[str, str] = field(default_factory=dict)
    """By field, what a model wrote before its answer."""
