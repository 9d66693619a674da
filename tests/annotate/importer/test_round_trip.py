"""tomkit reads what it writes."""

import json
import random
import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest

import exports
import qc
from annotate import labels_frame, pretag_dialogues, redact, remove, set_label
from annotate.corpora.reading import read_corpus
from annotate.importer.command import import_files
from annotate.study.schemes import add_scheme
from schemas.errors import InputError
from tests import samples
from tests.annotate.importer.stored import dialogues, labels, reasons
from tests.test_released_formats import with_numbered_round

ROOT = Path(__file__).parents[3]
CELLS = {
    "persuasion": {
        "strategy": ["Task Inquiry", "Logical Appeal; Giving Examples", "none"],
        "beliefs": ["concern: the cost", "positive: it is near\nconcern: the cost", "none"],
        "desire": [-1, 0, 1],
    },
    "support": {
        "belief": ["They are tired.", "They are afraid."],
        "emotion": ["sadness 2", "joy 1, trust 3"],
        "intent": ["To listen.", "To ask."],
    },
    "tutoring": {
        "move": ["hint", "question"],
        "signals": ["guess", "none"],
        "gaps": ["concern: the rule", "none"],
        "confidence": [1, 2, 3],
        "aim": ["To try again.", "To see why."],
    },
}


def study(workspace, scheme, people=("ann@lab.test", "bo", "cy")):
    """Three made-up annotators, the last of whom goes their own way."""
    if scheme == "tutoring":
        add_scheme(ROOT / "examples" / scheme, workspace=workspace)
    frame = pd.read_csv(ROOT / "examples" / f"{scheme}.csv")
    copies = []
    for seed, name in zip((0, 0, 1), people, strict=False):
        draw = random.Random(seed)
        cells = {field: draw.choices(some, k=len(frame)) for field, some in CELLS[scheme].items()}
        copies.append(frame.assign(annotator=name, **cells))
    import_files(pd.concat(copies), workspace=workspace, corpus="own")
    assert qc.accept(workspace=workspace).accepted


def rows(folder):
    files = sorted(folder.glob("*/*.parquet"))
    return {str(file.relative_to(folder)): pq.read_table(file).to_pylist() for file in files}


def agreement(workspace):
    fields = qc.report(workspace=workspace).fields
    return {name: (f.items, f.raters, f.percent, f.gwet_ac1) for name, f in fields.items()}


@pytest.mark.parametrize(
    "scheme",
    [
        "persuasion",
        "support",
        "tutoring",
    ],
)
def test_a_dataset_gives_the_same_rows_and_agreement(tmp_path, w, scheme):
    study(w, scheme)
    first, second, new = tmp_path / "first", tmp_path / "second", tmp_path / "new"
    exports.export_dataset(first, workspace=w)
    result = import_files(first, workspace=new, scheme=scheme)
    assert (result.skipped, list(result.annotators)) == ([], [f"annotator-{n}" for n in (1, 2, 3)])
    exports.export_dataset(second, workspace=new)
    assert rows(second) == rows(first)
    assert agreement(new) == agreement(w) != {}
    assert qc.accept(workspace=new).accepted == 0
    for workspace in (new, w):
        before = labels(workspace, "dialogue_id", "turn", "source", "accepted")
        import_files(first, workspace=workspace)
        assert labels(workspace, "dialogue_id", "turn", "source", "accepted") == before
    assert len(read_corpus(first).examples) == result.dialogues


def test_so_does_a_study_with_rounds_verdicts_and_discards(tmp_path, w):
    shutil.copytree(ROOT / "tests" / "formats" / "1" / "workspace", w)
    qc.accept(workspace=w, rule="unanimous", discard_disputed=True)
    first, second, new = tmp_path / "first", tmp_path / "second", tmp_path / "new"
    exports.export_dataset(first, workspace=w, include_pretags=True)
    assert import_files(first, workspace=new).skipped == []
    exports.export_dataset(second, workspace=new, include_pretags=True)
    assert rows(second) == rows(first)
    assert any(row.get("discarded") for some in rows(first).values() for row in some)
    assert agreement(new) == agreement(w)
    assert {"desire", "belief_depth"} <= agreement(w).keys()
    before = samples.dump(new)
    import_files(first, workspace=new)
    assert samples.dump(new) == before


