"""Tasks: one turn or one whole dialogue for one annotator, stored before it is sent."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from pydantic_core import to_json as json_text

from annotate.workspace.database import Workspace, now, to_json
from annotate.workspace.questions import (
    DialogueQuestion,
    Dispute,
    LabelQuestion,
    Question,
    TurnQuestion,
    read_question,
)
from annotate.workspace.task_records import REVEALING
from schemas.consensus.evidence import WHOLE
from schemas.origins import Mode

_Kind = TypeVar("_Kind")
_OWNED = "tasks t JOIN projects p ON p.id = t.project JOIN authors a ON a.id = p.annotator"
_ANSWERED = "EXISTS (SELECT 1 FROM counted_answers WHERE task = t.id)"


@dataclass(frozen=True)
class Content:
    """What a task asks, about which dialogue and turn, before it is stored for an annotator."""

    dialogue: str
    turn: int
    """The number of the turn that the task is about, or WHOLE for a whole dialogue."""
    mode: Mode
    question: Question
    label: int | None = None
    """The id of the label that is filled in or is to be rated, in a task of one turn."""
    handed_from: int | None = None
    """The id of the project that had the task before it was handed to another annotator."""
    returned_from: int | None = None
    """The id of the task whose unfinished answer this task sends back to its annotator."""

    @property
    def turns(self) -> list[int]:
        """The numbers of the turns that the task asks about."""
        if isinstance(self.question, DialogueQuestion):
            return list(self.question.asked)
        return [self.turn]

    @property
    def candidates(self) -> list[int]:
        """The ids of the labels that compete in a dispute. Other kinds of task have none."""
        return self.question.candidates if isinstance(self.question, Dispute) else []

    def label_filled_at(self, turn: int) -> int | None:
        """Return the id of the label from which a turn was filled in, or None if it was empty."""
        if isinstance(self.question, DialogueQuestion):
            return self.question.saw.get(turn)
        return self.label

    def question_as(self, kind: type[_Kind]) -> _Kind:
        """Return the task's question, for a caller that knows which kind it must be."""
        if not isinstance(self.question, kind):
            raise TypeError(f"A task in the mode {self.mode} has no {kind.__name__}.")
        return self.question

    @property
    def label_question(self) -> LabelQuestion:
        """The task's question, for a caller that knows that the task asks for labels."""
        if isinstance(self.question, DialogueQuestion):
            return self.question
        return self.question_as(TurnQuestion)

    @property
    def place(self) -> str:
        """The task's dialogue and turn in words, for a message to the lead."""
        return self.dialogue if self.turn == WHOLE else f"{self.dialogue}, turn {self.turn}"


@dataclass(frozen=True, kw_only=True)
class Task(Content):
    """A stored task: one question for one annotator, with its id and its key on the server."""

    id: int
    key: str
    project: int
    withdrawn_at: str | None
    created_at: str

    @property
    def content(self) -> Content:
        """What the task asks, without its identity or history, to send again as a new task."""
        return Content(self.dialogue, self.turn, self.mode, self.question, self.label)


def add_tasks(workspace: Workspace, project: int, contents: Mapping[str, Content]) -> None:
    """Store a project's new tasks, given by key in the order in which they are to be done."""
    made = now()
    workspace.db.executemany(
        "INSERT INTO tasks (key, project, dialogue, turn, mode, label, shown, secret, created_at) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (key, project, one.dialogue, one.turn, one.mode, one.label, *_columns(one), made)
            for key, one in contents.items()
        ),
    )


def _columns(content: Content) -> tuple[str, str]:
    """Return the JSON texts to store in a task's columns `shown` and `secret`."""
    shown, secret = content.question.columns()
    if content.handed_from is not None:
        secret["handed_from"] = content.handed_from
    if content.returned_from is not None:
        secret["returned_from"] = content.returned_from
    return json_text(shown).decode(), json_text(secret).decode()


def tasks_of(workspace: Workspace, project: int, dialogue_id: str | None = None) -> list[Task]:
    """Return a project's tasks, or those on one dialogue, in working order, withdrawn ones too."""
    if dialogue_id is None:
        rows = workspace.db.execute("SELECT * FROM tasks WHERE project = ? ORDER BY id", [project])
    else:
        rows = workspace.db.execute(
            "SELECT * FROM tasks WHERE project = ? AND dialogue = ? ORDER BY +id",
            [project, dialogue_id],
        )
    return [to_task(row) for row in rows]


def dialogues_of(workspace: Workspace, project: int) -> list[str]:
    """Return the ids of a project's dialogues, in the order in which they are to be done."""
    query = "SELECT dialogue FROM tasks WHERE project = ? GROUP BY dialogue ORDER BY min(id)"
    return [row[0] for row in workspace.db.execute(query, [project])]


def find_task(workspace: Workspace, key: str) -> Task | None:
    row = workspace.db.execute("SELECT * FROM tasks WHERE key = ?", [key]).fetchone()
    return to_task(row) if row else None


def has_withdrawn(workspace: Workspace, project: int) -> bool:
    query = "SELECT 1 FROM tasks WHERE project = ? AND withdrawn_at IS NOT NULL LIMIT 1"
    return workspace.db.execute(query, [project]).fetchone() is not None


