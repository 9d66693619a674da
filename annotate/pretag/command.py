"""`annotate pretag`: draft the labels that a run still lacks, and account for every turn."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from annotate.importer.command import import_files
from annotate.llm.budget import Budget
from annotate.llm.dry_run import together
from annotate.llm.model import Model
from annotate.llm.settings import BUILTIN, ModelOptions
from annotate.pretag.advice import pilot_advice
from annotate.pretag.builtin import BuiltinTagger
from annotate.pretag.builtin.tagger import is_given
from annotate.pretag.model_jobs import FailedCall, JobResult, Progress, clear_to_ask, run_job
from annotate.pretag.out_rows import check_rows_file, write_rows
from annotate.pretag.poor_results import poor_results
from annotate.pretag.run_identity import Recipe, check_name, choose_runs
from annotate.pretag.taggers.prompted import PromptedTagger
from annotate.pretag.taggers.shots import Shots
from annotate.workspace import runs
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import dialogue_ids, get_dialogue, schemes_present
from annotate.workspace.labels import Author
from annotate.workspace.named_ids import Ids, chosen_ids
from annotate.workspace.runs import Assignment
from schemas.errors import InputError, Notice
from schemas.results import short_repr

_CHUNK = 200


@dataclass
class PretagResult(JobResult):
    run: str
    """Where the schemes have different runs, the newest of them."""
    findings: dict[str, int] = field(default_factory=dict)
    skipped: list[Notice] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    runs: dict[str, str] = field(default_factory=dict)
    """By scheme."""
    empty: int = 0
    """Those of `turns` for which no field could be drafted."""

    __repr__ = short_repr


@dataclass
class _Job:
    workspace: Workspace
    recipe: Recipe
    runs: Mapping[str, Author]
    work: list[Assignment]
    result: PretagResult
    progress: Progress

    def __post_init__(self) -> None:
        self.to_do: dict[str, frozenset[int]] = {}
        for one in self.work:
            done = runs.drafted_turns(self.workspace, one.dialogue, self.runs[one.scheme].id)
            if not one.turns <= done:
                self.to_do[one.dialogue] = one.turns - done if done else one.turns
        self._done, self._total = 0, sum(map(len, self.to_do.values()))

    def advance(self, turns: int = 1) -> None:
        self._done += turns
        self.progress(self._done, self._total)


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
    ids: Ids | None = None,
    accepted: bool = False,
    name: str | None = None,
    **model_options: Any,
) -> PretagResult:
    """Pre-tag the dialogues in `files` or `ids`, or else every turn that has no accepted label.

    `accepted` takes the dialogues that have accepted labels instead, the test split last, so that
    the run can be scored and calibrated. `name` names the run. Calling it again goes on where it
    stopped. `out` gets one JSON line for each pre-tagged turn. `model_options` are the command's
    other options, such as `base_url`, `max_cost` or `dry_run`.
    """
    options = ModelOptions(model, **model_options)
    if shots < 0 or (limit is not None and limit < 1):
        raise InputError("--limit must be 1 or more, and --shots 0 or more.")
    if shots and model == BUILTIN:
        raise InputError("--shots is for a language model. Name one with --model.")
    if out and Path(out).resolve() in {Path(file).resolve() for file in files}:
        raise InputError(f"--out would overwrite the input {out}. Name another file.")
    check_name(name)
    check_rows_file(out)
    imported = import_files(files, workspace=workspace, scheme=scheme) if files else None
    with open_workspace(workspace) as opened, opened.exclusive("pretag"):
        check_rows_file(out, opened)
        named = chosen_ids(opened, ids, scheme)
        if imported:
            wanted = set(named or imported.ids)
            named = [one for one in imported.ids if one in wanted]
        work = _work(opened, named, scheme, limit, accepted)
        learners = opened.schemes.names if shots or model == BUILTIN else []
        examples = {one: runs.learning_examples(opened, one) for one in learners}
        recipe = Recipe(options, shots, opened.guidelines(guidelines), examples)
        worked = list(dict.fromkeys(assignment.scheme for assignment in work))
        present = worked or [one.name for one in schemes_present(opened, scheme)]
        with opened.transaction(write=not options.dry_run):
            chosen = choose_runs(opened, recipe, present or opened.schemes.names, name)
            for one in () if options.dry_run else worked:
                runs.start_run(opened, chosen[one], one)
            # Within the transaction, so that a run which is stopped here leaves no trace.
            cautions = _clear_to_draft(opened, recipe, chosen, work)
        newest = max(chosen.values(), key=lambda run: (not run.id, run.id))
        result = PretagResult(newest.name, runs={one: run.name for one, run in chosen.items()})
        if imported:
            result.skipped, result.warnings = [*imported.skipped], [*imported.warnings]
        result.warnings += [Notice(str(options.destination), text) for text in cautions]
        job = _Job(opened, recipe, chosen, work, result, progress)
        if model != BUILTIN:
            _warn(job, worked, accepted and limit is not None)
            _draft_with_model(job)
        elif not options.dry_run:
            _draft_built_in(job, worked)
        _account(job)
        for one in worked if options.dry_run or accepted else ():
            result.warnings += poor_results(opened, opened.scheme(one), [chosen[one]])
        if out and not options.dry_run:
            write_rows(opened, out, ((chosen[one.scheme], one) for one in work))
    return result


def _work(
    workspace: Workspace,
    named: list[str] | None,
    scheme: str | None,
    limit: int | None,
    accepted: bool,
) -> list[Assignment]:
    ids = dialogue_ids(workspace, scheme) if named is None else named
    if accepted and not (ids := runs.pilot_dialogues(workspace, ids)):
        raise InputError(
            "--accepted finds no dialogue with accepted labels. Import a labelled file, or have a "
            "few dialogues corrected and run `qc accept`."
        )
    return runs.assignments(workspace, ids, limit, whole=accepted or named is not None)


def _clear_to_draft(
    workspace: Workspace, recipe: Recipe, chosen: Mapping[str, Author], work: Sequence[Assignment]
) -> list[str]:
    """`clear_to_ask` for the dialogues with turns left to draft, and the examples for those."""
    if recipe.options.name == BUILTIN:
        return []
    left = [
        one
        for one in work
        if not one.turns <= runs.drafted_turns(workspace, one.dialogue, chosen[one.scheme].id)
    ]
    schemes = sorted({one.scheme for one in left})
    shown = (example for scheme in schemes for example in recipe.examples.get(scheme, ()))
    return clear_to_ask(workspace, recipe.options, (one.dialogue for one in left), shown)


def _warn(job: _Job, schemes: Sequence[str], is_pilot: bool) -> None:
    texts, options = job.recipe.guidelines, job.recipe.options
    for scheme in schemes:
        job.result.warnings += [Notice(scheme, w) for w in texts.warnings(texts.schemes[scheme])]
    for scheme in schemes if options.dry_run else ():
        declared, run = texts.schemes[scheme], job.runs[scheme]
        turns = sum(
            len(job.to_do.get(one.dialogue, ())) for one in job.work if one.scheme == scheme
        )
        if not is_pilot and (tip := pilot_advice(job.workspace, declared, [run], turns)):
            job.result.notes.append(tip)


def _draft_built_in(job: _Job, schemes: Sequence[str]) -> None:
    examples = (example for scheme in schemes for example in job.recipe.examples[scheme])
    tagger, names = BuiltinTagger(examples, map(job.workspace.scheme, schemes)), list(job.to_do)
    job.advance(0)
    for start in range(0, len(names), _CHUNK):
        dialogues = [get_dialogue(job.workspace, name) for name in names[start : start + _CHUNK]]
        tagged = tagger.tag(dialogues)
        with job.workspace.transaction():
            for dialogue, drafts in zip(dialogues, tagged, strict=True):
                run, wanted = job.runs[dialogue.scheme].id, job.to_do[dialogue.id]
                job.advance(runs.store_drafts(job.workspace, dialogue, run, drafts, wanted))
    for scheme in schemes:
        notes = tagger.notes(job.workspace.scheme(scheme))
        job.result.notes += [f"{scheme} {note}" for note in notes] if len(schemes) > 1 else notes


def _draft_with_model(job: _Job) -> None:
    recipe, result, options = job.recipe, job.result, job.recipe.options
    examples = [example for scheme in job.runs for example in recipe.examples.get(scheme, ())]
    shots = Shots(examples, recipe.shots, recipe.guidelines.schemes)

    async def draft(model: Model, name: str) -> None:
        dialogue = get_dialogue(job.workspace, name)
        run, wanted = job.runs[dialogue.scheme].id, job.to_do[name]
        tagger = PromptedTagger(model, recipe.guidelines, shots, options.max_tokens)
        known = runs.run_track(job.workspace, name, run)
        # A batch run passes over each turn once a wave, so there only stored turns count.
        drafts = await tagger.tag(dialogue, wanted, known, None if options.batch else job.advance)
        if not options.dry_run:
            stored = runs.store_drafts(job.workspace, dialogue, run, drafts, wanted)
            job.advance(stored * options.batch)

    job.advance(0)
    sizes: dict[str, dict[str, int]] = {}
    for one in (one for one in job.work if one.dialogue in job.to_do):
        sizes.setdefault(job.runs[one.scheme].name, {})[one.dialogue] = len(job.to_do[one.dialogue])
    # Each run has its own account, and all share the cap.
    budget = Budget(options.max_cost)
    for run, turns in (sizes or {result.run: {}}).items():
        run_job(job.workspace, options, run, turns, draft, part := JobResult(), budget)
        _add(result, part)
        if result.stopped:
            break
    if recipe.shots and not examples:
        result.notes.append("There are no accepted labels yet, so --shots added no example.")


def _add(result: JobResult, part: JobResult) -> None:
    result.requests += part.requests
    result.cached += part.cached
    result.spending.add(part.spending)
    result.stopped = part.stopped
    result.notes += [note for note in part.notes if note not in result.notes]
    if part.estimate:
        result.estimate = together([one for one in (result.estimate, part.estimate) if one])


def _account(job: _Job) -> None:
    result, findings = job.result, Counter[str]()
    for assignment in job.work:
        dialogue, run = (
            get_dialogue(job.workspace, assignment.dialogue),
            job.runs[assignment.scheme],
        )
        labelled = runs.drafted_turns(job.workspace, dialogue.id, run.id) & assignment.turns
        failures = [
            FailedCall(dialogue.id, draft.turn, failure.field, failure.cause, failure.detail)
            for draft in runs.unfinished(job.workspace, dialogue.id, run.id)
            for failure in draft.failures
        ]
        failed = {failure.turn for failure in failures} & assignment.turns
        result.dialogues += 1
        result.turns += len(labelled)
        result.new += len(labelled.intersection(job.to_do.get(dialogue.id, ())))
        result.failed += len(failed)
        result.pending += len(assignment.turns - labelled - failed)
        result.failures += failures
        track = runs.run_track(job.workspace, dialogue.id, run.id)
        result.empty += sum(not any(map(is_given, track[turn].values())) for turn in labelled)
        found = job.workspace.scheme(dialogue.scheme).findings(dialogue, track)
        findings.update(finding.rule for finding in found if finding.turn in labelled)
    # A field is empty only where the built-in tagger left it so, and its notes say why.
    result.findings = {r: n for r, n in sorted(findings.items()) if not r.startswith("missing_")}
