"""The card's figures, from rounds that went through the real planner."""

import re

import annotate
import qc
from exports import export_dataset
from tests.exports.test_dataset import rows_in
from tests.study import ANA, BEN, CAI, JUDGE, Study


def cells(folder, start):
    lines = (folder / "README.md").read_text().splitlines()
    (line,) = (line for line in lines if line.startswith(start))
    return [cell.strip() for cell in line.split("|")[1:]]


def answer(task):
    return {"strategy": ["Task Inquiry"], "desire": task.turn % 2}


def test_the_card_has_the_figures_of_qc_estimate_unless_it_is_of_a_part(tmp_path):
    folder, out = tmp_path / "w", tmp_path / "d"
    study = Study(folder)
    names = study.add_dialogues("persuasion", [2, 3, 4] * 4)
    study.correct({ANA: answer}, sample=6)
    export_dataset(out, workspace=folder, include_pretags=True)
    share = qc.estimate(workspace=folder).fields["desire"]["1"]
    figures = f"{100 * share.value:.1f}% ({100 * share.ci95[0]:.1f} to {100 * share.ci95[1]:.1f})"
    assert cells(out, "| desire | 1")[2] == figures
    assert "Use the estimates below" in (out / "README.md").read_text()
    export_dataset(out, workspace=folder, include_pretags=True, ids=names[:2])
    assert "stimates" not in (out / "README.md").read_text()


def test_a_corpus_that_people_labelled_whole_is_counted_and_a_missed_label_is_not_zero(tmp_path):
    folder, out = tmp_path / "w", tmp_path / "d"
    study = Study(folder)
    study.add_dialogues("persuasion", [2, 3] * 3)
    study.correct({ANA: answer}, "sample", sample=3)
    study.accept()
    export_dataset(out, workspace=folder)
    assert "quote an estimate together with its interval" in (out / "README.md").read_text()
    study.correct({BEN: lambda task: {"strategy": ["Personal Story"]}})
    study.accept(trust=[ANA, BEN])
    assert export_dataset(out, workspace=folder).left_out == {}
    card = (out / "README.md").read_text()
    assert "quote the counts above" in card
    assert "quote an estimate" not in card
    assert int(cells(out, "| Personal Story")[2]) > 0
    assert re.fullmatch(r"0\.0% to [\d.]+% \\\*", cells(out, "| strategy | Personal Story")[2])


def test_a_verdict_on_a_whole_dialogue_does_not_make_its_agreed_turns_disputed(tmp_path):
    study = Study(tmp_path / "w")
    study.add_dialogues("persuasion", [4])
    other = {"strategy": ["Personal Story"]}
    study.correct({ANA: answer, BEN: lambda task: answer(task) | (other if task.turn == 2 else {})})
    study.accept()
    (task,) = study.send_out([JUDGE])
    study.side_with(task, ANA)
    study.pull()
    study.accept()
    export_dataset(tmp_path / "d", workspace=study.workspace)
    card = (tmp_path / "d" / "README.md").read_text()
    assert "Decided by a judge: 4 turns.\n  - In 1 of them, an annotator had given another" in card
    assert "In 3 of them, no annotator had given another value" in card
    assert "For at least 4 accepted turns" in card


def test_an_export_leaves_out_an_answer_that_was_taken_back(tmp_path):
    folder, out = tmp_path / "w", tmp_path / "d"
    study = Study(folder)
    study.add_dialogues("persuasion", [3, 3])
    study.correct({ANA: answer})
    qc.accept(workspace=folder)
    study.opt_out(study.tasks(ANA)[0])
    study.pull()
    result = export_dataset(out, workspace=folder)
    assert (result.rows, result.left_out) == (3, {"changed": 3})
    assert "1 dialogue changed after" in str(result.notes)
    qc.accept(workspace=folder)
    assert export_dataset(out, workspace=folder).left_out == {"not_accepted": 3}


def test_an_excluded_annotator_is_in_no_row_and_no_figure(tmp_path):
    folder, out = tmp_path / "w", tmp_path / "d"
    study = Study(folder)
    study.add_dialogues("persuasion", [3, 3])
    odd = {"strategy": ["Personal Story"], "desire": -1}
    study.correct(
        {ANA: lambda task: odd if task.turn == 1 else answer(task), BEN: answer, CAI: answer},
    )
    qc.accept(workspace=folder)
    qc.accept(workspace=folder, exclude=[ANA])
    export_dataset(out, workspace=folder)
    rows = rows_in(out, "persuasion") + rows_in(out, "persuasion_annotations")
    assert {row["source"] for row in rows} == {"people:annotator-2", "people:annotator-3"}
    assert "annotator-1" not in (out / "record" / "persuasion.jsonl").read_text()
    _, value, _, plain, _, _, turns, annotators, *_ = cells(out, "| persuasion desire")
    assert (value, plain, turns, annotators) == ("1.00", "1.00", "6", "2")


def test_a_verdict_is_not_called_a_vote_and_outlasts_a_round_trip(tmp_path):
    folder, new, out = tmp_path / "w", tmp_path / "new", tmp_path / "d"
    study = Study(folder)
    study.add_dialogues("support", [4])
    study.correct({ANA: {2: {"intent": "To stay."}}, BEN: {}})
    qc.accept(workspace=folder)
    (task,) = study.send_out([JUDGE])
    study.side_with(task, ANA)
    study.pull()
    qc.accept(workspace=folder)
    export_dataset(out, workspace=folder)
    annotate.import_files(out, workspace=new)
    assert qc.accept(workspace=new).withdrawn == 0
    for workspace in (folder, new):
        export_dataset(out, workspace=workspace)
        card = (out / "README.md").read_text()
        assert re.search(r"Accepted by the rule single \(.*\): 2 turns", card)
        assert "Decided by a judge: 1 turn.\n  - In 1 of them, an annotator had given" in card

    qc.accept(workspace=folder, exclude=[ANA])
    export_dataset(out, workspace=folder)
    assert rows_in(out, "support")[0]["intent"] != "To stay."
    assert "Decided by a judge" not in (out / "README.md").read_text()
    qc.undo_accept(workspace=folder)
    export_dataset(out, workspace=folder)
    assert len(rows_in(out, "support_annotations")) == 6
