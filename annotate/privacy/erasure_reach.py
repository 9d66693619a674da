"""Finding the servers and files that an erasure must also clean, and those it cannot."""

import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from annotate.output.files import checksum
from annotate.privacy.person_names import NameMasker
from annotate.studio.client import Server
from annotate.studio.connection import connect
from annotate.studio.server.process import FOLDER, is_running, read_login, start_studio, stop_studio
from annotate.workspace.cached_replies import batches_out
from annotate.workspace.database import BATCHES, DATABASE, REPLY_CACHE, Workspace
from annotate.workspace.deletion import source_hashes
from annotate.workspace.dialogues import corpus_names
from annotate.workspace.model_costs import spending_by_account
from annotate.workspace.rounds import Project, Round, all_rounds, projects_of
from schemas.errors import InputError

_SHEETS, _DOWNLOADS = "feedback", "corpora"


@contextmanager
def server_for(workspace: Workspace, skip: bool) -> Iterator[Server | None]:
    """Connect to the Label Studio that holds the study's tasks, starting tomkit's own if need be.

    The block gets None if `skip` is set or no task was ever sent.
    """
    if skip or not sent_projects(workspace):
        yield None
        return
    folder = workspace.folder
    with ExitStack() as stack:
        if not os.environ.get("LABEL_STUDIO_URL") and read_login(folder) and not is_running(folder):
            start_studio(workspace=folder)
            stack.callback(stop_studio, workspace=folder)
        try:
            server = stack.enter_context(connect(folder))
        except InputError as error:
            raise InputError(
                f"{error} Nothing was erased yet. If that server is gone, add --skip-server."
            ) from None
        yield server


def sent_projects(workspace: Workspace) -> list[tuple[Round, Project]]:
    everyone = ((r, p) for r in all_rounds(workspace) for p in projects_of(workspace, r.id))
    return [(round_, project) for round_, project in everyone if project.server]


def elsewhere(workspace: Workspace, server: Server | None) -> list[str]:
    """Return a warning for each server, other than `server`, that still holds the study's tasks."""
    missed = {
        project.server
        for round_, project in sent_projects(workspace)
        if server is None
        or (project.server != server.url and not server.find_project(round_, project))
    }
    return [f"The tasks that were sent to {url}." for url in sorted(map(str, missed))]


def files_to_delete(workspace: Workspace, corpora: Collection[str], exams: bool) -> list[Path]:
    """Return the files that an erasure deletes: these corpora's downloads, and any exam feedback.

    `annotate fetch` and `qc grade` can make them again.
    """
    sheets = sorted((workspace.folder / _SHEETS).glob("*")) if exams else []
    hashes = source_hashes(workspace, corpora)
    downloads = sorted(filter(Path.is_file, (workspace.folder / _DOWNLOADS).rglob("*")))
    return [*filter(Path.is_file, sheets), *(one for one in downloads if checksum(one) in hashes)]


def beyond_reach(workspace: Workspace, deleted: Collection[Path]) -> list[str]:
    """Return lines that tell the user where copies of the erased text may remain."""
    lines = ["Your own input files, backups, earlier exports and reports, and copies on the Hub."]
    if spending_by_account(workspace):
        lines.append("What model providers keep of the requests that they were sent.")
    if waiting := batches_out(workspace):
        lines.append(
            f"Batch files at the provider, until they are collected: {', '.join(waiting)}."
        )
    ours = (DATABASE, REPLY_CACHE, BATCHES, FOLDER, _SHEETS, ".")
    others = [
        str(path.relative_to(workspace.folder))
        for top in sorted(workspace.folder.iterdir())
        if not top.name.startswith(ours) and top.suffix not in (".lock", ".pid")
        for path in (sorted(top.iterdir()) if top.name == _DOWNLOADS else [top])
        if path not in deleted
    ]
    if others:
        lines.append(f"Other files in {workspace.folder}: {', '.join(others[:10])}.")
    return lines


def named_after(workspace: Workspace, person: str) -> list[str]:
    """Return a warning for each corpus or round whose name contains this person's name.

    Those names cannot be changed, since ids, releases and the server's projects rest on them.
    """
    names = {
        "corpus": corpus_names(workspace),
        "round": sorted({round_.name for round_ in all_rounds(workspace)}),
    }
    masker = NameMasker({person: ""})
    return [
        f"The name of the {kind} {name}, which exports replace by a code."
        for kind, some in names.items()
        for name in filter(masker.finds, some)
    ]
