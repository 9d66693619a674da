"""The persuasive agents of the paper's section VI-C, and the transcript rows that they make."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from annotate.llm.protocol import CallFailedError
from annotate.llm.workers import work_through
from annotate.pretag.taggers.requests import one_line
from guidelines.builtin import DESIRE
from infer.chat_turns import as_chat
from infer.persuasion.asker import REASONING_TOKENS, Asker
from infer.persuasion.methods import METHODS
from infer.persuasion.predictions import Prediction
from infer.persuasion.reasoner import Reasoner
from infer.persuasion.situations import Situation

AGENTS = ("ttbys", "plain", "cot")
MESSAGE_TOKENS = 160


@dataclass(frozen=True)
class Cue:
    """A point in a dialogue at which the persuader is to speak, with the goal to persuade of."""

    situation: Situation
    goal: str
    scenario: str = ""


@dataclass(frozen=True)
class Agent:
    """A language model that writes the persuader's next message, as `ttbys`, `plain` or `cot`."""

    kind: str
    system: str
    """The name by which this agent appears in transcripts."""
    asker: Asker
    reasoner: Reasoner | None = None
    """What the `ttbys` agent infers the persuadee's state with, or None for the other agents.

    It is not used for the opening message, since there is no reply yet to reason about.
    """

    async def speak(self, cues: Sequence[Cue]) -> list[dict[str, Any]]:
        """Write the persuader's next message for each cue, and return them as transcript rows.

        A row whose model call failed has a `failure` and no `response`.
        """
        states = [Prediction(cue.situation) for cue in cues]
        if self.reasoner:
            await METHODS["ttbys"].fill(self.reasoner, [s for s in states if s.situation.turn])
        rows = [self._row(cue, state) for cue, state in zip(cues, states, strict=True)]

        async def work(position: int) -> None:
            if failure := states[position].failure:
                rows[position]["failure"] = failure
                return
            try:
                rows[position]["response"] = await self._message(cues[position], states[position])
            except CallFailedError as e:
                rows[position]["failure"] = e.at("response")

        await work_through(range(len(cues)), work, self.asker.model.concurrency)
        return rows

    async def _message(self, cue: Cue, state: Prediction) -> str:
        think = self.kind == "cot"
        context = cue.situation.context | {
            "goal": one_line(cue.goal),
            "think": think,
            "state": None,
        }
        if state.desire is not None:
            context["state"] = state.row()["predicted"] | {"desire": DESIRE.titles[state.desire]}
        tokens = MESSAGE_TOKENS + REASONING_TOKENS if think else MESSAGE_TOKENS
        request = self.asker.request("persuade", context, tokens)
        said = cue.situation.dialogue.utterances
        request = replace(request, messages=as_chat(request.messages, said), whole_sentences=True)
        if think:
            return (await self.asker.reason_to_line(request, "Message"))[0]
        return await self.asker.model.text(request, _persuader_message)

    def _row(self, cue: Cue, state: Prediction) -> dict[str, Any]:
        dialogue = cue.situation.dialogue
        return {
            "system": self.system,
            "dialogue_id": dialogue.id,
            "scenario": cue.scenario,
            "background": dialogue.background,
            "turn": cue.situation.turn + 1,
            "history": [{"speaker": u.speaker, "text": u.text} for u in dialogue.utterances],
            "goal": cue.goal,
            "state": state.row()["predicted"] if state.strategy else None,
        }


def _persuader_message(text: str) -> str:
    """Extract the persuader's message from a model's reply.

    A leading speaker name is removed, and so is anything that the model wrote for the persuadee.
    """
    kept = []
    for line in text.splitlines():
        speaker, _, rest = line.partition(":")
        if speaker.strip(" *").casefold() == "persuadee":
            break
        kept.append(rest if speaker.strip(" *").casefold() == "persuader" else line)
    if message := one_line(" ".join(kept)).strip('" *'):
        return message
    raise ValueError("the persuader's next message is needed")
