import json
import os
import subprocess
import sys
from collections import Counter

import datasets
import pyarrow.parquet as pq
import pytest
from huggingface_hub import DatasetCard

import annotate
import qc
from annotate.importer.command import import_files
from annotate.pretag.command import pretag
from exports import dataset as module
from exports.dataset import export_dataset
from exports.experience import export_experience
from exports.folder import writing_export
from exports.parquet import HISTORY, SplitWriter, read_rows
from exports.reader import load_dialogues, load_experiences
from schemas.errors import InputError
from tests import samples
from tests.exports.conftest import ANA, BO
from tests.study import Study

LOAD = """
import json, sys
sys.modules.update(dict.fromkeys(["schemas", "annotate", "exports"]))
import datasets
found = {}
for name in sys.argv[2:]:
    whole, streamed = (datasets.load_dataset(sys.argv[1], name, streaming=s) for s in (False, True))
    found[name] = {split: list(rows) for split, rows in whole.items()}
    assert found[name] == {split: list(rows) for split, rows in streamed.items()}
print(json.dumps(found))
"""


def load_without_tomkit(folder, *configs):
    offline = os.environ | {
        "HF_HUB_OFFLINE": "1",
        "USE_TORCH": "0",
        "HF_HOME": str(folder.parent / "hf"),
    }
    line = [sys.executable, "-c", LOAD, str(folder), *configs]
    return json.loads(subprocess.check_output(line, env=offline, cwd=folder.parent))


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def rows_in(folder, config):
    return [
        row for p in sorted((folder / config).iterdir()) for row in pq.read_table(p).to_pylist()
    ]


def test_datasets_loads_it_with_the_columns_of_pretag_rows(study, tmp_path):
    export_dataset(tmp_path / "d", workspace=study)
    found = load_without_tomkit(tmp_path / "d", "persuasion", "support", "persuasion_annotations")
    assert {
        name: {split: len(rows) for split, rows in splits.items()} for name, splits in found.items()
    } == {
        "persuasion": {"train": 6, "validation": 3, "test": 3},
        "support": {"train": 2, "validation": 2, "test": 2},
        "persuasion_annotations": {"train": 6},
    }
    last = found["persuasion"]["train"][-1]
    assert (last["desire"], last["source"]) == (1, "people:annotator-1")
    assert last["resolved"] == ["Too dear."]
    pretag([tmp_path / "test.json", tmp_path / "test.jsonl"], workspace=study, out=tmp_path / "r")
    drafted = samples.read_lines(tmp_path / "r")
    for draft, row in ((drafted[0], last), (drafted[-1], found["support"]["test"][0])):
        assert [*draft, "votes", "disputed"] == list(row)


def test_every_turn_goes_out_or_is_counted(study, tmp_path):
    plain = export_dataset(tmp_path / "d", workspace=study)
    assert (plain.rows, plain.left_out) == (18, {"not_accepted": 1, "twin": 2})
    pretag(workspace=study)
    filled = export_dataset(
        tmp_path / "d", workspace=study, include_pretags=True, scheme="persuasion"
    )
    assert (filled.rows, filled.left_out) == (13, {"twin": 2})
    assert not (tmp_path / "d" / "support").exists()
    marks = Counter(row["source"].split(":")[0] for row in rows_in(tmp_path / "d", "persuasion"))
    assert marks == {"people": 12, "pretag": 1}
    assert "own/bare" not in [
        e.dialogue.id for e in load_dialogues(tmp_path / "d", "persuasion", "train")
    ]


def test_a_discarded_dialogue_does_not_return_as_its_twin(labelled, tmp_path):
    played, study = Study(labelled), labelled
    pretag(workspace=study)
    played.import_labels({"own/pool": {3: {"desire": 0}}}, author=BO)
    (gone,) = played.accept(discard_disputed=True).discarded
    result = export_dataset(tmp_path / "d", workspace=study, include_pretags=True)
    assert result.left_out == {"discarded": 3, "twin": 2}
    rows = rows_in(tmp_path / "d", "persuasion_annotations")
    assert [(row["discarded"], row["desire"]) for row in rows[:2]] == [(True, -1), (True, 0)]
    everything = str(rows) + (tmp_path / "d" / "record" / "persuasion.jsonl").read_text()
    assert not any(text in everything for text in samples.POOL)
    card = (tmp_path / "d" / "README.md").read_text()
    assert "Discarded: 1 persuasion dialogue." in card
    assert gone.reason not in card + everything


