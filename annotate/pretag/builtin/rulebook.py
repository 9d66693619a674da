"""What a scheme gives the built-in tagger."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from schemas.dialogue import Dialogue, Values


@dataclass(frozen=True)
class Evidence:
    """All that a fitted model may see when it drafts one field of one turn."""

    texts: Mapping[str, str]
    """Named passages of `plain` words. Each has n-grams of its own."""
    signs: Mapping[str, float]
    """What the rules noticed, as numbers near 1."""


@dataclass(frozen=True)
class Reading:
    """What the rules make of one turn."""

    turn: int
    values: Values
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    """For the fields that can be fitted."""


@dataclass(frozen=True)
class Rulebook:
    """A scheme's rules."""

    read: Callable[[Dialogue], Iterator[Reading]]
    """A reading of each turn to label. It sees no label, and nothing after that turn."""
    caveats: Mapping[str, str]
    """For each field, how the rules draft it and how far to trust them."""
