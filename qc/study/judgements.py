"""Annotators' labels for one scheme, each beside the pre-tag that they saw or were spared."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.labels import Author, Label, authors, current_labels, track_of
from annotate.workspace.runs import newest_run_for, run_track
from qc.study.comparing import View, overall_closeness, views_of
from schemas.dialogue import Dialogue
from schemas.errors import InputError
from schemas.scheme import Scheme

BLIND, PREFILLED = "blind", "prefilled"
WORK_TITLES = {BLIND: "blind", PREFILLED: "pre-filled", "rating": "rating"}


@dataclass(frozen=True)
class Judgement:
    """One annotator's label for one turn."""

    label: Label
    annotator: str
    work: str
    """Blind, or pre-filled: made after seeing any pre-tag of the dialogue."""
    view: View
    draft: View | None
    """The pre-tag on their screen or, if they were blind, the one that would have been."""
    drafter: str | None
    words: int
    """How much there was to read in the exchange."""
    answered_at: str

    @property
    def dialogue(self) -> str:
        return self.label.dialogue

    @property
    def turn(self) -> int:
        return self.label.turn

    @property
    def seconds(self) -> float | None:
        seconds = self.label.context.get("seconds")
        return float(seconds) if seconds and seconds > 0 else None


@dataclass(frozen=True)
class Meeting:
    """Two annotators' labels for one turn, made in the same kind of work."""

    first: Judgement
    second: Judgement
    closeness: float

    @property
    def names(self) -> tuple[str, str]:
        return self.first.annotator, self.second.annotator


@dataclass(frozen=True)
class Study:
    scheme: Scheme
    judgements: list[Judgement]
    names: Mapping[int, str] = field(default_factory=dict)
    """By author id, what to call each annotator who counts."""

    def of(self, work: str) -> list[Judgement]:
        return [judgement for judgement in self.judgements if judgement.work == work]

    def without(self, annotators: Collection[str]) -> "Study":
        kept = [j for j in self.judgements if j.annotator not in annotators]
        return Study(self.scheme, kept, self.names) if annotators else self

    @cached_property
    def meetings(self) -> list[Meeting]:
        return [
            Meeting(first, second, value)
            for work in (BLIND, PREFILLED)
            for group in by_turn(self.of(work)).values()
            for first, second in combinations(group, 2)
            if (value := overall_closeness(self.scheme, first.view, second.view)) is not None
        ]


def by_turn(judgements: Iterable[Judgement]) -> dict[tuple[str, int], list[Judgement]]:
    groups = defaultdict(list)
    for judgement in judgements:
        groups[judgement.dialogue, judgement.turn].append(judgement)
    return groups


def annotator_names(
    workspace: Workspace, exclude: Sequence[str] = (), *, anonymous: bool = False
) -> dict[int, str]:
    """By author id, everyone but those in `exclude`: their address, or a number if `anonymous`."""
    everyone = authors(workspace, "annotator").values()
    known, unwanted = [a.name for a in everyone], {name.strip().lower() for name in exclude}
    if unknown := sorted(unwanted - {*known}):
        raise InputError(f"There is no annotator {unknown[0]}. Annotators: {', '.join(known)}.")
    return {
        author.id: f"annotator-{number}" if anonymous else author.name
        for number, author in enumerate(everyone, 1)
        if author.name not in unwanted
    }


def is_simulated(workspace: Workspace) -> bool:
    return any(author.origin == "model" for author in authors(workspace, "annotator").values())


def labelled_dialogues(workspace: Workspace, scheme: Scheme) -> list[str]:
    """Those with an annotator's label, in import order."""
    rows = workspace.db.execute(
        "SELECT id FROM dialogues d WHERE scheme = ? AND EXISTS (SELECT 1 FROM labels l "
        "JOIN authors a ON a.id = l.author WHERE l.dialogue = d.id AND a.kind = 'annotator') "
        "ORDER BY seq",
        [scheme.name],
    )
    return [row["id"] for row in rows]


