"""`annotate calibrate`: a better run from a model's drafts and the accepted labels, at no cost."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from annotate.output.phrases import counted
from annotate.pretag import builtin
from annotate.pretag.builtin.learner import Folds
from annotate.pretag.builtin.rulebook import LEAST_TURNS, Fittable, Lesson, Reading
from annotate.pretag.builtin.tagger import BuiltinTagger, is_given
from annotate.pretag.out_rows import check_rows_file, write_rows
from annotate.pretag.run_identity import check_name, examples_hash
from annotate.pretag.taggers import calibration
from annotate.pretag.taggers.calibration import CheckedDraft, FieldCalibration, Source
from annotate.pretag.taggers.drafts import Draft, unknown_options
from annotate.workspace import runs
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import field_keys, get_dialogue, schemes_present
from annotate.workspace.labels import (
    Author,
    AuthorDetails,
    authors,
    ensure_author,
    get_label,
    pretags_of,
    track_of,
)
from annotate.workspace.outcomes import accepted_labels
from annotate.workspace.twin_choice import without_twins
from schemas.dialogue import Dialogue, Example
from schemas.errors import InputError, Notice
from schemas.estimates import Estimate
from schemas.hashing import digest
from schemas.identity import fold_of
from schemas.results import short_repr
from schemas.scheme import Scheme

_CHUNK = 200
_LEAST_FOLDS = 3
"""The fewest folds that calibration needs: one to draft, and two to cross-validate on."""
_PILOT = "Draft more of them with `annotate pretag --accepted --limit 40` and the run's options."


@dataclass(frozen=True)
class CalibratedField:
    """The cross-validated scores of each way to draft one field, and which way was kept."""

    kept: Source
    metric: str
    turns: int
    dialogues: int
    model: Estimate
    tagger: Estimate | None
    """The built-in tagger's score, or None if it has neither rules nor enough labels for the
    field.
    """
    combined: Estimate
    constant: Estimate


@dataclass
class CalibrateResult:
    """The result of `calibrate`: the new run's name and size, and the scores of each field."""

    run: str
    source: str
    """The name of the run that was calibrated."""
    dialogues: int = 0
    turns: int = 0
    fields: dict[str, CalibratedField] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    __repr__ = short_repr


@dataclass(frozen=True)
class _Calibrated:
    """What calibration learned for one scheme, with the dialogues that the new run will cover."""

    scheme: Scheme
    dialogues: list[str]
    examples: list[Example]
    tagger: BuiltinTagger
    fields: list[FieldCalibration]


def calibrate(
    run: str,
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    name: str | None = None,
    out: str | Path | None = None,
) -> CalibrateResult:
    """Learn how a run's drafts relate to the accepted labels, and store the result as a new run.

    Each choice and scale comes from the model, the built-in tagger or their combination, whichever
    does best in cross-validation by dialogue, and gets a confidence. Free text stays the model's.
    The new run covers all that `run` has drafted, so call it again after drafting more.

    Args:
        run: The name of the run to calibrate, or a start of it that no other run shares.
        workspace: The workspace's folder.
        scheme: The one scheme to calibrate. By default, all that have dialogues.
        name: A name for the new run. By default it is `calibrated-` and a hash.
        out: A file that gets one JSON line for each turn of the new run.
    """
    check_name(name)
    with open_workspace(workspace) as opened, opened.exclusive("pretag"):
        check_rows_file(out, opened)
        source = runs.source_of(opened, runs.find_run(opened, run))
        result = CalibrateResult("", source.name)
        present = schemes_present(opened, scheme)
        with opened.transaction(write=False):
            learnt = [_learn(opened, source, one, result) for one in present]
        if not (usable := [one for one in learnt if one.fields]):
            why = " ".join(result.notes) or "It has no pre-tag here."
            raise InputError(f"The run {source.name} cannot be calibrated. {why}")
        new = _new_run(opened, source, usable, name)
        work = []
        for one in usable:
            for start in range(0, len(one.dialogues), _CHUNK):
                work += _store(opened, one, one.dialogues[start : start + _CHUNK], source, new)
            with opened.transaction():
                runs.start_run(opened, new, one.scheme.name)
        result.run, result.dialogues = new.name, len(work)
        result.turns = sum(len(assignment.turns) for assignment in work)
        if out:
            write_rows(opened, out, ((new, assignment) for assignment in work))
    return result


