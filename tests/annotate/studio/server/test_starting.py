"""Installing, starting, upgrading and restoring the workspace's own server."""

import platform
import socket
import sqlite3
import stat
import subprocess
from contextlib import closing

import httpx
import pytest

from annotate.backups.commands import backup, restore
from annotate.studio.connection import connect
from annotate.studio.push import push
from annotate.studio.server import environment
from annotate.studio.server.environment import DATABASE, ensure_installed, seed_database, variables
from annotate.studio.server.guard.names import LEAD
from annotate.studio.server.process import (
    FOLDER,
    Login,
    read_login,
    save_login,
    start_studio,
    stop_studio,
)
from schemas.errors import InputError
from tests.annotate.studio.planned import add_dialogues
from tests.annotate.studio.server.desks import ANSWER, Desk, add_project, next_task, refused
from tests.studio_fixtures import PASSWORD, LiveStudio, stock_server


def test_the_own_server_is_private_and_started_once(studio_server):
    started = start_studio(workspace=studio_server.workspace)
    assert (started.url, started.changed) == (studio_server.url, False)
    assert stat.S_IMODE(started.login_file.stat().st_mode) == 0o600
    with httpx.Client(base_url=studio_server.url, trust_env=False, timeout=60) as stranger:
        assert refused(stranger.get("/user/signup/"))
        assert refused(stranger.get("/user/signup/?token=guess"))
        # The same rule answers for /heidi-tips/, which would go online if the rule were broken.
        assert stranger.get("/api/heidi-tips/").json() == {}
    assert studio_server.token not in started.login_file.with_name("server.log").read_text()


def test_without_a_server_the_remedy_is_named(tmp_path):
    add_dialogues(folder := tmp_path / "workspace", "persuasion", [1])
    with pytest.raises(InputError, match="annotate studio start"):
        push("correction", "ana@example.org", workspace=folder, skip_exam=True)
    assert stop_studio(workspace=folder).changed is False


def test_a_wrong_token_is_named_and_not_repeated(studio, tmp_path, monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "0" * 40)
    with pytest.raises(InputError, match="refused the token") as error, connect(tmp_path):
        pass
    assert "0" * 40 not in str(error.value)


def test_a_busy_port_is_refused(studio_server, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="--port"):
        start_studio(workspace=tmp_path, port=taken.getsockname()[1])


def test_the_server_is_not_installed_among_other_files(tmp_path, monkeypatch):
    (tmp_path / "thesis.txt").touch()
    monkeypatch.setenv("TOMKIT_STUDIO_ENV", str(tmp_path))
    with pytest.raises(InputError, match="holds other files"):
        ensure_installed(print)


def test_python_3_14_gives_label_studio_an_older_one_or_names_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr(environment, "_TOO_NEW", (3, 0))  # As if this Python were too new.
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    monkeypatch.setenv("TOMKIT_STUDIO_ENV", str(tmp_path / "server"))
    monkeypatch.setattr(environment, "_install", lambda *arguments: True)
    monkeypatch.setattr(environment, "_SUITABLE", "==3.99")
    with pytest.raises(InputError, match="TOMKIT_STUDIO_ENV"):
        ensure_installed(print)
    monkeypatch.setattr(environment, "_SUITABLE", f"=={platform.python_version()}")
    program = ensure_installed(print)
    assert "uv = " in (tmp_path / "server" / "pyvenv.cfg").read_text()
    with pytest.raises(InputError, match="cannot run on the Python in"):
        environment.server_python(program, print)


def test_a_port_that_can_be_bound_beside_another_program_is_refused(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(
            socket, "create_server", lambda address: socket.socket()
        )  # As on macOS.
        with pytest.raises(InputError, match="another program answers there"):
            start_studio(workspace=tmp_path, port=taken.getsockname()[1])


def test_a_new_server_begins_with_no_account_and_no_secret(tmp_path):
    seed_database(ensure_installed(print), tmp_path, print)
    with closing(sqlite3.connect(tmp_path / DATABASE)) as db:
        for table in ("htx_user", "organization", "authtoken_token", "django_session"):
            assert db.execute(f"SELECT * FROM {table}").fetchall() == []


def test_an_untested_label_studio_is_refused(studio_server, tmp_path):
    (record := tmp_path / "label_studio-1.99.0.dist-info").mkdir()
    (record / "METADATA").write_text("Name: label-studio\nVersion: 1.99.0\n")
    python = ensure_installed(print).with_name("python")
    found = {"PYTHONPATH": f"{tmp_path}:{studio_server.workspace / FOLDER}"}
    command = [python, "-c", "import tomkit_guard.settings"]
    done = subprocess.run(command, env=variables(tmp_path) | found, capture_output=True, text=True)
    assert done.returncode == 1
    assert "only on Label Studio 1.23.2, and this is 1.99.0" in done.stderr


def test_an_older_study_is_confined_and_comes_back_from_a_backup_with_its_links(tmp_path):
    here, there = tmp_path / "here", tmp_path / "there"
    with stock_server(here / FOLDER) as old:
        ana, ben = (Desk.of(old, e, old.sign_up(e)) for e in ("ana@example.org", "ben@example.org"))
        her_token = ana.session.get("/api/current-user/token").json()["token"]
        invitation = old.lead.get("/api/invite").json()["token"]
        assert ana.session.get(f"/api/tasks/{ben.ids['task']}").is_success
    port = int(old.url.rpartition(":")[2])
    save_login(Login(LEAD, PASSWORD, old.token, port=port), here)

    try:
        start_studio(workspace=here)
        assert next_task(ana.session, ana.ids["project"]) == ana.tasks[1]
        assert refused(ana.session.get(f"/api/tasks/{ben.ids['task']}"))
        for header in ({"Authorization": f"Token {her_token}"}, {"X-Api-Key": her_token}):
            assert refused(ana.session.get("/api/projects/", headers=header))
        assert refused(ana.session.get(f"/user/signup/?token={invitation}"))
        project, (first, second) = add_project(old, "cai", "ab")
        link = old.link("cai")
        old.enter(link).post(f"/api/tasks/{first}/annotations", json={"result": ANSWER})
        secrets = [link[-32:], old.token, her_token, PASSWORD]
        secrets += [
            old.lead.get("/api/invite").json()["token"],
            old.lead.post("/api/token/").json()["token"],
        ]
        secrets.append((here / FOLDER / ".env").read_text().strip().partition("=")[2])
        made = backup(tmp_path / "backup", workspace=here, server=True)
    finally:
        stop_studio(workspace=here)
    kept = b"".join(file.read_bytes() for file in made.path.rglob("*") if file.is_file())
    assert [secret for secret in secrets if secret.encode() in kept] == []

    restore(made.path, workspace=there)
    try:
        start_studio(workspace=there)
        new = LiveStudio(old.url, read_login(there).token, there)
        assert next_task(new.enter(link), project) == second
        assert next_task(new.sign_up(ana.name), ana.ids["project"]) == ana.tasks[1]
        assert len(new.tasks(project)) == 2
        assert refused(old.lead.get("/api/projects/"))
    finally:
        stop_studio(workspace=there)
