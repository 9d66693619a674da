import json
import os

import pytest
from huggingface_hub import DatasetCard

import annotate
import qc
from annotate.pretag.command import pretag
from exports import diff_datasets, export_dataset, export_native
from schemas.errors import InputError
from tests import samples
from tests.exports.test_dataset import contents, rows_in
from tests.study import Study

BIBTEX = '@misc{pool,\n  author = {M{\\"u}ller, A.}\n}'


def card(folder):
    return DatasetCard.load(folder / "README.md")


def import_late(study, desires):
    """A finished corpus of one dialogue, with a turn for each desire."""
    rows = samples.table_rows("one", samples.lines("late", 2 * len(desires)))
    cells = [cell for desire in desires for cell in ("", desire)]
    rows = [[*row, cell] for row, cell in zip(rows, cells, strict=True)]
    header = ("dialogue_id", "speaker", "text", "desire")
    table = samples.write_table(study.parent / "late.csv", rows, header)
    annotate.import_files(table, workspace=study, origin="people", split="train")


def test_what_the_publisher_said_is_remembered_until_it_is_taken_back(study, tmp_path):
    said = {"title": "Pool talk", "version": "1.0", "authors": ["Müller, A.; Bo"], "licence": "MIT"}
    first = export_dataset(tmp_path / "a", workspace=study, citation=BIBTEX, **said)
    export_dataset(tmp_path / "b", workspace=study)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert card(tmp_path / "b").data.pretty_name == "Pool talk"
    for words in ("Version 1.0, 20", "By Müller, A.; Bo.", '      author = {M{\\"u}ller, A.}'):
        assert words in card(tmp_path / "b").text
    assert ("--url" in first.missing, "--citation" in first.missing) == (True, False)
    assert "--citation" in export_dataset(tmp_path / "b", workspace=study, citation="").missing


def test_the_card_and_the_diff_agree_on_what_changed_since_the_last_release(study, tmp_path):
    import_late(study, [0])
    Study(study).import_labels({"own/bare": {1: {"desire": 0}}}, origin="people")
    export_dataset(tmp_path / "old", workspace=study, version="1.0")
    qc.undo_accept(workspace=study)
    import_late(study, [1, 1])
    trial = export_dataset(tmp_path / "new", workspace=study)
    assert any("Give --version" in note for note in trial.notes)
    assert "no release yet" in card(tmp_path / "new").text
    for _ in range(2):
        export_dataset(tmp_path / "new", workspace=study, version="1.1")
        text = card(tmp_path / "new").text
        assert "## Changes since version 1.0" in text
        assert "1 row added, 1 removed and 1 changed (desire in 1)." in text
    done = samples.run_command("exports", "diff", tmp_path / "old", tmp_path / "new", "--json")
    rows = json.loads(done.stdout)["rows"]
    assert [(row["dialogue_id"], row["turn"], row["change"], row["columns"]) for row in rows] == [
        ("late/one", 1, "changed", {"desire": {"old": 0, "new": 1}}),
        ("late/one", 2, "added", {}),
        ("own/bare", 1, "removed", {}),
    ]
    assert diff_datasets(tmp_path / "old", tmp_path / "new", scheme="support").unchanged == 6


def test_a_released_version_gets_other_rows_only_on_request(study, tmp_path):
    export_dataset(folder := tmp_path / "d", workspace=study, version="1.0")
    before, released = samples.dump(study), contents(folder)
    with pytest.raises(InputError, match="another --version, or add --replace"):
        export_dataset(folder, workspace=study, version="1.0", ids=["own/pool"])
    assert (samples.dump(study), contents(folder)) == (before, released)
    again = export_dataset(folder, workspace=study, version="1.0", ids=["own/pool"], replace=True)
    assert "These replace them on record." in again.notes[-1]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"licence": "cc-by"}, "such as cc-by-2.0.*cc-by-4.0"),
        ({"statements": {"bias": "None."}}, "Choose description"),
        ({"statements": {"synthetic": "maybe"}}, "synthetic=yes"),
        ({"url": "lab.example"}, "https://"),
    ],
)
def test_a_bad_detail_is_refused_before_anything_is_written(study, tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        export_dataset(tmp_path / "d", workspace=study, **given)
    assert not (tmp_path / "d").exists()


def test_predictions_stand_beside_the_checked_labels_on_request(study, tmp_path):
    options = {"workspace": study, "scheme": "persuasion"}
    assert (
        "No run has drafted"
        in export_dataset(tmp_path / "d", predictions=True, **options).notes[-1]
    )
    run = pretag(accepted=True, out=tmp_path / "rows.jsonl", **options).run
    assert "persuasion_predictions" not in export_dataset(tmp_path / "d", **options).splits
    export_dataset(tmp_path / "d", predictions=True, **options)
    drafts = {(r["dialogue_id"], r["turn"]): r for r in samples.read_lines(tmp_path / "rows.jsonl")}
    checked = rows_in(tmp_path / "d", "persuasion")
    for row, gold in zip(rows_in(tmp_path / "d", "persuasion_predictions"), checked, strict=True):
        assert (row["run"], row["source"]) == (run, gold["source"])
        assert (row["checked_desire"], row["checked_beliefs"]) == (gold["desire"], gold["beliefs"])
        assert row["predicted_strategy"] == drafts[row["dialogue_id"], row["turn"]]["strategy"]


def test_a_read_only_workspace_refuses_a_release_that_it_would_forget(study, tmp_path, monkeypatch):
    before, access = contents(study), os.access
    # Permission bits do not hold root back.
    monkeypatch.setattr(
        os, "access", lambda p, *a, **k: str(study) not in str(p) and access(p, *a, **k)
    )
    for choice in ({"version": "1.0"}, {"publish": "speaker"}):
        with pytest.raises(InputError, match="read-only"):
            export_dataset(tmp_path / "d", workspace=study, **choice)
    assert not (tmp_path / "d").exists()
    result = export_dataset(tmp_path / "d", workspace=study)
    assert export_native(tmp_path / "n", workspace=study).rows == result.rows == 18
    assert contents(study) == before
