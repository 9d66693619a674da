"""Statistics of the labelled data: its size, label counts, and labels through a dialogue.

These are ToM-BPD's Tables III and IV and Figure 2, for any scheme.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, assert_never

from annotate.output.tables import Cell, Table
from annotate.workspace.counts import Counts
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import iter_dialogues
from annotate.workspace.labels import pretags_of, track_of
from annotate.workspace.outcomes import accepted_labels, discarded_dialogues
from annotate.workspace.runs import newest_run_for, run_track
from annotate.workspace.twin_choice import chosen_dialogues
from qc.stats.closeness import TurnValues, turn_values_of
from qc.study.answers import unknown_options
from schemas.consensus.outcome import RUN
from schemas.dialogue import Dialogue
from schemas.fields import BeliefList, Choice, Choices, Field, Link, Option, Scale, Sentence
from schemas.labels import Label
from schemas.scheme import Scheme

_TAKEN = ("annotators", "drift", "anchoring", "replacement", "statistics", "course")
"""The names of other tables, which a field's table of label counts must not reuse."""
_ACCEPTED = "accepted labels"
UNCHECKED = "unchecked pre-tags"
"""The `source` of statistics that count only pre-tags, since no label is accepted."""
PROGRESS = (0, 20, 40, 60, 80, 100)
"""The points, in percent of the way through a dialogue, at which labels are charted.

Each dialogue gives its nearest turn to each point.
"""


@dataclass(frozen=True)
class Use:
    """How often one label is given in the data, or one item of a scale is scored above zero."""

    field: str
    category: str
    label: str
    count: int
    share: float
    """This label's count as a share of the counts of all the field's labels."""
    turns: int
    """How many turns were labelled under a version of the scheme that offered this label."""


@dataclass(frozen=True)
class Dataset:
    """The size and label statistics of one scheme's labelled dialogues."""

    source: str
    """Which labels were counted: `accepted labels`, or `unchecked pre-tags` if none is accepted."""
    dialogues: int
    utterances: int
    turns: int
    means: dict[str, float]
    """Averages such as the words in an utterance, by their titles."""
    uses: list[Use]
    course: dict[str, dict[str, list[float | None]]]
    """The chart's lines: by field and line name, the mean value at each point of `PROGRESS`."""
    units: dict[str, str]
    """By field, the title of the chart's vertical axis, such as "Share of turns"."""


class LabelTally:
    """Running counts of labels and averages, from which the tables of the data are made."""

    def __init__(self) -> None:
        self._amounts: dict[str, list[float]] = defaultdict(list)
        self._uses: Counter[tuple[str, str]] = Counter()
        self._offered: Counter[tuple[str, str]] = Counter()

    def add_dialogue(self, utterances: Sequence[tuple[str, str]]) -> None:
        """Count the length of a dialogue, given as pairs of a speaker's role and a text."""
        self._amounts["Utterances per dialogue"].append(len(utterances))
        for role, text in utterances:
            self._amounts[f"Words per {role} utterance"].append(len(text.split()))

    def add_value(self, field: Field, value: Any, later: Collection[Option]) -> None:
        """Count one turn's value of a field. For beliefs, the value is the list of those in force.

        The options in `later` were not on offer for this value.
        """
        given = _given(field, value, later)
        self._uses.update((field.name, label) for label, score in given.items() if score)
        self._offered.update((field.name, label) for label in given)
        for title, amount in _amount(field, value):
            self._amounts[title].append(amount)

    def means(self) -> dict[str, float]:
        """Return each average by its title."""
        return {title: fmean(values) for title, values in self._amounts.items()}

    def uses(self, scheme: Scheme) -> list[Use]:
        """Return the count and share of every label, in the scheme's order."""
        return [use for field in scheme.fields for use in _uses(field, self._uses, self._offered)]


