"""The scores that people gave to labels in rating rounds, apart from the tasks that asked."""

import json
from typing import NamedTuple

from annotate.workspace.answers import Answer, add_answer, counted_answer
from annotate.workspace.database import Workspace, now
from annotate.workspace.labels import Author
from annotate.workspace.questions import RatingQuestion
from annotate.workspace.rounds import Round, add_round, ensure_project, find_round, mark_closed
from annotate.workspace.task_records import RoundSettings
from annotate.workspace.tasks import Content, add_tasks, find_task
from guidelines.rubric import Criterion
from schemas.hashing import digest
from schemas.labels import Label
from schemas.origins import Mode

_FROM_A_DATASET = "dataset"
"""The salt that marks a rating round as imported with a dataset, and not sent from here."""


class GivenRating(NamedTuple):
    label: int
    round: str
    annotator: int
    scores: dict[str, int | None]
    """The scores that the rater gave the label, by the key of the criterion."""


def ratings_in(workspace: Workspace, dialogue_id: str) -> list[GivenRating]:
    """Return the valid ratings of a dialogue's labels, in the order of their tasks."""
    rows = workspace.db.execute(
        "SELECT t.label, r.name, p.annotator, a.value FROM tasks t "
        "JOIN projects p ON p.id = t.project JOIN rounds r ON r.id = p.round "
        "JOIN counted_answers a ON a.task = t.id "
        "WHERE t.dialogue = ? AND t.mode = 'rating' AND t.label IS NOT NULL ORDER BY t.id",
        [dialogue_id],
    )
    return [GivenRating(label, name, who, json.loads(value)) for label, name, who, value in rows]


def round_from_dataset(
    workspace: Workspace, name: str, scheme: str, version: int, criteria: list[Criterion]
) -> Round | None:
    """Find or create a closed round to hold an imported dataset's ratings.

    It returns None if a different round already has the name.
    """
    settings = RoundSettings(salt=_FROM_A_DATASET, criteria=criteria)
    if found := find_round(workspace, name, scheme):
        return found if found.settings == settings else None
    round_ = add_round(workspace, name, scheme, "rating", settings)
    workspace.db.execute("UPDATE rounds SET version = ? WHERE id = ?", [version, round_.id])
    mark_closed(workspace, round_.id)
    return find_round(workspace, name, scheme)


def add_rating(
    workspace: Workspace, round_: Round, rater: Author, label: Label, scores: dict[str, int | None]
) -> None:
    """Store an imported rating of a label, as the answer to a task that is never sent.

    Storing the same scores again adds nothing.
    """
    key = digest([round_.id, rater.id, label.dialogue, label.turn], 24)
    if not find_task(workspace, key):
        project = ensure_project(workspace, round_.id, rater.name)
        content = Content(label.dialogue, label.turn, Mode.RATING, RatingQuestion(), label.id)
        add_tasks(workspace, project.id, {key: content})
    task = find_task(workspace, key)
    if task and not ((old := counted_answer(workspace, task.id)) and old.value == scores):
        answer = Answer(task.id, "valid", value=scores, answered_at=now(), digest=digest(scores))
        add_answer(workspace, answer, {})
