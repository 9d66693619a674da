"""Finding accepted beliefs that nobody entered, in a workspace that came from format 1.

Format 1 joined concerns by the likeness of their words and merged verdicts into a track. What it
accepted stays accepted, so `qc audit` lists the turns where that changed what people said.
"""

from collections.abc import Iterator

from annotate.workspace.evidence import EvidenceReader
from annotate.workspace.outcomes import (
    outcome_of,
)
from schemas.beliefs import BeliefState
from schemas.consensus.evidence import RULES as VOTE_RULES
from schemas.consensus.outcome import CHOSEN, SET, WRITTEN
from schemas.consensus.verdicts import weigh_verdicts
from schemas.dialogue import Dialogue
from schemas.ledger import wording
from schemas.scheme import Finding
from schemas.tracks import Track

NOT_ENTERED = "not_entered"
"""The name of the audit's rule that such turns break."""
NOT_ENTERED_REMEDY = (
    "not_entered: an earlier release matched concerns by their words. Correct them with "
    "`annotate set`. Or take back what it accepted with `qc accept --undo --decision N`: "
    "the next `qc accept` then opens a dispute where the answers are unclear."
)
"""The note that tells the lead how to correct such turns."""


def not_entered(reader: EvidenceReader, dialogue: Dialogue) -> Iterator[Finding]:
    """Find the turns whose accepted beliefs are neither an annotator's nor a judge's."""
    evidence = reader.read(dialogue)
    scheme, inherited = evidence.versions.newest, evidence.inheritance
    if not scheme.belief_fields or not inherited or not inherited.rule:
        return
    if any(reason not in (*VOTE_RULES, CHOSEN, WRITTEN) for reason in inherited.reasons.values()):
        return  # A file or the lead has a part in its beliefs.
    outcome, answers = outcome_of(reader.workspace, dialogue.id), evidence.tracks(reader.policy)
    if SET in outcome.reasons().values():
        return
    name = scheme.belief_fields[0].name  # A scheme of format 1 had no other.
    published = scheme.belief_fields[0].states(dialogue, outcome.values())
    verdicts = [one for one in weigh_verdicts(evidence, reader.policy, answers) if one.track]
    for turn, fields in outcome.fields("accepted").items():
        label, found = inherited.labels.get(turn), fields.get(name)
        if not label or not found or found.label != label.id or label.origin.whole_dialogue:
            continue
        held = "; ".join(belief.text for belief in published[turn].in_force) or "no belief"
        judged = [
            v.track.states_at(turn)[name] for v in verdicts if v.track and v.verdict.turn == turn
        ]
        if judged and all(
            _beliefs_in_words(published[turn]) != _beliefs_in_words(state) for state in judged
        ):
            detail = f"it holds {held!r}, which is not what the adjudicator chose"
        elif not judged and not any(
            _answers_give(own, name, turn, published[turn]) for own in answers.values()
        ):
            detail = (
                f"it holds {held!r}, and nobody's answers clearly give that from the same turns"
            )
        else:
            continue
        yield Finding(dialogue.id, turn, NOT_ENTERED, detail)


def _answers_give(track: Track, name: str, turn: int, state: BeliefState) -> bool:
    """Tell whether a person's answers give those beliefs, and are clear up to that turn."""
    # A snapshot's own lines are clear, even where their history is not.
    unclear = any(
        label.answered.unclear and label.values[name]["snapshot"] is None
        for label in track.labels
        if label.turn <= turn
    )
    return (
        turn in track.values
        and not unclear
        and _beliefs_with_start(track.states_at(turn)[name]) == _beliefs_with_start(state)
    )


def _beliefs_with_start(state: BeliefState) -> list[tuple[str, str, int]]:
    """Return the polarity, wording and first turn of each belief in force, sorted."""
    return sorted((str(b.polarity), wording(b.text), b.since_turn) for b in state.in_force)


def _beliefs_in_words(state: BeliefState) -> list[tuple[str, str]]:
    """Return the polarity and wording of each belief in force, which is all that a verdict says."""
    return [belief[:2] for belief in _beliefs_with_start(state)]