def _learn(
    workspace: Workspace, source: Author, scheme: Scheme, result: CalibrateResult
) -> _Calibrated:
    """Fit a calibration for each field of a scheme that has enough labels, and note the others."""
    ids = runs.dialogues_of(workspace, source.id, scheme.name)
    examples = runs.learning_examples(workspace, scheme.name) if ids else []
    learnt = _Calibrated(scheme, ids, examples, BuiltinTagger(examples, [scheme]), [])
    pairs: dict[str, list[CheckedDraft]] = {}
    corrected = 0
    for example, from_this_run in _pilot(workspace, source, learnt):
        corrected += from_this_run
        for name, pair in _pairs(workspace, source, example, learnt.tagger):
            pairs.setdefault(name, []).append(pair)
    keys = field_keys(workspace, scheme)
    if not ids:
        return learnt
    for declared in scheme.fields:
        key, own = keys[declared.name], pairs.get(declared.name, [])
        dialogues = len({pair.dialogue for pair in own})
        if not isinstance(declared, Fittable):
            result.notes.append(f"{key}: free text stays the model's.")
        elif len(own) < LEAST_TURNS or len({pair.lesson.fold for pair in own}) < _LEAST_FOLDS:
            result.notes.append(
                f"{key}: too little to learn from, with both a draft and an accepted value at "
                f"{counted(len(own), 'turn')} of {counted(dialogues, 'dialogue')} outside the "
                f"test split. {_PILOT}"
            )
        else:
            learnt.fields.append(FieldCalibration(scheme.name, declared, own, learnt.tagger))
            _describe(key, learnt.fields[-1], result)
    if corrected and learnt.fields:
        reason = (
            f"{corrected:,} accepted labels came from correcting this very run, or a run that "
            "shares its drafts, which flatters the model. Labels made blind give a fairer choice"
        )
        result.warnings.append(Notice(scheme.name, reason))
    return learnt


def _pilot(
    workspace: Workspace, source: Author, learnt: _Calibrated
) -> Iterator[tuple[Example, int]]:
    """Yield each of the run's dialogues that calibration may learn from, with its accepted labels.

    Each comes with the number of those labels that were made by correcting this run's drafts.
    """
    groups, known = {example.dialogue.group for example in learnt.examples}, authors(workspace)
    accepted = {name: accepted_labels(workspace, name) for name in learnt.dialogues}
    related = runs.related_runs(workspace, source)
    merits = {name: len(labels) for name, labels in accepted.items() if labels}
    for name in sorted(without_twins(workspace, learnt.scheme.name, merits)):
        dialogue, labels = get_dialogue(workspace, name), accepted[name].values()
        if dialogue.group in groups and dialogue.split != "test":
            seen = [known[get_label(workspace, label.saw).author] for label in labels if label.saw]
            corrected = sum(run.name in related for run in seen)
            yield runs.with_unknown(workspace, Example(dialogue, track_of(labels))), corrected


def _pairs(
    workspace: Workspace, source: Author, example: Example, tagger: BuiltinTagger
) -> Iterator[tuple[str, CheckedDraft]]:
    """Yield each field's name with its accepted and drafted value, at the turns that have both."""
    dialogue = example.dialogue
    drafts = track_of(pretags_of(workspace, dialogue.id, source.id).values())
    for reading in tagger.read(dialogue):
        for name in reading.evidence:
            value, drafted = (t.get(reading.turn, {}).get(name) for t in (example.track, drafts))
            if is_given(value) and is_given(drafted):
                unknown = unknown_options(example, reading.turn, name)
                lesson = Lesson(fold_of(dialogue), reading, value, unknown)
                yield name, CheckedDraft(dialogue.id, lesson, drafted)


