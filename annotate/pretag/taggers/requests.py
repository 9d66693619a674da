"""The requests that draft a turn's fields, and which fields share one."""

import json
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from annotate.llm.protocol import Request
from annotate.pretag.taggers.replies import BELIEF_KEYS, joint_schema
from annotate.pretag.taggers.shots import Shot, beliefs_in_words, visible
from annotate.privacy.speakers import with_numbered_speakers
from guidelines.definitions import Definition
from guidelines.loader import ADDITIONS_TEMPLATE, SHARED_TEMPLATE, Guidelines
from schemas.beliefs import Belief, BeliefState, BeliefStates
from schemas.dialogue import Dialogue, Turn, Utterance, Values
from schemas.fields import (
    BeliefList,
    Choice,
    Choices,
    Field,
    Link,
    Option,
    Sentence,
    sees_later_turns,
)
from schemas.rankings import ranked_items, tied_items
from schemas.scheme import Scheme

WINDOW = 100
"""How many earlier messages a prompt shows by default. No built-in corpus has longer dialogues."""


class DialogueRequests:
    """Builds the requests that draft one dialogue.

    A template gets only what the model may see: no speaker's real name, no unrelated value, and no
    later turn unless the field is about those too.
    Of the earlier messages it gets the last `window`, or all if that is None.
    """

    def __init__(
        self, guidelines: Guidelines, dialogue: Dialogue, window: int | None = WINDOW
    ) -> None:
        self._guidelines, self._window = guidelines, window
        self._dialogue = with_numbered_speakers(dialogue)
        self._scheme = guidelines.schemes[dialogue.scheme]

    def request(
        self,
        number: int,
        fields: Sequence[Field],
        values: Values,
        states: Mapping[int, BeliefStates],
        shots: Sequence[Shot] = (),
        held: Values | None = None,
    ) -> Request:
        """Return the request for one field of turn `number`, or for a group that shares one.

        `held` has the speaker's values before this turn, for those of the fields that carry.
        """
        scheme, turn = self._scheme, self._dialogue.turn(number)
        named = scheme.unit == "message"
        beliefs = belief_field_in(fields)
        before = states[number - 1][beliefs.name] if beliefs else BeliefState()
        after = list(dict.fromkeys(name for field in fields for name in field.after))
        drafted = {name: scheme.field(name).describe(values[name]) for name in after}
        in_force: tuple[Belief, ...] = ()
        for followed in (field for field in scheme.belief_fields if field.name in after):
            if followed is scheme.carried:
                whose = f"{followed.name}: " if scheme.belief_fields[1:] else ""
                own = states[number][followed.name].in_force
                in_force = tuple(replace(one, text=whose + one.text) for one in own)
            else:
                drafted[followed.name] = beliefs_in_words(followed, states[number][followed.name])
        fields = [_as_asked(scheme, field) for field in fields]
        schema = joint_schema(fields, before, held or {})
        start, whole = len(turn.history), fields[0].per != "turn"
        history = turn.history if whole else last_of(turn.history, self._window)
        context = {
            "scheme": scheme,
            "background": one_line(self._dialogue.background),
            "history": self._lines(fields, history, start - len(history)),
            "exchange": self._lines(fields, visible(fields[0], turn), start),
            "strategy": turn.reply.strategy if scheme.context_strategy else (),
            "open_concerns": before.concerns,
            "positive_before": before.positive,
            "beliefs_in_force": in_force,
            "drafted": {name: one_line(text) for name, text in drafted.items()},
            "shots": [
                {"exchange": lines(shot.exchange, named=named), "label": one_line(shot.label)}
                for shot in shots
            ],
            "reply_schema": json.dumps(schema, separators=(",", ":")),
        }
        prompts = [self._guidelines.prompt(scheme, f.name, field=f, **context) for f in fields]
        prompt = prompts[0]
        if len(fields) > 1:
            tasks = [system for system, _ in prompts]
            prompt = self._guidelines.render(
                scheme, SHARED_TEMPLATE, fields=fields, tasks=tasks, beliefs=beliefs, **context
            )
        if any(field.later_keys or sees_later_turns(field) for field in fields):
            added = self._additions(turn, fields, held or {}, context["exchange"])
            prompt = f"{prompt[0]}\n\n{added[0]}".strip(), f"{prompt[1]}\n\n{added[1]}".strip()
        quoted = tuple(dict.fromkeys(shot.dialogue for shot in shots))
        return Request(messages(*prompt), schema, quotes=quoted)

    def _additions(
        self, turn: Turn, fields: Sequence[Field], held: Values, exchange: object
    ) -> tuple[str, str]:
        """Return what keys such as `carries` and `per` add to the system and user messages."""
        end = len(turn.history) + len(turn.said)
        later = self._dialogue.utterances[end:] if sees_later_turns(fields[0]) else ()
        if fields[0].per == "turn":
            later = later[: self._window]
        return self._guidelines.render(
            self._scheme,
            ADDITIONS_TEMPLATE,
            scheme=self._scheme,
            fields=fields,
            exchange=exchange,
            later=self._lines(fields, later, end),
            held={name: self._scheme.field(name).describe(value) for name, value in held.items()},
            rankings={item.part_of: item.distinct for item in ranked_items(fields)},
            may_be_none=[f.name for f in fields if f.optional and isinstance(f, Choice | Sentence)],
        )

    def _lines(
        self, fields: Sequence[Field], said: Sequence[Utterance], start: int
    ) -> list[dict[str, Any]]:
        """Return the messages from position `start` on. For links, each names its turn."""
        found = lines(said, named=self._scheme.unit == "message")
        if not any(isinstance(field, Link) for field in fields):
            return found
        length = 1 if self._scheme.unit == "message" else 2
        for position, line in enumerate(found, start):
            number = (position - self._dialogue.lead_in) // length + 1
            if 1 <= number <= len(self._dialogue.turns):
                line["speaker"] = f"Turn {number}, {line['speaker']}"
        return found


