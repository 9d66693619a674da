"""`annotate push`: plan a round, then make each annotator's project match the plan."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from annotate.studio.planning.comparison import Compared
from annotate.studio.planning.options import RoundOptions, read_addresses
from annotate.studio.planning.rounds import plan_in
from annotate.studio.screens.layout import comparison_payload, payload
from annotate.studio.server.client import BATCH, Server, connect
from annotate.workspace.answers import standing_answers
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.rounds import Project, Round, mark_sending, place_project, projects_of
from annotate.workspace.tasks import Task, tasks_of
from schemas.dialogue import Dialogue
from schemas.errors import Notice

Progress = Callable[[int, int], None]
_LANDING = 20.0
"""Seconds in which an import whose sender died may still land on the server."""


@dataclass(frozen=True)
class SentProject:
    annotator: str
    id: int
    url: str
    invitation: str | None
    """The link to send instead of `url` while the annotator has no account."""
    round: str
    scheme: str
    created: int
    existing: int


@dataclass(frozen=True)
class Pushed:
    created: int
    existing: int
    projects: list[SentProject]
    warnings: list[Notice]
    compared: Compared | None = None
    skipped: list[Notice] = field(default_factory=list)
    """The rows of a comparison's files that were left out."""


def push(
    kind: str,
    annotators: str | Iterable[str],
    *,
    workspace: str | Path = "workspace",
    progress: Progress = lambda done, total: None,
    **options: Any,
) -> Pushed:
    """Hand out a round of `kind`. `options` are those of `RoundOptions`.

    Pushing again, even after a crash, sends only what the server lacks.
    """
    asked = RoundOptions(**options)
    asked.check(kind)
    emails = read_addresses(annotators)
    with (
        open_workspace(workspace, create=bool(asked.transcripts)) as opened,
        opened.exclusive("push"),
        connect(workspace) as server,
    ):
        planned = plan_in(opened, kind, emails, asked)
        projects = [
            (round_, project)
            for round_ in planned.rounds
            for project in projects_of(opened, round_.id)
            if project.email in emails
        ]
        sent = send_projects(opened, server, projects, progress)
    created, existing = sum(p.created for p in sent), sum(p.existing for p in sent)
    return Pushed(created, existing, sent, planned.warnings, planned.compared, planned.skipped)


def send_projects(
    workspace: Workspace,
    server: Server,
    projects: list[tuple[Round, Project]],
    progress: Progress = lambda done, total: None,
) -> list[SentProject]:
    dialogues = lru_cache(maxsize=8)(partial(get_dialogue, workspace))

    def payload_of(round_: Round, task: Task) -> dict[str, Any]:
        if task.mode == "comparison":
            return comparison_payload(round_, task)
        own = task.shown.get("dialogue")
        dialogue = Dialogue.model_validate(own) if own else dialogues(task.dialogue)
        return payload(round_, task, dialogue)

    due = {p.id: [t for t in tasks_of(workspace, p.id) if not t.withdrawn_at] for _, p in projects}
    total, done, sent = sum(map(len, due.values())), 0, []
    for round_, project in projects:
        found = server.find_project(round_, project)
        remote_id = found or server.create_project(round_, project)
        account = server.account_of(project.email)
        place_project(workspace, project.id, server.url, remote_id, account)
        # Answered tasks are not sent again if their project was deleted on the server.
        answers = standing_answers(workspace, project.id)
        todo = [t for t in due[project.id] if t.id not in answers or answers[t.id].value is None]
        present = _settled_keys(workspace, server, project, remote_id, todo) if found else set()
        missing = [task for task in todo if task.key not in present]
        existing = len(due[project.id]) - len(missing)
        progress(done := done + existing, total)
        payloads = (payload_of(round_, task) for task in missing)
        for count in _import(workspace, server, project, remote_id, payloads):
            progress(done := done + count, total)
        if missing and project.sending_since:
            tidy_project(workspace, server, project, remote_id)  # It may have landed after all.
        mark_sending(workspace, project.id, None)
        invitation = server.invitation(remote_id) if account is None else None
        links = (project.email, remote_id, server.stream(remote_id), invitation)
        sent.append(SentProject(*links, round_.name, round_.scheme, len(missing), existing))
    return sent


def tidy_project(workspace: Workspace, server: Server, project: Project, remote: int) -> set[str]:
    """Delete the server's repeated and withdrawn tasks that nobody touched; give the keys left."""
    tasks = {task.key: task for task in tasks_of(workspace, project.id)}
    kept: set[str] = set()
    spare = []
    for key, number, touched in sorted(server.tasks(remote), key=lambda t: (not t[2], t[1])):
        if key in tasks and not touched and (key in kept or tasks[key].withdrawn_at):
            spare.append(number)
        else:
            kept.add(key)
    server.delete_tasks(remote, spare)
    return kept


def _import(
    workspace: Workspace,
    server: Server,
    project: Project,
    remote_id: int,
    payloads: Iterator[dict[str, Any]],
) -> Iterator[int]:
    """Send one batch at a time, in order, and make the next while the server works on it."""
    with ThreadPoolExecutor(1) as sender:
        batch = list(islice(payloads, BATCH))
        while batch:
            mark_sending(workspace, project.id, time.time())
            sending, count = sender.submit(server.import_tasks, remote_id, batch), len(batch)
            batch = list(islice(payloads, BATCH))
            sending.result()
            yield count


def _settled_keys(
    workspace: Workspace, server: Server, project: Project, remote_id: int, todo: list[Task]
) -> set[str]:
    """The keys on the server, once an interrupted import has had time to land."""
    deadline = min(project.sending_since or 0, time.time()) + _LANDING
    while True:
        present = tidy_project(workspace, server, project, remote_id)
        if time.time() > deadline or all(task.key in present for task in todo):
            return present
        time.sleep(1)
