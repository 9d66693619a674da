"""The wording of a benchmark's questions: a scheme's own in questions.toml, or else a default."""

import re
from dataclasses import dataclass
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
    wordings: dict[str, dict[QuestionKind, Wording]] = {}
    for field in scheme.fields:
        worded = built_in.get(scheme.name, {}).get(field.name, {}) | own.get(field.name, {})
        meaning = guidelines.definitions(scheme)[field.name].text.partition("\n\n")[0]
        definition = f'"{field.name}" means: {meaning}' if meaning else ""
        wordings[field.name] = {}
        for kind, default in _defaults(field).items():
            if template := worded.get(kind):
                wordings[field.name][kind] = Wording(template)
            elif default and kind not in worded:
                wordings[field.name][kind] = Wording(default, definition)
    return wordings


def _defaults(field: Field) -> dict[QuestionKind, str | None]:
    """Return the default words of each kind of question that a field can have.

    A kind with None is asked only if the scheme words it.
    """
    label = f'"{field.name}"'
    fits = f"Which {label} fits {{speaker}} in the last turn?"
    will_fit = f"Which {label} will fit {{speaker}} in the next turn, which is not shown?"
    if field.per != "turn":
        whole = "{speaker} in this dialogue" if field.per == "speaker" else "this dialogue"
        verb = "scores highest for" if isinstance(field, Scale) else "fits"
        return {"value": f"Which {label} {verb} {whole}?"}
    match field:
        case Link():
            return {}
        case Choice() | Choices() if field.carries:
            return {
                "value": f"Which {label} holds for {{speaker}} after the last turn?",
                "next": None,
            }
        case Choice():
            # A place on an ordered scale is a state, and no move.
            return {"value": fits, "next": None if field.ordered else will_fit}
        case Choices():
            return {"value": fits, "next": will_fit}
        case Scale():
            return {"value": f"Which {label} scores highest for {{speaker}} in the last turn?"}
        case Sentence():
            return {"value": fits}
        case BeliefList():
            earlier = f'This {field.concern} came up earlier: "{{concern}}"'
            return {
                "value": f"Which of these {label} holds for {{speaker}} after the last turn?",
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
