"""Publishing the concerns of one person's ledger, and never a mixture of several.

Each turn's beliefs are stored as changes to the turn before. So values that won at single turns
cannot simply be put side by side: one may resolve a concern that the other never raised.
"""

from collections.abc import Collection, Mapping
from typing import Any

from schemas.beliefs import snapshot_of
from schemas.consensus.evidence import RULES, Evidence, Policy
from schemas.consensus.outcome import CHOSEN, HELD_BACK, WRITTEN
from schemas.consensus.votes import Proposal, tied_groups
from schemas.ledger import same_texts
from schemas.origins import Mode
from schemas.tracks import HeldBeliefs, Place, Track

_DECIDED_HERE = (*RULES, CHOSEN, WRITTEN)


def choose_ledgers(
    evidence: Evidence, policy: Policy, proposals: Mapping[Place, Proposal]
) -> tuple[dict[str, Track], dict[Place, Proposal]]:
    """Choose, for each field of beliefs, the track whose concerns are published.

    Returns those tracks by the field's name, and the proposals again, with new ones at the places
    that cannot be published with them.
    """
    scheme, proposals = evidence.versions.newest, dict(proposals)
    names = [declared.name for declared in scheme.belief_fields]
    leaders: dict[str, Track | None] = {}
    waiting = list(names)
    while waiting:
        name = waiting.pop(0)
        (tied,) = (g for g in tied_groups(scheme.fields) if scheme.field(name) in g)
        partners = [leaders.get(one.name) for one in tied if one.name != name]
        own = {turn: one for (turn, held), one in proposals.items() if held == name}
        leaders[name], replaced = _follow_one_ledger(evidence, policy, name, own, partners)
        changed = {(turn, f.name): one for turn, one in replaced.items() for f in one.fields}
        # Holding a turn back may leave a gap in the ledger of a field that is tied to this one.
        lost = {place[1] for place in changed if proposals[place].state == "accepted"}
        waiting += [other for other in names if other in lost - {name, *waiting}]
        proposals |= changed
    return {name: track for name, track in leaders.items() if track}, proposals


def _follow_one_ledger(
    evidence: Evidence,
    policy: Policy,
    name: str,
    proposals: Mapping[int, Proposal],
    partners: Collection[Track | None],
) -> tuple[Track | None, dict[int, Proposal]]:
    """Choose the track whose concerns are published, given each turn's proposal for one field.

    Returns that track, and new proposals for the turns that cannot be published with it.
    `partners` are the tracks that were chosen for the fields that are tied to this one.
    """
    accepted = {turn: one for turn, one in proposals.items() if one.state == "accepted"}
    if any(one.state == "disputed" for one in proposals.values()):
        return None, _held_back(accepted)
    if not accepted:
        return None, {}
    candidates = list({track: None for one in accepted.values() for track in one.backers})

    def fits(track: Track, turn: int) -> bool:
        if track in accepted[turn].backers:
            return True
        ours, best = track.beliefs[name], accepted[turn].backers[0].beliefs[name]
        if accepted[turn].reason in RULES:
            return ours.same_concerns(best, turn, policy.any_wording)
        return same_texts(ours.texts(turn, "negative"), best.texts(turn, "negative"))

    def merit(track: Track) -> tuple[int, ...]:
        fitting = [turn for turn in accepted if fits(track, turn)]
        return (
            sum(accepted[turn].reason in _DECIDED_HERE for turn in fitting),
            len(fitting),
            track in partners,
            sum(track.beliefs[name].ledger.agrees(x.beliefs[name].ledger) for x in candidates),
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
    held = leader.beliefs[name]
    end = min(gaps) if gaps and held.ledger.entries else len(evidence.dialogue.turns)
    return leader, {
        turn: Proposal(one.fields, "waiting", "ledger")
        for turn, one in accepted.items()
        if turn in misfits or (turn > end and _misses_a_change(held, gaps, one, turn))
    }


def _misses_a_change(leader: HeldBeliefs, gaps: list[int], proposal: Proposal, turn: int) -> bool:
    """Tell whether a turn's beliefs must wait, because an earlier turn's are not published.

    People's ledgers stop at the first such gap. A corpus's goes on if the gap changes no concern.
    """
    changing = {n for entry in leader.ledger.entries for n in (entry.raised, entry.resolved)}
    return proposal.reason in _DECIDED_HERE or any(gap < turn and gap in changing for gap in gaps)


def _held_back(accepted: Mapping[int, Proposal]) -> dict[int, Proposal]:
    return {turn: Proposal(one.fields, "disputed", HELD_BACK) for turn, one in accepted.items()}


def with_concerns_of(leader: HeldBeliefs, other: HeldBeliefs, turn: int) -> Any:
    """Return the beliefs that `other` holds for this turn only, with the concerns of `leader`."""
    if not other.texts(turn, None):
        return leader.changes[turn] | {"positive": other.texts(turn, "positive")}
    passing = [belief for belief in other.states[turn].in_force if belief.polarity != "negative"]
    return snapshot_of([*passing, *leader.states[turn].concerns])


def up_to_first_gap(track: Track) -> Track:
    """Return an annotator's track without the beliefs that follow a turn which they left out.

    Any of their concerns may have been raised or resolved there.
    """
    scheme, cut_off = track.versions.newest, set[Place]()
    for name in (name for name, held in track.beliefs.items() if held.ledger.entries):
        turns = [turn.number for turn in scheme.turns_with(track.dialogue, scheme.field(name))]
        gap = next((turn for turn in turns if not track.answers(turn, name)), None)
        cut_off |= {(turn, name) for turn in turns if gap and turn > gap}
    return track.without(cut_off)
