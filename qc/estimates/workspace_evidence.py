"""Gathering the data for estimates from a workspace: one run's pre-tags, and the blind sample."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, assert_never

import numpy as np

from annotate.input.sheets import column_key
from annotate.output.phrases import counted
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import field_keys, get_dialogue
from annotate.workspace.labels import Author, authors, pretags_of
from annotate.workspace.rounds import all_rounds
from annotate.workspace.runs import find_run, runs_of
from annotate.workspace.samples import draws_of, pretagged_turns
from qc.estimates.cautions import ENOUGH_DIALOGUES
from qc.estimates.evidence import EMPTY, CorpusEvidence, FieldTurns, Quantity
from qc.estimates.figures import estimates_of
from qc.estimates.presentation import entries
from qc.estimates.results import Basis, Estimates
from qc.estimates.sample import LabelsBySource, WorkspaceSample, candidate_labels, find_sample
from schemas.dialogue import Dialogue
from schemas.errors import InputError, Notice
from schemas.fields import BeliefList, Choice, Choices, Link, Option, Scale, Sentence
from schemas.hashing import normalise
from schemas.labels import Label
from schemas.origins import Mode
from schemas.scheme import Scheme
from schemas.versions import Versions

Countable = Choice | Choices | Scale


class Answers:
    """Gives each distinct answer to a field a number. The number 0 stands for no answer."""

    def __init__(self, field: Countable, versions: Versions) -> None:
        self._field, self._versions = field, versions
        self._codes: dict[Hashable, int] = {None: 0}
        self._rows: list[list[float]] = [[np.nan] * len(field.names)]

    def code(self, label: Label | None) -> int:
        """Return the number of a label's answer to the field, or 0 if it has none."""
        if label is None:
            return 0
        descent = self._versions.descents(label.version).get(self._field.name)
        if not descent:
            return 0
        given = label.stored.get(descent.earlier.name)
        if given is None:
            return 0
        key = label.version, repr(given)
        if key not in self._codes:
            row = self._row(given, descent.names)
            self._codes[key] = 0 if np.isnan(row).all() else len(self._rows)
            if self._codes[key]:
                self._rows.append(row)
        return self._codes[key]

    def quantities(self) -> list[Quantity]:
        """Return what to estimate for the field, each with its value for every answer so far."""
        field, table = self._field, np.array(self._rows, dtype=float)
        columns = zip(map(str, field.names), table.T, strict=True)
        if isinstance(field, Scale):
            bounds = min(field.levels), max(field.levels)
            return [Quantity(name, values, "mean", bounds) for name, values in columns]
        found = [Quantity(name, values) for name, values in columns]
        if isinstance(field, Choice) and field.ordered and field.numeric:
            levels = np.array(field.options, dtype=float)
            # A mean needs all of today's levels on offer, and one of them chosen.
            means = np.where(table.sum(axis=1) == 1, table @ levels, np.nan)
            found.append(Quantity(None, means, "mean", (levels.min(), levels.max())))
        return found

    def _row(self, given: Any, present: Mapping[Option, Option]) -> list[float]:
        """Return an answer as one number for each of the field's current options or scale items.

        An option is 1 if it was chosen, 0 if it was offered and not chosen, and NaN if it was not
        offered. So an answer whose option was later split or dropped still counts against the
        others.
        """
        field, offered = self._field, set(present.values())
        match field:
            case Choice() | Choices():
                names = given if isinstance(field, Choices) else [given]
                chosen = {present.get(name) for name in names}
                return [name in chosen if name in offered else np.nan for name in field.names]
            case Scale():
                scores = {present.get(item): score for item, score in given.items()}
                return [np.nan if (s := scores.get(item)) is None else s for item in field.names]
            case _:
                assert_never(field)


_NEARLY_AS_MANY = 0.9


