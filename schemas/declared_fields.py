"""Parsing one `[fields.NAME]` table of a scheme.toml into a field of the right kind."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from schemas.fields import (
    NO_VALUE,
    SAME,
    BeliefList,
    Choice,
    Choices,
    Field,
    Link,
    Option,
    Per,
    Scale,
    Sentence,
    option_key,
)
from schemas.keys import Keys

MOST_OPTIONS = 200
MOST_LEVELS = 21
Named = TypeVar("Named", Choice, Choices, Scale, Link)
_PER: dict[str, Per] = {"turn": "turn", "speaker": "speaker", "dialogue": "dialogue"}


def declared_fields(name: str, keys: Keys, roles: tuple[str, ...]) -> list[Field]:
    """Return the field that a table declares or, for a choice with items, a field for each item."""
    make = keys.one_of("kind", _KINDS) or keys.missing("kind", f"one of {', '.join(_KINDS)}")
    field = make(
        keys,
        name=name,
        speaker=keys.one_of("speaker", {role: role for role in roles}),
        after=keys.texts("after", 30),
        per=keys.one_of("per", _PER) or "turn",
        carries=keys.flag("carries"),
        optional=keys.flag("optional"),
        was=keys.text("was", "") or None,
        definition=keys.text("definition", ""),
    )
    _check_shared_keys(keys, field)
    fields = _items(keys, field) if isinstance(field, Choice) and keys.get("items") else [field]
    keys.finish()
    return fields


def _check_shared_keys(keys: Keys, field: Field) -> None:
    """Refuse the keys `per` and `carries` where they do not go with the field's other keys.

    `per` gives one value to a whole speaker or dialogue, and `carries` keeps a value until its
    speaker changes it.
    """
    if field.per != "turn" and isinstance(field, BeliefList | Link):
        keys.refuse("per", "beliefs and links belong to turns. Take it out.")
    if field.per == "dialogue" and field.speaker:
        keys.refuse("per", 'a dialogue has no speaker. Write per = "speaker", or take speaker out.')
    if field.carries and (field.per != "turn" or not isinstance(field, Choice | Choices | Scale)):
        keys.refuse("carries", "only a choice, choices or a scale of each turn can. Take it out.")
    if field.carries and field.spell(SAME) is not None:
        keys.refuse(
            "carries", f"in a table, {SAME!r} says that nothing changed. Rename the option."
        )


def _items(keys: Keys, field: Choice) -> list[Field]:
    """Return a field for each item of a choice."""
    items, definitions = _defined(keys, "items", 1)
    distinct = field.options
    if (given := keys.get("distinct")) is not True:
        distinct = tuple(map(field.spell, keys.names("distinct", MOST_OPTIONS) if given else ()))
    if None in distinct:
        keys.refuse("distinct", "list options of this field, or write true for all of them.")
    distinct = tuple(one for one in distinct if not (field.optional and one == NO_VALUE))
    if len(distinct) == len(field.options) < len(items):
        keys.refuse("distinct", f"{len(items)} items cannot all differ. Add options.")
    earlier = _earlier_items(keys, field, items)
    return [
        replace(
            field,
            name=f"{field.name}.{item}",
            was=earlier.get(str(item)),
            part_of=field.name,
            distinct=distinct,
            definition=f"{field.definition} {definitions.get(item, '')}".strip(),
        )
        for item in items
    ]


def _earlier_items(keys: Keys, field: Choice, items: tuple[Option, ...]) -> dict[str, str]:
    """Return, by item, the earlier name of its field, as `was` or `renamed_items` gives it."""
    names, renamed = list(map(str, items)), keys.table("renamed_items")
    if field.was and renamed:
        keys.refuse(
            "renamed_items", "rename a field and its items in two versions, one key in each."
        )
    earlier = {item: f"{field.was}.{item}" for item in names if field.was}
    for old, new in renamed.items():
        if str(new) not in names or old in names:
            keys.refuse(
                "renamed_items", f"declare {new!r:.60} as an item, in place of {old!r:.60}."
            )
        if str(new) in earlier:
            keys.refuse(
                "renamed_items", "two items cannot be merged. Drop both, and add a new one."
            )
        earlier[str(new)] = f"{field.name}.{old}"
    return earlier


def _choice(keys: Keys, **shared: Any) -> Field:
    options, definitions = _defined(keys, "options", 1 if shared["optional"] else 2)
    if len({type(option) for option in options}) > 1:
        keys.refuse("options", "write all of them in quotes, or all as whole numbers.")
    ordered = keys.flag("ordered")
    field = _titled(
        keys, Choice(options=options, ordered=ordered, definitions=definitions, **shared)
    )
    return _with_no_value(
        replace(field, groups=_grouped(keys, field) if keys.get("groups") else {})
    )


def _with_no_value(field: Choice) -> Choice:
    """Give an optional choice the last option NO_VALUE, which has no place in any order."""
    if not field.optional:
        return field
    others = (option for option in field.options if option_key(option) != NO_VALUE)
    definitions: dict[Option, str] = {NO_VALUE: "No option applies."} if field.definitions else {}
    return replace(
        field,
        options=(*others, NO_VALUE),
        ordered=False,
        ordered_but_for_none=field.ordered,
        definitions={**definitions, **field.definitions},
    )


def _choices(keys: Keys, **shared: Any) -> Field:
    options, definitions = _defined(keys, "options", 1)
    if parted := [option for option in options if ";" in str(option)]:
        keys.refuse("options", f"take the ; out of {parted[0]!r}. It parts the labels in a cell.")
    plain = Choices(
        categories={"": tuple(map(str, options))},
        allow_none=keys.flag("allow_none") or shared["optional"],
        definitions=definitions,
        **shared,
    )
    field = _with_history(keys, plain)
    return replace(field, categories=_grouped(keys, field))


def _scale(keys: Keys, **shared: Any) -> Field:
    given = keys.names("options", MOST_LEVELS) or keys.missing("options", "[1, 2, 3, 4, 5]")
    levels = tuple(level for level in given if isinstance(level, int))
    if len(levels) < max(2, len(given)) or list(levels) != sorted(levels):
        keys.refuse(
            "options",
            'write two or more whole numbers, rising. For words, use kind = "choice" with '
            "ordered = true.",
        )
    # Each item of an optional scale may have no value by itself, so each is a field of its own.
    if keys.get("items") is None or shared["optional"]:
        return _with_no_value(_titled(keys, Choice(options=levels, ordered=True, **shared)))
    items, definitions = _defined(keys, "items", 1)
    plain = Scale(
        groups={"": tuple(map(str, items))}, levels=levels, definitions=definitions, **shared
    )
    field = _with_history(keys, plain)
    return replace(field, groups=_grouped(keys, field))


def _sentence(keys: Keys, **shared: Any) -> Field:
    return Sentence(max_words=keys.number("max_words", 40), **shared)


def _beliefs(keys: Keys, **shared: Any) -> Field:
    words: dict[str, Any] = {}
    for key in ("concern", "raised", "resolved", "positive"):
        if (word := keys.get(key)) is not None:
            words[key] = None if (key, word) == ("positive", False) else str(keys.name(key, word))
    return BeliefList(**words, **shared)


def _link(keys: Keys, **shared: Any) -> Field:
    types, definitions = _defined(keys, "types", 1) if keys.get("types") else ((), {})
    if odd := [name for name in types if re.search(r'[;,"“\n]|\d$', str(name))]:
        keys.refuse(
            "types", f"rename {odd[0]!r}. A type has no ; or , or quotes, and no last digit."
        )
    field = Link(
        types=tuple(map(str, types)),
        quote=keys.flag("quote"),
        forward=keys.flag("forward"),
        definitions=definitions,
        **shared,
    )
    return _with_history(keys, field)


_KINDS: dict[str, Callable[..., Field]] = {
    "choice": _choice,
    "choices": _choices,
    "scale": _scale,
    "sentence": _sentence,
    "beliefs": _beliefs,
    "link": _link,
}


def _defined(keys: Keys, key: str, least: int) -> tuple[tuple[Option, ...], dict[Option, str]]:
    """Return the options or items listed under `key`, and their definitions if it gives any."""
    given = keys.get(key) or keys.missing(key, '["one", "another"]')
    names = keys.names(key, MOST_OPTIONS, list(given) if isinstance(given, dict) else given)
    if len(names) < least:
        keys.refuse(key, f"there is nothing to choose between. Give {least} or more.")
    if not isinstance(given, dict):
        return names, {}
    if not all(isinstance(text, str) for text in given.values()):
        keys.refuse(key, 'give each its definition in quotes: offer = "Names a price."')
    return names, dict(zip(names, (text.strip() for text in given.values()), strict=True))


def _titled(keys: Keys, field: Choice) -> Choice:
    titles = keys.texts("titles", MOST_OPTIONS)
    if titles and len(titles) != len(field.options):
        keys.refuse("titles", f"give {len(field.options)}: one for each option, in their order.")
    field = _with_history(keys, field)
    spellings = dict(zip(map(option_key, titles), field.options, strict=False))
    return replace(
        field,
        titles=dict(zip(field.options, titles, strict=False)),
        aliases={**spellings, **field.aliases},
    )


def _with_history(keys: Keys, field: Named) -> Named:
    """Return the field with its `renamed`, `split` and `aliases` tables read and checked."""
    renamed, aliases = (
        {option_key(old): keys.name(key, new) for old, new in keys.table(key).items()}
        for key in ("renamed", "aliases")
    )
    split = {
        option_key(old): keys.names("split", MOST_OPTIONS, parts)
        for old, parts in keys.table("split").items()
    }
    field = replace(field, renamed=renamed, split=split, aliases=aliases)
    named = {
        "renamed": [new for old, new in renamed.items() if field.successor(old) is None],
        "aliases": [new for new in aliases.values() if field.spell(new) is None],
        "split": [new for parts in split.values() for new in parts if field.spell(new) is None],
    }
    for key, unknown in named.items():
        if unknown:
            keys.refuse(
                key,
                f"{unknown[0]!r} is not declared. Add it, or take the entry out. An entry leads "
                "from the old name to the new.",
            )
    return field


def _grouped(keys: Keys, field: Choice | Choices | Scale) -> dict[str, tuple[str, ...]]:
    """Return a field's options or items by the heading that its `groups` table puts them under.

    Those under no heading come last.
    """
    heading_of: dict[Option, str] = {}
    for heading, members in keys.table("groups").items():
        for member in keys.names("groups", MOST_OPTIONS, members):
            if (name := field.spell(member)) is None and option_key(member) not in field.split:
                keys.refuse("groups", f"{member!r} is not declared. Add it, or take it out here.")
            heading_of.setdefault(name, heading)
    rest = "Other" if heading_of else ""
    groups: dict[str, list[str]] = {heading: [] for heading in (*heading_of.values(), rest)}
    for name in field.names:
        groups[heading_of.get(name, rest)].append(str(name))
    return {heading: tuple(names) for heading, names in groups.items() if names}