@pytest.mark.parametrize("number", [1, 2])
def test_the_card_and_the_data_agree_on_an_excluded_annotator(study, tmp_path, number):
    qc.accept(workspace=study, exclude=[(ANA, BO)[number - 1]])
    export_dataset(tmp_path / "d", workspace=study)
    rows = rows_in(tmp_path / "d", "persuasion_annotations")
    assert {row["annotator"] for row in rows} == {f"annotator-{3 - number}"}
    assert "no published label is credited" in (tmp_path / "d" / "README.md").read_text()
    assert rows_in(tmp_path / "d", "persuasion")[-4]["source"] == f"people:annotator-{3 - number}"


def test_other_labels_never_come_from_the_cache_of_datasets(study, tmp_path):
    def last_desire(folder):
        line = export_dataset(folder, workspace=study, ids="pool").load_with
        line = f"{line[:-1]}, cache_dir={str(tmp_path / 'cache')!r})"
        return eval(line, {"datasets": datasets})["train"][-1]["desire"]

    folders = [tmp_path / name for name in ("json", "other/json", "v[1]", "a[2]/d", "d.py")]
    for desire in (-1, 0):
        annotate.set_label("own/pool", 3, {"desire": desire}, why="Misread.", workspace=study)
        assert {last_desire(folder) for folder in reversed(folders)} == {desire}


def test_two_exports_to_one_folder_never_mix(study, tmp_path):
    with writing_export(tmp_path / "d", "dataset", {}) as new:
        (new / "first.txt").write_text("rows")
        with pytest.raises(InputError, match="Another export is writing"):
            export_dataset(tmp_path / "d", workspace=study)
    assert sorted(path.name for path in (tmp_path / "d").iterdir()) == [
        "first.txt",
        "manifest.json",
    ]


def test_the_card_says_who_saw_the_whole_dialogue_and_what_nobody_checked(study, tmp_path):
    export_dataset(tmp_path / "d", workspace=study)
    card = (tmp_path / "d" / "README.md").read_text()
    assert ("saw the whole" in card, "Unchecked" in card) == (False, False)
    pretag(workspace=study)
    played = Study(study)
    played.correct({ANA: {}}, ids=played.add_dialogues("persuasion", [1]))
    played.accept()
    result = export_dataset(tmp_path / "d", workspace=study, include_pretags=True)
    card = (tmp_path / "d" / "README.md").read_text()
    assert (
        "For at least 1 accepted turn, the annotator who gave the label could see the whole" in card
    )
    assert "Unchecked: 1 row" in card
    assert any("Do not count" in note for note in result.notes)


def test_no_address_or_comment_leaves(study, tmp_path):
    played = Study(study)
    played.add_dialogues("persuasion", [1])
    noted = {1: {"flags": ["ambiguous"], "comment": "my private note"}}
    played.correct({ANA: noted}, "correction_Ana")
    export_dataset(tmp_path / "d", workspace=study)
    rows = [rows_in(tmp_path / "d", name) for name in ("persuasion", "persuasion_annotations")]
    everything = str(rows) + str(
        [
            v
            for k, v in contents(tmp_path / "d").items()
            if k.suffix != ".parquet" and k.parts[0] != "schemes"
        ]
    )
    assert {row["annotator"] for row in rows[1]} == {"annotator-1", "annotator-2"}
    assert {row["round"] for row in rows[1]} == {None, "round-1"}
    assert not any(
        words in everything.casefold()
        for words in ("lab.example", "_ana", "private", str(tmp_path))
    )


def test_the_card_comes_from_the_record(study, tmp_path):
    export_dataset(tmp_path / "d", workspace=study, licence="mit")
    card = DatasetCard.load(tmp_path / "d" / "README.md")
    assert card.data.license == ["cc-by-nc-4.0", "mit"]
    assert not any(name in card.text for name in ("ToM-BPD authors", "GPT-4o", "github"))
    for words in (
        "may not be used commercially",
        "Cite: Help Lines, a made-up corpus.",
        "| a model, in an imported file | 6 |",
        "| persuasion | people:annotator-N | annotators | 3 |",
        "Labelled by 2 annotators each: 3 accepted turns",
    ):
        assert words in card.text


