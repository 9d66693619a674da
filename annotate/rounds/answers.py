"""Storing one annotator's answers, and what follows from them: labels, opt-outs and returns."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from annotate.rounds.answer_labels import renew_labels
from annotate.rounds.format_1_answers import conventions_of
from annotate.rounds.possible_answers import possible_answer
from annotate.rounds.verdicts import record_verdict
from annotate.workspace.answers import Answer, add_answer, answers_to
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import group_of
from annotate.workspace.questions import DialogueQuestion
from annotate.workspace.rounds import Project, Round
from annotate.workspace.task_records import LABELLING
from annotate.workspace.tasks import (
    Task,
    add_tasks,
    exposure_of,
    tasks_of,
    withdraw_twins,
    withdraw_unanswered,
)
from schemas.errors import Notice
from schemas.hashing import digest
from schemas.origins import Mode
from schemas.results import short_repr

MORE_SLOTS = 12
"""The number of extra concerns that a ledger gets room for when its annotator asks for more."""
_AGAIN = " (came back)"
"""The words added to the title of a task that goes back to its annotator."""


@dataclass(frozen=True)
class Pulled:
    """The counts and notices of what one pull stored. All are empty if nothing has changed."""

    new: int = 0
    """The number of tasks that got their first valid answer."""
    updated: int = 0
    """The number of valid answers that replace an earlier valid answer to the same task."""
    skipped: int = 0
    opted_out: int = 0
    invalid: int = 0
    """The number of answers that are stored but do not count, being faulty or another account's."""
    dropped: int = 0
    """The number of "resolved" ticks that were ignored, because the concern was no longer open.

    Only a round that labels beliefs on a separate screen for each turn can have any.
    """
    problems: tuple[Notice, ...] = ()
    """A notice for each invalid answer, saying why it does not count."""
    doubts: tuple[Notice, ...] = ()
    """A notice for each turn whose answer leaves unclear which concern is meant.

    Such turns become disputes. Only a round with a separate screen for each turn can have any.
    """
    warnings: tuple[Notice, ...] = ()
    returned: int = 0
    """The number of unfinished answers that went back to their annotators as new tasks."""
    unsubmitted: tuple[Notice, ...] = ()
    """A notice for each annotator and round with work that is saved but not submitted.

    Such work is not pulled. Only tomkit's own server can tell that there is any.
    """

    __repr__ = short_repr

    def __add__(self, other: "Pulled") -> "Pulled":
        return Pulled(**{name: own + getattr(other, name) for name, own in vars(self).items()})


def record_answers(
    workspace: Workspace,
    round_: Round,
    project: Project,
    submitted: Iterable[tuple[Task, Answer, object]],
) -> Pulled:
    """Store one annotator's new answers in a round, and make labels or verdicts of the valid ones.

    `submitted` has each task with its answer and the server's own JSON, oldest first. Versions that
    are stored already are passed over. An opt-out withdraws the annotator's other tasks on the
    dialogue, and an unfinished answer goes back to them as a new task.
    """
    counts: Counter[str] = Counter()
    problems: list[Notice] = []
    changed: dict[str, None] = {}
    faulty: dict[int, tuple[Task, Answer]] = {}
    versions: dict[int, list[Answer]] = {}
    for task, answer, raw in submitted:
        if task.id not in versions:
            versions[task.id] = answers_to(workspace, task.id)
        earlier = versions[task.id]
        if any(_same_version(round_, answer, other) for other in earlier):
            continue
        if round_.closed_at and answer.status == "valid" and answer.answered_at > round_.closed_at:
            answer = replace(answer, status="invalid", reason="given after the round was closed")
        answer = add_answer(workspace, possible_answer(workspace, round_, task, answer), raw)
        versions[task.id] = sorted([*earlier, answer], key=lambda version: version.answered_at)
        stands = any(other.status == "valid" for other in earlier)
        newest = all(other.answered_at <= answer.answered_at for other in earlier)
        if newest and answer.status != "foreign":
            faulty.pop(task.id, None)
        if answer.status == "valid":
            counts["updated" if stands else "new"] += 1
            if task.mode in LABELLING:
                changed[task.dialogue] = None
            if task.mode == Mode.ADJUDICATION:
                record_verdict(workspace, round_, project, task, answer)
            if newest and (earlier or task.returned_from):
                withdraw_unanswered(workspace, _other_copies(workspace, task))
        elif answer.status in ("skipped", "opted_out"):
            counts[answer.status] += 1
        else:
            counts["invalid"] += 1
            if answer.returned and newest and _may_go_back(round_, task):
                faulty[task.id] = task, answer
                continue
            reason = answer.reason + ("; their earlier answer still counts" if stands else "")
            problems.append(Notice(f"{project.name}, {task.place}", reason))
        if answer.status == "opted_out" and newest:
            withdraw_twins(workspace, project.annotator, task.dialogue)
    exposure = exposure_of(workspace, project.name) if changed or faulty else None
    for task, answer in faulty.values():
        reason = answer.reason
        if exposure and group_of(workspace, task.dialogue) not in exposure.declined:
            _send_back(workspace, task, answer)
            counts["returned"] += 1
            reason += "; it goes back to them"
        problems.append(Notice(f"{project.name}, {task.place}", reason))
    doubts = []
    for name in changed:
        revealed = exposure.revealed.get(group_of(workspace, name)) if exposure else None
        dropped, unclear = renew_labels(workspace, round_, project, name, revealed, versions)
        counts["dropped"] += dropped
        doubts += unclear
    return Pulled(
        **counts, problems=tuple(problems), doubts=tuple(doubts), warnings=(), unsubmitted=()
    )


def _same_version(round_: Round, answer: Answer, other: Answer) -> bool:
    """Tell whether a pulled answer is the same version of an annotation as a stored one."""
    if answer.digest == other.digest:
        return True
    return (
        not conventions_of(round_).digests_match
        and answer.remote_id == other.remote_id
        and answer.answered_at == other.answered_at
        and answer.status == other.status
    )


def _may_go_back(round_: Round, task: Task) -> bool:
    """Tell whether an unfinished answer to the task may be sent back to be completed."""
    taken_away = task.withdrawn_at or round_.closed_at
    return conventions_of(round_).returns_unfinished and task.mode != Mode.EXAM and not taken_away


def _other_copies(workspace: Workspace, task: Task) -> list[Task]:
    """Return the other tasks in which the same question went to the same annotator."""
    return [
        other
        for other in tasks_of(workspace, task.project, task.dialogue)
        if other.id != task.id and (other.turn, other.candidates) == (task.turn, task.candidates)
    ]


def _send_back(workspace: Workspace, task: Task, answer: Answer) -> None:
    """Replace a task with a new one that holds the annotator's unfinished answer, to complete."""
    withdraw_unanswered(workspace, [task, *_other_copies(workspace, task)])
    title = task.question.title.removesuffix(_AGAIN) + _AGAIN
    question = task.question.but(title=title, returned=answer.returned)
    if answer.wants_slots and isinstance(question, DialogueQuestion):
        question = question.but(slots=question.slots + MORE_SLOTS)
    content = replace(
        task.content, question=question, handed_from=task.handed_from, returned_from=task.id
    )
    add_tasks(workspace, task.project, {digest([task.key, answer.digest], 24): content})
