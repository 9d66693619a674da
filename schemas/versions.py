"""Reading a label that was made under one version of a scheme in the words of the newest.

Stored labels never change. So a label that one version drops is there again if a later version
brings it back, or says what it was renamed to.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, assert_never

from schemas.dialogue import Turn, Values
from schemas.fields import BeliefList, Choice, Choices, Field, Option, Scale, Sentence, option_key
from schemas.scheme import Scheme


@dataclass(frozen=True)
class Descent:
    """How a field of an earlier version leads to one of the newest."""

    earlier: Field
    names: Mapping[Option, Option]
    """From each earlier option or item to the present one. Dropped and split ones are absent."""
    parts: frozenset[Option]
    """The present options that the split ones became."""


class Versions:
    """All versions of one scheme, the first one first."""

    def __init__(self, schemes: Sequence[Scheme]) -> None:
        self.all = tuple(schemes)
        self.newest = self.all[-1]
        self._descents: dict[int, dict[str, Descent]] = {}

    def descents(self, version: int) -> dict[str, Descent]:
        """By present field name. A field that came later has none."""
        if version not in self._descents:
            found: dict[str, Descent] = {}
            first, *later = _without_returns(self.all[version - 1 :])
            for earlier in first.fields:
                present, names, parts = _follow(earlier, later)
                if present in self.newest.fields and (
                    not isinstance(present, Scale)
                    or (isinstance(earlier, Scale) and earlier.levels == present.levels)
                ):
                    found[present.name] = Descent(earlier, names, parts)
            self._descents[version] = found
        return self._descents[version]

    def read(self, stored: Values, version: int, *, partly: bool = False) -> Values:
        """The values in the newest version. What a change left unanswered is None or absent.

        Several choices of which one was dropped or split are unanswered as a whole, since nobody
        said what stands in its place. `partly` keeps the rest of them, to fill in a screen.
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
        """The present options or items that an author could choose then. Others are unknown."""
        descent = self.descents(version).get(field)
        return set(descent.names.values()) if descent else set()

    def unknown(self, field: str, version: int) -> list[Option]:
        """Return the present options or items of which a value from `version` says nothing.

        The parts of an option that was split later are not among them: a value that is still
        answered did not have that option, and so has none of its parts.
        """
        descent = self.descents(version).get(field)
        known = self.offered(field, version) | (descent.parts if descent else set())
        return [name for name in self.newest.field(field).names if name not in known]

    def outdated(self, stored: Values, version: int, turn: Turn) -> list[str]:
        """The fields that a change since `version` left unanswered at this turn."""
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
    """The field of a later version that continues this one."""
    renamed = (f for f in scheme.fields if f.was == field.name and f.name != field.name)
    same = (f for f in scheme.fields if f.name == field.name)
    return next(renamed, None) or next(same, None)


def news(before: Field, after: Field) -> tuple[dict[str, Option], set[str]]:
    """The renames and splits that `after` makes. Entries left from an earlier change make none."""
    renamed = {
        old: new
        for old, to in after.renamed.items()
        if before.renamed.get(old) != to and (new := after.successor(old)) is not None
    }
    return renamed, {old for old, parts in after.split.items() if before.split.get(old) != parts}


def _without_returns(schemes: Sequence[Scheme]) -> list[Scheme]:
    """A version that declares what an earlier one did takes back the changes between the two."""
    path: list[Scheme] = []
    for scheme in schemes:
        same = (at for at, earlier in enumerate(path) if earlier.fields == scheme.fields)
        path[next(same, len(path)) :] = [scheme]
    return path


def _follow(
    earlier: Field, later: Sequence[Scheme]
) -> tuple[Field, dict[Option, Option], frozenset[Option]]:
    """Follow a field through later versions. Return its last form, and `Descent`'s two parts."""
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
        case Sentence() | BeliefList():
            return value
        case _:
            assert_never(field)
