"""Rounds, and each annotator's project in them."""

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from annotate.workspace.database import Workspace, now, to_json
from annotate.workspace.labels import ensure_author


@dataclass(frozen=True)
class Round:
    id: int
    name: str
    scheme: str
    kind: str
    settings: dict[str, Any]
    created_at: str
    closed_at: str | None
    screen: str
    instructions: str


@dataclass(frozen=True)
class Project:
    """One annotator's share of a round."""

    id: int
    round: int
    annotator: int
    email: str
    server: str | None
    remote_id: int | None
    account: int | None
    sending_since: float | None


def all_rounds(workspace: Workspace, scheme: str | None = None) -> list[Round]:
    """Oldest first."""
    rows = workspace.db.execute(
        "SELECT * FROM rounds WHERE scheme = coalesce(?, scheme) ORDER BY id", [scheme]
    )
    return [_round(row) for row in rows]


def find_round(workspace: Workspace, name: str, scheme: str) -> Round | None:
    row = workspace.db.execute(
        "SELECT * FROM rounds WHERE name = ? AND scheme = ?", [name, scheme]
    ).fetchone()
    return _round(row) if row else None


def add_round(
    workspace: Workspace,
    name: str,
    scheme: str,
    kind: str,
    settings: Mapping[str, Any],
    screen: str,
    instructions: str,
) -> Round:
    row = workspace.db.execute(
        "INSERT INTO rounds (name, scheme, kind, settings, created_at, screen, instructions) "
        "VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING *",
        [name, scheme, kind, to_json(settings), now(), screen, instructions],
    ).fetchone()
    return _round(row)


def record_setting(workspace: Workspace, round_: Round, name: str, value: object) -> None:
    """For what a later push may change. It is set in `round_` too."""
    round_.settings[name] = value
    workspace.db.execute(
        "UPDATE rounds SET settings = ? WHERE id = ?", [to_json(round_.settings), round_.id]
    )


def mark_closed(workspace: Workspace, round_id: int) -> None:
    workspace.db.execute(
        "UPDATE rounds SET closed_at = coalesce(closed_at, ?) WHERE id = ?", [now(), round_id]
    )


def projects_of(workspace: Workspace, round_id: int) -> list[Project]:
    rows = workspace.db.execute(
        "SELECT p.*, a.name AS email FROM projects p JOIN authors a ON a.id = p.annotator "
        "WHERE p.round = ? ORDER BY p.id",
        [round_id],
    )
    return [Project(**row) for row in rows]


def ensure_project(workspace: Workspace, round_id: int, email: str) -> Project:
    annotator = ensure_author(workspace, email, "annotator", "people")
    workspace.db.execute(
        "INSERT INTO projects (round, annotator) VALUES (?, ?) ON CONFLICT DO NOTHING",
        [round_id, annotator.id],
    )
    return next(p for p in projects_of(workspace, round_id) if p.annotator == annotator.id)


def place_project(
    workspace: Workspace, project: int, server: str, remote_id: int, account: int | None
) -> None:
    """Record where a project is, and which account there is its annotator's."""
    workspace.db.execute(
        "UPDATE projects SET server = ?, remote_id = ?, account = ? WHERE id = ?",
        [server, remote_id, account, project],
    )


def mark_sending(workspace: Workspace, project: int, since: float | None) -> None:
    workspace.db.execute("UPDATE projects SET sending_since = ? WHERE id = ?", [since, project])


def _round(row: sqlite3.Row) -> Round:
    return Round(**{**row, "settings": json.loads(row["settings"])})