def test_the_same_workspace_gives_the_same_bytes(study, tmp_path):
    for name, seed in (("a", "1"), ("b", "2")):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        samples.run_command("exports", "dataset", tmp_path / name, "-w", study, env=environment)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    manifest = json.loads((tmp_path / "a" / "manifest.json").read_text())
    assert (manifest["tomkit_format"], "croissant.json" in manifest["files"]) == (3, True)


def test_an_interrupted_export_leaves_the_previous_one_whole(study, tmp_path, monkeypatch):
    out = tmp_path / "out"
    export_dataset(out / "d", workspace=study)
    before = contents(out)

    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(module, "write_card", interrupt)
    (out / "d").rename(out / ".d.tomkit-old")  # As a kill between the two renames leaves it.
    with pytest.raises(KeyboardInterrupt):
        export_dataset(out / "d", workspace=study, scheme="support")
    assert contents(out) == before


@pytest.mark.parametrize(
    ("exported", "file", "message"),
    [
        (False, "thesis.tex", "not an export of tomkit's"),
        (False, "manifest.json", "not an export of tomkit's"),
        (True, "notes.txt", "is not tomkit's"),
        (True, "README.md", "was changed since"),
    ],
)
def test_someones_own_files_are_never_overwritten(study, tmp_path, exported, file, message):
    (folder := tmp_path / "d").mkdir()
    if exported:
        export_dataset(folder, workspace=study)
    (folder / file).write_text("{}")
    before = contents(folder)
    with pytest.raises(InputError, match=message):
        export_dataset(folder, workspace=study)
    assert contents(folder) == before


def test_pretags_alone_are_not_published_unasked(examples, tmp_path):
    pretag([examples / "support.csv"], workspace=tmp_path / "w")
    with pytest.raises(InputError, match=r"22 with no accepted label.*--include-pretags"):
        export_dataset(tmp_path / "d", workspace=tmp_path / "w")
    assert [path.name for path in tmp_path.iterdir()] == ["w"]


def test_a_damaged_export_is_not_read(study, tmp_path):
    export_dataset(tmp_path / "d", workspace=study)
    (tmp_path / "d" / "support" / "test.parquet").write_bytes(b"PAR1")
    with pytest.raises(InputError, match="not the file that was exported"):
        load_dialogues(tmp_path / "d", "support", "test")


def test_mentos_gives_the_papers_table_1(corpora, tmp_path):
    import_files([corpora / "MENTOS.zip"], workspace=tmp_path / "w")
    result = export_dataset(tmp_path / "d", workspace=tmp_path / "w")
    assert result.splits == {"support": {"train": 8959, "validation": 1907, "test": 2051}}
    beliefs = pq.read_table(tmp_path / "d/support/train.parquet")["belief"].to_pylist()
    assert round(sum(len(belief.split()) for belief in beliefs) / len(beliefs), 2) == 34.05


def test_tom_bpds_test_turns_and_their_twins_stay_out_of_the_base(corpora, tmp_path):
    import_files([corpora / "desire_ee.json", corpora / "ToM_BPD.json"], workspace=tmp_path / "w")
    result = export_dataset(tmp_path / "d", workspace=tmp_path / "w")
    assert result.splits == {"persuasion": {"train": 1616, "test": 399}}
    card = (tmp_path / "d" / "README.md").read_text()
    assert "| the ToM-BPD authors' annotators | 2,015 |" in card
    assert "arXiv:2502.21017" in card
    export_experience(tmp_path / "x", workspace=tmp_path / "w")
    base, test = (
        load_experiences(tmp_path / "x"),
        load_dialogues(tmp_path / "d", "persuasion", "test"),
    )
    held_out = {(t.opening.text, t.reply.text) for e in test for t in e.dialogue.turns}
    assert (len(base), len(held_out)) == (1616, 399)
    assert not held_out & {(e.persuader, e.persuadee) for e in base}


def test_long_histories_are_written_a_few_rows_at_a_time(tmp_path):
    history = [{"speaker": "a", "text": "x" * 1_000}] * 1_000
    with SplitWriter(tmp_path, {"history": HISTORY}) as writer:
        writer.add("train", [{"history": history}] * 12)
    assert pq.ParquetFile(tmp_path / "train.parquet").num_row_groups == 3
    assert [row["history"] for row in read_rows(tmp_path / "train.parquet", history=True)] == [
        history
    ] * 12
