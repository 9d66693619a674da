"""What a released tomkit stored must open whole. The folders in formats/ are never regenerated.

Each holds a workspace of the model-written examples after a simulated study, its exports, and
what `annotate status --json` said of it. Format 1 also has a report's tables, and format 3 the
negotiation example.
"""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import datasets
import pandas as pd
import pyarrow.parquet as pq
import pytest

import annotate
import exports
import qc
from exports.reader import load_dialogues, load_experiences
from schemas.errors import InputError


@pytest.fixture(params=(1, 2, 3))
def stored(request, tmp_path):
    return shutil.copytree(Path(__file__).parent / "formats" / str(request.param), tmp_path / "old")


def holds(new, old):
    """A later version may add keys, and nothing else."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def rows(folder):
    found = {str(p.relative_to(folder)): pq.read_table(p) for p in folder.rglob("*.parquet")}
    assert found
    return {name: table.to_pylist() for name, table in found.items()}


def with_numbered_round(files):
    """Earlier releases published the name of the stored studies' round, which is `pilot`."""
    return {
        name: [row | {"round": "round-1"} if row.get("round") == "pilot" else row for row in some]
        for name, some in files.items()
    }


def test_the_workspace_has_all_its_work(stored):
    status = asdict(annotate.workspace_status(workspace=stored / "workspace"))
    then = json.loads((stored / "status.json").read_text())
    # The advice may differ: `qc accept` can now take the undisputed fields of a disputed turn.
    assert holds(status, {key: value for key, value in then.items() if key not in ("next", "why")})


def test_the_workspace_exports_the_same_rows(stored, tmp_path):
    exports.export_dataset(tmp_path / "dataset", workspace=stored / "workspace")
    exports.export_experience(tmp_path / "experience", workspace=stored / "workspace")
    for name in ("dataset", "experience"):
        assert holds(rows(tmp_path / name), with_numbered_round(rows(stored / name)))


def test_the_study_can_go_on(stored):
    workspace = stored / "workspace"
    desire = qc.report(workspace=workspace, scheme="persuasion").fields["desire"]
    assert desire.gwet_ac1.value > 0
    assert annotate.pretag_dialogues(workspace=workspace).run


@pytest.mark.parametrize("scheme", ["persuasion", "support"])
def test_the_dataset_opens(stored, scheme, tmp_path):
    folder = stored / "dataset"
    loaded = datasets.load_dataset(str(folder), scheme, cache_dir=tmp_path / "cache")
    for split, table in loaded.items():
        turns = sum(len(example.track) for example in load_dialogues(folder, scheme, split))
        assert turns == len(table) > 0


def test_the_experience_base_opens(stored):
    summaries = [row["summary"] for row in rows(stored / "experience")["train.parquet"]]
    assert [each.summary for each in load_experiences(stored / "experience")] == summaries


def test_a_report_refuses_a_folder_with_released_tables_and_names_the_remedy(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "formats/1/tables", tmp_path / "tables")
    (folder / "methods.txt").write_text("A paragraph that its author has reworded.")
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    ratings = pd.DataFrame({"item": range(20), "a": [0, 1] * 10, "b": [0, 1, 1, 1] * 5})

    with pytest.raises(InputError, match="Move the old report away, or give --tables a new folder"):
        qc.report(ratings, tables=folder)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before

    folder.rename(tmp_path / "old")
    qc.report(ratings, tables=folder)
    (folder / "my-methods.txt").write_text("The user's own.")
    second = qc.report(ratings, tables=folder, anonymous=True)
    assert {str(path) for path in folder.iterdir()} == {
        *second.files,
        str(folder / "my-methods.txt"),
    }
    assert (folder / "methods.txt").read_text().strip() == second.methods
