"""`qc audit`: finding labels that break the guidelines. It never changes or rejects one.

Format 1 joined concerns by the likeness of their words and merged verdicts into a track. What it
accepted stays accepted, so this finds the turns where that changed what people said.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import iter_dialogues, schemes_present
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.labels import authors, pretags_of
from annotate.workspace.outcomes import (
    accepted_values,
    discarded_dialogues,
    outcome_of,
)
from annotate.workspace.runs import learning_examples, newest_run_for, run_track
from qc.reports.sections.closeness import View, closeness
from schemas.beliefs import BeliefChange, BeliefState
from schemas.consensus.evidence import RULES as VOTE_RULES
from schemas.consensus.outcome import CHOSEN, SET, WRITTEN
from schemas.consensus.verdicts import weigh_verdicts
from schemas.dialogue import Dialogue, Example, ValuesByTurn
from schemas.errors import InputError
from schemas.fields import Choice, Choices
from schemas.hashing import normalise
from schemas.ledger import wording
from schemas.results import short_repr
from schemas.scheme import Finding, Scheme
from schemas.tracks import Track


def not_entered(reader: EvidenceReader, dialogue: Dialogue) -> Iterator[Finding]:
    """Find the turns whose accepted beliefs are neither an annotator's nor a judge's."""
    evidence = reader.read(dialogue)
    scheme, inherited = evidence.versions.newest, evidence.inheritance
    if not scheme.carried or not inherited or not inherited.rule:
        return
    if any(reason not in (*VOTE_RULES, CHOSEN, WRITTEN) for reason in inherited.reasons.values()):
        return  # A file or the lead has a part in its beliefs.
    outcome, answers = outcome_of(reader.workspace, dialogue.id), evidence.tracks(reader.policy)
    if SET in outcome.reasons().values():
        return
    published = scheme.states(dialogue, outcome.values())
    verdicts = [one for one in weigh_verdicts(evidence, reader.policy, answers) if one.track]
    for turn, fields in outcome.fields("accepted").items():
        label, found = inherited.labels.get(turn), fields.get(scheme.carried.name)
        if not label or not found or found.label != label.id or label.origin.whole_dialogue:
            continue
        held = "; ".join(belief.text for belief in published[turn].in_force) or "no belief"
        judged = [v.track.states[turn] for v in verdicts if v.track and v.verdict.turn == turn]
        if judged and all(_texts(published[turn]) != _texts(state) for state in judged):
            detail = f"it holds {held!r}, which is not what the adjudicator chose"
        elif not judged and not any(_gives(own, turn, published[turn]) for own in answers.values()):
            detail = (
                f"it holds {held!r}, and nobody's answers clearly give that from the same turns"
            )
        else:
            continue
        yield Finding(dialogue.id, turn, "not_entered", detail)


def _gives(track: Track, turn: int, state: BeliefState) -> bool:
    """Tell whether a person's answers give those beliefs, and are clear up to that turn."""
    name = track.versions.newest.carried.name if track.versions.newest.carried else ""
    # A snapshot's own lines are clear, even where their history is not.
    unclear = any(
        label.answered.unclear and label.values[name]["snapshot"] is None
        for label in track.labels
        if label.turn <= turn
    )
    return turn in track.values and not unclear and _said(track.states[turn]) == _said(state)


def _said(state: BeliefState) -> list[tuple[str, str, int]]:
    return sorted((str(b.polarity), wording(b.text), b.since_turn) for b in state.in_force)


def _texts(state: BeliefState) -> list[tuple[str, str]]:
    """A verdict on one turn does not say when each belief began."""
    return [belief[:2] for belief in _said(state)]


LABELS = ("best", "accepted", "annotators", "pretags")
RULES = (
    *("desire_against_beliefs", "vanished_concern", "unknown_concern", "mixed_emotion"),
    *("missing_emotion", "too_long", "placeholder", "doubted_label", "not_entered"),
)
"""Those that are counted even when no turn breaks them."""
CONFIDENT = 0.9


@dataclass(frozen=True)
class Case:
    dialogue_id: str
    turn: int
    rule: str
    detail: str
    labels: str
    """Whose: `accepted`, an annotator or a run."""


@dataclass(frozen=True)
class Audit:
    turns: int
    """How many were looked at."""
    findings: dict[str, int]
    """Rule to number of turns."""
    cases: list[Case]
    notes: list[str]

    __repr__ = short_repr