def has_returned(workspace: Workspace, project: int) -> bool:
    """Tell whether a project has an unfinished answer that was sent back and is still waiting."""
    row = workspace.db.execute(
        "SELECT 1 FROM tasks t WHERE project = ? AND withdrawn_at IS NULL AND "
        f"json_extract(secret, '$.returned_from') AND NOT {_ANSWERED} LIMIT 1",
        [project],
    )
    return row.fetchone() is not None


def withdraw_unanswered(workspace: Workspace, tasks: Iterable[Task]) -> int:
    """Withdraw those of `tasks` that have no valid answer, and return their number."""
    return workspace.db.executemany(
        "UPDATE tasks AS t SET withdrawn_at = ? "
        f"WHERE id = ? AND withdrawn_at IS NULL AND NOT {_ANSWERED}",
        [(now(), task.id) for task in tasks],
    ).rowcount


def withdraw_twins(workspace: Workspace, annotator: int, dialogue_id: str) -> None:
    """Withdraw a person's unanswered tasks on a dialogue and its twins, in all their rounds."""
    workspace.db.execute(
        "UPDATE tasks AS t SET withdrawn_at = :now WHERE withdrawn_at IS NULL "
        "AND project IN (SELECT id FROM projects WHERE annotator = :annotator) "
        "AND dialogue IN (SELECT :dialogue UNION SELECT id FROM dialogues WHERE twin_group = "
        f"  (SELECT twin_group FROM dialogues WHERE id = :dialogue)) AND NOT {_ANSWERED}",
        {"now": now(), "annotator": annotator, "dialogue": dialogue_id},
    )


def labellers(workspace: Workspace, modes: Iterable[Mode]) -> dict[str, dict[str, int]]:
    """Return, by dialogue, who was given it in one of `modes`, and how many of its turns each got.

    Whoever had a turn of it withdrawn is left out.
    """
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for row in workspace.db.execute(
        "SELECT t.dialogue, a.name, max(count(DISTINCT t.turn), "
        "  max((SELECT count(*) FROM json_each(t.shown, '$.asked')))) AS turns "
        f"FROM {_OWNED} WHERE t.mode IN (SELECT value FROM json_each(?)) "
        "GROUP BY t.project, t.dialogue HAVING count(DISTINCT t.turn) = "
        "  count(DISTINCT t.turn) FILTER (WHERE t.withdrawn_at IS NULL)",
        [to_json(list(modes))],
    ):
        found[row["dialogue"]][row["name"]] = row["turns"]
    return found


def tasks_in_mode(
    workspace: Workspace, mode: Mode, dialogue_id: str | None = None
) -> Iterator[tuple[Task, int, str]]:
    """Return all rounds' tasks in a mode, oldest first, each with its round's id and annotator."""
    rows = workspace.db.execute(
        f"SELECT t.*, p.round, a.name FROM {_OWNED} WHERE t.mode = :mode "
        f"{'AND t.dialogue = :dialogue' if dialogue_id else ''} ORDER BY +t.id",
        {"mode": mode, "dialogue": dialogue_id},
    )
    return ((to_task(row), row["round"], row["name"]) for row in rows.fetchall())


@dataclass(frozen=True)
class Exposure:
    """Which dialogues an annotator has been sent in any round, and in what way.

    Dialogues are named by their twin group, which they share with their duplicates. A dialogue that
    only an exam or a transcript holds is a group by itself.
    """

    met: set[str]
    """The twin groups of all the dialogues that the annotator has been sent."""
    revealed: dict[str, str]
    """The twin groups whose labels the annotator has been shown, each with when it first happened.
    """
    pending_blind: set[str]
    """The twin groups in which the annotator has a blind task that is still to be done."""
    declined: set[str]
    """The twin groups of the dialogues that the annotator has opted out of."""


def exposure_of(workspace: Workspace, name: str) -> Exposure:
    """Return which dialogues the named annotator has been sent, shown labels of, or
    opted out of.
    """
    rows = workspace.db.execute(
        "SELECT coalesce(d.twin_group, t.dialogue) AS twin_group, t.mode, "
        "  min(t.created_at) AS since, "
        f"  max(t.withdrawn_at IS NULL AND NOT {_ANSWERED}) AS pending, "
        "  max(EXISTS (SELECT 1 FROM last_answers WHERE task = t.id AND status != 'valid')) AS no "
        f"FROM {_OWNED} LEFT JOIN dialogues d ON d.id = t.dialogue WHERE a.name = ? "
        "GROUP BY 1, t.mode ORDER BY since DESC",
        [name],
    ).fetchall()
    return Exposure(
        met={row["twin_group"] for row in rows},
        revealed={row["twin_group"]: row["since"] for row in rows if row["mode"] in REVEALING},
        pending_blind={r["twin_group"] for r in rows if r["mode"] == Mode.BLIND and r["pending"]},
        declined={row["twin_group"] for row in rows if row["no"]},
    )


def to_task(row: sqlite3.Row) -> Task:
    """Build a task from a row of the table `tasks`."""
    mode, secret = Mode(row["mode"]), json.loads(row["secret"])
    return Task(
        dialogue=row["dialogue"],
        turn=row["turn"],
        mode=mode,
        question=read_question(mode, row["turn"], json.loads(row["shown"]), secret),
        label=row["label"],
        handed_from=secret.get("handed_from"),
        returned_from=secret.get("returned_from"),
        id=row["id"],
        key=row["key"],
        project=row["project"],
        withdrawn_at=row["withdrawn_at"],
        created_at=row["created_at"],
    )
