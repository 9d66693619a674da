"""The definitions of a scheme's fields and options, as a card gives them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from exports.contents import Contents
from guidelines.definitions import Definition, declared_definitions, parse_definitions
from schemas.errors import InputError
from schemas.fields import Choice, Field
from schemas.published import scheme_folder
from schemas.scheme import Scheme


@dataclass(frozen=True)
class DefinedField:
    """What one field and its options mean, without the examples that annotators also read."""

    name: str
    text: str
    options: list[tuple[str, str]]
    """The name and definition of each option that has one. For free text these are its terms."""


def defined_fields(
    fields: list[Field], definitions: Mapping[str, Definition]
) -> list[DefinedField]:
    """Return the fields of which anything is defined, in order.

    The items of a ranking share their options, so only the last item lists them.
    """
    found = []
    for field, following in zip_longest(fields, fields[1:]):
        defined = definitions[field.name]
        if _whole(field) and _whole(field) == _whole(following):
            options = []
        elif field.names:
            options = [(str(name), defined.of(name).text) for name in field.names]
        else:
            options = [(term.title, term.text) for term in defined.values.values()]
        options = [(name, text) for name, text in options if text]
        if defined.text or options:
            found.append(DefinedField(field.name, defined.text, options))
    return found


def _whole(field: Field | None) -> str:
    return field.part_of if isinstance(field, Choice) else ""


def published_definitions(folder: Path, contents: Contents) -> list[DefinedField]:
    """Return a scheme's definitions from the guidelines that a dataset's folder holds.

    So the card quotes nothing that the dataset does not publish anyway. A tutorial of the lead's
    own, if annotators followed it, comes before that of the scheme's newest version.
    """
    scheme = contents.scheme
    followed = [contents.tutorials.get(one, "") for one in sorted(contents.guideline_versions)]
    newest = f"{scheme_folder(scheme.name, scheme.version)}/tutorial.md"
    tutorials = [folder / path for path in (*followed, newest)]
    return defined_fields(list(scheme.fields), _first_that_fits(tutorials, scheme))


def _first_that_fits(tutorials: list[Path], scheme: Scheme) -> dict[str, Definition]:
    for path in filter(Path.is_file, tutorials):
        with suppress(InputError):  # It was written for an earlier version's fields.
            return parse_definitions(path.read_text(encoding="utf-8"), scheme, path.name)
    return declared_definitions(scheme)
