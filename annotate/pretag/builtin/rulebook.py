"""The types that the built-in tagger's rules and fitted models exchange."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from schemas.dialogue import Dialogue, Values
from schemas.fields import Choice, Choices, Option, Scale
from schemas.scheme import Scheme

Fittable = Choice | Choices | Scale
"""The kinds of field for which a model can be fitted: all but free text and belief lists."""
LEAST_TURNS = 20
"""The fewest accepted turns on which a model is fitted for a field."""


@dataclass(frozen=True)
class Passage:
    """A piece of normalised text whose n-grams are features, with the weight that they get."""

    words: str
    weight: float = 1.0
    longest: int = 3
    """The length, in words, of the longest n-grams that are taken from this passage."""


@dataclass(frozen=True)
class Clues:
    """The features that a fitted model sees when it drafts one field of one turn."""

    passages: tuple[Passage, ...]
    """The pieces of text whose n-grams are features, such as the reply and the message before it.

    Every turn has the same kinds in the same order, and each kind has a vocabulary of its own.
    """
    signs: Mapping[str, float]
    """Named features that the rules noticed, such as `asks True`, each with its weight."""


@dataclass(frozen=True)
class Reading:
    """The values that the rules draft for one turn, and the features for fitted models."""

    turn: int
    values: Values
    evidence: Mapping[str, Clues]
    """For each field that can be fitted, the features of this turn."""
    english: bool = True


@dataclass(frozen=True)
class Lesson:
    """One training example for a field: a turn's features, its accepted value and its fold."""

    fold: int
    reading: Reading
    value: Any
    unknown: frozenset[Option] = frozenset()
    """The options that were added to the scheme after this value was given."""


@dataclass(frozen=True)
class Rulebook:
    """A set of built-in rules that draft one scheme's fields from English text."""

    scheme: Scheme
    """The built-in scheme whose field and option names the rules use."""
    read: Callable[[Dialogue], Iterator[Reading]]
    """The function that yields each turn's drafted values. It sees no label and no later turn."""
    caveats: Mapping[str, str]
    """For each field, a note for the user on how the rules draft it and how far to trust them."""
