import json
import sqlite3
from contextlib import closing

import pytest

from annotate.importer.command import import_files
from annotate.workspace.database import open_workspace
from annotate.workspace.dialogues import iter_dialogues
from annotate.workspace.runs import runs_of
from annotate.workspace.twin_choice import training_examples
from schemas.errors import InputError
from tests import samples
from tests.samples import POOL, dump, lines, table_rows, tom_bpd_entry, write_json, write_table
from tests.study.driver import accepted_rows


@pytest.fixture
def w(tmp_path):
    return tmp_path / "w"


def stored(workspace):
    with open_workspace(workspace) as opened:
        return {dialogue.id: dialogue for dialogue in iter_dialogues(opened)}


def test_importing_twice_changes_nothing(tmp_path, w):
    files = [
        write_json(tmp_path / "a.json", [tom_bpd_entry()]),
        write_json(tmp_path / "b.json", [tom_bpd_entry(desire=1)]),
        samples.write_lines(tmp_path / "m.jsonl", samples.mentos_rows()),
    ]
    first, before = import_files(files, workspace=w), dump(w)
    second = import_files(files, workspace=w)
    assert dump(w) == before
    assert [(r.dialogues, r.turns, r.labels, r.new) for r in (first, second)] == [
        (2, 5, 5, 2),
        (2, 5, 5, 0),
    ]
    assert "its labels differ in" in next(n.reason for n in first.warnings if n.kind == "labels")


@pytest.mark.parametrize("order", [1, -1])
def test_question_files_merge_into_one_corpus(tmp_path, w, order):
    short = write_json(tmp_path / "a.json", samples.question_rows(17, POOL[:4]))
    for file in [short, write_json(tmp_path / "b.json", samples.question_rows(17))][::order]:
        import_files([file], workspace=w)
    assert {name: len(d.turns) for name, d in stored(w).items()} == {"persuasivetom/17": 3}


def test_stored_words_are_never_replaced(tmp_path, w):
    import_files([write_table(tmp_path / "own.csv", table_rows(1, POOL))], workspace=w)
    edited = write_table(tmp_path / "own.csv", table_rows(1, lines("tax")))
    assert "--corpus NAME" in import_files([edited], workspace=w).skipped[0].reason
    assert stored(w)["own/1"].turn(1).opening.text == POOL[0]
    assert import_files([edited], workspace=w, corpus="Second try").ids == ["second-try/1"]


def test_a_named_split_moves_a_hashed_twin_and_then_stands(tmp_path, w):
    def add(name, texts, split=None):
        file = write_table(tmp_path / f"{name}.csv", table_rows(1, texts))
        return [n.reason for n in import_files([file], workspace=w, split=split).warnings]

    assert (add("a", POOL), stored(w)["a/1"].split) == ([], "train")
    assert add("b", POOL[:4], "test") == ["moved from train to test, to join its twin b/1"]
    assert add("c", POOL) == []
    assert "in test and not validation" in add("d", POOL, "dev")[0]
    assert {(d.split, d.twin_group) for d in stored(w).values()} == {("test", "a/1")}


@pytest.mark.parametrize(
    ("use", "accepted", "runs"), [("accept", 3, 0), ("pretag", 0, 1), ("ignore", 0, 0)]
)
def test_what_becomes_of_a_files_labels(tmp_path, w, use, accepted, runs):
    file = write_json(tmp_path / "a.json", [tom_bpd_entry()])
    (name,) = import_files([file], workspace=w, labels=use).ids
    assert len(accepted_rows(w, name)) == accepted
    with open_workspace(w) as opened:
        assert len(runs_of(opened, "persuasion")) == runs
        assert len(list(training_examples(opened))) == bool(accepted)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"[]", "is empty"),
        (json.dumps([tom_bpd_entry()]).encode()[:-40], "cut off"),
        (b'[{"text": "a"},]', "not valid JSON"),
        (b"PK\x03\x04 and no more", "cut-off"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "Git LFS pointer"),
        (b"\n<!DOCTYPE html><html></html>", "saved web page"),
        (b'[{"colour": "red"}]', "no known layout"),
        (b"404: Not Found", "not a known corpus"),
        ("dialogue_id,speaker,text\n1,seeker,é".encode("cp1252"), "line 2: this is not UTF-8"),
    ],
)
def test_a_wrong_file_is_named_and_changes_nothing(tmp_path, w, content, cause):
    good = write_table(tmp_path / "good.csv", table_rows(1, POOL))
    (tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(InputError, match=rf"bad\.json.*{cause}"):
        import_files([good, tmp_path / "bad.json"], workspace=w)
    assert not w.exists()


def test_labels_cannot_be_changed_or_deleted(tmp_path, w):
    import_files([write_json(tmp_path / "a.json", [tom_bpd_entry()])], workspace=w)
    with open_workspace(w) as opened:
        for statement in ("UPDATE labels SET turn = 9", "DELETE FROM labels"):
            with pytest.raises(sqlite3.IntegrityError, match="only added"):
                opened.db.execute(statement)


def test_a_newer_workspace_is_refused_unchanged(tmp_path, w):
    file = write_table(tmp_path / "own.csv", table_rows(1, POOL))
    import_files([file], workspace=w)
    with closing(sqlite3.connect(w / "workspace.sqlite")) as db:
        db.execute("PRAGMA user_version = 999")
    before = (w / "workspace.sqlite").read_bytes()
    with pytest.raises(InputError, match="Upgrade tomkit"):
        import_files([file], workspace=w)
    assert (w / "workspace.sqlite").read_bytes() == before


def test_real_twins_share_tom_bpds_split(corpora, w):
    questions = [corpora / "behavior_qa.json", corpora / "desire_ee.json"]
    result = import_files(questions, workspace=w)
    assert (result.dialogues, result.turns) == (525, 2545)
    import_files([corpora / "ToM_BPD.json"], workspace=w)
    dialogues = stored(w).values()
    assert len({d.group for d in dialogues}) == len({(d.group, d.split) for d in dialogues}) == 525
    assert sum(len(d.turns) for d in dialogues if (d.corpus, d.split) == ("tom-bpd", "test")) == 399
