import csv

import pytest

import annotate
import exports
import qc
from tests import samples
from tests.annotate.importer.stored import labels

MESSAGES = """dialogue_id,speaker,text,annotator,move,Comment
1,person,Is it far?,ana,ask,{}
1,person,It is near.,ana,tell,
1,person,Is it far?,ben,tell,
1,person,It is near.,ben,tell,
"""
TURNS = "dialogue_id,turn,annotator,move,Comment\n1,1,ana,ask,{}\n1,1,ben,tell,\n1,2,ana,tell,\n"


@pytest.fixture(
    params=[MESSAGES, TURNS, TURNS.replace("Comment", "Comments")],
    ids=["messages", "turns", "plural title"],
)
def comment(request, take, declare):
    """Import a table in which Ana has this comment on the first turn."""
    declare("talk", ["person"])
    take("dialogue_id,speaker,text\n1,person,Is it far?\n1,person,It is near.\n")
    return lambda text: take(request.param.format(text))


def reported(w):
    qc.report(workspace=w, disagreements=(path := w.with_name("differ.csv")))
    rows = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())
    return {row["annotator"]: row["comment"] for row in rows}


def test_the_report_has_the_newest_comment_and_no_export_has_any(comment, w, tmp_path):
    assert not [n for n in comment("a riddle").warnings if "omment" in n.reason]
    assert reported(w) == {"ana": "a riddle", "ben": ""}
    comment("a conundrum")
    count = len(labels(w, "turn"))
    comment("a conundrum")
    comment("")
    assert len(labels(w, "turn")) == count
    assert reported(w) == {"ana": "a conundrum", "ben": ""}
    qc.accept(workspace=w)
    exports.export_dataset(out := tmp_path / "out", workspace=w)
    exports.export_chat(tmp_path / "chat", workspace=w)
    files = [f for folder in (out, tmp_path / "chat") for f in folder.rglob("*") if f.is_file()]
    assert files
    assert not [f for f in files if b"conundrum" in f.read_bytes() or b"riddle" in f.read_bytes()]
    annotate.import_files(out, workspace=(new := tmp_path / "new"), scheme="talk")
    assert "conundrum" not in str(samples.dump(new))


def test_a_detail_in_a_comment_is_redacted_and_does_not_come_back(comment, w):
    comment("ask kim.lee@gmail.com")
    assert "kim.lee" in str(samples.dump(w))
    annotate.redact(yes=True, workspace=w)
    comment("ask kim.lee@gmail.com")
    assert "kim.lee" not in str(samples.dump(w))
    assert reported(w)["ana"].startswith("ask [")


def test_a_redacted_comment_does_not_come_back_with_a_backup(comment, w, tmp_path):
    comment("ask kim.lee@gmail.com")
    annotate.backup(tmp_path / "copy", workspace=w)
    annotate.redact(yes=True, workspace=w)
    annotate.restore(tmp_path / "copy", workspace=w, replace=True)
    assert "kim.lee" not in str(samples.dump(w))
    assert reported(w)["ana"].startswith("ask [")


def test_a_field_named_comment_is_no_comment(take, declare, w):
    declare("talk", ["person"], '[fields.comment]\nkind = "choice"\noptions = ["yes", "no"]')
    take("dialogue_id,speaker,text,annotator,comment\n1,person,So?,ana,yes\n1,person,So?,ben,no")
    assert sorted(labels(w, "turn", "comment")) == [(1, "no"), (1, "yes")]
    assert reported(w) == {"ana": "", "ben": ""}


def test_a_comment_beside_no_label_is_counted(take, declare):
    declare("talk", ["person"])
    result = take("dialogue_id,speaker,text,move,comment\n1,person,So?,ask,\n1,person,No.,,odd")
    assert any("beside no label" in notice.reason for notice in result.warnings)
