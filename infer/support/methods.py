"""The reasoning methods MENTOS and Sibyl: their steps, prompts and expected answers.

Training and inference both use these definitions.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from guidelines.builtin import EMOTION, SUPPORT
from guidelines.loader import Guidelines
from infer.chat_turns import Messages
from infer.support.cases import Context
from schemas.dialogue import Values
from schemas.fields import Scale, Sentence

Step = Sentence | Scale
"""One thing that a reasoner infers about a turn: a sentence, or a set of scores."""


@dataclass(frozen=True)
class Chain:
    """A reasoning method: the ordered steps, such as Belief and Emotion, that a model infers.

    Each step is prompted with the dialogue, and with the answers to the steps in its `after`.
    """

    name: str
    title: str
    steps: tuple[Step, ...]

    def messages(
        self, guidelines: Guidelines, step: Step, context: Context, known: Values
    ) -> Messages:
        """Return the prompt for one step, given the dialogue and the earlier steps' answers."""
        earlier = {other.name: other for other in self.steps}
        before = {name: _prompt_text(earlier[name], known[name]) for name in step.after}
        return chat(
            guidelines,
            f"reason_{self.name}",
            said=context.said,
            kind=step.name,
            before=before,
            emotions=EMOTION.items,
        )


MENTOS = Chain(
    "mentos", "MENTOS", tuple(f for f in SUPPORT.fields if isinstance(f, Sentence | Scale))
)
SIBYL = Chain(
    "sibyl",
    "Sibyl",
    tuple(
        Sentence(name=name, max_words=40)
        for name in ("cause", "subsequent_event", "reaction", "intention")
    ),
)
CHAINS = {method.name: method for method in (MENTOS, SIBYL)}


def chat(guidelines: Guidelines, template: str, **context: object) -> Messages:
    """Render a prompt template of the support scheme as a system message and a user message."""
    system, user = guidelines.prompt(SUPPORT, template, **context)
    return {"role": "system", "content": system}, {"role": "user", "content": user}


def answer_text(step: Step, value: Any) -> str:
    """Return a step's label as the text that a reasoner is trained to write, or an empty string.

    A score that the label lacks is left out, and not guessed.
    """
    if isinstance(step, Scale):
        scores = _present_scores(step, value or {})
        return json.dumps(scores) if scores else ""
    return str(value or "")


def answer_schema(step: Step) -> dict[str, Any] | None:
    """Return the JSON schema of a step that is answered with scores, or None for a sentence."""
    if not isinstance(step, Scale):
        return None
    score = {"type": "integer", "enum": list(step.levels)}
    return {
        "type": "object",
        "properties": dict.fromkeys(step.items, score),
        "required": list(step.items),
        "additionalProperties": False,
    }


def _present_scores(step: Scale, scores: Mapping[str, int | None]) -> dict[str, int | None]:
    return {item: scores[item] for item in step.items if scores.get(item) is not None}


def _prompt_text(step: Step, value: Any) -> str:
    return step.describe(_present_scores(step, value)) if isinstance(step, Scale) else str(value)
