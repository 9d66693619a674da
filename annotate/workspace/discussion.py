"""The lead's rulings, and replies to annotators' comments, as copied from the server."""

from collections.abc import Iterable, Mapping
from typing import Any

from annotate.workspace.database import Workspace
from annotate.workspace.tasks import Task, to_task

Row = Mapping[str, Any]


def all_rulings(workspace: Workspace) -> list[Row]:
    """Return every ruling, withdrawn ones too, the oldest first."""
    return [dict(row) for row in workspace.db.execute("SELECT * FROM rulings ORDER BY made_at")]


def keep_rulings(workspace: Workspace, rulings: Iterable[Row]) -> None:
    """Store the rulings that are new, and note those that were withdrawn."""
    workspace.db.executemany(
        "INSERT INTO rulings VALUES (:id, :scheme, :field, :text, :made_at, :withdrawn) "
        "ON CONFLICT DO UPDATE SET withdrawn = max(withdrawn, excluded.withdrawn)",
        rulings,
    )


def remarked_tasks(workspace: Workspace, project: int) -> list[Task]:
    """Return a project's tasks that have a comment or a flag in any version of their answer."""
    rows = workspace.db.execute(
        "SELECT * FROM tasks t WHERE project = ? AND EXISTS (SELECT 1 FROM answers "
        "WHERE task = t.id AND (comment != '' OR flags != '[]')) ORDER BY id",
        [project],
    )
    return [to_task(row) for row in rows]


def reply_to(workspace: Workspace, task: int) -> Row | None:
    """Return the lead's reply about a task, with the comment that it answers, or None."""
    query = "SELECT comment, text, made_at FROM comment_replies WHERE task = ? AND text IS NOT NULL"
    row = workspace.db.execute(query, [task]).fetchone()
    return dict(row) if row else None


def keep_replies(workspace: Workspace, remarks: Iterable[Row]) -> None:
    """Store which comments on the lead's home page wait, and the replies to the others.

    Each remark has its task's `key`, its `comment`, and a `reply` that may be None.
    """
    workspace.db.execute("DELETE FROM comment_replies WHERE text IS NULL")
    workspace.db.executemany(
        "INSERT OR REPLACE INTO comment_replies "
        "SELECT id, :comment, :text, :made_at FROM tasks WHERE key = :key",
        (
            {"text": None, "made_at": None, **remark, **(remark["reply"] or {})}
            for remark in remarks
            if remark["comment"] or remark["reply"]
        ),
    )


def waiting_questions(workspace: Workspace, scheme: str | None) -> int:
    """Count the comments on the lead's home page that had no reply at the last pull."""
    row = workspace.db.execute(
        "SELECT count(*) FROM comment_replies c JOIN tasks t ON t.id = c.task "
        "JOIN projects p ON p.id = t.project JOIN rounds r ON r.id = p.round "
        "WHERE c.text IS NULL AND r.scheme = coalesce(?, r.scheme)",
        [scheme],
    ).fetchone()
    return int(row[0])
