"""Taking a corpus in: dialogues, their twins and splits, and the labels that came with them."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from annotate.corpora.corpus import Corpus
from annotate.workspace.database import Workspace, now
from annotate.workspace.decisions import accept_labels, accepted_labels, add_decision
from annotate.workspace.labels import Author, add_label, ensure_author, labels_by, track_of
from annotate.workspace.runs import start_run
from schemas.dialogue import Dialogue, Example
from schemas.errors import Notice
from schemas.identity import SPLITS, Fingerprint, fingerprint, hashed_split, twin_groups
from schemas.registry import get_scheme


class ConflictError(Exception):
    """The id belongs to another dialogue, which labels may refer to."""


def was_imported(workspace: Workspace, path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    return bool(workspace.db.execute("SELECT 1 FROM sources WHERE sha256 = ?", [sha256]).fetchone())


def record_source(workspace: Workspace, corpus: Corpus) -> None:
    workspace.db.executemany(
        "INSERT OR IGNORE INTO sources (sha256, corpus, file, layout, imported_at) "
        "VALUES (?, ?, ?, ?, ?)",
        [
            (corpus.sha256, name, Path(corpus.file).name, corpus.layout, now())
            for name in dict.fromkeys(dialogue.corpus for dialogue in corpus.dialogues)
        ],
    )


def store_dialogue(workspace: Workspace, dialogue: Dialogue) -> str:
    """Add or lengthen a dialogue, and say which: `new`, `extended` or `known`.

    A new one has no split until `settle_splits`. Stored words never change.
    """
    mark = fingerprint(dialogue)
    turns = len(get_scheme(dialogue.scheme).turns(dialogue))
    stored = workspace.db.execute(
        "SELECT trail, setting, body FROM dialogues WHERE id = ?", [dialogue.id]
    ).fetchone()
    if stored is None:
        workspace.db.execute(
            "INSERT INTO dialogues (id, corpus, scheme, turns, twin_group, split, split_fixed, "
            "setting, trail, body) VALUES (?1, ?2, ?3, ?4, ?1, '', 0, ?5, ?6, ?7)",
            [
                *(dialogue.id, dialogue.corpus, dialogue.scheme, turns),
                *(mark.setting, mark.trail, _body(dialogue)),
            ],
        )
        return "new"
    if mark.setting and mark.setting != stored["setting"]:
        raise ConflictError("another background")
    if stored["trail"].startswith(mark.trail):
        return "known"
    if not mark.trail.startswith(stored["trail"]):
        raise ConflictError("other words")
    old = Dialogue.model_validate_json(stored["body"])
    added = dialogue.utterances[dialogue.lead_in + len(old.utterances) - old.lead_in :]
    workspace.db.execute(
        "UPDATE dialogues SET turns = ?, trail = ?, body = ? WHERE id = ?",
        [turns, mark.trail, _body(old.replace(utterances=old.utterances + added)), dialogue.id],
    )
    return "extended"


def settle_splits(workspace: Workspace, wanted: Mapping[str, str]) -> list[Notice]:
    """Regroup the twins, give each group one split, and report every move and refusal.

    A split that was named earlier stands, then one in `wanted`, then one that a hash chose. Among
    equals, test comes before validation and train, so that nothing held out is learned from.
    """
    rows = workspace.db.execute(
        "SELECT id, trail, setting, twin_group, split, split_fixed FROM dialogues ORDER BY seq"
    ).fetchall()
    marks = {row["id"]: Fingerprint(row["id"], row["trail"], row["setting"]) for row in rows}
    group_of = twin_groups(marks.values())
    claims: dict[str, tuple[int, int, str]] = {}
    for row in rows:
        name = row["id"]
        if row["split_fixed"]:
            rank, split = 3, row["split"]
        elif name in wanted:
            rank, split = 2, wanted[name]
        else:
            rank, split = (1, row["split"]) if row["split"] else (0, hashed_split(marks[name]))
        claim = (rank, SPLITS.index(split), name)
        claims[group_of[name]] = max(claim, claims.get(group_of[name], claim))
    notices = []
    for row in rows:
        name, group = row["id"], group_of[row["id"]]
        rank, index, decider = claims[group]
        split, fixed = SPLITS[index], int(rank >= 2)
        cause = "an earlier import" if decider == name else f"its twin {decider}"
        if wanted.get(name, split) != split:
            notices.append(Notice(name, f"in {split} and not {wanted[name]}, because of {cause}"))
        elif row["split"] not in ("", split):
            why = "as this import says" if decider == name else f"to join its twin {decider}"
            notices.append(Notice(name, f"moved from {row['split']} to {split}, {why}"))
        if (group, split, fixed) != (row["twin_group"], row["split"], row["split_fixed"]):
            workspace.db.execute(
                "UPDATE dialogues SET twin_group = ?, split = ?, split_fixed = ? WHERE id = ?",
                [group, split, fixed, name],
            )
    return notices


def store_labels(
    workspace: Workspace, corpus: Corpus, examples: list[Example], *, accept: bool
) -> list[Notice]:
    """Store a file's labels, either accepted or as the pre-tags of a run named `file-CORPUS`."""
    if not examples:
        return []
    details = {"corpus": corpus.name, "layout": corpus.layout}
    if not accept:
        run = ensure_author(workspace, f"file-{corpus.name}", "run", corpus.origin, details)
        for example in examples:
            if _add_changed(workspace, run, example):
                start_run(workspace, run, example.dialogue.scheme)
        return []
    author = ensure_author(workspace, f"import:{corpus.name}", "import", corpus.origin, details)
    chosen: list[int] = []
    notices = []
    for example in examples:
        standing = accepted_labels(workspace, example.dialogue.id)
        fresh = _add_changed(workspace, author, example)
        if fresh and any(label.author != author.id for label in standing.values()):
            reason = "its labels are stored, but those that were accepted earlier stand"
            notices.append(Notice(example.dialogue.id, reason))
            continue
        if changed := sorted(fresh.keys() & standing.keys()):
            reason = f"the file changes the accepted labels of turns {changed}"
            notices.append(Notice(example.dialogue.id, reason))
        chosen += fresh.values()
    if chosen:
        decision = add_decision(workspace, "import", details | {"file": Path(corpus.file).name})
        accept_labels(workspace, decision, chosen)
    return notices


def _add_changed(workspace: Workspace, author: Author, example: Example) -> dict[int, int]:
    """Add the labels that differ from the author's last ones, and give their ids by turn."""
    known = track_of(labels_by(workspace, example.dialogue.id, author.id).values())
    return {
        turn: add_label(workspace, example.dialogue.id, turn, author.id, values)
        for turn, values in sorted(example.track.items())
        if known.get(turn) != values
    }


def _body(dialogue: Dialogue) -> str:
    return dialogue.model_dump_json(exclude={"split", "twin_group"}, exclude_defaults=True)
