"""`annotate pretag`: draft the labels that a run still owes, and account for every turn."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from annotate.atomic import replacing
from annotate.importing import import_files
from annotate.llm.connect import BUILTIN, ModelOptions, connect
from annotate.llm.workers import run_blocking, work_through
from annotate.pretag import builtin
from annotate.pretag.prompted import PromptedTagger
from annotate.pretag.shots import Shots
from annotate.workspace import runs
from annotate.workspace.database import REPLY_CACHE, Workspace, open_workspace
from annotate.workspace.decisions import training_examples
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.labels import Author, ensure_author, labels_by
from annotate.workspace.runs import Assignment
from guidelines.loader import Guidelines
from schemas.dialogue import Example
from schemas.errors import InputError, Notice
from schemas.hashing import digest
from schemas.registry import SCHEMES, get_scheme

Progress = Callable[[int, int], None]
_CHUNK = 200


@dataclass(frozen=True)
class FailedCall:
    dialogue_id: str
    turn: int
    field: str
    cause: str
    detail: str


@dataclass
class PretagResult:
    """The counts cover the dialogues that the command was about, earlier work on them included."""

    run: str
    dialogues: int = 0
    turns: int = 0
    """Turns that have a pre-tag from this run."""
    new: int = 0
    """Those of them that were drafted now."""
    failed: int = 0
    """Turns that have none, because a call failed or they wait for one that did."""
    requests: int = 0
    cached: int = 0
    tokens: dict[str, int] = field(default_factory=dict)
    failures: list[FailedCall] = field(default_factory=list)
    findings: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    skipped: list[Notice] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)


def pretag(
    files: Sequence[str | Path] = (),
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    model: str = BUILTIN,
    base_url: str | None = None,
    concurrency: int = 8,
    limit: int | None = None,
    shots: int = 0,
    out: str | Path | None = None,
    guidelines: str | Path | None = None,
    max_tokens: int = 4096,
    timeout: float = 600.0,
    extra_body: Mapping[str, Any] | None = None,
    progress: Progress = lambda done, total: None,
) -> PretagResult:
    """Pre-tag the dialogues in `files`, or else every turn that has no accepted label.

    Calling it again goes on where it stopped. `out` gets one JSON line for each pre-tagged turn.
    """
    options = ModelOptions(model, base_url, concurrency, max_tokens, timeout, extra_body or {})
    if shots < 0 or (limit is not None and limit < 1):
        raise InputError("--limit must be 1 or more, and --shots 0 or more.")
    if shots and model == BUILTIN:
        raise InputError("--shots is for a language model. Name one with --model.")
    if out and Path(out).resolve() in {Path(file).resolve() for file in files}:
        raise InputError(f"--out would overwrite the input {out}. Name another file.")
    texts = Guidelines(guidelines)
    identity: dict[str, Any] = {"model": model, "rules": builtin.VERSION}
    if model != BUILTIN:
        identity = {"model": model, "prompt_hash": texts.prompt_hash(), "shots": shots}
        identity["extra_body"] = digest(options.extra_body)
    imported = import_files(files, workspace=workspace, scheme=scheme) if files else None
    with open_workspace(workspace) as opened, opened.exclusive("pretag"):
        examples = list(training_examples(opened)) if shots or model == BUILTIN else []
        run = _run(opened, identity, examples, texts)
        result = PretagResult(run.name)
        work = runs.assignments(opened, run.id, imported.ids if imported else None, scheme, limit)
        owed = [assignment for assignment in work if assignment.owed]
        with opened.transaction():
            for name in dict.fromkeys(assignment.scheme for assignment in work):
                runs.start_run(opened, run, name)
        if model == BUILTIN:
            _draft_built_in(opened, run, work, examples, result, progress)
        elif owed:
            chosen = Shots(examples, shots)
            run_blocking(_draft_with(options, texts, chosen, opened, run, owed, result, progress))
        if shots and not examples:
            result.notes.append("There are no accepted labels yet, so --shots added no example.")
        _account(opened, run, work, result)
        if out:
            with replacing(Path(out)) as partial, partial.open("w", encoding="utf-8") as lines:
                lines.writelines(json.dumps(row) + "\n" for row in _rows(opened, run, work))
    if imported:
        result.skipped, result.warnings = imported.skipped, imported.warnings
    return result


def run_name(identity: Mapping[str, Any]) -> str:
    """The model's name without any folder, and a hash of all that makes the run what it is."""
    short = re.sub(r"[^\w.]+", "-", Path(identity["model"]).name).strip("-")[:40]
    return f"{short}-{digest(identity, 8)}"


