"""The definitions in a tutorial: the one text that prompts, screens and people all read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from schemas.errors import InputError
from schemas.fields import Choice, Choices, Field, Scale
from schemas.hashing import normalise
from schemas.scheme import Scheme


@dataclass(frozen=True)
class Definition:
    """A field (a `###` heading) or one of its values (a `####` heading)."""

    title: str
    text: str
    example: str = ""
    near_miss: str = ""
    values: Mapping[str, "Definition"] = field(default_factory=dict)

    @cached_property
    def in_full(self) -> str:
        """As a prompt gives it: with its example, its near miss and each of its values."""
        given = {"": self.text, "Example: ": self.example, "Near miss: ": self.near_miss}
        own = "\n".join(caption + text for caption, text in given.items() if text)
        return "\n\n".join([own, *(f"{v.title}: {v.in_full}" for v in self.values.values())])

    def of(self, value: object) -> "Definition":
        """The definition of one value, in whichever letter case."""
        return self.values[normalise(str(value))]


def parse_definitions(tutorial: str, scheme: Scheme, file: str) -> dict[str, Definition]:
    """Each field's definition, from the section `## Definitions`, which must cover them all."""
    section = _sections(tutorial, "##")[1].get("definitions", ("", ""))[1]
    found = {}
    for key, (title, body) in _sections(section, "###")[1].items():
        own, parts = _sections(body, "####")
        values = {name: _definition(*part, {}) for name, part in parts.items()}
        found[key] = _definition(title, own, values)
    for declared in scheme.fields:
        if declared.name not in found:
            raise InputError(f"{file}: add `### {declared.name}` under `## Definitions`.")
        for value in _values(declared):
            if normalise(value) not in found[declared.name].values:
                raise InputError(f"{file}: add `#### {value}` under `### {declared.name}`.")
    return found


def _values(declared: Field) -> tuple[str, ...]:
    if isinstance(declared, Choice):
        return tuple(map(str, declared.levels))
    if isinstance(declared, Choices):
        return declared.options
    return declared.items if isinstance(declared, Scale) else ()


def _sections(text: str, marks: str) -> tuple[str, dict[str, tuple[str, str]]]:
    """The text before the first heading of this level, and each heading with its text."""
    lead, *rest = re.split(rf"^{marks} +(.+)$", text, flags=re.MULTILINE)
    pairs = zip(rest[::2], rest[1::2], strict=True)
    return lead, {normalise(title): (title.strip(), body) for title, body in pairs}


def _definition(title: str, body: str, values: Mapping[str, Definition]) -> Definition:
    bullet = re.compile(r"^[-*] +(example|near miss): *(.+)$", re.IGNORECASE | re.MULTILINE)
    given = {kind.casefold(): line.strip() for kind, line in bullet.findall(body)}
    text = bullet.sub("", body).strip()
    return Definition(title, text, given.get("example", ""), given.get("near miss", ""), values)
