"""Rounds on a user's own scheme, which changes in mid-study."""

import pytest

import annotate
import exports
import qc
from annotate.rounds.plan import plan_round
from schemas.beliefs import raise_concern
from schemas.consensus.evidence import WHOLE
from schemas.errors import InputError
from tests.annotate.studio.planned import (
    answer,
    beliefs,
    correct,
    send_out,
    sent,
    side_with,
    stored_labels,
    tasks,
)
from tests.study import ANA, BEN
from tests.study.driver import accepted_rows

SALES = """
name = "sales"
unit = "message"
roles = ["seller", "buyer", "agent"]

[fields.move]
kind = "choice"
speaker = "seller"
options = ["offer", "question", "other"]

[fields.title]
kind = "choices"
speaker = "buyer"
allow_none = true
options = ["price", "delivery"]
"""
PROMISES = """
[fields.promises]
kind = "beliefs"
speaker = "seller"
concern = "promise"
positive = false
"""
MOOD = """
[fields.mood]
kind = "scale"
speaker = "buyer"
items = ["calm", "in a hurry"]
options = [1, 2, 3]
"""
PART = """
[fields.part]
kind = "choice"
speaker = "agent"
options = ["helps", "hinders"]
"""
GIVEN = {
    1: {"move": "offer", "promises": beliefs(raised=[raise_concern(1, "Free delivery.")])},
    2: {"title": []},
    4: {"move": "question", "promises": beliefs()},
    5: {"title": ["price"]},
}


def declare(folder, text):
    (folder.parent / "sales").mkdir(exist_ok=True)
    (folder.parent / "sales" / "scheme.toml").write_text(text, encoding="utf-8")
    annotate.add_scheme(folder.parent / "sales", workspace=folder)


def study(tmp_path, text, dialogues=1):
    folder, table = tmp_path / "workspace", tmp_path / "own.csv"
    declare(folder, text)
    speakers = ("seller", "buyer", "agent", "seller", "buyer")
    lines = [
        f"d{d},{who},Line {n} of {d}." for d in range(dialogues) for n, who in enumerate(speakers)
    ]
    table.write_text("\n".join(["dialogue_id,speaker,text", *lines]), encoding="utf-8")
    annotate.pretag_dialogues([table], workspace=folder)
    return folder


def column(folder, field):
    return {turn: row[field] for turn, row in accepted_rows(folder, "own/d0").items()}


def test_each_message_is_asked_only_for_its_speakers_fields(tmp_path):
    folder = study(tmp_path, SALES)
    correct(folder, {ANA: GIVEN, BEN: GIVEN | {5: {"title": []}}})
    asked = {pair[1].turn: sent(folder, pair)["data"]["ask"] for pair in tasks(folder, ANA)}
    assert (list(asked), asked[2]) == ([1, 2, 4, 5], {"move": [], "title": [1]})
    assert qc.accept(workspace=folder).disputes == 1
    side_with(folder, send_out(folder)[5], BEN)
    qc.accept(workspace=folder)
    assert column(folder, "title") == {1: None, 2: [], 4: None, 5: []}
    for kind in ("rating", "exam"):
        with pytest.raises(InputError, match=r"rubric\.toml|needs 10 questions"):
            plan_round(kind, "cai", workspace=folder, skip_exam=True)


