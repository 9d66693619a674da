"""The tutorial's own commands, run as they are printed, with a real Label Studio."""

import os
import re
import subprocess
import sys
from pathlib import Path

from annotate.studio.server.process import read_login, stop_studio
from tests.studio_fixtures import LiveStudio

PAGE = Path(__file__).parent.parent / "docs" / "tutorial.md"
BLIND_ANSWER = {"strategy": {"choices": ["Task Inquiry"]}, "desire": {"choices": ["0"]}}


def annotate_everything(workspace):
    """Stand in for the two annotators: take each draft, and give one answer where there is none."""
    login = read_login(workspace)
    studio = LiveStudio(login.url, login.token, workspace)
    for project in studio.lead.get("/api/projects/").json()["results"]:
        email = project["title"].partition(":")[0] + "@example.org"
        tasks = studio.tasks(project["id"])
        drafts = {t["id"]: t["predictions"][0]["result"] for t in tasks if t["predictions"]}
        controls = [item for draft in drafts.values() for item in draft]
        blind = {
            c["from_name"]: c | {"value": BLIND_ANSWER[c["from_name"]]}
            for c in controls
            if c["from_name"] in BLIND_ANSWER
        }
        for task in tasks:
            studio.annotate(email, task["id"], drafts.get(task["id"], list(blind.values())))


def test_the_tutorial_runs_from_a_csv_to_load_dataset(tmp_path):
    settings = os.environ | {"HF_HUB_OFFLINE": "1", "HF_DATASETS_CACHE": str(tmp_path / "cache")}
    settings["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    printed = ""
    try:
        for language, code in re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text(), re.DOTALL):
            if language == "csv":
                (tmp_path / "dialogues.csv").write_text(code)
                continue
            if code.startswith("annotate pull"):
                annotate_everything(tmp_path / "workspace")
            line = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
            printed += subprocess.check_output(line, cwd=tmp_path, env=settings, text=True)
    finally:
        stop_studio(workspace=tmp_path / "workspace")
    assert "Wrote 6 rows to my-dataset" in printed
    assert "since_turn" in printed.splitlines()[-1]
    card = (tmp_path / "my-dataset" / "README.md").read_text()
    assert ("an annotator" in card, "example.org" in card) == (True, False)
