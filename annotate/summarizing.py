"""`annotate summarize`: write the summary that each persuasion turn's experience is found by."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from annotate.llm.connect import BUILTIN, ModelOptions, connect
from annotate.llm.protocol import CallFailedError
from annotate.llm.workers import run_blocking, work_through
from annotate.pretag import builtin
from annotate.pretag.summaries import summarize_by_rule, summarize_with
from annotate.pretagging import FailedCall, Progress, run_name
from annotate.workspace.database import REPLY_CACHE, Workspace, open_workspace
from annotate.workspace.dialogues import dialogue_ids, get_dialogue
from annotate.workspace.summaries import store_summaries, summaries_by
from guidelines.loader import Guidelines
from schemas.errors import InputError
from schemas.hashing import digest
from schemas.persuasion import PERSUASION

BUILT_IN_SUMMARISER = run_name({"model": BUILTIN, "rules": builtin.VERSION})


@dataclass
class SummarizeResult:
    summariser: str
    dialogues: int
    turns: int = 0
    """Turns that have a summary from this summariser."""
    new: int = 0
    failed: int = 0
    requests: int = 0
    cached: int = 0
    failures: list[FailedCall] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def summarize(
    *,
    workspace: str | Path = "workspace",
    model: str = BUILTIN,
    base_url: str | None = None,
    concurrency: int = 8,
    limit: int | None = None,
    guidelines: str | Path | None = None,
    max_tokens: int = 4096,
    timeout: float = 600.0,
    extra_body: Mapping[str, Any] | None = None,
    progress: Progress = lambda done, total: None,
) -> SummarizeResult:
    """Summarise every persuasion turn. Calling it again goes on where it stopped."""
    options = ModelOptions(model, base_url, concurrency, max_tokens, timeout, extra_body or {})
    if limit is not None and limit < 1:
        raise InputError("--limit must be 1 or more.")
    texts, name = Guidelines(guidelines), BUILT_IN_SUMMARISER
    if model != BUILTIN:
        prompt = digest(
            [texts.text("persuasion/prompts/summary.j2"), texts.text("prompt_parts.j2")]
        )
        name = run_name({"model": model, "prompt_hash": prompt, "extra_body": options.extra_body})
    with open_workspace(workspace) as opened, opened.exclusive("summarize"):
        ids = dialogue_ids(opened, PERSUASION.name)[:limit]
        if not ids:
            raise InputError(
                f"{workspace} has no persuasion dialogue, and only those get summaries."
            )
        result = SummarizeResult(name, len(ids))
        owed = []
        for dialogue_id in ids:
            done = summaries_by(opened, dialogue_id, name)
            result.turns += len(done)
            turns = get_dialogue(opened, dialogue_id).turns
            owed += [(dialogue_id, turn.number) for turn in turns if turn.number not in done]
        if model == BUILTIN:
            _by_rule(opened, owed, result, progress)
        elif owed:
            run_blocking(_with_model(opened, options, texts, owed, result, progress))
    result.turns += result.new
    result.failed = len(result.failures)
    return result


def _by_rule(
    workspace: Workspace, owed: list[tuple[str, int]], result: SummarizeResult, progress: Progress
) -> None:
    wanted = set(owed)
    with workspace.transaction():
        for name in dict.fromkeys(name for name, _ in owed):
            written = summarize_by_rule(get_dialogue(workspace, name))
            new = {turn: text for turn, text in written.items() if (name, turn) in wanted}
            store_summaries(workspace, name, result.summariser, new)
            result.new += len(new)
            progress(result.new, len(owed))


async def _with_model(
    workspace: Workspace,
    options: ModelOptions,
    texts: Guidelines,
    owed: list[tuple[str, int]],
    result: SummarizeResult,
    progress: Progress,
) -> None:
    async with connect(options, workspace.folder / REPLY_CACHE) as model:

        async def write(item: tuple[str, int]) -> None:
            name, turn = item
            dialogue = get_dialogue(workspace, name)
            try:
                text = await summarize_with(model, texts, dialogue, turn, options.max_tokens)
            except CallFailedError as error:
                result.failures.append(FailedCall(name, turn, "summary", error.cause, error.detail))
            else:
                store_summaries(workspace, name, result.summariser, {turn: text})
                result.new += 1
            progress(result.new + len(result.failures), len(owed))

        await work_through(owed, write, options.concurrency)
    result.requests, result.cached = model.backend.requests, model.cached
    result.notes += model.backend.notes
