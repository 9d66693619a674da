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
from annotate.pretag.taggers.requests import WINDOW
from annotate.pretag.taggers.shots import Shots
from annotate.workspace import runs
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import dialogue_ids, get_dialogue, schemes_present
from annotate.workspace.labels import Author
from annotate.workspace.named_ids import Ids, chosen_ids
from annotate.workspace.runs import Assignment
from schemas.errors import InputError, Notice
from schemas.identity import spell_split
from schemas.results import short_repr

_CHUNK = 200
"""How many dialogues the built-in tagger drafts and stores in one transaction."""


@dataclass
class PretagResult(JobResult):
    """The result of `pretag_dialogues`: its run, its counts of turns, its cost and its warnings."""

    run: str
    """The name of the run that holds the pre-tags. If schemes have different runs, the newest."""
    findings: dict[str, int] = field(default_factory=dict)
    """For each of the scheme's consistency rules, how many times the pre-tags break it."""
    skipped: list[Notice] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    runs: dict[str, str] = field(default_factory=dict)
    """For each scheme, the name of the run that holds its pre-tags."""
    empty: int = 0
    """How many of the pre-tagged turns have no value in any field."""

    __repr__ = short_repr


@dataclass
class _Job:
    """One `pretag` command's work: the turns that are left to draft, and its progress and
    result.
    """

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
    split: str | None = None,
    window: int = WINDOW,
    **model_options: Any,
) -> PretagResult:
    """Draft labels for dialogues, with the built-in tagger or a language model.

    The drafts are stored in the workspace as the pre-tags of a run. With neither `files` nor `ids`,
    every turn that has no accepted label is drafted. Calling it again goes on where it stopped.

    Args:
        files: Dialogue files to import first. Only their dialogues are drafted.
        workspace: The workspace's folder.
        scheme: The one scheme to work on. By default, all that have dialogues.
        model: `builtin`, the name of a model at a server, or `hf:ID` for one in this process.
        limit: Work on only this many dialogues, from the first.
        shots: How many similar accepted turns each prompt shows as examples.
        out: A file that gets one JSON line for each pre-tagged turn.
        guidelines: A folder whose tutorials and prompts replace the scheme's own.
        progress: A function that is called with the turns done and the turns in all.
        ids: The ids of the dialogues to draft.
        accepted: Draft the dialogues that have accepted labels instead, the test split last, so
            that the run can be scored and calibrated.
        name: A name for the run. By default it is named after the model and a hash.
        split: Draft only the dialogues that are in this split. It moves none to another.
        window: How many earlier messages a model's prompt shows. Open concerns are always shown.
        **model_options: The command's other options, such as `base_url`, `max_cost` or `dry_run`.

    Example:
        >>> import annotate
        >>> result = annotate.pretag_dialogues(["examples/persuasion.csv"], workspace="study")
        >>> result.turns > 0, result.failed
        (True, 0)
        >>> annotate.pretag_dialogues(workspace="study").new
        0
    """
    options = ModelOptions(model, **model_options)
    if shots < 0 or (limit is not None and limit < 1):
        raise InputError("--limit must be 1 or more, and --shots 0 or more.")
    if window < 0:
        raise InputError("--window must be 0 or more.")
    if window != WINDOW and model == BUILTIN:
        raise InputError("--window is for a language model. Name one with --model.")
    split = spell_split(split) if split else None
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
        work = _work(opened, named, scheme, split, limit, accepted)
        learners = opened.schemes.names if shots or model == BUILTIN else []
        examples = {one: runs.learning_examples(opened, one) for one in learners}
        recipe = Recipe(options, shots, opened.guidelines(guidelines), examples, window)
        worked = list(dict.fromkeys(assignment.scheme for assignment in work))
        present = worked or [one.name for one in schemes_present(opened, scheme)]
        with opened.transaction(write=not options.dry_run):
            chosen = choose_runs(opened, recipe, present or opened.schemes.names, name)
            if not options.dry_run:
                for one in worked:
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
            _warn(job, worked, is_pilot=accepted)
            _draft_with_model(job)
        elif not options.dry_run:
            _draft_built_in(job, worked)
        _account(job)
        if options.dry_run or accepted:
            for one in worked:
                result.warnings += poor_results(opened, opened.scheme(one), [chosen[one]])
        if out and not options.dry_run:
            write_rows(opened, out, ((chosen[one.scheme], one) for one in work))
    return result


def _work(
    workspace: Workspace,
    named: list[str] | None,
    scheme: str | None,
    split: str | None,
    limit: int | None,
    accepted: bool,
) -> list[Assignment]:
    """Return the dialogues that the command covers, each with the turns to pre-tag."""
    ids = dialogue_ids(workspace, scheme) if named is None else named
    if split and not (ids := runs.in_split(workspace, ids, split)):
        raise InputError(
            f"None of these dialogues is in the {split} split. To put a file's dialogues there, "
            f"use `annotate import FILE --split {split}`."
        )
    if accepted and not (ids := runs.pilot_dialogues(workspace, ids)):
        raise InputError(
            "--accepted finds no dialogue with accepted labels. Import a labelled file, or have a "
            "few dialogues corrected and run `qc accept`."
        )
    return runs.assignments(workspace, ids, limit, whole=accepted or named is not None)


def _clear_to_draft(
    workspace: Workspace, recipe: Recipe, chosen: Mapping[str, Author], work: Sequence[Assignment]
) -> list[str]:
    """Check that the dialogues left to draft, and their examples, may be sent to the model.

    It returns notes for the user, and raises InputError as `clear_to_ask` does.
    """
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
    """Add the guidelines' warnings to the result, and in a dry run the advice to run a pilot."""
    texts, options = job.recipe.guidelines, job.recipe.options
    for scheme in schemes:
        job.result.warnings += [Notice(scheme, w) for w in texts.warnings(texts.schemes[scheme])]
    if not options.dry_run:
        return
    for scheme in schemes:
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
        details = job.runs[dialogue.scheme].details
        tagger = PromptedTagger(
            model,
            recipe.guidelines,
            shots,
            options.max_tokens,
            window=details.get("window"),
            shares_requests=dialogue.scheme in details.get("shared_prompts", {}),
        )
        known = runs.run_track(job.workspace, name, run)
        # A batch run passes over each turn once a wave, so there only stored turns count.
        drafts = await tagger.tag(dialogue, wanted, known, None if options.batch else job.advance)
        if not options.dry_run:
            stored = runs.store_drafts(job.workspace, dialogue, run, drafts, wanted)
            job.advance(stored if options.batch else 0)

    job.advance(0)
    sizes: dict[str, dict[str, int]] = {}
    for one in job.work:
        if one.dialogue not in job.to_do:
            continue
        sizes.setdefault(job.runs[one.scheme].name, {})[one.dialogue] = len(job.to_do[one.dialogue])
    # Each run has its own account, and all share the cap.
    budget = Budget(options.max_cost)
    for run, turns in (sizes or {result.run: {}}).items():
        part = JobResult()
        run_job(job.workspace, options, run, turns, draft, part, budget)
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
    """Count the job's finished, failed and pending turns and its rule findings into its result."""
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
