"""What annotators take back on a real Label Studio leaves the dataset."""

import re

import annotate
import qc
from tests.annotate.studio.server.desks import new_name
from tests.study import Study
from tests.study.screen import Screen


def start(tmp_path):
    study, name = Study(tmp_path / "workspace"), new_name("ana")
    study.add_dialogues("support", [2])
    (project,) = annotate.push(
        "correction", [name], workspace=study.workspace, skip_exam=True
    ).projects
    return study, name, project


def accepted_rows(study):
    annotate.pull(workspace=study.workspace)
    qc.accept(workspace=study.workspace)
    return study.rows("support")


def test_an_opt_out_on_one_copy_of_a_returned_task_takes_back_the_other(studio, tmp_path):
    study, name, project = start(tmp_path)
    (task,) = studio.tasks(project.id)
    config = studio.lead.get(f"/api/projects/{project.id}/").json()["label_config"]
    whole, unfinished, declined = (Screen(config, task) for _ in range(3))
    unfinished.write("belief", "")
    declined.tick("opt_out", "opt_out")
    first = studio.annotate(name, task["id"], unfinished.result())
    assert annotate.pull(workspace=study.workspace).returned == 1
    (copy,) = (one for one in studio.tasks(project.id) if one["id"] != task["id"])
    studio.annotate(name, copy["id"], whole.result())
    assert len(accepted_rows(study)) == 1
    body = {"result": declined.result()}
    studio.account(name).patch(f"/api/annotations/{first['id']}/", json=body).raise_for_status()
    annotate.pull(workspace=study.workspace)
    assert study.rows("support") == []
    assert accepted_rows(study) == []


def test_withdrawn_consent_takes_back_accepted_labels(studio, tmp_path):
    study, name, project = start(tmp_path)
    (text := tmp_path / "consent.md").write_text("Will you take part?", encoding="utf-8")

    def reply(word):
        session = studio.account(name)
        page = session.get("/tomkit/consent", follow_redirects=True).text
        version = re.search(r'name="version" value="(\w+)"', page)[1]
        session.post("/tomkit/consent", data={"version": version, "answer": word})

    try:
        annotate.ask_consent(text, workspace=study.workspace)
        reply("yes")
        (task,) = studio.tasks(project.id)
        studio.annotate(name, task["id"], task["predictions"][0]["result"])
        assert len(accepted_rows(study)) == 1
        reply("no")
        annotate.pull(workspace=study.workspace)
        assert not any(study.dataset().values())
        assert accepted_rows(study) == []
        assert annotate.workspace_status(workspace=study.workspace).without_consent == [name]
    finally:
        annotate.ask_consent(None, workspace=study.workspace)
