"""A study with no server: empty sheets go out, come back filled, and a judge settles the rest."""

import csv
import json
import re
from pathlib import Path

import openpyxl
import pytest

import annotate
import exports
import qc
from tests.study import Study

SCHEME = """
name = "deal"
unit = "message"
roles = ["seller", "buyer"]

[fields.move]
kind = "choice"
definition = "What the message does."
options = { offer = "Names a price.", "ask, politely" = "Asks something.", other = "The rest." }

[fields.doubts]
kind = "beliefs"
speaker = "buyer"
positive = false

[fields.fears]
kind = "beliefs"
speaker = "seller"
concern = "fear"
positive = false
"""
SAID = ["Forty for the bicycle.", "1/2", "=that is too low", "007", "Cash only.", "Agreed, then."]
AGREED = {
    "move": dict.fromkeys(range(1, 7), "offer"),
    "fears": dict.fromkeys((1, 3, 5), "none"),
    "doubts": dict.fromkeys((2, 4, 6), "none"),
}


@pytest.fixture
def deal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "deal").mkdir()
    (tmp_path / "deal" / "scheme.toml").write_text(SCHEME)
    rows = [["a", ("seller", "buyer")[n % 2], text] for n, text in enumerate(SAID)]
    save_csv("chats.csv", [["dialogue_id", "speaker", "text"], *rows])
    study = Study(tmp_path / "workspace")
    study.run(annotate.add_scheme, "deal")
    study.run(annotate.import_files, "chats.csv")
    study.run(exports.export_review, "blank.xlsx", blank=True)
    return study


