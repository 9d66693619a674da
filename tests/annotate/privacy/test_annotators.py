"""What an annotator leaves behind, and what must not go with them."""

import pytest

import annotate
import exports
import qc
from annotate.corpora.corpus import unnamed
from annotate.privacy.person_names import NameMasker
from tests import samples
from tests.annotate.importer.stored import dialogues, labels
from tests.annotate.privacy.test_erasing import everything

SCHEME = """
name = "talk"
unit = "message"
roles = ["person"]
[fields.move]
kind = "choice"
options = ["ask", "tell", "thank"]
[fields.aim]
kind = "sentence"
[fields.feel]
kind = "scale"
items = ["joy", "fear", "hope"]
options = [0, 1, 2]
[fields.worries]
kind = "beliefs"
"""
HEAD = "dialogue_id,speaker,text,move,aim,feel,worries\n"
INES = (
    '1,Al,Hi?,ask,To sound her out.,"joy 1, fear 2",concern: the quilt\n'
    "1,Bo,No.,tell,To go.,joy 1,none"
)


@pytest.fixture
def w(tmp_path):
    (tmp_path / "talk").mkdir()
    (tmp_path / "talk" / "scheme.toml").write_text(SCHEME)
    annotate.add_scheme(tmp_path / "talk", workspace=tmp_path / "w")
    return tmp_path / "w"


def take(w, name, text, **options):
    (file := w.with_name(name)).write_text(text, encoding="utf-8")
    return annotate.import_files(file, workspace=w, **options)


def published(w):
    exports.export_dataset(folder := w.with_name("dataset"), workspace=w)
    return b"".join(f.read_bytes() for f in folder.rglob("*") if f.is_file()).lower()


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("ines.csv", "?.csv"),
        ("LabelsInès2", "Labels?2"),
        ("Ine\u0300s_OKAFOR", "?_?"),
        ("business lines", "business lines"),
    ],
)
def test_a_name_is_found_however_a_file_spells_it(text, masked):
    assert NameMasker({"inès okafor": "?"}).mask(text) == masked


@pytest.mark.parametrize(
    ("file", "corpus", "options"),
    [
        ("Odile.csv", unnamed("odile"), {"author": "odile"}),
        ("cases_odile.csv", unnamed("cases_odile"), {}),
        ("didi.csv", "cases", {"author": "odile", "corpus": "cases"}),
    ],
)
def test_no_name_of_a_file_tells_an_annotator(w, file, corpus, options):
    rows = "".join(f"odile,{line}\n" for line in INES.splitlines())
    take(w, file, HEAD + INES if options else f"annotator,{HEAD}{rows}", **options)
    take(w, "bo.csv", HEAD + INES, author="bo")
    take(w, "for Odile.csv", "dialogue_id,speaker,text\n1,Al,Hi?\n1,Bo,No.", corpus=corpus)
    assert list(dialogues(w)) == [f"{corpus}/1"]
    qc.accept(workspace=w)
    annotate.set_label("1", 1, {"move": "thank"}, why="Odile slipped.", workspace=w)
    before = published(w)
    annotate.remove(annotator="odile", why="Odile left.", yes=True, workspace=w)
    qc.accept(workspace=w)
    for name in (b"odile", b"didi"):
        assert name not in before
        assert name not in everything(w)


def test_a_corpus_that_has_their_name_gets_a_code_even_once_they_are_removed(w):
    take(w, "odile.csv", "dialogue_id,speaker,text\n1,Al,Hi?\n1,Bo,No.")
    take(w, "labels.csv", HEAD + INES, author="odile")
    qc.accept(workspace=w)
    assert b"odile" not in published(w)
    annotate.set_label("1", 1, {"move": "thank"}, why="so", workspace=w)
    done = annotate.remove(annotator="odile", why="left", yes=True, workspace=w)
    assert "The name of the corpus odile, which exports replace by a code." in done.not_reached
    qc.accept(workspace=w)
    assert b"odile" not in published(w)
    assert f"{unnamed('odile')}/1".encode() in published(w)


def test_what_the_lead_entered_stays_and_the_rest_follows_whoever_is_left(w):
    take(w, "a.csv", HEAD + INES, author="ines")
    qc.accept(workspace=w)
    for turn, values in (
        (1, {"feel.hope": 2, "worries.raise": "the fee"}),
        (1, {"move": "thank"}),
        (2, {"move": "ask"}),
    ):
        annotate.set_label("1", turn, values, why="so", workspace=w)
    other = '1,Al,Hi?,ask,To greet.,"joy 1, fear 1",none\n1,Bo,No.,tell,To go.,joy 1,none'
    take(w, "a.csv", HEAD + other, author="bo")
    command = "annotate", "remove", "--annotator", "ines", "--why", "left", "--yes", "-w", w
    said = " ".join(samples.run_command(*command).stdout.split())
    assert "ines 2 labels That" in said
    qc.accept(workspace=w)
    first, second = labels(w, "source", "move", "aim", "feel", "worries", accepted=True)
    fee = [{"text": "the fee", "polarity": "negative", "since_turn": 1}]
    assert first == ("people:lead:set", "thank", "To greet.", {"joy": 1, "fear": 1, "hope": 2}, fee)
    assert second == ("people:lead:set", "ask", "To go.", {"joy": 1, "fear": 0, "hope": 0}, fee)
    assert not any(words in everything(w) for words in (b"quilt", b"sound her out"))