def _describe(key: str, calibrated: FieldCalibration, result: CalibrateResult) -> None:
    """Add one field's scores, and any note or warning about them, to the result."""
    trial = calibrated.trial()
    accepted = trial.accepted
    scores = {source: accepted.score(drafts) for source, drafts in trial.drafts.items()}
    constant = accepted.score(accepted.constant())
    result.fields[key] = CalibratedField(
        kept=trial.kept,
        metric=accepted.metric,
        turns=len(accepted.dialogues),
        dialogues=len(set(accepted.dialogues)),
        model=scores["model"].estimate(),
        tagger=scores["tagger"].estimate() if "tagger" in scores else None,
        combined=scores["combined"].estimate(),
        constant=constant.estimate(),
    )
    if any(score.value > scores[trial.kept].value for score in scores.values()):
        result.notes.append(
            f"{key}: the highest score is not kept, since its lead may be luck. These turns do "
            "not show that the model and the tagger add to each other."
        )
    if scores[trial.kept].value < constant.value:
        result.warnings.append(Notice(key, "what is kept scores below a constant on these turns"))


def _new_run(
    workspace: Workspace, source: Author, learnt: Sequence[_Calibrated], name: str | None
) -> Author:
    """Return the calibrated run, creating it unless the same drafts and labels already made one."""
    examples = [example for one in learnt for example in one.examples]
    drafts = [
        digest(runs.run_track(workspace, dialogue, source.id))
        for one in learnt
        for dialogue in one.dialogues
    ]
    fields = [one.scheme.fields_text for one in learnt]
    method = calibration.VERSION, builtin.VERSION
    identity = digest([source.name, method, fields, examples_hash(examples), drafts], 8)
    kept: Mapping[str, Mapping[str, Source]] = {
        one.scheme.name: {f.field.name: f.trial().kept for f in one.fields} for one in learnt
    }
    inherited = ("model", "prompt_hash", "guideline_version")
    details: AuthorDetails = {
        **cast(AuthorDetails, {k: v for k, v in source.details.items() if k in inherited}),
        "calibrated_from": source.name,
        "calibration": identity,
        "kept": kept,
        "learned_turns": sum(len(example.track) for example in examples),
    }
    with workspace.transaction():
        new = ensure_author(workspace, name or f"calibrated-{identity}", "run", "model", details)
    if new.details.get("calibration") != identity:
        raise InputError(
            f"The name {name} is taken. With other drafts or other accepted labels, this is "
            "another run, and needs another --name."
        )
    return new


def _store(
    workspace: Workspace, learnt: _Calibrated, names: Sequence[str], source: Author, new: Author
) -> list[runs.Assignment]:
    """Store the calibrated drafts of these dialogues in the run `new`, and return their turns."""
    work: list[tuple[Dialogue, dict[int, Draft], frozenset[int]]] = []
    batches: dict[Folds, list[tuple[Reading, Draft]]] = {}
    for name in names:
        dialogue, track = get_dialogue(workspace, name), runs.run_track(workspace, name, source.id)
        turns, drafts = runs.drafted_turns(workspace, name, source.id), {}
        for reading in learnt.tagger.read(dialogue):
            # Unfinished turns come along, since a later turn may resolve a concern of theirs.
            if reading.turn in track:
                drafts[reading.turn] = Draft(reading.turn, dict(track[reading.turn]))
            if reading.turn in turns:
                draft = drafts[reading.turn]
                draft.values = dict.fromkeys(reading.values) | draft.values
                batches.setdefault(learnt.tagger.left_out_for(dialogue), []).append(
                    (reading, draft)
                )
        work.append((dialogue, drafts, turns.intersection(drafts)))
    for left_out, batch in batches.items():
        for calibrated in learnt.fields:
            key = calibrated.field.name
            if own := [(reading, draft) for reading, draft in batch if key in reading.evidence]:
                drafted = [draft.values[key] for _, draft in own]
                results = calibrated.draft([reading for reading, _ in own], drafted, left_out)
                for (_, draft), (value, confidence) in zip(own, results, strict=True):
                    draft.values[key] = value
                    if confidence is not None:
                        draft.confidence[key] = confidence
    with workspace.transaction():
        for dialogue, drafts, turns in work:
            runs.store_drafts(workspace, dialogue, new.id, drafts.values(), turns)
    return [runs.Assignment(dialogue.id, dialogue.scheme, turns) for dialogue, _, turns in work]
