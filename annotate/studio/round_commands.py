"""`annotate round`: listing rounds, closing one, and handing work to others."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from annotate.rounds.answers import Pulled
from annotate.rounds.handover import plan_handover
from annotate.rounds.options import FIXED, RoundOptions, read_names
from annotate.rounds.plan import store_plan
from annotate.rounds.progress import project_progress
from annotate.rounds.request import PushRequest
from annotate.studio.client import Server
from annotate.studio.connection import connect
from annotate.studio.discussion import exchange_notes
from annotate.studio.pull import pull_rounds
from annotate.studio.push import SentProject, send_projects, tidy_project, welcome
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.rounds import Round, all_rounds, mark_closed, projects_not_left, projects_of
from annotate.workspace.tasks import tasks_of, withdraw_unanswered
from schemas.errors import InputError, Notice
from schemas.results import short_repr

_COMMON = ("seed", "run", "guideline_version")
_UNLISTED = {"salt", "format", "ids", "criteria", "dimensions", "compared", "cautions"}


@dataclass(frozen=True)
class RoundSummary:
    """One round as `annotate round` lists it, with its annotators, progress and settings."""

    name: str
    scheme: str
    kind: str
    annotators: list[str]
    tasks: int
    done: int
    created_at: str
    closed_at: str | None
    settings: dict[str, Any]
    version: int
    """The version of the scheme under which the round was made."""


@dataclass(frozen=True)
class RoundList:
    rounds: list[RoundSummary]

    __repr__ = short_repr


@dataclass(frozen=True)
class Closed:
    """The result of closing a round: the number of tasks withdrawn, and what its last
    pull stored.
    """

    withdrawn: int
    pulled: Pulled

    __repr__ = short_repr


@dataclass(frozen=True)
class Reassigned:
    """The result of handing work to others: the new tasks, their projects and the pull before."""

    created: int
    projects: list[SentProject]
    pulled: Pulled
    warnings: list[Notice]

    __repr__ = short_repr


def list_rounds(*, workspace: str | Path = "workspace", scheme: str | None = None) -> RoundList:
    """List the workspace's rounds, oldest first, with their annotators, progress and settings.

    Args:
        workspace: The workspace's folder.
        scheme: The only scheme whose rounds to list. By default, all are listed.
    """
    summaries = []
    with open_workspace(workspace) as opened:
        for r in all_rounds(opened, scheme):
            shares = [project_progress(opened, r, p) for p in projects_of(opened, r.id)]
            summary = RoundSummary(
                name=r.name,
                scheme=r.scheme,
                kind=r.kind,
                annotators=[share.annotator for share in shares],
                tasks=sum(share.tasks for share in shares),
                done=sum(share.done for share in shares),
                created_at=r.created_at,
                closed_at=r.closed_at,
                settings=_listed(r),
                version=r.version,
            )
            summaries.append(summary)
    return RoundList(summaries)


def close_round(
    name: str, *, workspace: str | Path = "workspace", scheme: str | None = None
) -> Closed:
    """Close a round: pull it a last time, and withdraw its unanswered tasks.

    Their dialogues are then free for another round. tomkit's own server refuses further saves.

    Args:
        name: The name of an open round.
        workspace: The workspace's folder.
        scheme: The only scheme in which to close it. By default, it is closed in all.
    """
    with _changing(workspace, name, scheme, closing=True) as (opened, rounds, server, pulled):
        withdrawn = 0
        with opened.transaction():
            for round_ in rounds:
                for project in projects_of(opened, round_.id):
                    withdrawn += withdraw_unanswered(opened, tasks_of(opened, project.id))
        _tidy(opened, server, rounds)
        for round_ in rounds:  # Last, so that a close which was cut short can be run again.
            mark_closed(opened, round_.id)
    return Closed(withdrawn, pulled)


def reassign(
    name: str,
    *,
    leaver: str | None = None,
    to: str | Iterable[str] | None = None,
    skip_exam: bool = False,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
) -> Reassigned:
    """Pull a round, and hand its unfinished dialogues to other annotators.

    Args:
        name: The name of an open round.
        leaver: The annotator whose unfinished dialogues move. Without one, the dialogues move that
            anyone opted out of or left faulty.
        to: The annotators who get them. By default they are the round's other annotators.
        skip_exam: Whether newcomers may get work without having passed the exam.
        workspace: The workspace's folder.
        scheme: The only scheme in which to do so. By default, it is done in all.
    """
    gone = read_names(leaver)[0] if leaver else None
    with _changing(workspace, name, scheme) as (opened, rounds, server, pulled):
        members = {r.id: [p.name for p in projects_of(opened, r.id)] for r in rounds}
        if any(round_.kind == "exam" for round_ in rounds):
            raise InputError(f"{name!r} is an exam, which cannot be handed on. Close it instead.")
        if gone and not any(gone in people for people in members.values()):
            known = ", ".join(sorted({person for people in members.values() for person in people}))
            raise InputError(f"{gone} is not in the round {name!r}. It has {known}.")
        if server and to:
            server.check_names(read_names(to))
        created, warnings, changed = 0, [], []
        with opened.transaction():
            for round_ in rounds:
                staying = [project.name for project in projects_not_left(opened, round_.id)]
                if server:
                    staying = [person for person in staying if not server.is_revoked(person)]
                people = read_names(to) if to else staying
                others = [person for person in people if person != gone]
                request = PushRequest(opened, round_, others, RoundOptions(skip_exam=skip_exam))
                created += store_plan(request, plan_handover(request, gone, named=bool(to)))
                warnings += request.warnings
                changed += [(round_, p) for p in projects_of(opened, round_.id) if p.name in others]
        _tidy(opened, server, rounds)
        sent = welcome(server, send_projects(opened, server, changed)) if server else []
    return Reassigned(created, sent, pulled, warnings)


def _listed(round_: Round) -> dict[str, Any]:
    """Return the round's settings to print: those its kind always has, and any others given."""
    given = round_.settings.model_dump(exclude_defaults=True).keys() - _UNLISTED
    return round_.settings.model_dump(include={*given, *FIXED[round_.kind], *_COMMON})


