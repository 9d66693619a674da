"""Deciding whether each stored dialogue is in the train, validation or test split."""

import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from annotate.workspace.twins import find_twins
from schemas.identity import SPLITS, Twins

_HASHED, _STORED, _WANTED, _NAMED = range(4)


class _Claim(NamedTuple):
    """One dialogue's claim to a split. The highest-ranked claim decides for all its duplicates."""

    rank: int
    split: int
    dialogue: str


@dataclass(frozen=True)
class SplitChange:
    """A dialogue that an import moved to another split, or that did not get the split asked for."""

    dialogue: str
    split: str
    """The split that the dialogue is in after the import."""
    instead_of: str
    moved: bool
    reason: str


def _share_among_near_copies(
    db: sqlite3.Connection, twins: Twins, claims: dict[str, _Claim]
) -> None:
    """Give the groups of all dialogues that are near copies the highest claim among them.

    A split that was named for a dialogue stands, since near copies are told only by likeness.
    """
    rows = db.execute("SELECT dialogue, other FROM near_copies")
    pairs = [(twins.groups[name], twins.groups[other]) for name, other in rows]
    named = {group for pair in pairs for group in pair if claims[group].rank >= _WANTED}
    links = [link for pair in pairs for link in (pair, pair[::-1]) if link[0] not in named]
    while behind := [(one, other) for one, other in links if claims[one] < claims[other]]:
        for one, other in behind:
            claims[one] = max(claims[one], claims[other])


def settle_splits(db: sqlite3.Connection, wanted: Mapping[str, str]) -> list[SplitChange]:
    """Give twins and near copies one split, and return every move and refusal.

    A split that was named earlier stands, then one in `wanted`, then one that a hash chose. Among
    equals, test comes before validation and train, so that nothing held out is learned from. A
    shared opening moves nothing. Unless its split is named, it follows the most held-out dialogue
    that starts with it.
    """
    twins = find_twins(db)
    query = "SELECT id, twin_group, split, split_fixed FROM dialogues ORDER BY seq"
    claims: dict[str, _Claim] = {}
    for name, _, stored, fixed in db.execute(query):
        if fixed:
            rank, split = _NAMED, stored
        elif name in wanted:
            rank, split = _WANTED, wanted[name]
        else:
            rank, split = (_STORED, stored) if stored else (_HASHED, twins.hashed_split(name))
        claim, group = _Claim(rank, SPLITS.index(split), name), twins.groups[name]
        claims[group] = max(claim, claims.get(group, claim))
    _share_among_near_copies(db, twins, claims)
    for group in twins.openings:
        ends = twins.continuing(group) - twins.openings.keys()
        own, led = claims[group], max((claims[end] for end in ends), key=lambda c: c[1:])
        if own.rank == _HASHED or (own.rank == _STORED and own.split < led.split):
            claims[group] = led._replace(rank=_STORED)
    changes, updates = [], []
    for name, *stored in db.execute(query):
        rank, index, decider = claims[twins.groups[name]]
        split, was = SPLITS[index], stored[1]
        is_twin = decider == name or twins.groups[decider] in twins.related(name)
        kin = "twin" if is_twin else "near copy"
        if (asked := wanted.get(name, split)) != split:
            cause = "an earlier import" if decider == name else f"its {kin} {decider}"
            reason = f"in {split} and not {asked}, because of {cause}"
            changes.append(SplitChange(name, split, asked, False, reason))
        elif was not in ("", split):
            why = "as this import says" if decider == name else f"to join its {kin} {decider}"
            changes.append(
                SplitChange(name, split, was, True, f"moved from {was} to {split}, {why}")
            )
        if (settled := [twins.groups[name], split, int(rank >= _WANTED)]) != stored:
            updates.append((*settled, name))
    db.executemany(
        "UPDATE dialogues SET twin_group = ?, split = ?, split_fixed = ? WHERE id = ?", updates
    )
    return changes