@pytest.mark.parametrize("more", ["", PROMISES], ids=["by turn", "by dialogue"])
def test_an_open_round_keeps_its_version_and_outdated_turns_go_out_again(tmp_path, more):
    folder = study(tmp_path, SALES + more)
    plan_round("correction", ANA, workspace=folder, skip_exam=True)
    changed = SALES.replace('"offer", "question"', '"first", "counter", "ask"').replace(
        '"other"]',
        '"other"]\nrenamed = { question = "ask" }\nsplit = { offer = ["first", "counter"] }',
    )
    declare(folder, changed + more)
    for pair in tasks(folder, ANA):
        assert answer(folder, ANA, pair, GIVEN.get(pair[1].turn, GIVEN)).new == 1
    assert {label.version for label in stored_labels(folder, "own/d0", ANA).values()} == {1}
    qc.accept(workspace=folder)
    assert (column(folder, "move").get(1), column(folder, "move")[4]) == (None, "ask")

    plan_round("correction", BEN, workspace=folder, skip_exam=True, outdated=True)
    assert plan_round("correction", BEN, workspace=folder, outdated=True).tasks == 0
    (pair,) = tasks(folder, BEN, "outdated-v2")
    assert pair[1].turn == (WHOLE if more else 1)
    answer(folder, BEN, pair, {1: {"move": "counter"}} if more else {"move": "counter"})
    result = qc.accept(workspace=folder)
    assert (result.changed, result.disputes) == ([], 0)
    assert column(folder, "move") == {1: "counter", 2: None, 4: "ask", 5: None}
    exports.export_dataset(tmp_path / "renewed", workspace=folder)
    for name in ("README.md", "croissant.json"):
        assert ANA not in (tmp_path / "renewed" / name).read_text()

    declare(folder, changed + more + MOOD)
    plan_round("correction", [ANA, BEN], workspace=folder, skip_exam=True, outdated=True, overlap=2)
    for person, calm in ((ANA, 1), (BEN, 3)):
        mood = {"mood": {"calm": calm, "in a hurry": 2}}
        pairs = tasks(folder, person, "outdated-v3")
        assert [pair[1].turn for pair in pairs] == ([WHOLE] if more else [2, 5])
        for pair in pairs:
            answer(folder, person, pair, {2: mood, 5: mood} if more else mood)
    assert qc.accept(workspace=folder).disputes == 2
    for pair in send_out(folder).values():
        side_with(folder, pair, BEN)
    qc.accept(workspace=folder)
    assert column(folder, "mood")[5] == {"calm": 3, "in a hurry": 2}
    assert column(folder, "move")[1] == "counter"
    if more:
        assert column(folder, "promises")[4][0]["text"] == "Free delivery."
    assert qc.accept(workspace=folder).decision is None

    declare(folder, changed + more + MOOD + PART)
    annotate.pretag_dialogues(workspace=folder)
    assert "unanswered" in annotate.workspace_status(workspace=folder).why
    plan_round("correction", ANA, workspace=folder, skip_exam=True, outdated=True)
    (pair,) = tasks(folder, ANA, "outdated-v4")
    answer(folder, ANA, pair, {3: {"part": "helps"}} if more else {"part": "helps"})
    qc.accept(workspace=folder)
    assert column(folder, "part") == {1: None, 2: None, 3: "helps", 4: None, 5: None}
    assert "unanswered" not in annotate.workspace_status(workspace=folder).why


def test_a_turn_that_had_no_field_goes_out_whatever_was_labelled_since(tmp_path):
    folder = study(tmp_path, SALES)
    correct(folder, {ANA: GIVEN})
    qc.accept(workspace=folder)
    declare(folder, SALES + PART)
    annotate.set_label("own/d0", 1, {"move": "other"}, why="No offer.", workspace=folder)
    plan_round("correction", BEN, workspace=folder, skip_exam=True, outdated=True)
    assert [task.turn for _, task in tasks(folder, BEN, "outdated-v2")] == [3]


def test_an_answer_that_comes_late_from_an_open_round_goes_out_at_the_next_push(tmp_path):
    folder = study(tmp_path, SALES)
    plan_round("correction", ANA, workspace=folder, skip_exam=True)
    pairs = tasks(folder, ANA)
    declare(folder, SALES + MOOD + PART)
    for done, outdated in ((pairs[:2], [2, 3]), (pairs[2:], [2, 3, 5])):
        for pair in done:
            answer(folder, ANA, pair, GIVEN[pair[1].turn])
        plan_round("correction", BEN, workspace=folder, skip_exam=True, outdated=True)
        assert [task.turn for _, task in tasks(folder, BEN, "outdated-v2")] == outdated
    mood = {"mood": {"calm": 1, "in a hurry": 2}}
    for pair in tasks(folder, BEN, "outdated-v2"):
        answer(folder, BEN, pair, {"part": "helps"} if pair[1].turn == 3 else mood)
    assert qc.accept(workspace=folder).accepted == 5
    last = accepted_rows(folder, "own/d0")[5]
    assert (last["title"], last["mood"]) == (["price"], mood["mood"])


@pytest.mark.parametrize("more", ["", PROMISES], ids=["by turn", "by dialogue"])
def test_a_simulated_study_gives_an_exam_that_its_key_passes(tmp_path, more):
    folder = study(tmp_path, SALES + more + MOOD, dialogues=30)
    assert qc.simulate(workspace=folder, faulty=False).answers
    qc.accept(workspace=folder)
    assert qc.audit(workspace=folder).turns == 120
    plan_round("exam", "cai", workspace=folder)
    for pair in tasks(folder, "cai", "exam"):
        assert answer(folder, "cai", pair, pair[1].question.key).new == 1
    (candidate,) = qc.grade(workspace=folder).candidates
    assert (candidate.passed, candidate.score) == (True, 1)


def test_a_dialogue_with_nothing_drafted_is_labelled_blind(tmp_path):
    folder = study(tmp_path, SALES)
    plan_round("correction", ANA, workspace=folder, skip_exam=True)
    assert {task.mode for _, task in tasks(folder, ANA)} == {"blind"}
