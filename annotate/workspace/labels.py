"""Authors and their labels. Labels are only ever added."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from annotate.workspace.database import Workspace, now, to_json
from schemas.dialogue import Values

Kind = Literal["run", "annotator", "import"]
Origin = Literal["people", "model", "unknown"]


@dataclass(frozen=True)
class Author:
    id: int
    name: str
    kind: Kind
    origin: Origin
    details: dict[str, Any]


@dataclass(frozen=True)
class Label:
    """One author's values for one turn."""

    id: int
    dialogue: str
    turn: int
    author: int
    round: str | None
    values: Values
    confidence: dict[str, float]
    saw: int | None
    """The pre-tag that the author had on the screen."""
    context: dict[str, Any]
    """For a person's label: task, answer, mode, seconds, flags, comment, guideline_version."""
    created_at: str


def ensure_author(
    workspace: Workspace,
    name: str,
    kind: Kind,
    origin: Origin,
    details: Mapping[str, Any] | None = None,
) -> Author:
    """The author of that name, added if new."""
    workspace.db.execute(
        "INSERT INTO authors (name, kind, origin, details, created_at) VALUES (?, ?, ?, ?, ?) "
        "ON CONFLICT (name) DO NOTHING",
        [name, kind, origin, to_json(details or {}), now()],
    )
    return _author(workspace.db.execute("SELECT * FROM authors WHERE name = ?", [name]).fetchone())


def authors(workspace: Workspace, kind: Kind | None = None) -> dict[int, Author]:
    """By id, oldest first."""
    rows = workspace.db.execute(
        "SELECT * FROM authors WHERE kind = coalesce(?, kind) ORDER BY id", [kind]
    )
    return {row["id"]: _author(row) for row in rows}


def add_label(
    workspace: Workspace,
    dialogue_id: str,
    turn: int,
    author: int,
    values: Values,
    *,
    round_name: str | None = None,
    confidence: Mapping[str, float] | None = None,
    saw: int | None = None,
    context: Mapping[str, Any] | None = None,
) -> int:
    """Store a label and return its id. It supersedes the author's last one in that round."""
    row = workspace.db.execute(
        "INSERT INTO labels (dialogue, turn, author, round, value, confidence, saw, context, "
        "created_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
        [
            *(dialogue_id, turn, author, round_name, to_json(values)),
            *(to_json(confidence or {}), saw, to_json(context or {}), now()),
        ],
    ).fetchone()
    return int(row["id"])


def get_label(workspace: Workspace, label_id: int) -> Label:
    return to_label(
        workspace.db.execute("SELECT * FROM labels WHERE id = ?", [label_id]).fetchone()
    )


def current_labels(workspace: Workspace, dialogue_id: str) -> list[Label]:
    """A dialogue's labels: the newest for each author, round and turn."""
    rows = workspace.db.execute(
        "SELECT * FROM labels WHERE id IN "
        "(SELECT max(id) FROM labels WHERE dialogue = ? GROUP BY author, turn, round) "
        "ORDER BY author, round, turn",
        [dialogue_id],
    )
    return [to_label(row) for row in rows]


def labels_by(workspace: Workspace, dialogue_id: str, author: int) -> dict[int, Label]:
    """One author's newest label for each turn of a dialogue, in whichever round."""
    rows = workspace.db.execute(
        "SELECT * FROM labels WHERE dialogue = ? AND author = ? ORDER BY turn, id",
        [dialogue_id, author],
    )
    return {row["turn"]: to_label(row) for row in rows}


def track_of(labels: Iterable[Label]) -> dict[int, Values]:
    return {label.turn: label.values for label in labels}


def to_label(row: sqlite3.Row) -> Label:
    """A row of the labels table as a Label."""
    return Label(
        id=row["id"],
        dialogue=row["dialogue"],
        turn=row["turn"],
        author=row["author"],
        round=row["round"],
        values=json.loads(row["value"]),
        confidence=json.loads(row["confidence"]),
        saw=row["saw"],
        context=json.loads(row["context"]),
        created_at=row["created_at"],
    )


def _author(row: sqlite3.Row) -> Author:
    return Author(row["id"], row["name"], row["kind"], row["origin"], json.loads(row["details"]))
