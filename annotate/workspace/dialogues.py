"""Storing and reading dialogues."""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from annotate.output.files import checksum
from annotate.workspace.database import Workspace
from schemas.dialogue import Dialogue
from schemas.identity import fingerprint
from schemas.scheme import Scheme


def find_dialogue(workspace: Workspace, dialogue_id: str) -> Dialogue | None:
    """Return the stored dialogue with this id, or None if there is none."""
    row = workspace.db.execute(
        "SELECT body, split, twin_group FROM dialogues WHERE id = ?", [dialogue_id]
    ).fetchone()
    return _dialogue(row) if row else None


def get_dialogue(workspace: Workspace, dialogue_id: str) -> Dialogue:
    """Return the stored dialogue with this id. Raise KeyError if there is none."""
    dialogue = find_dialogue(workspace, dialogue_id)
    if dialogue is None:
        raise KeyError(dialogue_id)
    return dialogue


def group_of(workspace: Workspace, dialogue_id: str) -> str:
    """Return the name of the group that a dialogue forms with its duplicates (twins).

    A dialogue that is not stored, such as one in a comparison round, gets its own id.
    """
    query = "SELECT twin_group FROM dialogues WHERE id = ?"
    row = workspace.db.execute(query, [dialogue_id]).fetchone()
    return str(row[0]) if row else dialogue_id


def dialogue_ids(workspace: Workspace, scheme: str | None = None) -> list[str]:
    """Return the ids of all stored dialogues, or of one scheme's, in the order of import."""
    rows = workspace.db.execute(
        "SELECT id FROM dialogues WHERE scheme = coalesce(?, scheme) ORDER BY seq",
        [scheme and workspace.scheme(scheme).name],
    )
    return [row["id"] for row in rows]


def dialogue_sizes(workspace: Workspace) -> Iterator[tuple[str, int, int]]:
    """Yield each dialogue's id, its stored length in characters and its number of turns."""
    yield from workspace.db.execute("SELECT id, length(body), turns FROM dialogues")


def iter_dialogues(workspace: Workspace, scheme: str | None = None) -> Iterator[Dialogue]:
    """Yield the stored dialogues in the order of import, loading one at a time."""
    for dialogue_id in dialogue_ids(workspace, scheme):
        yield get_dialogue(workspace, dialogue_id)


def schemes_present(workspace: Workspace, only: str | None = None) -> list[Scheme]:
    """Return the schemes that have dialogues in the workspace, or just the one named `only`."""
    present = {row[0] for row in workspace.db.execute("SELECT DISTINCT scheme FROM dialogues")}
    wanted = map(workspace.scheme, [only] if only else workspace.schemes.names)
    return [scheme for scheme in wanted if scheme.name in present]


def recount_turns(workspace: Workspace, scheme: Scheme) -> None:
    """Update each dialogue's stored number of turns to label, after its scheme has changed.

    A new version of a scheme may label messages that the last one did not.
    """
    for dialogue in iter_dialogues(workspace, scheme.name):
        workspace.db.execute(
            "UPDATE dialogues SET turns = ?1 WHERE id = ?2 AND turns != ?1",
            [len(scheme.turns(dialogue)), dialogue.id],
        )


def field_keys(workspace: Workspace, scheme: Scheme) -> dict[str, str]:
    """Map each field's name to the key that stands for it in a command's results.

    The key is the name itself, or `SCHEME.FIELD` if another scheme has a field of that name.
    """
    others = [one for one in schemes_present(workspace) if one.name != scheme.name]
    shared = {field.name for other in others for field in other.fields}
    names = [field.name for field in scheme.fields]
    return {name: f"{scheme.name}.{name}" if name in shared else name for name in names}


def _dialogue(row: sqlite3.Row) -> Dialogue:
    dialogue = Dialogue.model_validate_json(row["body"])
    return dialogue.model_copy(update={"split": row["split"], "twin_group": row["twin_group"]})


class ConflictError(Exception):
    """Raised when an imported dialogue has the id of a stored dialogue with other content."""


def imported_hashes(workspace: Workspace) -> set[str]:
    return {row[0] for row in workspace.db.execute("SELECT sha256 FROM sources")}


def was_imported(workspace: Workspace, path: Path) -> bool:
    return path.is_file() and checksum(path) in imported_hashes(workspace)


