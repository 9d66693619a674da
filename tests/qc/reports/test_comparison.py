import csv
import json
import subprocess
import sys

import pytest

from annotate.rounds.plan import plan_round
from qc import report
from tests.annotate.studio.planned import add_dialogues, answer, tasks
from tests.annotate.studio.transcripts import OURS, THEIRS, judge, replayed
from tests.study import ANA, BEN, CAI

AWKWARD = "=$5 <b>& $x^"


def prefer(task, key):
    """Empathy goes to ours in the choir, and to theirs elsewhere."""
    by_scenario = OURS if task.question.scenario != AWKWARD else THEIRS
    fixed = {"identification": OURS, "persuasion": "tie", "consistency": THEIRS}
    return (fixed | {"empathy": by_scenario, "fluency": "a"})[key]


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """Twelve dialogues of two turns. Cai disagrees on identification."""
    top = tmp_path_factory.mktemp("comparison")
    files, folder = replayed(top, [2] * 12, ["choir", "Choir", AWKWARD]), top / "workspace"
    plan_round("comparison", [ANA, BEN, CAI], workspace=folder, files=files)
    judge(folder, ANA, prefer)
    judge(folder, BEN, prefer)
    judge(folder, CAI, lambda task, key: THEIRS if key == "identification" else prefer(task, key))
    return folder


def shares(outcome):
    return pytest.approx([outcome.win.value, outcome.tie.value, outcome.lose.value])


def test_wins_go_to_the_system_whichever_side_it_had(judged):
    made = report(workspace=judged)
    (found,) = made.comparisons
    identification, empathy, persuasion, fluency, consistency = found.dimensions
    assert (found.dialogues, found.turns, found.judgements) == (12, 24, 72)
    assert [shares(identification), shares(empathy)] == [[2 / 3, 0, 1 / 3]] * 2
    assert (shares(persuasion), shares(consistency)) == ([0, 1, 0], [0, 0, 1])
    # The shares are the same, but only identification leads in every dialogue.
    assert (identification.p, identification.p_holm) == (2 / 2**12, 5 * 2 / 2**12)
    assert empathy.p == 2 * (495 + 220 + 66 + 12 + 1) / 2**12
    assert fluency.p > 0.05
    assert made.verdict[0] == (
        f"Judges prefer {OURS} to {THEIRS} on Identification, and {THEIRS} on Consistency."
    )
    by_scenario = {s.name: (s.dialogues, s.dimensions[1].difference.value) for s in found.scenarios}
    assert by_scenario == {"Choir": (8, 1), AWKWARD: (4, -1)}
    assert found.agreement["identification"].percent.value == pytest.approx(1 / 3)
    assert found.agreement["empathy"].gwet_ac1.value == 1


def test_a_judge_can_be_left_out_and_nobody_named(judged):
    made = report(workspace=judged, exclude=[CAI], anonymous=True)
    assert shares(made.comparisons[0].dimensions[0]) == [1, 0, 0]
    assert "example.org" not in repr(made)
    assert set(report(workspace=judged, min_ac1=0.6).gate.fields) == {"identification", "fluency"}


def test_the_command_writes_json_a_page_and_tables(judged, tmp_path):
    page, tables = tmp_path / "report.html", tmp_path / "tables"
    arguments = ["report", "-w", judged, "--json", "--html", page, "--tables", tables]
    command = [sys.executable, "-c", "from qc.cli import main; main()", *arguments]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert printed["comparisons"][0]["dimensions"][4]["lose"]["value"] == 1
    html = page.read_text(encoding="utf-8")
    assert "data:image/svg+xml" in html
    assert "&lt;b&gt;&amp;" in html
    assert AWKWARD not in html
    with (tables / "comparison-1-scenarios.csv").open(encoding="utf-8-sig") as file:
        first = next(csv.DictReader(file))
    assert (first["Scenario"], first["p"]) == (f"'{AWKWARD}", "0.125")
    assert (tables / "comparison-1-scenarios.pdf").read_bytes().startswith(b"%PDF")
    assert "<0.001" in (tables / "comparison-1-tests.md").read_text(encoding="utf-8")


def test_from_no_judgement_to_a_few_beside_other_work(tmp_path):
    folder = tmp_path / "workspace"
    add_dialogues(folder, "persuasion", [1])
    plan_round("comparison", [ANA, BEN], workspace=folder, files=replayed(tmp_path, [9, 9]))
    made = report(workspace=folder, html=tmp_path / "empty.html", tables=tmp_path / "empty")
    assert made.verdict[0] == f"There is no judgement yet of {OURS} against {THEIRS}."
    assert "annotate pull" in made.next_steps[0]

    judge(folder, ANA, lambda task, key: "a")
    made = report(workspace=folder)
    assert made.verdict[0].startswith("It is too early")
    assert (made.comparisons[0].first_position.value, made.comparisons[0].open_tasks) == (1, 18)

    plan_round("correction", BEN, workspace=folder, skip_exam=True)
    answer(folder, BEN, tasks(folder, BEN)[0])
    made = report(workspace=folder)
    assert "labels" in made.verdict[0]
    assert any(line.startswith("It is too early to compare") for line in made.verdict)
    assert [person.name for person in made.annotators] == [BEN]
    assert report(workspace=folder, scheme="support").comparisons == []
