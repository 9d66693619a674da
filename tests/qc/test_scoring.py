import pytest
from sklearn.metrics import f1_score

import qc
from annotate.importer.command import import_files
from annotate.workspace.database import open_workspace
from guidelines.builtin import PERSUASION
from qc.reports.sections.dataset import describe_dataset
from schemas.errors import InputError
from tests.runs import state_confidence
from tests.samples import POOL, table_rows, write_table
from tests.study import ANA, blind, drafts


def hesitant_at_turn_2(name, turn):
    return drafts.persuasion(name, turn) | ({"desire": 0} if turn == 2 else {})


def test_a_run_is_scored_beside_a_constant_and_against_another_run(study, folder):
    names = study.add_dialogues("persuasion", [4] * 5, accepted=True)
    study.add_drafts(names, drafts.persuasion, "exact")
    study.add_drafts(names, hesitant_at_turn_2, "shaky")
    state_confidence(folder, "shaky", dict.fromkeys(names, 0.25))
    result = qc.score(workspace=folder, against="exact")
    desire = result.fields["desire"]
    assert (desire.run, desire.turns, desire.score.value, desire.baseline.value) == (
        "shaky",
        20,
        0.75,
        0.5,
    )
    assert desire.macro_f1.value == pytest.approx(
        f1_score([-1, -1, 1, 1], [-1, 0, 1, 1], average="macro")
    )
    assert desire.confusions == [
        {"accepted": "-1 (unwilling)", "drafted": "0 (hesitant)", "turns": 5}
    ]
    assert (
        desire.calibration.expected_error == 0.5
    )  # It states 0.25, and is right 0.75 of the time.
    assert (desire.against.score.value, desire.against.difference.value) == (1, -0.25)
    assert result.warnings == []


def test_it_warns_when_the_accepted_labels_came_from_correcting_that_run(study, folder):
    names = study.add_dialogues("persuasion", [3] * 4)
    study.correct({ANA: lambda task: blind(0) if task.blind else {}}, blind=0.5)
    qc.accept(workspace=folder)
    result = qc.score(workspace=folder)
    assert "6 of 12 accepted labels came from correcting this very run" in result.warnings[0].reason
    assert result.fields["desire"].score.value == 0.5
    fair = qc.score(workspace=folder, uncorrected=True)
    assert (fair.fields["desire"].score.value, fair.warnings) == (0, [])
    study.add_drafts(names, drafts.persuasion, "later")
    assert qc.score(workspace=folder, run="later").warnings == []


@pytest.mark.parametrize("corrected", ["the vote", "a voter"])
def test_corrections_flatter_a_vote_and_its_voters_alike(study, folder, corrected):
    names = study.add_dialogues("persuasion", [3] * 4, draft=False)
    for run in ("apart", "a", "b"):
        study.add_drafts(names, drafts.persuasion, run)
    if corrected == "the vote":
        qc.combine_runs(["a", "b"], workspace=folder)
    study.correct({ANA: lambda task: blind(0) if task.blind else {}}, blind=0.5)
    qc.accept(workspace=folder)
    vote = qc.combine_runs(["a", "b"], workspace=folder).run
    for run in ("b", vote):
        (warning,) = qc.score(workspace=folder, run=run).warnings
        assert "6 of 12 accepted labels came from correcting" in warning.reason
        assert qc.score(workspace=folder, run=run, uncorrected=True).fields["desire"].turns == 6
    assert qc.score(workspace=folder, run="apart").warnings == []
    assert bool(qc.score(workspace=folder, run="a").warnings) == (corrected == "the vote")


def test_nothing_is_scored_against_a_pretag(study, folder, drafted):
    study.add_drafts([drafted], drafts.persuasion, "second")
    with pytest.raises(InputError, match="No turn has both"):
        qc.score(workspace=folder)


def test_twins_count_once(study, folder):
    for corpus, turns in (("short", 2), ("long", 3)):
        rows = table_rows("pool", POOL[: 2 * turns])
        import_files([write_table(folder.parent / f"{corpus}.csv", rows)], workspace=folder)
        study.add_accepted([f"{corpus}/pool"], drafts.persuasion)
    study.add_drafts(["short/pool", "long/pool"], drafts.persuasion, "exact")
    result = qc.score(workspace=folder)
    assert result.fields["desire"].turns == 3
    assert "2 turns are left out" in result.warnings[0].reason
    with open_workspace(folder) as workspace:
        assert describe_dataset(workspace, PERSUASION).turns == 3
