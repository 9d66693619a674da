"""The lead's home page, replies and rulings, closed rounds, and what keeps the server quick."""

import re
import sqlite3
from contextlib import closing

import httpx
import pytest

import annotate
from annotate.studio.connection import connect
from annotate.studio.server.environment import DATABASE
from annotate.studio.server.process import FOLDER, read_login
from annotate.workspace.database import open_workspace
from annotate.workspace.discussion import all_rulings
from tests.annotate.studio.planned import add_dialogues
from tests.annotate.studio.server.desks import ANSWER, add_project, new_name, next_task, refused
from tests.annotate.studio.server.test_people import send

QUESTION = "Is <b>this</b> sarcasm?"


@pytest.fixture
def folder(tmp_path):
    add_dialogues(tmp_path / "workspace", "support", [3, 3])
    return tmp_path / "workspace"


@pytest.fixture(scope="module")
def lead(studio_server):
    """The lead's browser session."""
    login = read_login(studio_server.workspace)
    with httpx.Client(base_url=studio_server.url, trust_env=False, timeout=60) as session:
        session.get("/")
        form = {"email": login.email, "password": login.password}
        session.post(
            "/user/login/", data=form | {"csrfmiddlewaretoken": session.cookies["csrftoken"]}
        )
        yield session


def result(task, **entries):
    """The task's draft, with a `comment`, `flags` or an `opt_out`."""
    drafted = [item for item in task["predictions"][0]["result"] if item["from_name"] != "comment"]
    return drafted + [
        {"from_name": name, "value": {"text" if name == "comment" else "choices": [entry]}}
        for name, entry in entries.items()
    ]


def submit(session, task, **entries):
    body = {"result": result(task, **entries)}
    return session.post(f"/api/tasks/{task['id']}/annotations", json=body).raise_for_status().json()


def remark_on(lead, task):
    """The HTML of the remark on a task, and the hidden fields of its form."""
    remarks = re.findall("<article.*?</article>", lead.get("/").text, re.DOTALL)
    (html,) = [one for one in remarks if f'name="task" value="{task["id"]}"' in one]
    return html, dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', html))


def notes(session, project):
    return session.get(f"/tomkit/notes?project={project.id}").raise_for_status().json()


def reminded(folder):
    return [
        one.command or one.text for one in annotate.workspace_status(workspace=folder).reminders
    ]


def test_the_lead_is_told_of_work_that_was_saved_and_not_submitted(studio, lead, folder):
    name = new_name("ana")
    (hers,) = send(folder, name).projects
    begun, tried, *_ = studio.tasks(hers.id)
    for session, task in ((studio.enter(hers.invitation), begun), (studio.lead, tried)):
        draft = {"result": result(task)}
        session.post(f"/api/tasks/{task['id']}/drafts", json=draft).raise_for_status()
    (row,) = re.findall(f"{name}</th>.*?</tr>", lead.get("/").text, re.DOTALL)
    assert "with unsubmitted work on 1<" in row
    (notice,) = annotate.close_round("correction", workspace=folder).pulled.unsubmitted
    assert notice.record == f"{name}, correction"
    assert notice.reason == "work on 1 task is saved, but was not submitted"


def test_a_question_waits_until_the_lead_replies_to_its_author_alone(studio, lead, folder):
    hers, his = send(folder, new_name("ana"), new_name("ben")).projects
    ana, ben = studio.enter(hers.invitation), studio.enter(his.invitation)
    asked, flagged = studio.tasks(hers.id)
    answer = submit(ana, asked, comment=QUESTION)
    submit(ana, flagged, flags="ambiguous")
    assert annotate.pull(workspace=folder).new == 2
    assert "waiting for your reply to 1 question." in reminded(folder)[0]
    assert "<mark>ambiguous</mark>" in remark_on(lead, flagged)[0]
    html, form = remark_on(lead, asked)
    assert "Is &lt;b&gt;this&lt;/b&gt; sarcasm?" in html
    assert "Turn 2" in html
    assert "seeker: " in html

    reply = form | {"action": "reply", "text": "No."}
    assert refused(ana.post("/tomkit/lead", data=reply))
    assert refused(lead.post("/tomkit/lead", data=reply, headers={"Origin": "null"}))
    assert lead.post("/tomkit/lead", data=reply).status_code == 302
    assert notes(ana, hers)["replies"] == [{"task": asked["id"], "text": "No."}]
    assert notes(ben, his)["replies"] == []
    assert refused(ben.get(f"/tomkit/notes?project={hers.id}"))
    annotate.pull(workspace=folder)
    assert reminded(folder) == []

    ana.patch(f"/api/annotations/{answer['id']}", json={"result": result(asked, comment="Why?")})
    annotate.pull(workspace=folder)
    assert len(reminded(folder)) == 1
    assert lead.post("/tomkit/lead", data=reply).status_code == 403  # It answers older words.
    lead.post("/tomkit/lead", data=remark_on(lead, asked)[1] | {"action": "read"})
    annotate.pull(workspace=folder)
    assert reminded(folder) == []


