"""Drafting with a language model: one call for each field, in the scheme's order."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

from annotate.llm.model import Model
from annotate.llm.protocol import CallFailedError, QueuedError
from annotate.pretag.drafts import Draft, Failure
from annotate.pretag.replies import read_reply
from annotate.pretag.requests import field_request
from annotate.pretag.shots import Shots
from guidelines.loader import Guidelines
from schemas.beliefs import BeliefState, advance
from schemas.dialogue import Dialogue, Track
from schemas.fields import Field
from schemas.registry import get_scheme
from schemas.scheme import Scheme


@dataclass
class _Job:
    """The work on one dialogue."""

    scheme: Scheme
    dialogue: Dialogue
    drafts: dict[int, Draft]
    slots: asyncio.Semaphore
    """Keeps a long dialogue from building all its prompts at once and crowding out the others."""
    states: dict[int, BeliefState] = field(default_factory=lambda: {0: BeliefState()})
    calls: dict[tuple[int, str], "asyncio.Task[None]"] = field(default_factory=dict)


@dataclass(frozen=True)
class PromptedTagger:
    model: Model
    guidelines: Guidelines
    shots: Shots
    max_tokens: int

    async def tag(
        self,
        dialogue: Dialogue,
        turns: Collection[int],
        known: Track,
        turn_done: Callable[[], None] | None = None,
    ) -> list[Draft]:
        """Drafts for `turns`, going on from the values that this run already has in `known`.

        Calls that do not depend on each other run at once. Where beliefs carry over, those of
        the turns before a wanted one are drafted too, and come back as incomplete drafts.
        """
        scheme = get_scheme(dialogue.scheme)
        reach = range(scheme.first_turn, max(turns, default=0) + 1)
        drafts = {number: Draft(number, dict(known.get(number, {}))) for number in reach}
        job = _Job(scheme, dialogue, drafts, asyncio.Semaphore(self.model.concurrency))
        async with asyncio.TaskGroup() as group:
            for number in reach:
                fields = [f for f in scheme.fields if number in turns or f is scheme.carried]
                for declared in fields:
                    call = group.create_task(self._draft(job, number, declared))
                    job.calls[number, declared.name] = call
            for number in sorted(turns):
                await asyncio.wait([job.calls[number, f.name] for f in scheme.fields])
                if turn_done:
                    turn_done()
        order = [declared.name for declared in scheme.fields]
        for draft in drafts.values():
            draft.failures.sort(key=lambda failure: order.index(failure.field))
        return list(drafts.values())

    async def _draft(self, job: _Job, number: int, declared: Field) -> None:
        draft, carried = job.drafts[number], declared is job.scheme.carried
        needs = [(number, name) for name in declared.after]
        if carried and number > job.scheme.first_turn:
            needs.append((number - 1, declared.name))
        for need in needs:
            await job.calls[need]
        before = job.states.get(number - 1, BeliefState())
        if lacking := [(n, name) for n, name in needs if name not in job.drafts[n].values]:
            at, name = lacking[0]
            if any(failure.field == name for failure in job.drafts[at].failures):  # Else queued.
                draft.failures.append(
                    Failure(declared.name, "waiting", f"it needs the {name} of turn {at}")
                )
            return
        if declared.name not in draft.values:
            try:
                async with job.slots:
                    shots = self.shots.like(job.dialogue, declared, job.dialogue.turn(number))
                    request = field_request(
                        self.guidelines,
                        job.dialogue,
                        number,
                        declared,
                        draft.values,
                        job.states,
                        shots,
                    )
                    draft.values[declared.name] = await self.model.json(
                        replace(request, max_tokens=self.max_tokens),
                        lambda reply: read_reply(declared, reply, before, number),
                    )
            except QueuedError:
                return
            except CallFailedError as error:
                draft.failures.append(Failure(declared.name, error.cause, error.detail))
                return
        if carried:
            job.states[number] = advance(before, number, draft.values[declared.name])
