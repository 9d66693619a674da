"""`annotate pull`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from annotate.studio.pulling.exports import read_export
from annotate.studio.pulling.storing import Pulled, store_tasks
from annotate.studio.pushing import tidy_project
from annotate.studio.server.client import Server, connect
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.rounds import Round, all_rounds, place_project, projects_of
from annotate.workspace.tasks import has_withdrawn
from schemas.errors import InputError, Notice
from schemas.registry import get_scheme


def pull(
    files: Sequence[str | Path] = (),
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Pulled:
    """Store the answers to every open round, or those in Label Studio's JSON exports `files`.

    Pulling again changes nothing.
    """
    scheme = scheme and get_scheme(scheme).name
    with open_workspace(workspace) as opened:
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
            return store_tasks(opened, tasks, scheme, accounts)
        rounds = [round_ for round_ in all_rounds(opened, scheme) if not round_.closed_at]
        if not rounds:
            reason = "no round is open; start one with `annotate push`"
            return Pulled(warnings=(Notice(str(workspace), reason),))
        with connect(workspace) as server:
            return pull_rounds(opened, server, rounds, progress)


def pull_rounds(
    workspace: Workspace,
    server: Server,
    rounds: Sequence[Round],
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Pulled:
    """Each project is stored as soon as it arrives, so a later fault loses none of it."""
    projects = [(r, project) for r in rounds for project in projects_of(workspace, r.id)]
    pulled = Pulled()
    for done, (round_, project) in enumerate(projects):
        progress(done, len(projects))
        remote_id = server.find_project(round_, project)
        if remote_id is None:
            reason = (
                f"their project is not on {server.url}. What was pulled is safe; push the round "
                "again to send the rest"
            )
            pulled += Pulled(warnings=(Notice(f"{project.email}, {round_.name}", reason),))
            continue
        place_project(
            workspace, project.id, server.url, remote_id, server.account_of(project.email)
        )
        stored = store_tasks(workspace, server.export(remote_id), None, server.accounts)
        if has_withdrawn(workspace, project.id):
            tidy_project(workspace, server, project, remote_id)
        pulled += stored
    return pulled
