"""A user's table under any scheme, with labels in its columns."""

import os
import random

import pytest

from annotate.importer.command import import_files
from schemas.errors import InputError
from tests.annotate.importer.stored import dialogues, labels, reasons, said
from tests.samples import dump, run_command

HEAD = "dialogue_id,speaker,text"
PITCH = [
    ("persuader", "Try the night train."),
    ("persuadee", "I cannot sleep on trains."),
    ("persuader", "The new cabins are quiet."),
    ("persuadee", "Then book it."),
]


def table(columns="", *cells, name="a"):
    rows = [
        f"{name},{who},{text}" + f",{more}" * bool(columns)
        for (who, text), more in zip(PITCH, cells or [""] * 4, strict=True)
    ]
    return "\n".join([HEAD + f",{columns}" * bool(columns), *rows]) + "\n"


def test_every_message_is_a_turn_and_keeps_its_speaker(take, declare, w):
    declare("panel", ["chair", "guest"])
    text = (
        f"{HEAD},move\n1,Ida,Hello.,tell\n1,ida ,Ready?,ask; Tell\n1,Jo,Yes.,\n1,Chair,Go.,tell\n"
    )
    result = take(text, speakers={"Ida": "guest", "Jo": "guest"})
    assert (result.turns, result.labels, result.accepted, result.warnings) == (4, 3, 3, [])
    assert said(w, "own/1") == [
        ("guest", "Ida", "Hello."),
        ("guest", "Ida", "Ready?"),
        ("guest", "Jo", "Yes."),
        ("chair", "", "Go."),
    ]
    assert labels(w, "turn", "move") == [(1, ["tell"]), (2, ["ask", "tell"]), (4, ["tell"])]


def test_one_role_takes_any_names_and_shared_roles_need_the_scheme(take, declare, w):
    declare("talk", ["person"])
    take(f"{HEAD}\n1,7,Hi.\n1,8,Hello.\n")
    assert said(w, "own/1") == [("person", "7", "Hi."), ("person", "8", "Hello.")]
    declare("pitch", ["persuader", "persuadee"])
    before = dump(w)
    with pytest.raises(InputError, match="--scheme persuasion or --scheme pitch"):
        take(table())
    assert dump(w) == before
    assert take(table(), scheme="pitch").turns == 4
    assert "the scheme pitch" in reasons(take(table(), scheme="persuasion").skipped)


def test_people_who_share_a_side_of_an_exchange_keep_their_names(take, w):
    roles = {"Rep": "persuader", "Al": "persuadee", "Bea": "persuadee"}
    take(f"{HEAD}\n1,Rep,Buy it.\n1,Al,No.\n1,Bea,Yes.\n2,Rep,And you?\n2,Al,No.\n", speakers=roles)
    assert [u[2] for u in said(w, "own/1")] == ["Buy it.", "Al: No. Bea: Yes."]
    assert [u[2] for u in said(w, "own/2")] == ["And you?", "No."]


def test_a_lone_strategy_column_stays_context(take, w):
    cells = "Task Inquiry", "", "Logical Appeal", ""
    assert take(table("strategy", *cells)).labels == 0
    assert dialogues(w)["own/a"].turn(1).opening.strategy == ("Task Inquiry",)
    assert take(table("strategy", *cells), author="Kim").annotators == {"kim": 2}


def test_labels_are_never_kept_as_context_too(take, w):
    cells = "Task Inquiry,,", "Task Inquiry,hesitant,Sleeps badly", "logical appeal,1,", ",+1.0,"
    result = take(table("Strategy,DESIRE,belief", *cells))
    assert "another speaker's row was ignored (2 in all)" in reasons(result.warnings)
    snapshot = [{"text": "Sleeps badly", "polarity": None, "since_turn": 1}]
    assert labels(w, "strategy", "desire", "beliefs", "source", "accepted") == [
        (["Task Inquiry"], 0, snapshot, "unknown:own", True),
        (["Logical Appeal"], 1, None, "unknown:own", True),
    ]
    assert not any(u.strategy for u in dialogues(w)["own/a"].utterances)


