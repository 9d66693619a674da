"""The inference of a support turn's states by a model, each from those that it predicted before."""

from collections.abc import Sequence
from typing import Any

from annotate.input.files import as_text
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
"""The token limit for a one-sentence answer, which is twice the number of words asked for."""
SCORES_TOKENS = 600
"""The token limit for the 22 emotion scores, enough even at one character for each token."""


def reason(
    session: Session,
    method: Chain,
    model: str,
    contexts: Sequence[Context],
    guidelines: Guidelines,
) -> list[Values | CallFailedError]:
    """Have a model infer every step of a method for each turn, and return the answers by step.

    Turns run concurrently so that requests can be batched. A turn that failed has its error
    instead.
    """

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
    """Ask a model for each step of a method in order, for one turn, and return the answers."""

    async def chain(shown: Context) -> Values:
        known: Values = {}
        for step in method.steps:
            messages = method.messages(guidelines, step, shown, known)
            known[step.name] = await ask_step(session, opened, model, step, messages)
        return known

    return await context.ask_within_limit(chain, session)


async def ask_step(
    session: Session, opened: Model, model: str, step: Step, messages: Messages
) -> Any:
    """Ask a model for one step's answer, which is a sentence or a complete set of scores."""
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
        # The scores always fit this limit, so a cut reply means that the model's context is full.
        if error.cause == "truncated" and limit == SCORES_TOKENS:
            raise CallFailedError("prompt_too_long", "it leaves no room for the scores") from None
        raise


def _sentence(text: str) -> str:
    if not any(map(str.isalnum, text)):
        raise ValueError("a sentence is needed")
    return " ".join(as_text(text).split())
