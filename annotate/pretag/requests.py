"""The request that drafts one field of one turn."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from annotate.llm.protocol import Request
from annotate.pretag.replies import reply_schema
from annotate.pretag.shots import Shot, visible
from guidelines.loader import Guidelines
from schemas.beliefs import BeliefState
from schemas.dialogue import Dialogue, Utterance, Values
from schemas.fields import Field
from schemas.registry import get_scheme


def field_request(
    guidelines: Guidelines,
    dialogue: Dialogue,
    number: int,
    field: Field,
    values: Values,
    states: Mapping[int, BeliefState],
    shots: Sequence[Shot] = (),
) -> Request:
    """Its template gets only what the call may see: no later turn, and no unrelated value."""
    scheme, turn = get_scheme(dialogue.scheme), dialogue.turn(number)
    before = states[number - 1] if field is scheme.carried else BeliefState()
    follows_beliefs = scheme.carried is not None and scheme.carried.name in field.after
    schema = reply_schema(field, before)
    system, user = guidelines.prompt(
        scheme,
        field.name,
        background=one_line(dialogue.background),
        history=lines(turn.history),
        exchange=lines(visible(field, turn)),
        strategy=turn.reply.strategy if scheme.context_strategy else (),
        open_concerns=before.concerns,
        beliefs_in_force=states[number].in_force if follows_beliefs else (),
        drafted={name: one_line(scheme.field(name).describe(values[name])) for name in field.after},
        shots=[{"exchange": lines(shot.exchange), "label": one_line(shot.label)} for shot in shots],
        reply_schema=json.dumps(schema, separators=(",", ":")),
    )
    return Request(messages(system, user), schema)


def messages(system: str, user: str) -> tuple[dict[str, str], ...]:
    return {"role": "system", "content": system}, {"role": "user", "content": user}


def one_line(text: str) -> str:
    """So that a message cannot pose as another speaker, or as our own words."""
    return " ".join(text.split())


def lines(utterances: Iterable[Utterance]) -> list[dict[str, Any]]:
    return [{"speaker": u.speaker, "text": one_line(u.text)} for u in utterances]
