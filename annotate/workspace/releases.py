"""The stored releases of a workspace's dataset, and their title, authors and other details."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pydantic import BaseModel, TypeAdapter

from annotate.workspace.database import Workspace, to_json
from schemas.published import ReleaseDetails

Marks = dict[int, str]
"""The type of one released dialogue's fingerprint: by turn, the joined hashes of its row's cells.
"""


class ReleasedScheme(BaseModel):
    version: int
    columns: list[str]
    rows: int


_SCHEMES = TypeAdapter(dict[str, ReleasedScheme])


@dataclass(frozen=True)
class Release:
    id: int
    version: str
    day: str
    schemes: dict[str, ReleasedScheme]


def release_details(workspace: Workspace) -> ReleaseDetails:
    row = workspace.db.execute("SELECT details FROM release_details").fetchone()
    return ReleaseDetails.model_validate_json(row[0] if row else "{}")


def remember_details(workspace: Workspace, details: ReleaseDetails) -> None:
    workspace.db.execute(
        "INSERT OR REPLACE INTO release_details VALUES (1, ?)", [details.model_dump_json()]
    )


def releases(workspace: Workspace) -> list[Release]:
    """Return the dataset releases that were made from this workspace, oldest first."""
    rows = workspace.db.execute("SELECT id, version, day, schemes FROM releases ORDER BY id")
    return [Release(n, version, day, _SCHEMES.validate_json(of)) for n, version, day, of in rows]


def released_marks(workspace: Workspace, release: Release, scheme: str, dialogue: str) -> Marks:
    row = workspace.db.execute(
        "SELECT marks FROM release_rows WHERE release = ? AND scheme = ? AND dialogue = ?",
        [release.id, scheme, dialogue],
    ).fetchone()
    return {int(turn): marks for turn, marks in json.loads(row[0]).items()} if row else {}


def store_release(
    workspace: Workspace,
    version: str,
    day: str,
    schemes: Mapping[str, ReleasedScheme],
    rows: Iterable[tuple[str, str, Marks]],
) -> None:
    """Store a dataset release, replacing any release of the same version.

    Each of `rows` is a scheme's name, a dialogue's id and the hashes of that dialogue's rows.
    """
    workspace.db.execute("DELETE FROM releases WHERE version = ?", [version])
    (release,) = workspace.db.execute(
        "INSERT INTO releases (version, day, schemes) VALUES (?, ?, ?) RETURNING id",
        [version, day, _SCHEMES.dump_json(dict(schemes)).decode()],
    ).fetchone()
    workspace.db.executemany(
        "INSERT INTO release_rows VALUES (?, ?, ?, ?)",
        ((release, scheme, dialogue, to_json(marks)) for scheme, dialogue, marks in rows),
    )
