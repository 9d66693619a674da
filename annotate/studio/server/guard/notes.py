"""What the server keeps about a study: closed rounds, annotators' remarks, replies and rulings.

The tables are in Label Studio's own database, so that a row goes with its task or project and a
backup holds it. Whatever may quote a dialogue is in a JSON column `words`, which is redacted.
"""

import json
import secrets
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

from django.db import connection, transaction

Row = dict[str, Any]
_OF_TASK = "task INTEGER PRIMARY KEY REFERENCES task (id) ON DELETE CASCADE"
_TABLES = (
    "tomkit_project (project INTEGER PRIMARY KEY REFERENCES project (id) ON DELETE CASCADE, "
    "study TEXT, scheme TEXT, annotator TEXT, fields TEXT, closed INTEGER)",
    f"tomkit_remark ({_OF_TASK}, key TEXT, words TEXT)",
    f"tomkit_reply ({_OF_TASK}, made_at TEXT, words TEXT)",
    "tomkit_ruling (id TEXT PRIMARY KEY, study TEXT, scheme TEXT, field TEXT, made_at TEXT, "
    "withdrawn INTEGER, words TEXT)",
)
_WITH_WORDS = ("tomkit_remark", "tomkit_reply", "tomkit_ruling")
_AMONG = "IN (SELECT value FROM json_each(%s))"


def create_tables() -> None:
    """Add tomkit's tables to the server's database, if they are missing."""
    for table in _TABLES:
        _query(f"CREATE TABLE IF NOT EXISTS {table}")


def enrol(study: str, project: Row) -> None:
    """Record whose a project is, its scheme and whether it is closed. It never opens again."""
    _query(
        "INSERT INTO tomkit_project SELECT id, %s, %s, %s, %s, %s FROM project WHERE id = %s "
        "ON CONFLICT DO UPDATE SET closed = max(closed, excluded.closed)",
        study,
        project["scheme"],
        project["annotator"],
        json.dumps(project["fields"]),
        project["closed"],
        project["id"],
    )


def closed_projects() -> set[int]:
    return {row["project"] for row in _query("SELECT project FROM tomkit_project WHERE closed")}


def schemes() -> list[Row]:
    """Return each study's schemes, with the fields that a ruling can be about."""
    rows = _query("SELECT study, scheme, fields, max(project) FROM tomkit_project GROUP BY 1, 2")
    return [row | {"fields": json.loads(row["fields"])} for row in rows]


def exchange(study: str, projects: list[Row], rulings: list[Row]) -> Row:
    """Take in a workspace's remarks, replies and rulings, and return all that the study has here.

    A server that was set up afresh thus gets back what the lead wrote on an earlier one.
    """
    tasks = {project["id"]: _task_ids(project) for project in projects}
    with transaction.atomic():
        for project in projects:
            enrol(study, project)
            _replace_remarks(project, tasks[project["id"]])
        for ruling in rulings:
            _store_ruling(study, ruling)
    return {
        "remarks": remarks(list(tasks)),
        "rulings": _query("SELECT * FROM tomkit_ruling WHERE study = %s ORDER BY made_at", study),
    }


def remarks(projects: Collection[int] | None = None) -> list[Row]:
    """Return the remarks in some projects or in all, each with the lead's reply if it has one.

    A reply to a comment that its author has since changed is left out.
    """
    rows = _query(
        "SELECT m.*, p.annotator, project.title AS round FROM tomkit_remark m "
        "JOIN task ON task.id = m.task JOIN tomkit_project p ON p.project = task.project_id "
        f"JOIN project ON project.id = p.project WHERE %s OR p.project {_AMONG}",
        projects is None,
        json.dumps(list(projects or ())),
    )
    replies = {(row["task"], row["comment"]): row for row in _query("SELECT * FROM tomkit_reply")}
    for row in rows:
        row["round"] = row["round"].split(": ", 1)[-1]  # A project's title begins with its owner.
    return [row | {"reply": replies.get((row["task"], row["comment"]))} for row in rows]


def replies_in(projects: Collection[int]) -> list[Row]:
    """Return what the lead wrote to the annotator of these projects, the newest first."""
    rows = _query(
        "SELECT r.*, task.project_id AS project, json_extract(task.data, '$.title') AS title "
        f"FROM tomkit_reply r JOIN task ON task.id = r.task WHERE task.project_id {_AMONG} "
        "ORDER BY r.made_at DESC",
        json.dumps(list(projects)),
    )
    return [row for row in rows if row["text"]]


