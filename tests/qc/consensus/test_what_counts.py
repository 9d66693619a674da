"""Whose labels reach the dataset, the card and the report. Each test is one way to get it wrong."""

import random
from xml.etree import ElementTree

import openpyxl
import pytest

import annotate
import exports
import qc
from tests.study import ANA, BEN, CAI, JUDGE, Study

ACTS = ["ask", "give", "other"]
SCHEME = """
name = "talk"
unit = "message"
roles = ["ann", "bob"]
[fields.quote]
kind = "sentence"
[fields.act]
kind = "choice"
options = ["ask", "give", "other"]
"""
FIRST = "made_talk/d0"


def declare(study, text=SCHEME):
    (study.files / "talk").mkdir(exist_ok=True)
    (study.files / "talk" / "scheme.toml").write_text(text, encoding="utf-8")
    study.run(annotate.add_scheme, study.files / "talk")


def add_talk(study, lengths=(1,), **options):
    draft = {"act": "ask", "quote": "Drafted."}
    return study.add_dialogues(
        "talk", lengths, roles=["ann", "bob"], draft=lambda name, turn: draft, **options
    )


@pytest.fixture
def study(tmp_path):
    study = Study(tmp_path / "workspace")
    declare(study)
    return study


def label(study, person, *acts, **options):
    labels = {turn: {"act": act} for turn, act in enumerate(acts, 1)}
    return study.import_labels({FIRST: labels}, author=person, **options)


def acts(study):
    return [row["act"] for row in study.rows("talk")]


def card(study):
    return (study.export() / "README.md").read_text(encoding="utf-8")


def alpha(study, **options):
    return study.run(qc.report, **options).fields["act"].krippendorff_alpha_nominal.value


def fill_in(file, rows):
    """Type {row number: {column: value}} into a sheet, and save it."""
    book = openpyxl.load_workbook(file)
    columns = [cell.value for cell in book["talk"][1]]
    for number, values in rows.items():
        for column, value in values.items():
            book["talk"].cell(number + 1, columns.index(column) + 1, value)
    book.save(file)
    return file


def review_sheet(study, name, rows):
    study.run(exports.export_review, study.files / name, include_pretags=True)
    return fill_in(study.files / name, rows)


def test_a_corrected_answer_replaces_the_accepted_one(study):
    add_talk(study)
    study.correct({ANA: {}})
    study.accept()
    study.answer(min(study.tasks(ANA), key=lambda task: task.turn), {"act": "give"})
    study.pull()
    assert acts(study) == []
    assert study.run(annotate.workspace_status).schemes["talk"].changed == [FIRST]
    assert study.accept().replaced == 1
    assert acts(study) == ["give", "ask"]


def test_an_opt_out_and_an_exclusion_take_labels_out(study):
    add_talk(study)
    study.correct({ANA: {}})
    study.accept()
    study.opt_out(min(study.tasks(ANA), key=lambda task: task.turn))
    study.pull()
    study.accept()
    assert [row["turn"] for row in study.rows("talk")] == [2]
    study.accept(exclude=[ANA])
    assert not any(study.dataset().values())
    assert study.run(annotate.workspace_status).excluded == [ANA]


def test_another_studys_dataset_leaves_the_policy_alone(study, tmp_path):
    other = Study(tmp_path / "other")
    declare(other)
    (name,) = add_talk(other, corpus="theirs")
    other.import_labels({name: {1: {"act": "ask"}}}, author="dee")
    other.accept()
    add_talk(study)
    for person, act in [(ANA, "give"), (BEN, "give"), (CAI, "ask")]:
        label(study, person, act)
    study.accept(rule="unanimous", exclude=[CAI])
    study.run(annotate.import_files, other.export())
    result = study.accept()
    assert (result.rule, result.excluded) == ("unanimous", [CAI])
    assert study.accepted(FIRST)[1]["act"] == "give"


def test_the_card_and_the_report_leave_out_the_same_people(study):
    add_talk(study, [2])
    for person in (ANA, BEN):
        label(study, person, "ask", "ask", "give", "give")
    label(study, CAI, "give", "other", "ask", "other")
    assert alpha(study) < 0.2
    assert alpha(study, exclude=CAI) == 1
    study.accept(exclude=[CAI])
    assert alpha(study) == 1
    assert "| talk act | 1.00 |" in card(study)


def test_an_edit_in_the_first_of_two_rounds_is_the_newest_answer(study):
    add_talk(study)
    study.correct({name: {2: {"act": "give"}} for name in (ANA, BEN)})
    study.correct({ANA: lambda task: {"act": "other"}}, "second", again=True)
    for task in study.tasks(ANA):
        study.answer(task, {"quote": "Second thoughts."})
    study.pull()
    study.accept()
    assert acts(study) == ["ask", "give"]
    assert alpha(study) == 1


def test_what_rests_on_a_flagged_annotator_alone_waits(study):
    *shared, own = add_talk(study, [3] * 13)
    chance = random.Random(0)
    truth = {name: {turn: {"act": ACTS[turn % 3]} for turn in range(1, 7)} for name in shared}
    guesses = {
        name: {turn: {"act": chance.choice(ACTS)} for turn in range(1, 7)}
        for name in [*shared, own]
    }
    for person, labels in [(ANA, truth), (BEN, truth), (CAI, guesses)]:
        study.import_labels(labels, author=person)
    result = study.accept()
    assert (result.flagged, result.waiting, result.total) == ([CAI], {"flagged": 6}, 72)
    assert study.accept(trust=[CAI]).total == 78


