"""Studies that the release of format 2 left, as `tests.recordings` played them."""

import os
import random
import re
import shutil
import tarfile
from pathlib import Path

import annotate
import qc
from tests.annotate import test_migration
from tests.killing import run_until
from tests.study import ANA, JUDGE, Study
from tests.study.driver import read_dataset

STUDIES = Path(__file__).parents[1] / "formats" / "2" / "studies"
KILLS = int(os.environ.get("TOMKIT_KILLS", "4"))


def resume(name, folder):
    """Return the study, and the rows that the earlier release exported from it."""
    with tarfile.open(STUDIES / f"{name}.tar.xz") as archive:
        archive.extractall(folder / "saved", filter="data")
    study = Study.resume(folder / "saved", folder / "workspace")
    return study, read_dataset(folder / "saved" / "dataset")


def state(folder):
    version, lines = test_migration.state(folder)
    return version, [re.sub(r"\.\d{6}\+00:00", "", line) for line in lines]


def by_turn(rows, columns):
    return {(row["dialogue_id"], row["turn"]): {key: row[key] for key in columns} for row in rows}


def test_what_was_taken_back_goes_and_the_rest_keeps_its_credit(tmp_path):
    study, released = resume("second_thoughts", tmp_path)
    edited, opted_out = ("made_support/d8", 2), ("made_support/d9", 2)
    lost = study.run(annotate.workspace_status).schemes["support"].lost_in_upgrade
    assert lost == {name: [turn] for name, turn in (edited, opted_out)}
    columns = ["belief", "emotion", "intent", "source"]
    kept = by_turn(released["support"], columns)
    assert kept.pop(edited)["intent"] != "To ask."
    del kept[opted_out]
    assert by_turn(study.rows("support"), columns) == kept
    study.accept()
    after = by_turn(study.rows("support"), columns)
    assert after[edited]["intent"] == "To ask."
    assert opted_out not in after
    assert {turn: after.get(turn) for turn in kept} == kept


def test_open_disputes_can_be_sent_to_a_judge(tmp_path):
    study, _ = resume("ties", tmp_path)
    disputes = study.run(qc.disputes).disputes
    tasks = study.send_out([JUDGE])
    assert len(tasks) == len(disputes) > 0
    for task in tasks:
        study.side_with(task, ANA)
    study.pull()
    assert study.accept().disputes == 0


def test_a_judges_round_that_was_still_out_goes_on(tmp_path):
    study, _ = resume("disputes_out", tmp_path)
    tasks = study.tasks(JUDGE, "adjudication", "support")
    assert tasks
    for task in tasks:
        study.write_own(task, {"belief": "It is hard.", "intent": "To wait."})
    assert study.pull().new == len(tasks)
    assert study.accept().rule == "majority"
    for task in tasks:
        assert study.accepted(task.dialogue)[task.turn]["intent"] == "To wait."


def test_a_killed_upgrade_leaves_the_old_workspace_or_the_new_one_whole(tmp_path):
    study, _ = resume("second_thoughts", tmp_path)

    def run(last):
        folder = shutil.copytree(study.workspace, tmp_path / f"killed-{last}")
        return run_until(last, "annotate:list_schemes", workspace=folder), folder

    old, (steps, calm) = state(study.workspace), run(0)
    new, left = state(calm), []
    for last in [*random.Random(2).sample(range(1, steps), KILLS), steps]:
        folder = run(last)[1]
        left.append(state(folder))
        annotate.list_schemes(workspace=folder)
        assert state(folder) == new
    assert {(one == old, one == new) for one in left} == {(True, False), (False, True)}
