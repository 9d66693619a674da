"""Pushing and pulling against a real Label Studio."""

import json
import os
import signal
import socket
import stat
import subprocess
import sys

import httpx
import pytest

from annotate.studio.pulling.pull import pull
from annotate.studio.pushing import push
from annotate.studio.rounds import close_round, reassign
from annotate.studio.server.client import Server
from annotate.studio.server.environment import ensure_installed
from annotate.studio.server.process import start_studio, stop_studio
from annotate.workspace.database import open_workspace
from schemas.errors import InputError
from tests.annotate.studio.study import ANA, BEN, add_dialogues, dump, labels, tasks

KILLED_IN_MID_IMPORT = """
import os, signal, sys, httpx
from annotate.studio.pushing import push

def die(event, info):
    if event == "http11.receive_response_headers.started":
        os.kill(os.getpid(), signal.SIGKILL)

def send(self, request, *, _send=httpx.Client.send, **options):
    if request.url.path.endswith("/import"):
        request.extensions["trace"] = die
    return _send(self, request, **options)

httpx.Client.send = send
push("correction", sys.argv[2], workspace=sys.argv[1], skip_exam=True)
"""


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "workspace"


def send(folder, annotators=ANA, **options):
    return push("correction", annotators, workspace=folder, skip_exam=True, **options)


def keys(studio, project):
    return [task["data"]["key"] for task in studio.tasks(project.id)]


def accept(studio, email, task, **more):
    return studio.annotate(email, task["id"], task["predictions"][0]["result"], **more)


def annotate(*arguments):
    command = [sys.executable, "-c", "from annotate.cli import main; main()", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_commands_push_and_pull(studio, folder):
    add_dialogues(folder, "persuasion", [2])
    command = ["push", "correction", "--annotators", f"{ANA},{BEN}", "--overlap", 2, "-w", folder]
    refused = annotate(*command)
    assert (refused.returncode, "--skip-exam" in refused.stderr) == (2, True)
    pushed = json.loads(annotate(*command, "--skip-exam", "--json").stdout)
    assert (pushed["created"], pushed["existing"]) == (4, 0)
    assert [project["annotator"] for project in pushed["projects"]] == [ANA, BEN]
    accept(studio, ANA, studio.tasks(pushed["projects"][0]["id"])[0])
    assert "Pulled 1 new" in annotate("pull", "-w", folder).stdout
    assert "1 of 4 tasks done" in annotate("round", "-w", folder).stdout


def test_edits_skips_drafts_and_other_accounts(studio, folder, tmp_path):
    (name,) = add_dialogues(folder, "persuasion", [4])
    (project,) = send(folder).projects
    first, second, third, fourth = studio.tasks(project.id)
    own = accept(studio, ANA, first)
    accept(studio, ANA, second, was_cancelled=True)
    drafted = {"result": third["predictions"][0]["result"]}
    studio.account(ANA).post(f"/api/tasks/{third['id']}/drafts", json=drafted).raise_for_status()
    accept(studio, BEN, fourth)
    pulled = pull(workspace=folder)
    assert (pulled.new, pulled.updated, pulled.skipped, pulled.invalid) == (1, 0, 1, 1)

    def set_desire(email, level):
        (item,) = (item for item in own["result"] if item["from_name"] == "desire")
        item["value"] = {"choices": [level]}
        studio.account(email).patch(
            f"/api/annotations/{own['id']}/", json={"result": own["result"]}
        )
        return pull(workspace=folder)

    assert set_desire(ANA, "0").updated == 1
    assert f"changed by {BEN}" in set_desire(BEN, "1").problems[0].reason
    assert {n: x.values["desire"] for n, x in labels(folder, name, ANA).items()} == {1: 0}

    before, file = dump(folder), tmp_path / "export.json"
    file.write_bytes(studio.lead.get(f"/api/projects/{project.id}/export?exportType=JSON").content)
    pull([file], workspace=folder)
    pull(workspace=folder)
    assert dump(folder) == before


def test_a_deleted_project_loses_nothing_and_the_rest_can_be_sent_again(studio, folder):
    (name,) = add_dialogues(folder, "persuasion", [3])
    (project,) = send(folder).projects
    accept(studio, ANA, studio.tasks(project.id)[0])
    pull(workspace=folder)
    studio.lead.delete(f"/api/projects/{project.id}/").raise_for_status()
    assert "push the round again" in pull(workspace=folder).warnings[0].reason
    assert list(labels(folder, name, ANA)) == [1]
    (again,) = send(folder).projects
    assert keys(studio, again) == [task.key for _, task in tasks(folder, ANA)[1:]]


def test_pushing_after_a_kill_in_mid_import_makes_no_duplicate(studio, folder):
    add_dialogues(folder, "persuasion", [5] * 40)
    command = [sys.executable, "-c", KILLED_IN_MID_IMPORT, folder, ANA]
    assert subprocess.run(command, check=False).returncode == -signal.SIGKILL
    pushed = send(folder)
    assert pushed.created + pushed.existing == 200
    assert keys(studio, pushed.projects[0]) == [task.key for _, task in tasks(folder, ANA)]
    assert (send(folder).created, send(folder).projects[0].id) == (0, pushed.projects[0].id)


@pytest.mark.parametrize("step", ["create_project", "import_tasks"])
def test_pushing_after_a_timeout_makes_no_duplicate(studio, folder, monkeypatch, step):
    add_dialogues(folder, "persuasion", [2])
    real, made = getattr(Server, step), []

    def answer_too_late(*arguments):
        made.append(real(*arguments))
        if step == "import_tasks":
            real(*arguments)  # As if a proxy had sent it twice.
        raise httpx.ReadTimeout("timed out")

    with monkeypatch.context() as patch:
        patch.setattr(Server, step, answer_too_late)
        with pytest.raises(InputError, match="run the command again"):
            send(folder)
    (project,) = send(folder).projects
    assert made[0] in (None, project.id)
    assert keys(studio, project) == [task.key for _, task in tasks(folder, ANA)]


def test_handing_on_and_closing_take_tasks_off_the_server(studio, folder):
    add_dialogues(folder, "persuasion", [2, 2])
    hers, his = send(folder, [ANA, BEN], overlap=1).projects
    accept(studio, ANA, studio.tasks(hers.id)[0])
    handed = reassign("correction", leaver=ANA, workspace=folder)
    assert (handed.pulled.new, handed.created) == (1, 2)
    assert (len(keys(studio, hers)), len(keys(studio, his))) == (1, 4)
    accept(studio, BEN, studio.tasks(his.id)[0])
    closed = close_round("correction", workspace=folder)
    assert (closed.pulled.new, closed.withdrawn, len(keys(studio, his))) == (1, 3, 1)


def test_the_exam_answers_never_reach_the_server(studio, folder):
    add_dialogues(folder, "persuasion", [1])
    (project,) = push("exam", ANA, workspace=folder).projects
    held = studio.tasks(project.id)
    text = json.dumps([held, studio.lead.get(f"/api/projects/{project.id}/").json()])
    assert len(held) == 25
    assert not any(task["predictions"] or task["meta"] for task in held)
    assert not any(task.secret["why"] in text for _, task in tasks(folder, ANA, "exam"))


def test_a_personal_token_works_and_a_wrong_one_is_named(studio, folder, monkeypatch):
    add_dialogues(folder, "persuasion", [1])
    account = studio.account(f"lead-{os.getpid()}@example.org")
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", account.post("/api/token/").json()["token"])
    (project,) = send(folder, "newcomer@example.org").projects
    assert (project.created, "/user/signup/?token=" in project.invitation) == (1, True)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "0" * 40)
    with pytest.raises(InputError, match="refused the token") as error:
        send(folder)
    assert "0" * 40 not in str(error.value)