def audit(
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    labels: str = "best",
    tagger: bool = True,
) -> Audit:
    """Check labels against their scheme's rules.

    `labels` is `accepted`, `annotators`, `pretags` (each dialogue's newest run) or `best`: for
    each turn the first of those three that it has. With `tagger`, accepted labels that a
    cross-fitted built-in tagger confidently contradicts are findings too.
    """
    if labels not in LABELS:
        raise InputError(f"--labels is {labels!r}. Choose {', '.join(LABELS)}.")
    cases: list[Case] = []
    notes, turns = [], 0
    with open_workspace(workspace) as opened, opened.transaction(write=False):
        discarded = discarded_dialogues(opened)
        names = {key: author.name for key, author in authors(opened, "annotator").items()}
        for each in schemes_present(opened, scheme):
            accepted, reader = [], EvidenceReader(opened, each.name)
            doubtable = tagger and any(isinstance(f, Choice | Choices) for f in each.fields)
            for dialogue in iter_dialogues(opened, each.name):
                if dialogue.id in discarded:
                    continue
                tracks = list(_tracks(reader, dialogue, labels, names))
                # A field that is disputed or waits is not missing from anyone's label.
                open_ = {
                    (turn, f"missing_{name}")
                    for turn, fields in outcome_of(opened, dialogue.id).turns.items()
                    for name, one in fields.items()
                    if one.state != "accepted"
                }
                turns += len({turn for _, _, wanted in tracks for turn in wanted})
                for whose, track, wanted in tracks:
                    found = (*each.findings(dialogue, track), *_concerns(each, dialogue, track))
                    cases += [
                        Case(**asdict(f), labels=whose)
                        for f in found
                        if f.turn in wanted
                        and (whose != "accepted" or (f.turn, f.rule) not in open_)
                    ]
                    if whose == "accepted":
                        strays = not_entered(reader, dialogue)
                        cases += [Case(**asdict(finding), labels=whose) for finding in strays]
                    if doubtable and whose == "accepted":
                        accepted.append(Example(dialogue, track))
            if accepted:
                doubts, note = _doubts(opened, each, accepted)
                cases += [Case(**asdict(finding), labels="accepted") for finding in doubts]
                notes.append(note)
    if any(case.rule == "not_entered" for case in cases):
        notes.append(
            "not_entered: an earlier release matched concerns by their words. Correct them with "
            "`annotate set`. Or take back what it accepted with `qc accept --undo --decision N`: "
            "the next `qc accept` then opens a dispute where the answers are unclear."
        )
    places: dict[str, set[tuple[str, int]]] = defaultdict(set, {rule: set() for rule in RULES})
    for case in cases:
        places[case.rule].add((case.dialogue_id, case.turn))
    return Audit(turns, {rule: len(found) for rule, found in places.items()}, cases, notes)


def _tracks(
    reader: EvidenceReader, dialogue: Dialogue, labels: str, names: Mapping[int, str]
) -> Iterator[tuple[str, ValuesByTurn, set[int]]]:
    """Whose track, the track, and those of its turns that are to be looked at."""
    workspace, covered, accepted = reader.workspace, set[int](), set[int]()
    if labels in ("best", "accepted"):
        if track := accepted_values(workspace, dialogue.id):
            yield "accepted", track, set(track)
        # Where a field is disputed or waits, the annotators' own labels are looked at too.
        outcome = outcome_of(workspace, dialogue.id)
        accepted = set(track)
        covered = accepted - {*outcome.fields("disputed"), *outcome.waiting()}
    if labels in ("best", "annotators"):
        own = reader.tracks(dialogue)
        for author, answer in own.items():
            yield names[author], answer.values, answer.values.keys() - covered
        covered = covered | {turn for answer in own.values() for turn in answer.values}
    if labels in ("best", "pretags") and (run := newest_run_for(workspace, dialogue)):
        whole = pretags_of(workspace, dialogue.id, run.id).keys() - covered - accepted
        yield run.name, run_track(workspace, dialogue.id, run.id), whole


def _concerns(scheme: Scheme, dialogue: Dialogue, track: ValuesByTurn) -> Iterator[Finding]:
    """A snapshot can lose a concern by leaving it out, and any track by closing it too early."""
    if not scheme.carried:
        return
    states = scheme.states(dialogue, track)
    last_open = {normalise(c.text): turn for turn in states for c in states[turn].concerns}
    for turn, values in sorted(track.items()):
        change = BeliefChange.model_validate(values.get(scheme.carried.name) or {})
        before, state = states[turn - 1], states[turn]
        fewer = change.snapshot is not None and len(state.concerns) < len(before.concerns)
        if back := [c for c in state.resolved if last_open[normalise(c.text)] > turn]:
            detail = f"{back[0].text!r} is gone here, and open again at a later turn"
            yield Finding(dialogue.id, turn, "vanished_concern", detail)
        elif fewer and not state.positive:
            detail = f"{state.resolved[0].text!r} is left out, and no positive belief answers it"
            yield Finding(dialogue.id, turn, "vanished_concern", detail)
        if unknown := {*change.resolved} - {concern.id for concern in before.concerns}:
            detail = f"it resolves {', '.join(sorted(unknown))}, which is not open"
            yield Finding(dialogue.id, turn, "unknown_concern", detail)


def _doubts(
    workspace: Workspace, scheme: Scheme, accepted: list[Example]
) -> tuple[list[Finding], str]:
    from annotate.pretag.builtin.tagger import BuiltinTagger

    fields = [field for field in scheme.fields if isinstance(field, Choice | Choices)]
    tagged = BuiltinTagger(learning_examples(workspace, scheme.name), schemes=[scheme]).tag(
        [e.dialogue for e in accepted]
    )
    found, sure = [], 0
    for example, drafts in zip(accepted, tagged, strict=True):
        for draft, field in ((d, f) for d in drafts for f in fields if d.turn in example.track):
            chance, values = draft.confidence.get(field.name, 0), example.track[draft.turn]
            sure += chance >= CONFIDENT and values.get(field.name) is not None
            close = closeness(field, View(draft.values), View(values))
            if chance >= CONFIDENT and close is not None and close < 0.5:
                ours, theirs = (field.describe(v[field.name]) for v in (values, draft.values))
                detail = f"{field.name} is {ours}; the tagger is {chance:.0%} sure of {theirs}"
                found.append(Finding(example.dialogue.id, draft.turn, "doubted_label", detail))
    if not sure:
        return found, f"{scheme.name}: too few accepted labels for the tagger to doubt any."
    return found, (
        f"{scheme.name}: the tagger was at least {CONFIDENT:.0%} sure of {sure:,} accepted values, "
        f"and contradicts {len(found):,}. It is often the one that is wrong, so read each case."
    )
