"""Changing and deleting stored work for good, as only `annotate remove` and `redact` may."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from annotate.privacy.stand_ins import StandIns
from annotate.workspace.database import Workspace, to_json
from annotate.workspace.dialogues import iter_dialogues
from annotate.workspace.erasures import mark_wiped
from annotate.workspace.outcomes import refresh_outcomes
from annotate.workspace.twins import regroup
from schemas.errors import StoppedError
from schemas.identity import fingerprint

JSON_WITH_WORDS = {
    "labels": ("value", "context"),
    "displaced_labels": ("value",),
    "unfinished": ("value", "failures"),
    "tasks": ("shown", "secret"),
    "answers": ("value", "raw", "turns"),
    "decisions": ("details",),
}
"""The JSON columns that can quote a dialogue and must be redacted with it, by table."""
WORDS = {
    "answers": ("reason", "comment"),
    "discards": ("reason",),
    "summaries": ("text",),
    "reasonings": ("text",),
    "erasures": ("why",),
    "rulings": ("text",),
    "comment_replies": ("comment", "text"),
}
"""The plain-text columns that can quote a dialogue and must be redacted with it, by table."""
_WRITTEN = {
    "labels": (
        "SELECT dialogue, json_array(id, dialogue, turn, created_at), "
        "json_array(json(value), json_extract(context, '$.why', '$.comment')) FROM labels"
    ),
    "answers": (
        "SELECT t.dialogue, json_array(a.id, a.task, a.answered_at), json_quote(a.comment) "
        "FROM answers a JOIN tasks t ON t.id = a.task WHERE a.comment != ''"
    ),
    "summaries": (
        "SELECT dialogue, json_array(dialogue, turn, summariser), json_quote(text) FROM summaries"
    ),
    "comment_replies": (
        "SELECT t.dialogue, json_array(r.task, r.made_at), json_quote(r.text) "
        "FROM comment_replies r JOIN tasks t ON t.id = r.task WHERE r.text != ''"
    ),
    "rulings": "SELECT 'a ruling', id, json_quote(text) FROM rulings",
    "displaced_labels": (
        "SELECT dialogue, json_array(dialogue, turn, author, created_at, "
        "  row_number() OVER (PARTITION BY dialogue, turn, author, created_at ORDER BY rowid)), "
        "value FROM displaced_labels ORDER BY rowid"
    ),
    # An exam's or a comparison's dialogue is in its tasks alone.
    "tasks": "SELECT dialogue, key, shown FROM tasks WHERE mode = 'comparison'",
}
"""By table, the query for each row's dialogue, its key, and as JSON the words that it adds."""
_ON_THE_SERVER = {
    "task": ("data",),
    "prediction": ("result",),
    "task_completion": ("result", "prediction"),
    "tasks_annotationdraft": ("result",),
    "tomkit_remark": ("words",),
    "tomkit_reply": ("words",),
    "tomkit_ruling": ("words",),
}


class WrittenText(NamedTuple):
    """The words in one stored row that someone added to a dialogue, such as a comment."""

    dialogue: str
    key: tuple[str, str]
    """The row's table and its key there, which is the same in every backup of the workspace."""
    value: Any
    """A text, or a JSON value that holds texts."""


@contextmanager
def erasing(workspace: Workspace, *, trial: bool = False) -> Iterator[None]:
    """Open a transaction in which labels, otherwise protected, may be changed and deleted.

    With `trial`, everything is rolled back at the end.
    """
    db = workspace.db
    db.execute("PRAGMA secure_delete = ON")
    with workspace.transaction():
        db.execute("PRAGMA defer_foreign_keys = ON")
        triggers = db.execute(
            "SELECT name, sql FROM sqlite_schema WHERE type = 'trigger'"
        ).fetchall()
        for name, _ in triggers:
            db.execute(f'DROP TRIGGER "{name}"')
        yield
        for _, statement in triggers:
            db.execute(statement)
        if trial:
            db.rollback()


