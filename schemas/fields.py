"""The kinds of field that a scheme can declare.

The model's reply schema, the labelling controls, the level of agreement and the dataset features
all follow from a field's kind. `parse` turns what a file, a model or a screen gave into the stored
value, or raises ValueError with the reason.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import ValidationError

from schemas.beliefs import BeliefChange
from schemas.hashing import normalise

_PLACEHOLDERS = {"unknown belief state", "unknown", "n/a", "none", "null", "tbd"}


def is_placeholder(text: str) -> bool:
    """Whether a text only stands in for a missing one."""
    return normalise(text).strip(". ") in _PLACEHOLDERS or not any(map(str.isalnum, text))


def _level(raw: object, levels: tuple[int, ...]) -> int:
    whole = re.fullmatch(r"\s*([+-]?\d{1,3})(\.0*)?\s*", str(raw))
    if not whole or int(whole[1]) not in levels:
        raise ValueError(f"{raw!r:.80} is not one of {', '.join(map(str, levels))}")
    return int(whole[1])


@dataclass(frozen=True, kw_only=True)
class _Field:
    name: str
    about: Literal["opening", "reply"] = "reply"
    """The utterance of the exchange that the field describes. Its drafter sees nothing later."""
    after: tuple[str, ...] = ()
    """The fields of the same turn that must be drafted first."""


@dataclass(frozen=True, kw_only=True)
class Choice(_Field):
    """One of several ordered levels, stored as an integer."""

    titles: Mapping[int, str]

    @property
    def levels(self) -> tuple[int, ...]:
        return tuple(self.titles)

    def parse(self, raw: object) -> int:
        return _level(raw, self.levels)

    def describe(self, value: int) -> str:
        return f"{value} ({self.titles[value]})"


@dataclass(frozen=True, kw_only=True)
class Choices(_Field):
    """One or more names, stored as a list without repeats."""

    categories: Mapping[str, tuple[str, ...]]
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other spellings, in lower case."""

    @property
    def options(self) -> tuple[str, ...]:
        return tuple(name for names in self.categories.values() for name in names)

    def spell(self, raw: object) -> str | None:
        """Our spelling of a name, or None if it is not one of the options."""
        key = normalise(str(raw))
        return next((o for o in self.options if o.casefold() == key), self.aliases.get(key))

    def parse(self, raw: object) -> list[str]:
        if not isinstance(raw, list | tuple) or not raw:
            raise ValueError("a list of one or more names is needed")
        names = [self.spell(item) for item in raw]
        if None in names:
            raise ValueError(f"{raw[names.index(None)]!r:.80} is not one of the options")
        return [name for name in dict.fromkeys(names) if name]

    def describe(self, value: list[str]) -> str:
        return ", ".join(value)


@dataclass(frozen=True, kw_only=True)
class Scale(_Field):
    """A score for each of several items, stored as a mapping. A missing score is None."""

    groups: Mapping[str, tuple[str, ...]]
    levels: tuple[int, ...]

    @property
    def items(self) -> tuple[str, ...]:
        return tuple(item for items in self.groups.values() for item in items)

    def parse(self, raw: object) -> dict[str, int | None]:
        if not isinstance(raw, Mapping):
            raise ValueError("an object with one score for each name is needed")
        given = {normalise(str(item)): score for item, score in raw.items() if score is not None}
        return {i: _level(given[i], self.levels) if i in given else None for i in self.items}

    def describe(self, value: Mapping[str, int | None]) -> str:
        scored = [f"{item} {score}" for item, score in value.items() if score]
        missing = [f"{item} missing" for item, score in value.items() if score is None]
        return ", ".join(scored + missing) or "all zero"


@dataclass(frozen=True, kw_only=True)
class Sentence(_Field):
    """Free text. A text over `max_words` is a finding, never a reason to reject it."""

    max_words: int

    def parse(self, raw: object) -> str:
        if not isinstance(raw, str) or not raw.strip():
            raise ValueError("a sentence is needed")
        return raw.strip()

    def describe(self, value: str) -> str:
        return value


@dataclass(frozen=True, kw_only=True)
class BeliefList(_Field):
    """Beliefs whose concerns carry over, stored as a `BeliefChange`."""

    def parse(self, raw: object) -> dict[str, Any]:
        try:
            return BeliefChange.model_validate(raw).value()
        except ValidationError as error:
            raise ValueError(f"not a belief list: {error.errors()[0]['msg']}") from None

    def describe(self, value: Mapping[str, Any]) -> str:
        return "; ".join(BeliefChange.model_validate(value).texts)


Field = Choice | Choices | Scale | Sentence | BeliefList