def _run(
    workspace: Workspace, identity: dict[str, Any], examples: list[Example], texts: Guidelines
) -> Author:
    """The same model, prompts and labels to learn from give the same run, on whichever server."""
    learned = [digest([e.dialogue.id, e.dialogue.group, e.track]) for e in examples]
    identity = identity | {"learned_from": digest(learned)}
    details = identity | {
        "learned_turns": sum(len(example.track) for example in examples),
        "guideline_version": {name: texts.version(scheme) for name, scheme in SCHEMES.items()},
    }
    return ensure_author(workspace, run_name(identity), "run", "model", details)


def _draft_built_in(
    workspace: Workspace,
    run: Author,
    work: list[Assignment],
    examples: list[Example],
    result: PretagResult,
    progress: Progress,
) -> None:
    tagger = builtin.BuiltinTagger(examples)
    owed = [assignment for assignment in work if assignment.owed]
    done, total = 0, sum(len(assignment.owed) for assignment in owed)
    for start in range(0, len(owed), _CHUNK):
        progress(done, total)
        chunk = owed[start : start + _CHUNK]
        dialogues = [get_dialogue(workspace, assignment.dialogue) for assignment in chunk]
        tagged = tagger.tag(dialogues)
        with workspace.transaction():
            for assignment, dialogue, drafts in zip(chunk, dialogues, tagged, strict=True):
                runs.store_drafts(workspace, dialogue, run.id, drafts, assignment.owed)
                done += len(assignment.owed)
    for name in dict.fromkeys(assignment.scheme for assignment in work):
        result.notes += tagger.notes(get_scheme(name))


async def _draft_with(
    options: ModelOptions,
    texts: Guidelines,
    shots: Shots,
    workspace: Workspace,
    run: Author,
    owed: list[Assignment],
    result: PretagResult,
    progress: Progress,
) -> None:
    done, total = count(1), sum(len(assignment.owed) for assignment in owed)
    progress(0, total)
    async with connect(options, workspace.folder / REPLY_CACHE) as model:
        tagger = PromptedTagger(model, texts, shots, options.max_tokens)

        async def draft(assignment: Assignment) -> None:
            dialogue = get_dialogue(workspace, assignment.dialogue)
            known = runs.run_track(workspace, dialogue.id, run.id)
            drafts = await tagger.tag(
                dialogue, assignment.owed, known, lambda: progress(next(done), total)
            )
            runs.store_drafts(workspace, dialogue, run.id, drafts, assignment.owed)

        await work_through(owed, draft, options.concurrency)
    result.requests, result.cached = model.backend.requests, model.cached
    result.tokens = dict(model.tokens)
    result.notes += model.backend.notes


def _account(
    workspace: Workspace, run: Author, work: list[Assignment], result: PretagResult
) -> None:
    findings: Counter[str] = Counter()
    for assignment in work:
        dialogue = get_dialogue(workspace, assignment.dialogue)
        labelled = labels_by(workspace, dialogue.id, run.id).keys() & assignment.turns
        result.dialogues += 1
        result.turns += len(labelled)
        result.new += len(labelled & assignment.owed)
        result.failed += len(assignment.turns - labelled)
        result.failures += [
            FailedCall(dialogue.id, draft.turn, failure.field, failure.cause, failure.detail)
            for draft in runs.unfinished(workspace, dialogue.id, run.id)
            for failure in draft.failures
        ]
        track = runs.run_track(workspace, dialogue.id, run.id)
        found = get_scheme(dialogue.scheme).findings(dialogue, track)
        findings.update(finding.rule for finding in found if finding.turn in labelled)
    result.findings = dict(sorted(findings.items()))


def _rows(workspace: Workspace, run: Author, work: list[Assignment]) -> Iterator[dict[str, Any]]:
    for assignment in work:
        dialogue = get_dialogue(workspace, assignment.dialogue)
        labelled = labels_by(workspace, dialogue.id, run.id).keys() & assignment.turns
        track = runs.run_track(workspace, dialogue.id, run.id)
        sources = dict.fromkeys(labelled, f"pretag:{run.name}")
        yield from get_scheme(dialogue.scheme).rows(dialogue, track, sources)