def describe_dataset(workspace: Workspace, scheme: Scheme) -> Dataset | None:
    """Compute the statistics of a scheme's accepted labels, or of its pre-tags if none is accepted.

    Return None if there are neither. A dialogue that was imported twice counts once.
    """
    accepted, unknown = (
        bool(Counts(workspace, scheme.name).accepted()),
        unknown_options(workspace, scheme),
    )
    totals: Counter[str] = Counter()
    tally = LabelTally()
    course: dict[tuple[str, str, int], list[float]] = defaultdict(list)
    for dialogue, labels, views in _labelled(workspace, scheme, accepted):
        totals.update(dialogues=1, utterances=len(dialogue.utterances), turns=len(views))
        tally.add_dialogue([(said.speaker, said.text) for said in dialogue.utterances])
        for field in scheme.fields:
            own = [turn.number for turn in scheme.turns_with(dialogue, field)]
            points = [own[round((len(own) - 1) * p / 100)] for p in PROGRESS] if own else []
            for turn, view in views.items():
                if not view.has(field):
                    continue
                later = unknown(labels[turn].version)[field.name]
                held = view.values[field.name]
                if isinstance(field, BeliefList):
                    held = view.beliefs_in(field).state.in_force
                tally.add_value(field, held, later)
                series = _series(field, view, _given(field, held, later))
                for point in (n for n, number in enumerate(points) if number == turn):
                    for label, value in series.items():
                        course[field.name, label, point].append(value)
    if not totals:
        return None
    lines: dict[str, dict[str, list[float | None]]] = defaultdict(dict)
    for (name, label, point), values in course.items():
        lines[name].setdefault(label, [None] * len(PROGRESS))[point] = fmean(values)
    return Dataset(
        _source(workspace, scheme),
        totals["dialogues"],
        totals["utterances"],
        totals["turns"],
        means=tally.means(),
        uses=tally.uses(scheme),
        course={field.name: lines[field.name] for field in scheme.fields if field.name in lines},
        units={name: _unit(scheme.field(name)) for name in lines},
    )


def _source(workspace: Workspace, scheme: Scheme) -> str:
    by_reason = Counts(workspace, scheme.name).accepted_by_reason()
    if drafted := by_reason.get(RUN):
        return f"accepted labels, of which a model made {drafted:,} that nobody checked"
    return _ACCEPTED if by_reason else UNCHECKED


def _labelled(
    workspace: Workspace, scheme: Scheme, accepted: bool
) -> Iterator[tuple[Dialogue, dict[int, Label], dict[int, TurnValues]]]:
    """Yield each dialogue that counts, with its accepted labels or pre-tags and their values."""
    counted = chosen_dialogues(workspace, scheme.name) - {*discarded_dialogues(workspace)}
    for dialogue in (d for d in iter_dialogues(workspace, scheme.name) if d.id in counted):
        labels = accepted_labels(workspace, dialogue.id, with_runs=True)
        track = track_of(labels.values())
        if not accepted and (run := newest_run_for(workspace, dialogue)):
            labels = pretags_of(workspace, dialogue.id, run.id)
            track = run_track(workspace, dialogue.id, run.id)
        if labels:
            views = turn_values_of(scheme, dialogue, track)
            yield dialogue, labels, {turn: views[turn] for turn in labels}


def _given(field: Field, value: Any, later: Collection[Option]) -> dict[str, float]:
    """Return 1 or 0 for whether each option of a field was chosen, or each scale item's score.

    The options in `later` were not on offer for this label, and are left out.
    """
    names = [name for name in field.names if name not in later]
    match field:
        case Choice():
            return {field.describe(option): float(option == value) for option in names}
        case Choices():
            return {str(option): float(option in value) for option in names}
        case Scale():
            return {str(item): value[item] for item in names if value.get(item) is not None}
        case Link():
            return {str(name): float(any(x["type"] == name for x in value)) for name in names}
        case Sentence() | BeliefList():
            return {}
        case _:
            assert_never(field)


def _is_number(field: Field) -> bool:
    """Tell whether a field is a choice among ordered numbers, which can be averaged."""
    return isinstance(field, Choice) and field.ordered and field.numeric


