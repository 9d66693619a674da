"""Answers: every version of every annotation that was pulled, whether it counts or not."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Any, Literal

from annotate.workspace.database import Workspace, now, to_json

Status = Literal["valid", "skipped", "opted_out", "invalid", "foreign"]
_COLUMNS = (
    "a.id, a.task, a.remote_id, a.digest, a.status, a.reason, a.value, a.flags, a.comment, "
    "a.seconds, a.answered_at"
)


@dataclass(frozen=True)
class Answer:
    """The table `answers` documents the attributes."""

    task: int
    remote_id: int
    digest: str
    status: Status
    reason: str
    value: dict[str, Any] | None
    flags: list[str]
    comment: str
    seconds: float | None
    answered_at: str
    id: int | None = None


def add_answer(workspace: Workspace, answer: Answer, raw: object) -> None:
    value = None if answer.value is None else to_json(answer.value)
    texts = {"value": value, "flags": to_json(answer.flags), "raw": to_json(raw)}
    workspace.db.execute(
        "INSERT INTO answers (task, remote_id, digest, status, reason, value, flags, comment, "
        "seconds, answered_at, pulled_at, raw) VALUES (:task, :remote_id, :digest, :status, "
        ":reason, :value, :flags, :comment, :seconds, :answered_at, :pulled_at, :raw)",
        vars(answer) | texts | {"pulled_at": now()},
    )


def answers_to(workspace: Workspace, task: int) -> list[Answer]:
    """Every version, in the order in which they were given."""
    rows = workspace.db.execute(
        f"SELECT {_COLUMNS} FROM answers a WHERE task = ? ORDER BY answered_at, id", [task]
    )
    return [_answer(row) for row in rows]


def standing_answers(workspace: Workspace, project: int) -> dict[int, Answer]:
    """By task: the answer that counts, or else the newest one."""
    rows = workspace.db.execute(
        f"SELECT {_COLUMNS} FROM tasks t JOIN answers a ON a.task = t.id WHERE t.project = ? "
        "ORDER BY a.status = 'valid', a.answered_at, a.id",
        [project],
    )
    return {row["task"]: _answer(row) for row in rows}


def counted_answer(workspace: Workspace, task: int) -> Answer | None:
    row = workspace.db.execute(
        f"SELECT {_COLUMNS} FROM counted_answers a WHERE task = ?", [task]
    ).fetchone()
    return _answer(row) if row else None


def _answer(row: sqlite3.Row) -> Answer:
    value = None if row["value"] is None else json.loads(row["value"])
    return Answer(**{**row, "value": value, "flags": json.loads(row["flags"])})
