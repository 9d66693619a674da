"""What a restore carries over from the workspace that it replaces.

A backup is older than some of the promises made to participants and annotators. So removals,
redactions, answers to the consent text and revoked links are applied to the restored copy before
it takes the workspace's place.
"""

import json
import shutil
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from annotate.stand_ins import StandIns
from annotate.studio.server.guard.names import ROSTER
from annotate.studio.server.process import FOLDER
from annotate.workspace import deleting
from annotate.workspace.database import DiskError, Workspace, open_workspace
from annotate.workspace.erased_since import (
    ErasureRecord,
    add_records,
    records_since,
    redactions_since,
    removed_annotators,
    removed_dialogues,
)
from annotate.workspace.labels import Author
from annotate.workspace.models import erase_replies, redact_replies
from annotate.workspace.people import Consent, add_consents, all_consents
from annotate.workspace.scrubbing import erasing, redact_stored, wipe
from schemas.errors import InputError


@dataclass(frozen=True)
class _Later:
    """What happened in a workspace after its backup was made."""

    records: list[ErasureRecord]
    dialogues: list[str]
    annotators: list[Author]
    stand_ins: StandIns | None
    consents: list[Consent]


def carry_over(present: Path, restored: Path) -> list[str]:
    """Apply to the folder `restored` what `present` has on record, and return notes for the user.

    `present` is only read. It may be damaged, which is often why it is being replaced.
    """
    with open_workspace(restored) as opened:
        later = _read_later(present, opened)
        erased = bool(later and later.records)
        notes = _carry_server(present, restored, erased)
        add_consents(opened, [*(later.consents if later else ()), *_roster_consents(present)])
        if later is None:
            notes.append(
                "The replaced workspace could not be read. If anything was removed or redacted "
                "after this backup, do that again."
            )
        elif erased:
            _erase_again(opened, later)
            notes.append("What was removed or redacted after this backup stays erased.")
    return notes


def _read_later(present: Path, restored: Workspace) -> _Later | None:
    """None if the present workspace cannot be read."""
    try:
        with open_workspace(present, untouched=True) as newer:
            records, consents = records_since(newer, restored), all_consents(newer)
            if not records:
                return _Later([], [], [], None, consents)
            return _Later(
                records,
                removed_dialogues(newer, restored),
                removed_annotators(newer, restored),
                redactions_since(newer, restored),
                consents,
            )
    except DiskError:
        raise
    except (InputError, sqlite3.DatabaseError) as error:
        if isinstance(error, sqlite3.OperationalError):  # A full disk or a lock, and no damage.
            raise
        return None


def _erase_again(workspace: Workspace, later: _Later) -> None:
    erase_replies(workspace, later.dialogues)
    if later.stand_ins:
        redact_replies(workspace, later.stand_ins.text)
    with erasing(workspace):
        if later.dialogues:
            deleting.delete_dialogues(workspace, later.dialogues)
        for author in later.annotators:
            deleting.delete_work(workspace, author)
        if later.stand_ins:
            redact_stored(workspace, later.stand_ins)
        add_records(workspace, later.records)
    wipe(workspace)


def _carry_server(present: Path, restored: Path, erased: bool) -> list[str]:
    """Give the restored copy server data that knows of every erasure and revoked link."""
    theirs, ours, notes = present / FOLDER, restored / FOLDER, []
    if erased and ours.exists():
        shutil.rmtree(ours)
        notes.append(
            "The backup's Label Studio data holds what was erased since, so it was not restored."
            + (" The present server's data stays in use." if theirs.exists() else "")
        )
    if theirs.exists() and not ours.exists():
        shutil.copytree(theirs, ours)  # It may hold unpulled answers.
    elif roster := _read_roster(present):
        older = _read_roster(restored) or roster
        roster["links"] = older["links"] | roster["links"]
        roster["wordings"] = older["wordings"] | roster["wordings"]
        missing = [one for one in older["consents"] if one not in roster["consents"]]
        answers = [*missing, *roster["consents"]]
        roster["consents"] = sorted(answers, key=lambda one: one["answered_at"])
        (ours / ROSTER).write_text(json.dumps(roster, indent=1), encoding="utf-8")
    return notes


def _read_roster(workspace: Path) -> dict[str, Any] | None:
    """The server's list of links and consent, as `guard.roster.Roster` describes it."""
    path = workspace / FOLDER / ROSTER
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else None
    except ValueError:
        raise InputError(
            f"{path} is damaged, so it is unknown which links were revoked. Move it away, restore "
            "again, and then revoke those links again."
        ) from None


def _roster_consents(workspace: Path) -> list[Consent]:
    """The server has answers to the consent text that no pull has fetched yet."""
    if not (roster := _read_roster(workspace)):
        return []
    wordings = roster["wordings"]
    return [Consent(**one, text=wordings[one["version"]]["text"]) for one in roster["consents"]]
