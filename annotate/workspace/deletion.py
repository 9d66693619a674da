"""Deleting dialogues, or one annotator's work, with every row that depends on them.

Use these within `scrubbing.erasing`.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from annotate.privacy.person_names import NameMasker
from annotate.privacy.stand_ins import strings_in
from annotate.workspace.database import Workspace, to_json
from annotate.workspace.decisions import StoredInheritance, add_inheritance
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.label_history import all_labels
from annotate.workspace.labels import Author
from annotate.workspace.outcomes import dialogues_labelled_by, mark_changed
from annotate.workspace.people import delete_consents
from annotate.workspace.questions import DialogueDispute, DialogueQuestion, Dispute
from annotate.workspace.redaction import in_json, tables
from annotate.workspace.tasks import to_task
from annotate.workspace.twins import regroup
from schemas.hashing import digest

_COUNTED = {
    "dialogues": "dialogues",
    "labels": "labels",
    "accepted turns": "accepted",
    "tasks": "tasks",
    "answers": "answers",
    "grades": "grades",
}
_TYPED_BESIDE = (
    ("decisions", "details", "$.file"),
    ("decisions", "details", "$.why"),
    ("labels", "context", "$.why"),
)
"""The table, column and JSON path of each free text that may mention an annotator's name."""


@dataclass(frozen=True)
class Holdings:
    """The counts of a workspace's rows, and its tasks. Comparing two shows what a deletion took."""

    counts: dict[str, int]
    tasks: dict[str, tuple[int, str]]
    """The project id and the mode of every task, by the task's key."""


def holdings(workspace: Workspace) -> Holdings:
    db = workspace.db
    return Holdings(
        {w: db.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for w, t in _COUNTED.items()},
        {key: (p, mode) for key, p, mode in db.execute("SELECT key, project, mode FROM tasks")},
    )


def only_in_tasks(workspace: Workspace) -> list[str]:
    """Return the ids of the dialogues that comparisons showed, and that were never imported."""
    rows = workspace.db.execute(
        "SELECT DISTINCT dialogue FROM tasks WHERE mode = 'comparison' "
        "AND dialogue NOT IN (SELECT id FROM dialogues)"
    )
    return [row[0] for row in rows]


def source_hashes(workspace: Workspace, corpora: Collection[str]) -> set[str]:
    """Return the SHA-256 hashes of the files from which these corpora were imported."""
    rows = workspace.db.execute("SELECT sha256, corpus FROM sources")
    return {row["sha256"] for row in rows if row["corpus"] in corpora}


def delete_dialogues(workspace: Workspace, ids: Collection[str]) -> None:
    """Delete dialogues from the workspace, with every row that refers to them."""
    db, among = workspace.db, "IN (SELECT value FROM json_each(?))"
    # The next release must still be able to say how many rows went.
    db.executemany(
        "UPDATE release_rows SET dialogue = ? WHERE dialogue = ?",
        [(f"removed/{digest(name)}", name) for name in ids],
    )
    for table, columns in tables(db).items():
        if "dialogue" in columns:
            db.execute(f'DELETE FROM "{table}" WHERE dialogue {among}', [to_json(list(ids))])
    db.execute(f"DELETE FROM dialogues WHERE id {among}", [to_json(list(ids))])
    _delete_dependents(db)
    regroup(db)


def delete_work(workspace: Workspace, author: Author) -> None:
    """Delete an annotator's labels and answers, and everything that holds or rests on them.

    That is the labels that were put together from theirs, the verdicts on their answers, and the
    tasks in which others saw any of those. The lead's edits hold only what the lead entered, and
    stay. The author stays too, without a name, so that no pseudonym shifts.
    """
    db, dialogues = workspace.db, dialogues_labelled_by(workspace, [author.id])
    labels = {number for name in dialogues for number in _labels_from(workspace, name, author.id)}
    among = [to_json(sorted(labels))]
    for task in list(_tasks_showing(db, labels, _own_words(db, labels))):
        db.execute("DELETE FROM tasks WHERE id = ?", [task])
    db.execute(
        "DELETE FROM verdicts WHERE judge = ?2 OR EXISTS (SELECT 1 FROM json_each(judged) "
        "WHERE value IN (SELECT value FROM json_each(?1)))",
        [*among, author.id],
    )
    for name in dialogues:
        _cut_inheritances(workspace, name, labels)
    mark_changed(workspace, dialogues)
    db.execute("DELETE FROM labels WHERE id IN (SELECT value FROM json_each(?))", among)
    db.execute("DELETE FROM displaced_labels WHERE author = ?", [author.id])
    db.execute("DELETE FROM projects WHERE annotator = ?", [author.id])
    db.execute("DELETE FROM grades WHERE annotator = ?", [author.id])
    delete_consents(workspace, author.name)
    _delete_dependents(db)
    _forget_name(db, author)


def _labels_from(workspace: Workspace, dialogue_id: str, author: int) -> set[int]:
    """Return the ids of an author's labels of a dialogue, and of those that may copy from them."""
    query = "SELECT label FROM decision_labels WHERE dialogue = ? AND role = 'edit'"
    edits = {row[0] for row in workspace.db.execute(query, [dialogue_id])}
    ledgers = workspace.scheme(get_dialogue(workspace, dialogue_id).scheme).belief_fields
    gone: set[int] = set()
    for label in all_labels(workspace, dialogue_id):
        sources = {*label.sources.values()}
        # Earlier formats stored an edit as a whole turn. A ledger's words reach every turn.
        may_copy = (hasattr(label.origin, "why") and label.id not in edits) or (sources and ledgers)
        if label.author == author or sources & gone or may_copy:
            gone.add(label.id)
    return gone


