"""Tables, sheets and the lead's edits that meet earlier labels. Nothing is lost or made up."""

from dataclasses import asdict

import openpyxl
import pyarrow.parquet as pq
import pytest

import annotate
import exports
import qc

FIRST = """
[fields.act]
kind = "choice"
options = ["bid", "ask", "other"]
[fields.heat]
kind = "scale"
options = [0, 1, 2]
[fields.feel]
kind = "scale"
options = [0, 1]
items = ["anger", "fear"]
[fields.gripes]
kind = "beliefs"
concern = "gripe"
resolved = "settled"
"""
SECOND = """
[fields.act]
kind = "choice"
options = ["offer", "ask", "greet", "other"]
renamed = { bid = "offer" }
split = { other = ["greet", "other"] }
[fields.tension]
kind = "scale"
options = [0, 1, 2]
was = "heat"
[fields.feel]
kind = "scale"
options = [0, 1]
items = ["anger", "fear", "hope"]
[fields.gripes]
kind = "beliefs"
concern = "gripe"
resolved = "settled"
"""
TURNS = [
    "other,0,anger 1,gripe: The door sticks",
    "bid,1,fear 1,gripe: The door sticks",
    "ask,2,fear 1,gripe: The door sticks",
    "ask,0,fear 1,none",
]


def table(*people, turns=TURNS):
    rows = [f"{who},d,{n},{cells}" for who in people for n, cells in enumerate(turns, 1)]
    return "\n".join(["annotator,dialogue_id,turn,act,heat,feel,gripes", *rows])


@pytest.fixture
def study(take, declare, w):
    declare("talk", ["person"], FIRST)
    take("dialogue_id,speaker,text\n" + "".join(f"d,Al,Words {n}\n" for n in range(4)))
    take(table("ana", "ben"), "students.csv")
    qc.accept(workspace=w)


@pytest.fixture
def published(tmp_path, w):
    def published(column):
        exports.export_dataset(tmp_path / "out", workspace=w)
        [file] = (tmp_path / "out" / "talk").glob("*.parquet")
        return pq.read_table(file).column(column).to_pylist()

    return published


@pytest.fixture
def sheet(tmp_path, w):
    """Export a sheet now. The function that it gives edits that sheet and imports it."""

    def sheet():
        exports.export_review(file := tmp_path / "review.xlsx", workspace=w)

        def send(*edits):
            book = openpyxl.load_workbook(file)
            titles = [cell.value for cell in book.active[1]]
            for turn, column, value in edits:
                book.active.cell(turn + 1, titles.index(column) + 1, value)
            book.save(file)
            result = annotate.import_files(file, workspace=w)
            return " ".join(notice.reason for notice in (*result.warnings, *result.skipped))

        return send

    return sheet


def test_the_old_folder_brings_back_what_was_renamed_and_split(study, declare, published):
    declare("talk", ["person"], SECOND)
    assert published("act") == [None, "offer", "ask", "ask"]
    declare("talk", ["person"], FIRST)
    assert published("act") == ["other", "bid", "ask", "ask"]
    assert published("heat") == [0, 1, 2, 0]


def test_a_table_answers_what_a_change_left_open_and_erases_nothing(
    study, declare, take, published, w
):
    declare("talk", ["person"], SECOND)
    rows = [f"{who},d,{cells}" for who in ("ana", "ben") for cells in ("1,greet,", "2,,hope 1")]
    take("\n".join(["annotator,dialogue_id,turn,act,feel", *rows]), "more.csv")
    assert annotate.workspace_status(workspace=w).next == "qc accept"
    qc.accept(workspace=w)
    assert published("act") == ["greet", "offer", "ask", "ask"]
    assert published("feel")[0] == {"anger": 1, "fear": 0, "hope": None}
    assert published("unknown_labels")[:2] == [["feel=hope"], []]
    assert qc.accept(workspace=w).accepted == 0


def test_the_same_file_does_not_answer_a_later_version(study, declare, take, w):
    declare("talk", ["person"], SECOND)
    before = annotate.labels_frame(workspace=w)
    take(table("ana", "ben"), "students.csv")
    assert annotate.labels_frame(workspace=w).equals(before)


