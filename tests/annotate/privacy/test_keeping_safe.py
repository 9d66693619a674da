import json
import os
import resource
import shutil
import signal
import stat
from pathlib import Path

import pytest

import annotate
import qc
from annotate.backups.carry_over import carry_over
from annotate.rounds.plan import plan_round
from annotate.studio.server.guard.names import ROSTER
from annotate.studio.server.process import FOLDER
from annotate.workspace.database import open_workspace
from annotate.workspace.discussion import keep_replies, keep_rulings
from annotate.workspace.people import Consent, add_consents, newest_consents
from tests import samples

FORMAT_2 = Path(__file__).parents[2] / "formats" / "2" / "workspace"


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def all_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).lower()


@pytest.fixture
def umask():
    """Sets the umask, which is the usual 022 until then."""
    before = os.umask(0o022)
    yield os.umask
    os.umask(before)


@pytest.fixture
def workspace(tmp_path, umask):
    rows = samples.table_rows("pool", samples.POOL)
    rows += samples.table_rows("call", ["Ring Zorblat on (202) 555-0143.", "I will."])
    rows += samples.table_rows("gone", samples.lines("xylophones"))
    annotate.pretag_dialogues(
        [samples.write_table(tmp_path / "own.csv", rows)], workspace=tmp_path / "w"
    )
    return tmp_path / "w"


def test_a_workspace_its_backup_and_a_restored_copy_are_their_owners_alone(
    workspace, tmp_path, server
):
    annotate.pretag_dialogues(workspace=workspace, model="m", base_url=server.url, limit=1)
    annotate.backup(tmp_path / "copy", workspace=workspace)
    annotate.restore(tmp_path / "copy", workspace=tmp_path / "again")
    for folder in (workspace, tmp_path / "copy", tmp_path / "again"):
        assert mode(folder) == 0o700
        assert [mode(path) for path in folder.glob("*.sqlite")] == [0o600, 0o600]


@pytest.mark.parametrize(
    ("mask", "before", "after"),
    [(0o022, 0o755, 0o700), (0o022, 0o775, 0o775), (0o002, 0o775, 0o700), (0o002, 0o2775, 0o2775)],
)
def test_an_upgrade_tightens_unless_the_group_was_given_write_access(
    tmp_path, umask, mask, before, after
):
    folder = shutil.copytree(FORMAT_2, tmp_path / "old")
    folder.chmod(before)
    (folder / "workspace.sqlite").chmod(before & 0o666)
    umask(mask)
    with open_workspace(folder):
        assert (mode(folder), mode(folder / "workspace.sqlite")) == (after, after & 0o666)


def test_access_that_is_given_later_outlasts_opening_and_restoring(workspace, tmp_path):
    annotate.backup(tmp_path / "copy", workspace=workspace)
    workspace.chmod(0o2770)
    annotate.workspace_status(workspace=workspace)
    annotate.restore(tmp_path / "copy", workspace=workspace, replace=True)
    assert (mode(workspace), mode(workspace / "workspace.sqlite")) == (0o2770, 0o660)


def test_a_restore_keeps_dialogues_removed_and_details_redacted(workspace, tmp_path):
    annotate.set_label("own/pool", 1, {"desire": 1}, why="Quuxley said so", workspace=workspace)
    annotate.backup(tmp_path / "copy", workspace=workspace)
    annotate.remove(["own/gone"], why="withdrawn", yes=True, workspace=workspace)
    annotate.redact(texts=["Zorblat", "Quuxley"], yes=True, workspace=workspace)
    erased = samples.dump(workspace)
    restored = annotate.restore(tmp_path / "copy", workspace=workspace, replace=True)
    assert "stays erased" in restored.warnings[0]
    assert sorted(samples.dump(workspace)) == sorted(erased)
    annotate.import_files([tmp_path / "own.csv"], workspace=workspace)
    for word in (b"xylophones", b"zorblat", b"quuxley", b"555-0143"):
        assert word in all_bytes(tmp_path / "copy")
        assert word not in all_bytes(workspace)


def test_a_restore_stops_where_a_redacted_dialogue_had_other_words(workspace, tmp_path):
    annotate.backup(tmp_path / "copy", workspace=workspace)
    rows = samples.table_rows("call", ["Please ring Zorblat on (202) 555-0143.", "I will."])
    mended = samples.write_table(tmp_path / "own.csv", rows)
    assert annotate.import_files(mended, replace=True, workspace=workspace).replaced == 1
    annotate.redact(texts=["Zorblat"], yes=True, workspace=workspace)
    with pytest.raises(annotate.InputError, match=r"Nothing was restored.*own/call"):
        annotate.restore(tmp_path / "copy", workspace=workspace, replace=True)
    assert b"zorblat" not in all_bytes(workspace)
    assert not list(workspace.parent.glob(f".{workspace.name}*"))