def save_csv(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def cells(file):
    """Return the first sheet's cells, by column title and then by turn."""
    columns = openpyxl.load_workbook(file).worksheets[0].columns
    return {title.value: dict(enumerate(own, 1)) for title, *own in columns}


def fill(source, target, *changes, keep=None):
    """Save a filled copy of a sheet. With `keep`, it is a CSV file of only those columns."""
    found = cells(source)
    for change in changes:
        for title, values in change.items():
            for turn, value in values.items():
                found[title][turn].value = value
    if keep:
        save_csv(target, [keep, *([found[t][n].value for t in keep] for n in range(1, 7))])
    else:
        found["dialogue_id"][1].parent.parent.save(target)
    return target


def label(study, who, *changes, source="blank.xlsx"):
    file = fill(source, f"{who}.xlsx", AGREED, *changes)
    return study.run(annotate.import_files, file, author=who)


def reasons(notices):
    return "\n".join(f"{notice.record}: {notice.reason}" for notice in notices)


def modes(study):
    return {(row["annotator"], row["mode"]) for row in study.rows("deal_annotations")}


def published(study, name):
    rows = [row for row in study.rows("deal") if row[name] is not None]
    return {row["turn"]: [belief["text"] for belief in row[name]] for row in rows}


class TestAnEmptySheet:
    def test_it_says_what_to_enter(self, deal):
        book = openpyxl.load_workbook("blank.xlsx")
        (check,) = (one for one in book["deal"].data_validations.dataValidation if one.type)
        sheet, place = check.formula1.split("!")
        guide = book[sheet.strip("'")]
        assert [cell.value for (cell,) in guide[place]] == ["offer", "ask, politely", "other"]
        assert "Names a price." in [cell.value for cell in guide["C"]]
        assert '"fear: TEXT"' in "".join(cell.value or "" for cell in guide["C"])
        grey = [turn for turn, cell in cells("blank.xlsx")["fears"].items() if cell.fill.fill_type]
        assert grey == [2, 4, 6]
        assert all(cell.data_type != "f" for row in book["deal"] for cell in row)

    def test_it_shows_no_label_that_the_workspace_has(self, deal):
        label(deal, "ana")
        deal.accept()
        deal.run(exports.export_review, "later.xlsx", blank=True)
        assert {cell.value for name in AGREED for cell in cells("later.xlsx")[name].values()} == {
            None
        }

    def test_it_is_blind_work_whichever_columns_come_back(self, deal):
        result = label(deal, "ana")
        assert (result.blind, result.warnings, result.skipped, result.findings) == (6, [], [], {})
        file = fill("blank.xlsx", "b.csv", AGREED, keep=["dialogue_id", "turn (blind)", "move"])
        assert deal.run(annotate.import_files, file, author="ben").warnings == []
        deal.accept()
        assert modes(deal) == {("annotator-1", "blind"), ("annotator-2", "blind")}

    def test_it_needs_its_author(self, deal):
        with pytest.raises(annotate.InputError, match="--author NAME"):
            deal.run(annotate.import_files, fill("blank.xlsx", "a.xlsx", AGREED))

    def test_a_comment_reaches_the_judge(self, deal):
        label(deal, "ana", {"comment": {2: "Half of what?"}, "move": {2: "other"}})
        label(deal, "ben")
        deal.accept()
        (dispute,) = deal.run(qc.disputes).disputes
        assert dispute.answers["ana"]["comment"] == ["Half of what?"]

    def test_a_row_of_beliefs_that_was_passed_over_is_named(self, deal):
        result = label(deal, "ana", {"fears": {1: "fear: No cash.", 3: None}})
        assert re.search("fears will not count at turn 5.*fill in turn 3", reasons(result.warnings))

    def test_a_misplaced_label_and_a_finding_are_given_a_place(self, deal):
        result = label(deal, "ana", {"fears": {4: "none"}, "move": {5: None}})
        assert "turn 4 (row 5): a label in another speaker's row" in reasons(result.warnings)
        assert result.first_findings == {"missing_move": "chats/a, turn 5"}

    def test_it_is_not_blind_for_someone_who_reviewed_the_labels(self, deal):
        label(deal, "ana")
        deal.accept()
        deal.run(exports.export_review, "review.xlsx")
        file = fill("review.xlsx", "r.xlsx", {"checked": {1: "x"}})
        deal.run(annotate.import_files, file, author="rita")
        result = label(deal, "rita")
        assert (result.blind, "rita has seen" in reasons(result.warnings)) == (0, True)

    def test_the_report_asks_for_more_sheets_and_not_for_a_server(self, deal):
        label(deal, "ana")
        label(deal, "ben", {"move": {2: "other"}})
        advice = "\n".join(deal.run(qc.report).next_steps)
        assert ("exports review sheet.xlsx --blank" in advice, "push" in advice) == (True, False)

    def test_status_asks_for_the_sheets_that_are_out(self, deal):
        file = fill("blank.xlsx", "a.xlsx", {"move": {1: "offer"}})
        deal.run(annotate.import_files, file, author="ana")
        deal.accept()
        assert deal.run(annotate.workspace_status).next == "annotate import FILE --author NAME"


class TestATableOfOnesOwn:
    ROWS = (["dialogue_id", "turn", "move"], ["chats/a", 1, "offer"])

    @pytest.mark.parametrize("first", [True, False])
    def test_whoever_would_not_be_compared_is_named_and_can_be_brought_in(self, deal, first):
        save_csv("cai.csv", self.ROWS)
        steps = [
            lambda: deal.run(annotate.import_files, "cai.csv", author="cai"),
            lambda: label(deal, "ana"),
        ]
        _, second = (step() for step in (steps if first else steps[::-1]))
        assert re.search(
            "cai's table .* blind work of ana.*--saw nothing", reasons(second.warnings)
        )
        again = deal.run(annotate.import_files, "cai.csv", author="cai", saw="nothing")
        assert again.warnings == []
        deal.accept()
        assert {mode for _, mode in modes(deal)} == {"blind"}

    def test_a_forgotten_author_is_pointed_out(self, deal):
        save_csv("cai.csv", self.ROWS)
        with pytest.raises(annotate.InputError, match="Add --author"):
            deal.run(annotate.import_files, "cai.csv", saw="nothing")
        assert deal.run(annotate.import_files, "cai.csv").unattributed == 1


class TestAReviewSheet:
    @pytest.fixture
    def review(self, deal):
        label(deal, "ana")
        deal.accept()
        deal.run(exports.export_review, "review.xlsx")
        return "review.xlsx"

    def test_one_that_showed_no_draft_is_blind_work(self, deal):
        deal.run(annotate.pretag_dialogues)
        written = deal.run(exports.export_review, "empty.xlsx", include_pretags=True)
        assert written.holds == ["It holds the dialogues of chats, and shows none of their labels."]
        label(deal, "ana", source="empty.xlsx")
        deal.accept()
        assert modes(deal) == {("annotator-1", "blind")}

    def test_it_is_still_one_without_source_and_split(self, deal, review):
        keep = ["dialogue_id", "turn", "move", "comment", "row_mark"]
        edit = {"move": {2: "other"}, "comment": {2: "No price.", 3: "Hm."}}
        result = deal.run(
            annotate.import_files, fill(review, "r.csv", edit, keep=keep), author="rita"
        )
        assert result.annotators == {"rita": 1}
        assert "turn 3: a comment that stands beside no label" in reasons(result.warnings)
        deal.accept()
        assert deal.run(qc.disputes).disputes[0].answers["rita"]["comment"] == ["No price."]

    def test_a_corrected_copy_says_what_it_replaces_and_misses_nothing(self, deal, review):
        ticks = {"checked": {1: "x", 2: "x"}}
        deal.run(annotate.import_files, fill(review, "r.xlsx", ticks), author="rita")
        file = fill(review, "r.xlsx", ticks, {"move": {1: None, 2: "other"}})
        result = deal.run(annotate.import_files, file, author="rita")
        assert result.findings == {}
        assert "replaces rita's earlier answers at turn 2" in reasons(result.warnings)

    @pytest.mark.parametrize("source", ["blank.xlsx", "review.xlsx"])
    def test_other_words_leave_a_row_out_but_a_spreadsheets_own_do_not(self, deal, review, source):
        texts = {"text": {1: "Something else entirely.", 2: "01-Feb", 3: "#NAME?", 4: 7}}
        moves = {"move": dict.fromkeys(range(1, 5), "other")}
        result = deal.run(
            annotate.import_files, fill(source, "r.xlsx", texts, moves), author="rita"
        )
        assert result.annotators == {"rita": 3}
        assert [notice.record for notice in result.skipped] == ["r.xlsx, dialogue chats/a, turn 1"]

    def test_disputed_cells_are_marked_and_are_not_missing_from_a_dataset(self, deal, review):
        label(deal, "ben", {"move": {2: "other"}})
        deal.accept()
        deal.run(exports.export_review, "again.xlsx")
        found = cells("again.xlsx")
        assert [turn for turn, cell in found["move"].items() if cell.fill.fill_type] == [2]
        assert found["disputed"][2].value == "move"
        deal.run(exports.export_dataset, "dataset")
        assert annotate.import_files("dataset", workspace="other").findings == {}


class TestAJudge:
    @pytest.fixture
    def letters(self, deal):
        """Dispute the fears at turn 1 and the doubts at turn 4. Return ana's and ben's letter."""
        label(deal, "ana", {"fears": {1: "fear: No cash.", 3: "fear: No cash."}})
        label(deal, "ben", {"doubts": {4: "concern: Rust."}})
        deal.accept()
        deal.run(qc.disputes, sheet="disputes.xlsx")
        answers = cells("disputes.xlsx")["answers"][1].value.split("Answer ")[1:]
        return [one[0] for one in sorted(answers, key=lambda one: "\nfear: No cash." not in one)]

    def judge(self, study, **changes):
        file = fill("disputes.xlsx", "judged.xlsx", changes)
        return study.run(annotate.import_files, file, judge=True, author="jay")

    def test_each_field_of_beliefs_takes_its_own_letter(self, deal, letters):
        result = self.judge(deal, chosen_answer={1: letters[0], 4: letters[1]})
        assert (result.skipped, result.warnings, deal.accept().disputes) == ([], [], 0)
        assert published(deal, "fears") == {1: ["No cash."], 3: ["No cash."], 5: []}
        assert published(deal, "doubts") == {2: [], 4: ["Rust."], 6: []}

    def test_a_letter_goes_with_a_changed_cell(self, deal, letters):
        self.judge(deal, chosen_answer={1: letters[0], 4: letters[0]}, move={1: "other"})
        assert deal.accept().disputes == 0
        assert deal.rows("deal")[0]["move"] == "other"
        assert published(deal, "fears")[3] == ["No cash."]

    def test_a_letter_does_not_stand_in_for_an_unusable_cell(self, deal, letters):
        result = self.judge(deal, chosen_answer={1: letters[0]}, move={1: "othr"})
        assert (result.verdicts, deal.accept().disputes) == (0, 2)

    def test_own_beliefs_need_the_later_rows_and_no_earlier_one(self, deal, letters):
        result = self.judge(deal, doubts={4: "concern: Brakes."})
        assert "doubts also needs a value at turn 6" in reasons(result.skipped)
        assert deal.accept().disputes == 2
        result = self.judge(deal, doubts=dict.fromkeys((4, 6), "concern: Brakes."))
        assert "turn 1: it is still in dispute (no majority on fears)" in reasons(result.warnings)
        assert deal.accept().disputes == 1
        assert published(deal, "doubts") == {2: [], 4: ["Brakes."], 6: ["Brakes."]}

    def test_a_later_letter_leaves_what_was_settled_before(self, deal, letters):
        self.judge(deal, doubts=dict.fromkeys((4, 6), "concern: Brakes."))
        self.judge(deal, chosen_answer={1: letters[0]})
        assert deal.accept().disputes == 0
        assert published(deal, "doubts")[6] == ["Brakes."]

    @pytest.mark.parametrize("form", ["Answer {}", "({})", "answer {}."])
    def test_a_letter_may_be_written_as_the_sheet_names_it(self, deal, letters, form):
        result = self.judge(deal, chosen_answer={1: form.format(letters[0])})
        assert (result.skipped, result.verdicts, deal.accept().disputes) == ([], 6, 0)
        assert published(deal, "fears")[1] == ["No cash."]

    @pytest.mark.parametrize(
        "left_out", [{"move": {6: None}}, {"move": {6: None}, "doubts": {6: None}}]
    )
    def test_a_letter_with_no_answer_to_the_dispute_is_refused(self, deal, left_out):
        label(deal, "ana")
        label(deal, "ben", {"move": {6: "other"}})
        label(deal, "cy", {"move": {1: "other"}}, left_out)
        deal.accept()
        deal.run(qc.disputes, sheet="disputes.xlsx")
        answers = cells("disputes.xlsx")["answers"][1].value.split("Answer ")[1:]
        (letter,) = (one[0] for one in answers if "[move] other" in one)
        result = self.judge(deal, chosen_answer={6: letter})
        assert f"there is no answer '{letter}' for move at turn 6" in reasons(result.skipped)
        assert (result.verdicts, deal.accept().disputes) == (0, 1)
        assert deal.rows("deal")[0]["move"] == "offer"

    def test_a_judges_slip_resolves_nothing(self, deal, letters):
        result = self.judge(deal, doubts={4: PILLS, 6: SLIP})
        assert "is nearly the open concern" in reasons(result.skipped)
        assert (result.verdicts, deal.accept().disputes) == (0, 2)


PILLS, SLIP = "concern: He won't take pills.", "concern: He wont take pils."


class TestARepeatedConcern:
    def resolved(self, study):
        study.accept()
        return {row["turn"] for row in study.rows("deal") if row["doubts_resolved"]}

    @pytest.mark.parametrize("cell", [SLIP, "He won't take pills.", "same"])
    def test_a_slip_is_reported_with_its_row_and_resolves_nothing(self, deal, cell):
        result = label(deal, "ana", {"doubts": {2: PILLS, 4: cell, 6: PILLS}})
        assert "turn 4 (row 5): doubts is left empty" in reasons(result.warnings)
        assert self.resolved(deal) == set()
        assert published(deal, "doubts") == {2: ["He won't take pills."]}

    def test_other_punctuation_is_the_same_concern(self, deal):
        result = label(deal, "ana", {"doubts": {2: PILLS, 4: "- concern - he wont take pills"}})
        assert (result.warnings, self.resolved(deal)) == ([], {6})
        assert published(deal, "doubts")[4] == ["He won't take pills."]

    @pytest.mark.parametrize(
        "cell", ["concern: He will take pills.", "positive: He wont take pils.", f"{PILLS}\n{SLIP}"]
    )
    def test_another_belief_is_no_slip(self, deal, cell):
        assert label(deal, "ana", {"doubts": {2: PILLS, 4: cell}}).warnings == []

    def test_a_line_with_no_mark_is_reported(self, deal):
        result = label(deal, "ana", {"doubts": {2: "Rust."}})
        assert "(row 3): a line of doubts does not begin with `concern:`" in reasons(
            result.warnings
        )

    def test_a_later_table_continues_the_stored_rows(self, deal):
        label(deal, "ana", {"doubts": dict.fromkeys((2, 4, 6), PILLS)})
        save_csv("more.csv", [["dialogue_id", "turn", "doubts"], ["chats/a", 4, SLIP]])
        result = deal.run(annotate.import_files, "more.csv", author="ana")
        assert "turn 4 (line 2): doubts is left empty" in reasons(result.warnings)
        assert self.resolved(deal) == set()

    @pytest.mark.parametrize("cell", [SLIP, "same"])
    def test_a_finished_corpus_is_checked_too(self, deal, cell):
        rows = [["b", "buyer", f"Message {n}.", own] for n, own in enumerate([PILLS, cell, "none"])]
        save_csv("done.csv", [["dialogue_id", "speaker", "text", "doubts"], *rows])
        result = deal.run(annotate.import_files, "done.csv", scheme="deal")
        assert "turn 2 (line 3): doubts is left empty" in reasons(result.warnings)
        assert published(deal, "doubts") == {1: ["He won't take pills."]}

    @pytest.mark.parametrize("author", [None, "rita"])
    @pytest.mark.parametrize("turn", [2, 4])
    def test_a_reviewers_slip_changes_nothing(self, deal, author, turn):
        label(deal, "ana", {"doubts": dict.fromkeys((2, 4, 6), PILLS)})
        deal.accept()
        deal.run(exports.export_review, "review.xlsx")
        file = fill("review.xlsx", "back.xlsx", {"doubts": {turn: SLIP}})
        result = deal.run(annotate.import_files, file, author=author)
        assert "is nearly the open concern" in reasons(result.skipped)
        assert (result.labels, self.resolved(deal)) == (0, set())

    def test_what_tomkit_wrote_is_read_as_it_stands(self, deal):
        texts = {2: "One concern: rust; concern: brakes.", 4: "same"}
        given = {n: json.dumps([{"text": t, "polarity": "negative"}]) for n, t in texts.items()}
        label(deal, "ana", {"doubts": given})
        deal.accept()
        deal.run(exports.export_review, "review.xlsx")
        file = fill("review.xlsx", "back.xlsx", {"checked": dict.fromkeys(range(1, 7), "x")})
        result = deal.run(annotate.import_files, file, author="rita")
        assert (result.skipped, deal.accept().disputes) == ([], 0)
        assert published(deal, "doubts") == {2: [texts[2]], 4: ["same"], 6: []}

    def test_only_the_edited_cell_is_said_to_be_replaced(self, deal):
        label(deal, "ana", {"doubts": {2: PILLS}})
        result = label(deal, "ana", {"doubts": {2: "concern: Rust."}})
        assert reasons(result.warnings).endswith("replaces ana's earlier answers at turn 2")


def test_an_answer_is_taken_back_by_undoing_its_import(deal):
    label(deal, "ana")
    deal.run(qc.undo_accept)
    label(deal, "ana", {"move": {1: None}})
    deal.accept()
    assert [row["move"] for row in deal.rows("deal")[:2]] == [None, "offer"]
