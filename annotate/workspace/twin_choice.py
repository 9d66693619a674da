"""Choosing which copy of a duplicated dialogue (a twin) is exported, scored and learned from."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue, schemes_present
from annotate.workspace.outcomes import accepted_values
from annotate.workspace.twins import find_twins
from schemas.dialogue import Example
from schemas.identity import SPLITS, Twins


class TwinRank(NamedTuple):
    """Ranks the copies of a duplicated dialogue. The one with most accepted turns is exported."""

    accepted: int
    discarded: bool
    """Whether the lead discarded this copy.

    A discarded copy outranks an unchecked one, so that it does not come back as that one's
    pre-tags.
    """
    published: int
    """The number of accepted turns, counting those of an accepted run."""
    labelled: bool
    turns: int
    earliness: int
    split: str


def twin_ranks(workspace: Workspace, scheme: str) -> dict[str, TwinRank]:
    """Return the rank by which each dialogue competes with its duplicates, by id in import order.

    Dialogues with no turn to label are left out.
    """
    rows = workspace.db.execute(
        "SELECT id, (SELECT count(*) FROM accepted WHERE dialogue = d.id), "
        "id IN (SELECT dialogue FROM discarded), "
        "(SELECT count(*) FROM published WHERE dialogue = d.id), "
        "EXISTS (SELECT 1 FROM labels WHERE dialogue = d.id), turns, -seq, split "
        "FROM dialogues d WHERE scheme = ? AND turns > 0 ORDER BY seq",
        [scheme],
    )
    return {row[0]: TwinRank(*row[1:]) for row in rows}


def chosen_dialogues(workspace: Workspace, scheme: str) -> set[str]:
    """Return the ids of a scheme's dialogues without their duplicates, discarded ones included.

    Of twins it is the one with the most accepted turns, then the longest. Dialogues that part ways
    are all chosen. The opening that they share is chosen too only if it has more accepted turns
    than any of them, and carries none of them into another split.
    """
    known, twins = twin_ranks(workspace, scheme), find_twins(workspace.db, scheme)
    best = _best(twins, known)
    return {
        name
        for group, name in best.items()
        if group not in twins.openings or _stands_alone(group, twins, best, known)
    }


def without_twins(workspace: Workspace, scheme: str, merits: Mapping[str, Any]) -> set[str]:
    """Return the ids in `merits`, keeping only the copy with the highest merit of each duplicate.

    Among equals the first is kept. A short dialogue with which several others begin is left out if
    any of those is in `merits`.
    """
    twins = find_twins(workspace.db, scheme)
    best = _best(twins, merits)
    return {
        name
        for group, name in best.items()
        if group not in twins.openings or best.keys().isdisjoint(twins.continuing(group))
    }


def training_examples(workspace: Workspace, scheme: str | None = None) -> Iterator[Example]:
    """Yield the dialogues that a model may learn from: accepted, and outside the test split.

    Of twins, only the one with the most accepted turns is given. A shared opening never is, since
    it would serve the dialogues that start with it, whatever their split or fold.
    """
    chosen: list[str] = []
    for one in schemes_present(workspace, scheme):
        known = twin_ranks(workspace, one.name)
        usable = (name for name in sorted(known) if known[name].split != "test")
        if merits := {name: known[name].accepted for name in usable if known[name].accepted}:
            twins = find_twins(workspace.db, one.name)
            chosen += [n for g, n in _best(twins, merits).items() if g not in twins.openings]
    for name in sorted(chosen):
        yield Example(get_dialogue(workspace, name), accepted_values(workspace, name))


def imported_files(workspace: Workspace) -> list[tuple[str, str, str]]:
    """Return the corpus name, file name and SHA-256 of every imported file."""
    rows = workspace.db.execute("SELECT corpus, file, sha256 FROM sources ORDER BY 1, 2, 3")
    return list(map(tuple, rows))


def _best(twins: Twins, merits: Mapping[str, Any]) -> dict[str, str]:
    members = defaultdict(list)
    for name in merits:
        members[twins.groups[name]].append(name)
    return {group: max(names, key=merits.__getitem__) for group, names in members.items()}


def _stands_alone(
    opening: str, twins: Twins, best: Mapping[str, str], known: Mapping[str, TwinRank]
) -> bool:
    """Tell whether a short dialogue is exported beside the longer ones that begin with it."""
    own = known[best[opening]]
    return own.discarded or all(
        own.accepted > other.accepted
        and not other.discarded
        and SPLITS.index(own.split) >= SPLITS.index(other.split)
        and (own.split == other.split or not other.accepted)
        for other in (known[best[g]] for g in twins.continuing(opening) if g in best)
    )