def test_a_ruling_reaches_the_study_and_its_workspace_and_no_other(studio, lead, folder, tmp_path):
    add_dialogues(tmp_path / "other", "support", [2])
    (other,) = send(tmp_path / "other", new_name("cai")).projects
    (hers,) = send(folder, new_name("ana"), limit=1).projects
    with connect(folder) as server:
        about = f"{server.study()}/support/intent"
    assert f'value="{about}"' in lead.get("/").text
    lead.post("/tomkit/lead", data={"action": "rule", "about": about, "text": "Name one aim."})
    (his,) = send(folder, new_name("ben"), round_name="later").projects
    ben, wanted = studio.enter(his.invitation), [{"field": "intent", "text": "Name one aim."}]
    assert notes(ben, his)["rulings"] == wanted
    assert "Name one aim." in studio.enter(hers.invitation).get("/").text
    assert notes(studio.enter(other.invitation), other)["rulings"] == []

    annotate.pull(workspace=folder)
    with closing(sqlite3.connect(studio.workspace / FOLDER / DATABASE, timeout=60)) as db, db:
        db.execute("DELETE FROM tomkit_ruling")  # As on a server that was set up afresh.
    annotate.pull(workspace=folder)
    assert notes(ben, his)["rulings"] == wanted
    with open_workspace(folder) as opened:
        (ruling,) = all_rulings(opened)
    lead.post("/tomkit/lead", data={"action": "withdraw", "ruling": ruling["id"]})
    annotate.pull(workspace=folder)
    assert notes(ben, his)["rulings"] == []


def test_a_redaction_reaches_remarks_and_replies(studio, lead, folder):
    (hers,) = send(folder, new_name("ana")).projects
    task, address = studio.tasks(hers.id)[0], f"{new_name('kim')}@mailbox.org"
    submit(studio.enter(hers.invitation), task, comment=f"Is {address} real?")
    annotate.pull(workspace=folder)
    reply = {"action": "reply", "text": f"Yes, {address} is."}
    lead.post("/tomkit/lead", data=remark_on(lead, task)[1] | reply)
    annotate.pull(workspace=folder)
    assert remark_on(lead, task)[0].count(address) == 2
    annotate.redact(workspace=folder, yes=True)
    assert address not in remark_on(lead, task)[0]
    annotate.pull(workspace=folder)
    assert address not in remark_on(lead, task)[0]
    assert reminded(folder) == []


def test_a_revoked_persons_work_is_handed_to_those_who_can_enter(studio, lead, folder):
    ana, ben, cai = new_name("ana"), new_name("ben"), new_name("cai")
    add_dialogues(folder, "persuasion", [2, 2, 2])
    send(folder, ana, ben, cai, scheme="persuasion")
    for name in (ana, ben):
        annotate.revoke_link(name, workspace=folder)
    assert re.search(f"{ana}</th>\\s*<td><mark>revoked", lead.get("/").text)
    for name in (ana, ben):
        status = annotate.workspace_status(workspace=folder)
        assert status.next == f"annotate round reassign correction --from {name}"
        handed = annotate.reassign("correction", leaver=name, workspace=folder)
        assert [(one.annotator, one.created) for one in handed.projects] == [(cai, 1)]
    assert reminded(folder) == []


def test_a_closed_round_refuses_saves(studio, folder):
    (project,) = send(folder, new_name("ana"), limit=1).projects
    ana, task = studio.enter(project.invitation), studio.tasks(project.id)[0]
    answer = submit(ana, task)
    assert annotate.close_round("correction", workspace=folder).pulled.new == 1
    edit = {"result": result(task, comment="Too late")}
    for reply in (
        ana.patch(f"/api/annotations/{answer['id']}", json=edit),
        ana.post(f"/api/tasks/{task['id']}/annotations", json=edit),
        ana.post(f"/api/tasks/{task['id']}/annotations/{answer['id']}/drafts", json=edit),
    ):
        assert reply.status_code == 409
        assert "round is closed" in reply.json()["detail"]
    assert "Too late" not in ana.get(f"/api/tasks/{task['id']}").raise_for_status().text
    assert "1 of 1, closed" in ana.get("/").text


def test_a_task_that_the_lead_tried_stays_the_annotators(studio):
    project, (first, second) = add_project(studio, ana := new_name("ana"), "ab")
    session, tried = studio.account(ana), [ANSWER[0] | {"id": "by-the-lead"}]
    studio.lead.post(f"/api/tasks/{first}/annotations/", json={"result": tried}).raise_for_status()
    shown = session.post(f"/api/dm/actions?id=next_task&project={project}", json={})
    assert shown.json()["id"] == first
    assert "by-the-lead" not in shown.text
    studio.annotate(ana, first, ANSWER)
    assert next_task(session, project) == second


def test_on_anothers_server_a_pull_frees_the_task_that_the_lead_tried(plain_studio, folder):
    (project,) = send(folder, ana := f"{new_name('ana')}@example.org").projects
    session, task = plain_studio.account(ana), plain_studio.tasks(project.id)[0]
    plain_studio.lead.post(f"/api/tasks/{task['id']}/annotations/", json={"result": result(task)})
    annotate.pull(workspace=folder)
    assert next_task(session, project.id) == task["id"]


def test_a_pull_reads_the_answers_without_the_lock_that_saves_need(studio, folder):
    (project,) = send(folder, new_name("ana")).projects
    answer = submit(studio.enter(project.invitation), studio.tasks(project.id)[0])
    with connect(folder) as server:
        assert server.has_home_page
        with closing(sqlite3.connect(studio.workspace / FOLDER / DATABASE, timeout=60)) as db:
            db.execute("BEGIN IMMEDIATE")
            (task,) = server.export(project.id)
    (pulled,) = task["annotations"]
    assert pulled["result"] == answer["result"]
    assert pulled["updated_at"] == answer["updated_at"].replace("Z", "+00:00")


def test_static_files_are_compressed_and_kept_by_the_browser(studio, lead):
    script = lead.get("/react-app/runtime.js")
    assert script.headers["Server"] == "waitress"
    assert script.headers["Content-Encoding"] == "gzip"
    assert script.headers["Cache-Control"] == "public, max-age=604800"
    assert "Cookie" not in script.headers["Vary"]
    assert "Set-Cookie" not in script.headers
    assert "webpack" in script.text
    assert lead.get("/static/missing.js").status_code == 404
    assert read_login(studio.workspace).cookie in lead.cookies
    assert "sessionid" not in lead.cookies