def test_a_dataset_published_again_says_the_same_of_itself(tmp_path, w):
    study(w, "persuasion")
    pretag_dialogues(workspace=w, accepted=True)
    exports.export_review(sheet := tmp_path / "r.xlsx", workspace=w)
    TestReviewSheet().edit(sheet, 1, strategy="Personal Story")
    import_files(sheet, workspace=w, author="Rae")
    qc.accept(workspace=w)
    remove([list(dialogues(w))[-1]], why="withdrew", yes=True, workspace=w)
    redact(texts=["bike"], yes=True, workspace=w)
    first, second, new = tmp_path / "first", tmp_path / "second", tmp_path / "new"
    exports.export_dataset(first, workspace=w, predictions=True)
    for workspace in (new, new, w):
        import_files(first, workspace=workspace)
        exports.export_dataset(second, workspace=workspace, predictions=True)
        assert rows(second) == rows(first)
        was, now = ((d / "README.md").read_text().split("| SHA-256")[0] for d in (first, second))
        assert now == was
    assert any(name.startswith("persuasion_predictions") for name in rows(second))
    for words in ("for good: 1 dialogue", "by stand-ins", "4 annotators each: 1 accepted turn"):
        assert words in now
    assert "Decided by a judge" not in now


def test_a_frame_of_labels_starts_a_workspace(tmp_path, w):
    for scheme in CELLS:
        study(w, scheme)
    name = next(name for name, one in dialogues(w).items() if one.scheme == "persuasion")
    for turn, values in ((1, {"beliefs.raise": "the noise"}), (2, {"strategy": "Personal Story"})):
        set_label(name, turn, values, why="so", workspace=w)
    set_label(name, 2, {"beliefs.positive": "it is dry"}, why="so", workspace=w)
    add_scheme(ROOT / "examples" / "tutoring", workspace=(new := tmp_path / "new"))
    columns = ["dialogue_id", "turn", "split", "source", "accepted", "role", "background"]
    columns += [field for fields in CELLS.values() for field in fields]
    expected = sorted(map(str, labels(w, *columns)))
    for workspace in (new, new):
        assert import_files(labels_frame(workspace=w), workspace=workspace).skipped == []
        assert sorted(map(str, labels(workspace, *columns))) == expected
    assert agreement(new) == agreement(w)


def test_a_frame_keeps_a_concern_that_one_author_raised_and_another_carried(take, declare, w):
    declare("talk", ["host", "guest"], '[fields.doubts]\nkind="beliefs"\nspeaker="guest"')
    text = (
        "dialogue_id,speaker,text,doubts\n1,Jo,So?,\n1,Al,No.,concern: fee\n1,Al,Hm.,concern: fee"
    )
    take(text, speakers={"Jo": "host", "Al": "guest"}, author="mia")
    qc.accept(workspace=w)
    set_label("1", 3, {"doubts.positive": "near"}, why="so", workspace=w)
    add_scheme(w.with_name("talk"), workspace=(new := w.with_name("new")))
    import_files(labels_frame(workspace=w), workspace=new)
    assert dialogues(new) == dialogues(w)
    (_, (source, doubts)) = labels(new, "source", "doubts", accepted=True)
    assert source == "people:lead:set"
    assert [(one["text"], one["since_turn"]) for one in doubts] == [("near", 3), ("fee", 2)]


def test_labels_by_turn_go_to_the_dialogue_of_their_scheme(take, declare, w):
    declare("talk", ["person"])
    declare("call", ["caller"])
    declare("chat", ["user"], '[fields.aim]\nkind = "sentence"')
    for scheme in ("talk", "call", "chat"):
        take("dialogue_id,speaker,text\n1,Al,Hi?\n", f"{scheme}s.csv", scheme=scheme)
    with pytest.raises(InputError, match=r"talks/1 or calls/1; .* or --scheme NAME"):
        take("dialogue_id,turn,move\n1,1,ask\n")
    assert take("dialogue_id,turn,move\n1,1,ask\n", scheme="call").ids == ["calls/1"]
    assert take("dialogue_id,turn,aim\n1,1,To greet.\n").ids == ["chats/1"]


