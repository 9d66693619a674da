import json

import openpyxl
import pytest

import exports
from annotate import redact
from annotate.importer.command import import_files
from annotate.pretag.command import pretag
from annotate.workspace.database import open_workspace
from exports.chat import export_chat
from exports.native import export_native
from exports.review import export_review
from exports.selection import Selection
from guidelines.builtin import SCHEMES
from schemas.errors import InputError
from tests import samples
from tests.exports.conftest import accept
from tests.scripted_server import completion


def published(workspace):
    with open_workspace(workspace) as opened:
        found = [p for scheme in SCHEMES.values() for p in Selection(opened).dialogues(scheme)]
    return {
        p.dialogue.id: (p.split, p.dialogue.utterances, p.track, p.sources[3].split(":")[0])
        for p in found
    }


def test_importing_a_native_export_gives_the_same_labels_back(study, tmp_path):
    export_native(tmp_path / "n", workspace=study)
    files = sorted(set((tmp_path / "n").glob("*.json*")) - {tmp_path / "n" / "manifest.json"})
    assert import_files(files, workspace=tmp_path / "again").warnings == []
    assert published(tmp_path / "again") == published(study)
    assert len(published(study)) == 7


def test_native_files_have_the_releases_keys_and_spellings(study, tmp_path):
    notes = export_native(tmp_path / "n", workspace=study).notes
    assert any("`intention` is empty" in note and "ff46123" in note for note in notes)
    first = json.loads((tmp_path / "n" / "ToM_BPD.json").read_text())[0]
    assert first["tomkit"]["split"] == "test"
    assert first["dialog"][0]["annotation"] == {"strategy": ["Logical appeal"]}
    assert first["dialog"][1]["annotation"]["belief"] == "unsure about the cost"
    row = samples.read_lines(tmp_path / "n" / "MENTOS_dev.jsonl")[0]
    assert samples.read_lines(tmp_path / "n" / "dev.jsonl")[0] == row
    assert row["data_idx"] == "dev_0_2"
    assert row["mental_state"] == samples.mentos_rows()[0]["mental_state"]


def test_a_belief_edited_in_the_export_wins_over_its_hidden_list(study, tmp_path):
    export_native(tmp_path / "n", workspace=study, scheme="persuasion")
    text = (
        (tmp_path / "n" / "ToM_BPD.json")
        .read_text()
        .replace('"belief": "Fair."', '"belief": "Cheap."', 1)
    )
    (tmp_path / "edited.json").write_text(text)
    assert (
        "was edited"
        in import_files([tmp_path / "edited.json"], workspace=tmp_path / "e").warnings[0].reason
    )
    assert published(tmp_path / "e")["own/pool"][2][3]["beliefs"]["snapshot"][0]["text"] == "Cheap."


def test_no_cell_of_the_review_sheet_is_a_formula(study, tmp_path):
    pretag(workspace=study)
    assert export_review(tmp_path / "r.xlsx", workspace=study, include_pretags=True).rows == 19
    book = openpyxl.load_workbook(tmp_path / "r.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert book.sheetnames == ["persuasion", "support"]
    assert {"=1+1", "@here <b>no</b> \ufffd", "sadness 2"} <= {cell.value for cell in cells}
    assert all(cell.data_type != "f" for cell in cells)
    with pytest.raises(InputError, match="reviewer's notes"):
        export_review(tmp_path / "r.xlsx", workspace=study)


def test_a_model_that_learned_the_chat_file_by_heart_gives_the_labels_back(study, server, tmp_path):
    result = export_chat(tmp_path / "c", workspace=study)
    assert result.splits["persuasion"] == {"train": 9, "validation": 3, "test": 3}
    assert "9 turns give no example for beliefs" in result.notes[0]
    lines = [
        line["messages"] for line in samples.read_lines(tmp_path / "c" / "support_train.jsonl")
    ]
    answers = {json.dumps(messages[:2]): messages[2]["content"] for messages in lines}
    server.script = lambda body: completion(answers[json.dumps(body["messages"])])
    options = {"model": "m", "base_url": server.url, "out": tmp_path / "rows"}
    assert pretag([tmp_path / "train.jsonl"], workspace=tmp_path / "new", **options).requests == 6
    assert samples.read_lines(tmp_path / "rows")[0]["emotion"]["sadness"] == 2


@pytest.mark.parametrize("kind", ["dataset", "experience", "native", "chat", "review"])
def test_every_export_takes_ids_and_stops_only_for_their_details(study, tmp_path, kind):
    texts = ["Ring me on +1 202 456 1111.", "Gladly \uffff."]
    table = samples.write_table(tmp_path / "more.csv", samples.table_rows("call", texts))
    import_files([table], workspace=study, split="train")
    accept(study, {"more/call": {1: {"strategy": ["Task Inquiry"], "desire": 1}}})
    export = getattr(exports, f"export_{kind}")
    with pytest.raises(InputError, match="telephone number"):
        export(tmp_path / "a.xlsx", workspace=study, ids="call")
    assert export(tmp_path / "b.xlsx", workspace=study, ids="pool").rows
    redact(keep=["all"], yes=True, workspace=study)
    told = export(tmp_path / "a.xlsx", workspace=study, ids="call")
    assert (told.rows, told.left_out["not_named"] > 0) == (1, True)
    if kind == "review":
        assert openpyxl.load_workbook(told.path).active["F2"].value == "Gladly \ufffd."
