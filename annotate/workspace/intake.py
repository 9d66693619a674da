"""Taking dialogues in."""

from collections.abc import Iterable
from pathlib import Path

from annotate.atomic import checksum
from annotate.workspace.database import Workspace
from schemas.dialogue import Dialogue
from schemas.identity import fingerprint


class ConflictError(Exception):
    """The id belongs to another dialogue, which labels may refer to."""


def imported_hashes(workspace: Workspace) -> set[str]:
    return {row[0] for row in workspace.db.execute("SELECT sha256 FROM sources")}


def was_imported(workspace: Workspace, path: Path) -> bool:
    return path.is_file() and checksum(path) in imported_hashes(workspace)


def store_dialogue(workspace: Workspace, dialogue: Dialogue) -> str:
    """Add or lengthen a dialogue, and say which: `new`, `extended` or `known`.

    A new one has no split until `settle_splits`. Stored words never change, but `meta` may.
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
                *(dialogue.id, dialogue.corpus, dialogue.scheme, turns),
                *(mark.setting, mark.utterance_hashes, _body(dialogue)),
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


def corpus_names(workspace: Workspace) -> list[str]:
    rows = workspace.db.execute("SELECT corpus FROM dialogues GROUP BY corpus ORDER BY min(seq)")
    return [row[0] for row in rows]


def stored_ids(workspace: Workspace, candidates: Iterable[str]) -> list[str]:
    query = "SELECT 1 FROM dialogues WHERE id = ?"
    return [name for name in candidates if workspace.db.execute(query, [name]).fetchone()]


def stored_copy(workspace: Workspace, dialogue: Dialogue, corpora: Iterable[str]) -> str | None:
    """The id of a dialogue with the same source id and words, whole or cut, in another corpus."""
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
    """Whether a label was given or accepted other than by importing a dataset of that layout."""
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
