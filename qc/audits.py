"""`qc audit`: finding labels that break the guidelines. It never changes or rejects one."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import iter_dialogues, schemes_present
from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.labels import authors, pretags_of
from annotate.workspace.migrations.unentered_beliefs import (
    NOT_ENTERED,
    NOT_ENTERED_REMEDY,
    not_entered,
)
from annotate.workspace.outcomes import (
    accepted_values,
    discarded_dialogues,
    outcome_of,
)
from annotate.workspace.runs import learning_examples, newest_run_for, run_track
from qc.stats.closeness import TurnValues, closeness
from schemas.beliefs import BeliefChange
from schemas.dialogue import Dialogue, Example, ValuesByTurn
from schemas.errors import InputError
from schemas.fields import BeliefList, Choice, Choices
from schemas.hashing import normalise
from schemas.results import short_repr
from schemas.scheme import Finding, Scheme

LABELS = ("best", "accepted", "annotators", "pretags")
"""The choices of `--labels`, which says whose labels the audit checks."""
RULES = (
    "desire_against_beliefs",
    "vanished_concern",
    "unknown_concern",
    "mixed_emotion",
    "missing_emotion",
    "too_long",
    "placeholder",
    "doubted_label",
    NOT_ENTERED,
)
"""The names of the rules that the audit always reports a count for, even if it is zero."""
CONFIDENT = 0.9
"""The confidence that the built-in tagger needs before it may cast doubt on an accepted label."""


@dataclass(frozen=True)
class Case:
    """One place where a label breaks a guideline rule."""

    dialogue_id: str
    turn: int
    rule: str
    detail: str
    labels: str
    """Whose label breaks the rule: `accepted`, or the name of an annotator or a run."""


@dataclass(frozen=True)
class Audit:
    """The result of `qc audit`: the labels that break guideline rules, counted and listed."""

    turns: int
    """How many turns were checked against the rules."""
    findings: dict[str, int]
    """By rule name, the number of turns that break the rule."""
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
    """Find the labels that break their scheme's rules. Nothing is changed.

    Args:
        workspace: The workspace's folder.
        scheme: Check this scheme only.
        labels: Whose labels to check: `accepted`, `annotators`, `pretags` (each dialogue's newest
            run), or `best`, which is the first of those three that a turn has.
        tagger: Also list the accepted labels that the built-in tagger confidently contradicts.

    Example:
        >>> import annotate
        >>> import qc
        >>> drafted = annotate.pretag_dialogues(["examples/persuasion.csv"])
        >>> result = qc.audit(labels="pretags")
        >>> result.turns == drafted.turns
        True
        >>> result.findings["unknown_concern"]
        0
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
                    found = list(each.findings(dialogue, track))
                    for beliefs in each.belief_fields:
                        found += _concerns(beliefs, dialogue, track)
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
    if any(case.rule == NOT_ENTERED for case in cases):
        notes.append(NOT_ENTERED_REMEDY)
    places: dict[str, set[tuple[str, int]]] = defaultdict(set, {rule: set() for rule in RULES})
    for case in cases:
        places[case.rule].add((case.dialogue_id, case.turn))
    return Audit(turns, {rule: len(found) for rule, found in places.items()}, cases, notes)


def _tracks(
    reader: EvidenceReader, dialogue: Dialogue, labels: str, names: Mapping[int, str]
) -> Iterator[tuple[str, ValuesByTurn, set[int]]]:
    """Yield each set of a dialogue's labels to audit: its author, its values, and the turns to
    check.
    """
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


def _concerns(field: BeliefList, dialogue: Dialogue, track: ValuesByTurn) -> Iterator[Finding]:
    """Yield a finding where a concern vanishes without an answer, or an unknown one is resolved.

    A concern vanishes if a list of all beliefs leaves it out, or if it is closed and later open
    again.
    """
    states = field.states(dialogue, track)
    last_open = {normalise(c.text): turn for turn in states for c in states[turn].concerns}
    for turn, values in sorted(track.items()):
        change = BeliefChange.model_validate(values.get(field.name) or {})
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
    """Return the accepted labels that the built-in tagger confidently contradicts, and a note on
    them.
    """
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
            close = closeness(field, TurnValues(draft.values), TurnValues(values))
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
