"""`annotate push`: plan a round, then make each annotator's project match the plan."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from annotate.rounds.options import RoundOptions
from annotate.rounds.plan import plan_in, read_order
from annotate.rounds.scheme_changes import changes_for
from annotate.studio.client import BATCH, Server
from annotate.studio.connection import connect
from annotate.studio.panel.form import panel_screen
from annotate.studio.panel.payload import sheet_payload
from annotate.studio.panel.sheets import Sheet, keys_in, sheets_of
from annotate.studio.screens.controls import beyond_controls
from annotate.studio.screens.layout import instructions, payload, screen
from annotate.workspace.answers import current_answers
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import get_dialogue, group_of
from annotate.workspace.questions import ComparisonQuestion, ExamQuestion
from annotate.workspace.rounds import (
    Project,
    Round,
    all_rounds,
    fix_screen,
    mark_sending,
    place_project,
    projects_of,
)
from annotate.workspace.task_records import Compared
from annotate.workspace.tasks import Task, tasks_of
from schemas.errors import InputError, Notice
from schemas.hashing import digest
from schemas.results import short_repr

Progress = Callable[[int, int], None]
_BATCH_TURNS = 3000
"""The rough number of turns that one import request holds when tasks are whole dialogues."""
_LANDING = 20.0
"""The seconds to wait for an interrupted push's last import to appear on the server."""


@dataclass(frozen=True)
class SentProject:
    """One annotator's project in Label Studio after a push, with its link and counts of tasks."""

    annotator: str
    id: int
    url: str
    invitation: str | None
    """The link with which a new annotator gets in. A personal one is given only once."""
    round: str
    scheme: str
    created: int
    existing: int


@dataclass(frozen=True)
class Pushed:
    """The result of `push`: the tasks created and those already there, in all and by project."""

    created: int
    existing: int
    projects: list[SentProject]
    warnings: list[Notice]
    compared: Compared | None = None
    skipped: list[Notice] = field(default_factory=list)
    """The rows of a comparison's files that were left out."""

    __repr__ = short_repr


def push(
    kind: str,
    annotators: str | Iterable[str],
    *,
    workspace: str | Path = "workspace",
    progress: Progress = lambda done, total: None,
    **options: Any,
) -> Pushed:
    """Plan a round of work, and send each annotator their tasks in Label Studio.

    Pushing again, even after a crash, sends only what the server lacks.

    Args:
        kind: The kind of round: exam, correction, rating, adjudication or comparison.
        annotators: Their names or e-mail addresses, as a list or joined by commas.
        workspace: The workspace's folder.
        progress: A function called with the number of tasks sent and their total.
        **options: The options of `annotate push` with underscores for hyphens, such as `limit`,
            `overlap`, `blind` and `round_name`. `RoundOptions` explains them.
    """
    order = read_order(kind, annotators, workspace, RoundOptions(**options))
    with (
        open_workspace(workspace, create=bool(order.transcripts)) as opened,
        opened.exclusive("push"),
        connect(workspace) as server,
    ):
        server.check_names(order.annotators)
        mended = server.roster is not None
        order = replace(order, panel=mended and os.environ.get("TOMKIT_PANEL") != "off")
        with opened.transaction():
            planned = plan_in(opened, order)
            folder = order.options.guidelines
            rounds = [with_screen(opened, r, folder, mended=mended) for r in planned.rounds]
        projects = [
            (round_, project)
            for round_ in rounds
            for project in projects_of(opened, round_.id)
            if project.name in order.annotators
        ]
        sent = welcome(server, send_projects(opened, server, projects, progress))
        warnings = planned.warnings + server.cautions()
    created, existing = sum(p.created for p in sent), sum(p.existing for p in sent)
    return Pushed(created, existing, sent, warnings, planned.compared, planned.skipped)


def with_screen(
    workspace: Workspace, round_: Round, folder: str | Path | None = None, *, mended: bool = False
) -> Round:
    """Return the round with its screen and instructions, making and storing them the first time.

    `folder` holds the lead's own guidelines. `mended` says that the server adds tomkit's script.
    """
    if round_.screen:
        return round_
    has_controls = not round_.settings.panel and round_.kind not in ("rating", "comparison")
    if has_controls and (field := beyond_controls(round_.declared)):
        raise InputError(
            f"{field}, which only tomkit's own server can show. Nothing was sent. "
            "Run `annotate studio start`, or use a spreadsheet."
        )
    guidelines = workspace.guidelines(folder, at=round_.declared)
    return fix_screen(
        workspace,
        round_,
        panel_screen(round_, guidelines) if round_.settings.panel else screen(round_, guidelines),
        instructions(round_, guidelines, mended=mended),
    )


def welcome(server: Server, sent: list[SentProject]) -> list[SentProject]:
    """Add to each sent project the link with which its annotator gets in, if they are new.

    Call it last, so that a failed import cannot swallow a link that is shown only once.
    """
    return [replace(one, invitation=server.welcome(one.annotator, one.id)) for one in sent]