def rulings_for(projects: Collection[int] | None = None) -> list[Row]:
    """Return the rulings in force for some projects or for all, the oldest first."""
    return _query(
        "SELECT * FROM tomkit_ruling WHERE NOT withdrawn AND (%s OR (study, scheme) IN "
        f"(SELECT study, scheme FROM tomkit_project WHERE project {_AMONG})) ORDER BY made_at",
        projects is None,
        json.dumps(list(projects or ())),
    )


def add_reply(task: int, comment: str, text: str) -> None:
    """Store the lead's reply to a comment. An empty one only marks the comment as read."""
    _store_reply(task, {"comment": comment, "text": text, "made_at": _now()})


def add_ruling(study: str, scheme: str, field: str | None, text: str) -> None:
    ruling = {"scheme": scheme, "field": field, "text": text, "withdrawn": False}
    _store_ruling(study, ruling | {"id": secrets.token_hex(8), "made_at": _now()})


def withdraw_ruling(ruling: str) -> None:
    _query("UPDATE tomkit_ruling SET withdrawn = 1 WHERE id = %s", ruling)


def words_in(project: int) -> list[Row]:
    """Return the texts of a project's remarks, replies and rulings, each row with its address."""
    of_task = "task IN (SELECT id FROM task WHERE project_id = %s)"
    of_study = "study IN (SELECT study FROM tomkit_project WHERE project = %s)"
    return [
        row | {"table": table, "texts": json.loads(row["texts"])}
        for table, where in zip(_WITH_WORDS, (of_task, of_task, of_study), strict=True)
        for row in _query(
            f"SELECT rowid AS row, words AS texts FROM {table} WHERE {where}", project
        )
    ]


def replace_words(changed: Row) -> None:
    """Store a row that `words_in` gave, with its texts changed."""
    if (table := changed["table"]) in _WITH_WORDS:
        words = json.dumps(changed["texts"])
        _query(f"UPDATE {table} SET words = %s WHERE rowid = %s", words, changed["row"])


def _task_ids(project: Row) -> dict[str, int]:
    """Return the ids of a project's answered tasks by their keys, if it has any remark."""
    if not project["remarks"]:
        return {}
    rows = _query(
        "SELECT id, json_extract(data, '$.key') AS key FROM task WHERE project_id = %s "
        "AND id IN (SELECT task_id FROM task_completion)",
        project["id"],
    )
    return {row["key"]: row["id"] for row in rows}


def _replace_remarks(project: Row, tasks: dict[str, int]) -> None:
    own = "SELECT id FROM task WHERE project_id = %s"
    _query(f"DELETE FROM tomkit_remark WHERE task IN ({own})", project["id"])
    for remark in project["remarks"]:
        key, reply = remark.pop("key"), remark.pop("reply")
        if key in tasks:
            words = json.dumps(remark)
            _query("INSERT INTO tomkit_remark VALUES (%s, %s, %s)", tasks[key], key, words)
            if reply:
                _store_reply(tasks[key], reply)


def _store_reply(task: int, reply: Row) -> None:
    _query(
        "INSERT INTO tomkit_reply SELECT id, %s, %s FROM task WHERE id = %s ON CONFLICT DO UPDATE "
        "SET made_at = excluded.made_at, words = excluded.words WHERE excluded.made_at >= made_at",
        reply["made_at"],
        json.dumps({"comment": reply["comment"], "text": reply["text"]}),
        task,
    )


def _store_ruling(study: str, ruling: Row) -> None:
    _query(
        "INSERT INTO tomkit_ruling VALUES (%s, %s, %s, %s, %s, %s, %s) ON CONFLICT DO UPDATE "
        "SET withdrawn = max(withdrawn, excluded.withdrawn), words = excluded.words",
        ruling["id"],
        study,
        ruling["scheme"],
        ruling["field"],
        ruling["made_at"],
        ruling["withdrawn"],
        json.dumps({"text": ruling["text"]}),
    )


def _query(statement: str, *arguments: object) -> list[Row]:
    """Run a statement, and return its rows as dicts into which any `words` are unpacked."""
    with connection.cursor() as cursor:
        cursor.execute(statement, arguments)
        names = [column[0] for column in cursor.description or ()]
        rows = [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]
    for row in rows:
        row.update(json.loads(row.pop("words", "{}")))
    return rows


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")
