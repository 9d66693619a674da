"""The JSON schema that a model's reply for a field must fit, and reading such a reply."""

from collections.abc import Collection, Sequence
from typing import Any, assert_never

from annotate.input.files import as_text
from schemas.beliefs import BeliefState, BeliefStates, change_from
from schemas.fields import (
    SAME,
    BeliefList,
    Choice,
    Choices,
    Field,
    Link,
    Option,
    Scale,
    Sentence,
    is_placeholder,
    option_key,
)

# These bounds are far above a good answer. They stop a small model that would loop for ever.
_TEXT = {"type": "string", "minLength": 1, "maxLength": 600}
_TEXTS = {"type": "array", "items": _TEXT, "maxItems": 6}
BELIEF_KEYS = ("resolved", "positive", "new_concerns")
"""The keys of a reply about beliefs. A field with one of these names cannot share its request."""


def joint_schema(
    fields: Sequence[Field], before: BeliefState, held: Collection[str] = ()
) -> dict[str, Any]:
    """Return the JSON schema of one reply that holds the keys of all these fields' replies.

    The fields that are `held` have a value from before, and may be answered with SAME.
    """
    each = (reply_schema(field, before)["properties"] for field in fields)
    keys = {key: value for own in each for key, value in own.items()}
    return _object(keys | {name: {"anyOf": [keys[name], _one_of([SAME])]} for name in held})


def reply_schema(field: Field, before: BeliefState) -> dict[str, Any]:
    """Return the JSON schema of a model's reply for this field, valid in OpenAI's strict mode.

    For a belief list, only the concerns that are open in `before` can be named as resolved.
    """
    value: dict[str, Any]
    match field:
        case BeliefList():
            ids = [concern.id for concern in before.concerns]
            resolved = {"resolved": _names(ids)} if ids else {}
            return _object(resolved | dict.fromkeys(_text_keys(field), _TEXTS))
        case Choice():
            value = _one_of(field.options if field.numeric else list(map(str, field.options)))
        case Choices():
            value = _names(list(field.options)) | ({} if field.allow_none else {"minItems": 1})
        case Scale():
            value = _object({item: _one_of(field.levels) for item in field.items})
        case Sentence():
            value = _TEXT | {"maxLength": max(600, 15 * field.max_words)}
        case Link():
            parts: dict[str, Any] = {"turn": {"type": "integer"}}
            parts |= {"type": _one_of(field.types)} if field.types else {}
            parts |= {"quote": {"anyOf": [_TEXT, {"type": "null"}]}} if field.quote else {}
            value = {"type": "array", "items": _object(parts), "maxItems": 20}
            value |= {} if field.optional else {"minItems": 1}
        case _:
            assert_never(field)
    return _object({field.name: value})


def read_reply(
    field: Field, reply: dict[str, Any], before: BeliefState, turn: int, held: Any = None
) -> Any:
    """Return the field's value from a model's JSON reply, or raise ValueError saying what is
    wrong.

    `held` is the speaker's value before this turn, if the field carries.
    """
    if isinstance(field, BeliefList):
        resolved = _texts(reply, "resolved") if "resolved" in reply else []
        if unknown := set(resolved) - {concern.id for concern in before.concerns}:
            raise ValueError(f"{min(unknown)!r:.80} is not the id of an open concern")
        texts = {
            key: [text for text in _texts(reply, key) if not is_placeholder(text)]
            for key in _text_keys(field)
        }
        positive, raised = texts.get("positive", ()), texts["new_concerns"]
        return change_from(before, turn, positive, raised, resolved).value()
    if field.name not in reply:
        raise ValueError(f"the key {field.name!r} is missing")
    raw = reply[field.name]
    if held is not None and isinstance(raw, str) and option_key(raw) == SAME:
        return held
    value = field.parse(as_text(raw) if isinstance(raw, str) else raw)
    if isinstance(value, dict) and (missing := [k for k, v in value.items() if v is None]):
        raise ValueError(f"there is no score for {', '.join(missing)}")
    return value


def write_reply(field: Field, value: Any, states: BeliefStates, turn: int) -> dict[str, Any] | None:
    """Return the JSON reply that a model would give for this value, or None if no reply can.

    `states` holds the beliefs after the turn.
    """
    if value is None or (isinstance(field, Scale) and None in value.values()):
        return None
    if isinstance(field, Link):
        asked = ["turn", *(["type"] if field.types else []), *(["quote"] if field.quote else [])]
        return {field.name: [{key: link[key] for key in asked} for link in value]}
    if not isinstance(field, BeliefList):
        return {field.name: value}
    state = states[field.name]
    if any(belief.polarity is None for belief in state.in_force):
        return None
    was_open = state.resolved or any(concern.since_turn < turn for concern in state.concerns)
    texts = {
        "positive": [belief.text for belief in state.positive],
        "new_concerns": [c.text for c in state.concerns if c.since_turn == turn],
    }
    resolved = {"resolved": [concern.id for concern in state.resolved]} if was_open else {}
    return resolved | {key: texts[key] for key in _text_keys(field)}


def _text_keys(field: BeliefList) -> tuple[str, ...]:
    return ("positive", "new_concerns") if field.positive else ("new_concerns",)


def _texts(reply: dict[str, Any], key: str) -> list[str]:
    texts = reply.get(key)
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise ValueError(f"{key!r} must be a list of strings")
    return [as_text(text) for text in texts]


def _one_of(options: Sequence[Option]) -> dict[str, Any]:
    return {"type": "integer" if isinstance(options[0], int) else "string", "enum": list(options)}


def _names(names: list[Any]) -> dict[str, Any]:
    return {"type": "array", "items": {"type": "string", "enum": names}, "maxItems": len(names)}


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
