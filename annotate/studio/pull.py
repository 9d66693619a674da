"""`annotate pull`."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from annotate.output.phrases import counted
from annotate.rounds.answers import Pulled
from annotate.studio.annotations import store_tasks
from annotate.studio.client import Server
from annotate.studio.connection import connect
from annotate.studio.discussion import exchange_notes
from annotate.studio.export_format import read_export
from annotate.studio.panel.sheets import joins_turns
from annotate.studio.push import send_projects, tidy_project
from annotate.studio.server.people import keep_roster
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.rounds import Round, all_rounds, place_project, projects_of
from annotate.workspace.tasks import has_returned, has_withdrawn
from schemas.errors import InputError, Notice


def pull(
    files: Sequence[str | Path] = (),
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Pulled:
    """Fetch annotators' answers to every open round from Label Studio, and store them as labels.

    An unfinished answer goes back to its annotator as a new task. Comments and flags go to the
    lead's home page, and its replies and rulings are stored. Pulling again changes nothing.

    Args:
        files: JSON exports from Label Studio to read in place of the server's projects.
        workspace: The workspace's folder.
        scheme: The only scheme whose rounds to pull. By default, all are pulled.
        progress: A function called with the number of projects done and their total.
    """
    with open_workspace(workspace) as opened:
        scheme = scheme and opened.scheme(scheme).name
        if files:
            tasks = [task for file in files for task in read_export(Path(file))]
            accounts: dict[int, str] = {}
            # A file names accounts by number, and a server that is there knows whose they are.
            with suppress(InputError), connect(workspace) as server:
                rounds = all_rounds(opened, scheme)
                if any(
                    server.find_project(r, p) for r in rounds for p in projects_of(opened, r.id)
                ):
                    accounts = server.accounts
            pulled = store_tasks(opened, tasks, scheme, accounts)
            return pulled + _unsent("it was read from a file") if pulled.returned else pulled
        rounds = [round_ for round_ in all_rounds(opened, scheme) if not round_.closed_at]
        if not rounds:
            if all_rounds(opened):  # The lead may have replied since the last round was closed.
                with suppress(InputError), connect(workspace) as server:
                    exchange_notes(opened, server)
            reason = "no round is open; start one with `annotate push`"
            return Pulled(warnings=(Notice(str(workspace), reason),))
        with connect(workspace) as server:
            pulled = pull_rounds(opened, server, rounds, progress)
            pulled += _send_returned(opened, server, rounds)
            exchange_notes(opened, server)
            return pulled


def pull_rounds(
    workspace: Workspace,
    server: Server,
    rounds: Sequence[Round],
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Pulled:
    """Fetch and store the answers to some rounds, and delete withdrawn tasks from the server.

    Each project is stored as soon as it arrives, so a later fault loses none of it.
    """
    projects = [(r, project) for r in rounds for project in projects_of(workspace, r.id)]
    pulled = Pulled()
    keep_roster(workspace, server)
    for done, (round_, project) in enumerate(projects):
        progress(done, len(projects))
        remote_id = server.find_project(round_, project)
        if remote_id is None:
            reason = (
                f"their project is not on {server.url}. What was pulled is safe; push the round "
                "again to send the rest"
            )
            pulled += Pulled(warnings=(Notice(f"{project.name}, {round_.name}", reason),))
            continue
        place_project(workspace, project.id, server.url, remote_id, server.account_of(project.name))
        exported = server.export(remote_id)
        pulled += store_tasks(workspace, exported, None, server.accounts)
        server.reopen_tried(exported, project.name)
        if begun := server.count_unsubmitted(remote_id):
            unit = "dialogue" if joins_turns(round_) else "task"
            reason = f"work on {counted(begun, unit)} is saved, but was not submitted"
            pulled += Pulled(unsubmitted=(Notice(f"{project.name}, {round_.name}", reason),))
    # An opt-out withdraws tasks in other rounds too, so this waits for all of them.
    for round_ in (round_ for round_ in all_rounds(workspace) if not round_.closed_at):
        for project in (
            p for p in projects_of(workspace, round_.id) if has_withdrawn(workspace, p.id)
        ):
            if remote_id := server.find_project(round_, project):
                tidy_project(workspace, server, project, remote_id)
    return pulled


def _send_returned(workspace: Workspace, server: Server, rounds: Sequence[Round]) -> Pulled:
    """Send the tasks that give unfinished answers back to their annotators, unless a push is on."""
    projects = [
        (round_, project)
        for round_ in rounds
        for project in projects_of(workspace, round_.id)
        if has_returned(workspace, project.id) and server.find_project(round_, project)
        if not server.is_revoked(project.name)
    ]
    with ExitStack() as lock:
        try:
            if projects:
                lock.enter_context(workspace.exclusive("push"))
        except InputError:
            return _unsent("a push is under way")
        send_projects(workspace, server, projects)
    return Pulled()


def _unsent(cause: str) -> Pulled:
    """Return the warning that an unfinished answer could not be sent back yet, and why."""
    reason = f"it reaches its author at the next `annotate pull` from the server, since {cause}"
    return Pulled(warnings=(Notice("an answer that goes back", reason),))