def _series(field: Field, view: TurnValues, given: dict[str, float]) -> dict[str, float]:
    """Return what one turn adds to each line of a field's chart, by the line's name."""
    if _is_number(field):
        return {f"mean {field.name}": view.values[field.name]}
    if not isinstance(field, BeliefList):
        return given
    state = view.beliefs_in(field).state
    if not field.positive:
        return {field.concern: len(state.concerns)}
    if not state.in_force:
        return {}
    positive = len(state.positive) / len(state.in_force)
    return {"positive": positive, "negative": 1 - positive}


def _unit(field: Field) -> str:
    """Return the title of the vertical axis of a field's chart."""
    if isinstance(field, BeliefList):
        return "Share of the beliefs in force" if field.positive else "Mean number open"
    if isinstance(field, Scale):
        return "Mean score"
    return "Mean level" if _is_number(field) else "Share of turns"


def _amount(field: Field, value: Any) -> Iterator[tuple[str, float]]:
    """Yield a title and one turn's number for a field's average, such as its count of words."""
    match field:
        case Choice():
            if _is_number(field):
                yield f"Mean {field.name}", value
        case Choices():
            yield f"{field.name.capitalize()} labels per turn", len(value)
        case Scale():
            if field.levels[0] == 0:
                yield f"Non-zero {field.name} scores per turn", sum(map(bool, value.values()))
        case Sentence():
            yield f"Words per {field.name}", len(value.split())
        case Link():
            yield f"{field.name.capitalize()} links per turn", len(value)
        case BeliefList():
            yield f"{field.name.capitalize()} in force per turn", len(value)
        case _:
            assert_never(field)


def _uses(
    field: Field, uses: Counter[tuple[str, str]], offered: Counter[tuple[str, str]]
) -> Iterator[Use]:
    """Yield the count and share of each of a field's labels, category by category."""
    total = sum(count for (name, _), count in uses.items() if name == field.name)
    groups: Mapping[str, Sequence[str]] = {}
    if isinstance(field, Choices):
        groups = field.categories
    elif isinstance(field, Scale) and field.levels[0] == 0:
        groups = field.groups
    elif isinstance(field, Choice) and not _is_number(field):
        groups = {"": [field.describe(option) for option in field.options]}
    for category, labels in groups.items():
        for label in labels:
            count, turns = uses[field.name, label], offered[field.name, label]
            yield Use(field.name, category, label, count, count / max(total, 1), turns)


def distribution_key(scheme: str, field: str) -> str:
    """Return the file name, without a suffix, of the table of a field's label counts."""
    return f"{scheme}-{field}" + ("-distribution" if field in _TAKEN else "")


def dataset_tables(name: str, data: Dataset) -> Iterator[Table]:
    """Yield a scheme's table of sizes and averages, and a table of label counts for each field."""
    rows: list[Sequence[Cell]] = [("Dialogues", data.dialogues), ("Utterances", data.utterances)]
    rows += [("Labelled turns", data.turns), *data.means.items()]
    notes = [f"From the {data.source}."]
    if data.source != _ACCEPTED:
        notes.append("They describe the model's drafts: `qc estimate` gives the corpus's shares.")
    yield Table(
        f"{name}-statistics", f"The data: {name}", ("Statistic", "Value"), rows, notes, True
    )
    for field in dict.fromkeys(use.field for use in data.uses):
        rows = [
            (u.category, u.label, u.count, u.share * 100) for u in data.uses if u.field == field
        ]
        own = [use for use in data.uses if use.field == field]
        most = max(use.turns for use in own)
        later = [
            f"“{u.label}” counts for {u.turns:,} of {most:,} turns only."
            for u in own
            if u.turns < most
        ]
        columns = ("Category", field.capitalize(), "Count", "Percentage")
        key = distribution_key(name, field)
        yield Table(key, f"Distribution of {field}", columns, rows, notes + later, True)
