"""The definitions in a tutorial: the one text that prompts, screens and people all read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from schemas.errors import InputError
from schemas.fields import NO_VALUE, Choice, Field, Option, option_key
from schemas.scheme import Scheme


@dataclass(frozen=True)
class Definition:
    """The tutorial's explanation of a field or of one of its options, with an example.

    A field is a `###` heading, and each of its options a `####` heading.
    """

    title: str
    text: str
    example: str = ""
    near_miss: str = ""
    values: Mapping[str, "Definition"] = field(default_factory=dict)

    @cached_property
    def in_full(self) -> str:
        """The definition as a prompt shows it, with its example, its near miss and its options."""
        given = {"": self.text, "Example: ": self.example, "Near miss: ": self.near_miss}
        own = "\n".join(caption + text for caption, text in given.items() if text)
        values = (f"{v.title}: {v.in_full}" if v.in_full else v.title for v in self.values.values())
        return "\n\n".join([own, *values]).strip()

    @property
    def first_sentence(self) -> str:
        """The sentence that says what is meant, without the advice to annotators that follows."""
        return re.split(r"(?<=[.!?])\s+(?=[A-Z\"])", self.text, maxsplit=1)[0]

    def of(self, value: object) -> "Definition":
        """Return the definition of one option, ignoring letter case, or an empty one if it has
        none.
        """
        return self.values.get(option_key(value)) or Definition(str(value), "")


def parse_definitions(tutorial: str, scheme: Scheme, file: str) -> dict[str, Definition]:
    """Return each field's definition from a tutorial's section `## Definitions`.

    Raise InputError, naming `file`, if a field or an option of the scheme has no heading there.
    """
    section = _sections(tutorial, "##")[1].get("definitions", ("", ""))[1]
    found = {}
    for key, (title, body) in _sections(section, "###")[1].items():
        own, parts = _sections(body, "####")
        values = {name: _definition(*part, {}) for name, part in parts.items()}
        found[key] = _definition(title, own, values)
    wholes = set()
    for declared in scheme.fields:
        heading = option_key(declared.name)
        if isinstance(declared, Choice) and declared.part_of and heading not in found:
            wholes.add(heading := declared.part_of)
        if heading not in found:
            raise InputError(f"{file}: add `### {heading}` under `## Definitions`.")
        for value in declared.names:
            if option_key(value) not in found[heading].values and not _is_no_value(declared, value):
                raise InputError(f"{file}: add `#### {value}` under `### {heading}`.")
        if heading in wholes:  # One heading serves all the items of a choice.
            text = f"{found[heading].text} {declared.definition}".strip()
            found[declared.name] = replace(found[heading], title=declared.name, text=text)
        elif heading != declared.name:
            found[declared.name] = found.pop(heading)
    return {name: defined for name, defined in found.items() if name not in wholes}


def _is_no_value(declared: Field, value: Option) -> bool:
    return declared.optional and value == NO_VALUE


def undeclared(definitions: Mapping[str, Definition], scheme: Scheme) -> list[str]:
    """Return the tutorial's headings that define a field or an option which the scheme lacks."""
    names = {declared.name: set(map(option_key, declared.names)) for declared in scheme.fields}
    found = []
    for name, defined in definitions.items():
        if name not in names:
            found.append(f"`### {defined.title}`")
        elif names[name]:  # A field with no options may have any subheading.
            extra = [value.title for key, value in defined.values.items() if key not in names[name]]
            found += [f"`#### {title}` under `### {defined.title}`" for title in extra]
    return found


def declared_definitions(scheme: Scheme) -> dict[str, Definition]:
    """Return each field's definition as scheme.toml gives it, for a scheme with no tutorial."""
    return {
        declared.name: Definition(
            declared.name,
            declared.definition,
            values={
                option_key(name): Definition(str(name), declared.definitions.get(name, ""))
                for name in declared.names
            },
        )
        for declared in scheme.fields
    }


def write_tutorial(scheme: Scheme) -> str:
    """Return a tutorial in Markdown that is generated from the scheme's declaration alone."""
    turn = "one message"
    if scheme.unit == "exchange":
        turn = "one exchange: the {} speaks and the {} replies".format(*scheme.roles)
    parts = [f"# Labelling {scheme.name} dialogues", f"A turn is {turn}.", "## Definitions"]
    for defined in declared_definitions(scheme).values():
        parts += [f"### {defined.title}", defined.text]
        for value in defined.values.values():
            parts += [f"#### {value.title}", value.text]
    return "\n\n".join(filter(None, parts)) + "\n"


def _sections(text: str, marks: str) -> tuple[str, dict[str, tuple[str, str]]]:
    """Split Markdown at the headings with these `marks`, into the text before them and the
    sections.
    """
    lead, *rest = re.split(rf"^{marks} +(.+)$", text, flags=re.MULTILINE)
    pairs = zip(rest[::2], rest[1::2], strict=True)
    return lead, {option_key(title): (title.strip(), body) for title, body in pairs}


def _definition(title: str, body: str, values: Mapping[str, Definition]) -> Definition:
    bullet = re.compile(r"^[-*] +(example|near miss): *(.+)$", re.IGNORECASE | re.MULTILINE)
    given = {kind.casefold(): line.strip() for kind, line in bullet.findall(body)}
    text = bullet.sub("", body).strip()
    return Definition(title, text, given.get("example", ""), given.get("near miss", ""), values)
