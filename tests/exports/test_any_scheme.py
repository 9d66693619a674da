import json
import shutil

import mlcroissant
import openpyxl
import pytest

import exports
from annotate import add_scheme
from exports.reader import load_dialogues, load_scheme
from guidelines.folder import BUILT_IN
from schemas.errors import InputError
from tests import samples
from tests.exports.conftest import accept
from tests.exports.test_dataset import rows_in
from tests.study import Study

CLUB = """
name = "club"
unit = "message"
roles = ["host", "guest", "bot"]
[fields.mode]
kind = "choice"
speaker = "host"
options = ["ask", "tell"]
[fields.strategy]
kind = "choices"
speaker = "guest"
allow_none = true
options = ["joke", "doubt"]
[fields.mood]
kind = "scale"
speaker = "guest"
options = [100, 200]
items = ["at ease", "host's friend"]
[fields.doubts]
kind = "beliefs"
speaker = "guest"
"""
SAID = [("bot", ""), ("host", "Ida"), ("guest", "Jo"), ("guest", "Kim"), ("host", "Ida")]
TRACK = {
    2: {"mode": "ask"},
    3: {
        "strategy": ["doubt"],
        "mood": {"at ease": 200, "host's friend": 100},
        "doubts": "concern: The ending.",
    },
    4: {"strategy": [], "doubts": "none"},
}


def declare(workspace, text):
    (folder := workspace.parent / "scheme").mkdir(exist_ok=True)
    (folder / "scheme.toml").write_text(text)
    add_scheme(folder, workspace=workspace)


@pytest.fixture
def club(study):
    """Beside the built-in schemes, one of messages that shares a field's name with them."""
    declare(study, CLUB)
    rows = [
        {"dialogue_id": 1, "speaker": name or role, "role": role, "text": f"Line {at}."}
        for at, (role, name) in enumerate(SAID, 1)
    ]
    Study(study).import_rows(rows, corpus="club", split="train")
    accept(study, {"club/1": TRACK})
    return study


def test_a_scheme_of_messages_is_published_and_read_from_the_dataset_alone(club, tmp_path):
    result = exports.export_dataset(tmp_path / "d", workspace=club, scheme="club")
    shutil.rmtree(club)
    rows = rows_in(tmp_path / "d", "club")
    assert (result.rows, result.left_out) == (4, {"not_accepted": 1})
    assert [(r["speaker"], r["mode"], r["strategy"], r["resolved"]) for r in rows] == [
        ("bot", None, None, None),
        ("speaker-1", "ask", None, None),
        ("speaker-2", None, ["doubt"], []),
        ("speaker-3", None, [], ["The ending."]),
    ]
    own = rows_in(tmp_path / "d", "club_annotations")[0]
    assert (own["mode"], own["annotation.mode"]) == ("ask", None)  # A table has no mode.
    assert load_scheme(tmp_path / "d", "club").field("mood").levels == (100, 200)
    (example,) = load_dialogues(tmp_path / "d", "club", "train")
    assert [(one.speaker, one.name) for one in example.dialogue.utterances] == [
        ("bot", ""),
        ("host", "speaker-1"),
        ("guest", "speaker-2"),
        ("guest", "speaker-3"),
    ]
    assert (example.track[2], example.track[3]["mood"]) == (TRACK[2], TRACK[3]["mood"])


def test_mlcroissant_validates_the_description_and_loads_every_record(club, tmp_path):
    stated = {"biases": "Few guests.", "synthetic": "Yes"}
    details = {"title": "Club talk", "version": "1.0.0", "authors": "A Lab", "licence": "mit"}
    details |= {"citation": "@misc{club}", "url": "https://lab.example/club"}
    result = exports.export_dataset(tmp_path / "d", workspace=club, statements=stated, **details)
    found = mlcroissant.Dataset(tmp_path / "d" / "croissant.json")
    assert (found.metadata.ctx.issues.errors, found.metadata.ctx.issues.warnings) == (set(), set())
    for config, splits in result.splits.items():
        assert len(list(found.records(f"{config}_train"))) == splits["train"]
    third = list(found.records("club_train"))[2]
    assert [*third["club_train/mood"].values()] == [200, 100]
    assert [*third["club_train/history"][1].values()] == [b"speaker-1", b"Line 2."]
    written = json.loads((tmp_path / "d" / "croissant.json").read_text())
    assert (written["rai:dataBiases"], written["rai:hasSyntheticData"]) == ("Few guests.", True)
    assert "rai:dataLimitations" not in written
    assert "--statement limitations" in result.missing


def test_a_label_that_came_later_is_unknown_for_earlier_rows(club, tmp_path):
    changed = CLUB.replace('"doubt"]', '"query", "praise"]\nrenamed = { doubt = "query" }')
    declare(club, changed + '[fields.aim]\nkind = "sentence"\nspeaker = "host"\n')
    accept(club, {"club/1": {5: {"mode": "tell", "aim": "To close."}}})
    result = exports.export_dataset(tmp_path / "d", workspace=club, scheme="club")
    rows = rows_in(tmp_path / "d", "club")
    assert [(row["scheme_version"], row["strategy"], row["unknown_labels"]) for row in rows] == [
        (None, None, None),
        (1, None, ["aim"]),
        (1, ["query"], ["strategy=praise"]),
        (1, [], ["strategy=praise"]),
        (2, None, []),
    ]
    assert "version 1 (3 turns) and version 2 (1 turn)" in result.notes[0]
    assert (tmp_path / "d" / "schemes/club/1/scheme.toml").read_text() == CLUB
    chat = exports.export_chat(tmp_path / "c", workspace=club, scheme="club")
    lines = samples.read_lines(tmp_path / "c" / "club_train.jsonl")
    answers = [json.loads(line["messages"][-1]["content"]) for line in lines]
    assert {"mode": "tell", "aim": "To close."} in answers
    assert not any("strategy" in answer for answer in answers)
    assert any("2 turns give no example for club.strategy" in note for note in chat.notes)


def test_the_review_sheet_tells_none_from_no_answer(club, tmp_path):
    exports.export_review(tmp_path / "r.xlsx", workspace=club)
    header, *rows = openpyxl.load_workbook(tmp_path / "r.xlsx")["club"].values
    assert [row[header.index("strategy")] for row in rows] == [None, None, "doubt", "(none)"]


@pytest.mark.parametrize("export", [exports.export_native, exports.export_experience])
def test_the_papers_layouts_say_why_a_scheme_does_not_fit(club, tmp_path, export):
    assert any("club does not fit" in note for note in export(tmp_path / "a", workspace=club).notes)
    with pytest.raises(InputError, match=r"not exchanges of persuader.*exports dataset"):
        export(tmp_path / "b", workspace=club, scheme="club")
    text = (BUILT_IN / "persuasion" / "scheme.toml").read_text()
    declare(club, text.replace('"Task Inquiry"', '"Task Inquiry", "Flattery"'))
    with pytest.raises(InputError, match="the paper's strategy has no 'Flattery'"):
        export(tmp_path / "b", workspace=club, scheme="persuasion")
