"""Answers: every version of every annotation that was pulled, whether it counts or not."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from annotate.workspace.database import Workspace, now, to_json
from annotate.workspace.questions import Check, Returned
from annotate.workspace.tasks import to_task
from schemas.consensus.evidence import WHOLE
from schemas.dialogue import Values

Status = Literal["valid", "skipped", "opted_out", "invalid", "foreign"]
_COLUMNS = (
    "a.id, a.task, a.remote_id, a.digest, a.status, a.reason, a.value, a.flags, a.comment, "
    "a.seconds, a.answered_at, a.turns"
)


class TurnRecord(NamedTuple):
    """What the panel recorded at one turn of an answer."""

    seconds: float | None
    """How long the turn was the current one, in a visible tab."""
    saw_later: bool
    """Whether later turns had been shown when the turn's values were last changed."""
    comment: str


@dataclass(frozen=True)
class Answer:
    """One version of what an annotator submitted for a task, and whether it counts.

    For a task of one turn, the table `answers` documents the form of `value`. For a whole dialogue
    it is {turns: turn to values, flags: turn to flags}. A verdict on a whole dialogue is {choice:
    "candidate", answer: its index}, {choice: "other", turns} or {choice: "discard"}.
    """

    task: int
    """The id of the task that is answered."""
    status: Status
    reason: str = ""
    """Why the answer does not count. It is empty for a valid answer."""
    value: dict[str, Any] | None = None
    """What the annotator entered in the form. It is stored only if the answer is valid."""
    flags: list[str] = field(default_factory=list)
    """The flags that the annotator ticked anywhere in the task: ambiguous, inconsistent."""
    comment: str = ""
    seconds: float | None = None
    """How long the task was open in the annotator's browser, if that is known."""
    answered_at: str = ""
    """When the annotator submitted this version, in UTC."""
    remote_id: int = 0
    """The id of the annotation in Label Studio."""
    digest: str = ""
    """A hash of this version of the annotation, which tells whether it is stored already."""
    id: int | None = None
    """The id of the answer's row, or None until it is stored."""
    returned: Returned | None = None
    """What to send back to the annotator, if the answer is unfinished. It is not stored."""
    wants_slots: bool = False
    """Whether the annotator asked for room for more concerns. It is not stored."""
    turns: dict[int, TurnRecord] = field(default_factory=dict)
    """What the panel recorded, by turn. It is empty for Label Studio's own controls."""

    def track(self, turn: int) -> dict[int, Values]:
        """Return the values that a valid answer gives, by turn. `turn` is that of its task."""
        value = self.value or {}
        return {int(n): v for n, v in value["turns"].items()} if turn == WHOLE else {turn: value}

    def flags_at(self, turn: int, *, whole: bool) -> list[str]:
        """Return the flags ticked at one turn. `whole` says that the task was a whole dialogue."""
        return list((self.value or {}).get("flags", {}).get(str(turn), ())) if whole else self.flags


@dataclass(frozen=True)
class CheckedTurn:
    """An annotator's answer to one turn of a hidden check, with what was filled in and the key.

    All values are in the scheme's newest version.
    """

    annotator: int
    dialogue: str
    turn: int
    given: Values
    shown: Values
    key: Values
    planted: list[str]
    """The fields that were filled in wrongly on purpose."""


def add_answer(workspace: Workspace, answer: Answer, raw: object) -> Answer:
    """Store one version of an answer, and return it with its id."""
    value = None if answer.value is None else to_json(answer.value)
    texts = {"value": value, "flags": to_json(answer.flags), "raw": to_json(raw)}
    texts["turns"] = json.dumps(answer.turns)
    cursor = workspace.db.execute(
        "INSERT INTO answers (task, remote_id, digest, status, reason, value, flags, comment, "
        "seconds, answered_at, pulled_at, raw, turns) VALUES (:task, :remote_id, :digest, "
        ":status, :reason, :value, :flags, :comment, :seconds, :answered_at, :pulled_at, "
        ":raw, :turns)",
        vars(answer) | texts | {"pulled_at": now()},
    )
    return replace(answer, id=cursor.lastrowid)


