"""Counting the votes on one turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from schemas.consensus.evidence import Policy
from schemas.consensus.outcome import State
from schemas.fields import Choice, Field
from schemas.tracks import Track


@dataclass(frozen=True)
class Proposal:
    """What one source says about a group of fields at one turn."""

    fields: tuple[Field, ...]
    state: State
    reason: str
    """Why the fields are accepted, disputed or waiting, in the words of `FieldOutcome.reason`."""
    backers: tuple[Track, ...] = ()
    """The tracks whose values may be published, the best one first."""


def tied_groups(fields: Sequence[Field]) -> list[tuple[Field, ...]]:
    """Group the fields that are tied by `after` or are one ranking. Each is decided as one."""
    groups: list[tuple[Field, ...]] = []
    for own in fields:
        linked = [group for group in groups if any(_are_tied(other, own) for other in group)]
        groups = [group for group in groups if group not in linked]
        groups.append((*(other for group in linked for other in group), own))
    return groups


def _are_tied(first: Field, second: Field) -> bool:
    if isinstance(first, Choice) and isinstance(second, Choice) and first.distinct:
        return first.part_of == second.part_of or first.name in second.after
    return first.name in second.after


def votes_needed(votes: int, policy: Policy) -> int:
    """Return how many of that many votes must agree."""
    return votes if policy.rule == "unanimous" else votes // 2 + 1


def count_votes(
    turn: int, groups: Sequence[Sequence[Field]], tracks: Sequence[Track], policy: Policy
) -> Iterator[Proposal]:
    """Give a proposal for each group of fields that anyone answered at this turn.

    Whoever left a field empty has no vote on it. A group's values all come from one person, unless
    nobody answered the whole group.
    """
    answered = [
        fields
        for group in groups
        if (fields := tuple(f for f in group if any(t.answers(turn, f.name) for t in tracks)))
    ]

    def support(ours: Track) -> int:
        return sum(_fits(ours, theirs, turn, g, False) for theirs in tracks for g in answered)

    # The best supported first, so that one person's label serves every group where it can.
    ranked = sorted(tracks, key=support, reverse=True) if len(tracks) > 1 else tracks
    for fields in answered:
        whole = any(all(track.answers(turn, f.name) for f in fields) for track in tracks)
        for group in [fields] if whole else [(one,) for one in fields]:
            yield _count_group(turn, group, ranked, policy)


def _count_group(
    turn: int, fields: tuple[Field, ...], tracks: Sequence[Track], policy: Policy
) -> Proposal:
    voters = {f.name: [track for track in tracks if track.answers(turn, f.name)] for f in fields}
    if policy.rule != "single" and min(map(len, voters.values())) < 2:
        return Proposal(fields, "waiting", "too_few")

    def wins(ours: Track) -> bool:
        return all(
            ours in own
            and sum(_fits(ours, theirs, turn, fields, policy.any_wording) for theirs in own)
            >= votes_needed(len(own), policy)
            for own in voters.values()
        )

    if winners := tuple(filter(wins, tracks)):
        return Proposal(fields, "accepted", policy.rule, winners)
    if any(track.value(turn, name) is None for name, own in voters.items() for track in own):
        return Proposal(fields, "waiting", "outdated")
    differing = [
        one.name
        for one in fields
        if not all(
            voters[one.name][0].agrees(other, turn, one, policy.any_wording)
            for other in voters[one.name]
        )
    ]
    lack = "not unanimous" if policy.rule == "unanimous" else "no majority"
    return Proposal(fields, "disputed", f"{lack} on {', '.join(differing or voters)}")


def _fits(
    ours: Track, theirs: Track, turn: int, fields: Sequence[Field], any_wording: bool
) -> bool:
    """Tell whether `theirs` supports `ours`: they agree on each of the fields that it answers."""
    return all(
        ours.agrees(theirs, turn, one, any_wording)
        for one in fields
        if theirs.answers(turn, one.name)
    )
