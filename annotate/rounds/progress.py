"""How far each annotator has come, as of the last pull."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from annotate.workspace.answers import current_answers
from annotate.workspace.database import Workspace
from annotate.workspace.grades import grade_of
from annotate.workspace.rounds import Project, Round, all_rounds, projects_of
from annotate.workspace.tasks import tasks_of


@dataclass(frozen=True)
class AnnotatorProgress:
    """How far one annotator has come in one round, as of the last pull."""

    annotator: str
    round: str
    scheme: str
    tasks: int
    """The number of the annotator's tasks, not counting those withdrawn unanswered."""
    done: int
    skipped: int
    not_counted: int
    """The number of tasks whose only answers are invalid or from another account."""
    opted_out: int
    """The number of dialogues that the annotator opted out of."""
    seconds_per_task: float | None
    """The median time of the annotator's valid answers, which a long break does not distort."""
    hours_left: float | None
    last_answer: str | None
    passed: bool | None
    """Whether the annotator passed, if the round is an exam that has been graded."""


def annotator_progress(workspace: Workspace, scheme: str | None = None) -> list[AnnotatorProgress]:
    """Return the progress of each annotator in each open round."""
    return [
        project_progress(workspace, round_, project)
        for round_ in all_rounds(workspace, scheme)
        if not round_.closed_at
        for project in projects_of(workspace, round_.id)
    ]


def project_progress(workspace: Workspace, round_: Round, project: Project) -> AnnotatorProgress:
    """Count one annotator's tasks and answers in one round, and estimate the time left."""
    answers, tasks = current_answers(workspace, project.id), tasks_of(workspace, project.id)
    status = {task: answer.status for task, answer in answers.items()}
    due = {  # A task and the copy in which it went back are one.
        (task.dialogue, task.turn, *task.candidates): task
        for task in sorted(tasks, key=lambda task: status.get(task.id) == "valid")
        if not task.withdrawn_at or status.get(task.id) == "valid"
    }
    counts = Counter(status.get(task.id) for task in due.values())
    times = [a.seconds for a in answers.values() if a.status == "valid" and a.seconds]
    pace = median(times) if times else None
    grade = grade_of(workspace, project)
    return AnnotatorProgress(
        annotator=project.name,
        round=round_.name,
        scheme=round_.scheme,
        tasks=len(due),
        done=counts["valid"],
        skipped=counts["skipped"],
        not_counted=counts["invalid"] + counts["foreign"],
        opted_out=len({t.dialogue for t in tasks if status.get(t.id) == "opted_out"}),
        seconds_per_task=pace,
        hours_left=pace and pace * (len(due) - counts["valid"]) / 3600,
        last_answer=max((answer.answered_at for answer in answers.values()), default=None),
        passed=grade.passed if grade else None,
    )