def test_a_dataset_keeps_its_versions_and_must_be_whole(take, declare, tmp_path, w):
    declare("talk", ["person"])
    take("dialogue_id,speaker,text,move\n1,Al,Hi?,ask\n")
    declare(
        "talk",
        ["person"],
        '[fields.move]\nkind="choices"\noptions=["query","tell"]\nrenamed={ask="query"}',
    )
    exports.export_dataset(folder := tmp_path / "d", workspace=w, publish="speaker")
    import_files(folder, workspace=tmp_path / "new")
    assert labels(tmp_path / "new", "speaker", "move", "accepted") == [("Al", ["query"], True)]
    (tmp_path / "talk" / "scheme.toml").write_text(
        (folder / "schemes/talk/1/scheme.toml").read_text().replace("ask", "beg")
    )
    add_scheme(tmp_path / "talk", workspace=tmp_path / "other")
    with pytest.raises(InputError, match="new workspace"):
        import_files(folder, workspace=tmp_path / "other")
    (folder / "record" / "talk.jsonl").write_text("")
    with pytest.raises(InputError, match="has changed since"):
        import_files(folder, workspace=tmp_path / "third")
    assert not (tmp_path / "third").exists()


def test_a_dataset_of_format_1(tmp_path, w):
    old = ROOT / "tests" / "formats" / "1" / "dataset"
    assert import_files(old, workspace=w).skipped == []
    exports.export_dataset(tmp_path / "d", workspace=w, include_pretags=True)
    again = rows(tmp_path / "d")
    for name, expected in with_numbered_round(rows(old)).items():
        kept = [{key: row[key] for key in expected[0]} for row in again[name]]
        assert sorted(map(str, kept)) == sorted(map(str, expected))


def test_rows_of_messages_keep_names_and_roles(take, declare, tmp_path, w):
    declare("panel", ["chair", "guest"])
    roles = {"Ida": "guest", "Jo": "guest", "Kai": "chair"}
    text = "dialogue_id,speaker,text,move\n1,Kai,So?,ask\n1,Ida,Yes.,tell\n1,Jo,Why?,ask\n"
    take(text, speakers=roles, origin="people")
    exports.export_dataset(tmp_path / "d", workspace=w, publish="speaker")
    add_scheme(tmp_path / "panel", workspace=(new := tmp_path / "new"))
    import_files(list(tmp_path.glob("d/panel/*.parquet")), workspace=new)
    (published,) = rows(tmp_path / "d").values()
    assert {row["speaker"]: row["role"] for row in published} == roles
    assert dialogues(new) == dialogues(w)
    assert labels(new, "turn", "move") == labels(w, "turn", "move")
    assert set(labels(new, "source")) == {("people:imported-1",)}


@pytest.mark.parametrize("scheme", ["persuasion", "support"])
def test_rows_of_pretags_stay_pretags(tmp_path, w, scheme):
    out, new = tmp_path / "rows.jsonl", tmp_path / "new"
    pretag_dialogues([ROOT / "examples" / f"{scheme}.csv"], workspace=w, out=out)
    written = [row for row in samples.read_lines(out) if any(row[f] for f in CELLS[scheme])]
    result = import_files(out, workspace=new)
    assert (result.skipped, result.accepted, len(result.runs)) == ([], 0, 1)
    columns = ["dialogue_id", "turn", *CELLS[scheme]]
    kept = labels(new, *columns)
    assert written
    assert all(tuple(row[c] for c in columns) in kept for row in written)
    assert import_files(out, workspace=w).new == 0
    assert import_files(out, workspace=new, labels="accept").accepted == result.labels


