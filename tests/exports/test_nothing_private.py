"""A marker is planted wherever private text can enter, and everything that leaves is searched."""

import json
import random
import re
import shutil
import zipfile
import zlib

import pyarrow.parquet as pq
import pytest
from typer.main import get_command
from typer.testing import CliRunner

import annotate
import exports
import qc
from annotate.workspace.database import open_workspace
from annotate.workspace.people import Consent, add_consents
from exports.cli import app
from tests import samples
from tests.study import Study
from tests.study.driver import read_dataset

PLACES = [
    *("folder", "column", "speaker", "side", "address", "annotator", "own_file", "labels_file"),
    *("drafts_file", "named_corpus", "round", "comment", "discard", "why", "consent"),
]
_random = random.Random(21)
MARKS = {place: "".join(_random.choices("bcdfghjkmnpqvwxz", k=12)) for place in PLACES}
ANA, BEN, JUDGE = (f"{who}.{MARKS['annotator']}@lab.example" for who in ("ana", "ben", "judge"))
TARGETS = {"dataset": "out", "chat": "out", "native": "out", "experience": "out"}
TARGETS |= {"review": "out.xlsx", "benchmark": "out"}
OPTIONS = {"benchmark": ["--split", "train"]}
READERS = {"diff"}
"""The commands of `exports` that write no file."""
SCHEME = """name = "meeting"
unit = "message"
roles = ["member"]
[fields.move]
kind = "choice"
options = ["ask", "tell"]
"""


def searchable(path):
    """Return a file's name and bytes, and what Parquet, xlsx and PDF hold once unpacked."""
    parts = [path.name.encode(), data := path.read_bytes()]
    if path.suffix == ".parquet":
        parts.append(json.dumps(pq.read_table(path).to_pylist()).encode())
    elif path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as book:
            parts += map(book.read, book.namelist())
    elif path.suffix == ".pdf":
        streams = re.findall(rb"(?s)stream\r?\n(x.*?)endstream", data)
        parts += (zlib.decompressobj().decompress(stream) for stream in streams)
    return b"\n".join(parts).decode(errors="replace").lower()


def leaks(folder):
    texts = [searchable(path) for path in folder.rglob("*") if path.is_file()]
    assert texts
    return {place for place, mark in MARKS.items() if any(mark in text for text in texts)}


def answer(task):
    return {"desire": task.turn % 2, "comment": MARKS["comment"]}


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    folder = tmp_path_factory.mktemp(MARKS["folder"])
    study = Study(folder / "w")

    def bring(name, header, rows, **options):
        table = samples.write_table(folder / f"{name}.csv", rows, header=header.split())
        return study.run(annotate.import_files, [table], **options).ids

    (folder / "meeting").mkdir()
    (folder / "meeting" / "scheme.toml").write_text(SCHEME)
    study.run(annotate.add_scheme, folder / "meeting")
    said = [
        [f"{MARKS['address']}@home.example", f"{MARKS['speaker']} {n % 2}", text, "ask"]
        for n, text in enumerate(samples.lines("the minutes"))
    ]
    header = "dialogue_id speaker text move"
    bring(MARKS["own_file"], header, said, scheme="meeting", author=BEN)

    # Two people share the persuader's side, so the import writes their names into the texts.
    cast = [f"{MARKS['side']} A", "persuadee", f"{MARKS['side']} B", "persuadee"]
    said = [
        [f"d{n}", who, text, MARKS["column"]]
        for n in range(2)
        for who, text in zip(cast, samples.lines(f"a trip {n}", 4), strict=True)
    ]
    sides = dict.fromkeys(cast[::2], "persuader")
    header = "dialogue_id speaker text diagnosis"
    pair = bring("trips", header, said, speakers=sides, split="train")
    header = "dialogue_id turn desire strategy beliefs"
    quote = f"concern: {cast[0]}: It is far."  # The built-in tagger quotes a message like this.
    rows = [[[name, turn, 1, "Logical Appeal", quote] for turn in (1, 2)] for name in pair]
    bring(MARKS["labels_file"], header, rows[0], origin="people")
    bring(MARKS["drafts_file"], header, rows[1], labels="pretag")

    bring("answers", header, rows[0], author=ANA)

    corpus = f"{MARKS['named_corpus']}-{MARKS['annotator']}"
    names = study.add_dialogues("persuasion", [3] * 4, corpus="made")
    bring(corpus, "dialogue_id speaker text", samples.table_rows("x", samples.POOL))
    study.run(annotate.set_label, f"{corpus}/x", 1, {"desire": 1}, why=MARKS["why"])

    def differing(task):
        return answer(task) | ({"desire": -1} if task.dialogue == names[0] else {})

    study.correct({ANA: answer, BEN: differing}, MARKS["round"], ids=names)
    study.accept(trust=[ANA, BEN])
    for task in study.send_out([JUDGE]):
        study.discard(task, MARKS["discard"])
    study.pull()
    with open_workspace(study.workspace) as opened:
        add_consents(opened, [Consent(ANA, "v1", MARKS["consent"], True, "2026-01-01T00:00:00Z")])
    study.accept()
    return study.workspace


