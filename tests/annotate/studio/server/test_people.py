"""Personal links, consent, the list of people, and forgetting one."""

import csv
import json
import re
import subprocess
import sys

import pytest

from annotate.studio.connection import connect
from annotate.studio.pull import pull
from annotate.studio.push import push
from annotate.studio.server.people import ask_consent, list_people, renew_link, revoke_link
from annotate.studio.server.process import FOLDER
from annotate.studio.server.stored_data import forget_person, purge_server
from annotate.workspace.database import open_workspace
from schemas.errors import InputError
from tests.annotate.studio.planned import add_dialogues
from tests.annotate.studio.server.desks import add_project, new_name, next_task, refused


@pytest.fixture
def folder(tmp_path):
    add_dialogues(tmp_path / "workspace", "support", [3, 3])
    return tmp_path / "workspace"


def send(folder, *names, **options):
    return push("correction", names, workspace=folder, skip_exam=True, overlap=1, **options)


def accept(studio, session, project, place, **more):
    task = studio.tasks(project.id)[place]
    body = {"result": task["predictions"][0]["result"], **more}
    return session.post(f"/api/tasks/{task['id']}/annotations", json=body).raise_for_status().json()


def files_with(text, *folders):
    files = (file for folder in folders for file in folder.rglob("*") if file.is_file())
    return [file.name for file in files if text.encode() in file.read_bytes()]


