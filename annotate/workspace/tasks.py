"""Tasks: one turn or one whole dialogue for one annotator, stored before it is sent."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from annotate.workspace.database import Workspace, now, to_json
from annotate.workspace.task_records import REVEALING, Secret, Shown
from schemas.consensus.evidence import WHOLE
from schemas.origins import Mode

_OWNED = "tasks t JOIN projects p ON p.id = t.project JOIN authors a ON a.id = p.annotator"
_ANSWERED = "EXISTS (SELECT 1 FROM counted_answers WHERE task = t.id)"


@dataclass(frozen=True)
class Content:
    """What a task is about."""

    dialogue: str
    turn: int
    mode: Mode
    label: int | None = None
    """The label that is filled in or to be rated, on the screen of one turn."""
    shown: Shown = field(default_factory=Shown)
    secret: Secret = field(default_factory=Secret)

    @property
    def turns(self) -> list[int]:
        """Those that it asks about."""
        return list(self.shown.asked) if self.turn == WHOLE else [self.turn]

    @property
    def place(self) -> str:
        """For messages."""
        return self.dialogue if self.turn == WHOLE else f"{self.dialogue}, turn {self.turn}"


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
        (
            (key, project, c.dialogue, c.turn, c.mode, c.label, *texts, made)
            for key, c in contents.items()
            for texts in [(c.shown.stored(), c.secret.stored())]
        ),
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
    return [to_task(row) for row in rows]


def dialogues_of(workspace: Workspace, project: int) -> list[str]:
    """Those in a project, in the order in which they are to be done."""
    query = "SELECT dialogue FROM tasks WHERE project = ? GROUP BY dialogue ORDER BY min(id)"
    return [row[0] for row in workspace.db.execute(query, [project])]


def find_task(workspace: Workspace, key: str) -> Task | None:
    row = workspace.db.execute("SELECT * FROM tasks WHERE key = ?", [key]).fetchone()
    return to_task(row) if row else None


def has_withdrawn(workspace: Workspace, project: int) -> bool:
    query = "SELECT 1 FROM tasks WHERE project = ? AND withdrawn_at IS NOT NULL LIMIT 1"
    return workspace.db.execute(query, [project]).fetchone() is not None


def has_returned(workspace: Workspace, project: int) -> bool:
    """Whether an answer that went back to its author is still waiting for them."""
    row = workspace.db.execute(
        "SELECT 1 FROM tasks t WHERE project = ? AND withdrawn_at IS NULL AND "
        f"json_extract(secret, '$.returned_from') AND NOT {_ANSWERED} LIMIT 1",
        [project],
    )
    return row.fetchone() is not None


def withdraw_unanswered(workspace: Workspace, tasks: Iterable[Task]) -> int:
    """Withdraw those of `tasks` that have no answer that counts, and say how many."""
    return workspace.db.executemany(
        "UPDATE tasks AS t SET withdrawn_at = ? "
        f"WHERE id = ? AND withdrawn_at IS NULL AND NOT {_ANSWERED}",
        [(now(), task.id) for task in tasks],
    ).rowcount


def withdraw_twins(workspace: Workspace, annotator: int, dialogue_id: str) -> None:
    """Withdraw a person's unanswered tasks on a dialogue and its twins, in all their rounds."""
    workspace.db.execute(
        "UPDATE tasks AS t SET withdrawn_at = :now WHERE withdrawn_at IS NULL "
        "AND project IN (SELECT id FROM projects WHERE annotator = :annotator) "
        "AND dialogue IN (SELECT :dialogue UNION SELECT id FROM dialogues WHERE twin_group = "
        f"  (SELECT twin_group FROM dialogues WHERE id = :dialogue)) AND NOT {_ANSWERED}",
        {"now": now(), "annotator": annotator, "dialogue": dialogue_id},
    )


def labellers(workspace: Workspace, modes: Iterable[Mode]) -> dict[str, dict[str, int]]:
    """By dialogue, those who have or had it in one of `modes`, and how many of its turns.

    Whoever had a turn of it withdrawn is left out.
    """
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for row in workspace.db.execute(
        "SELECT t.dialogue, a.name, max(count(DISTINCT t.turn), "
        "  max((SELECT count(*) FROM json_each(t.shown, '$.asked')))) AS turns "
        f"FROM {_OWNED} WHERE t.mode IN (SELECT value FROM json_each(?)) "
        "GROUP BY t.project, t.dialogue HAVING count(DISTINCT t.turn) = "
        "  count(DISTINCT t.turn) FILTER (WHERE t.withdrawn_at IS NULL)",
        [to_json(list(modes))],
    ):
        found[row["dialogue"]][row["name"]] = row["turns"]
    return found


def tasks_in_mode(
    workspace: Workspace, mode: Mode, dialogue_id: str | None = None
) -> Iterator[tuple[Task, int, str]]:
    """Those of every round, oldest first, each with its round's id and its annotator's name."""
    rows = workspace.db.execute(
        f"SELECT t.*, p.round, a.name FROM {_OWNED} WHERE t.mode = :mode "
        f"{'AND t.dialogue = :dialogue' if dialogue_id else ''} ORDER BY +t.id",
        {"mode": mode, "dialogue": dialogue_id},
    )
    return ((to_task(row), row["round"], row["name"]) for row in rows.fetchall())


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


def exposure_of(workspace: Workspace, name: str) -> Exposure:
    rows = workspace.db.execute(
        "SELECT coalesce(d.twin_group, t.dialogue) AS twin_group, t.mode, "
        "  min(t.created_at) AS since, "
        f"  max(t.withdrawn_at IS NULL AND NOT {_ANSWERED}) AS pending, "
        "  max(EXISTS (SELECT 1 FROM last_answers WHERE task = t.id AND status != 'valid')) AS no "
        f"FROM {_OWNED} LEFT JOIN dialogues d ON d.id = t.dialogue WHERE a.name = ? "
        "GROUP BY 1, t.mode ORDER BY since DESC",
        [name],
    ).fetchall()
    return Exposure(
        met={row["twin_group"] for row in rows},
        revealed={row["twin_group"]: row["since"] for row in rows if row["mode"] in REVEALING},
        pending_blind={r["twin_group"] for r in rows if r["mode"] == Mode.BLIND and r["pending"]},
        declined={row["twin_group"] for row in rows if row["no"]},
    )


def to_task(row: sqlite3.Row) -> Task:
    return Task(
        *(row["dialogue"], row["turn"], Mode(row["mode"]), row["label"]),
        *(Shown.model_validate_json(row["shown"]), Secret.model_validate_json(row["secret"])),
        **{name: row[name] for name in ("id", "key", "project", "withdrawn_at", "created_at")},
    )