def test_the_own_server_is_private_and_started_once(studio_server):
    started = start_studio(workspace=studio_server.workspace)
    assert (started.url, started.changed) == (studio_server.url, False)
    assert stat.S_IMODE(started.login_file.stat().st_mode) == 0o600
    assert push("exam", ANA, workspace=studio_server.workspace, scheme="support").projects
    with httpx.Client(base_url=studio_server.url, trust_env=False, timeout=60) as stranger:
        stranger.get("/user/signup/")
        form = {"email": "x@example.org", "password": "long-enough-1"}
        form["csrfmiddlewaretoken"] = stranger.cookies["csrftoken"]
        assert stranger.post("/user/signup/", data=form).status_code == 403
        assert stranger.get("/heidi-tips/").json() == {}
    assert studio_server.token not in started.login_file.with_name("server.log").read_text()


def test_without_a_server_the_remedy_is_named(folder):
    add_dialogues(folder, "persuasion", [1])
    with pytest.raises(InputError, match="annotate studio start"):
        send(folder)
    assert stop_studio(workspace=folder).changed is False


def test_a_busy_port_is_refused(studio_server, folder):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="--port"):
        start_studio(workspace=folder, port=taken.getsockname()[1])


def test_the_server_is_not_installed_among_other_files(tmp_path, monkeypatch):
    (tmp_path / "env").mkdir()
    (tmp_path / "env" / "thesis.txt").touch()
    monkeypatch.setenv("TOMKIT_STUDIO_ENV", str(tmp_path / "env"))
    with pytest.raises(InputError, match="holds other files"):
        ensure_installed(print)


def test_a_round_is_not_closed_from_a_server_that_does_not_hold_it(studio, folder):
    add_dialogues(folder, "persuasion", [3])
    (project,) = send(folder).projects
    studio.lead.delete(f"/api/projects/{project.id}/").raise_for_status()
    with open_workspace(folder) as workspace:
        workspace.db.execute("UPDATE projects SET server = 'http://127.0.0.1:1'")
    with pytest.raises(InputError, match="Point LABEL_STUDIO_URL there"):
        close_round("correction", workspace=folder)
    send(folder)
    assert close_round("correction", workspace=folder).withdrawn == 3
