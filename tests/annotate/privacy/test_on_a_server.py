"""Erasures reach Label Studio: the workspace's own server byte by byte, and another by its API."""

import re

import pytest

import annotate
import qc
from annotate.studio.screens.results import to_result
from annotate.studio.server.process import read_login
from tests import samples
from tests.annotate.privacy.test_erasing import PHONE, PRIVATE, everything
from tests.annotate.studio.planned import entered, tasks
from tests.studio_fixtures import LiveStudio, free_port

ANA, BEN = "anastasia.erasing", "benedikt.erasing"


def begin(workspace, server):
    """Both have answered everything. Only the first answers have been pulled."""
    rows = samples.table_rows("private", PRIVATE) + samples.table_rows("pool", samples.POOL)
    table = samples.write_table(workspace.with_name("own.csv"), rows)
    annotate.pretag_dialogues([table], workspace=workspace)
    sent = annotate.push("correction", [ANA, BEN], workspace=workspace, overlap=2, skip_exam=True)
    for project in sent.projects:
        annotate.pull(workspace=workspace)
        there = {task["data"]["key"]: task["id"] for task in server.tasks(project.id)}
        for pair in tasks(workspace, project.annotator):
            comment = f"Odile is at {PHONE}" * (pair[1].dialogue == "own/private")
            result = to_result(*pair, entered(pair[1], {}), comment=comment)
            server.annotate(project.annotator, there[pair[1].key], result)
    return sent.projects


@pytest.fixture
def own(tmp_path):
    annotate.start_studio(workspace=tmp_path / "w", port=free_port())
    login = read_login(tmp_path / "w")
    yield LiveStudio(login.url, login.token, tmp_path / "w")
    annotate.stop_studio(workspace=tmp_path / "w")


def test_no_byte_is_left_on_the_workspaces_own_server(own):
    workspace = own.workspace
    begin(workspace, own)
    annotate.redact(texts=["Odile"], yes=True, workspace=workspace)
    assert not re.search(rb"odile|555-0143", everything(workspace))
    pulled = annotate.pull(workspace=workspace)
    assert (pulled.new, pulled.updated, pulled.invalid) == (0, 0, 0)
    assert qc.accept(workspace=workspace, rule="unanimous").accepted == 6

    annotate.remove(annotator=BEN, why="left", yes=True, workspace=workspace)
    assert b"benedikt" not in everything(workspace)
    annotate.stop_studio(workspace=workspace)
    removal = annotate.remove(["private"], why="withdrawn", yes=True, workspace=workspace)
    assert b"quilt" not in everything(workspace)
    assert len(removal.not_reached) == 1
    assert qc.accept(workspace=workspace, rule="single").disputes == 0
    assert annotate.workspace_status(workspace=workspace).schemes["persuasion"].accepted == 3


def test_another_server_is_reached_through_its_api_and_no_answer_is_lost(
    tmp_path, studio, monkeypatch
):
    workspace = tmp_path / "w"
    projects = begin(workspace, studio)

    def there():
        return str([studio.tasks(project.id) for project in projects])

    with monkeypatch.context() as away:
        away.delenv("LABEL_STUDIO_URL")
        with pytest.raises(annotate.InputError, match=r"Nothing was erased yet.*--skip-server"):
            annotate.redact(yes=True, workspace=workspace)
    assert PHONE in there()
    annotate.redact(yes=True, workspace=workspace)
    assert PHONE not in there()
    assert b"555-0143" not in everything(workspace)
    assert annotate.pull(workspace=workspace).invalid == 0
    assert qc.accept(workspace=workspace, rule="unanimous").accepted == 6
    annotate.remove(["private"], why="withdrawn", yes=True, workspace=workspace)
    assert ("quilt" in there(), "swimming" in there()) == (False, True)
