"""One annotator's projects, and the tasks that their opt-outs hide."""

import threading
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Q
from projects.models import Project
from tasks.models import Annotation, AnnotationDraft, Task

from . import notes
from .names import LEAD, annotator_of, dedication

OPT_OUT = "opt_out"


@dataclass(frozen=True)
class OwnTasks:
    """The ids of one annotator's projects on the server, and of the tasks they opted out of."""

    projects: frozenset[int]
    declined: frozenset[int]
    """The ids of the tasks on which the annotator opted out. They stay open, to allow undoing it.
    """
    hidden: frozenset[int]
    """The ids of the annotator's other tasks on dialogues they opted out of, which are not shown.
    """


@dataclass(frozen=True)
class Share:
    """One annotator's counts of tasks done and skipped in one round, for their home page."""

    project: int
    title: str
    done: int
    skipped: int
    tasks: int
    closed: bool

    @property
    def left(self) -> int:
        return 0 if self.closed else self.tasks - self.done - self.skipped


_known: dict[tuple[int, str], OwnTasks] = {}
_lock = threading.Lock()


def work_of(account: int, annotator: str) -> OwnTasks:
    """Return an annotator's projects and opt-outs, which are cached until `reconsider`
    is called.
    """
    with _lock:
        if (account, annotator) not in _known:
            _known[account, annotator] = _find(account, annotator)
        return _known[account, annotator]


def reconsider(account: int | None = None) -> None:
    """Clear the cached projects and opt-outs of one account, or of all accounts."""
    with _lock:
        for known in [known for known in _known if account in (None, known[0])]:
            del _known[known]


def projects_of(annotator: str) -> frozenset[int]:
    own = Project.objects.filter(description__contains=dedication(annotator))
    return frozenset(own.values_list("id", flat=True))


def opts_out(result: object) -> bool:
    for item in result if isinstance(result, list) else ():
        match item:
            case {"from_name": name, "value": {"choices": [_, *_]}} if name == OPT_OUT:
                return True
    return False


def shares_of(account: int, work: OwnTasks) -> list[Share]:
    """Return an annotator's progress in each round, oldest first, without what they
    opted out of.
    """
    own = Q(annotations__completed_by=account)
    counts = (
        Task.objects.filter(project__in=work.projects)
        .exclude(id__in=work.hidden | work.declined)
        .values_list("project", "project__title")
        .annotate(
            done=Count("id", filter=own & Q(annotations__was_cancelled=False), distinct=True),
            touched=Count("id", filter=own, distinct=True),
            tasks=Count("id", distinct=True),
        )
        .order_by("project")
    )
    closed = notes.closed_projects()
    return [
        Share(project, title.split(": ", 1)[-1], done, touched - done, tasks, project in closed)
        for project, title, done, touched, tasks in counts
    ]


def unsubmitted_in(project: int) -> set[int]:
    """Return the ids of a project's tasks on which its annotator saved work without submitting it.

    That is a task which they began, or an answer which they changed after submitting it.
    """
    drafts = AnnotationDraft.objects.filter(task__project=project).exclude(user__email=LEAD)
    found = set()
    for task, account, address in drafts.values_list("task", "user", "user__email"):
        work = work_of(account, annotator_of(address))
        if project in work.projects and task not in work.hidden and task not in work.declined:
            found.add(task)
    return found


def _find(account: int, annotator: str) -> OwnTasks:
    projects = projects_of(annotator)
    answers = Annotation.objects.filter(
        completed_by=account, project__in=projects, result__icontains=OPT_OUT
    )
    declined = {task for task, result in answers.values_list("task", "result") if opts_out(result)}
    if not declined:
        return OwnTasks(projects, frozenset(), frozenset())
    tasks = Task.objects.filter(project__in=projects)
    rows = tasks.values_list("id", "project", "data__group", "data__title")
    dialogues = {task: _dialogue(task, *rest) for task, *rest in rows}
    unwanted = {dialogues.get(task) for task in declined}
    hidden = {task for task, dialogue in dialogues.items() if dialogue in unwanted}
    return OwnTasks(projects, frozenset(declined), frozenset(hidden - declined))


def _dialogue(task: int, project: int, group: Any, title: Any) -> tuple[object, ...]:
    """Return a key that is equal for an annotator's tasks on the same dialogue.

    A task that was sent without a group is recognised by its title, like `NAME, turn 2 of 5`.
    """
    if group is not None:
        return (str(group),)
    name, found, _ = str(title).rpartition(", turn ")
    return (project, name if found else task)
