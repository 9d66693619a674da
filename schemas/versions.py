"""Translating labels made under an earlier version of a scheme into the newest version.

Stored labels never change. So a label that one version drops is there again if a later version
brings it back, or says what it was renamed to.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, assert_never

from schemas.dialogue import Turn, Values
from schemas.fields import (
    BeliefList,
    Choice,
    Choices,
    Field,
    Link,
    Option,
    Scale,
    Sentence,
    option_key,
)
from schemas.scheme import Scheme


@dataclass(frozen=True)
class Descent:
    """The mapping from a field in an earlier version of a scheme to that field in the newest."""

    earlier: Field
    names: Mapping[Option, Option]
    """The present name of each earlier option or item. Dropped and split ones are absent."""
    parts: frozenset[Option]
    """The present options that came from splitting one of the earlier field's options."""


class Versions:
    """All versions of one scheme, with methods that translate old labels into the newest."""

    def __init__(self, schemes: Sequence[Scheme]) -> None:
        self.all = tuple(schemes)
        self.newest = self.all[-1]
        self._descents: dict[int, dict[str, Descent]] = {}

    def descents(self, version: int) -> dict[str, Descent]:
        """Return how each present field maps back to `version`, by name.

        Newer fields are absent.
        """
        if version not in self._descents:
            found: dict[str, Descent] = {}
            first, *later = _without_returns(self.all[version - 1 :])
            for earlier in first.fields:
                present, names, parts = _follow(earlier, later)
                if (
                    present in self.newest.fields
                    and earlier.per == present.per
                    and (
                        not isinstance(present, Scale)
                        or (isinstance(earlier, Scale) and earlier.levels == present.levels)
                    )
                ):
                    found[present.name] = Descent(earlier, names, parts)
            self._descents[version] = found
        return self._descents[version]

    def read(self, stored: Values, version: int, *, partly: bool = False) -> Values:
        """Translate values stored under `version` into the newest version's fields and options.

        A value that a later change made invalid is None or absent. That holds for a whole list of
        choices of which one was dropped or split, since nobody said what takes its place. `partly`
        keeps the rest of such a list, to fill in a screen.
        """
        if version >= len(self.all):
            return stored
        values: Values = {}
        for field in self.newest.fields:
            descent = self.descents(version).get(field.name)
            if descent and descent.earlier.name in stored:
                value = stored[descent.earlier.name]
                values[field.name] = None if value is None else _read(field, descent, value, partly)
        return values

    def offered(self, field: str, version: int) -> set[Option]:
        """Return the present options or items of a field that were on offer in `version`."""
        descent = self.descents(version).get(field)
        return set(descent.names.values()) if descent else set()

    def unknown(self, field: str, version: int) -> list[Option]:
        """Return a field's options or items that were added after `version`.

        The parts of an option that was split later are not among them: a value that is still
        answered did not have that option, and so has none of its parts.
        """
        descent = self.descents(version).get(field)
        known = self.offered(field, version) | (descent.parts if descent else set())
        return [name for name in self.newest.field(field).names if name not in known]

    def outdated(self, stored: Values, version: int, turn: Turn) -> list[str]:
        """Return the fields of a turn that need a new answer, as the scheme changed after
        `version`.
        """
        if version >= len(self.all):
            return []
        then, values = self.all[version - 1], self.read(stored, version)
        asked = then.fields_at(turn) if turn.number >= then.first_turn else ()
        return [
            field.name
            for field in self.newest.fields_at(turn)
            if not (descent := self.descents(version).get(field.name))
            or descent.earlier not in asked
            or (stored.get(descent.earlier.name) is not None and values[field.name] is None)
            or (isinstance(field, Scale) and len(descent.names) < len(field.items))
        ]


def next_field(field: Field, scheme: Scheme) -> Field | None:
    """Return the field that `field` has become in a later scheme, renamed or not, or None."""
    renamed = (f for f in scheme.fields if f.was == field.name and f.name != field.name)
    same = (f for f in scheme.fields if f.name == field.name)
    return next(renamed, None) or next(same, None)


def news(before: Field, after: Field) -> tuple[dict[str, Option], set[str]]:
    """Return the options that were newly renamed, and newly split, between two versions of a field.

    Entries that `before` had already are left out.
    """
    renamed = {
        old: new
        for old, to in after.renamed.items()
        if before.renamed.get(old) != to and (new := after.successor(old)) is not None
    }
    return renamed, {old for old, parts in after.split.items() if before.split.get(old) != parts}


def _without_returns(schemes: Sequence[Scheme]) -> list[Scheme]:
    """Return a scheme's versions without the changes that a later version reverted.

    A version reverts them by declaring exactly the fields of an earlier one.
    """
    path: list[Scheme] = []
    for scheme in schemes:
        same = (
            position for position, earlier in enumerate(path) if earlier.fields == scheme.fields
        )
        path[next(same, len(path)) :] = [scheme]
    return path


def _follow(
    earlier: Field, later: Sequence[Scheme]
) -> tuple[Field, dict[Option, Option], frozenset[Option]]:
    """Trace a field through later versions of its scheme.

    Return its last form, the present name of each of its options, and the options that came from
    splitting them.
    """
    last, keys = earlier, {name: option_key(name) for name in earlier.names}
    parts: set[str] = set()
    for scheme in later:
        field = next_field(last, scheme)
        if field is None or type(field) is not type(last):
            continue
        renamed, split = news(last, field)
        divided = split & {*keys.values(), *parts}
        parts = {option_key(renamed.get(key, key)) for key in parts - split}
        parts |= {option_key(part) for key in divided for part in field.split[key]}
        keys = {n: option_key(renamed.get(k, k)) for n, k in keys.items() if k not in split}
        last = field
    present = {option_key(name): name for name in last.names}
    names = {name: present[key] for name, key in keys.items() if key in present}
    return last, names, frozenset(present[key] for key in parts if key in present)


def _read(field: Field, descent: Descent, value: Any, partly: bool) -> Any:
    names = descent.names
    match field:
        case Choice():
            return names.get(value)
        case Choices():
            kept = list(dict.fromkeys(names[name] for name in value if name in names))
            whole = all(name in names for name in value) and (kept or field.allow_none)
            return kept if whole or (partly and kept) else None
        case Scale():
            scores = {names[item]: score for item, score in value.items() if item in names}
            return {item: scores.get(item) for item in field.items}
        case Link():
            if any(link["type"] not in names for link in value if link["type"] or field.types):
                return None
            return field.in_order([link | {"type": names.get(link["type"])} for link in value])
        case Sentence() | BeliefList():
            return value
        case _:
            assert_never(field)
