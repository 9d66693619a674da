"""`infer chat support`: talking with a generator, to see what its knowledge does."""

from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

from annotate.input.files import as_text
from annotate.llm.protocol import CallFailedError
from annotate.llm.workers import run_blocking
from guidelines.builtin import SUPPORT
from guidelines.loader import Guidelines
from infer.access import ModelAccess
from infer.row_files import check_out, write_rows
from infer.session import Session
from infer.support.adapter.record import check_reasoner
from infer.support.cases import Context
from infer.support.generator import ask_reply
from infer.support.methods import MENTOS
from infer.support.reasoner import infer_kinds
from infer.support.sentences import as_sentences
from schemas.dialogue import Utterance
from schemas.errors import InputError
from schemas.results import short_repr

WARNING = (
    "This is for research, not for people in distress. You are talking with a language model, "
    "which can say wrong or harmful things. If you need help, turn to someone you trust, a "
    "local helpline or the emergency services."
)


@dataclass(frozen=True)
class Chat:
    """The result of `chat_support`: the transcript's rows and file, and the number of failures."""

    warning: str
    file: Path | None
    """The path of the saved transcript, or None if nothing was said."""
    failed: int
    notes: list[str]
    rows: list[dict[str, Any]]

    __repr__ = short_repr


def chat_support(
    messages: Iterable[str],
    model: str,
    *,
    reasoner: str | None = None,
    history: int | None = None,
    out: str | Path | None = None,
    access: ModelAccess | None = None,
    guidelines: str | Path | None = None,
    show: Callable[[dict[str, Any]], None] = lambda row: None,
) -> Chat:
    """Have a model reply as the supporter to each of a seeker's messages, and save the transcript.

    The transcript is saved after each reply, in rows like those of `respond`. A message that could
    not be answered is recorded with its error, and does not enter the dialogue.

    Args:
        messages: The seeker's messages. Each is answered before the next is taken.
        model: The model that writes the replies: `hf:ID`, or a server's model.
        reasoner: A model that infers the supporter's Belief, Emotion and Intent before each reply.
        history: The most earlier turns that a prompt shows, or None for all.
        out: The transcript file, which must not exist yet. By default it is in the run folder.
        access: The server, the cost cap, and the run folder that holds the cache and results.
        guidelines: A folder of guidelines and prompts to use in place of the built-in ones.
        show: Called with each row as soon as it is saved.
    """
    session, rules = Session(access or ModelAccess()), Guidelines(guidelines)
    if session.access.dry_run:
        raise InputError("What a chat costs depends on what is said. Cap it with --max-cost.")
    name = f"chat-{datetime.now(UTC):%Y%m%d-%H%M%S}-{uuid4().hex[:4]}"
    path = check_out(Path(out or session.access.run_dir / f"{name}.jsonl"))
    if path.exists():
        raise InputError(f"{path} exists, and a chat cannot be had again. Name another --out.")
    if reasoner:
        session.notes += check_reasoner(reasoner, MENTOS.name, history)
    models = list(dict.fromkeys(filter(None, (model, reasoner))))
    system = f"{model}, " + (f"{MENTOS.title} ({reasoner})" if reasoner else "No knowledge")
    rows: list[dict[str, Any]] = []
    seeker, supporter = SUPPORT.roles

    async def talk() -> None:
        async with AsyncExitStack() as stack:
            opened = {m: await stack.enter_async_context(session.access.open(m)) for m in models}
            said: tuple[Utterance, ...] = ()
            for text in filter(None, map(as_text, messages)):
                heard = (*said, Utterance(speaker=seeker, text=text))
                context = Context(name, len(said) // 2 + 1, heard).recent(history)
                row: dict[str, Any] = {"system": system, "dialogue_id": name, "turn": context.turn}
                row |= {"scenario": "", "background": "", "response": None, "reference": None}
                row["history"] = [{"speaker": u.speaker, "text": u.text} for u in heard]
                row |= {"knowledge": [], "error": None}
                try:
                    if reasoner:
                        states = await infer_kinds(
                            session, MENTOS, opened[reasoner], reasoner, context, rules
                        )
                        row["knowledge"] = as_sentences(states)
                    reply = await ask_reply(
                        session, opened[model], model, context, row["knowledge"], rules
                    )
                    row["response"] = reply.text
                    said = (*heard, Utterance(speaker=supporter, text=reply.text))
                except CallFailedError as error:
                    row |= {"turn": None, "error": str(error)}
                rows.append(row)
                write_rows(path, rows)
                show(row)

    run_blocking(talk())
    failed = sum(row["error"] is not None for row in rows)
    return Chat(WARNING, path if rows else None, failed, session.notes, rows)