def store_dialogue(workspace: Workspace, dialogue: Dialogue) -> str:
    """Store a dialogue or its added messages, and return "new", "extended" or "known".

    A new one has no split until `settle_splits`. Stored words do not change here, but `meta` may.
    """
    mark = fingerprint(dialogue)
    turns = len(workspace.scheme(dialogue.scheme).turns(dialogue))
    stored = workspace.db.execute(
        "SELECT scheme, trail, setting, body FROM dialogues WHERE id = ?", [dialogue.id]
    ).fetchone()
    if stored is None:
        workspace.schemes.keep(dialogue.scheme)
        workspace.db.execute(
            "INSERT INTO dialogues (id, corpus, scheme, turns, twin_group, split, split_fixed, "
            "setting, trail, body) VALUES (?1, ?2, ?3, ?4, ?1, '', 0, ?5, ?6, ?7)",
            [
                dialogue.id,
                dialogue.corpus,
                dialogue.scheme,
                turns,
                mark.setting,
                mark.utterance_hashes,
                _body(dialogue),
            ],
        )
        return "new"
    if stored["scheme"] != dialogue.scheme:
        raise ConflictError(f"the scheme {stored['scheme']}")
    if mark.setting and mark.setting != stored["setting"]:
        raise ConflictError("another background")
    known = stored["trail"].startswith(mark.utterance_hashes)
    if not known and not mark.utterance_hashes.startswith(stored["trail"]):
        raise ConflictError("other words")
    if known and not dialogue.meta:
        return "known"
    old = Dialogue.model_validate_json(stored["body"])
    added = dialogue.utterances[dialogue.lead_in + len(old.utterances) - old.lead_in :]
    new = old.replace(utterances=old.utterances + added, meta=old.meta | dialogue.meta)
    if new != old:
        workspace.db.execute(
            "UPDATE dialogues SET turns = max(turns, ?), trail = ?, body = ? WHERE id = ?",
            [turns, stored["trail"] if known else mark.utterance_hashes, _body(new), dialogue.id],
        )
    return "known" if known else "extended"


def rewrite_dialogue(workspace: Workspace, dialogue: Dialogue) -> None:
    """Overwrite a stored dialogue's words. Use `replace_dialogue`, which minds its labels."""
    mark = fingerprint(dialogue)
    turns = len(workspace.scheme(dialogue.scheme).turns(dialogue))
    workspace.db.execute(
        "UPDATE dialogues SET turns = ?, setting = ?, trail = ?, body = ? WHERE id = ?",
        [turns, mark.setting, mark.utterance_hashes, _body(dialogue), dialogue.id],
    )


def mark_contested(workspace: Workspace, dialogue_id: str) -> None:
    """Record that another file has given a stored dialogue's id to an unrelated dialogue."""
    workspace.db.execute("INSERT OR IGNORE INTO contested_ids VALUES (?)", [dialogue_id])


def clear_contested(workspace: Workspace, dialogue_id: str) -> None:
    workspace.db.execute("DELETE FROM contested_ids WHERE dialogue = ?", [dialogue_id])


def is_contested(workspace: Workspace, dialogue_id: str) -> bool:
    query = "SELECT 1 FROM contested_ids WHERE dialogue = ?"
    return bool(workspace.db.execute(query, [dialogue_id]).fetchone())


def corpus_names(workspace: Workspace) -> list[str]:
    rows = workspace.db.execute("SELECT corpus FROM dialogues GROUP BY corpus ORDER BY min(seq)")
    return [row[0] for row in rows]


def stored_ids(workspace: Workspace, candidates: Iterable[str]) -> list[str]:
    query = "SELECT 1 FROM dialogues WHERE id = ?"
    return [name for name in candidates if workspace.db.execute(query, [name]).fetchone()]


def stored_copy(workspace: Workspace, dialogue: Dialogue, corpora: Iterable[str]) -> str | None:
    """Return the id under which one of `corpora` already holds this dialogue, or None.

    The copy must have the same id after its corpus's name, and the same words, though it may be
    shorter or longer.
    """
    mark = fingerprint(dialogue)
    for name in (f"{corpus}/{dialogue.id.partition('/')[2]}" for corpus in corpora):
        row = workspace.db.execute(
            "SELECT trail, setting FROM dialogues WHERE id = ? AND scheme = ?",
            [name, dialogue.scheme],
        ).fetchone()
        if row and mark.utterance_hashes and row["trail"] and mark.setting in ("", row["setting"]):
            shorter, longer = sorted((mark.utterance_hashes, row["trail"]), key=len)
            if longer.startswith(shorter):
                return name
    return None


def has_own_work(workspace: Workspace, dialogue_id: str, layout: str) -> bool:
    """Tell whether anyone has labelled a dialogue or accepted labels for it in this workspace.

    Labels that only came with an imported dataset of the file layout `layout` do not count.
    """
    row = workspace.db.execute(
        "SELECT EXISTS (SELECT 1 FROM labels l JOIN authors a ON a.id = l.author"
        "  WHERE l.dialogue = ?1 AND a.kind = 'annotator'"
        "  AND json_extract(a.details, '$.dataset') IS NULL) "
        "OR EXISTS (SELECT 1 FROM decision_labels x JOIN standing_decisions d ON d.id = x.decision"
        "  WHERE x.dialogue = ?1 AND json_extract(d.details, '$.layout') IS NOT ?2)",
        [dialogue_id, layout],
    ).fetchone()
    return bool(row[0])


def _body(dialogue: Dialogue) -> str:
    return dialogue.model_dump_json(exclude={"split", "twin_group"}, exclude_defaults=True)