class TestReviewSheet:
    def edit(self, file, row, **cells):
        book = openpyxl.load_workbook(file)
        titles = [cell.value for cell in book.active[1]]
        for column, value in cells.items():
            book.active.cell(row + 1, titles.index(column) + 1).value = value
        book.active.cell(1, titles.index("source") + 1).value = "source" if row == 1 else "Source"
        book.save(file)

    @pytest.mark.parametrize("scheme", CELLS)
    def test_an_unedited_one_changes_nothing(self, tmp_path, w, scheme):
        study(w, scheme, ["bo"])
        exports.export_review(file := tmp_path / "r.xlsx", workspace=w)
        result = import_files(file, workspace=w)
        assert (result.labels, result.skipped, result.warnings) == (0, [], [])

    def test_a_belief_of_several_lines_is_no_edit(self, tmp_path, w):
        entry = samples.tom_bpd_entry(belief="too dear\nand too \x07far")
        import_files(samples.write_json(tmp_path / "a.json", [entry]), workspace=w)
        exports.export_review(file := tmp_path / "r.xlsx", workspace=w)
        assert import_files(file, workspace=w).labels == 0

    def test_edits_are_accepted_and_stand(self, tmp_path, w):
        study(w, "persuasion", ["bo"])
        exports.export_review(file := tmp_path / "r.xlsx", workspace=w)
        old = tmp_path / "old.xlsx"
        old.write_bytes(file.read_bytes())
        columns = "turn", "strategy", "desire", "beliefs"
        before = labels(w, *columns, accepted=True)
        self.edit(file, 1, strategy="Personal Story", beliefs="concern: the noise")
        self.edit(file, 2, desire="maybe")
        result = import_files(file, workspace=w)
        assert "unusable" in reasons(result.skipped)
        qc.accept(workspace=w)
        assert import_files(old, workspace=w).labels == 0
        assert import_files(file, workspace=w).labels == 0
        after = labels(w, *columns, accepted=True)
        noise = [{"text": "the noise", "polarity": "negative", "since_turn": 1}]
        assert after[0] == (1, ["Personal Story"], before[0][2], noise)
        texts = [
            [(*row[:3], [b["text"] for b in row[3]]) for row in t[1:]] for t in (before, after)
        ]
        assert texts[0] == texts[1]

    def test_a_reviewer_s_own_row_has_the_concerns_that_it_carried(self, take, tmp_path, w):
        cells = ["", "concern: fee", "", "concern: fee"]
        said = samples.table_rows(1, samples.POOL[:4])
        lines = [
            f'1,{who},"{text}",{cell}' for (_, who, text), cell in zip(said, cells, strict=True)
        ]
        take("\n".join(["dialogue_id,speaker,text,beliefs", *lines]), origin="people")
        exports.export_review(file := tmp_path / "r.xlsx", workspace=w)
        self.edit(file, 1, checked="x")
        self.edit(file, 2, desire=1)
        import_files(file, workspace=w, author="Rae")
        qc.accept(workspace=w)
        exports.export_dataset(tmp_path / "d", workspace=w)
        ((_, own),) = (some for name, some in rows(tmp_path / "d").items() if "_annot" in name)
        assert own["beliefs"] == [{"text": "fee", "polarity": "negative", "since_turn": 1}]

    def test_only_an_edited_pretag_is_accepted(self, tmp_path, w):
        pretag_dialogues([ROOT / "examples" / "persuasion.csv"], workspace=w)
        exports.export_review(file := tmp_path / "r.xlsx", workspace=w, include_pretags=True)
        self.edit(file, 2, strategy="Personal Story\nTask Inquiry")
        import_files(file, workspace=w)
        ((*row, beliefs),) = labels(w, "turn", "strategy", "source", "beliefs", accepted=True)
        assert row == [2, ["Personal Story", "Task Inquiry"], "people:lead:set"]
        assert [b["text"] for b in beliefs] == [b["text"] for b in labels(w, "beliefs")[2][0]] != []


class TestErasures:
    TEXT = "dialogue_id,speaker,text,belief,contact\n" + "".join(
        f"1,{who},{text},{'Is zoe@mail.test' if who == 'persuadee' else ''},zoe@mail.test\n"
        for _, who, text in samples.table_rows(1, [*samples.POOL[:5], "Write to zoe@mail.test."])
    )

    def test_a_removed_dialogue_does_not_come_back(self, take, w):
        take(self.TEXT)
        remove(["own/1"], why="withdrew", yes=True, workspace=w)
        for name in ("own.csv", "renamed.csv"):
            assert [notice.kind for notice in take(self.TEXT, name).skipped] == ["removed"]
        assert dialogues(w) == {}

    def test_redacted_text_does_not_come_back(self, take, w):
        take(self.TEXT)
        redact(yes=True, workspace=w)
        for name, author in (("own.csv", None), ("renamed.csv", None), ("mia.csv", "mia")):
            assert take(self.TEXT, name, author=author).skipped == []
        assert "zoe@" not in json.dumps(samples.dump(w))

    def test_nor_through_labels_alone_or_an_old_review_sheet(self, take, tmp_path, w):
        take(self.TEXT)
        by_turn = "dialogue_id,turn,belief\n1,3,concern: Mail to zoe@mail.test bounces\n"
        take(by_turn, "l.csv", author="mia")
        qc.accept(workspace=w)
        redact(keep=["all"], yes=True, workspace=w)
        exports.export_review(sheet := tmp_path / "r.xlsx", workspace=w)
        redact(texts=["zoe@mail.test"], yes=True, workspace=w)
        take(by_turn, "l.csv", author="mia")
        assert import_files(sheet, workspace=w).labels == 0
        assert "zoe@" not in json.dumps(samples.dump(w))
        fresh = take(by_turn.replace("bounces", "works"), "l.csv", author="mia")
        assert "run `annotate redact` again" in reasons(fresh.warnings)
