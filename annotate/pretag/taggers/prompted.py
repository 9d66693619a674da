"""Drafting with a language model: a call for each field or group of fields, in order."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any

from annotate.llm.model import Model
from annotate.llm.protocol import CallFailedError, QueuedError
from annotate.pretag.taggers.drafts import Draft, Failure
from annotate.pretag.taggers.replies import read_reply
from annotate.pretag.taggers.requests import (
    WINDOW,
    DialogueRequests,
    belief_field_in,
    derivation,
    request_groups,
)
from annotate.pretag.taggers.shots import Shots
from guidelines.loader import Guidelines
from schemas.beliefs import BeliefState, advance
from schemas.carrying import held_before
from schemas.dialogue import Dialogue, Values, ValuesByTurn
from schemas.fields import Field
from schemas.scheme import Scheme


@dataclass
class _Job:
    """The state of drafting one dialogue: its drafts so far, its beliefs and its running calls."""

    scheme: Scheme
    dialogue: Dialogue
    requests: DialogueRequests
    drafts: dict[int, Draft]
    slots: asyncio.Semaphore
    """Limits this dialogue's calls under way, so that a long one does not crowd out the others."""
    previous: dict[str, dict[int, int]]
    """For each field that carries over, by turn, the turn from which it carries, or 0."""
    states: dict[int, dict[str, BeliefState]]
    """The beliefs after each turn from 0, by field, as far as they are drafted."""
    calls: dict[tuple[int, str], "asyncio.Task[None]"] = field(default_factory=dict)

    def carried_from(self, number: int, group: list[Field]) -> list[tuple[int, str]]:
        """Return the turn and name of each earlier value on which those fields build."""
        chains = ((self.previous.get(one.name, {}).get(number), one.name) for one in group)
        return [(turn, name) for turn, name in chains if turn]


