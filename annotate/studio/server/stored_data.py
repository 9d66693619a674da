"""The server's own data in a backup and in an erasure. A copy holds none of its secrets."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from annotate.studio.client import Server
from annotate.studio.server.environment import DATABASE
from annotate.studio.server.guard.names import ROSTER
from annotate.studio.server.process import FOLDER, read_login, save_login
from annotate.workspace.database import Workspace
from annotate.workspace.rounds import all_rounds, projects_of
from schemas.errors import Notice

_SESSIONS_AND_TOKENS = (
    "authtoken_token",
    "django_session",
    "token_blacklist_blacklistedtoken",
    "token_blacklist_outstandingtoken",
)
_SECRET_COLUMNS = {
    "organization": "token",
    "project": "token task_data_password",
    "io_storages_azureblobstoragemixin": "account_key",
    "io_storages_gcsstoragemixin": "google_application_credentials",
    "io_storages_redisstoragemixin": "password",
    "io_storages_s3importstorage": "aws_access_key_id aws_secret_access_key aws_session_token",
    "io_storages_s3exportstorage": "aws_access_key_id aws_secret_access_key aws_session_token",
    "ml_mlbackend": "basic_auth_pass",
    "ml_model_providers_modelproviderconnection": (
        "api_key auth_token google_application_credentials"
    ),
}


def copy_without_secrets(source: Path, target: Path, lead: str) -> None:
    """Copy Label Studio's database, even while in use, and wipe its tokens and keys in the copy.

    Annotators' passwords stay, as hashes. `lead` is the address whose password goes too.
    """
    with (
        closing(sqlite3.connect(source, timeout=120)) as original,
        closing(sqlite3.connect(target, isolation_level=None)) as copy,
    ):
        original.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")
        for table in _SESSIONS_AND_TOKENS:
            copy.execute(f"DELETE FROM {table}")
        for table, columns in _SECRET_COLUMNS.items():
            copy.execute(f"UPDATE {table} SET {', '.join(f'{c} = NULL' for c in columns.split())}")
        copy.execute("UPDATE webhook SET headers = '{}'")
        copy.execute("UPDATE htx_user SET password = '!' WHERE email = ?", [lead])
        copy.execute("VACUUM")


def copy_server_data(workspace: str | Path, target: str | Path) -> list[str]:
    """Copy the data of the workspace's own server, running or not, into the workspace `target`.

    It serves for a backup and for restoring one. The copy has the server's address and the
    hashes of the links, and no secret: its first start makes the lead a new password and token.
    Gives the files' paths within `target`, which are none if there has been no server.
    """
    source, folder = Path(workspace) / FOLDER, Path(target) / FOLDER
    login = read_login(workspace)
    if login is None or not (source / DATABASE).exists():
        return []
    folder.mkdir(mode=0o700, parents=True)
    copy_without_secrets(source / DATABASE, folder / DATABASE, login.email)
    if (source / ROSTER).exists():
        shutil.copyfile(source / ROSTER, folder / ROSTER)
    save_login(replace(login, password="", token="", pid=None), target)
    return sorted(f"{FOLDER}/{file.name}" for file in folder.iterdir())


def forget_person(workspace: Workspace, server: Server, annotator: str) -> list[Notice]:
    """Delete an annotator's projects, account, link and consent on the server.

    Call it while the workspace still has their projects. Running it again does no harm.

    It returns a notice for anything that had to stay there.
    """
    for round_ in all_rounds(workspace):
        for project in projects_of(workspace, round_.id):
            if project.name == annotator and (remote_id := server.find_project(round_, project)):
                server.delete_project(remote_id)
    if server.roster is None:
        reason = f"ask whoever runs {server.url} to delete their account"
        return [Notice(annotator, reason)] if server.account_of(annotator) else []
    if server.ask_guard("forget", annotator=annotator)["projects"]:
        reason = f"their account stays on {server.url}, where they have another study's projects"
        return [Notice(annotator, reason)]
    return []


def purge_server(server: Server) -> list[Notice]:
    """Wipe deleted data from the server's files and log, and return a notice if some may remain."""
    if server.roster is None:
        reason = "what was deleted may linger in its database, logs and backups; ask its owner"
    elif not server.ask_guard("purge")["complete"]:
        reason = "it was too busy to clear what was deleted out of its files; run this again"
    else:
        return []
    return [Notice(server.url, reason)]
