import csv
import re
import sqlite3
import stat
import zlib
from contextlib import closing
from dataclasses import asdict

import pandas as pd
import pytest

import annotate
import qc
from tests import samples

MARK = "zq7mark"


def searchable(path):
    """A file's bytes in lower case, with a PDF's streams unpacked."""
    data = path.read_bytes()
    streams = re.findall(rb"(?s)stream\r?\n(x.*?)endstream", data) if path.suffix == ".pdf" else []
    return b"".join([data, *(zlib.decompressobj().decompress(s) for s in streams)]).lower()


@pytest.fixture(scope="module")
def marked(tmp_path_factory, examples):
    """A simulated study with the marker in its folder, ids, texts, names and comments."""
    folder = tmp_path_factory.mktemp("marked")
    rows = [
        [f"{MARK}{n}", role, f"{text} {MARK} {n}"]
        for n in range(24)
        for _, role, text in samples.table_rows("", samples.POOL)
    ]
    workspace = folder / MARK
    annotate.pretag_dialogues(
        [samples.write_table(folder / f"{MARK}.csv", rows)], workspace=workspace, name=MARK
    )
    qc.simulate(workspace=workspace)
    with closing(sqlite3.connect(workspace / "workspace.sqlite")) as db, db:
        db.execute("DROP TRIGGER labels_never_change")
        db.execute("UPDATE labels SET round = round || ?", [MARK])
        db.execute("UPDATE rounds SET name = name || ?", [MARK])
        db.execute("UPDATE authors SET name = ? || name WHERE kind = 'annotator'", [MARK])
        db.execute("UPDATE answers SET comment = ?", [f"I hope {MARK} will see this."])
    return workspace


def test_the_leads_page_is_private_and_the_tables_beside_it_are_not(marked, tmp_path):
    page, listed = tmp_path / "page.html", tmp_path / "differ.csv"
    made = qc.report(workspace=marked, html=page, disagreements=listed, tables=tmp_path / "out")
    assert MARK in made.annotators[0].name
    assert "<b>Private.</b>" in page.read_text()
    assert f"I hope {MARK} will see this." in page.read_text()
    assert {stat.S_IMODE(path.stat().st_mode) for path in (page, listed)} == {0o600}
    files = list((tmp_path / "out").iterdir())
    assert [path.name for path in files if MARK.encode() in searchable(path)] == []
    text = (tmp_path / "out" / "simulated-agreement.csv").read_text(encoding="utf-8-sig")
    row = next(
        r for r in csv.DictReader(text.splitlines()) if r["Field"] == "desire" and "*" in r["Work"]
    )
    assert float(row["Value low"]) == made.fields["desire"].coefficient().ci95[0]


@pytest.mark.parametrize("round_name", [None, f"correction{MARK}"])
def test_nothing_in_an_anonymous_report_was_typed_by_anyone(marked, tmp_path, round_name):
    page, listed = tmp_path / "page.html", tmp_path / "differ.csv"
    made = qc.report(
        workspace=marked, anonymous=True, html=page, disagreements=listed, round_name=round_name
    )
    assert MARK not in str(asdict(made))
    assert MARK.encode() not in searchable(page) + searchable(listed)
    assert "<b>Private.</b>" not in page.read_text()
    assert "dialogue-1" in page.read_text()
    assert "annotator-2" in listed.read_text()


def test_a_ratings_table_gives_tables_without_its_raters_items_or_dialogues(tmp_path):
    rows = [
        {
            "dialogue": f"{MARK}{n // 2}",
            "item": f"{MARK}{n}",
            "annotator": f"{who}{MARK}",
            "label": "xy"[n * step % 5 < 2],
        }
        for n in range(30)
        for who, step in (("al", 1), ("bo", 2), ("cy", 1))
    ]
    made = qc.report(pd.DataFrame(rows), tables=tmp_path / "out")
    qc.report(pd.DataFrame(rows), anonymous=True, html=tmp_path / "out" / "page.html")
    assert f"al{MARK}" in made.with_others[next(iter(made.fields))]
    assert "annotator-3" in (tmp_path / "out" / "pairs.csv").read_text()
    assert [p.name for p in (tmp_path / "out").iterdir() if MARK.encode() in searchable(p)] == []
