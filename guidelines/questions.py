"""The wording of a benchmark's questions: a scheme's own in questions.toml, or else a default."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal, assert_never

from pydantic import RootModel

from guidelines.loader import Guidelines
from guidelines.toml_models import read_model
from schemas.errors import InputError
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.scheme import Scheme

QuestionKind = Literal["value", "open", "next"]
"""What a question asks for: a turn's value, whether a concern is still open, or the next move."""

_BUILT_IN = "built_in_questions.toml"
"""The built-in schemes' wording. It is outside their folders, which workspaces keep by version."""
_PLACEHOLDER = re.compile(r"\{(\w*)\}")
_ByField = dict[str, dict[QuestionKind, str | Literal[False]]]


@dataclass(frozen=True)
class Wording:
    """The words of one kind of question about one field."""

    template: str
    """The question, with `{speaker}` and `{concern}` where those are filled in."""
    definition: str = ""
    """The field's definition, which follows a question that the scheme did not word itself."""

    def fill(self, speaker: str, concern: str = "") -> str:
        """Return the question about that speaker. Braces in what is filled in stay as they are."""
        given = {"speaker": speaker, "concern": concern}
        asked = _PLACEHOLDER.sub(lambda found: given.get(found[1], found[0]), self.template)
        return f"{asked}\n{self.definition}".strip()


def load_wordings(guidelines: Guidelines, scheme: Scheme) -> dict[str, dict[QuestionKind, Wording]]:
    """Return, for each field, the wording of each kind of question that is asked about it.

    Raise InputError if the scheme's questions.toml has a fault.
    """
    built_in = read_model(guidelines, _BUILT_IN, RootModel[dict[str, _ByField]]).root
    own = _own_wording(guidelines, scheme)
    meanings = {
        name: one.text.partition("\n\n")[0] for name, one in guidelines.definitions(scheme).items()
    }
    wordings: dict[str, dict[QuestionKind, Wording]] = {}
    for field in scheme.fields:
        worded = built_in.get(scheme.name, {}).get(field.name, {}) | own.get(field.name, {})
        definition = _definition(scheme, field, meanings)
        wordings[field.name] = {}
        for kind, default in _defaults(field).items():
            if template := worded.get(kind):
                wordings[field.name][kind] = Wording(template)
            elif default and kind not in worded:
                wordings[field.name][kind] = Wording(default, definition)
    return wordings


def _definition(scheme: Scheme, field: Field, meanings: Mapping[str, str]) -> str:
    """Return the lines that define a field below a default question.

    The meaning of an item, such as a place in a ranking, starts with that of its whole field. So
    the sentences with which all items start define the field, and the rest define the item.
    """
    lines = [(field.name, meanings[field.name])]
    if whole := _whole(field):
        items = [_sentences(meanings[one.name]) for one in scheme.fields if _whole(one) == whole]
        shared = len([*takewhile(lambda own: len(set(own)) == 1, zip(*items, strict=False))])
        said = _sentences(meanings[field.name])
        lines = [(whole, " ".join(said[:shared])), (_item(field), " ".join(said[shared:]))]
    return "\n".join(f'"{name}" means: {meaning}' for name, meaning in lines if meaning)


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+", text)


def _whole(field: Field) -> str:
    """Return the name of the declared field of which this is one item, or "" if it is none."""
    return field.part_of if isinstance(field, Choice) else ""


def _item(field: Field) -> str:
    return field.name.removeprefix(f"{_whole(field)}.")


def _defaults(field: Field) -> dict[QuestionKind, str | None]:
    """Return the default words of each kind of question that a field can have.

    A kind with None is asked only if the scheme words it.
    """
    label = f'the label "{field.name}"'
    if _whole(field):
        label = f'the item "{_item(field)}" of the label "{_whole(field)}"'
    verb = "scores highest for" if isinstance(field, Scale) else "fits"
    which = f"For {label}, which option"
    if field.per != "turn":
        whole = "{speaker} in this dialogue" if field.per == "speaker" else "this dialogue"
        return {"value": f"{which} {verb} {whole}?"}
    value = f"{which} {verb} {{speaker}} {'after' if field.carries else 'in'} the last turn?"
    match field:
        case Link():
            return {}
        case Choice() | Choices():
            # A value that carries, or a place on an ordered scale, is a state and no move.
            ordered = isinstance(field, Choice) and (field.ordered or field.ordered_but_for_none)
            next_move = f"{which} will fit {{speaker}} in the next turn, which is not shown?"
            return {"value": value, "next": None if field.carries or ordered else next_move}
        case Scale() | Sentence():
            return {"value": value}
        case BeliefList():
            earlier = f'This {field.concern} came up earlier: "{{concern}}"'
            return {
                "value": f"{which} holds for {{speaker}} after the last turn?",
                "open": f"{earlier} Is it still open after the last turn?",
            }
        case _:
            assert_never(field)


def _own_wording(guidelines: Guidelines, scheme: Scheme) -> _ByField:
    """Read and check a scheme's questions.toml. The result is empty if it has none."""
    name = f"{scheme.name}/questions.toml"
    if not guidelines.has(name):
        return {}
    path, fields = guidelines.path(name), {field.name: field for field in scheme.fields}
    own = read_model(guidelines, name, RootModel[_ByField]).root
    for field, worded in own.items():
        if field not in fields:
            raise InputError(f"{path}: there is no field {field!r}. Choose {', '.join(fields)}.")
        kinds = _defaults(fields[field])
        for kind, template in worded.items():
            if kind not in kinds:
                raise InputError(
                    f"{path}: {field}.{kind}: this field has no such question. "
                    f"Choose {' or '.join(kinds)}."
                )
            if template is not False and (fault := _fault(kind, template)):
                raise InputError(f"{path}: {field}.{kind}: {fault}")
    return own


def _fault(kind: QuestionKind, template: str) -> str | None:
    """Return what is wrong with a question's words and how to mend it, or None."""
    used = set(_PLACEHOLDER.findall(template))
    known = {"speaker", "concern"} if kind == "open" else {"speaker"}
    if not template.strip():
        return "it is empty. Write the question, or false to leave it out."
    if unknown := sorted(used - known):
        choices = " or ".join(f"{{{name}}}" for name in sorted(known))
        return f"{{{unknown[0]}}} cannot be filled in. Use {choices}."
    if kind == "open" and "concern" not in used:
        return "it does not say which concern is meant. Add {concern}."
    return None