def annotate(*arguments):
    command = [sys.executable, "-c", "from annotate.cli import main; main()", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_one_link_for_the_study_until_it_is_renewed_or_revoked(studio, folder):
    ana = new_name("zoë")
    pushed = send(folder, ana, limit=1)
    (first,) = pushed.projects
    assert not any("confine" in notice.reason for notice in pushed.warnings)
    assert "also from inside a text box" in studio.lead.get(f"/api/projects/{first.id}/").text
    assert list_people(workspace=folder).people[0].link == "not opened"
    session = studio.enter(f"{first.invitation}).")
    (second,) = send(folder, ana, round_name="more").projects
    assert second.invitation is None
    assert re.findall(r">(\w+) \(support\)<", session.get("/").text) == ["correction", "more"]
    accept(studio, session, first, 0)
    assert pull(workspace=folder).new == 1

    renewed = renew_link(ana.upper(), workspace=folder).url
    assert refused(session.get(f"/api/projects/{first.id}"))
    assert refused(session.get(first.invitation))
    session = studio.enter(renewed)
    assert "1 of 2" in session.get("/").text

    revoke_link(ana, workspace=folder)
    assert refused(session.get(f"/api/projects/{first.id}"))
    assert refused(session.get(renewed))
    with pytest.raises(InputError, match=f"revoked.*annotate people link {ana}"):
        send(folder, ana)
    assert list_people(workspace=folder).people[0].link == "revoked"
    for link in (first.invitation, renewed):
        session.post(link)
        assert files_with(link[-32:], folder, studio.workspace) == []


def test_a_push_mends_a_description_that_the_lead_has_edited(studio, folder):
    (project,) = send(folder, ana := new_name("ana")).projects
    session, path = studio.enter(project.invitation), f"/api/projects/{project.id}/"
    studio.lead.patch(path, json={"description": "Due on Friday."})
    assert refused(session.get(path))
    assert send(folder, ana).created == 0
    assert session.get(path).json()["description"].startswith("Due on Friday.")


def test_a_name_that_is_unknown_or_the_leads_is_refused(studio, folder):
    address = f"{new_name('ana')}@example.org"
    send(folder, address)
    with pytest.raises(InputError, match=f"Did you mean {address}"):
        renew_link(address.partition("@")[0], workspace=folder)
    with pytest.raises(InputError, match="reserved"):
        send(folder, "lead@tomkit.invalid")


def test_the_list_gives_progress_and_hours_also_for_a_spreadsheet(studio, folder, tmp_path):
    ana, ben = new_name("+ana"), new_name("ben")
    hers, _ = send(folder, ana, ben).projects
    session = studio.enter(hers.invitation)
    edited = accept(studio, session, hers, 0, lead_time=600)
    accept(studio, session, hers, 1, lead_time=7200)
    pull(workspace=folder)
    session.patch(f"/api/annotations/{edited['id']}", json={"lead_time": 900})
    pull(workspace=folder)

    listed = annotate("people", "--csv", tmp_path / "pay.csv", "-w", folder, "--json")
    her, him = json.loads(listed.stdout)["people"]
    assert (her["done"], her["tasks"], her["hours"], her["hours_capped"]) == (2, 2, 2.25, 0.75)
    assert (her["link"], him["link"], him["done"], him["hours"]) == ("opened", "not opened", 0, 0)
    with (tmp_path / "pay.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["annotator"], row["hours"]) for row in csv.DictReader(file)]
    assert rows == [(f"'{ana}", "2.25"), (ben, "0.0")]
    url = json.loads(annotate("people", "link", ben, "-w", folder, "--json").stdout)["url"]
    assert "0 of 2" in studio.enter(url).get("/").text


def test_consent_comes_before_any_task_and_is_recorded(studio, folder, tmp_path, monkeypatch):
    (project,) = send(folder, new_name("ana")).projects
    session, text = studio.enter(project.invitation), tmp_path / "consent.md"

    def answer(word, page=None):
        page = page or session.get("/", follow_redirects=True).text
        version = re.search(r'name="version" value="(\w+)"', page)[1]
        session.post("/tomkit/consent", data={"version": version, "answer": word})
        return list_people(workspace=folder).people[0].consent

    text.write_text("# Taking part\n\nIt is **sad** <script>work</script>.", encoding="utf-8-sig")
    try:
        assert ask_consent(text, workspace=folder).changed
        first = session.get(project.url, follow_redirects=True).text
        assert "It is <strong>sad</strong> &lt;script&gt;" in first
        assert answer("no") == "declined"
        assert refused(session.get(f"/api/tasks?project={project.id}"))
        assert answer("yes") == "agreed"
        accept(studio, session, project, 0)
        assert not ask_consent(text, workspace=folder).changed
        assert next_task(session, project.id)

        text.write_text("Other words.")
        ask_consent(text, workspace=folder)
        assert answer("yes", first) == "not answered"
        assert refused(session.get(f"/api/tasks?project={project.id}"))
        session.post(
            "/tomkit/consent",
            data={"version": ask_consent(text, workspace=folder).version, "answer": "no"},
        )
        pull(workspace=folder)
    finally:
        ask_consent(None, workspace=folder)
    monkeypatch.delenv("LABEL_STUDIO_URL")
    offline = list_people(workspace=folder)
    assert (offline.people[0].consent, offline.people[0].link) == ("declined", None)
    assert "withdrawn consent" in offline.warnings[0].reason


@pytest.mark.parametrize("content", [b" \n", "Oui, é".encode("utf-16"), b"x" * 100_001])
def test_a_consent_file_that_is_no_short_text_is_refused(folder, tmp_path, content):
    (file := tmp_path / "consent.txt").write_bytes(content)
    with pytest.raises(InputError, match=r"consent\.txt"):
        ask_consent(file, workspace=folder)


def test_a_forgotten_person_leaves_no_trace_in_the_servers_files(studio, folder):
    ana, ben = new_name("ana"), new_name("ben")
    hers, his = send(folder, ana, ben).projects
    session = studio.enter(hers.invitation)
    accept(studio, session, hers, 0)
    accept(studio, session, hers, 1)
    assert next_task(session, hers.id) is None  # The server logs this, with her name.
    studio.lead.post(f"/api/projects/{hers.id}/exports/", json={}).raise_for_status()
    add_project(studio, ben, "a")
    assert files_with(ana, studio.workspace / FOLDER)
    with open_workspace(folder) as workspace, connect(folder) as server:
        assert forget_person(workspace, server, ana) == []
        assert "another study's" in forget_person(workspace, server, ben)[0].reason
        assert purge_server(server) == []
    assert files_with(ana, studio.workspace / FOLDER) == []
    assert refused(session.get("/"))
    assert studio.lead.get(f"/api/projects/{his.id}/").status_code == 404


def test_texts_are_rewritten_in_tasks_drafted_labels_and_answers(studio, folder):
    (project,) = send(folder, new_name("ana")).projects
    accept(studio, studio.enter(project.invitation), project, 0)

    def change(value):
        return json.loads(re.sub("Believes|Line", "[gone]", json.dumps(value)))

    with connect(folder) as server:
        assert server.rewrite(project.id, change) == 4 + 4 + 1
        assert server.rewrite(project.id, change) == 0


def test_on_anothers_server_work_goes_on_and_the_lead_is_warned(plain_studio, folder, monkeypatch):
    colleague = plain_studio.account(f"{new_name('lead')}@example.org")
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", colleague.post("/api/token/").json()["token"])
    with pytest.raises(InputError, match="not an e-mail address"):
        send(folder, "ana")
    pushed = send(folder, address := f"{new_name('ana')}@example.org")
    assert "/user/signup/?token=" in pushed.projects[0].invitation
    assert any("does not confine annotators" in notice.reason for notice in pushed.warnings)
    held = plain_studio.lead.get(f"/api/projects/{pushed.projects[0].id}/").text
    assert "Do not leave a box with Escape" in held
    assert list_people(workspace=folder).people[0].link is None
    with pytest.raises(InputError, match="no personal links"):
        revoke_link(address, workspace=folder)
