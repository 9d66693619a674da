"""Parsing the text of a scheme.toml into a Scheme. Every error names the key and the remedy."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from schemas.declared_fields import declared_fields
from schemas.dialogue import Unit
from schemas.errors import InputError
from schemas.fields import Choice, Field, Link, sees_later_turns
from schemas.keys import BadKeyError, Keys, distinct
from schemas.registry import RULES, STRATEGY_SPELLINGS
from schemas.row_cells import added_columns
from schemas.scheme import Rules, Scheme

MOST_FIELDS = 30
MOST_WITH_ITEMS = 200
MOST_ROLES = 50
_UNITS: dict[str, Unit] = {"exchange": "exchange", "message": "message"}
_COLUMNS = {
    "dialogue_id",
    "turn",
    "background",
    "history",
    "source",
    "speaker",
    "text",
    "resolved",
    "role",
    "annotator",
    "message_id",
    "split",
    "scheme_version",
    "unknown_labels",
}
"""The column names that tomkit uses in rows and input tables, which no field may take."""


def read_declaration(text: str, file: str, version: int = 1) -> Scheme:
    """Parse the text of a scheme.toml into a Scheme, or raise InputError that names `file`."""
    try:
        return replace(_scheme(Keys(tomllib.loads(text))), version=version)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{file}: {error}. Correct the file: text needs straight "quotes", '
            "and a key stands once."
        ) from None
    except RecursionError:
        raise InputError(f"{file} is nested too deeply. Correct the file.") from None
    except BadKeyError as error:
        raise InputError(f"{file}: {error}") from None


def check_scheme_name(name: str) -> None:
    """Raise BadKeyError unless a scheme's name can name a folder and a dataset's configuration."""
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,29}", name) or name.endswith(
        ("_annotations", "_predictions")
    ):
        raise BadKeyError(
            "name",
            f"{name!r:.60} cannot name a scheme. Use up to 30 small letters, digits, - and _, "
            "with a letter first, and no _annotations or _predictions at the end.",
        )


def _scheme(keys: Keys) -> Scheme:
    name = keys.text("name", example='"sales"')
    check_scheme_name(name)
    unit = keys.one_of("unit", _UNITS) or keys.missing("unit", '"message" or "exchange"')
    roles = keys.texts("roles", MOST_ROLES) or keys.missing("roles", '["seller", "buyer"]')
    columns: tuple[str, ...] = ()
    context, either = None, False
    if unit == "exchange":
        columns = keys.texts("columns", 2) or roles
        context = keys.one_of("context_strategy", STRATEGY_SPELLINGS)
        either = bool(keys.one_of("opener", {"first role": False, "either": True}))
        if either and (context or keys.get("rules") or keys.get("rulebook")):
            raise BadKeyError("opener", "the built-in rules need a fixed opener. Take it out.")
        if len(roles) != 2:
            raise BadKeyError("roles", 'an exchange needs two. For others, set unit = "message".')
        if len(columns) != 2 or _COLUMNS & {*columns}:
            raise BadKeyError(
                "columns", 'name the two utterances of a row: columns = ["opening", "reply"].'
            )
    taken = _COLUMNS | {*columns} | ({"strategy"} if context else set())
    taken |= {"opener"} if either else set()
    opener = roles[0] if unit == "exchange" and not either else None
    fields = _fields(keys.table("fields"), roles, unit, opener, taken)
    scheme = Scheme(
        name=name,
        roles=roles,
        fields=fields,
        unit=unit,
        text_columns=columns,
        either_opens=either,
        first_turn=keys.number("first_turn", 1),
        later_turns_shown=_shows_later_turns(keys, fields),
        rules=_checked_rules(keys.one_of("rules", RULES), fields),
        rulebook=keys.text("rulebook", "") or None,
        context_strategy=context,
    )
    _check_added_columns(scheme)
    keys.finish()
    return scheme


def _check_added_columns(scheme: Scheme) -> None:
    """Refuse a field that is named like a column which follows from another field's value."""
    added = {column for field in scheme.fields for column in added_columns(field)}
    added |= set(map(scheme.resolved_column, scheme.belief_fields))
    for field in scheme.fields:
        if field.name in added:
            raise BadKeyError(f"fields.{field.name}", "rows have that column already. Rename it.")


