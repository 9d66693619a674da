"""`annotate pretag`: draft the labels that a run still owes, and account for every turn."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from annotate.atomic import check_target, replacing
from annotate.importing import import_files
from annotate.llm.model import Model
from annotate.llm.settings import BUILTIN, ModelOptions
from annotate.model_jobs import FailedCall, JobResult, Progress, run_job, run_name
from annotate.pretag import builtin
from annotate.pretag.prompted import PromptedTagger
from annotate.pretag.shots import Shots
from annotate.workspace import runs
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.decisions import training_examples
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.intake import was_imported
from annotate.workspace.labels import authors, ensure_author, labels_by
from annotate.workspace.runs import Assignment
from guidelines.loader import Guidelines
from schemas.dialogue import Example
from schemas.errors import InputError, Notice
from schemas.hashing import digest
from schemas.registry import SCHEMES, get_scheme

_CHUNK = 200


@dataclass
class PretagResult(JobResult):
    run: str
    findings: dict[str, int] = field(default_factory=dict)
    skipped: list[Notice] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)


@dataclass(frozen=True)
class _Job:
    workspace: Workspace
    run: int
    work: list[Assignment]
    examples: list[Example]
    result: PretagResult
    progress: Progress


def pretag(
    files: Sequence[str | Path] = (),
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    model: str = BUILTIN,
    limit: int | None = None,
    shots: int = 0,
    out: str | Path | None = None,
    guidelines: str | Path | None = None,
    progress: Progress = lambda done, total: None,
    **model_options: Any,
) -> PretagResult:
    """Pre-tag the dialogues in `files`, or else every turn that has no accepted label.

    Calling it again goes on where it stopped. `out` gets one JSON line for each pre-tagged turn.
    `model_options` are the command's other options, such as `base_url`, `max_cost` or `dry_run`.
    """
    options, texts = ModelOptions(model, **model_options), Guidelines(guidelines)
    if shots < 0 or (limit is not None and limit < 1):
        raise InputError("--limit must be 1 or more, and --shots 0 or more.")
    if shots and model == BUILTIN:
        raise InputError("--shots is for a language model. Name one with --model.")
    if out and Path(out).resolve() in {Path(file).resolve() for file in files}:
        raise InputError(f"--out would overwrite the input {out}. Name another file.")
    if out:
        check_target(out, ".jsonl", ".json")
    identity: dict[str, Any] = {"model": model, "rules": builtin.VERSION}
    if model != BUILTIN:
        identity = {"model": model, "prompt_hash": texts.prompt_hash(), "shots": shots}
        identity["extra_body"] = digest(options.extra_body)
    imported = import_files(files, workspace=workspace, scheme=scheme) if files else None
    with open_workspace(workspace) as opened, opened.exclusive("pretag"):
        if out and was_imported(opened, Path(out)):
            raise InputError(f"--out would overwrite {out}, which was imported. Name another file.")
        examples = list(training_examples(opened)) if shots or model == BUILTIN else []
        name, run = _run(opened, identity, examples, texts, options.dry_run)
        work = runs.assignments(opened, run, imported.ids if imported else None, scheme, limit)
        job = _Job(opened, run, work, examples, PretagResult(name), progress)
        if not options.dry_run:
            with opened.transaction():
                for present in dict.fromkeys(assignment.scheme for assignment in work):
                    runs.start_run(opened, authors(opened)[run], present)
        if model != BUILTIN:
            _draft_with_model(job, options, texts, shots)
        elif not options.dry_run:
            _draft_built_in(job)
        _account(job)
        if out and not options.dry_run:
            with replacing(Path(out)) as partial, partial.open("w", encoding="utf-8") as lines:
                lines.writelines(json.dumps(row) + "\n" for row in _rows(job))
    if imported:
        job.result.skipped, job.result.warnings = imported.skipped, imported.warnings
    return job.result


def _run(
    workspace: Workspace,
    identity: dict[str, Any],
    examples: list[Example],
    texts: Guidelines,
    dry_run: bool,
) -> tuple[str, int]:
    """The run's name and id. A dry run adds none, and 0 stands for a run that has done nothing.

    The same model, prompts and labels to learn from give the same run, on whichever server.
    """
    learned = [digest([e.dialogue.id, e.dialogue.group, e.track]) for e in examples]
    identity = identity | {"learned_from": digest(learned)}
    name = run_name(identity)
    if dry_run:
        return name, next((run.id for run in authors(workspace).values() if run.name == name), 0)
    details = identity | {
        "learned_turns": sum(len(example.track) for example in examples),
        "guideline_version": {name: texts.version(scheme) for name, scheme in SCHEMES.items()},
    }
    return name, ensure_author(workspace, name, "run", "model", details).id


def _draft_built_in(job: _Job) -> None:
    tagger = builtin.BuiltinTagger(job.examples)
    owed = [assignment for assignment in job.work if assignment.owed]
    done, total = 0, sum(len(assignment.owed) for assignment in owed)
    for start in range(0, len(owed), _CHUNK):
        job.progress(done, total)
        chunk = owed[start : start + _CHUNK]
        dialogues = [get_dialogue(job.workspace, assignment.dialogue) for assignment in chunk]
        tagged = tagger.tag(dialogues)
        with job.workspace.transaction():
            for assignment, dialogue, drafts in zip(chunk, dialogues, tagged, strict=True):
                done += runs.store_drafts(job.workspace, dialogue, job.run, drafts, assignment.owed)
    for name in dict.fromkeys(assignment.scheme for assignment in job.work):
        job.result.notes += tagger.notes(get_scheme(name))


def _draft_with_model(job: _Job, options: ModelOptions, texts: Guidelines, shots: int) -> None:
    owed = {assignment.dialogue: assignment.owed for assignment in job.work if assignment.owed}
    done, total, chosen = 0, sum(map(len, owed.values())), Shots(job.examples, shots)

    def advance(turns: int = 1) -> None:
        nonlocal done
        done += turns
        job.progress(done, total)

    async def draft(model: Model, name: str) -> None:
        dialogue, known = (
            get_dialogue(job.workspace, name),
            runs.run_track(job.workspace, name, job.run),
        )
        tagger = PromptedTagger(model, texts, chosen, options.max_tokens)
        # A batch run passes over each turn once a wave, so there only stored turns count.
        drafts = await tagger.tag(dialogue, owed[name], known, None if options.batch else advance)
        if not options.dry_run:
            stored = runs.store_drafts(job.workspace, dialogue, job.run, drafts, owed[name])
            advance(stored * options.batch)

    advance(0)
    sizes = {name: len(turns) for name, turns in owed.items()}
    run_job(job.workspace, options, job.result.run, sizes, draft, job.result)
    if shots and not job.examples:
        job.result.notes.append("There are no accepted labels yet, so --shots added no example.")


def _account(job: _Job) -> None:
    result, findings = job.result, Counter[str]()
    for assignment in job.work:
        dialogue = get_dialogue(job.workspace, assignment.dialogue)
        labelled = labels_by(job.workspace, dialogue.id, job.run).keys() & assignment.turns
        failures = [
            FailedCall(dialogue.id, draft.turn, failure.field, failure.cause, failure.detail)
            for draft in runs.unfinished(job.workspace, dialogue.id, job.run)
            for failure in draft.failures
        ]
        failed = {failure.turn for failure in failures} & assignment.turns
        result.dialogues += 1
        result.turns += len(labelled)
        result.new += len(labelled & assignment.owed)
        result.failed += len(failed)
        result.pending += len(assignment.turns - labelled - failed)
        result.failures += failures
        track = runs.run_track(job.workspace, dialogue.id, job.run)
        found = get_scheme(dialogue.scheme).findings(dialogue, track)
        findings.update(finding.rule for finding in found if finding.turn in labelled)
    result.findings = dict(sorted(findings.items()))


def _rows(job: _Job) -> Iterator[dict[str, Any]]:
    for assignment in job.work:
        dialogue = get_dialogue(job.workspace, assignment.dialogue)
        labelled = labels_by(job.workspace, dialogue.id, job.run).keys() & assignment.turns
        track = runs.run_track(job.workspace, dialogue.id, job.run)
        sources = dict.fromkeys(labelled, f"pretag:{job.result.run}")
        yield from get_scheme(dialogue.scheme).rows(dialogue, track, sources)
