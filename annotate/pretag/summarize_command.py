"""`annotate summarize`: summarising persuasion turns, so that an experience base can be
searched.
"""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from annotate.llm.model import Model
from annotate.llm.protocol import CallFailedError, QueuedError
from annotate.llm.settings import BUILTIN, ModelOptions
from annotate.pretag.model_jobs import (
    FailedCall,
    JobResult,
    Progress,
    clear_to_ask,
    run_job,
    run_name,
)
from annotate.pretag.taggers.summaries import summarize_by_rule, summarize_with, summary_template
from annotate.workspace.database import open_workspace
from annotate.workspace.dialogues import dialogue_ids, get_dialogue, schemes_present
from annotate.workspace.summaries import store_summaries, summaries_by
from guidelines.builtin import PERSUASION
from guidelines.loader import Guidelines
from schemas.dialogue import Dialogue
from schemas.errors import InputError
from schemas.hashing import digest
from schemas.results import short_repr

BUILT_IN_SUMMARISER = run_name({"model": BUILTIN, "rules": 1})


@dataclass
class SummarizeResult(JobResult):
    """The result of `summarize`: the summariser's name, its counts of turns and its cost."""

    summariser: str

    __repr__ = short_repr


def summarize(
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    model: str = BUILTIN,
    limit: int | None = None,
    guidelines: str | Path | None = None,
    progress: Progress = lambda done, total: None,
    **model_options: Any,
) -> SummarizeResult:
    """Write a short summary of every persuasion turn, by which an experience base is searched.

    The summaries are stored in the workspace. Calling it again goes on where it stopped.

    Args:
        workspace: The workspace's folder.
        scheme: The one scheme to work on. By default, every scheme of exchanges between a
            persuader and a persuadee.
        model: `builtin`, the name of a model at a server, or `hf:ID` for one in this process.
        limit: Work on only this many dialogues, from the first.
        guidelines: A folder whose prompts replace the scheme's own.
        progress: A function that is called with the turns done and the turns in all.
        **model_options: The command's other options, such as `base_url`, `max_cost` or `dry_run`.

    Example:
        >>> import annotate
        >>> drafted = annotate.pretag_dialogues(["examples/persuasion.csv"], workspace="study")
        >>> annotate.summarize(workspace="study").turns == drafted.turns
        True
    """
    options = ModelOptions(model, **model_options)
    if limit is not None and limit < 1:
        raise InputError("--limit must be 1 or more.")
    failures: dict[tuple[str, int], FailedCall] = {}
    # It shares the lock of `pretag`, since both may have a wave of the same model to collect.
    with open_workspace(workspace) as opened, opened.exclusive("pretag"):
        texts = opened.guidelines(guidelines)
        schemes = [
            one.name
            for one in schemes_present(opened, scheme)
            if (one.unit, one.roles) == (PERSUASION.unit, PERSUASION.roles)
        ]
        if not schemes:
            raise InputError(
                f"{workspace} has no persuasion dialogue{f' in {scheme}' if scheme else ''}. Only "
                f"exchanges of {' and '.join(PERSUASION.roles)} get summaries."
            )
        result = SummarizeResult(_name(options, texts, schemes))
        ids = [name for one in schemes for name in dialogue_ids(opened, one)][:limit]
        to_do: dict[str, set[int]] = {}
        for name in ids:
            done = summaries_by(opened, name, result.summariser).keys()
            result.turns += len(done)
            if turns := {turn.number for turn in get_dialogue(opened, name).turns} - done:
                to_do[name] = turns
        total = sum(map(len, to_do.values()))

        def keep(name: str, written: dict[int, str]) -> None:
            if not options.dry_run:
                store_summaries(opened, name, result.summariser, written)
                to_do[name] -= written.keys()
                result.new += len(written)
                progress(result.new, total)

        async def ask(asked: Model, dialogue: Dialogue, turn: int) -> None:
            try:
                text = await summarize_with(asked, texts, dialogue, turn, options.max_tokens)
                keep(dialogue.id, {turn: text})
            except QueuedError:
                pass
            except CallFailedError as error:
                failure = FailedCall(dialogue.id, turn, "summary", error.cause, error.detail)
                failures[dialogue.id, turn] = failure

        async def work(asked: Model, name: str) -> None:
            dialogue = get_dialogue(opened, name)
            async with asyncio.TaskGroup() as group:
                for turn in sorted(to_do[name]):
                    group.create_task(ask(asked, dialogue, turn))

        if model != BUILTIN:
            result.notes += clear_to_ask(opened, options, to_do)
            sizes = {name: len(turns) for name, turns in to_do.items()}
            run_job(opened, options, result.summariser, sizes, work, result)
        else:
            with opened.transaction():
                for name, turns in to_do.items():
                    by_rule = summarize_by_rule(get_dialogue(opened, name))
                    keep(name, {turn: by_rule[turn] for turn in turns})
    result.dialogues, result.turns = len(ids), result.turns + result.new
    result.failures, result.failed = [failures[key] for key in sorted(failures)], len(failures)
    result.pending = total - result.new - result.failed
    return result


def _name(options: ModelOptions, texts: Guidelines, schemes: list[str]) -> str:
    """Return the name under which summaries are stored, which depends on the model and its
    prompt.
    """
    if options.name == BUILTIN:
        return BUILT_IN_SUMMARISER
    prompts = {texts.text(summary_template(texts, scheme)) for scheme in schemes}
    if len(prompts) > 1:
        raise InputError(
            f"The schemes {' and '.join(schemes)} differ in prompts/summary.j2, so their "
            "summaries must not mix. Choose one with --scheme."
        )
    prompt = digest([*prompts, texts.text("prompt_parts.j2")])
    return run_name(options.server_identity | {"prompt_hash": prompt})
