"""Near copies, `--replace`, `--dry-run`, and files whose names would be mistaken or published."""

import gzip
import random
import string

import pyarrow.parquet as pq
import pytest

import annotate
import exports
from annotate.workspace.database import open_workspace
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.outcomes import accepted_values
from schemas.errors import InputError

LINES = [("Where shal we meet?", "ask"), ("By the pond.", "tell"), ("At what time?", "ask")]


def table(lines, labelled=True):
    rows = [f"a,Ada,{text},{move if labelled else ''}" for text, move in lines]
    return "\n".join(["dialogue_id,speaker,text,move", *rows])


def accepted(w):
    with open_workspace(w) as opened:
        dialogue = get_dialogue(opened, "own/a")
        track = accepted_values(opened, "own/a")
    return [(dialogue.turn(n).reply.text, values["move"][0]) for n, values in sorted(track.items())]


@pytest.fixture(autouse=True)
def talk(declare):
    declare("talk", ["person"])


def test_mended_copies_share_their_splits_and_are_reported(take, w):
    rng = random.Random(0)

    def sentence():
        return " ".join("".join(rng.choices(string.ascii_lowercase, k=5)) for _ in range(9))

    rows = [f"{d},Ada,{sentence()}" for d in range(40) for _ in range(5)]
    take("\n".join(["dialogue_id,speaker,text", *rows]))
    result = take("\n".join(["dialogue_id,speaker,text", *(r[:-1] for r in rows)]), "mended.csv")
    assert sum("near copy of own/" in notice.reason for notice in result.warnings) == 40
    with open_workspace(w) as opened:
        old, new = (
            [get_dialogue(opened, f"{corpus}/{d}").split for d in range(40)]
            for corpus in ("own", "mended")
        )
    assert old == new
    assert len(set(old)) > 1


def test_replacing_a_typing_error_keeps_every_label(take, w):
    take(table(LINES), origin="people")
    mended = [("Where shall we meet?", "ask"), *LINES[1:]]
    assert "--replace" in take(table(mended, labelled=False)).skipped[0].reason
    assert take(table(mended, labelled=False), replace=True).replaced == 1
    assert accepted(w) == mended
    assert take(table(mended, labelled=False), replace=True).replaced == 0


def test_labels_follow_their_turns_and_the_lost_ones_are_named(take, w):
    take(table(LINES), origin="people")
    changed = [("Hello.", ""), LINES[0], ("I cannot come.", ""), LINES[2]]
    result = take(table(changed, labelled=False), replace=True)
    assert accepted(w) == [LINES[0], LINES[2]]
    assert "turns [2]" in result.warnings[0].reason
    with open_workspace(w) as opened:
        assert [row["turn"] for row in opened.db.execute("SELECT * FROM displaced_labels")] == [2]


def test_a_dry_run_shows_the_first_dialogue_and_stores_nothing(take, tmp_path):
    preview = take(table(LINES), dry_run=True).preview
    assert [(m.turn, m.text, m.labels) for m in preview.messages][1] == (
        2,
        "By the pond.",
        [{"move": ["tell"]}],
    )
    assert take(table(LINES)).new == 1
    annotate.import_files("examples/persuasion.csv", workspace=tmp_path / "none", dry_run=True)
    assert not (tmp_path / "none").exists()


def test_files_of_one_name_never_share_labels(take, tmp_path, w):
    for folder in "xy":
        (tmp_path / folder).mkdir()
    take(table(LINES, labelled=False), "x/own.csv")
    assert take(table([("Something else.", "")]), "y/own.csv").skipped
    labels = "dialogue_id,turn,move\na,1,tell"
    with pytest.raises(InputError, match="--corpus own"):
        take(labels, "y/labels.csv")
    assert take(labels, "y/labels.csv", corpus="own").labels == 1
    with pytest.raises(InputError, match="to different dialogues"):
        annotate.import_files([tmp_path / "x/own.csv", tmp_path / "y/own.csv"], workspace=w)


def test_a_folders_names_and_times_are_stored_but_not_exported(tmp_path, w):
    (folder := tmp_path / "Quillfeather").mkdir()
    (folder / "Marlowe.csv").write_text("speaker,text,time,move\nAda,Hi,2031-07-19 08:15,tell\n")
    (folder / "other.txt").write_text("Ada: Hello.\nBo: Bye.\n")
    result = annotate.import_files(folder, workspace=w, origin="people")
    assert result.ids == ["quillfeather/Marlowe", "quillfeather/other"]
    with open_workspace(w) as opened:
        assert get_dialogue(opened, result.ids[0]).utterances[0].time == "2031-07-19 08:15"
    exports.export_dataset(tmp_path / "out", workspace=w)
    written = b"".join(contents(path) for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert b"speaker-1" in written
    for private in (b"quillfeather", b"marlowe", b"2031-07-19"):
        assert private not in written.lower()


def contents(path):
    if path.suffix == ".parquet":
        return str(pq.read_table(path).to_pylist()).encode()
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


@pytest.mark.parametrize(
    ("before", "after", "kept"),
    [
        ("I can sleep well", "I cannot sleep well", False),
        ("I can\u2019t sleep well", "I can sleep well", False),
        ("I ever sleep well", "I never sleep well", False),
        ("I can sleep and I can't eat", "I can't sleep and I can eat", False),
        ("I am happy", "I am unhappy", False),
        ("I sleep six hours", "I sleep ten hours", False),
        ("It is 5 outside", "It is -5 outside", False),
        ("我最近能睡好", "我最近不能睡好", False),
        ("I cant sleep well", "I can't sleep well", True),
        ("I can not sleep well", "I cannot sleep well", True),
        ("I do not sleep well", "I don't sleep well", True),
        ("I did not recieve two letters", "I did not receive two letters", True),
    ],
)
def test_a_changed_negation_or_number_is_no_typing_error(take, w, before, after, kept):
    before, after = (f"{text} these days to be honest." for text in (before, after))
    take(table([*LINES, (before, "tell")]), origin="people")
    result = take(table([*LINES, (after, "")], labelled=False), replace=True)
    assert accepted(w) == ([*LINES, (after, "tell")] if kept else LINES)
    (notice,) = result.warnings
    assert ("turns [4] changed slightly" if kept else "turns [4] no longer fit") in notice.reason