def add_ruling(opened, text):
    ruling = {"id": "r", "scheme": "persuasion", "field": None, "made_at": "2030-01-01"}
    keep_rulings(opened, [ruling | {"text": text, "withdrawn": False}])


def add_reply(opened, text):
    (key,) = opened.db.execute("SELECT key FROM tasks").fetchone()
    reply = {"text": text, "made_at": "2030-01-01"}
    keep_replies(opened, [{"key": key, "comment": "Who is it?", "reply": reply}])


def add_displaced_labels(opened, text):
    """Set aside two labels that differ only in their words."""
    opened.db.executemany(
        "INSERT INTO displaced_labels SELECT 'own/pool', 1, min(id), ?, '2030-01-01' FROM authors",
        [[json.dumps({"beliefs": {"positive": [words]}})] for words in (text, "It is warm.")],
    )


@pytest.mark.parametrize("add", [add_ruling, add_reply, add_displaced_labels])
def test_a_restore_keeps_details_redacted_that_stood_in_no_dialogue(workspace, tmp_path, add):
    plan_round("correction", ["ana@example.org"], skip_exam=True, workspace=workspace)
    with open_workspace(workspace) as opened, opened.transaction():
        add(opened, "Ask kim.lee@gmail.com about it.")
    annotate.backup(tmp_path / "copy", workspace=workspace)
    annotate.redact(yes=True, skip_server=True, workspace=workspace)
    erased = samples.dump(workspace)
    annotate.restore(tmp_path / "copy", workspace=workspace, replace=True)
    assert b"kim.lee" in all_bytes(tmp_path / "copy")
    assert b"kim.lee" not in all_bytes(workspace)
    assert sorted(samples.dump(workspace)) == sorted(erased)


def test_a_restore_keeps_an_annotator_removed_and_consent_withdrawn(workspace, tmp_path):
    qc.simulate(workspace=workspace)
    gone, unwilling, *_ = (
        one.annotator for one in annotate.list_people(workspace=workspace).people
    )
    annotate.backup(tmp_path / "copy", workspace=workspace)
    annotate.remove(annotator=gone, why="asked", yes=True, skip_server=True, workspace=workspace)
    with open_workspace(workspace) as opened:
        add_consents(opened, [Consent(unwilling, "1", "Agree?", False, "2030-01-01")])
    annotate.restore(tmp_path / "copy", workspace=workspace, replace=True)
    assert gone.encode() in all_bytes(tmp_path / "copy")
    assert gone.encode() not in all_bytes(workspace)
    with open_workspace(workspace) as opened:
        assert not newest_consents(opened)[unwilling].agreed


def test_a_damaged_workspace_can_still_be_replaced(workspace, tmp_path):
    annotate.backup(tmp_path / "copy", workspace=workspace)
    (workspace / "workspace.sqlite").write_bytes(b"not a database" * 999)
    restored = annotate.restore(tmp_path / "copy", workspace=workspace, replace=True)
    assert "could not be read" in restored.warnings[0]
    assert annotate.workspace_status(workspace=workspace).schemes["persuasion"].dialogues == 3


def test_revoked_links_and_unpulled_consent_are_carried_over(workspace, tmp_path):
    def roster(folder, link, consents):
        (folder / FOLDER).mkdir()
        links = {"ana": {"hash": link, "opened_at": None}}
        known = {"links": links, "wordings": {"1": {"text": "Agree?", "html": ""}}, "asking": "1"}
        samples.write_json(folder / FOLDER / ROSTER, known | {"consents": consents})

    annotate.backup(tmp_path / "copy", workspace=workspace)
    yes = {"annotator": "ana", "version": "1", "agreed": True, "answered_at": "2030-01-01"}
    no = yes | {"agreed": False, "answered_at": "2030-01-02"}
    roster(tmp_path / "copy", "hash of her link", [yes])
    roster(workspace, None, [yes, no])
    carry_over(workspace, tmp_path / "copy")
    carried = json.loads((tmp_path / "copy" / FOLDER / ROSTER).read_text())
    assert (carried["links"]["ana"]["hash"], carried["consents"]) == (None, [yes, no])


@pytest.mark.parametrize("command", [("status",), ("backup",), ("pretag",)])
def test_a_disk_that_takes_no_more_is_not_called_damage(workspace, command, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # The limit would cut those files short.

    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    said = samples.run_command("annotate", *command, "-w", workspace, preexec_fn=no_room)
    assert (said.returncode, "disk is full" in said.stderr) == (2, True)
    assert "restore" not in said.stderr
    assert annotate.workspace_status(workspace=workspace).schemes["persuasion"].dialogues == 3