def test_a_sheet_of_disputes_settles_them_and_leaves_agreement_alone(study):
    add_talk(study, [2])
    label(study, ANA, "ask", "ask", "give", "give")
    label(study, BEN, "other", "ask", "give", "give")
    assert study.accept().disputes == 1
    before, sheet = alpha(study), study.files / "disputes.xlsx"
    study.run(qc.disputes, sheet=sheet)
    study.run(
        annotate.import_files, [fill_in(sheet, {1: {"act": "ask"}})], judge=True, author=JUDGE
    )
    assert study.accept().disputes == 0
    assert acts(study) == ["ask", "ask", "give", "give"]
    assert alpha(study) == before
    assert f"| talk act | {before:.2f} |" in card(study)


def test_a_stale_sheet_of_disputes_settles_nothing(study):
    add_talk(study)
    label(study, ANA, "ask")
    label(study, BEN, "give")
    study.accept()
    study.run(qc.disputes, sheet=study.files / "disputes.xlsx")
    label(study, BEN, "other")
    sheet = fill_in(study.files / "disputes.xlsx", {1: {"act": "ask"}})
    result = study.run(annotate.import_files, [sheet], judge=True, author=JUDGE)
    assert "changed since the sheet" in result.skipped[0].reason
    assert study.accept().disputes == 1


def test_each_reviewers_edits_and_ticks_are_their_own_labels(study):
    add_talk(study, [2])
    hers = review_sheet(study, "ana.xlsx", {1: {"act": "give"}, 2: {"checked": "x"}})
    his = review_sheet(study, "ben.xlsx", {1: {"act": "other"}})
    study.run(annotate.import_files, [hers], author=ANA)
    study.run(annotate.import_files, [his], author=BEN)
    assert study.accept().disputes == 1
    assert acts(study) == [None, "ask"]


@pytest.mark.parametrize("author", [ANA, None])
def test_a_review_can_be_edited_back_to_the_draft(study, author):
    add_talk(study)
    sheet = review_sheet(study, "review.xlsx", {})
    for act in ("give", "ask"):
        study.run(annotate.import_files, [fill_in(sheet, {1: {"act": act}})], author=author)
        if author:
            study.accept()
        assert acts(study) == [act]
    assert ("annotator" in study.rows("talk")[0]["source"]) == bool(author)


def test_a_disputed_field_leaves_the_others_accepted_and_both_people_credited(study):
    add_talk(study)
    study.correct({ANA: lambda task: {"quote": "Hers."}, BEN: lambda task: {"quote": "His."}})
    study.accept()
    found = [(row["act"], row["quote"], row["disputed"]) for row in study.rows("talk")]
    assert found == [("ask", None, ["quote"])] * 2
    assert study.rows("talk")[0]["votes"]["act"] == {"gave": 2, "answered": 2}
    assert "Labelled by 2 annotators each: 2 accepted turns." in card(study)


def test_an_outdated_answer_changes_only_what_was_asked_again(study):
    add_talk(study)
    study.correct({ANA: {1: {"act": "other", "quote": "Hers."}}})
    study.accept()
    split = '"greet", "other"]\nsplit = { other = ["greet", "other"] }'
    declare(study, SCHEME.replace('"other"]', split))
    assert not study.rows("talk")[1].get("unknown_labels")
    study.correct({BEN: lambda task: {"act": "greet", "quote": "His."}}, "again", outdated=True)
    study.accept()
    first = study.rows("talk")[0]
    assert (first["act"], first["quote"]) == ("greet", "Hers.")
    (his,) = (row for row in study.rows("talk_annotations") if row["mode"] == "outdated")
    assert (his["act"], his["quote"]) == ("greet", None)


def test_setting_a_label_on_the_unexported_twin_is_not_silent(study):
    add_talk(study, [3])
    said = [{"dialogue_id": "twin"} | one for one in study.show(FIRST).utterances]
    columns = ("dialogue_id", "speaker", "text")
    study.import_rows(
        [{key: x[key] for key in columns} for x in said], corpus="copy", scheme="talk"
    )
    label(study, ANA, "ask", "ask")
    study.accept()
    with pytest.raises(annotate.InputError, match=FIRST):
        study.run(annotate.set_label, "copy/twin", 1, {"act": "give"}, why="Misread.")


def test_removing_an_annotator_keeps_a_tables_verdicts_on_other_turns(study):
    add_talk(study)
    label(study, ANA, "ask", "ask")
    label(study, BEN, "give", "give")
    study.import_labels({FIRST: {2: {"act": "other"}}}, author=CAI)
    label(study, JUDGE, "give", "give", judge=True)
    study.run(annotate.remove, annotator=CAI, why="Left.", yes=True)
    study.accept()
    assert acts(study) == ["give"]


def test_a_table_that_is_edited_back_gives_the_earlier_value(study):
    add_talk(study)
    for act in ("ask", "give", "ask"):
        label(study, ANA, act)
    study.accept()
    assert acts(study) == ["ask"]


def test_the_report_reads_a_correction_of_an_annotators_poorly_rated_labels(study):
    study.add_dialogues("support", [2, 2])
    study.correct({ANA: lambda task: {"intent": "To lecture."}})
    study.accept()
    study.push("rating", [BEN])
    for task in study.tasks(BEN, "rating"):
        controls = ElementTree.fromstring(task.config).iter("Choices")
        scores = {one.get("name"): 1 for one in controls if one.find("*[@alias='1']") is not None}
        study.answer(task, scores)
    assert study.pull().new == 2
    study.correct({CAI: lambda task: {"intent": "To listen."}}, "poor", rated_below=2)
    assert CAI in str(study.run(qc.report).annotators)
