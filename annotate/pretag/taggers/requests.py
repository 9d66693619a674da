"""The request that drafts one field of one turn."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from annotate.llm.protocol import Request
from annotate.pretag.taggers.replies import reply_schema
from annotate.pretag.taggers.shots import Shot, visible
from annotate.privacy.speakers import with_numbered_speakers
from guidelines.definitions import Definition
from guidelines.loader import Guidelines
from schemas.beliefs import BeliefState
from schemas.dialogue import Dialogue, Utterance, Values
from schemas.fields import Choices, Field, Option
from schemas.scheme import Scheme


def field_request(
    guidelines: Guidelines,
    dialogue: Dialogue,
    number: int,
    field: Field,
    values: Values,
    states: Mapping[int, BeliefState],
    shots: Sequence[Shot] = (),
) -> Request:
    """Return the request that asks a model for one field of turn `number`.

    The prompt's template gets only what the model may see: no later turn, and no unrelated value.
    """
    dialogue = with_numbered_speakers(dialogue)
    scheme, turn = guidelines.schemes[dialogue.scheme], dialogue.turn(number)
    carried = scheme.carried.name if scheme.carried else None
    before = states[number - 1] if field.name == carried else BeliefState()
    if scheme.rules and scheme.rules.always_chooses and isinstance(field, Choices):
        # These guidelines ask for one or more, and their stored replies are keyed by this schema.
        field = replace(field, allow_none=False)
    schema, named = reply_schema(field, before), scheme.unit == "message"
    system, user = guidelines.prompt(
        scheme,
        field.name,
        scheme=scheme,
        field=field,
        background=one_line(dialogue.background),
        history=lines(turn.history, named=named),
        exchange=lines(visible(field, turn), named=named),
        strategy=turn.reply.strategy if scheme.context_strategy else (),
        open_concerns=before.concerns,
        positive_before=before.positive,
        beliefs_in_force=states[number].in_force if carried in field.after else (),
        drafted={name: one_line(scheme.field(name).describe(values[name])) for name in field.after},
        shots=[
            {"exchange": lines(shot.exchange, named=named), "label": one_line(shot.label)}
            for shot in shots
        ],
        reply_schema=json.dumps(schema, separators=(",", ":")),
    )
    quoted = tuple(dict.fromkeys(shot.dialogue for shot in shots))
    return Request(messages(system, user), schema, quotes=quoted)


def derivation(
    guidelines: Guidelines, scheme: Scheme, field: Field
) -> Callable[[BeliefState], Option] | None:
    """Return the rule that computes this field from the beliefs, or None if a model must be asked.

    There is no rule once a user has given the field a prompt or a definition of their own.
    """
    rule = scheme.rules.derives.get(field.name) if scheme.rules else None
    if rule is None or guidelines.has(f"{scheme.name}/prompts/{field.name}.j2"):
        return None
    if scheme.carried is None or scheme.carried.name not in field.after:
        return None
    defined = guidelines.definitions(scheme)[field.name]
    return rule if defined in _as_shipped(field.name) else None


@cache
def _as_shipped(name: str) -> list[Definition]:
    """Return the definitions that the built-in schemes give to a field called `name`."""
    shipped = Guidelines()
    return [d[name] for d in map(shipped.definitions, shipped.schemes.values()) if name in d]


def messages(system: str, user: str) -> tuple[dict[str, str], ...]:
    return {"role": "system", "content": system}, {"role": "user", "content": user}


def one_line(text: str) -> str:
    """Return `text` on one line, so that in a prompt it cannot pose as another speaker's line."""
    return " ".join(text.split())


def lines(utterances: Iterable[Utterance], *, named: bool = False) -> list[dict[str, Any]]:
    """Return each utterance as a dict of its speaker and its text, for a prompt's template.

    `named` puts the speaker's name before the role, which several speakers may share.
    """
    return [
        {
            "speaker": f"{one_line(u.name)} ({u.speaker})" if named and u.name else u.speaker,
            "text": one_line(u.text),
        }
        for u in utterances
    ]