def wipe(workspace: Workspace) -> None:
    """Overwrite the database's free pages and its log, which still hold the erased text."""
    workspace.db.execute("VACUUM")
    if workspace.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise StoppedError(
            f"Another command is reading {workspace.folder}, so its log still holds what was "
            "erased. Run this again when that command has ended."
        )
    mark_wiped(workspace)


def tables(db: sqlite3.Connection) -> dict[str, list[str]]:
    """Return the column names of every table in a database, by table name."""
    names = [row[0] for row in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")]
    return {name: [row[1] for row in db.execute(f'PRAGMA table_info("{name}")')] for name in names}


def written_by_people(workspace: Workspace) -> Iterator[WrittenText]:
    """Yield every stored text that may hold a personal detail, apart from the dialogues' own.

    Those are labels' values, reasons for edits, comments, the lead's replies and rulings,
    summaries and comparison tasks. `annotate redact` searches them, and `annotate restore` compares
    them with a backup's to learn what was redacted since.
    """
    for table, query in _WRITTEN.items():
        for dialogue_id, key, value in workspace.db.execute(query):
            yield WrittenText(dialogue_id, (table, key), json.loads(value))


def redact_stored(workspace: Workspace, stand_ins: StandIns) -> dict[str, int]:
    """Replace personal details by stand-ins in every table, and count the changed rows by table.

    Call it inside `erasing`.
    """
    db, changed = workspace.db, {"dialogues": 0}
    for dialogue in iter_dialogues(workspace):
        if (new := stand_ins.dialogue(dialogue)).model_dump() != dialogue.model_dump():
            mark = fingerprint(new)
            body = new.model_dump_json(exclude={"split", "twin_group"}, exclude_defaults=True)
            db.execute(
                "UPDATE dialogues SET body = ?, trail = ?, setting = ? WHERE id = ?",
                [body, mark.utterance_hashes, mark.setting, dialogue.id],
            )
            db.execute("INSERT OR IGNORE INTO redacted VALUES (?)", [dialogue.id])
            changed["dialogues"] += 1
    regroup(db)
    for table, count in _rewrite(db, JSON_WITH_WORDS, in_json(stand_ins.json)).items():
        changed[table] = count
    for table, count in _rewrite(db, WORDS, stand_ins.text).items():
        changed[table] = max(count, changed.get(table, 0))
    refresh_outcomes(workspace)
    return {table: count for table, count in changed.items() if count}


def redact_own_server(database: Path, stand_ins: StandIns) -> int:
    """Put stand-ins into the database of the workspace's Label Studio, and count the changed rows.

    The database is edited directly because the API hides drafts, and would record the lead as the
    last to have edited each answer.
    """
    with closing(sqlite3.connect(database, timeout=120)) as db, db:
        db.execute("PRAGMA secure_delete = ON")
        db.execute("BEGIN IMMEDIATE")
        return sum(_rewrite(db, _ON_THE_SERVER, in_json(stand_ins.json)).values())


def in_json(change: Callable[[Any], Any]) -> Callable[[str], str]:
    """Turn a function that changes a JSON value into one that changes that value's JSON text."""

    def changed(text: str) -> str:
        value = json.loads(text)
        return text if (new := change(value)) == value else to_json(new)

    return changed


def _rewrite(
    db: sqlite3.Connection, columns: Mapping[str, tuple[str, ...]], change: Callable[[str], str]
) -> dict[str, int]:
    db.create_function("changed", 1, lambda text: text and change(text), deterministic=True)
    counts = {}
    for table in columns.keys() & tables(db).keys():
        sets = ", ".join(f"{name} = changed({name})" for name in columns[table])
        differs = " OR ".join(f"{name} != changed({name})" for name in columns[table])
        counts[table] = db.execute(f"UPDATE {table} SET {sets} WHERE {differs}").rowcount
    return dict(sorted(counts.items()))
