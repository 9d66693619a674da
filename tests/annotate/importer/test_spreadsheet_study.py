"""The tables that a lead and annotators really hand in when a study runs in spreadsheets."""

import pytest

import annotate
from schemas.errors import InputError
from tests.annotate.importer.stored import dialogues, labels, reasons, said

CHATS = "dialogue_id,speaker,text\n1,Ada,Is it far?\n1,Bo,It is near.\n1,Ada,Shall we walk?\n"
LABELS = "dialogue_id,turn,speaker,text,move\n"


@pytest.fixture(autouse=True)
def talk(declare):
    declare("talk", ["person"])


def test_a_table_that_keeps_the_words_labels_the_stored_dialogues(take, w):
    take(CHATS)
    rows = "own/1,3,Ada,Shal we walk,ask\nown/1,2,Bo,It is near.,tell\n"
    result = take(LABELS + rows, "ana.csv", author="ana")
    assert (result.new, result.skipped, list(dialogues(w))) == (0, [], ["own/1"])
    assert labels(w, "dialogue_id", "turn", "move") == [
        ("own/1", 2, ["tell"]),
        ("own/1", 3, ["ask"]),
    ]


def test_a_row_whose_words_are_another_turns_gives_no_label(take, w):
    take(CHATS)
    rows = "own/1,1,Ada,Is it far?,ask\nown/1,2,Ada,Shall we walk?,ask\n"
    result = take(LABELS + rows, "ana.csv", author="ana")
    assert labels(w, "turn") == [(1,)]
    assert "not that of the stored turn" in reasons(result.skipped)
    take(LABELS + rows, "ana.csv", author="ana", columns={"text": "ignore"})
    assert labels(w, "turn") == [(1,), (2,)]


def test_a_row_fits_a_turn_that_was_redacted_since(take, w):
    take(CHATS + "1,Bo,Ask Quillfeather.\n")
    annotate.redact(texts=["Quillfeather"], workspace=w, yes=True)
    assert "Quillfeather" not in str(said(w, "own/1"))
    take(LABELS + "own/1,4,Bo,Ask Quillfeather.,tell\n", "ana.csv", author="ana")
    assert labels(w, "turn") == [(4,)]


def test_stored_ids_without_turns_add_no_copy(take, w):
    take(CHATS)
    header = "dialogue_id,speaker,text,move\n"
    take(header + "own/1,Ada,Is it far?,ask\nown/1,Bo,It is near.,tell\n", "ana.csv", author="ana")
    result = take(header + "own/1,Bo,It is near.,tell\n", "ben.csv", author="ben")
    assert "with other words" in reasons(result.skipped)
    assert list(dialogues(w)) == ["own/1"]
    assert labels(w, "dialogue_id", "turn") == [("own/1", 1), ("own/1", 2)]


@pytest.mark.parametrize(("title", "order"), [("Line", "Line"), ("turn", None)])
def test_a_row_that_stands_twice_is_read_once(take, w, title, order):
    rows = "1,2,Bo,Yes.\n1,1,Ada,Is it far?\n1,3,Bo,Yes.\n1,2,Bo,Yes.\n"
    result = take(f"dialogue_id,{title},speaker,text\n{rows}", order=order)
    assert [text for *_, text in said(w, "own/1")] == ["Is it far?", "Yes.", "Yes."]
    assert f"its row with {title} 2 is repeated" in reasons(result.warnings)


def test_a_short_message_may_be_said_twice_in_one_minute(take, w):
    rows = "1,09:30,Bo,Yes.\n1,09:30,Ada,Is it far?\n1,09:30,Bo,Yes.\n"
    take(f"dialogue_id,time,speaker,text\n{rows}", order="time")
    assert len(said(w, "own/1")) == 3


@pytest.mark.parametrize("title", ["Said", "Talk"])
def test_a_column_of_numbers_is_proposed_as_the_order_and_not_the_text(take, title):
    with pytest.raises(InputError) as refusal:
        take(f"Session;Line;Who;{title};Site\n1;2;Bo;42;north\n1;1;Ada;How old are you?;north\n")
    assert str(refusal.value).endswith(
        f"--column Session=dialogue_id --column Who=speaker --column {title}=text "
        "--order Line --dry-run"
    )
