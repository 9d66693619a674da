"""Handing unfinished dialogues to other annotators."""

from collections import defaultdict
from dataclasses import replace

from annotate.rounds.kinds.comparison import pair_of, task_for
from annotate.rounds.own_work import writers_shown
from annotate.rounds.request import Plan, PushRequest
from annotate.workspace.answers import current_answers
from annotate.workspace.dialogues import group_of
from annotate.workspace.rounds import Project, projects_of
from annotate.workspace.tasks import Content, Task, tasks_of, withdraw_unanswered
from schemas.origins import Mode


def plan_handover(request: PushRequest, leaver: str | None, *, named: bool = False) -> Plan:
    """Plan new tasks that give unfinished dialogues to other annotators, and withdraw the old.

    The new annotator gets a dialogue from its first turn, so that it has one author. What was
    answered stays and counts.

    With a `leaver`, all of that person's unfinished dialogues move. Without one, only those move
    that someone skipped, opted out of or left faulty.

    Nobody gets their own labels to rate. They get their own answer to judge only if the lead
    `named` the takers, and named nobody else.
    """
    plan: Plan = {person: [] for person in request.annotators}
    holders: dict[str, set[str]] = defaultdict(set)
    handed = set()
    for person, tasks in request.held.items():
        for task in tasks:
            holders[task.dialogue].add(person)
            handed.add((task.handed_from, task.dialogue))
    for project in projects_of(request.workspace, request.round.id):
        if leaver not in (None, project.name):
            continue
        for name, tasks in _unfinished(request, project, everything=leaver is not None).items():
            withdraw_unanswered(request.workspace, tasks_of(request.workspace, project.id, name))
            if tasks[0].mode == Mode.CHECK or (project.id, name) in handed:
                continue
            group, blind = group_of(request.workspace, name), tasks[0].mode == Mode.BLIND
            free = [
                person
                for person in _impartial(request, tasks, named=named)
                if person not in holders[name] and request.may_get(person, group, blind=blind)
            ]
            for person in request.least_loaded(free, 1, name, sum(len(t.turns) for t in tasks)):
                holders[name].add(person)
                plan[person] += [_handed(request, person, task) for task in tasks]
            if not free:
                request.warn("not handed on: the others have it or may not see it; add --to", name)
    return plan


def _impartial(request: PushRequest, tasks: list[Task], *, named: bool) -> list[str]:
    """Return those of the request's annotators whose own work these tasks do not put to them."""
    writers = writers_shown(request.workspace, tasks)
    impartial = [person for person in request.annotators if person not in writers]
    if not impartial and named and request.round.kind == "adjudication":
        request.warn("its judge will judge their own answer; name someone else", tasks[0].dialogue)
        return request.annotators
    return impartial


def _handed(request: PushRequest, person: str, task: Task) -> Content:
    """Return the task for a new annotator to get. A comparison's sides are drawn again."""
    if task.mode == Mode.COMPARISON:
        content = task_for(request, person, pair_of(task))
    else:
        content = task.content
    return replace(content, handed_from=task.project)


def _unfinished(
    request: PushRequest, project: Project, *, everything: bool
) -> dict[str, list[Task]]:
    """Return a project's tasks to hand to someone else, by dialogue, each as it was first sent."""
    answers = current_answers(request.workspace, project.id)
    status = {task: one.status for task, one in answers.items() if one.status != "foreign"}
    first: dict[int, Task] = {}
    tries: dict[str, dict[int, list[Task]]] = defaultdict(lambda: defaultdict(list))
    for task in request.held[project.name]:
        first[task.id] = first.get(task.returned_from or 0, task)
        tries[task.dialogue][first[task.id].id].append(task)
    found = {}
    for name, own in tries.items():
        left = [ts for ts in own.values() if all(status.get(t.id) != "valid" for t in ts)]
        if any(everything or ts[-1].withdrawn_at or ts[-1].id in status for ts in left):
            found[name] = [
                ts[0] for ts in (left if request.round.kind == "adjudication" else own.values())
            ]
    return found