@dataclass(frozen=True)
class PromptedTagger:
    """Drafts a dialogue's labels by asking a language model for the fields of each turn."""

    model: Model
    guidelines: Guidelines
    shots: Shots
    max_tokens: int
    window: int | None = WINDOW
    """How many earlier messages a prompt shows, or None for all."""
    shares_requests: bool = True
    """Whether independent fields with default prompts are asked for in one request."""

    async def tag(
        self,
        dialogue: Dialogue,
        turns: Collection[int],
        known: ValuesByTurn,
        turn_done: Callable[[], None] | None = None,
    ) -> list[Draft]:
        """Return drafts of `turns`, asking the model only for values that are not in `known`.

        Calls that do not depend on each other run at once. Where values carry over, those of the
        turns before a wanted one are drafted too, and come back as incomplete drafts.
        """
        scheme, last = self.guidelines.schemes[dialogue.scheme], max(turns, default=0)
        previous = _previous_turns(scheme, dialogue)
        fields = {
            turn.number: _with_needs(
                scheme,
                [f for f in scheme.fields_at(turn) if turn.number in turns or f.name in previous],
            )
            for turn in scheme.turns(dialogue)
            if turn.number <= last
        }
        drafts = {n: Draft(n, dict(known.get(n, {}))) for n in fields if fields[n]}
        slots = asyncio.Semaphore(self.model.concurrency)
        requests = DialogueRequests(self.guidelines, dialogue, self.window)
        states: dict[int, dict[str, BeliefState]] = {n: {} for n in range(last + 1)}
        states[0] = {declared.name: BeliefState() for declared in scheme.belief_fields}
        job = _Job(scheme, dialogue, requests, drafts, slots, previous, states)
        async with asyncio.TaskGroup() as tasks:
            for number, draft in drafts.items():
                for group in self._groups(scheme, fields[number], draft):
                    call = tasks.create_task(self._draft(job, number, group))
                    job.calls |= {(number, declared.name): call for declared in group}
            for number in sorted(turns):
                await asyncio.wait([job.calls[number, f.name] for f in fields[number]])
                if turn_done:
                    turn_done()
        order = [declared.name for declared in scheme.fields]
        for draft in drafts.values():
            draft.failures.sort(key=lambda failure: order.index(failure.field))
        return list(drafts.values())

    def _groups(self, scheme: Scheme, fields: list[Field], draft: Draft) -> list[list[Field]]:
        """Divide a turn's fields by request. One whose value is known stands alone."""
        if not self.shares_requests:
            return [[declared] for declared in fields]
        known = [[declared] for declared in fields if declared.name in draft.values]
        lacking = [declared for declared in fields if declared.name not in draft.values]
        return known + request_groups(self.guidelines, scheme, lacking)

    async def _draft(self, job: _Job, number: int, group: list[Field]) -> None:
        """Draft a group of a turn's fields once those that it needs are done, or record why not."""
        draft = job.drafts[number]
        beliefs = belief_field_in(group)
        needs = [(number, name) for declared in group for name in declared.after]
        needs += job.carried_from(number, group)
        for need in needs:
            await job.calls[need]
        if lacking := [(n, name) for n, name in needs if name not in job.drafts[n].values]:
            needed_turn, name = lacking[0]
            # A missing value that has not failed is queued for a batch, so nothing is recorded.
            if any(failure.field == name for failure in job.drafts[needed_turn].failures):
                why = f"it needs the {name} of turn {needed_turn}"
                draft.failures += [Failure(declared.name, "waiting", why) for declared in group]
            return
        if beliefs and beliefs.name not in job.states[number - 1]:
            # Other speakers' messages lie between.
            earlier = job.states[job.previous[beliefs.name][number]][beliefs.name]
            job.states[number - 1][beliefs.name] = advance(earlier, number - 1, None)
        if group[0].name not in draft.values:
            try:
                await self._ask(job, draft, group)
            except QueuedError:
                return
            except CallFailedError as error:
                draft.failures += [Failure(one.name, error.cause, error.detail) for one in group]
                return
        if beliefs:
            before = job.states[number - 1][beliefs.name]
            job.states[number][beliefs.name] = advance(before, number, draft.values[beliefs.name])

    async def _ask(self, job: _Job, draft: Draft, group: list[Field]) -> None:
        number = draft.turn
        ruled, beliefs = job.scheme.ruled_beliefs, belief_field_in(group)
        if ruled and (rule := derivation(self.guidelines, job.scheme, group[0])):
            draft.values[group[0].name] = rule(job.states[number][ruled.name])
            return
        before = job.states[number - 1][beliefs.name] if beliefs else BeliefState()
        held = held_before(group, job.previous, number, lambda turn: job.drafts[turn].values)

        def read(reply: dict[str, Any]) -> Values:
            values = {f.name: read_reply(f, reply, before, number, held.get(f.name)) for f in group}
            for name, fault in job.scheme.faults(
                job.dialogue, number, draft.values | values
            ).items():
                raise ValueError(f"{name}: {fault}")
            return values

        async with job.slots:
            shots = self.shots.for_group(job.dialogue, group, job.dialogue.turn(number))
            request = job.requests.request(number, group, draft.values, job.states, shots, held)
            values, reasoning = await self.model.json_with_reasoning(
                replace(request, max_tokens=self.max_tokens),
                read,
            )
        draft.values |= values
        if reasoning:
            draft.reasoning |= dict.fromkeys(values, reasoning)


def _previous_turns(scheme: Scheme, dialogue: Dialogue) -> dict[str, dict[int, int]]:
    """Return, for each field that carries over, the turn before each of its turns, or 0.

    A value carries from the same speaker's turn, and beliefs from the last turn that has any.
    """
    previous = scheme.carried_from(dialogue)
    for beliefs in scheme.belief_fields:
        turns = [turn.number for turn in scheme.turns_with(dialogue, beliefs)]
        previous[beliefs.name] = dict(zip(turns, [0, *turns], strict=False))
    return previous


def _with_needs(scheme: Scheme, fields: list[Field]) -> list[Field]:
    """Return these fields and all that must be drafted before them, in the scheme's order."""
    names = {declared.name for declared in fields}
    for declared in reversed(scheme.fields):
        if declared.name in names:
            names.update(declared.after)
    return [declared for declared in scheme.fields if declared.name in names]
