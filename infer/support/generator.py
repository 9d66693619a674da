"""The supporter's replies, which a generator model writes from a dialogue and some knowledge."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from annotate.input.files import as_text
from annotate.llm.model import Model
from annotate.llm.protocol import CallFailedError, Request
from guidelines.loader import Guidelines
from infer.chat_turns import as_chat
from infer.session import Session
from infer.support.cases import Context, SupportTurn
from infer.support.knowledge import Knowledge, KnowledgeSource
from infer.support.methods import chat

MAX_WORDS = 30
_TOKENS, _TOKENS_IF_KEPT = 64, 100
"""The token limits of a reply: the usual one, and the paper's for when long replies are kept.

The usual one leaves room for more words than are kept.
"""
_OWN_NAME = re.compile(r"^\W{0,3}(?:supporter|assistant)\W{0,2}:[\s*]*", re.IGNORECASE)
_SEEKERS_NAME = re.compile(r"\W{0,3}(?:the )?seeker\W{0,2}:", re.IGNORECASE)
_NEXT_SPEAKER = re.compile(r"\n\W{0,4}(?:seeker|supporter)\W{0,2}:", re.IGNORECASE)
_QUOTED = re.compile(r'(?:[^"“”\n]{0,120}: *\n\s*)?["“]([^"“”\s][^"“”]*)["”]?')


@dataclass(frozen=True)
class TidyResponse:
    """A generator's reply after cleaning, with its raw text and whether it was shortened."""

    text: str
    raw: str
    cut: bool


@dataclass(frozen=True)
class System:
    """A generator model with one source of knowledge, and the rows of its responses."""

    name: str
    source: KnowledgeSource
    generator: str
    rows: list[dict[str, Any]]


def tidy(raw: str, keep_long: bool = False) -> TidyResponse:
    """Clean a generator's raw reply down to the supporter's message, or raise ValueError if empty.

    A speaker's name, further lines of dialogue and enclosing quotation marks are removed. Unless
    `keep_long` is set, the message is cut at the last full sentence within MAX_WORDS words.
    """
    text = _NEXT_SPEAKER.split(_OWN_NAME.sub("", as_text(raw)))[0].strip()
    if quoted := _QUOTED.fullmatch(text):
        text = quoted[1]
    words = text.split()
    if not words:
        raise ValueError("the message is empty")
    cut = len(words) > MAX_WORDS and not keep_long
    if cut:
        ends = [n for n, word in enumerate(words[:MAX_WORDS], 1) if re.search(r"[.!?]\W?$", word)]
        words = words[: max(ends, default=MAX_WORDS)]
    return TidyResponse(" ".join(words), raw, cut)


def speaks_as_seeker(response: str | None) -> bool:
    """Return whether a response starts with "Seeker:", and so is not the supporter's reply."""
    return bool(response and _SEEKERS_NAME.match(response))


async def ask_reply(
    session: Session,
    opened: Model,
    generator: str,
    context: Context,
    sentences: Sequence[str],
    guidelines: Guidelines,
    keep_long: bool = False,
) -> TidyResponse:
    """Ask the generator for the supporter's reply to one turn, given knowledge sentences."""
    limit = session.access.token_limit(generator, _TOKENS_IF_KEPT if keep_long else _TOKENS)

    async def ask(shown: Context) -> TidyResponse:
        prompt = chat(
            guidelines, "respond", said=shown.said, knowledge=sentences, max_words=MAX_WORDS
        )
        request = Request(as_chat(prompt, shown.said), max_tokens=limit, keep_cut=True)
        return await opened.text(request, lambda raw: tidy(raw, keep_long))

    return await context.ask_within_limit(ask, session)


def answer_all(
    knowledge: Knowledge, generator: str, sources: Sequence[KnowledgeSource], keep_long: bool
) -> list[System]:
    """Have a generator reply to every turn once for each source of knowledge.

    It returns one System for each source. A turn whose knowledge failed is recorded as failed.
    """
    session, contexts, cases = knowledge.session, knowledge.contexts, knowledge.selection.cases
    given = [knowledge.sentences(source) for source in sources]

    async def answer(opened: Model, asked: tuple[int, int]) -> TidyResponse:
        position, number = asked
        if isinstance(known := given[number][position], CallFailedError):
            raise CallFailedError(known.cause, f"in the reasoner: {known.detail}")
        return await ask_reply(
            session, opened, generator, contexts[position], known, knowledge.guidelines, keep_long
        )

    asked = [(position, number) for position in range(len(cases)) for number in range(len(sources))]
    answers = session.each("Responding", generator, asked, answer)
    systems = []
    for number, source in enumerate(sources):
        weights = {
            "generator": session.weights[generator],
            "reasoner": session.weights.get(source.origin, source.origin) or None,
        }
        origin = f" ({source.origin})" if source.origin else ""
        name = f"{generator}, {source.title}{origin}"
        own = zip(cases, given[number], answers[number :: len(sources)], strict=True)
        rows = [{"system": name} | _row(*parts) | weights for parts in own]
        systems.append(System(name, source, generator, rows))
    return systems


def turn_columns(case: SupportTurn) -> dict[str, Any]:
    """Return the output columns that identify a turn: its dialogue, scenario, number and history.

    The history ends with the seeker's message that is to be answered.
    """
    return {
        "dialogue_id": case.context.dialogue_id,
        "scenario": case.dialogue.meta.get("scenario")
        or case.dialogue.meta.get("problem_type", ""),
        "background": case.dialogue.background,
        "turn": case.context.turn,
        "history": [{"speaker": u.speaker, "text": u.text} for u in case.context.said],
    }


def _row(
    case: SupportTurn, known: list[str] | CallFailedError, answer: TidyResponse | CallFailedError
) -> dict[str, Any]:
    given = answer if isinstance(answer, TidyResponse) else None
    return turn_columns(case) | {
        "response": given and given.text,
        "reference": case.reference,
        "knowledge": known if isinstance(known, list) else None,
        "raw": given and given.raw,
        "cut": bool(given and given.cut),
        "error": None if given else str(answer),
    }
