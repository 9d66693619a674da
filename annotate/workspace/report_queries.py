"""What the quality report reads of annotators' work, beside their labels."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from annotate.workspace.database import Workspace
from annotate.workspace.questions import Question
from annotate.workspace.tasks import to_task


@dataclass(frozen=True)
class GradedExam:
    annotator: int
    score: float
    passed: bool
    pass_mark: float | None


@dataclass(frozen=True)
class RoundTask:
    """A rating or comparison task as the report reads it, with its valid answer if it has one."""

    dialogue: str
    turn: int
    annotator: int
    question: Question
    value: dict[str, Any] | None
    flagged: bool
    seconds: float | None
    waiting: bool
    """Whether the task is still out: not withdrawn, and without any answer."""
    relabelled: bool
    """Whether the rated label was a pre-tag, and an annotator labelled the turn after the rating.
    """


@dataclass(frozen=True)
class Remark:
    """The comment and flags that an annotator left on a task of any kind, even a skipped one."""

    round: str
    mode: str
    status: str
    dialogue: str
    turn: int
    annotator: int
    comment: str
    flags: list[str]


def round_names(workspace: Workspace, scheme: str | None) -> list[str]:
    """Return the names of all rounds, including those that only imported labels mention."""
    rows = workspace.db.execute(
        "SELECT name FROM rounds WHERE scheme = coalesce(:scheme, scheme) UNION "
        "SELECT l.round FROM labels l JOIN dialogues d ON d.id = l.dialogue "
        "WHERE l.round IS NOT NULL AND d.scheme = coalesce(:scheme, d.scheme)",
        {"scheme": scheme},
    )
    return [row[0] for row in rows]


def label_authors(workspace: Workspace, dialogue_id: str) -> dict[int, int]:
    """Return the author's id for each label of a dialogue, replaced ones too, by the label's id."""
    query = "SELECT id, author FROM labels WHERE dialogue = ?"
    return dict(workspace.db.execute(query, [dialogue_id]).fetchall())


def authors_shown(workspace: Workspace, scheme: str) -> dict[str | None, list[int]]:
    """Return, by round, the ids of the authors whose labels were pre-filled, the
    commonest first.
    """
    shown: dict[str | None, Counter[int]] = defaultdict(Counter)
    for name, author, count in workspace.db.execute(
        "SELECT l.round, s.author, count(*) FROM labels l JOIN labels s ON s.id = l.saw "
        "JOIN dialogues d ON d.id = l.dialogue WHERE d.scheme = ? GROUP BY 1, 2",
        [scheme],
    ):
        shown[name][author] = count
    return {name: [author for author, _ in found.most_common()] for name, found in shown.items()}


def standing_grades(workspace: Workspace, scheme: str) -> list[GradedExam]:
    """Return each annotator's newest grade in each exam of a scheme, the oldest exam first."""
    rows = workspace.db.execute(
        "SELECT g.annotator, g.score, g.passed, json_extract(g.details, '$.pass_mark') "
        "FROM grades g JOIN rounds r ON r.id = g.round WHERE r.scheme = ? "
        "AND g.id IN (SELECT max(id) FROM grades GROUP BY round, annotator) ORDER BY g.round, g.id",
        [scheme],
    )
    return [GradedExam(who, score, bool(passed), mark) for who, score, passed, mark in rows]


def checks_in(workspace: Workspace, round_name: str) -> set[tuple[int, str]]:
    """Return the annotator's id and the dialogue's id of each hidden check in a round."""
    rows = workspace.db.execute(
        "SELECT p.annotator, t.dialogue FROM tasks t JOIN projects p ON p.id = t.project "
        "JOIN rounds r ON r.id = p.round WHERE t.mode = 'check' AND r.name = ?",
        [round_name],
    )
    return {(annotator, dialogue) for annotator, dialogue in rows}


def round_tasks(workspace: Workspace, round_id: int) -> list[RoundTask]:
    """Return all tasks of a round, each with its valid answer if it has one."""
    rows = workspace.db.execute(
        "SELECT t.*, p.annotator, a.value, a.flags, a.seconds, "
        "  t.withdrawn_at IS NULL AND NOT EXISTS (SELECT 1 FROM answers WHERE task = t.id) AS open,"
        "  EXISTS (SELECT 1 FROM labels s JOIN authors run ON run.id = s.author "
        "    JOIN labels l ON l.dialogue = s.dialogue AND l.turn = s.turn AND l.id > s.id "
        "    JOIN authors who ON who.id = l.author WHERE s.id = t.label AND run.kind = 'run' "
        "    AND who.kind = 'annotator' AND l.created_at > a.pulled_at) AS relabelled "
        "FROM projects p JOIN tasks t ON t.project = p.id "
        "LEFT JOIN counted_answers a ON a.task = t.id WHERE p.round = ? ORDER BY t.id",
        [round_id],
    )
    return [
        RoundTask(
            dialogue=row["dialogue"],
            turn=row["turn"],
            annotator=row["annotator"],
            question=to_task(row).question,
            value=json.loads(row["value"] or "null"),
            flagged=bool(json.loads(row["flags"] or "[]")),
            seconds=row["seconds"],
            waiting=bool(row["open"]),
            relabelled=bool(row["relabelled"]),
        )
        for row in rows
    ]


def remarks(workspace: Workspace, scheme: str) -> list[Remark]:
    """Return the comments and flags on a scheme's tasks, from the newest answer of each status."""
    rows = workspace.db.execute(
        "SELECT r.name AS round, t.mode, a.status, t.dialogue, t.turn, p.annotator, a.comment, "
        "a.flags FROM answers a JOIN tasks t ON t.id = a.task "
        "JOIN projects p ON p.id = t.project JOIN rounds r ON r.id = p.round "
        "WHERE r.scheme = ? AND a.status != 'foreign' AND (a.comment != '' OR a.flags != '[]') "
        "AND a.id = (SELECT b.id FROM answers b WHERE b.task = a.task AND b.status = a.status "
        "ORDER BY b.answered_at DESC, b.id DESC LIMIT 1) ORDER BY a.id",
        [scheme],
    )
    return [Remark(**{**row, "flags": json.loads(row["flags"])}) for row in rows]
