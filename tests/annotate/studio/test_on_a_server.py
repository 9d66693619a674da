"""Pushing and pulling against a real Label Studio."""

import json
import signal
import subprocess
import sys

import httpx
import pytest

from annotate.studio.client import Server
from annotate.studio.pull import pull
from annotate.studio.push import push
from annotate.studio.round_commands import close_round, reassign
from annotate.studio.screens.results import to_result
from annotate.workspace.database import open_workspace
from schemas.errors import InputError
from tests.annotate.studio.planned import add_dialogues, labels, tasks
from tests.samples import dump
from tests.study import ANA, BEN

KILLED_IN_MID_IMPORT = """
import os, signal, sys, httpx
from annotate.studio.push import push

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
    add_dialogues(folder, "support", [3])
    command = ["push", "correction", "--annotators", f"{ANA},{BEN}", "--overlap", 2, "-w", folder]
    refused = annotate(*command)
    assert (refused.returncode, "--skip-exam" in refused.stderr) == (2, True)
    pushed = json.loads(annotate(*command, "--skip-exam", "--json").stdout)
    assert (pushed["created"], pushed["existing"]) == (4, 0)
    assert [project["annotator"] for project in pushed["projects"]] == [ANA, BEN]
    accept(studio, ANA, studio.tasks(pushed["projects"][0]["id"])[0])
    assert "Pulled 1 new" in annotate("pull", "-w", folder).stdout
    assert "1 of 4 tasks done" in annotate("round", "-w", folder).stdout


def test_edits_skips_drafts_and_other_accounts(plain_studio, folder, tmp_path):
    studio = plain_studio
    (name,) = add_dialogues(folder, "support", [5])
    (project,) = send(folder).projects
    first, second, third, fourth = studio.tasks(project.id)
    own = accept(studio, ANA, first)
    accept(studio, ANA, second, was_cancelled=True)
    drafted = {"result": third["predictions"][0]["result"]}
    studio.account(ANA).post(f"/api/tasks/{third['id']}/drafts", json=drafted).raise_for_status()
    accept(studio, BEN, fourth)
    pulled = pull(workspace=folder)
    assert (pulled.new, pulled.updated, pulled.skipped, pulled.invalid) == (1, 0, 1, 1)

    def set_fear(email, level):
        (item,) = (item for item in own["result"] if item["from_name"] == "emotion_fear")
        item["value"] = {"choices": [level]}
        studio.account(email).patch(
            f"/api/annotations/{own['id']}/", json={"result": own["result"]}
        )
        return pull(workspace=folder)

    assert set_fear(ANA, "2").updated == 1
    assert f"changed by {BEN}" in set_fear(BEN, "1").problems[0].reason
    assert {n: x.values["emotion"]["fear"] for n, x in labels(folder, name, ANA).items()} == {2: 2}

    before, file = dump(folder), tmp_path / "export.json"
    file.write_bytes(studio.lead.get(f"/api/projects/{project.id}/export?exportType=JSON").content)
    pull([file], workspace=folder)
    pull(workspace=folder)
    assert dump(folder) == before


def test_a_deleted_project_loses_nothing_and_the_rest_can_be_sent_again(studio, folder):
    (name,) = add_dialogues(folder, "support", [4])
    (project,) = send(folder).projects
    accept(studio, ANA, studio.tasks(project.id)[0])
    pull(workspace=folder)
    studio.lead.delete(f"/api/projects/{project.id}/").raise_for_status()
    assert "push the round again" in pull(workspace=folder).warnings[0].reason
    assert list(labels(folder, name, ANA)) == [2]
    (again,) = send(folder).projects
    assert keys(studio, again) == [task.key for _, task in tasks(folder, ANA)[1:]]


def test_pushing_after_a_kill_in_mid_import_makes_no_duplicate(studio, folder):
    add_dialogues(folder, "support", [6] * 40)
    command = [sys.executable, "-c", KILLED_IN_MID_IMPORT, folder, ANA]
    assert subprocess.run(command, check=False).returncode == -signal.SIGKILL
    pushed = send(folder)
    assert pushed.created + pushed.existing == 200
    assert keys(studio, pushed.projects[0]) == [task.key for _, task in tasks(folder, ANA)]
    assert (send(folder).created, send(folder).projects[0].id) == (0, pushed.projects[0].id)


@pytest.mark.parametrize("step", ["create_project", "import_tasks"])
def test_pushing_after_a_timeout_makes_no_duplicate(studio, folder, monkeypatch, step):
    add_dialogues(folder, "support", [3])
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
    add_dialogues(folder, "support", [3, 3])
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
    filled = [item["value"] for task in held for item in task["predictions"][0]["result"]]
    assert all(value == {"text": [""]} for value in filled)
    assert not any(task["meta"] for task in held)
    assert not any(task.question.why in text for _, task in tasks(folder, ANA, "exam"))


def test_a_round_is_not_closed_from_a_server_that_does_not_hold_it(studio, folder):
    add_dialogues(folder, "support", [4])
    (project,) = send(folder).projects
    studio.lead.delete(f"/api/projects/{project.id}/").raise_for_status()
    with open_workspace(folder) as workspace:
        workspace.db.execute("UPDATE projects SET server = 'http://127.0.0.1:1'")
    with pytest.raises(InputError, match="Point LABEL_STUDIO_URL there"):
        close_round("correction", workspace=folder)
    send(folder)
    assert close_round("correction", workspace=folder).withdrawn == 3


def test_an_opt_out_by_update_withdraws_the_dialogue_from_every_round(plain_studio, folder):
    name, _ = add_dialogues(folder, "support", [3, 2])
    (correcting,) = send(folder).projects
    (rating,) = push("rating", ANA, workspace=folder, skip_exam=True).projects
    groups = [{t["data"]["group"] for t in plain_studio.tasks(p.id)} for p in (correcting, rating)]
    assert (len(groups[0]), groups[0]) == (2, groups[1])
    own = accept(plain_studio, ANA, plain_studio.tasks(correcting.id)[0])
    pull(workspace=folder)
    assert list(labels(folder, name, ANA)) == [2]
    out = {"result": to_result(*tasks(folder, ANA)[0], None, opt_out=True)}
    plain_studio.account(ANA).patch(f"/api/annotations/{own['id']}/", json=out).raise_for_status()
    assert pull(workspace=folder).opted_out == 1
    assert labels(folder, name, ANA) == {}
    assert [len(keys(plain_studio, project)) for project in (correcting, rating)] == [2, 1]