@contextmanager
def _changing(
    workspace: str | Path, name: str, scheme: str | None, *, closing: bool = False
) -> Iterator[tuple[Workspace, list[Round], Server | None, Pulled]]:
    """Lock the workspace against pushes, and pull the open rounds of that name, ready to change.

    It yields the workspace, the rounds, the server and what was pulled. A round that was never sent
    needs no server. With `closing`, saves are refused before the pull, so none comes after it.
    """
    with open_workspace(workspace) as opened, opened.exclusive("push"):
        active = [r for r in all_rounds(opened, scheme) if not r.closed_at]
        rounds = [round_ for round_ in active if round_.name == name]
        if not rounds:
            known = ", ".join(dict.fromkeys(round_.name for round_ in active)) or "none"
            raise InputError(f"There is no open round {name!r}. Open rounds: {known}.")
        if not any(project.remote_id for r in rounds for project in projects_of(opened, r.id)):
            yield opened, rounds, None, Pulled()
            return
        with connect(workspace) as server:
            _check_server(opened, server, rounds)
            if closing:
                _refuse_saves(opened, server, rounds)
            pulled = pull_rounds(opened, server, rounds)
            exchange_notes(opened, server)
            yield opened, rounds, server, pulled


def _refuse_saves(workspace: Workspace, server: Server, rounds: list[Round]) -> None:
    for round_ in rounds:
        for project in projects_of(workspace, round_.id):
            if remote_id := server.find_project(round_, project):
                server.enrol(round_, project, remote_id, closing=True)


def _check_server(workspace: Workspace, server: Server, rounds: list[Round]) -> None:
    """Raise InputError if one of the rounds' projects is on another server than this one.

    Its answers could not be pulled, so its tasks would be taken for undone.
    """
    for round_ in rounds:
        for project in projects_of(workspace, round_.id):
            elsewhere = project.server not in (None, server.url)
            if elsewhere and server.find_project(round_, project) is None:
                raise InputError(
                    f"The project of {project.name} is on {project.server}, not on {server.url}. "
                    "Point LABEL_STUDIO_URL there, or push the round again if that one is gone."
                )


def _tidy(workspace: Workspace, server: Server | None, rounds: list[Round]) -> None:
    for round_ in rounds:
        for project in projects_of(workspace, round_.id):
            if server and (remote_id := server.find_project(round_, project)):
                tidy_project(workspace, server, project, remote_id)