@pytest.mark.parametrize(
    ("column", "cell", "field", "value"),
    [
        ("signals", "(none)", "signals", []),
        ("signals", "\"['guess', 'insight']\"", "signals", ["guess", "insight"]),
        ("signals", "['guess' 'insight']", "signals", ["guess", "insight"]),
        ("signals", '"Guess, insight"', "signals", ["guess", "insight"]),
        ("Confidence", "2 (unsure)", "confidence", 2),
        (
            "gap",
            "Open question: why",
            "gaps",
            [{"text": "why", "polarity": "negative", "since_turn": 1}],
        ),
    ],
)
def test_a_cell_as_people_type_it(take, tutoring, w, column, cell, field, value):
    assert take(f"{HEAD},{column}\n1,student,Hm.,{cell}\n").warnings == []
    assert labels(w, field) == [(value,)]


@pytest.mark.parametrize(
    ("columns", "cells"), [("emotion.joy,Emotion Fear", "2,0"), ("emotion", "joy: 2; trust=1")]
)
def test_a_scale_in_one_column_or_many(take, w, columns, cells):
    take(f"{HEAD},{columns}\n1,seeker,a\n1,supporter,b\n1,seeker,c\n1,supporter,d,{cells}\n")
    ((scores,),) = labels(w, "emotion")
    assert (scores["joy"], scores["fear"]) == (2, 0)


def test_a_bad_cell_costs_only_its_value(take, w):
    result = take(table("desire,belief", ",", "7,Tired", ",", "1,n/a"))
    assert "turn 1" in result.warnings[0].record
    assert "'7' is not one of -1, 0, 1" in result.warnings[0].reason
    assert labels(w, "desire") == [(None,), (1,)]


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize("seed", range(6))
def test_rows_repeated_for_each_annotator_are_one_message(take, declare, w, ids, seed):
    declare("talk", ["person"])
    draw = random.Random(seed)
    texts = ["Ok.", "Ok.", "Well?", "Ok.", "Bye."]
    given = {(who, n): draw.choice(["ask", "tell"]) for who in "ABC" for n in range(5)}
    order = list(given) if seed % 2 else sorted(given, key=lambda key: key[::-1])
    if ids:  # With ids, anyone may leave out a message.
        order.remove(("A", draw.randrange(5)))
    rows = [f"1,Al,{texts[n]},{who},{given[who, n]}" + f",m{9 - n}" * ids for who, n in order]
    take("\n".join([f"{HEAD},Annotator ID,move" + ",utterance_id" * ids, *rows]), order="file")
    assert [text for *_, text in said(w, "own/1")] == texts
    assert sorted(labels(w, "annotator", "turn", "move", "accepted")) == sorted(
        (who.lower(), n + 1, [given[who, n]], False) for who, n in order
    )


def test_copies_that_differ_are_not_guessed_at(take):
    mine = table("annotator", *"mmmm")
    yours = table("annotator", *"yyyy").replace("night train", "late train")
    with pytest.raises(InputError, match="add a message_id column"):
        take(mine + yours)


def test_a_label_with_no_annotator_is_not_accepted_in_passing(take, w):
    result = take(table("annotator,desire", "m,", "m,0", ",", ",1"))
    assert "rows with no annotator" in reasons(result.warnings)
    assert labels(w, "annotator", "desire") == [("m", 0)]


def test_one_file_each_meets_on_the_same_dialogues_and_can_be_accepted(take, w):
    from qc import accept, report

    take(table("desire", "", "-1", "", "1"), "mia.csv", author="Mia")
    second = take(table("desire", "", "-1", "", "0"), "tom.csv", author="Tom")
    assert (second.ids, second.new, second.accepted) == (["corpus-09452b/a"], 0, 0)
    before = dump(w)
    take(table("desire", "", "-1", "", "0"), "tom.csv", author="Tom")
    assert dump(w) == before
    assert report(workspace=w).fields["desire"].percent.value == 0.5
    assert accept(workspace=w).disputes == 1


def test_other_columns_are_named_and_those_of_a_whole_dialogue_kept(take, w):
    result = take(table("condition,mood", "warm,x", "warm,y", "warm,x", ",x"))
    assert dialogues(w)["own/a"].meta == {"condition": "warm"}
    assert "not used: mood;" in result.warnings[0].reason
    assert "no labels: condition; they are kept" in result.warnings[1].reason
    ignored = {"Who": "ignore", "desire": "ignore"}
    result = take(table("who,desire", *["Zoe,1"] * 4), "b.csv", columns=ignored)
    assert (result.warnings, result.labels, dialogues(w)["b/a"].meta) == ([], 0, {})


