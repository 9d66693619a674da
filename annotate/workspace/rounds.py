"""Rounds, and each annotator's project in them."""

import sqlite3
from dataclasses import dataclass, field, replace

from annotate.workspace.database import Workspace, now
from annotate.workspace.labels import ensure_author
from annotate.workspace.task_records import RoundSettings
from schemas.scheme import Scheme

_PROJECTS = "SELECT p.*, a.name FROM projects p JOIN authors a ON a.id = p.annotator"


@dataclass(frozen=True)
class Round:
    """A named batch of tasks of one kind under one scheme, with the settings that it
    was made with.
    """

    id: int
    name: str
    scheme: str
    kind: str
    settings: RoundSettings
    created_at: str
    closed_at: str | None
    screen: str
    """The XML of the round's screen in Label Studio. It is empty until the round is first sent."""
    instructions: str
    version: int
    """The version of the scheme under which the round was made, which all its tasks keep."""
    declared: Scheme = field(repr=False, compare=False)
    """The round's scheme, in the version under which the round was made."""


@dataclass(frozen=True)
class Project:
    """One annotator's share of a round, which is one project in Label Studio."""

    id: int
    round: int
    annotator: int
    name: str
    """The annotator's name, which may be an e-mail address."""
    server: str | None
    remote_id: int | None
    account: int | None
    sending_since: float | None
    """When an import of tasks began that is not known to have finished, in Unix time."""


def all_rounds(workspace: Workspace, scheme: str | None = None) -> list[Round]:
    """Return the workspace's rounds, or those of one scheme, oldest first."""
    rows = workspace.db.execute(
        "SELECT * FROM rounds WHERE scheme = coalesce(?, scheme) ORDER BY id",
        [scheme and workspace.scheme(scheme).name],
    )
    return [_round(workspace, row) for row in rows]


def rounds_of_labels(workspace: Workspace) -> list[str]:
    """Return the round names that labels carry, imported ones too, in the order of first use."""
    rows = workspace.db.execute(
        "SELECT round FROM labels WHERE round IS NOT NULL GROUP BY round ORDER BY min(id)"
    )
    return [row[0] for row in rows]


def find_round(workspace: Workspace, name: str, scheme: str) -> Round | None:
    row = workspace.db.execute(
        "SELECT * FROM rounds WHERE name = ? AND scheme = ?", [name, scheme]
    ).fetchone()
    return _round(workspace, row) if row else None


def add_round(
    workspace: Workspace, name: str, scheme: str, kind: str, settings: RoundSettings
) -> Round:
    workspace.schemes.keep(scheme)
    row = workspace.db.execute(
        "INSERT INTO rounds (name, scheme, kind, settings, created_at, version) "
        "VALUES (?, ?, ?, ?, ?, ?) RETURNING *",
        [name, scheme, kind, settings.stored(), now(), workspace.scheme(scheme).version],
    ).fetchone()
    return _round(workspace, row)


def change_settings(workspace: Workspace, round_: Round, **changes: object) -> Round:
    """Store changes to a round's settings, such as a larger limit, and return the changed round."""
    settings = round_.settings.but(**changes)
    if settings != round_.settings:
        query = "UPDATE rounds SET settings = ? WHERE id = ?"
        workspace.db.execute(query, [settings.stored(), round_.id])
    return replace(round_, settings=settings)


def fix_screen(workspace: Workspace, round_: Round, screen: str, instructions: str) -> Round:
    """Store a round's screen and instructions, so that whoever joins later sees the same ones."""
    workspace.db.execute(
        "UPDATE rounds SET screen = ?, instructions = ? WHERE id = ?",
        [screen, instructions, round_.id],
    )
    return replace(round_, screen=screen, instructions=instructions)


def mark_closed(workspace: Workspace, round_id: int) -> None:
    workspace.db.execute(
        "UPDATE rounds SET closed_at = coalesce(closed_at, ?) WHERE id = ?", [now(), round_id]
    )


def projects_of(workspace: Workspace, round_id: int) -> list[Project]:
    rows = workspace.db.execute(f"{_PROJECTS} WHERE p.round = ? ORDER BY p.id", [round_id])
    return [Project(**row) for row in rows]


def projects_not_left(workspace: Workspace, round_id: int) -> list[Project]:
    """Return the projects of the annotators who are still in a round.

    Someone has left if a task of theirs was withdrawn, other than after their own opt-out or faulty
    answer.
    """
    rows = workspace.db.execute(
        f"{_PROJECTS} WHERE p.round = ? AND NOT EXISTS (SELECT 1 FROM tasks t "
        "  WHERE t.project = p.id AND t.withdrawn_at IS NOT NULL AND NOT EXISTS ("
        "    SELECT 1 FROM tasks u JOIN projects q ON q.id = u.project "
        "    JOIN answers x ON x.task = u.id WHERE q.annotator = p.annotator "
        "    AND u.dialogue = t.dialogue AND x.status != 'valid')) ORDER BY p.id",
        [round_id],
    )
    return [Project(**row) for row in rows]


def ensure_project(workspace: Workspace, round_id: int, name: str) -> Project:
    annotator = ensure_author(workspace, name, "annotator", "people")
    workspace.db.execute(
        "INSERT INTO projects (round, annotator) VALUES (?, ?) ON CONFLICT DO NOTHING",
        [round_id, annotator.id],
    )
    return next(p for p in projects_of(workspace, round_id) if p.annotator == annotator.id)


def place_project(
    workspace: Workspace, project: int, server: str, remote_id: int, account: int | None
) -> None:
    """Record a project's server and id there, and the number of its annotator's account."""
    workspace.db.execute(
        "UPDATE projects SET server = ?, remote_id = ?, account = ? WHERE id = ?",
        [server, remote_id, account, project],
    )


def mark_sending(workspace: Workspace, project: int, since: float | None) -> None:
    """Record when an import of tasks into a project began, or with None that it has finished."""
    workspace.db.execute("UPDATE projects SET sending_since = ? WHERE id = ?", [since, project])


def _round(workspace: Workspace, row: sqlite3.Row) -> Round:
    settings = RoundSettings.model_validate_json(row["settings"])
    declared = workspace.scheme(row["scheme"], row["version"])
    return Round(**{**row, "settings": settings, "declared": declared})
