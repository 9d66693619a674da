"""What a tagger learns from, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from schemas.dialogue import Example, Values
from schemas.fields import Option


@dataclass(frozen=True)
class OlderExample(Example):
    """A labelled dialogue in which some labels were given before the scheme gained an option."""

    unknown: Mapping[tuple[int, str], frozenset[Option]]
    """For each turn and field, the options that were added after its label was given.

    Nobody could choose them, so they count as unknown and not as absent.
    """


def unknown_options(example: Example, turn: int, name: str) -> frozenset[Option]:
    """Return the options of the field `name` that did not yet exist when this turn was labelled."""
    unknown = example.unknown if isinstance(example, OlderExample) else {}
    return unknown.get((turn, name), frozenset())


@dataclass(frozen=True)
class Failure:
    """Why one field of a turn could not be drafted.

    The cause `waiting` means that a field on which it depends has failed.
    """

    field: str
    cause: str
    detail: str


@dataclass
class Draft:
    """The values that a tagger proposes for one turn, with its confidence and its failures.

    It is stored as a pre-tag once `values` has all of the turn's fields. The built-in tagger gives
    None for a field that it has no way to draft.
    """

    turn: int
    values: Values = field(default_factory=dict)
    confidence: dict[str, float] = field(default_factory=dict)
    """For each field where the tagger can tell, the probability that its value is right."""
    failures: list[Failure] = field(default_factory=list)
    reasoning: dict[str, str] = field(default_factory=dict)
    """For each field, the reasoning that the model wrote before its answer."""
