"""Generating a method's kinds of knowledge, each from the predicted ones before it."""

from collections.abc import Sequence
from typing import Any

from annotate.corpora.files import as_text
from annotate.llm.model import Model
from annotate.llm.protocol import CallFailedError, Request
from guidelines.loader import Guidelines
from infer.chat_turns import Messages
from infer.session import Session
from infer.support.cases import Context
from infer.support.methods import Chain, Step, answer_schema
from schemas.dialogue import Values
from schemas.fields import Scale

SENTENCE_TOKENS = 80
"""Twice the words that are asked for. A model that runs on is cut here."""
SCORES_TOKENS = 600
"""Enough for the 22 scores even at one character a token."""


def reason(
    session: Session,
    method: Chain,
    model: str,
    contexts: Sequence[Context],
    guidelines: Guidelines,
) -> list[Values | CallFailedError]:
    """For each turn, every kind by name. Turns run side by side, so that their steps batch."""

    async def turn(opened: Model, context: Context) -> Values:
        return await infer_kinds(session, method, opened, model, context, guidelines)

    return session.each(f"Reasoning: {method.title}", model, contexts, turn)


async def infer_kinds(
    session: Session,
    method: Chain,
    opened: Model,
    model: str,
    context: Context,
    guidelines: Guidelines,
) -> Values:
    async def chain(shown: Context) -> Values:
        known: Values = {}
        for step in method.steps:
            messages = method.messages(guidelines, step, shown, known)
            known[step.name] = await ask_step(session, opened, model, step, messages)
        return known

    return await context.fitted(chain, session)


async def ask_step(
    session: Session, opened: Model, model: str, step: Step, messages: Messages
) -> Any:
    if not isinstance(step, Scale):
        limit = session.access.token_limit(model, SENTENCE_TOKENS)
        return await opened.text(Request(messages, max_tokens=limit, keep_cut=True), _sentence)

    def read(reply: dict[str, Any]) -> dict[str, int | None]:
        scores = step.parse(reply)
        if missing := [name for name, score in scores.items() if score is None]:
            raise ValueError(f"there is no score for {', '.join(missing)}")
        return scores

    limit = session.access.token_limit(model, SCORES_TOKENS)
    try:
        return await opened.json(Request(messages, answer_schema(step), max_tokens=limit), read)
    except CallFailedError as error:
        if error.cause == "truncated" and limit == SCORES_TOKENS:  # Only the context ends them.
            raise CallFailedError("prompt_too_long", "it leaves no room for the scores") from None
        raise


def _sentence(text: str) -> str:
    if not any(map(str.isalnum, text)):
        raise ValueError("a sentence is needed")
    return " ".join(as_text(text).split())