def load_study(workspace: Workspace, scheme: Scheme, names: Mapping[int, str]) -> Study:
    """Discarded dialogues count too: leaving out the hard ones would flatter agreement."""
    everyone, usual = authors(workspace), _usual_drafters(workspace, scheme)
    times = dict(workspace.db.execute("SELECT id, answered_at FROM answers").fetchall())
    judgements = []
    for dialogue_id in labelled_dialogues(workspace, scheme):
        dialogue = get_dialogue(workspace, dialogue_id)
        newest = {}
        for j in _judgements(workspace, scheme, dialogue, names, everyone, usual, times):
            newest[j.turn, j.work, j.annotator] = j
        judgements += [newest[key] for key in sorted(newest)]
    return Study(scheme, judgements, names)


def round_tracks(labels: Iterable[Label], wanted: Collection[int]) -> list[list[Label]]:
    """The labels of each wanted author and round, oldest track first.

    An adjudicator's own answer is no independent opinion, and belongs to no track.
    """
    tracks = defaultdict(list)
    for label in labels:
        if label.author in wanted and label.context.get("mode") != "adjudication":
            tracks[label.author, label.round].append(label)
    return sorted(tracks.values(), key=lambda track: min(label.id for label in track))


def _judgements(
    workspace: Workspace,
    scheme: Scheme,
    dialogue: Dialogue,
    names: Mapping[int, str],
    everyone: Mapping[int, Author],
    usual: Mapping[str | None, list[int]],
    times: Mapping[int, str],
) -> Iterator[Judgement]:
    labels = current_labels(workspace, dialogue.id)
    present = {label.author for label in labels}
    author_of = dict(
        workspace.db.execute("SELECT id, author FROM labels WHERE dialogue = ?", [dialogue.id])
    )
    drafts: dict[int, dict[int, View]] = {}
    for track in round_tracks(labels, names):
        seen = [author_of[label.saw] for label in track if label.saw]
        drafter = next((a for a in (*seen, *usual.get(track[0].round, ())) if a in present), None)
        if drafter is None and (run := newest_run_for(workspace, dialogue)):
            drafter = run.id
        if drafter is not None and drafter not in drafts:
            drafted = views_of(scheme, dialogue, run_track(workspace, dialogue.id, drafter))
            whole = {label.turn for label in labels if label.author == drafter}
            drafts[drafter] = {turn: drafted[turn] for turn in whole}
        views = views_of(scheme, dialogue, track_of(track))
        for label in track:
            blind, turn = label.context.get("mode") == BLIND, dialogue.turn(label.turn)
            compared = drafter is not None and (blind or label.saw)
            draft = drafts[drafter].get(label.turn) if compared and drafter else None
            yield Judgement(
                label=label,
                annotator=names[label.author],
                work=BLIND if blind else PREFILLED,
                view=views[label.turn],
                draft=draft,
                drafter=everyone[drafter].name if draft and drafter else None,
                words=len(f"{turn.opening.text} {turn.reply.text}".split()),
                answered_at=times.get(label.context.get("answer", 0), label.created_at),
            )


def _usual_drafters(workspace: Workspace, scheme: Scheme) -> dict[str | None, list[int]]:
    """By round, the authors whose labels it showed most, and then the run that it names."""
    shown: dict[str | None, Counter[int]] = defaultdict(Counter)
    runs = {author.name: author.id for author in authors(workspace, "run").values()}
    for row in workspace.db.execute(
        "SELECT r.name, r.settings, l.author, count(l.id) AS shown FROM rounds r "
        "JOIN projects p ON p.round = r.id JOIN tasks t ON t.project = p.id "
        "LEFT JOIN labels l ON l.id = t.label WHERE r.scheme = ? AND r.kind = 'correction' "
        "GROUP BY r.id, l.author",
        [scheme.name],
    ):
        if author := row["author"] or runs.get(json.loads(row["settings"]).get("run")):
            shown[row["name"]][author] += row["shown"]
    return {name: [author for author, _ in found.most_common()] for name, found in shown.items()}