def test_setting_one_field_leaves_the_others_as_unknown_as_they_were(study, declare, published, w):
    declare("talk", ["person"], SECOND)
    before = published("unknown_labels")
    for turn in (1, 2):
        annotate.set_label("d", turn, {"tension": 2}, why="Louder.", workspace=w)
    assert published("unknown_labels") == before
    assert "act" in before[0]
    annotate.set_label("d", 1, {"act": "greet"}, why="A greeting.", workspace=w)
    assert published("unknown_labels")[0] == ["feel=hope"]


def test_an_old_sheet_changes_only_the_cells_that_were_edited(study, sheet, published, w):
    send = sheet()
    annotate.set_label("d", 2, {"heat": 2}, why="Louder.", workspace=w)
    said = send((2, "act", "ask"), (4, "resolved", "Something else"))
    assert said == "`resolved` is not read, since it follows from the gripes cells"
    assert (published("act")[1], published("heat")[1]) == ("ask", 2)


def test_a_concern_reworded_in_one_row_alone_is_refused(study, sheet, published):
    before = published("gripes")
    said = sheet()((2, "gripes", "gripe: The door jams"), (2, "heat", 2))
    assert "'The door sticks' would end and come back at turn 3" in said
    assert (published("gripes"), published("heat")[1]) == (before, 2)


def test_a_concern_reworded_in_every_row_is_published(study, sheet, published):
    assert sheet()(*((turn, "gripes", "gripe: The door jams") for turn in (1, 2, 3))) == ""
    assert published("resolved") == [[], [], [], ["The door jams"]]


def test_a_dispute_on_one_field_leaves_the_ledger_and_an_edit_published(study, take, published, w):
    annotate.set_label("d", 3, {"heat": 1}, why="Calmer.", workspace=w)
    take(table("ben", turns=[TURNS[0].replace("other", "ask")]), "ben.csv")
    assert qc.accept(workspace=w).disputes == 1
    assert (published("act")[0], published("heat")[2]) == (None, 1)
    assert [len(beliefs) for beliefs in published("gripes")] == [1, 1, 1, 0]
    annotate.set_label("d", 1, {"act": "ask"}, why="A question.", workspace=w)
    qc.accept(workspace=w)
    assert [len(beliefs) for beliefs in published("gripes")] == [1, 1, 1, 0]


def test_the_lead_settles_a_dispute_and_what_all_agreed_on_stays(study, take, published, w):
    take(table("ben", turns=[*TURNS[:2], TURNS[2].replace("ask", "bid")]), "ben.csv")
    assert qc.accept(workspace=w).disputes == 1
    done = annotate.set_label("d", 3, {"act": "bid"}, why="It names a price.", workspace=w)
    assert (done.warnings, qc.disputes(workspace=w).disputes) == ([], [])
    assert (published("act")[2], published("heat")) == ("bid", [0, 1, 2, 0])
    assert published("resolved") == [[], [], [], ["The door sticks"]]
    assert annotate.workspace_status(workspace=w).next.startswith("exports dataset")


def test_set_takes_the_words_of_the_scheme(study, published, w):
    annotate.set_label("d", 2, {"gripes.settled": "The door sticks"}, why="Oiled.", workspace=w)
    assert published("resolved") == [[], ["The door sticks"], [], []]


def test_the_scores_that_all_agreed_on_stay_beside_one_that_is_set(study, take, published, w):
    take(table("ben", turns=[TURNS[0].replace("anger 1", "anger 1; fear 1")]), "ben.csv")
    qc.accept(workspace=w)
    annotate.set_label("d", 1, {"feel.fear": 1}, why="He is afraid.", workspace=w)
    assert published("feel")[0] == {"anger": 1, "fear": 1}


def test_the_card_and_the_report_say_what_a_split_took_from_the_agreement(
    study, declare, published, tmp_path, w
):
    declare("talk", ["person"], SECOND)
    published("act")
    said = "leaves out 2 answers that a change of the scheme left unanswered"
    assert said in (tmp_path / "out" / "README.md").read_text()
    assert said in str(asdict(qc.report(workspace=w)))