def answers_to(workspace: Workspace, task: int) -> list[Answer]:
    """Return every stored version of the answer to a task, in the order in which they
    were given.
    """
    rows = workspace.db.execute(
        f"SELECT {_COLUMNS} FROM answers a WHERE task = ? ORDER BY answered_at, id", [task]
    )
    return [_answer(row) for row in rows]


def current_answers(workspace: Workspace, project: int) -> dict[int, Answer]:
    """Return each answered task's current answer in a project, by the task's id.

    That is its newest valid answer or opt-out, or else its newest answer of any status.
    """
    rows = workspace.db.execute(
        f"SELECT {_COLUMNS} FROM tasks t JOIN answers a ON a.task = t.id WHERE t.project = ? "
        "ORDER BY a.status IN ('valid', 'opted_out'), a.answered_at, a.id",
        [project],
    )
    return {row["task"]: _answer(row) for row in rows}


def counted_answer(workspace: Workspace, task: int) -> Answer | None:
    """Return a task's newest valid answer, or None if it has none or an opt-out came after it."""
    row = workspace.db.execute(
        f"SELECT {_COLUMNS} FROM counted_answers a WHERE task = ?", [task]
    ).fetchone()
    return _answer(row) if row else None


def counted_among(versions: Iterable[Answer]) -> Answer | None:
    """Return the answer that counts among a task's versions, as the view `counted_answers` does.

    That is the newest valid one, unless the annotator opted out after giving it.
    """
    final = [answer for answer in versions if answer.status in ("valid", "opted_out")]
    newest = max(final, key=lambda answer: (answer.answered_at, answer.id or 0), default=None)
    return newest if newest and newest.status == "valid" else None


def checked_turns(workspace: Workspace, scheme: str) -> Iterator[CheckedTurn]:
    """Yield each turn of a scheme's hidden checks that has a valid answer."""
    versions = workspace.schemes.versions(scheme)
    # An answer that went back to its author counts once, as it was mended.
    rows = workspace.db.execute(
        "SELECT t.*, p.annotator, r.version FROM tasks t JOIN counted_answers a ON a.task = t.id "
        "JOIN projects p ON p.id = t.project JOIN rounds r ON r.id = p.round "
        "WHERE t.mode = 'check' AND r.scheme = ? GROUP BY t.project, t.dialogue, t.turn "
        "HAVING max(a.answered_at) IS NOT NULL ORDER BY t.id",
        [scheme],
    )
    for row in rows.fetchall():
        task, answer, version = to_task(row), counted_answer(workspace, row["id"]), row["version"]
        names = {d.earlier.name: name for name, d in versions.descents(version).items()}
        check = task.question
        if answer is None or not isinstance(check, Check):
            continue
        for turn, given in answer.track(task.turn).items():
            shown, key, planted = check.filled_at(turn), check.key_at(turn), check.planted_at(turn)
            read = [versions.read(values, version) for values in (given, shown, key)]
            kept = [
                names[n] for n in planted if all(v.get(names.get(n, "")) is not None for v in read)
            ]
            yield CheckedTurn(
                row["annotator"], task.dialogue, turn, read[0], read[1], read[2], kept
            )


def ratings_by_label(workspace: Workspace) -> dict[tuple[str, int, int], list[int]]:
    """Return all scores given in rating rounds, by the rated label's dialogue, author and id."""
    ratings: dict[tuple[str, int, int], list[int]] = defaultdict(list)
    for row in workspace.db.execute(
        "SELECT t.dialogue, l.author, l.id, a.value FROM tasks t JOIN labels l ON l.id = t.label "
        "JOIN counted_answers a ON a.task = t.id WHERE t.mode = 'rating' ORDER BY t.id"
    ):
        ratings[row["dialogue"], row["author"], row["id"]] += json.loads(row["value"]).values()
    return ratings


def _answer(row: sqlite3.Row) -> Answer:
    value = None if row["value"] is None else json.loads(row["value"])
    turns = {int(turn): TurnRecord(*record) for turn, record in json.loads(row["turns"]).items()}
    return Answer(**{**row, "value": value, "flags": json.loads(row["flags"]), "turns": turns})
