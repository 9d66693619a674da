"""What a restore carries over from the workspace that it replaces: erasures, links and consent.

A workspace keeps no erased word, not even as a hash. So what a stand-in replaced is found by
laying each redacted text over the same text in the older copy.

A backup is older than some of the promises made to participants and annotators. So removals,
redactions, answers to the consent text and revoked links are applied to the restored copy before
it takes the workspace's place.
"""

import json
import re
import shutil
import sqlite3
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from annotate.output.phrases import short_list
from annotate.privacy.detect import spoken_texts
from annotate.privacy.stand_ins import STAND_IN, StandIns, label_words, stood_for, strings_in
from annotate.studio.server.guard.names import ROSTER
from annotate.studio.server.process import FOLDER
from annotate.workspace import deletion
from annotate.workspace.cached_replies import erase_replies, redact_replies
from annotate.workspace.database import DiskError, Workspace, open_workspace
from annotate.workspace.deletion import only_in_tasks
from annotate.workspace.dialogues import dialogue_ids, find_dialogue, iter_dialogues
from annotate.workspace.erasures import ErasureRecord, Erasures, copy_erasures, erasures_since
from annotate.workspace.labels import Author, authors
from annotate.workspace.people import Consent, add_consents, all_consents
from annotate.workspace.redaction import erasing, redact_stored, wipe, written_by_people
from schemas.errors import InputError


def removed_dialogues(newer: Workspace, older: Workspace) -> list[str]:
    """Return the ids of the dialogues in `older` that were removed from `newer`."""
    erasures = Erasures(newer)
    ids = [*dialogue_ids(older), *only_in_tasks(older)]
    return [name for name in ids if erasures.removed(name)]


def removed_annotators(newer: Workspace, older: Workspace) -> list[Author]:
    """Return the annotators in `older` whose work was removed from `newer`."""
    erasures = Erasures(newer)
    people = authors(older, "annotator").values()
    return [author for author in people if erasures.refuses_annotator(author.name)]


def redactions_since(newer: Workspace, older: Workspace) -> StandIns | None:
    """Return the replacements that redact `older` as `newer` was redacted, or None for none."""
    redacted = {key: texts for key, texts in _texts(newer) if any(map(STAND_IN.search, texts))}
    if not redacted:
        return None
    found: dict[str, str] = {}
    for key, texts in _texts(older):
        for new, old in zip(redacted.get(key, ()), texts, strict=False):
            if new == old:
                continue
            for lowered, stand_in in (stood_for(new, old) or {}).items():
                spellings = re.findall(re.escape(lowered), " ".join(old.split()), re.IGNORECASE)
                for spelling in spellings or [lowered]:
                    if not STAND_IN.fullmatch(spelling) and not _is_still_in(spelling, new):
                        found[spelling] = stand_in
    if not found:
        return None
    schemes = older.schemes
    labels = label_words(one for name in schemes.names for one in schemes.versions(name).all)
    # As in `annotate redact`, a name that a model found goes only as it is spelt.
    names = {spelling for spelling, stand_in in found.items() if stand_in.startswith("[NAME ")}
    return StandIns(found, labels, exact=names)


def reworded_dialogues(newer: Workspace, older: Workspace, stand_ins: StandIns | None) -> list[str]:
    """Return the redacted dialogues whose words in `older` differ by more than `stand_ins`.

    They were corrected since. No comparison can then show what was redacted in them.
    """
    reworded = []
    for old in iter_dialogues(older):
        new = find_dialogue(newer, old.id)
        if new and any(map(STAND_IN.search, spoken_texts(new))):
            texts = spoken_texts(stand_ins.dialogue(old) if stand_ins else old)
            if any(a and a != b for a, b in zip_longest(texts, spoken_texts(new))):
                reworded.append(old.id)
    return reworded


def _is_still_in(spelling: str, text: str) -> bool:
    """Tell whether these words are still in a redacted text, as "will" is after "Will" went."""
    return bool(re.search(rf"(?<!\w){re.escape(spelling)}(?!\w)", STAND_IN.sub(" ", text)))


def _texts(workspace: Workspace) -> Iterator[tuple[Hashable, list[str]]]:
    """Yield each stored record's texts, with a key that it has in any copy of the workspace."""
    for dialogue in iter_dialogues(workspace):
        yield dialogue.id, list(spoken_texts(dialogue))
        for column, text in dialogue.meta.items():
            yield (dialogue.id, column), [text]
    for written in written_by_people(workspace):
        yield written.key, list(strings_in(written.value))


@dataclass(frozen=True)
class _Later:
    """The erasures and consent answers of the present workspace, to apply to a restored backup."""

    records: list[ErasureRecord]
    dialogues: list[str]
    annotators: list[Author]
    stand_ins: StandIns | None
    consents: list[Consent]
    reworded: Sequence[str] = ()
    """The dialogues in which a later redaction may have replaced details that cannot be traced."""


def carry_over(present: Path, restored: Path) -> list[str]:
    """Apply a workspace's erasures, consent and revoked links to a restored backup; return notes.

    `present` is only read. It may be damaged, which is often why it is being replaced.
    """
    with open_workspace(restored) as opened:
        later = _read_later(present, opened)
        if later and later.reworded:
            raise InputError(
                f"Nothing was restored. The words of {short_list(later.reworded)} were corrected "
                "and redacted after this backup, so restoring could bring redacted details back. "
                "Restore it into a new folder with -w, and repeat your `annotate redact` and "
                "`annotate remove` there."
            )
        erased = bool(later and later.records)
        notes = _carry_server(present, restored, erased)
        stored_consents = later.consents if later else []
        add_consents(opened, stored_consents + _roster_consents(present))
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
    """Read what to carry over from the present workspace, or return None if it is damaged."""
    try:
        with open_workspace(present, untouched=True) as newer:
            records, consents = erasures_since(newer, restored), all_consents(newer)
            if not records:
                return _Later([], [], [], None, consents)
            stand_ins = redactions_since(newer, restored)
            redacted = any(record.kind == "redact" for record in records)
            return _Later(
                records,
                removed_dialogues(newer, restored),
                removed_annotators(newer, restored),
                stand_ins,
                consents,
                reworded_dialogues(newer, restored, stand_ins) if redacted else (),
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
            deletion.delete_dialogues(workspace, later.dialogues)
        for author in later.annotators:
            deletion.delete_work(workspace, author)
        if later.stand_ins:
            redact_stored(workspace, later.stand_ins)
        copy_erasures(workspace, later.records)
    wipe(workspace)


def _carry_server(present: Path, restored: Path, erased: bool) -> list[str]:
    """Update a restored copy's Label Studio data with later erasures and revoked links.

    Return notes for the user.
    """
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
    """Return the personal links and consent answers that a workspace's server holds, or None."""
    path = workspace / FOLDER / ROSTER
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else None
    except ValueError:
        raise InputError(
            f"{path} is damaged, so it is unknown which links were revoked. Move it away, restore "
            "again, and then revoke those links again."
        ) from None


def _roster_consents(workspace: Path) -> list[Consent]:
    """Return the consent answers that a workspace's server holds, pulled or not."""
    if not (roster := _read_roster(workspace)):
        return []
    wordings = roster["wordings"]
    return [Consent(**one, text=wordings[one["version"]]["text"]) for one in roster["consents"]]