def test_no_kind_of_warning_hides_another(take, tmp_path, w):
    take(table(), "first.csv", split="train")
    noisy = [f"{n},persuader,Offer {n}.,{n}a\n{n},persuadee,No.,{n}b\n" for n in range(12)]
    (tmp_path / "b.csv").write_text(table("background") + "".join(noisy))
    done = run_command("annotate", "import", tmp_path / "b.csv", "--split", "test", "-w", w)
    assert "in train and not test" in done.stderr.splitlines()[0]
    assert "8 more of that kind" in done.stderr


def test_fifty_rows_may_stand_above_the_header(take):
    assert take("A note\n" * 50 + table()).dialogues == 1
    with pytest.raises(InputError, match="at most 50 rows"):
        take("A note\n" * 51 + table())


def test_a_file_name_that_is_not_utf8(tmp_path, w):
    file = tmp_path / os.fsdecode(b"caf\xe9 talk.csv")
    file.write_text(table("desire", "", "0", "", "1"))
    done = run_command("annotate", "import", file, "-w", w)
    assert (done.returncode, list(dialogues(w))) == (0, ["caf-talk/a"])


def test_a_late_fault_undoes_all(take, tmp_path, w):
    take(table())
    before = dump(w)
    (tmp_path / "b.csv").write_text(table(name="b"))
    (tmp_path / "l.csv").write_text("dialogue_id,turn,desire\nnowhere,1,0\n")
    with pytest.raises(InputError, match="no such dialogue"):
        import_files([tmp_path / "b.csv", tmp_path / "l.csv"], workspace=w)
    assert dump(w) == before


def test_a_dialogues_rows_may_lie_anywhere(take, w, monkeypatch):
    monkeypatch.setattr("annotate.corpora.spool._IN_MEMORY", 10)
    rows = [f"{name},{who},{text} {name}" for who, text in PITCH for name in "ba"]
    assert take("\n".join([HEAD, *rows])).ids == ["own/b", "own/a"]
    assert [text for *_, text in said(w, "own/a")] == [f"{text} a" for _, text in PITCH]


class TestLabelsByTurn:
    def test_they_become_a_run(self, take, w):
        take(table())
        text = "dialogue_id,turn,desire,note\nown/a,1,-1,x\na,2,1,y\na,3,1,\nb,1,0,\n"
        result = take(text, "lab.csv", author="lab", origin="model", labels="pretag")
        assert (result.runs, result.labels, result.accepted) == ({"lab": 2}, 2, 0)
        assert [notice.kind for notice in result.skipped] == ["dialogue", "row"]
        assert "not used: note" in reasons(result.warnings)
        assert labels(w, "source", "desire") == [("pretag:lab", -1), ("pretag:lab", 1)]

    def test_a_second_file_adds_its_field(self, take, w):
        take(table("desire", "", "0", "", "1"), author="mia")
        take("dialogue_id,turn,strategy\na,1,Task Inquiry\n", "more.csv", author="mia")
        assert labels(w, "desire", "strategy") == [(0, ["Task Inquiry"]), (1, None)]

    def test_nothing_is_guessed(self, take):
        with pytest.raises(InputError, match="Import the dialogues first"):
            take("dialogue_id,turn,desire\na,1,1\n")
        take(table())
        with pytest.raises(InputError, match="counted from 1"):
            take("dialogue_id,turn,desire\na,0,1\na,1,1\n", "l.csv")
        take(table(), "other.csv")
        with pytest.raises(InputError, match="own/a or other/a; say which with --corpus"):
            take("dialogue_id,turn,desire\na,1,1\n", "l.csv")
        assert take("dialogue_id,turn,desire\na,1,1\n", "l.csv", corpus="other").ids == ["other/a"]

    def test_they_never_replace_what_was_accepted_from_others(self, take, w):
        take(table("desire", "", "0", "", "1"))
        result = take("dialogue_id,turn,desire\na,1,1\n", "l.csv")
        assert (result.accepted, result.warnings[0].kind) == (0, "accepted")
        assert labels(w, "desire", accepted=True) == [(0,), (1,)]
