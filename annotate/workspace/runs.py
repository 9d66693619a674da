"""Runs and their pre-tags."""

import json
from collections.abc import Iterable
from dataclasses import asdict

from annotate.pretag.drafts import Draft, Failure
from annotate.workspace.database import Workspace, now, to_json
from annotate.workspace.labels import Author, add_label, authors, labels_by, track_of
from schemas.dialogue import Dialogue, Values
from schemas.errors import InputError
from schemas.registry import get_scheme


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


def store_drafts(
    workspace: Workspace, dialogue: Dialogue, run: int, drafts: Iterable[Draft]
) -> None:
    """Store whole drafts as pre-tags, and the others as unfinished work."""
    names = [field.name for field in get_scheme(dialogue.scheme).fields]
    with workspace.transaction():
        for draft in drafts:
            key = [run, dialogue.id, draft.turn]
            if all(name in draft.values for name in names):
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