def test_every_marker_is_in_the_workspace(marked):
    stored = str(samples.dump(marked)).lower()
    # Of these, the workspace keeps no more than a hash.
    assert {place for place, mark in MARKS.items() if mark not in stored} == {"folder", "own_file"}


@pytest.mark.parametrize("command", sorted(get_command(app).commands.keys() - READERS))
def test_no_export_holds_a_marker(marked, tmp_path, command):
    """A new command fails here until it is in TARGETS."""
    line = [command, str(tmp_path / TARGETS[command]), "-w", str(marked), *OPTIONS.get(command, ())]
    done = CliRunner().invoke(app, line, catch_exceptions=False)
    assert "It holds the dialogues of" in done.output
    assert leaks(tmp_path) == set()


def test_drafts_in_a_dataset_hold_no_marker(marked, tmp_path):
    line = ["dataset", str(tmp_path / "d"), "-w", str(marked), "--include-pretags", "--predictions"]
    CliRunner().invoke(app, line, catch_exceptions=False)
    assert "pretag:file-1" in searchable(tmp_path / "d" / "persuasion" / "train.parquet")
    assert leaks(tmp_path) == set()


def test_no_shared_report_holds_a_marker(marked, tmp_path):
    qc.report(workspace=marked, tables=tmp_path / "tables")
    page, listed = tmp_path / "page.html", tmp_path / "differ.csv"
    qc.report(workspace=marked, anonymous=True, html=page, disagreements=listed)
    assert list(tmp_path.rglob("*.pdf"))
    assert leaks(tmp_path) == set()


def test_the_search_finds_what_the_lead_chose_to_publish(marked, tmp_path):
    copy = shutil.copytree(marked, tmp_path / "w")
    out = tmp_path / "out"
    exports.export_dataset(out / "d", workspace=copy, publish=["diagnosis", "speaker"])
    for path in out.rglob("*.jsonl"):
        path.unlink()
    assert leaks(out) == {"column", "speaker", "side"}
    exports.export_review(tmp_path / "sheet" / "r.xlsx", workspace=copy)
    assert leaks(tmp_path / "sheet") == {"speaker", "side"}


def test_no_request_to_a_model_and_no_row_of_drafts_holds_a_marker(marked, tmp_path, server):
    copy, out = shutil.copytree(marked, tmp_path / "w"), tmp_path / "out"
    asked = {"workspace": copy, "model": "m", "base_url": server.url}
    annotate.pretag_dialogues(**asked, accepted=True, shots=2, out=out / "rows.jsonl")
    annotate.summarize(**asked)
    sent = json.dumps(server.requests)
    assert "speaker-2 (member)" in sent
    assert "speaker-2: " in sent
    (out / "requests.json").write_text(sent)
    assert leaks(out) == set()


def test_a_sheet_and_rows_with_changed_ids_and_names_import_again(marked, tmp_path):
    copy = shutil.copytree(marked, tmp_path / "w")
    exports.export_review(sheet := tmp_path / "r.xlsx", workspace=copy)
    annotate.pretag_dialogues(workspace=copy, accepted=True, out=tmp_path / "rows.jsonl")
    for file in (sheet, tmp_path / "rows.jsonl"):
        taken = annotate.import_files([file], workspace=copy)
        assert (taken.new, taken.skipped) == (0, [])
        assert [one for one in taken.warnings if one.kind == "text"] == []
        assert any(MARKS["named_corpus"] in name for name in taken.ids)
        assert any(MARKS["address"] in name for name in taken.ids)


@pytest.mark.parametrize("publish", [[], ["diagnosis", "speaker"]])
def test_a_dataset_keeps_its_rows_through_an_import(marked, tmp_path, publish):
    copy = shutil.copytree(marked, tmp_path / "w")
    exports.export_dataset(tmp_path / "a", workspace=copy, publish=publish)
    annotate.import_files([tmp_path / "a"], workspace=tmp_path / "new")
    exports.export_dataset(tmp_path / "b", workspace=tmp_path / "new")
    assert read_dataset(tmp_path / "a") == read_dataset(tmp_path / "b")