def _fields(
    tables: Mapping[str, Any],
    roles: tuple[str, ...],
    unit: Unit,
    opener: str | None,
    taken: Iterable[str],
) -> tuple[Field, ...]:
    if not 0 < len(tables) <= MOST_FIELDS:
        raise BadKeyError(
            "fields", f"declare 1 to {MOST_FIELDS}, each under a heading such as [fields.move]."
        )
    found: dict[str, Field] = {}
    for name, table in tables.items():
        where = f"fields.{name}"
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
            raise BadKeyError(where, "name a field with up to 40 small letters, digits and _.")
        if name in taken:
            raise BadKeyError(where, f"rows have a column {name} already. Give it another name.")
        if not isinstance(table, dict):
            raise BadKeyError(where, f"write the heading [{where}], and its keys below it.")
        for field in declared_fields(name, Keys(table, f"{where}."), roles):
            opens = opener and field.speaker == opener and field.per == "turn"
            if table.get("was") and field.was and field.was.partition(".")[0] in tables:
                raise BadKeyError(
                    f"{where}.was", f"{field.was} is still a field. Take one of them out."
                )
            found[field.name] = _checked(
                where, replace(field, about="opening" if opens else "reply"), found, unit
            )
    if len(found) > MOST_WITH_ITEMS:
        raise BadKeyError("fields", f"with their items they are over {MOST_WITH_ITEMS}. Use fewer.")
    distinct("fields", [field.was for field in found.values() if field.was])
    return tuple(found.values())


def _shows_later_turns(keys: Keys, fields: Iterable[Field]) -> bool:
    shown = keys.one_of("later_turns", {"hidden": False, "shown": True})
    needed = any(isinstance(field, Link) and field.forward for field in fields)
    if needed and shown is False:
        keys.refuse("later_turns", "a link that may point forward needs them shown. Take it out.")
    return needed or bool(shown)


def _checked(where: str, field: Field, above: Mapping[str, Field], unit: Unit) -> Field:
    """Check a field against those above it, and return it with each item that it comes after."""
    if unit == "exchange" and field.per == "speaker" and not field.speaker:
        raise BadKeyError(
            f"{where}.per", "an exchange has two speakers. Declare a field for each, with speaker."
        )
    after = []
    for name in field.after:
        firsts = [
            f for f in above.values() if name in (f.name, isinstance(f, Choice) and f.part_of)
        ]
        if not firsts:
            raise BadKeyError(f"{where}.after", f"declare the field {name} above this one.")
        if unit == "message" and firsts[0].speaker not in (None, field.speaker):
            raise BadKeyError(f"{where}.after", f"{name} is about another speaker. Take it out.")
        if field.about == "opening" and firsts[0].about == "reply":
            raise BadKeyError(f"{where}.after", f"{name} is about a later reply. Take it out.")
        if firsts[0].per != field.per or (sees_later_turns(firsts[0]) > sees_later_turns(field)):
            raise BadKeyError(f"{where}.after", f"{name} is about other turns. Take it out.")
        after += [first.name for first in firsts]
    return replace(field, after=tuple(after))


def _checked_rules(rules: Rules | None, fields: Iterable[Field]) -> Rules | None:
    """Return `rules`, after checking that the scheme has the fields and options that they read."""
    if rules is None:
        return None
    declared = {field.name: field.names for field in fields}
    for name, needed in rules.needs.items():
        lacking = [str(one) for one in needed if one not in declared.get(name, ())]
        if name not in declared or lacking:
            what = f"{name} with {', '.join(lacking)}" if name in declared else f"a field {name}"
            raise BadKeyError("rules", f"these rules need {what}. Take out the key `rules`.")
    return rules
