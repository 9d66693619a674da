"""Exam grades: `qc grade` writes them, and `annotate push` reads who qualified."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypedDict

from annotate.workspace.database import Workspace, now, to_json
from annotate.workspace.rounds import Project


class GradeDetails(TypedDict, total=False):
    dimensions: dict[str, float]
    pass_mark: float
    constant_score: float
    answers: list[int]
    """The ids of the answers that were marked for this grade."""


@dataclass(frozen=True)
class Grade:
    passed: bool
    score: float
    details: GradeDetails


def add_grade(workspace: Workspace, project: Project, grade: Grade) -> None:
    workspace.db.execute(
        "INSERT INTO grades (round, annotator, passed, score, details, graded_at) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        [
            project.round,
            project.annotator,
            grade.passed,
            grade.score,
            to_json(grade.details),
            now(),
        ],
    )


def grade_of(workspace: Workspace, project: Project) -> Grade | None:
    """Return an annotator's newest grade in one exam round, or None if it is not graded."""
    row = workspace.db.execute(
        "SELECT * FROM grades WHERE round = ? AND annotator = ? ORDER BY id DESC LIMIT 1",
        [project.round, project.annotator],
    ).fetchone()
    return Grade(bool(row["passed"]), row["score"], json.loads(row["details"])) if row else None


def qualified(workspace: Workspace, scheme: str) -> set[str]:
    """Return the names of the annotators whose newest grade in some exam of the scheme
    is a pass.
    """
    rows = workspace.db.execute(
        "SELECT a.name FROM grades g JOIN rounds r ON r.id = g.round "
        "JOIN authors a ON a.id = g.annotator WHERE r.scheme = ? AND g.passed "
        "AND g.id IN (SELECT max(id) FROM grades GROUP BY round, annotator)",
        [scheme],
    )
    return {row["name"] for row in rows}


def add_override(workspace: Workspace, task: int, field: str, score: float) -> None:
    workspace.db.execute(
        "INSERT INTO grade_overrides (task, field, score, made_at) VALUES (?, ?, ?, ?)",
        [task, field, score, now()],
    )


def overrides_of(workspace: Workspace, task: int) -> Mapping[str, float]:
    """Return the scores that the lead set by hand for an exam question, by field."""
    rows = workspace.db.execute(
        "SELECT field, score FROM grade_overrides WHERE task = ? ORDER BY id", [task]
    )
    return {row["field"]: row["score"] for row in rows}