def request_groups(
    guidelines: Guidelines, scheme: Scheme, fields: Iterable[Field]
) -> list[list[Field]]:
    """Divide a turn's fields into groups, each of which is drafted by one request.

    Fields share a request if they have default prompts, see the same messages, and have equally
    long chains of fields before them, so that none of them waits for another. A reply has room for
    one field of beliefs.
    """
    depths: dict[str, int] = {}
    for field in scheme.fields:
        depths[field.name] = 1 + max((depths[name] for name in field.after), default=0)
    groups: dict[Hashable, list[Field]] = {}
    for field in fields:
        shares = (
            guidelines.has_default_prompt(scheme, field)
            and not derivation(guidelines, scheme, field)
            and field.name not in BELIEF_KEYS
        )
        alone = tied_items(scheme.fields, field)[0].name  # A ranking is always asked for whole.
        sees: tuple[object, ...] = field.about, field.per, sees_later_turns(field)
        sees += (field.speaker,) if field.per == "speaker" and scheme.unit == "exchange" else ()
        key = (sees, depths[field.name]) if shares else alone
        if isinstance(field, BeliefList) and belief_field_in(groups.get(key, ())):
            key = alone
        groups.setdefault(key, []).append(field)
    return list(groups.values())


def belief_field_in(group: Iterable[Field]) -> BeliefList | None:
    """Return the field of beliefs among those that share a request, if there is one."""
    return next((field for field in group if isinstance(field, BeliefList)), None)


def last_of(history: Sequence[Utterance], window: int | None) -> Sequence[Utterance]:
    """Return the last `window` messages of a history, or all of them if `window` is None."""
    return history if window is None else history[max(len(history) - window, 0) :]


def _as_asked(scheme: Scheme, field: Field) -> Field:
    """Return a field as a model is asked for it, which may be stricter than it is for people."""
    if scheme.rules and scheme.rules.always_chooses and isinstance(field, Choices):
        # These guidelines ask for one or more, and their stored replies are keyed by this schema.
        return replace(field, allow_none=False)
    return field


def derivation(
    guidelines: Guidelines, scheme: Scheme, field: Field
) -> Callable[[BeliefState], Option] | None:
    """Return the rule that computes this field from the beliefs, or None if a model must be asked.

    There is no rule once a user has given the field a prompt or a definition of their own.
    """
    rule = scheme.rules.derives.get(field.name) if scheme.rules else None
    if rule is None or guidelines.has(f"{scheme.name}/prompts/{field.name}.j2"):
        return None
    if scheme.ruled_beliefs is None or scheme.ruled_beliefs.name not in field.after:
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