def payloads(
    workspace: Workspace, round_: Round, project: Project, tasks: Iterable[Task]
) -> Iterator[dict[str, Any]]:
    """Yield the JSON that Label Studio imports for those tasks of a project, sheet by sheet."""
    dialogues = lru_cache(maxsize=8)(partial(get_dialogue, workspace))
    salt = all_rounds(workspace)[0].settings.salt
    for sheet in _sheets_with(workspace, round_, project, tasks):
        task = sheet.tasks[0]
        group = digest([salt, project.name, group_of(workspace, task.dialogue)], 16)
        question = task.question
        if isinstance(question, ComparisonQuestion):
            dialogue = None
        elif isinstance(question, ExamQuestion) and question.dialogue:
            dialogue = question.dialogue
        else:
            dialogue = dialogues(task.dialogue)
        changes = changes_for(workspace, round_, sheet.tasks)
        if round_.settings.panel:
            yield sheet_payload(round_, sheet, dialogue, group, changes)
        else:
            yield payload(round_, task, dialogue, group, changes)


def _sheets_with(
    workspace: Workspace, round_: Round, project: Project, tasks: Iterable[Task]
) -> list[Sheet]:
    """Return the project's sheets that hold any of `tasks`, each with just those."""
    if not round_.settings.panel:
        return sheets_of(round_, tasks)
    wanted = {task.id for task in tasks}
    sheets = sheets_of(round_, tasks_of(workspace, project.id))
    narrowed = (Sheet(s.key, [task for task in s.tasks if task.id in wanted]) for s in sheets)
    return [sheet for sheet in narrowed if sheet.tasks]


def send_projects(
    workspace: Workspace,
    server: Server,
    projects: list[tuple[Round, Project]],
    progress: Progress = lambda done, total: None,
) -> list[SentProject]:
    """Create any of the projects that the server lacks, and import the tasks missing from each."""
    due = {p.id: [t for t in tasks_of(workspace, p.id) if not t.withdrawn_at] for _, p in projects}
    total, done, sent = sum(map(len, due.values())), 0, []
    for round_, project in projects:
        if round_.settings.panel and server.roster is None:
            raise InputError(
                f"The round {round_.name!r} was made for tomkit's own server, and {server.url} "
                "cannot show it. Run `annotate studio start`, or start another with --round NAME."
            )
        found = server.find_project(round_, project)
        ready = with_screen(workspace, round_, mended=server.roster is not None)
        remote_id = found or server.create_project(ready, project)
        place_project(workspace, project.id, server.url, remote_id, server.account_of(project.name))
        # Answered tasks are not sent again if their project was deleted on the server.
        answers = current_answers(workspace, project.id)
        todo = [t for t in due[project.id] if t.id not in answers or answers[t.id].value is None]
        present = _settled_keys(workspace, server, project, remote_id, todo) if found else set()
        missing = [task for task in todo if task.key not in present]
        existing = len(due[project.id]) - len(missing)
        done += existing
        progress(done, total)
        turns = sum(len(task.turns) for task in missing)
        sheets = len(sheets_of(round_, missing))
        size = min(max(_BATCH_TURNS * sheets // max(turns, 1), 1), BATCH)
        made = payloads(workspace, round_, project, missing)
        for count in _import(workspace, server, project, remote_id, made, size):
            done += count
            progress(done, total)
        if missing and project.sending_since:
            tidy_project(workspace, server, project, remote_id)  # It may have landed after all.
        mark_sending(workspace, project.id, None)
        server.set_table(remote_id)
        sent.append(
            SentProject(
                annotator=project.name,
                id=remote_id,
                url=server.stream(remote_id),
                invitation=None,
                round=round_.name,
                scheme=round_.scheme,
                created=len(missing),
                existing=existing,
            )
        )
    return sent


def tidy_project(workspace: Workspace, server: Server, project: Project, remote: int) -> set[str]:
    """Delete a project's untouched duplicate and withdrawn tasks on the server.

    It returns the keys of the tasks that are left there, with all those that share their sheets.
    """
    (round_,) = (one for one in all_rounds(workspace) if one.id == project.round)
    sheets = {s.key: s.tasks for s in sheets_of(round_, tasks_of(workspace, project.id))}
    kept: set[str] = set()
    spare = []
    for key, number, touched in sorted(server.tasks(remote), key=lambda t: (not t[2], t[1])):
        tasks = sheets.get(key, [])
        if tasks and not touched and (key in kept or any(task.withdrawn_at for task in tasks)):
            spare.append(number)
        else:
            kept.update([key], (task.key for task in tasks))
    server.delete_tasks(remote, spare)
    return kept


def _import(
    workspace: Workspace,
    server: Server,
    project: Project,
    remote_id: int,
    tasks: Iterator[dict[str, Any]],
    size: int,
) -> Iterator[int]:
    """Import tasks in batches of `size`, and yield each batch's number of tasks once it arrived.

    The next batch is built while the server works on the last.
    """
    with ThreadPoolExecutor(1) as sender:
        batch = list(islice(tasks, size))
        while batch:
            mark_sending(workspace, project.id, time.time())
            sending = sender.submit(server.import_tasks, remote_id, batch)
            count = sum(len(keys_in(one["data"])) for one in batch)
            batch = list(islice(tasks, size))
            sending.result()
            yield count


def _settled_keys(
    workspace: Workspace, server: Server, project: Project, remote_id: int, todo: list[Task]
) -> set[str]:
    """Return the keys of a project's tasks on the server, after waiting for an
    interrupted import.
    """
    deadline = min(project.sending_since or 0, time.time()) + _LANDING
    while True:
        present = tidy_project(workspace, server, project, remote_id)
        if time.time() > deadline or all(task.key in present for task in todo):
            return present
        time.sleep(1)
