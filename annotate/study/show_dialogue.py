"""`annotate show`: one dialogue with one author's labels."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from annotate.pretag.builtin.tagger import is_given
from annotate.workspace import runs
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import dialogue_ids, get_dialogue
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.labels import authors, pretags_of, track_of
from annotate.workspace.named_ids import chosen_ids
from annotate.workspace.outcomes import accepted_labels, outcome_of
from schemas.beliefs import Belief, BeliefStates
from schemas.consensus.evidence import Policy
from schemas.consensus.outcome import HELD_BACK, WAITING, Outcome
from schemas.dialogue import Dialogue, Utterance
from schemas.errors import InputError
from schemas.labels import Label
from schemas.results import short_repr


@dataclass(frozen=True)
class ShownTurn:
    turn: int
    values: dict[str, Any]
    """The label's values by field name, or an empty dict if the turn has no label."""
    confidence: dict[str, float]
    beliefs: tuple[Belief, ...]
    """All beliefs held after this turn, with the concerns carried over from earlier turns."""
    resolved: tuple[Belief, ...]
    beliefs_by_field: BeliefStates
    """The same beliefs and resolved concerns, by the field that holds them."""
    problems: list[str]
    """Messages about the guideline rules that the label breaks, and model calls that failed."""
    undecided: dict[str, str] = field(default_factory=dict)
    """Why a field that people answered has no accepted value. It is empty for a named author."""


@dataclass(frozen=True)
class ShownDialogue:
    dialogue_id: str
    scheme: str
    split: str | None
    background: str
    labels: str | None
    """Whose labels are shown: "accepted" or an author's name, or None if there are no labels."""
    utterances: list[dict[str, Any]]
    """The dialogue's messages, each with its `turn` number, or None if it belongs to no turn."""
    turns: list[ShownTurn]
    empty: list[str] = field(default_factory=list)
    """The names of the fields that the shown run left empty at every turn."""

    __repr__ = short_repr


def show_dialogue(
    dialogue: str | None = None,
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    author: str | None = None,
) -> ShownDialogue:
    """Return one dialogue with one author's labels, and the beliefs held at each turn.

    Args:
        dialogue: The dialogue's id, or the part of it after the corpus. By default it is the first
            dialogue.
        workspace: The workspace's folder.
        scheme: Look only among this scheme's dialogues.
        author: The run or annotator whose labels to show. By default they are the accepted labels,
            or else the newest pre-tags.

    Example:
        >>> import annotate
        >>> _ = annotate.import_files(["examples/persuasion.csv"])
        >>> annotate.show_dialogue("bike-to-work").background
        'Nora wants her colleague Felix to try cycling to work.'
    """
    with open_workspace(workspace) as opened:
        found = get_dialogue(opened, _find(opened, dialogue, scheme))
        name, labels, run = _labels(opened, found, author)
        track = track_of(labels.values()) if run is None else runs.run_track(opened, found.id, run)
        unfinished = [] if run is None else runs.unfinished(opened, found.id, run)
        declared = opened.scheme(found.scheme)
        undecided = {} if author else _undecided(outcome_of(opened, found.id, with_runs=True))
    states = declared.states(found, track)
    problems: dict[int, list[str]] = {
        draft.turn: [f"no {f.field} ({f.cause}): {f.detail}" for f in draft.failures]
        for draft in unfinished
    }
    asked = {f.name: None for turn in labels for f in declared.fields_at(found.turn(turn))}
    empty = [n for n in asked if run and not any(is_given(v.get(n)) for v in track.values())]
    for finding in declared.findings(found, track):
        explained = undecided.get(finding.turn, {}) if run is None else empty
        if finding.turn in labels and finding.rule.removeprefix("missing_") not in explained:
            problems.setdefault(finding.turn, []).append(f"{finding.rule}: {finding.detail}")
    turns = [
        ShownTurn(
            turn=n,
            values=track.get(n, {}),
            confidence=labels[n].confidence if n in labels else {},
            beliefs=tuple(one for state in states[n].values() for one in state.in_force),
            resolved=tuple(one for state in states[n].values() for one in state.resolved),
            beliefs_by_field=states[n],
            problems=problems.get(n, []),
            undecided=undecided.get(n, {}),
        )
        for n in (turn.number for turn in declared.turns(found))
    ]
    said = [
        _utterance(found, position, utterance)
        for position, utterance in enumerate(found.utterances)
    ]
    return ShownDialogue(
        found.id, found.scheme, found.split, found.background, name, said, turns, empty
    )


def _undecided(outcome: Outcome) -> dict[int, dict[str, str]]:
    """Return why each field that is disputed or waiting is so, by turn and field."""
    found: dict[int, dict[str, str]] = {}
    for turn, fields in outcome.turns.items():
        for name, one in fields.items():
            if one.state == "waiting":
                why = f"waiting, among the turns {WAITING[one.reason]}"
            elif one.reason == HELD_BACK:
                why = "held back by a dispute at another turn"
            elif one.state == "disputed":
                why = f"in dispute ({one.reason})"
            else:
                continue
            found.setdefault(turn, {})[name] = why
    return found


def _find(workspace: Workspace, wanted: str | None, scheme: str | None) -> str:
    if not (ids := dialogue_ids(workspace, scheme)):
        raise InputError(f"{workspace.folder} has no such dialogues. Run `annotate import FILE`.")
    if wanted is None:
        return ids[0]
    if len(found := chosen_ids(workspace, [wanted], scheme) or []) > 1:
        raise InputError(f"{wanted} names several dialogues. Give them with --ids.")
    return found[0]


def _labels(
    workspace: Workspace, dialogue: Dialogue, name: str | None
) -> tuple[str | None, dict[int, Label], int | None]:
    """Choose the labels to show, and return their author's name, them by turn, and any run's id."""
    if name:
        named = (a for a in authors(workspace).values() if a.name.casefold() == name.casefold())
        author = next(named, None) or runs.find_run(workspace, name)
    elif accepted := accepted_labels(workspace, dialogue.id, with_runs=True):
        return "accepted", accepted, None
    elif run := runs.newest_run_for(workspace, dialogue) or runs.current_run(
        workspace, dialogue.scheme
    ):
        author = run
    else:
        return None, {}, None
    if author.kind == "run":
        return author.name, pretags_of(workspace, dialogue.id, author.id), author.id
    # The lead may look at an excluded annotator's work too.
    evidence = EvidenceReader(workspace, dialogue.scheme).read(dialogue)
    if track := evidence.tracks(Policy()).get(author.id):
        return author.name, track.whole_labels(), None
    written = [label for verdict in evidence.verdicts for label in verdict.written]
    given = [*evidence.corpus, *written, *accepted_labels(workspace, dialogue.id).values()]
    return author.name, {x.turn: x for x in given if x.author == author.id}, None


def _utterance(dialogue: Dialogue, position: int, utterance: Utterance) -> dict[str, Any]:
    turn = (position - dialogue.lead_in) // (2 if dialogue.unit == "exchange" else 1) + 1
    within = 1 <= turn <= len(dialogue.turns)
    return {"turn": turn if within else None, **utterance.model_dump(mode="json")}