def scheme_estimates(
    workspace: Workspace, scheme: Scheme, excluded: Collection[int] = ()
) -> Estimates:
    """Return one scheme's estimates for the report and the dataset card, without any person's name.

    If there are none, the result's `why` gives the reason. `excluded` are the ids of annotators to
    leave out, besides those that `qc accept` left out.
    """
    if not draws_of(workspace, scheme.name):
        return Estimates(why=no_sample(scheme))
    work = candidate_labels(workspace, scheme, excluded)
    found = scheme_evidence(workspace, scheme, work)
    made = found if isinstance(found, Estimates) else estimates_of([found])
    if made.fields and not any(each.ci95 for _, _, each in entries(made)):
        why = f"The blind sample of {scheme.name} is too small for estimates with intervals."
        made = Estimates(why=why, left_out=made.left_out)
    # Labels from a file go by their author's name.
    rounds = {each.name for each in all_rounds(workspace, scheme.name)}
    return replace(made, left_out=[each for each in made.left_out if each.record in rounds])


def no_sample(scheme: Scheme) -> str:
    return (
        f"No random blind sample of {scheme.name} has been labelled. Draw one with `annotate push "
        f"correction --round sample --sample {ENOUGH_DIALOGUES} --annotators NAME`."
    )


def scheme_evidence(
    workspace: Workspace,
    scheme: Scheme,
    work: LabelsBySource,
    *,
    run: Author | None = None,
    vouch: Collection[str] = (),
    by: str | None = None,
) -> CorpusEvidence | Estimates:
    """Return the data for one scheme's estimates, or empty `Estimates` that say why not."""
    fields = list(_countable(scheme))
    if not fields:
        return Estimates(why=f"{scheme.name} has no choice or scale, so there is nothing to count.")
    sample = find_sample(workspace, scheme, work, vouch)
    if not sample.labels:
        return Estimates(why=no_sample(scheme), left_out=sample.left_out)
    warnings = [*sample.warnings, *_cautions(workspace, scheme, sample)]
    passed_over = None
    if not run and (run := _predictor(workspace, scheme, sample)):
        newest = runs_of(workspace, scheme.name)[0]
        if newest != run and may_know_sample(workspace, scheme, sample, newest):
            passed_over = newest.name
    warnings += _about_run(workspace, scheme, sample, run)
    answers = {f.name: Answers(f, workspace.schemes.versions(scheme.name)) for f in fields}
    turns: dict[str, list[tuple[int, int]]] = {name: [] for name in answers}
    checks: dict[str, list[tuple[int, int]]] = {name: [] for name in answers}
    columns = []
    for code, name in enumerate(sample.corpus):
        dialogue = get_dialogue(workspace, name)
        if by:
            columns.append(_columns(dialogue))
        drafts = pretags_of(workspace, name, run.id) if run else {}
        given: dict[int, list[Label]] = defaultdict(list)
        for label in sample.labels.get(name, ()):
            given[label.turn].append(label)
        for turn in scheme.turns(dialogue):
            for key in (f.name for f in scheme.fields_at(turn) if f.name in answers):
                people = filter(None, map(answers[key].code, given.get(turn.number, ())))
                checks[key] += [(len(turns[key]), answer) for answer in people]
                turns[key].append((code, answers[key].code(drafts.get(turn.number))))
    keys = field_keys(workspace, scheme)
    coded = [
        FieldTurns(
            keys[key],
            answers[key].quantities(),
            *np.array(turns[key], dtype=np.intp).reshape(-1, 2).T,
            *np.array(checks[key], dtype=np.intp).reshape(-1, 2).T,
        )
        for key in answers
    ]
    basis = Basis(
        scheme=scheme.name,
        run=run.name if run else None,
        passed_over=passed_over,
        dialogues=len(sample.corpus),
        outside=sample.outside,
        checked_dialogues=len(sample.labels),
        rounds=[*sample.rounds, *sample.vouched],
        vouched=bool(sample.vouched),
    )
    chance = np.array([sample.chances.get(name, 0.0) for name in sample.corpus])
    groups = _groups(scheme, columns, by) if by else ()
    return CorpusEvidence(basis, coded, chance, groups, sample.left_out, warnings)


def _countable(scheme: Scheme) -> Iterator[Countable]:
    for field in scheme.fields:
        match field:
            case Choice() | Choices() | Scale():
                yield field
            case Sentence() | BeliefList() | Link():
                continue
            case _:
                assert_never(field)


