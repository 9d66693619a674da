"""Publishing the concerns of one person's ledger, and never a mixture of several.

Each turn's beliefs are stored as changes to the turn before. So values that won at single turns
cannot simply be put side by side: one may resolve a concern that the other never raised.
"""

from collections.abc import Mapping
from typing import Any

from schemas.beliefs import snapshot_of
from schemas.consensus.evidence import RULES, Evidence, Policy
from schemas.consensus.outcome import CHOSEN, HELD_BACK, WRITTEN
from schemas.consensus.votes import Proposal
from schemas.ledger import same_texts
from schemas.origins import Mode
from schemas.tracks import Track

_DECIDED_HERE = (*RULES, CHOSEN, WRITTEN)


def follow_one_ledger(
    evidence: Evidence, policy: Policy, proposals: Mapping[int, Proposal]
) -> tuple[Track | None, dict[int, Proposal]]:
    """Choose the track whose concerns are published, given each turn's proposal for the beliefs.

    Returns that track, and new proposals for the turns that cannot be published with it.
    """
    accepted = {turn: one for turn, one in proposals.items() if one.state == "accepted"}
    if any(one.state == "disputed" for one in proposals.values()):
        return None, _held_back(accepted)
    if not accepted:
        return None, {}
    candidates = list({track: None for one in accepted.values() for track in one.backers})

    def fits(track: Track, turn: int) -> bool:
        best, reason = accepted[turn].backers[0], accepted[turn].reason
        if track in accepted[turn].backers:
            return True
        if reason in RULES:
            return track.same_concerns(best, turn, policy.any_wording)
        return same_texts(track.held(turn, "negative"), best.held(turn, "negative"))

    def merit(track: Track) -> tuple[int, ...]:
        fitting = [turn for turn in accepted if fits(track, turn)]
        return (
            sum(accepted[turn].reason in _DECIDED_HERE for turn in fitting),
            len(fitting),
            sum(track.ledger.agrees(other.ledger) for other in candidates),
            sum(track in one.backers for one in accepted.values()),
            any(label.origin.mode == Mode.BLIND for label in track.labels),
            -track.author,
        )

    leader = max(candidates, key=merit) if len(candidates) > 1 else candidates[0]
    misfits = [turn for turn in accepted if not fits(leader, turn)]
    if turn := next((n for n in misfits if accepted[n].reason in _DECIDED_HERE), None):
        reason = "no one answer has the beliefs that were decided at each turn"
        dispute = Proposal(accepted[turn].fields, "disputed", reason)
        return None, _held_back(accepted) | {turn: dispute}
    # A turn that waits may raise or resolve a concern, so the turns after it wait too.
    gaps = [*misfits, *(turn for turn in proposals if turn not in accepted)]
    end = min(gaps) if gaps and leader.ledger.entries else len(evidence.dialogue.turns)
    return leader, {
        turn: Proposal(one.fields, "waiting", "ledger")
        for turn, one in accepted.items()
        if turn in misfits or (turn > end and _misses_a_change(leader, gaps, one, turn))
    }


def _misses_a_change(leader: Track, gaps: list[int], proposal: Proposal, turn: int) -> bool:
    """Tell whether a turn's beliefs must wait, because an earlier turn's are not published.

    People's ledgers stop at the first such gap. A corpus's goes on if the gap changes no concern.
    """
    changing = {n for entry in leader.ledger.entries for n in (entry.raised, entry.resolved)}
    return proposal.reason in _DECIDED_HERE or any(gap < turn and gap in changing for gap in gaps)


def _held_back(accepted: Mapping[int, Proposal]) -> dict[int, Proposal]:
    return {turn: Proposal(one.fields, "disputed", HELD_BACK) for turn, one in accepted.items()}


def with_concerns_of(leader: Track, other: Track, turn: int) -> Any:
    """Return the beliefs that `other` holds for this turn only, with the concerns of `leader`."""
    if not other.held(turn, None):
        return leader.changes[turn] | {"positive": other.held(turn, "positive")}
    passing = [belief for belief in other.states[turn].in_force if belief.polarity != "negative"]
    return snapshot_of([*passing, *leader.states[turn].concerns])


def up_to_first_gap(track: Track) -> Track:
    """Return an annotator's track without the beliefs that follow a turn which they left out.

    Any of their concerns may have been raised or resolved there.
    """
    scheme = track.versions.newest
    if not scheme.carried or not track.ledger.entries:
        return track
    name = scheme.carried.name
    turns = [
        t.number for t in scheme.turns(track.dialogue) if scheme.carried in scheme.fields_at(t)
    ]
    gap = next((turn for turn in turns if not track.answers(turn, name)), None)
    return track.without({(turn, name) for turn in turns if gap and turn > gap})
