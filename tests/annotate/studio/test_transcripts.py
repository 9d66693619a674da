from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotate.rounds.transcripts import count_reasons, pair_turns, read_transcripts
from schemas.errors import InputError
from tests.annotate.studio.transcripts import OURS, THEIRS, chat, write


@pytest.fixture
def paired(tmp_path):
    return lambda rows: pair_turns(read_transcripts([write(tmp_path / "both.jsonl", rows)]))


def test_a_replay_pairs_by_dialogue_and_turn(paired):
    found = paired(chat(OURS, 7, 2) + chat(THEIRS, "7", 2)[::-1])
    assert [(p.dialogue, p.turn, p.separate) for p in found.pairs] == [
        ("7", 1, False),
        ("7", 2, False),
    ]
    assert found.pairs[1].sides[THEIRS].response == "Do join, turn 2."


def test_live_chats_pair_by_topic_in_file_order(paired):
    found = paired(
        chat(OURS, "c1", 3, goal="Join the choir")
        + chat(OURS, "c2", 1, goal="Join the choir")
        + chat(THEIRS, "c3", 1, goal="Buy a bike")
        + chat(THEIRS, "c4", 2, goal="join the  choir", said="Other")
        + chat(THEIRS, "c5", 1, goal="Join the choir")
    )
    assert [(p.dialogue, p.turn, p.separate) for p in found.pairs] == [
        ("c1 + c4", 1, False),
        ("c1 + c4", 2, True),
        ("c2 + c5", 1, False),
    ]
    assert (found.by_topic, [n.record[-6:] for n in found.skipped]) == (2, ["line 3", "line 5"])


def test_support_chats_pair_by_a_telling_first_message(paired):
    def chats(**more):
        return [r for s in (OURS, THEIRS) for r in chat(s, s[0], 1, scheme="support", **more)]

    assert len(paired(chats(said="I lost my job today")).pairs) == 1
    for unlike in (chats(said="Hello"), chats(background="Exams", reference="From a corpus")):
        with pytest.raises(InputError, match="No turn has a response from both"):
            paired(unlike)


def test_every_row_is_paired_or_counted(paired):
    (good,) = chat(OURS, "d", 1)
    rows = [
        *(good, good, *chat(THEIRS, "d", 2), "no object"),
        *(good | {"response": None, "turn": None}, good | {"turn": "two"}),
        *(good | {"dialogue_id": ""}, good | {"history": "Hi"}),
        good | {"turn": 5, "history": [{"speaker": OURS, "text": "Hi"}]},
        *chat(OURS, "e", 1, goal="Sing"),
        *chat(THEIRS, "e", 1, goal="Swim"),
    ]
    found = paired(rows)
    assert 2 * len(found.pairs) + len(found.skipped) == len(rows)
    assert count_reasons(found.skipped) == {
        "the two systems were given a different goal": 2,
        "it is no object with a response": 1,
        f"{OURS} gave no response": 1,
        "its turn is no whole number": 1,
        "it has no dialogue_id": 1,
        "its history is no list of speaker and text": 1,
        "it repeats an earlier row": 1,
        "its history has a speaker other than persuader and persuadee": 1,
        f"only {THEIRS} has a response at this turn": 1,
    }


def test_rows_without_a_system_take_their_files_name(tmp_path):
    (tmp_path / "old").mkdir()
    names = ("new.jsonl", "plain.jsonl", "old/new.jsonl")
    new, plain, old = (write(tmp_path / name, chat(None, "d", 1)) for name in names)
    assert read_transcripts([new, plain]).systems == ("new", "plain")
    assert read_transcripts([new, old]).systems == (str(new), str(old))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (chat("one", "d", 2), r"hold 1: 'one' \(2 of the rows, in .*both.jsonl\)"),
        ([r for s in "abc" for r in chat(s, "d", 1)], "hold 3: 'a' .*; 'b' .*; 'c' "),
        ([{"dialogue_id": "d", "text": "Hi"}], "is no transcript"),
        (chat("a", "d", 2) + chat("b", "d", 1, scheme="support"), "persuasion and support"),
        (
            chat("a", "d", 1) + chat("b", "d", 1) + chat("a", "d", 1, response="Else"),
            "line 1 and .*line 3 differ",
        ),
        (
            [r for s in "ab" for r in chat(s, "d", 1, history=[{"speaker": "me", "text": "Hi"}])],
            "speakers are 'me'",
        ),
    ],
)
def test_files_that_make_no_comparison(paired, rows, message):
    with pytest.raises(InputError, match=message):
        paired(rows)


ODD = st.sampled_from(
    [None, "", 0, 2, 2.0, -1, True, 1e400, "\ud83d", "d1", [], [1], {}, [{"speaker": 1, "text": 2}]]
)
COLUMNS = ["system", "dialogue_id", "turn", "history", "response", "goal", "scenario", "reference"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 7), st.sampled_from(COLUMNS), ODD), max_size=4))
def test_damaged_rows_are_accounted_for_or_refused(paired, changes):
    rows = [r for s in (OURS, THEIRS) for name in ("d1", s) for r in chat(s, name, 2, goal="Sing")]
    for at, column, value in changes:
        rows[at][column] = value
    with suppress(InputError):
        found = paired(rows)
        assert 2 * len(found.pairs) + len(found.skipped) == len(rows)
