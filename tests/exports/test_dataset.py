import json
import os
import subprocess
import sys
from collections import Counter

import pyarrow.parquet as pq
import pytest
from huggingface_hub import DatasetCard

from annotate.importing import import_files
from annotate.pretagging import pretag
from annotate.workspace.database import open_workspace
from annotate.workspace.decisions import add_decision
from exports import dataset as module
from exports.dataset import export_dataset
from exports.experience import export_experience
from exports.loading import load_dialogues, load_experiences
from schemas.errors import InputError
from tests import samples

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
    assert (last["desire"], last["source"]) == (1, "people:annotator-2")
    assert last["resolved"] == ["Too dear, says annotator-2."]
    pretag([tmp_path / "test.json", tmp_path / "test.jsonl"], workspace=study, out=tmp_path / "r")
    drafted = samples.read_lines(tmp_path / "r")
    assert [list(drafted[0]), list(drafted[-1])] == [list(last), list(found["support"]["test"][0])]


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


def test_a_discarded_dialogue_does_not_return_as_its_twin(study, tmp_path):
    pretag(workspace=study)
    with open_workspace(study) as opened:
        decision = add_decision(opened, "adjudication", {})
        opened.db.execute(
            "INSERT INTO discards VALUES ('own/pool', ?, 'no | <i>consensus')", [decision]
        )
    result = export_dataset(tmp_path / "d", workspace=study, include_pretags=True)
    assert result.left_out == {"discarded": 3, "twin": 2}
    assert all(row["discarded"] for row in rows_in(tmp_path / "d", "persuasion_annotations"))
    assert r"no \| \<i\>consensus" in (tmp_path / "d" / "README.md").read_text()


def test_no_address_or_comment_leaves(study, tmp_path):
    export_dataset(tmp_path / "d", workspace=study)
    rows = [rows_in(tmp_path / "d", name) for name in ("persuasion", "persuasion_annotations")]
    everything = str(rows) + (tmp_path / "d" / "README.md").read_text()
    assert {row["annotator"] for row in rows[1]} == {"annotator-1", "annotator-2"}
    assert not any(
        words in everything.casefold() for words in ("lab.example", "private", str(tmp_path))
    )


def test_the_card_comes_from_the_record(study, tmp_path):
    export_dataset(tmp_path / "d", workspace=study, licence="mit")
    card = DatasetCard.load(tmp_path / "d" / "README.md")
    assert card.data.license == ["cc-by-nc-4.0", "mit", "unknown"]
    for words in (
        "may not be used commercially",
        "Towards Emotional Support Dialog Systems",
        "| support | model:mentos | GPT-4o",
        "| persuasion | people:annotator-2 | an annotator | 3 |",
        "Accepted by the rule single: 3 turns",
    ):
        assert words in card.text


def test_the_same_workspace_gives_the_same_bytes(study, tmp_path):
    for name, seed in (("a", "1"), ("b", "2")):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        samples.run_command("exports", "dataset", tmp_path / name, "-w", study, env=environment)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    manifest = json.loads((tmp_path / "a" / "manifest.json").read_text())
    assert (manifest["tomkit_format"], len(manifest["files"])) == (1, 8)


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
    export_experience(tmp_path / "x", workspace=tmp_path / "w")
    base, test = (
        load_experiences(tmp_path / "x"),
        load_dialogues(tmp_path / "d", "persuasion", "test"),
    )
    held_out = {(t.opening.text, t.reply.text) for e in test for t in e.dialogue.turns}
    assert (len(base), len(held_out)) == (1616, 399)
    assert not held_out & {(e.persuader, e.persuadee) for e in base}
