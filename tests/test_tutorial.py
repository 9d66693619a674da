"""The tutorial's own commands, run as they are printed, with a real Label Studio."""

import re

from annotate.studio.screens.results import to_result
from annotate.studio.server.process import read_login, stop_studio
from tests.annotate.studio.planned import tasks
from tests.guide_pages import blocks, run_block
from tests.studio_fixtures import LiveStudio

BLIND_ANSWER = {"strategy": ["Task Inquiry"], "desire": 0, "beliefs": {}}


def annotate_everything(workspace, printed):
    """Stand in for the two annotators: take each draft, and give one answer where there is none."""
    login = read_login(workspace)
    studio = LiveStudio(login.url, login.token, workspace)
    projects = studio.lead.get("/api/projects/").json()["results"]
    there = {task["data"]["key"]: task for p in projects for task in studio.tasks(p["id"])}
    for name, link in zip(("ana", "ben"), re.findall(r"http\S+/go/\S+", printed), strict=True):
        session = studio.enter(link)
        for round_, task in tasks(workspace, name):
            blind = {"turns": dict.fromkeys(task.question.asked, BLIND_ANSWER)}
            drafts = [one["result"] for one in there[task.key]["predictions"] if one["result"]]
            answer = {
                "result": to_result(round_, task, blind) if task.mode == "blind" else drafts[0]
            }
            address = f"/api/tasks/{there[task.key]['id']}/annotations/"
            session.post(address, json=answer).raise_for_status()


def test_the_tutorial_runs_from_a_csv_to_load_dataset(tmp_path):
    printed = ""
    try:
        for language, code in blocks("tutorial.md"):
            if code.startswith("annotate pull"):
                annotate_everything(tmp_path / "workspace", printed)
            printed += run_block(language, code, tmp_path)
    finally:
        stop_studio(workspace=tmp_path / "workspace")
    assert "Wrote 6 rows to my-dataset" in printed
    assert "since_turn" in printed.splitlines()[-1]
    card = (tmp_path / "my-dataset" / "README.md").read_text()
    assert ("| annotators |" in card, re.search(r"\b(ana|ben)\b", card)) == (True, None)
