"""What the driver enters is what tomkit reads, and it reaches tomkit by public names alone."""

import ast
from pathlib import Path

import pytest

import annotate
from tests.study import ANA, BEN, COST, JUDGE, TIME, Concern, Study, emotions

PACKAGES = ("schemas", "guidelines", "annotate", "qc", "exports", "infer")


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path / "workspace")


def test_it_imports_no_inner_module():
    for file in Path(__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert node.module.partition(".")[0] not in PACKAGES, file
            elif isinstance(node, ast.Import):
                inner = tuple(f"{package}." for package in PACKAGES)
                assert not any(one.name.startswith(inner) for one in node.names), file


def test_a_second_answer_edits_the_first_also_in_a_resumed_study(study, tmp_path):
    study.add_dialogues("persuasion", [3])
    study.push("correction", [ANA])
    (task,) = study.tasks(ANA)
    assert task.screen().concerns() == [Concern(COST, 1, 3), Concern(TIME, 1, 3)]
    study.answer(task, {1: {"strategy": []}}, concerns=[None, (TIME, 1, 2), ("Far.", 2)])
    study.pull()
    study.save(tmp_path / "saved")
    study = Study.resume(tmp_path / "saved", tmp_path / "copy")
    study.answer(study.tasks(ANA)[0], {3: {"desire": 0, "positive": ["Fun."]}})
    assert study.pull().updated == 1
    assert study.rows("persuasion") == []
    study.accept()
    rows = study.rows("persuasion")
    assert [[b["text"] for b in row["beliefs"]] for row in rows] == [
        [TIME],
        ["Far."],
        ["Fun.", "Far."],
    ]
    assert (rows[0]["strategy"], rows[2]["desire"]) == ([], 0)


@pytest.mark.parametrize("winner", [ANA, BEN])
def test_a_judge_finds_either_side(study, winner):
    (name,) = study.add_dialogues("support", [2])
    study.correct({ANA: {}, BEN: {2: {"emotion": {"joy": 1}}}})
    study.accept()
    study.side_with(study.send_out([JUDGE])[0], winner)
    study.pull()
    study.accept()
    assert study.accepted(name)[2]["emotion"] == emotions(sadness=2, joy=int(winner == BEN))


def test_a_scheme_of_messages_is_asked_by_speaker(study, examples):
    study.run(annotate.add_scheme, examples / "tutoring")
    values = {"move": "hint", "aim": "To add.", "signals": ["guess"], "confidence": 2}
    (name,) = study.add_dialogues(
        "tutoring",
        [1],
        roles=["tutor", "student"],
        draft=lambda name, turn: {"move": "other"} if turn == 1 else {"confidence": 1},
    )
    study.correct({ANA: lambda task: values | {"concerns": [("Sums.", 2)]}}, blind=1)
    study.accept()
    first, second = study.accepted(name).values()
    assert (first["move"], second["signals"]) == ("hint", ["guess"])
    assert [gap["text"] for gap in second["gaps"]] == ["Sums."]
