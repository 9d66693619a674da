import json
import os
import random
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import annotate
from annotate.workspace.database import open_workspace
from annotate.workspace.labels import authors
from annotate.workspace.migrations.label_sources import store_label_sources
from tests import samples
from tests.killing import run_until

FORMAT_1 = Path(__file__).parents[1] / "formats" / "1" / "workspace"
KILLS = int(os.environ.get("TOMKIT_KILLS", "6"))


def state(folder):
    with closing(sqlite3.connect(folder / "workspace.sqlite")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
        version = db.execute("PRAGMA user_version").fetchone()[0]
    timeless = (re.sub(r"20\d\d-[\d\-T:+]+", "", line) for line in samples.dump(folder))
    return version, list(timeless)


def test_a_killed_migration_leaves_the_old_workspace_or_the_new_one_whole(tmp_path):
    def run(last, name):
        folder = shutil.copytree(FORMAT_1, tmp_path / name)
        return run_until(last, "annotate:list_schemes", workspace=folder), folder

    old, (steps, calm) = state(shutil.copytree(FORMAT_1, tmp_path / "old")), run(0, "calm")
    new, left = state(calm), []
    for last in [*random.Random(1).sample(range(1, steps), KILLS), steps]:
        folder = run(last, f"killed-{last}")[1]
        left.append(state(folder))
        annotate.list_schemes(workspace=folder)
        assert state(folder) == new
    assert {(one == old, one == new) for one in left} == {(True, False), (False, True)}


def test_a_workspace_of_format_1_keeps_its_guidelines(tmp_path):
    listed = annotate.list_schemes(workspace=shutil.copytree(FORMAT_1, tmp_path / "w")).schemes
    assert [one.built_in for one in listed] == ["persuasion-1", "support-1"]


def test_old_imported_labels_are_credited_by_their_content(corpora, tmp_path):
    public = json.loads((corpora / "ToM_BPD.json").read_bytes())[40:45]
    for name, entries, source in (
        ("real", public, "tom-bpd"),
        ("own", [samples.tom_bpd_entry()], None),
    ):
        folder = tmp_path / name
        annotate.import_files(
            samples.write_json(tmp_path / f"{name}.json", entries), workspace=folder
        )
        with open_workspace(folder) as opened:
            opened.db.execute("UPDATE authors SET details = json_remove(details, '$.labels_of')")
            store_label_sources(opened)
            assert [one.details["labels_of"] for one in authors(opened).values()] == [source]
