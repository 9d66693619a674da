"""Public corpora go from a declaration to `load_dataset`, by the commands in their folders."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import datasets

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
    card = (tmp_path / f"{name}-dataset" / "README.md").read_text(encoding="utf-8")
    return loaded(tmp_path, name, name), card


def loaded(tmp_path, name, configuration):
    folder, cache = str(tmp_path / f"{name}-dataset"), str(tmp_path / "cache")
    splits = datasets.load_dataset(folder, configuration, cache_dir=cache).values()
    return [
        row
        for split in splits
        for row in split.select_columns([c for c in split.column_names if c != "history"])
    ]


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
    rows = [row for row in rows if row["strategies"]]
    assert len({row["dialogue_id"] for row in rows}) == 396
    assert len(rows) == 4_615
    assert {row["speaker"] for row in rows} == {"speaker-1", "speaker-2"}
    assert sum(len(row["strategies"]) for row in rows) == 5_858
    assert "Chawla et al. (2021)" in card
    source = {
        (
            f"casino/{dialogue['dialogue_id']}",
            frozenset(own["value2issue"].items()),
            own["outcomes"]["satisfaction"],
        )
        for file in (corpora / "casino").glob("*.json")
        for dialogue in json.loads(file.read_text(encoding="utf-8"))
        for own in dialogue["participant_info"].values()
    }
    speakers = loaded(tmp_path, "casino", "casino_speakers")
    ranks = ("High", "Medium", "Low")
    assert len(speakers) == 2_060
    assert source == {
        (
            row["dialogue_id"],
            frozenset((rank, row[f"priority.{rank.lower()}"]) for rank in ranks),
            row["satisfaction"],
        )
        for row in speakers
    }


def test_molweni_with_its_typed_links(corpora, tmp_path):
    rows, _ = rows_of("molweni", corpora / "molweni", "molweni", tmp_path)
    text = (corpora / "molweni" / "dev.json").read_text(encoding="utf-8")
    published = {row["dialogue_id"] for row in rows}
    source = {
        (name, link["y"] + 1, link["x"] + 1, link["type"])
        for dialogue in json.loads(text)
        if (name := f"molweni/{dialogue['id']}") in published
        for link in dialogue["relations"]
    }
    links = {
        (row["dialogue_id"], row["turn"], x["turn"], x["type"])
        for row in rows
        for x in row["links"]
    }
    assert len(published) == 500
    assert links == source
