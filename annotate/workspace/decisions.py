"""Accepting labels and discarding dialogues: a record of its own, which can be undone."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from annotate.workspace.database import Workspace, now, to_json
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.labels import Label, to_label, track_of
from schemas.dialogue import Example


def add_decision(workspace: Workspace, rule: str, details: Mapping[str, Any]) -> int:
    row = workspace.db.execute(
        "INSERT INTO decisions (rule, details, made_at) VALUES (?, ?, ?) RETURNING id",
        [rule, to_json(details), now()],
    ).fetchone()
    return int(row["id"])


def accept_labels(workspace: Workspace, decision: int, label_ids: Iterable[int]) -> None:
    workspace.db.executemany(
        "INSERT INTO acceptances (dialogue, turn, decision, label) "
        "SELECT dialogue, turn, ?, id FROM labels WHERE id = ?",
        [(decision, label_id) for label_id in label_ids],
    )


def withdraw_labels(
    workspace: Workspace, decision: int, dialogue_id: str, turns: Iterable[int]
) -> None:
    """The turns lose their accepted labels, or fall back on those that came in a file."""
    workspace.db.executemany(
        "INSERT INTO withdrawals (dialogue, turn, decision) VALUES (?, ?, ?)",
        [(dialogue_id, turn, decision) for turn in turns],
    )


def accepted_labels(workspace: Workspace, dialogue_id: str) -> dict[int, Label]:
    """By turn. A discarded dialogue has none."""
    rows = workspace.db.execute(
        "SELECT l.* FROM accepted a JOIN labels l ON l.id = a.label "
        "WHERE a.dialogue = ? ORDER BY a.turn",
        [dialogue_id],
    )
    return {row["turn"]: to_label(row) for row in rows}


def discarded_dialogues(workspace: Workspace) -> dict[str, str]:
    """Dialogue id to reason."""
    rows = workspace.db.execute("SELECT dialogue, reason FROM discarded ORDER BY decision")
    return {row["dialogue"]: row["reason"] for row in rows}


def one_of_each_twin_group(workspace: Workspace, scheme: str) -> set[str]:
    """The dialogues to publish and count: those with the most accepted turns, then the longest."""
    # A discarded dialogue must not come back as the pre-tags of its twin.
    rows = workspace.db.execute(
        "SELECT id, twin_group FROM dialogues d WHERE scheme = ? AND turns > 0 "
        "ORDER BY (SELECT count(*) FROM accepted WHERE dialogue = d.id), "
        "id IN (SELECT dialogue FROM discarded), "
        "EXISTS (SELECT 1 FROM labels WHERE dialogue = d.id), turns, seq DESC",
        [scheme],
    )
    return set({row["twin_group"]: row["id"] for row in rows}.values())


def training_examples(workspace: Workspace, scheme: str | None = None) -> Iterator[Example]:
    """All that may be learned from: accepted labels outside the test split.

    Of twins, only the one with the most accepted turns is given.
    """
    rows = workspace.db.execute(
        "SELECT d.id, d.twin_group FROM accepted a JOIN dialogues d ON d.id = a.dialogue "
        "WHERE d.split != 'test' AND d.scheme = coalesce(?, d.scheme) "
        "GROUP BY d.id ORDER BY count(*), d.id DESC",
        [scheme],
    )
    for dialogue_id in sorted({row["twin_group"]: row["id"] for row in rows}.values()):
        track = track_of(accepted_labels(workspace, dialogue_id).values())
        yield Example(get_dialogue(workspace, dialogue_id), track)
