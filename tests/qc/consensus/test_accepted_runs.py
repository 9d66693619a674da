"""A run's labels can be published as a model's, and are never treated as checked."""

import pytest

import annotate
import exports
import qc
from annotate.workspace.database import open_workspace
from annotate.workspace.twin_choice import training_examples
from exports.reader import load_dialogues
from schemas.errors import InputError
from tests.study import ANA, BEN, Study
from tests.study.drafts import blind, persuasion


def sources(study, **options):
    rows = study.rows("persuasion", **options)
    return {(row["dialogue_id"], row["turn"]): row["source"].partition(":")[0] for row in rows}


def card(study):
    return (study.export() / "README.md").read_text(encoding="utf-8")


def test_a_run_fills_only_what_people_left(study):
    first, second = study.add_dialogues("persuasion", [2, 2])
    study.import_labels({first: {1: {"desire": 1}, 2: {"desire": 1}}}, author="ana")
    study.import_labels({first: {2: {"desire": 0}}}, author="ben")

    result = study.accept(run="draft")

    assert (result.total, result.model_labelled, result.disputes) == (4, 4, 1)
    rows = {(row["dialogue_id"], row["turn"]): row for row in study.rows("persuasion")}
    assert [rows[first, 1]["desire"], rows[first, 2]["desire"]] == [1, None]
    assert (rows[second, 1]["desire"], rows[second, 1]["source"]) == (-1, "model:draft")
    assert rows[first, 1]["source"].startswith("model:")
    assert "The run draft labelled 4 turns" in (text := card(study))
    assert "their quality is unknown" in text


def test_nothing_learns_from_an_accepted_run_or_is_scored_on_it(study):
    names = study.add_dialogues("persuasion", [2] * 6)
    study.import_labels({names[0]: {1: {"desire": 1}}}, author="ana")
    study.add_drafts(names, persuasion, run="same")
    study.accept(run="draft")

    with open_workspace(study.workspace) as opened:
        learned = [example.track for example in training_examples(opened)]
    assert learned in ([], [{1: {"desire": 1}}])
    scores = study.run(qc.score, run="same")
    assert {name: one.turns for name, one in scores.fields.items()} == {"desire": 1}
    study.push("correction", [BEN], round_name="more")
    assert {task.dialogue for task in study.tasks(BEN, "more")} == set(names)


def test_the_choice_holds_until_it_is_changed_or_undone(study):
    study.add_dialogues("persuasion", [2])
    study.accept(run="draft")
    study.add_dialogues("persuasion", [3], corpus="later")
    assert study.run(annotate.workspace_status).next.startswith("qc accept")
    assert study.accept().model_labelled == 5

    assert study.accept(run=[]).withdrawn == 5
    with pytest.raises(InputError, match="Nothing can be exported"):
        study.export()
    study.run(qc.undo_accept)
    assert len(sources(study)) == 5


def test_the_card_gives_the_accuracy_on_a_blind_sample(study):
    study.add_dialogues("persuasion", [2] * 8)
    study.push("correction", [ANA], round_name="sample", sample=4)
    for task in study.tasks(ANA, "sample"):
        study.answer_by_turn(task, {1: blind(desire=-1), 2: blind(desire=1)})
    study.pull()

    result = study.accept(run="draft", trust=[ANA])

    assert (result.total, result.model_labelled) == (16, 8)
    assert "| desire | share equal to the answer in a random blind sample | 0.50 |" in card(study)


def test_an_imported_dataset_still_knows_what_a_model_made(study, tmp_path):
    study.add_dialogues("persuasion", [2] * 4)
    study.accept(run="draft")
    other = Study(tmp_path / "other")

    other.run(annotate.import_files, [study.export()])

    assert set(sources(other).values()) == {"model"}
    with open_workspace(other.workspace) as opened:
        assert not list(training_examples(opened))


def test_a_dataset_gives_a_runs_labels_to_train_on_and_never_to_score_on(study):
    study.add_dialogues("persuasion", [2] * 12)
    study.accept(run="draft")
    folder = study.export()

    assert {"train", "test"} <= {path.stem for path in (folder / "persuasion").iterdir()}
    assert load_dialogues(folder, "persuasion", "train")
    assert load_dialogues(folder, "persuasion", "test") == []
    with pytest.raises(InputError, match="Nothing can be exported"):
        study.run(exports.export_chat, study.files / "chat")
