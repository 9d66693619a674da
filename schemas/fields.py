"""The kinds of field that a scheme can declare.

The model's reply schema, the labelling controls, the level of agreement and the dataset features
all follow from a field's kind. `parse` turns what a file, a model or a screen gave into the stored
value, or raises ValueError with the reason.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from pydantic import ValidationError

from schemas.beliefs import BeliefChange
from schemas.hashing import normalise

Option = int | str
_PLACEHOLDERS = {"unknown belief state", "unknown", "n/a", "none", "null", "tbd"}


def is_placeholder(text: str) -> bool:
    """Tell whether a text is a filler for a missing answer, such as "n/a" or "unknown"."""
    return normalise(text).strip(". ") in _PLACEHOLDERS or not any(map(str.isalnum, text))


def option_key(raw: object) -> str:
    """Return the key by which spellings of one option match, ignoring case and spacing.

    Whole numbers match in any form: `+1` and `1.0` both give `1`.
    """
    whole = re.fullmatch(r"\s*([+-]?\d{1,9})(\.0*)?\s*", str(raw).replace("−", "-"))
    return str(int(whole[1])) if whole else normalise(str(raw))


def _level(raw: object, levels: tuple[int, ...]) -> int:
    if option_key(raw) not in map(str, levels):
        raise ValueError(f"{raw!r:.80} is not one of {', '.join(map(str, levels))}")
    return int(option_key(raw))


@dataclass(frozen=True, kw_only=True)
class _Field:
    name: str
    speaker: str | None = None
    """The role whose words the field describes, or None if it describes anyone's."""
    about: Literal["opening", "reply"] = "reply"
    """Which message of an exchange the field describes.

    A model that drafts it sees no later one.
    """
    after: tuple[str, ...] = ()
    """The names of the fields that must be drafted before this one, at the same turn."""
    was: str | None = None
    """The name that the field had in an earlier version of the scheme, if it was renamed."""
    renamed: Mapping[str, Option] = field(default_factory=dict)
    """The new name of each renamed option or item, by the `option_key` of its old name."""
    split: Mapping[str, tuple[Option, ...]] = field(default_factory=dict)
    """The options into which an earlier option was divided, by that option's `option_key`."""
    aliases: Mapping[str, Option] = field(default_factory=dict)
    """The option that each other accepted spelling stands for, by the spelling's `option_key`."""
    definition: str = ""
    definitions: Mapping[Option, str] = field(default_factory=dict)
    """The definition of each option or item, as scheme.toml gives it.

    Read definitions through `Guidelines.definitions`, which also looks in the tutorial.
    """

    @property
    def names(self) -> tuple[Option, ...]:
        """The names of the field's options, or of a scale's items. Text fields have none."""
        return ()

    @cached_property
    def _by_key(self) -> dict[str, Option]:
        return {option_key(name): name for name in self.names}

    def successor(self, name: Option) -> Option | None:
        """Return the present name of an option that was renamed, or None if it has none."""
        key = option_key(name)
        for _ in self.renamed:
            if key not in self.renamed:
                break
            key = option_key(self.renamed[key])
            if key in self._by_key:
                return self._by_key[key]
        return None

    def spell(self, raw: object) -> Any:
        """Return the option or item that `raw` names, as the scheme spells it, or None."""
        key = option_key(raw)
        if key not in self._by_key and key in self.aliases:
            key = option_key(self.aliases[key])
        return self._by_key[key] if key in self._by_key else self.successor(key)


@dataclass(frozen=True, kw_only=True)
class Choice(_Field):
    """A field whose value is exactly one of its options.

    A scale without items is an ordered Choice of numbers.
    """

    options: tuple[Option, ...]
    ordered: bool = False
    titles: Mapping[Option, str] = field(default_factory=dict)
    """The word shown beside each numeric option, such as "unwilling" for -1."""

    @property
    def names(self) -> tuple[Option, ...]:
        return self.options

    @property
    def numeric(self) -> bool:
        return isinstance(self.options[0], int)

    @property
    def levels(self) -> tuple[Any, ...]:
        return self.options

    def parse(self, raw: object) -> Any:
        if (option := None if raw is None else self.spell(raw)) is None:
            raise ValueError(f"{raw!r:.80} is not one of {', '.join(map(str, self.options)):.300}")
        return option

    def describe(self, value: Option) -> str:
        return f"{value} ({self.titles[value]})" if value in self.titles else str(value)