def _cut_inheritances(workspace: Workspace, dialogue_id: str, gone: set[int]) -> None:
    """Remove the turns that rest on deleted labels from a dialogue's migrated decisions.

    Where beliefs carry over, losing one turn removes them all.
    """
    db = workspace.db
    ledgers = workspace.scheme(get_dialogue(workspace, dialogue_id).scheme).belief_fields
    turn_of = dict(
        db.execute("SELECT id, turn FROM labels WHERE dialogue = ?", [dialogue_id]).fetchall()
    )
    query = "SELECT decision, inheritance FROM inheritances WHERE dialogue = ?"
    for decision, stored in db.execute(query, [dialogue_id]).fetchall():
        one = StoredInheritance.model_validate_json(stored)
        lost = {turn_of[number] for number in gone & {*one.answers, *one.labels.values()}}
        one.labels = {
            n: x for n, x in one.labels.items() if n not in lost and not (lost and ledgers)
        }
        one.answers = [number for number in one.answers if number not in gone]
        add_inheritance(workspace, decision, dialogue_id, one)


def _own_words(db: sqlite3.Connection, labels: set[int]) -> dict[str, set[str]]:
    """Return, by dialogue, the phrases that occur in these labels and in no other label."""
    theirs: dict[str, set[str]] = {}
    others: dict[str, set[str]] = {}
    for label, dialogue, value in db.execute("SELECT id, dialogue, value FROM labels"):
        texts = (theirs if label in labels else others).setdefault(dialogue, set())
        texts.update(text for text in strings_in(json.loads(value)) if " " in text)
    return {dialogue: texts - others.get(dialogue, set()) for dialogue, texts in theirs.items()}


def _tasks_showing(
    db: sqlite3.Connection, labels: set[int], words: dict[str, set[str]]
) -> Iterator[int]:
    """Yield the ids of the tasks that show one of the labels, or a phrase that only they hold."""
    for row in db.execute("SELECT * FROM tasks"):
        if row["dialogue"] not in words:
            continue
        task = to_task(row)
        seen, question = {task.label}, task.question
        if isinstance(question, Dispute):
            seen.update(question.candidates, question.judged)
        if isinstance(question, DialogueQuestion):
            seen.update(question.saw.values())
        if isinstance(question, DialogueDispute):
            seen.update(label for answer in question.answers for label in answer.labels.values())
        texts = strings_in([json.loads(row["shown"]), json.loads(row["secret"])])
        if seen & labels or words[row["dialogue"]].intersection(texts):
            yield row["id"]


def _delete_dependents(db: sqlite3.Connection) -> None:
    """Delete or clear every reference to a row that no longer exists.

    SQLite gives a deleted row's number to a later one, so no reference may be left.
    """
    db.execute("UPDATE labels SET saw = NULL WHERE saw NOT IN (SELECT id FROM labels)")
    orphans = [
        f'DELETE FROM "{table}" WHERE "{key["from"]}" IS NOT NULL '
        f'AND "{key["from"]}" NOT IN (SELECT "{key["to"]}" FROM "{key["table"]}")'
        for table in tables(db)
        for key in db.execute(f'PRAGMA foreign_key_list("{table}")').fetchall()
    ]
    while sum(db.execute(statement).rowcount for statement in orphans):
        pass
    db.execute(
        "UPDATE labels SET context = json_remove(context, '$.task', '$.answer') "
        "WHERE json_extract(context, '$.answer') NOT IN (SELECT id FROM answers)"
    )


def _forget_name(db: sqlite3.Connection, author: Author) -> None:
    """Replace an annotator's name with a placeholder wherever the workspace still holds it."""
    nameless = f"removed:{author.id}"

    def replace_name(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: replace_name(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [replace_name(inner) for inner in value]
        return nameless if isinstance(value, str) and value.casefold() == author.name else value

    db.create_function("nameless", 1, in_json(replace_name))
    db.execute("UPDATE decisions SET details = nameless(details)")
    db.create_function("masked", 1, NameMasker({author.name: "[annotator]"}).mask)
    db.execute(
        "INSERT OR IGNORE INTO unnamed_corpora "
        "SELECT DISTINCT corpus FROM dialogues WHERE masked(corpus) != corpus"
    )
    db.execute("UPDATE sources SET file = '' WHERE masked(file) != file")
    db.execute("UPDATE erasures SET why = masked(why)")
    for table, column, key in _TYPED_BESIDE:
        db.execute(
            f"UPDATE {table} SET {column} = json_set({column}, ?1, masked(json_extract({column}, "
            f"?1))) WHERE json_type({column}, ?1) = 'text'",
            [key],
        )
    db.execute(
        "UPDATE answers SET reason = replace(reason, ?, ?), raw = nameless(raw) "
        "WHERE status = 'foreign'",
        [author.name, nameless],
    )
    db.execute("UPDATE authors SET name = ?, details = '{}' WHERE id = ?", [nameless, author.id])
