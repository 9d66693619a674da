"""The labelled data in figures: ToM-BPD's Tables III and IV and Figure 2, for any scheme."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from annotate.workspace.database import Workspace
from annotate.workspace.decisions import (
    accepted_labels,
    discarded_dialogues,
    one_of_each_twin_group,
)
from annotate.workspace.dialogues import iter_dialogues
from annotate.workspace.labels import labels_by, track_of
from annotate.workspace.runs import newest_run_for, run_track
from qc.study.comparing import View, views_of
from schemas.dialogue import Dialogue
from schemas.fields import BeliefList, Choice, Choices, Field, Scale, Sentence
from schemas.scheme import Scheme

PROGRESS = (0, 20, 40, 60, 80, 100)
"""Percent of the way through a dialogue. Each dialogue gives its nearest turn to each point."""
_UNITS: dict[type, str] = {
    Choice: "Mean level",
    Choices: "Share of turns",
    Scale: "Mean score",
    BeliefList: "Share of the beliefs in force",
}


@dataclass(frozen=True)
class Use:
    """How often one label is given, or one item is scored above zero."""

    field: str
    category: str
    label: str
    count: int
    share: float
    """Of all that the field's labels are given."""


@dataclass(frozen=True)
class Dataset:
    source: str
    """`accepted labels`, or `unchecked pre-tags` while nothing is accepted."""
    dialogues: int
    utterances: int
    turns: int
    means: dict[str, float]
    uses: list[Use]
    course: dict[str, dict[str, list[float | None]]]
    """Field to series to its value at each point of PROGRESS."""
    units: dict[str, str]
    """What each field's series measure."""


def describe_dataset(workspace: Workspace, scheme: Scheme) -> Dataset | None:
    """None if the scheme has neither accepted labels nor pre-tags. Twins count once."""
    accepted = bool(
        workspace.db.execute(
            "SELECT 1 FROM accepted a JOIN dialogues d ON d.id = a.dialogue WHERE d.scheme = ?",
            [scheme.name],
        ).fetchone()
    )
    totals: Counter[str] = Counter()
    means: dict[str, list[float]] = defaultdict(list)
    uses: Counter[tuple[str, str]] = Counter()
    course: dict[tuple[str, str, int], list[float]] = defaultdict(list)
    for dialogue, views in _labelled(workspace, scheme, accepted):
        totals.update(dialogues=1, utterances=len(dialogue.utterances), turns=len(views))
        means["Utterances per dialogue"].append(len(dialogue.utterances))
        for said in dialogue.utterances:
            means[f"Words per {said.speaker} utterance"].append(len(said.text.split()))
        last = len(dialogue.turns)
        points = [round(scheme.first_turn + (last - scheme.first_turn) * p / 100) for p in PROGRESS]
        for field in scheme.fields:
            for turn, view in views.items():
                if view.values.get(field.name) is None:
                    continue
                series = _series(field, view)
                uses.update((field.name, label) for label, value in series.items() if value)
                for title, value in _amount(field, view):
                    means[title].append(value)
                for point in (n for n, number in enumerate(points) if number == turn):
                    for label, value in series.items():
                        course[field.name, label, point].append(value)
    if not totals:
        return None
    lines: dict[str, dict[str, list[float | None]]] = defaultdict(dict)
    for (name, label, point), values in course.items():
        lines[name].setdefault(label, [None] * len(PROGRESS))[point] = fmean(values)
    return Dataset(
        "accepted labels" if accepted else "unchecked pre-tags",
        *(totals["dialogues"], totals["utterances"], totals["turns"]),
        means={title: fmean(values) for title, values in means.items()},
        uses=[use for field in scheme.fields for use in _uses(field, uses)],
        course={field.name: lines[field.name] for field in scheme.fields if field.name in lines},
        units={name: _UNITS[type(scheme.field(name))] for name in lines},
    )


def _labelled(
    workspace: Workspace, scheme: Scheme, accepted: bool
) -> Iterator[tuple[Dialogue, dict[int, View]]]:
    counted = one_of_each_twin_group(workspace, scheme.name) - {*discarded_dialogues(workspace)}
    for dialogue in (d for d in iter_dialogues(workspace, scheme.name) if d.id in counted):
        labels = accepted_labels(workspace, dialogue.id)
        track = track_of(labels.values())
        if not accepted and (run := newest_run_for(workspace, dialogue)):
            labels = labels_by(workspace, dialogue.id, run.id)
            track = run_track(workspace, dialogue.id, run.id)
        if labels:
            views = views_of(scheme, dialogue, track)
            yield dialogue, {turn: views[turn] for turn in labels}


def _series(field: Field, view: View) -> dict[str, float]:
    value = view.values[field.name]
    match field:
        case Choice():
            return {f"mean {field.name}": value}
        case Choices():
            return {option: float(option in value) for option in field.options}
        case Scale():
            return {item: score for item, score in value.items() if score is not None}
        case BeliefList() if view.has(field) and view.state.in_force:
            positive = len(view.state.positive) / len(view.state.in_force)
            return {"positive": positive, "negative": 1 - positive}
    return {}


def _amount(field: Field, view: View) -> Iterator[tuple[str, float]]:
    value = view.values[field.name]
    match field:
        case Choice():
            yield f"Mean {field.name}", value
        case Choices():
            yield f"{field.name.capitalize()} labels per turn", len(value)
        case Scale():
            yield f"Non-zero {field.name} scores per turn", sum(map(bool, value.values()))
        case Sentence():
            yield f"Words per {field.name}", len(value.split())
        case BeliefList() if view.has(field):
            yield "Beliefs in force per turn", len(view.state.in_force)


def _uses(field: Field, uses: Counter[tuple[str, str]]) -> Iterator[Use]:
    if isinstance(field, Choices | Scale):
        groups = field.categories if isinstance(field, Choices) else field.groups
        total = sum(count for (name, _), count in uses.items() if name == field.name)
        for category, labels in groups.items():
            for label in labels:
                count = uses[field.name, label]
                yield Use(field.name, category, label, count, count / max(total, 1))
