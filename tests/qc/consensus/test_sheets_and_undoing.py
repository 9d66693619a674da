"""A judge's letters, a mistaken import, and edits whose concern has gone."""

import openpyxl
import pytest

import annotate
import exports
import qc
from tests.study import ANA, BEN, JUDGE, Concern
from tests.study.drafts import COST, TIME


def fill(file, **by_column):
    """Write into a sheet's cells, given as column={turn: value}. Return its rows as they were."""
    book = openpyxl.load_workbook(file)
    header, *rows = book.worksheets[0].rows
    titles = [cell.value for cell in header]
    before = [{title: cell.value for title, cell in zip(titles, row, strict=True)} for row in rows]
    for column, values in by_column.items():
        for turn, value in values.items():
            rows[turn - 1][titles.index(column)].value = value
    book.save(file)
    return before


@pytest.fixture
def sheet(study, drafted, tmp_path):
    study.correct({ANA: {}, BEN: {1: {"concerns": [Concern("The hall is cold.", 1, 2)]}}})
    study.accept()
    study.run(qc.disputes, sheet=tmp_path / "disputes.xlsx")
    return tmp_path / "disputes.xlsx"


def concerns(study):
    rows = study.rows("persuasion")
    return [[b["text"] for b in row["beliefs"] if b["polarity"] == "negative"] for row in rows]


def test_one_letter_chooses_a_whole_ledger(study, sheet):
    answers = fill(sheet)[0]["answers"].split("Answer ")[1:]
    (letter,) = (answer[0] for answer in answers if "\nconcern: The hall is cold.\n" in answer)
    fill(sheet, chosen_answer={1: letter.lower()})
    with pytest.raises(annotate.InputError, match="Add --judge"):
        study.run(annotate.import_files, [sheet], author="judith")
    assert study.run(annotate.import_files, [sheet], judge=True).verdicts == 3
    assert study.accept().disputes == 0
    assert concerns(study) == [["The hall is cold."], [], []]


def test_a_letter_in_one_dialogue_goes_with_filled_fields_in_another(study, tmp_path):
    names = study.add_dialogues("persuasion", [1, 1], draft=False)
    for who, desire in (("ana", 0), ("ben", 1)):
        study.import_labels({name: {1: {"desire": desire}} for name in names}, author=who)
    study.accept()
    study.run(qc.disputes, sheet=(sheet := tmp_path / "disputes.xlsx"))
    fill(sheet, chosen_answer={1: "A"}, desire={2: -1})

    result = study.run(annotate.import_files, [sheet], judge=True)

    assert (result.verdicts, result.skipped, study.accept().disputes) == (2, [], 0)


@pytest.mark.parametrize("letters", [{1: "A", 2: "B"}, {1: "Q"}])
def test_an_unclear_choice_is_skipped(study, sheet, letters):
    fill(sheet, chosen_answer=letters)
    result = study.run(annotate.import_files, [sheet], judge=True)
    assert (result.verdicts, len(result.skipped), study.accept().disputes) == (0, 1, 1)


def test_a_verdict_that_waits_for_another_judge_is_said_to_wait(study, sheet):
    study.send_out([JUDGE])
    fill(sheet, chosen_answer={1: "A"})
    (warning,) = study.run(annotate.import_files, [sheet], judge=True, author="jay").warnings
    assert warning.reason.startswith(f"this verdict waits for {JUDGE}")
    study.accept()
    assert [dispute.waits_for for dispute in study.run(qc.disputes).disputes] == [[JUDGE]]


def test_undo_takes_back_a_mistaken_import_and_not_the_accept_before_it(study, drafted):
    study.correct({ANA: {}})
    study.accept()
    before = study.rows("persuasion")
    study.import_labels({drafted: {1: {"desire": 1}}}, author="typo")
    assert study.run(qc.undo_accept).rule == "import"
    study.accept()
    assert study.rows("persuasion") == before
    study.import_labels({drafted: {1: {"desire": 1}}}, author="typo")
    assert study.accept().disputes == 1


def test_an_edit_of_a_concern_that_has_gone_publishes_nothing(study, drafted):
    study.correct({ANA: {}})
    study.accept()
    study.run(annotate.set_label, drafted, 1, {"beliefs.reword": f"{COST} => Dear."}, why="Short.")
    assert concerns(study)[0] == ["Dear.", TIME]
    study.accept(exclude=[ANA])
    assert study.rows("persuasion") == []


def test_a_ticked_row_in_the_middle_of_a_ledger_is_no_vote_on_the_beliefs(study, drafted, tmp_path):
    study.correct({ANA: {}})
    study.accept()
    study.run(exports.export_review, file := tmp_path / "review.xlsx")
    fill(file, checked={2: "x"})
    study.run(annotate.import_files, [file], author="rosalind")
    study.accept()
    votes = study.rows("persuasion")[1]["votes"]
    assert votes["strategy"] == {"gave": 2, "answered": 2}
    assert votes["beliefs"] == {"gave": 1, "answered": 1}
