import os
import shutil
from pathlib import Path

import pytest

import annotate
import exports
from annotate.workspace.database import open_workspace
from tests import samples

FORMAT_1 = Path(__file__).parents[1] / "formats" / "1" / "workspace"


@pytest.fixture
def workspace(tmp_path, examples):
    annotate.pretag_dialogues([examples / "persuasion.csv"], workspace=tmp_path / "w")
    return tmp_path / "w"


def damage(path):
    with path.open("r+b") as file:
        file.seek(-4096 * 3, os.SEEK_END)
        file.write(b"\xff" * 8192)


def test_damage_fails_a_backup_and_shows_in_the_status(workspace, tmp_path):
    damage(workspace / "workspace.sqlite")
    for line in (("backup", tmp_path / "copy"), ("status",)):
        said = samples.run_command("annotate", *line, "-w", workspace)
        assert (said.returncode, "annotate restore" in said.stderr) == (2, True)
    assert not (tmp_path / "copy").exists()


def test_an_emptied_database_is_not_made_anew(workspace, examples):
    (workspace / "workspace.sqlite").write_bytes(b"")
    with pytest.raises(annotate.InputError, match="is empty"):
        annotate.import_files([examples / "support.csv"], workspace=workspace)
    assert (workspace / "workspace.sqlite").stat().st_size == 0


def test_a_damaged_cache_is_left_out_of_a_backup(workspace, tmp_path):
    (workspace / "replies.sqlite").write_bytes(b"not a database" * 100)
    made = annotate.backup(tmp_path / "copy", workspace=workspace)
    assert made.files == ["workspace.sqlite"]
    assert "Delete it" in made.warnings[0]


def test_restoring_beside_a_stale_log_gives_the_backup_and_deletes_nothing(
    workspace, tmp_path, examples
):
    annotate.backup(tmp_path / "copy", workspace=workspace)
    before = samples.dump(workspace)
    with open_workspace(workspace):  # While it is open, the log outlives the import.
        annotate.import_files([examples / "support.csv"], workspace=workspace)
        log = (workspace / "workspace.sqlite-wal").read_bytes()
    (workspace / "workspace.sqlite-wal").write_bytes(log)
    with pytest.raises(annotate.InputError, match="--replace"):
        annotate.restore(tmp_path / "copy", workspace=workspace)
    restored = annotate.restore(tmp_path / "copy", workspace=workspace, replace=True)
    assert log
    assert samples.dump(workspace) == before
    assert "support" in annotate.workspace_status(workspace=restored.set_aside).schemes


@pytest.mark.parametrize("old", [False, True])
def test_a_read_only_workspace_is_read_and_exported_and_left_as_it_is(
    workspace, tmp_path, monkeypatch, old
):
    folder = shutil.copytree(FORMAT_1, tmp_path / "old") if old else workspace
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    # Permission bits do not hold root back, so the question itself is answered.
    access = os.access
    monkeypatch.setattr(
        os,
        "access",
        lambda path, *a, **k: not Path(path).is_relative_to(folder) and access(path, *a, **k),
    )
    assert annotate.workspace_status(workspace=folder).schemes["persuasion"].turns == 49
    assert exports.export_dataset(tmp_path / "d", workspace=folder, include_pretags=True).rows
    with pytest.raises(annotate.InputError, match="read-only"):
        annotate.pretag_dialogues(workspace=folder)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


def test_an_empty_folder_is_filled_where_a_rename_cannot_replace_it(
    workspace, tmp_path, monkeypatch
):
    replace = Path.replace

    def as_on_windows(source, target):
        if Path(target).is_dir():
            raise PermissionError("Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    (tmp_path / "copy").mkdir()
    (tmp_path / "again").mkdir()
    annotate.backup(tmp_path / "copy", workspace=workspace)
    annotate.restore(tmp_path / "copy", workspace=tmp_path / "again")
    assert samples.dump(tmp_path / "again") == samples.dump(workspace)
