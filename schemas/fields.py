"""The kinds of field that a scheme can declare.

The model's reply schema, the labelling controls, the level of agreement and the dataset features
all follow from a field's kind. `parse` turns what a file, a model or a screen gave into the stored
value, or raises ValueError with the reason.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal

from pydantic import ValidationError

from schemas.beliefs import BeliefChange, BeliefState, fold
from schemas.dialogue import Dialogue, ValuesByTurn
from schemas.hashing import normalise
from schemas.links import MOST_LINKS, Pointer, read_pointers, write_pointers

Option = int | str
Per = Literal["turn", "speaker", "dialogue"]
NO_VALUE = "none"
"""The stored answer that an optional choice or sentence has no value. None is no answer at all."""
SAME = "same"
"""What a table's cell or a model's reply says where a value that carries has not changed."""
_PER_TURN = ("per", "turn")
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
    per: Per = field(default="turn", repr=False)
    """What gets one value. A speaker's is held by their last turn, and a dialogue's by its last."""
    carries: bool = field(default=False, repr=False)
    """Whether a speaker's value holds until they change it. Each turn stores the value in force."""
    optional: bool = field(default=False, repr=False)
    """Whether having no value is a valid answer."""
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
    def later_keys(self) -> str:
        """The keys that are set and that `repr` leaves out, or "" if there are none.

        A run's name is a hash of both, so the runs of a scheme without such keys keep their names.
        """
        hidden = {one.name: getattr(self, one.name) for one in fields(self) if not one.repr}
        used = {key: value for key, value in hidden.items() if value and (key, value) != _PER_TURN}
        return repr(used) if used else ""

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
    ordered_but_for_none: bool = field(default=False, repr=False)
    """Whether the options of an optional field have an order, in which NO_VALUE has no place."""
    titles: Mapping[Option, str] = field(default_factory=dict)
    """The word shown beside each numeric option, such as "unwilling" for -1."""
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict, repr=False)
    """The options under each parent, in a tag set with two levels."""
    part_of: str = field(default="", repr=False)
    """The declared field of which this is one item. Each item is a Choice named `FIELD.ITEM`."""
    distinct: tuple[Option, ...] = field(default=(), repr=False)
    """The options that at most one item of `part_of` may have, which makes it a ranking."""

    @property
    def names(self) -> tuple[Option, ...]:
        return self.options

    @property
    def numeric(self) -> bool:
        return isinstance(self.options[0], int) and not self.optional

    def group_of(self, option: Option | None) -> str | None:
        """Return the parent of an option, or None if it has none."""
        return next((name for name, own in self.groups.items() if str(option) in own), None)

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
        if self.optional and isinstance(raw, str) and is_placeholder(raw):
            return NO_VALUE
        if not isinstance(raw, str) or not raw.strip():
            raise ValueError("a sentence is needed")
        return raw.strip()

    def is_filler(self, value: str) -> bool:
        """Tell whether a text such as "n/a" stands where a sentence is needed."""
        return not self.optional and is_placeholder(value)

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

    def states(self, dialogue: Dialogue, track: ValuesByTurn) -> dict[int, BeliefState]:
        """Return the beliefs held after each turn from 0, given one author's values by turn."""
        changes = {turn: values.get(self.name) for turn, values in track.items()}
        return fold(changes, len(dialogue.turns))


@dataclass(frozen=True, kw_only=True)
class Link(_Field):
    """A field whose value is a list of links to turns, each a `schemas.links.Pointer`."""

    types: tuple[str, ...] = ()
    quote: bool = False
    """Whether a link may quote words of its target."""
    forward: bool = False
    """Whether a link may point to a later turn."""

    @property
    def names(self) -> tuple[Option, ...]:
        return self.types

    def parse(self, raw: object) -> list[Pointer]:
        """Return the links in order, without repeats. `Scheme.faults` checks their targets."""
        if isinstance(raw, str | int | float):
            raw = [] if normalise(str(raw)) == NO_VALUE else read_pointers(str(raw))
        if not isinstance(raw, list | tuple) or len(raw) > MOST_LINKS:
            raise ValueError(f"a list of up to {MOST_LINKS} links is needed")
        if not raw and not self.optional:
            raise ValueError("at least one link is needed")
        return self.in_order(map(self._pointer, raw))

    def in_order(self, pointers: Iterable[Pointer]) -> list[Pointer]:
        """Return links in the one order in which they are stored and compared, each once."""
        by_key = {self.key(pointer): pointer for pointer in pointers}
        return [by_key[key] for key in sorted(by_key)]

    def describe(self, value: list[Pointer]) -> str:
        return write_pointers(value) or NO_VALUE

    @staticmethod
    def key(pointer: Pointer) -> tuple[int, str, str]:
        return pointer["turn"], pointer["type"] or "", pointer["quote"] or ""

    @staticmethod
    def targets(value: list[Pointer]) -> set[str]:
        """Return each link's type and turn as a text, such as `cause 3`, without quotations."""
        return {write_pointers([{**pointer, "quote": None}]) for pointer in value}

    def _pointer(self, raw: object) -> Pointer:
        given = raw if isinstance(raw, Mapping) else {"turn": raw}
        turn, kind, quote = given.get("turn"), given.get("type"), given.get("quote")
        if not option_key(turn).isdecimal():
            raise ValueError(f"{turn!r:.80} is not the number of a turn")
        if self.types and self.spell(kind) is None:
            raise ValueError(f"give each link one of the types {', '.join(self.types):.300}")
        if kind and not self.types:
            raise ValueError(f"its links have no types, so {kind!r:.80} cannot be one")
        if quote and not (self.quote and isinstance(quote, str)):
            raise ValueError("its links quote no words")
        return {
            "turn": int(option_key(turn)),
            "type": self.spell(kind) if self.types else None,
            "quote": str(quote or "").strip() or None,
        }


Field = Choice | Choices | Scale | Sentence | BeliefList | Link


def sees_later_turns(declared: Field) -> bool:
    """Tell whether a field is labelled with the whole dialogue in view."""
    return declared.per != "turn" or (isinstance(declared, Link) and declared.forward)


def empty_value(declared: Field) -> Any:
    """Return the stored answer that says that an optional field has no value."""
    return declared.parse([] if isinstance(declared, Choices | Link) else NO_VALUE)
