"""Hiding the words of a discarded dialogue, whose labels are exported for agreement."""

from dataclasses import replace
from typing import Any, assert_never

from schemas.beliefs import BeliefChange
from schemas.dialogue import Dialogue, Utterance, Values
from schemas.fields import NO_VALUE, BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.hashing import digest
from schemas.labels import Label
from schemas.ledger import wording
from schemas.scheme import Scheme
from schemas.versions import Versions


def withheld(dialogue: Dialogue) -> Dialogue:
    """Return a copy of a dialogue with a placeholder for every message, and no background.

    The placeholder is made from the id, so that no two such copies look like duplicates.
    """
    text = f"[withheld {digest(dialogue.id)}]"
    said = [Utterance(speaker=one.speaker, text=text) for one in dialogue.utterances]
    return dialogue.replace(utterances=said, background="", meta={})


class Withholding:
    """A function that replaces the free texts in a dialogue's labels by numbered placeholders.

    Equal texts get the same number, so that agreement can still be computed.
    """

    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self._numbers: dict[str, int] = {}

    def __call__(self, label: Label) -> Label:
        return replace(
            label,
            values=self._values(self._versions.newest, label.values),
            stored=self._values(self._versions.all[label.version - 1], label.stored),
        )

    def _values(self, scheme: Scheme, values: Values) -> Values:
        given = (field for field in scheme.fields if values.get(field.name) is not None)
        return values | {field.name: self._value(field, values[field.name]) for field in given}

    def _value(self, field: Field, value: Any) -> Any:
        match field:
            case Sentence():
                return value if field.optional and value == NO_VALUE else self._text(value)
            case BeliefList():
                change = BeliefChange.model_validate(value).value()
                for belief in (*change["raised"], *(change["snapshot"] or ())):
                    belief["text"] = self._text(belief["text"])
                return change | {"positive": list(map(self._text, change["positive"]))}
            case Link():
                return [link | {"quote": None} for link in value]
            case Choice() | Choices() | Scale():
                return value
            case _:
                assert_never(field)

    def _text(self, text: str) -> str:
        return f"[withheld {self._numbers.setdefault(wording(text), len(self._numbers) + 1)}]"
