"""What is published, counted, scored and learned from: above all, which one of twins."""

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
    """So that a discarded dialogue does not come back as the pre-tags of its twin."""
    labelled: bool
    turns: int
    earliness: int
    split: str


def standings(workspace: Workspace, scheme: str) -> dict[str, TwinRank]:
    """For each dialogue with a turn to label, in import order."""
    rows = workspace.db.execute(
        "SELECT id, (SELECT count(*) FROM accepted WHERE dialogue = d.id), "
        "id IN (SELECT dialogue FROM discarded), "
        "EXISTS (SELECT 1 FROM labels WHERE dialogue = d.id), turns, -seq, split "
        "FROM dialogues d WHERE scheme = ? AND turns > 0 ORDER BY seq",
        [scheme],
    )
    return {row[0]: TwinRank(*row[1:]) for row in rows}


def chosen_dialogues(workspace: Workspace, scheme: str) -> set[str]:
    """The dialogues to publish and count, discarded ones among them.

    Of twins it is the one with the most accepted turns, then the longest. Dialogues that part ways
    are all chosen. The opening that they share is chosen too only if it has more accepted turns
    than any of them, and carries none of them into another split.
    """
    known, twins = standings(workspace, scheme), find_twins(workspace.db, scheme)
    best = _best(twins, known)
    return {
        name
        for group, name in best.items()
        if group not in twins.openings or _stands_alone(group, twins, best, known)
    }


def without_twins(workspace: Workspace, scheme: str, merits: Mapping[str, Any]) -> set[str]:
    """Of the dialogues in `merits`, each twin group's greatest, or the first among equals.

    A shared opening is left out if anything that continues it is among them.
    """
    twins = find_twins(workspace.db, scheme)
    best = _best(twins, merits)
    return {
        name
        for group, name in best.items()
        if group not in twins.openings or best.keys().isdisjoint(twins.continuing(group))
    }


def training_examples(workspace: Workspace, scheme: str | None = None) -> Iterator[Example]:
    """All that may be learned from: accepted labels outside the test split, by dialogue id.

    Of twins, only the one with the most accepted turns is given. A shared opening never is, since
    it would serve the dialogues that start with it, whatever their split or fold.
    """
    chosen: list[str] = []
    for one in schemes_present(workspace, scheme):
        known = standings(workspace, one.name)
        usable = (name for name in sorted(known) if known[name].split != "test")
        if merits := {name: known[name].accepted for name in usable if known[name].accepted}:
            twins = find_twins(workspace.db, one.name)
            chosen += [n for g, n in _best(twins, merits).items() if g not in twins.openings]
    for name in sorted(chosen):
        yield Example(get_dialogue(workspace, name), accepted_values(workspace, name))


def imported_files(workspace: Workspace) -> list[tuple[str, str, str]]:
    """(corpus, name, SHA-256) of each."""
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
    own = known[best[opening]]
    return own.discarded or all(
        own.accepted > other.accepted
        and not other.discarded
        and SPLITS.index(own.split) >= SPLITS.index(other.split)
        and (own.split == other.split or not other.accepted)
        for other in (known[best[g]] for g in twins.continuing(opening) if g in best)
    )
