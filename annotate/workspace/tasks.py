"""Tasks: one turn for one annotator, stored before it is sent."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from annotate.workspace.database import Workspace, now, to_json

REVEALING = ("prefilled", "check", "rating", "adjudication", "exam")
"""The modes that show labels, if only in feedback. After one, nobody is blind to that dialogue."""


@dataclass(frozen=True)
class Content:
    """What a task is about. The table `tasks` documents `shown` and `secret`."""

    dialogue: str
    turn: int
    mode: str
    label: int | None = None
    shown: dict[str, Any] = field(default_factory=dict)
    secret: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Task(Content):
    id: int
    key: str
    project: int
    withdrawn_at: str | None
    created_at: str


def add_tasks(workspace: Workspace, project: int, contents: Mapping[str, Content]) -> None:
    """Store tasks by key, in the order in which they are to be done."""
    made = now()
    workspace.db.executemany(
        "INSERT INTO tasks (key, project, dialogue, turn, mode, label, shown, secret, created_at) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (key, project, c.dialogue, c.turn, c.mode, c.label, *texts, made)
            for key, c in contents.items()
            for texts in [(to_json(c.shown), to_json(c.secret))]
        ],
    )


def tasks_of(workspace: Workspace, project: int, dialogue_id: str | None = None) -> list[Task]:
    """In the order in which they are to be done, withdrawn ones included."""
    if dialogue_id is None:
        rows = workspace.db.execute("SELECT * FROM tasks WHERE project = ? ORDER BY id", [project])
    else:
        rows = workspace.db.execute(
            "SELECT * FROM tasks WHERE project = ? AND dialogue = ? ORDER BY +id",
            [project, dialogue_id],
        )
    return [_task(row) for row in rows]


def find_task(workspace: Workspace, key: str) -> Task | None:
    row = workspace.db.execute("SELECT * FROM tasks WHERE key = ?", [key]).fetchone()
    return _task(row) if row else None


def has_withdrawn(workspace: Workspace, project: int) -> bool:
    query = "SELECT 1 FROM tasks WHERE project = ? AND withdrawn_at IS NOT NULL LIMIT 1"
    return workspace.db.execute(query, [project]).fetchone() is not None


def withdraw_unanswered(workspace: Workspace, tasks: Iterable[Task]) -> int:
    """Withdraw those of `tasks` that have no answer that counts, and say how many."""
    return workspace.db.executemany(
        "UPDATE tasks SET withdrawn_at = ? WHERE id = ? AND withdrawn_at IS NULL "
        "AND NOT EXISTS (SELECT 1 FROM answers WHERE task = tasks.id AND status = 'valid')",
        [(now(), task.id) for task in tasks],
    ).rowcount


@dataclass(frozen=True)
class Exposure:
    """What an annotator has been sent in any round, as twin groups.

    A dialogue that only an exam or a transcript holds is a group by itself.
    """

    met: set[str]
    revealed: dict[str, str]
    """Those sent with labels on the screen, and when that first happened."""
    pending_blind: set[str]
    """Those with a blind task still to do."""
    declined: set[str]
    """Those opted out of."""


def exposure_of(workspace: Workspace, email: str) -> Exposure:
    rows = workspace.db.execute(
        "SELECT coalesce(d.twin_group, t.dialogue) AS twin_group, t.mode, "
        "  min(t.created_at) AS since, "
        "  max(t.withdrawn_at IS NULL AND NOT EXISTS "
        "    (SELECT 1 FROM answers WHERE task = t.id AND status = 'valid')) AS pending, "
        "  max(EXISTS (SELECT 1 FROM answers WHERE task = t.id AND status = 'opted_out')) AS no "
        "FROM authors a JOIN projects p ON p.annotator = a.id JOIN tasks t ON t.project = p.id "
        "LEFT JOIN dialogues d ON d.id = t.dialogue WHERE a.name = ? "
        "GROUP BY 1, t.mode ORDER BY since DESC",
        [email],
    ).fetchall()
    return Exposure(
        met={row["twin_group"] for row in rows},
        revealed={row["twin_group"]: row["since"] for row in rows if row["mode"] in REVEALING},
        pending_blind={r["twin_group"] for r in rows if r["mode"] == "blind" and r["pending"]},
        declined={row["twin_group"] for row in rows if row["no"]},
    )


def _task(row: sqlite3.Row) -> Task:
    return Task(**{**row, "shown": json.loads(row["shown"]), "secret": json.loads(row["secret"])})
