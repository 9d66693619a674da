"""Whatever a model or its server sends gives a valid label or a named failure."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotate.llm.completions import MAX_REPLY, reply_in
from annotate.llm.model import json_object
from annotate.pretag.taggers.replies import read_reply, reply_schema
from guidelines.builtin import EMOTION, SCHEMES
from schemas.beliefs import BeliefChange, BeliefState, advance, raise_concern
from schemas.fields import BeliefList

COST = raise_concern(1, "Too dear.")
BEFORE = advance(BeliefState(), 1, BeliefChange(raised=[COST]).value())
FIELDS = [field for scheme in SCHEMES.values() for field in scheme.fields]
WORDS = ["", "N/A", "-1", "2", "Logical Appeal", COST.id, "\ud83d", "stop", "9" * 5000, "²"]
LEAVES = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(WORDS)
)


def values(keys):
    return st.recursive(
        LEAVES,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(keys), inner),
        max_leaves=8,
    )


@pytest.mark.parametrize("field", FIELDS, ids=lambda field: field.name)
@settings(max_examples=150)
@given(data=st.data())
def test_a_reply_gives_a_storable_value_or_a_complaint(field, data):
    value = values(EMOTION.items) | st.lists(st.sampled_from(WORDS), max_size=3)
    keys = reply_schema(field, BEFORE)["properties"]
    reply = data.draw(st.fixed_dictionaries(dict.fromkeys(keys, value)))
    text = data.draw(st.sampled_from(["{}", "Here: ```json\n{}\n```", "{} {{"]))
    try:
        stored = read_reply(field, json_object(text.format(json.dumps(reply))), BEFORE, 2)
    except ValueError:
        return
    json.dumps(stored, allow_nan=False, ensure_ascii=False).encode()
    if isinstance(field, BeliefList):
        still_open = {concern.id for concern in advance(BEFORE, 2, stored).concerns}
        assert COST.id in still_open or COST.id in reply["resolved"]
    else:
        assert field.parse(stored) == stored


@pytest.mark.parametrize(
    "text", ['{"a":' * 30_000, '{"a": "' + "x" * MAX_REPLY + '"}', "{ " * 90_000], ids=len
)
def test_a_reply_too_deep_or_too_long_is_invalid(text):
    with pytest.raises(ValueError, match="the reply is not"):
        json_object(text)


@given(message=values(["content", "refusal"]), finish=LEAVES, usage=values(["prompt_tokens"]))
def test_any_response_body_is_a_reply_or_none(message, finish, usage):
    choice = {"message": message, "finish_reason": finish}
    if reply := reply_in({"choices": [choice], "usage": usage}):
        assert all(isinstance(part, str) for part in (reply.text, reply.finish, reply.refusal))
        reply.text.encode()
