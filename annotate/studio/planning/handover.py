"""Handing unfinished dialogues to other annotators."""

from collections import defaultdict

from annotate.studio.planning.comparison import pair_of, task_for
from annotate.studio.planning.request import Plan, Request
from annotate.workspace.answers import standing_answers
from annotate.workspace.dialogues import group_of
from annotate.workspace.rounds import Project, projects_of
from annotate.workspace.tasks import Content, Task, withdraw_unanswered


def plan_handover(request: Request, leaver: str | None) -> Plan:
    """Take a leaver's unfinished dialogues, or else all that anyone skipped in or opted out of.

    The new annotator gets a dialogue from its first turn, because beliefs are one author's track.
    What was answered stays and counts.
    """
    plan: Plan = {email: [] for email in request.annotators}
    holders: dict[str, set[str]] = defaultdict(set)
    handed = set()
    for email, tasks in request.held.items():
        for task in tasks:
            holders[task.dialogue].add(email)
            handed.add((task.secret.get("handed_from"), task.dialogue))
    for project in projects_of(request.workspace, request.round.id):
        if leaver not in (None, project.email):
            continue
        for name, tasks in _unfinished(request, project, everything=leaver is not None).items():
            withdraw_unanswered(request.workspace, tasks)
            if tasks[0].mode == "check" or (project.id, name) in handed:
                continue
            group, blind = group_of(request.workspace, name), tasks[0].mode == "blind"
            free = [
                email
                for email in request.annotators
                if email not in holders[name] and request.may_get(email, group, blind=blind)
            ]
            for email in request.least_loaded(free, 1, name, len(tasks)):
                holders[name].add(email)
                plan[email] += [_handed(request, email, task) for task in tasks]
            if not free:
                request.warn("not handed on: the others have it or may not see it; add --to", name)
    return plan


def _handed(request: Request, email: str, task: Task) -> Content:
    if task.mode == "comparison":
        content = task_for(request, email, pair_of(task))
    else:
        content = Content(task.dialogue, task.turn, task.mode, task.label, task.shown)
    content.secret["handed_from"] = task.project
    return content


def _unfinished(request: Request, project: Project, *, everything: bool) -> dict[str, list[Task]]:
    answers = standing_answers(request.workspace, project.id)
    status = {task: answer.status for task, answer in answers.items()}
    by_dialogue = defaultdict(list)
    for task in request.held[project.email]:
        by_dialogue[task.dialogue].append(task)
    found = {}
    for name, tasks in by_dialogue.items():
        left = [task for task in tasks if status.get(task.id) != "valid"]
        if any(everything or task.withdrawn_at or task.id in status for task in left):
            found[name] = left if request.round.kind == "adjudication" else tasks
    return found
