"""Storing and reading labels and their authors. Labels are only ever added."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal, TypedDict

from annotate.workspace.database import Workspace, now, to_json, utc_time
from schemas.dialogue import Values
from schemas.errors import InputError
from schemas.labels import Label
from schemas.origins import LabelOrigin, Supplied, read_origin
from schemas.versions import Versions

Kind = Literal["run", "annotator", "import", "lead"]
Origin = Literal["people", "model", "unknown"]
LEAD = "lead:set"
"""The author's name under which the study lead's edits with `annotate set` are stored."""


class AuthorDetails(TypedDict, total=False):
    # A run. The dicts and mappings are by scheme.
    model: str
    rules: int
    shots: int
    extra_body: str
    prompt_hash: str
    window: int
    """How many earlier messages its prompts show. Without it, they show all."""
    shared_prompts: dict[str, str]
    """The hash of the template with which fields share a request. Without it, none do."""
    guideline_version: dict[str, str]
    schemes: dict[str, str]
    learned_from: str
    learned_turns: int
    spans_schemes: bool
    # A calibrated run.
    calibrated_from: str
    calibration: str
    kept: Mapping[str, Mapping[str, str]]
    # A vote of several runs.
    combined_from: list[str]
    combination: str
    # Labels from a file.
    corpus: str
    layout: str
    labels_of: str | None
    """The catalogue's key of the public corpus that these imported labels are from, or None."""
    # An annotator.
    imported: bool
    dataset: list[str]
    simulated: bool


@dataclass(frozen=True)
class Author:
    id: int
    name: str
    kind: Kind
    origin: Origin
    details: AuthorDetails


def ensure_author(
    workspace: Workspace,
    name: str,
    kind: Kind,
    origin: Origin,
    details: AuthorDetails | None = None,
) -> Author:
    """Return the author with this name, adding one to the workspace if there is none yet."""
    workspace.db.execute(
        "INSERT INTO authors (name, kind, origin, details, created_at) VALUES (?, ?, ?, ?, ?) "
        "ON CONFLICT (name) DO NOTHING",
        [name, kind, origin, to_json(details or {}), now()],
    )
    row = workspace.db.execute("SELECT * FROM authors WHERE name = ?", [name]).fetchone()
    if row["kind"] != kind:
        raise InputError(f"The name {name} is taken ({row['kind']}). Give the {kind} another.")
    return _author(row)


def authors(workspace: Workspace, kind: Kind | None = None) -> dict[int, Author]:
    """Return the workspace's authors, or those of one kind, by id and oldest first."""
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
    origin: LabelOrigin | None = None,
    version: int | None = None,
    given_at: str | None = None,
) -> int:
    """Store a label and return its id. It supersedes the author's last one in that round.

    `values` are in the words of the scheme's `version`, which is the newest unless given.
    `given_at` is when its author gave it, if that was before now.
    """
    if version is None:
        version = (
            _versions(workspace, dialogue_id).newest.version if workspace.schemes.changed else 1
        )
    row = workspace.db.execute(
        "INSERT INTO labels (dialogue, turn, author, round, value, confidence, saw, context, "
        "created_at, given_at, version) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
        [
            dialogue_id,
            turn,
            author,
            round_name,
            to_json(values),
            to_json(confidence or {}),
            saw,
            (origin or Supplied()).stored(),
            now(),
            utc_time(given_at),
            version,
        ],
    ).fetchone()
    return int(row["id"])


def get_label(workspace: Workspace, label_id: int) -> Label:
    row = workspace.db.execute("SELECT * FROM labels WHERE id = ?", [label_id]).fetchone()
    return to_label(workspace, row)


def get_labels(workspace: Workspace, label_ids: Iterable[int]) -> dict[int, Label]:
    """Return the labels with those ids, by id."""
    rows = workspace.db.execute(
        "SELECT * FROM labels WHERE id IN (SELECT value FROM json_each(?))",
        [to_json(list(label_ids))],
    )
    return {row["id"]: to_label(workspace, row) for row in rows}


def first_given(workspace: Workspace, label: Label) -> dict[str, Label]:
    """Return, by field name, the label in which each of a label's copied values was first entered.

    A label that was put together from several people's answers has such copied values.
    """
    found, read = {}, cache(partial(get_label, workspace))
    for name, number in label.sources.items():
        while earlier := read(number).sources.get(name):
            number = earlier
        found[name] = read(number)
    return found


def pretags_of(workspace: Workspace, dialogue_id: str, run: int) -> dict[int, Label]:
    """Return a run's newest pre-tag for each turn of a dialogue, by turn number.

    The result is empty if the author `run` is not a run.
    """
    rows = workspace.db.execute(
        "SELECT l.* FROM labels l JOIN authors a ON a.id = l.author AND a.kind = 'run' "
        "WHERE dialogue = ? AND author = ? ORDER BY turn, l.id",
        [dialogue_id, run],
    )
    return {row["turn"]: to_label(workspace, row) for row in rows}


def labels_in_versions(workspace: Workspace, scheme: str) -> dict[int, int]:
    """Count the labels given under each version of a scheme, superseded ones included."""
    rows = workspace.db.execute(
        "SELECT l.version, count(*) FROM labels l JOIN dialogues d ON d.id = l.dialogue "
        "WHERE d.scheme = ? GROUP BY 1",
        [scheme],
    )
    return dict(map(tuple, rows))


def track_of(labels: Iterable[Label]) -> dict[int, Values]:
    """Return the labels' values by turn number."""
    return {label.turn: label.values for label in labels}


def to_label(workspace: Workspace, row: sqlite3.Row) -> Label:
    """Convert a row of the labels table to a Label, applying later renames and merges."""
    values = stored = json.loads(row["value"])
    confidence = json.loads(row["confidence"])
    if workspace.schemes.changed:
        versions = _versions(workspace, row["dialogue"])
        values = versions.read(stored, row["version"])
        if values is not stored:
            confidence = {
                name: confidence[descent.earlier.name]
                for name, descent in versions.descents(row["version"]).items()
                if descent.earlier.name in confidence and values.get(name) is not None
            }
    return Label(
        id=row["id"],
        dialogue=row["dialogue"],
        turn=row["turn"],
        author=row["author"],
        round=row["round"],
        values=values,
        confidence=confidence,
        saw=row["saw"],
        origin=read_origin(row["context"]),
        given_at=row["given_at"],
        version=row["version"],
        stored=stored,
    )


def _versions(workspace: Workspace, dialogue_id: str) -> Versions:
    row = workspace.db.execute("SELECT scheme FROM dialogues WHERE id = ?", [dialogue_id])
    return workspace.schemes.versions(row.fetchone()[0])


def _author(row: sqlite3.Row) -> Author:
    return Author(row["id"], row["name"], row["kind"], row["origin"], json.loads(row["details"]))
