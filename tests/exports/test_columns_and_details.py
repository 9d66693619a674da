"""`--publish`, and the stop for personal details."""

import json

import pytest

import annotate
import exports
from annotate.privacy.gate import PersonalDetailsError
from schemas.errors import InputError
from tests import samples
from tests.exports.test_dataset import rows_in

HEADER = ("dialogue_id", "speaker", "text", "desire", "Age", "source", "contact")


def bring(folder, text="Join us."):
    rows = [
        ["d", "persuader", text, "", "41", "a forum", "kim@home.example"],
        ["d", "persuadee", "Gladly.", "1", "", "", ""],
    ]
    table = samples.write_table(folder / "own.csv", rows, header=HEADER)
    annotate.import_files([table], workspace=folder / "w", origin="people", split="train")
    return folder / "w"


def test_a_column_is_published_until_it_is_taken_back(tmp_path):
    workspace, out = bring(tmp_path), tmp_path / "d"
    assert exports.export_dataset(out, workspace=workspace).holds == [
        "It holds the dialogues of own with their labels.",
        "These columns stayed behind: Age, contact, source. --publish COLUMN adds one.",
    ]
    exports.export_dataset(out, workspace=workspace, publish=["age", "source"])
    exports.export_dataset(out, workspace=workspace)
    (row,) = rows_in(out, "persuasion")
    assert (row["Age"], row["column.source"]) == ("41", "a forum")
    assert row["source"] == "people:imported-1"
    exports.export_dataset(out, workspace=workspace, unpublish="Age")
    exports.export_dataset(out, workspace=workspace)
    assert "Age" not in rows_in(out, "persuasion")[0]
    assert "Age" not in (out / "record" / "persuasion.jsonl").read_text()


def test_a_column_that_is_unknown_or_stops_the_export_is_not_remembered(tmp_path):
    workspace, out = bring(tmp_path), tmp_path / "d"
    with pytest.raises(InputError, match="Choose from: Age, contact, source, speaker"):
        exports.export_dataset(out, workspace=workspace, publish="aeg")
    with pytest.raises(PersonalDetailsError, match=r"kim@home\.example"):
        exports.export_dataset(out, workspace=workspace, publish="contact")
    exports.export_dataset(out, workspace=workspace)
    assert "contact" not in rows_in(out, "persuasion")[0]


def test_a_dataset_of_format_2_brings_its_columns_and_publishes_none(tmp_path):
    exports.export_dataset(old := tmp_path / "old", workspace=bring(tmp_path), publish="Age")
    manifest = json.loads((old / "manifest.json").read_text())
    del manifest["published_columns"]
    (old / "manifest.json").write_text(json.dumps(manifest | {"tomkit_format": 2}))
    annotate.import_files([old], workspace=(new := tmp_path / "new"))
    assert "stayed behind: Age." in exports.export_dataset(tmp_path / "d", workspace=new).holds[1]
    exports.export_dataset(tmp_path / "d", workspace=new, publish="Age")
    assert rows_in(tmp_path / "d", "persuasion")[0]["Age"] == "41"


def test_an_imported_dataset_publishes_no_column_of_the_workspaces_own(tmp_path):
    exports.export_dataset(tmp_path / "theirs", workspace=bring(tmp_path), publish="Age")
    table = tmp_path / "own.csv"
    table.write_text(table.read_text().replace("41", "77").replace("Join", "Visit"))
    annotate.import_files([table], workspace=tmp_path / "mine", corpus="mine")
    annotate.import_files([tmp_path / "theirs"], workspace=tmp_path / "mine")
    exports.export_dataset(tmp_path / "d", workspace=tmp_path / "mine")
    ages = {row["dialogue_id"]: row["Age"] for row in rows_in(tmp_path / "d", "persuasion")}
    assert ages == {"own/d": "41", "mine/d": None}


@pytest.mark.parametrize("kind", ["dataset", "native", "chat", "experience", "review"])
@pytest.mark.parametrize("keep", [[], ["all"]])
def test_a_telephone_number_stops_an_export_until_the_lead_has_chosen(tmp_path, kind, keep):
    workspace, export = bring(tmp_path, "Ring (202) 555-0143."), getattr(exports, f"export_{kind}")
    annotate.set_label("own/d", 1, {"strategy": "Task Inquiry"}, why="Asks.", workspace=workspace)
    with pytest.raises(PersonalDetailsError, match="annotate redact --keep all"):
        export(tmp_path / "out" / "x.xlsx", workspace=workspace)
    assert list((tmp_path / "out").rglob("*")) == []
    annotate.redact(yes=True, keep=keep, workspace=workspace)
    assert export(tmp_path / "out" / "x.xlsx", workspace=workspace).rows
