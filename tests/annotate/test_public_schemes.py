"""Two public corpora go from a declaration to `load_dataset`, by the commands in their folders."""

import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import datasets

import annotate

EXAMPLES = Path(__file__).parents[2] / "examples"


def rows_of(example, source, name, tmp_path):
    for file in source.iterdir():
        (tmp_path / file.name).symlink_to(file)
    (tmp_path / "examples").symlink_to(EXAMPLES)
    script = "\n".join(
        re.findall(r"(?m)^#   (.*)", (EXAMPLES / example / "scheme.toml").read_text())
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
    folder = tmp_path / f"{name}-dataset"
    loaded = datasets.load_dataset(str(folder), name, cache_dir=str(tmp_path / "cache"))
    rows = [row for split in loaded.values() for row in split.remove_columns("history")]
    return rows, (folder / "README.md").read_text(encoding="utf-8")


def test_persuasion_for_good_by_sentence(corpora, tmp_path):
    rows, card = rows_of("persuasion_for_good", corpora / "p4g", "p4g", tmp_path)
    assert len({row["dialogue_id"] for row in rows}) == 300
    assert Counter(
        (row["speaker"], bool(row["persuader_act"]), bool(row["persuadee_act"])) for row in rows
    ) == {("persuader", True, False): 6_017, ("persuadee", False, True): 4_847}
    assert "Wang et al. (2019)" in card
    assert "apache-2.0" in card


def test_casino_with_one_role_and_several_labels(corpora, tmp_path):
    rows, card = rows_of("casino", corpora / "casino", "casino", tmp_path)
    assert len({row["dialogue_id"] for row in rows}) == 396
    assert len(rows) == 4_615
    assert {row["speaker"] for row in rows} == {"mturk_agent_1", "mturk_agent_2"}
    assert sum(len(row["strategies"]) for row in rows) == 5_858
    assert "Chawla et al. (2021)" in card


def test_molweni_as_published(corpora, tmp_path):
    annotate.add_scheme(EXAMPLES / "molweni", workspace=tmp_path)
    result = annotate.import_files(corpora / "molweni" / "dev.json", workspace=tmp_path)
    assert (result.dialogues, result.turns, result.skipped) == (500, 4_386, [])
