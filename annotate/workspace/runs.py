"""Runs and their pre-tags."""

import json
import sys
from collections.abc import Iterable, Sequence, Set
from dataclasses import asdict, dataclass

from annotate.pretag.drafts import Draft, Failure
from annotate.workspace.database import Workspace, now, to_json
from annotate.workspace.decisions import discarded_dialogues
from annotate.workspace.dialogues import dialogue_ids
from annotate.workspace.labels import Author, add_label, authors, labels_by, track_of
from schemas.dialogue import Dialogue, Values
from schemas.errors import InputError
from schemas.registry import get_scheme

_IMPORTED = "acceptances JOIN decisions ON id = decision WHERE dialogue = ? AND rule = 'import'"


@dataclass(frozen=True, slots=True)
class Assignment:
    """The turns of one dialogue that a run is to label, and those of them that it still owes."""

    dialogue: str
    scheme: str
    turns: frozenset[int]
    owed: frozenset[int]


def start_run(workspace: Workspace, run: Author, scheme: str) -> None:
    """Make `run` the scheme's current run."""
    if current_run(workspace, scheme) != run:
        workspace.db.execute(
            "INSERT INTO run_starts (run, scheme, started_at) VALUES (?, ?, ?)",
            [run.id, scheme, now()],
        )


def runs_of(workspace: Workspace, scheme: str) -> list[Author]:
    """The scheme's runs that have pre-tags, the one started last first."""
    rows = workspace.db.execute(
        "SELECT run FROM run_starts s WHERE scheme = ? GROUP BY run HAVING EXISTS ("
        "  SELECT 1 FROM labels l JOIN dialogues d ON d.id = l.dialogue"
        "  WHERE l.author = s.run AND d.scheme = s.scheme) ORDER BY max(id) DESC",
        [scheme],
    )
    known = authors(workspace, "run")
    return [known[row["run"]] for row in rows]


def current_run(workspace: Workspace, scheme: str) -> Author | None:
    """The run that was started last on the scheme, even if it has drafted nothing."""
    row = workspace.db.execute(
        "SELECT run FROM run_starts WHERE scheme = ? ORDER BY id DESC LIMIT 1", [scheme]
    ).fetchone()
    return authors(workspace, "run")[row["run"]] if row else None


def find_run(workspace: Workspace, name: str) -> Author:
    """A run by its name, or by a start of its name that no other run shares."""
    runs = list(authors(workspace, "run").values())
    found = [r for r in runs if r.name == name] or [r for r in runs if r.name.startswith(name)]
    if len(found) != 1:
        cause = "More than one run starts with" if found else "There is no run"
        known = ", ".join(run.name for run in found or runs) or "none; run `annotate pretag`"
        raise InputError(f"{cause} {name!r}. Runs: {known}.")
    return found[0]


def newest_run_for(workspace: Workspace, dialogue: Dialogue) -> Author | None:
    """Of the runs that pre-tagged this dialogue, the one started last."""
    row = workspace.db.execute(
        "SELECT run FROM run_starts s WHERE scheme = ? AND EXISTS "
        "(SELECT 1 FROM labels WHERE dialogue = ? AND author = s.run) ORDER BY id DESC LIMIT 1",
        [dialogue.scheme, dialogue.id],
    ).fetchone()
    return authors(workspace, "run")[row["run"]] if row else None


def run_track(workspace: Workspace, dialogue_id: str, run: int) -> dict[int, Values]:
    """A run's pre-tags with the finished fields of its unfinished turns.

    Fold beliefs over this and not over the pre-tags alone: a turn whose other fields failed may
    have raised a concern.
    """
    partial = {draft.turn: draft.values for draft in unfinished(workspace, dialogue_id, run)}
    return partial | track_of(labels_by(workspace, dialogue_id, run).values())


def unfinished(workspace: Workspace, dialogue_id: str, run: int) -> list[Draft]:
    rows = workspace.db.execute(
        "SELECT * FROM unfinished WHERE run = ? AND dialogue = ? ORDER BY turn", [run, dialogue_id]
    )
    return [
        Draft(
            row["turn"],
            json.loads(row["value"]),
            failures=[Failure(**failure) for failure in json.loads(row["failures"])],
        )
        for row in rows
    ]


def assignments(
    workspace: Workspace, run: int, ids: Sequence[str] | None, scheme: str | None, limit: int | None
) -> list[Assignment]:
    """The run's work in the first `limit` dialogues, whether or not it has done some of it.

    That is every turn of the dialogues `ids`. Without them it is each turn that has no accepted
    label, in the dialogues that were not discarded. A dialogue that is accepted or discarded later
    keeps its place among the first; one whose labels all came in a file never had one.
    """
    discarded = discarded_dialogues(workspace)
    found: list[Assignment] = []
    shared: dict[frozenset[int], frozenset[int]] = {}
    places = 0
    for name in dialogue_ids(workspace, scheme) if ids is None else ids:
        if places == limit:
            break
        kind, count = workspace.db.execute(
            "SELECT scheme, turns FROM dialogues WHERE id = ?", [name]
        ).fetchone()
        turns = frozenset(range(first := get_scheme(kind).first_turn, first + count))
        places += ids is not None or not count or bool(turns - _turns(workspace, _IMPORTED, name))
        if ids is None:
            turns -= _turns(workspace, "accepted WHERE dialogue = ?", name)
            if name in discarded or (count and not turns):
                continue
        done = _turns(workspace, "labels WHERE dialogue = ? AND author = ?", name, run)
        # Most dialogues have the same few sets of turns, and sharing them keeps memory flat.
        turns, owed = (shared.setdefault(some, some) for some in (turns, turns - done))
        found.append(Assignment(name, sys.intern(kind), turns, owed))
    return found


def store_drafts(
    workspace: Workspace, dialogue: Dialogue, run: int, drafts: Iterable[Draft], owed: Set[int]
) -> int:
    """Store the whole drafts of `owed` turns as pre-tags, and count them. Keep the rest too."""
    stored = 0
    names = [field.name for field in get_scheme(dialogue.scheme).fields]
    with workspace.transaction():
        done = _turns(workspace, "labels WHERE dialogue = ? AND author = ?", dialogue.id, run)
        for draft in drafts:
            key = [run, dialogue.id, draft.turn]
            if draft.turn in done:
                continue
            if draft.turn in owed and all(name in draft.values for name in names):
                stored += 1
                values = {name: draft.values[name] for name in names}
                add_label(
                    workspace, dialogue.id, draft.turn, run, values, confidence=draft.confidence
                )
                workspace.db.execute(
                    "DELETE FROM unfinished WHERE run = ? AND dialogue = ? AND turn = ?", key
                )
            else:
                workspace.db.execute(
                    "INSERT OR REPLACE INTO unfinished VALUES (?, ?, ?, ?, ?)",
                    [*key, to_json(draft.values), to_json([asdict(f) for f in draft.failures])],
                )
    return stored


def _turns(workspace: Workspace, source: str, *arguments: object) -> frozenset[int]:
    return frozenset(
        row[0] for row in workspace.db.execute(f"SELECT turn FROM {source}", arguments)
    )