@dataclass(frozen=True, kw_only=True)
class Choices(_Field):
    """A field whose value is a list of several of its options, without repeats."""

    categories: Mapping[str, tuple[str, ...]]
    """The field's options, grouped by heading. Without headings, all are under the key ""."""
    allow_none: bool = False
    """Whether an annotator may answer that none of the options applies, with an empty list."""

    @cached_property
    def options(self) -> tuple[str, ...]:
        return tuple(name for names in self.categories.values() for name in names)

    @property
    def names(self) -> tuple[Option, ...]:
        return self.options

    def parse(self, raw: object) -> list[str]:
        if not isinstance(raw, list | tuple) or not (raw or self.allow_none):
            raise ValueError(
                f"a list of {'' if self.allow_none else 'one or more '}names is needed"
            )
        names = [self.spell(item) for item in raw]
        if None in names:
            raise ValueError(f"{raw[names.index(None)]!r:.80} is not one of the options")
        return list(dict.fromkeys(names))

    def describe(self, value: list[str]) -> str:
        return ("; " if any("," in name for name in value) else ", ").join(value) or "none"


@dataclass(frozen=True, kw_only=True)
class Scale(_Field):
    """A field that gives each of several items a score, stored as a mapping.

    A missing score is None.
    """

    groups: Mapping[str, tuple[str, ...]]
    """The items to score, grouped by heading. Without headings, all are under the key ""."""
    levels: tuple[int, ...]

    @cached_property
    def items(self) -> tuple[str, ...]:
        return tuple(item for items in self.groups.values() for item in items)

    @property
    def names(self) -> tuple[Option, ...]:
        return self.items

    def parse(self, raw: object) -> dict[str, int | None]:
        if not isinstance(raw, Mapping):
            raise ValueError("an object with one score for each name is needed")
        given = {
            item if item in self.items else self.spell(item): score
            for item, score in raw.items()
            if score is not None
        }
        return {i: _level(given[i], self.levels) if i in given else None for i in self.items}

    def describe(self, value: Mapping[str, int | None]) -> str:
        silent = 0 if self.levels[0] == 0 else None  # Only a lowest level of 0 means "not there".
        scored = [f"{item} {score}" for item, score in value.items() if score not in (None, silent)]
        missing = [f"{item} missing" for item, score in value.items() if score is None]
        return ", ".join(scored + missing) or "all zero"


@dataclass(frozen=True, kw_only=True)
class Sentence(_Field):
    """A field whose value is free text. A text over `max_words` is reported, but never rejected."""

    max_words: int = 40

    def parse(self, raw: object) -> str:
        if not isinstance(raw, str) or not raw.strip():
            raise ValueError("a sentence is needed")
        return raw.strip()

    def describe(self, value: str) -> str:
        return value


@dataclass(frozen=True, kw_only=True)
class BeliefList(_Field):
    """A field for a speaker's beliefs, whose concerns carry over to later turns until resolved.

    Its value is stored as a `BeliefChange`.
    """

    concern: str = "concern"
    """The word that screens and prompts use for a concern, such as "open question"."""
    raised: str = "raised"
    resolved: str = "resolved"
    positive: str | None = "positive belief"
    """The word that screens and prompts use for a belief that holds for one turn only.

    It is None if the scheme has no such beliefs.
    """

    def parse(self, raw: object) -> dict[str, Any]:
        try:
            return BeliefChange.model_validate(raw).value()
        except ValidationError as error:
            raise ValueError(f"not a belief list: {error.errors()[0]['msg']}") from None

    def describe(self, value: Mapping[str, Any]) -> str:
        return "; ".join(BeliefChange.model_validate(value).texts)


Field = Choice | Choices | Scale | Sentence | BeliefList
