"""Nobody rates or judges their own work, and dropped work is named until it is handed on."""

import pytest
from typer.testing import CliRunner

import annotate
from annotate.cli import app
from tests.study import ANA, BEN, CAI, JUDGE, Study


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path / "workspace")


@pytest.fixture
def disputed(study):
    study.add_dialogues("persuasion", [2])
    study.correct({ANA: {1: {"desire": 1}}, BEN: {1: {"desire": -1}}})
    study.accept()
    return study


def commands(study):
    return [one.command for one in study.run(annotate.workspace_status).reminders]


def test_nobody_rates_a_dialogue_whose_accepted_labels_they_gave(study):
    labelled, drafted = study.add_dialogues("support", [2, 2])
    study.correct({ANA: {}, BEN: {}}, ids=[labelled])
    study.accept()
    pushed = study.push("rating", [ANA, BEN, CAI])
    given = {
        name: {task.dialogue for task in study.tasks(name, "rating")} for name in (ANA, BEN, CAI)
    }
    assert given == {ANA: {drafted}, BEN: {drafted}, CAI: {labelled, drafted}}
    assert [n.record for n in pushed.warnings if "that they labelled" in n.reason] == [ANA, BEN]
    assert study.run(annotate.reassign, "rating", leaver=CAI).created == 0


def test_a_party_does_not_judge_while_anyone_else_is_named(disputed):
    pushed = disputed.push("adjudication", [ANA, JUDGE], overlap=2)
    assert [one.annotator for one in pushed.projects] == [JUDGE]
    assert any("only 1 of the 2 judges" in notice.reason for notice in pushed.warnings)
    handed = disputed.run(
        annotate.reassign, "adjudication", leaver=JUDGE, to=[BEN, CAI], skip_exam=True
    )
    assert [one.annotator for one in handed.projects] == [CAI]


def test_a_party_judges_with_a_warning_if_nobody_else_is_named(disputed):
    pushed = disputed.push("adjudication", [ANA])
    assert pushed.created == 1
    assert any("will judge their own answer" in notice.reason for notice in pushed.warnings)


def test_pull_and_status_name_reassign_until_an_opt_out_is_handed_on(study):
    study.add_dialogues("support", [3, 3])
    study.push("correction", [ANA, BEN], overlap=1, round_name="week 1")
    assert commands(study) == []
    study.opt_out(study.tasks(ANA, "week 1")[0])
    with study.server.in_use():
        printed = CliRunner().invoke(app, ["pull", "-w", str(study.workspace)]).output
    assert "Run: annotate round reassign 'week 1' -w" in " ".join(printed.split())
    assert commands(study) == ["annotate round reassign 'week 1'"]
    assert study.run(annotate.reassign, "week 1").created == 2
    assert commands(study) == []


def test_a_newcomer_is_asked_for_if_everyone_has_the_dialogue(study):
    study.add_dialogues("support", [2])
    study.push("correction", [ANA, BEN], overlap=2)
    study.opt_out(study.tasks(ANA)[0])
    study.pull()
    assert commands(study) == ["annotate round reassign correction --to NAME"]
    study.run(annotate.close_round, "correction")
    assert commands(study) == []