def _predictor(workspace: Workspace, scheme: Scheme, sample: WorkspaceSample) -> Author | None:
    """Choose the model run whose pre-tags are used, or return None if no run can be trusted.

    Among the runs with nearly the most pre-tags, one that cannot have learned from the sample is
    preferred. An imported run that may have is never chosen. tomkit's own runs are safer, since
    they never draft a dialogue from its own labels.
    """
    sizes = {run: size for run, (size, _) in pretagged_turns(workspace, scheme.name).items()}
    runs = runs_of(workspace, scheme.name)
    unaware = [run for run in runs if not may_know_sample(workspace, scheme, sample, run)]
    allowed = [run for run in runs if run in unaware or is_made_here(workspace, run)]
    most = max((sizes[run.id] for run in allowed), default=0)
    full = [run for run in allowed if sizes[run.id] >= _NEARLY_AS_MANY * most]
    return next((run for run in [*unaware, *full] if run in full), None)


def may_know_sample(
    workspace: Workspace, scheme: Scheme, sample: WorkspaceSample, run: Author
) -> bool:
    """Tell whether a model run could have learned from the sample's labels."""
    first = min(label.id for labels in sample.labels.values() for label in labels)
    later = pretagged_turns(workspace, scheme.name).get(run.id, (0, 0))[1] > first
    if is_made_here(workspace, run):
        return later and bool(run.details["learned_turns"])
    return later or bool(sample.vouched)


def is_made_here(workspace: Workspace, run: Author) -> bool:
    """Tell whether tomkit made a run's pre-tags itself, and so knows what the run learned from."""
    source = run.details.get("calibrated_from")
    return (
        is_made_here(workspace, find_run(workspace, source))
        if source
        else "learned_turns" in run.details
    )


def _about_run(
    workspace: Workspace, scheme: Scheme, sample: WorkspaceSample, run: Author | None
) -> Iterator[Notice]:
    if run is None:
        reason = "there are no pre-tags, so the figures rest on the sample alone"
        if runs_of(workspace, scheme.name):
            reason = (
                "the figures rest on the sample alone, since the newest run came in a file and "
                "may have learned from it. If it did not, name it with --run"
            )
        yield Notice(scheme.name, reason)
    elif may_know_sample(workspace, scheme, sample, run):
        reason = "it came in a file. The figures hold only if it learned nothing from the sample"
        if is_made_here(workspace, run):
            reason = (
                "it learned from accepted labels, which may include the sample's. No dialogue was "
                "drafted from its own, but the intervals may be a little too narrow"
            )
        yield Notice(run.name, reason)


def _cautions(workspace: Workspace, scheme: Scheme, sample: WorkspaceSample) -> Iterator[Notice]:
    labels = [label for own in sample.labels.values() for label in own]
    if sample.outside:
        yield Notice(
            scheme.name,
            f"the figures leave out {counted(sample.outside, 'dialogue')} that had no chance of "
            "being drawn, such as those of an earlier round",
        )
    if seen := sum(label.origin.mode in (Mode.PREFILLED, Mode.UNFILLED) for label in labels):
        reason = f"{counted(seen, 'label')} vouched for had pre-tags in view"
        yield Notice(scheme.name, f"{reason}, which draws the figures towards the model's")
    everyone = authors(workspace)
    if made := sum(everyone[label.author].origin == "model" for label in labels):
        reason = f"{made:,} of the sample's {len(labels):,} labels are a model's, not people's"
        yield Notice(scheme.name, reason)
    if (versions := {label.version for label in labels}) != {scheme.version}:
        yield Notice(
            scheme.name,
            f"the sample was labelled under version {' and '.join(map(str, sorted(versions)))}, "
            f"and is read in version {scheme.version}. A label counts only where it was on offer",
        )


def _columns(dialogue: Dialogue) -> dict[str, str]:
    return {"corpus": dialogue.corpus, "split": dialogue.split or ""} | dialogue.meta


def _groups(scheme: Scheme, columns: Sequence[Mapping[str, str]], by: str) -> list[str]:
    titles = {title for own in columns for title in own}
    if not (wanted := [title for title in sorted(titles) if column_key(title) == column_key(by)]):
        raise InputError(
            f"The dialogues of {scheme.name} have no column {by!r}. They have: "
            f"{', '.join(sorted(titles))}."
        )
    values = [next((own[title] for title in wanted if own.get(title)), EMPTY) for own in columns]
    spelled: dict[str, str] = {}
    return [spelled.setdefault(normalise(value), value) for value in values]
