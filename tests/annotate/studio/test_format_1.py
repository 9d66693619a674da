"""Rounds that were pushed with format 1 still pull, by equal text only.

format_1/ holds a workspace that the release with that format made, from model-written dialogues,
and a later export of its projects. Each round has one dialogue, in a corpus of the round's name.
Rounds named *_accepted were accepted by that release, and blind_pulled was pulled by it.
"""

import shutil
from pathlib import Path

import pytest

import annotate
import qc
from annotate.rounds.plan import plan_round
from schemas.consensus.evidence import WHOLE
from tests.annotate.studio.planned import (
    COST,
    TIME,
    add_dialogues,
    add_drafts,
    send_out,
    sent,
    side_with,
    tasks,
)
from tests.samples import dump
from tests.study import ANA, BEN
from tests.study.driver import accepted_rows

STORED = Path(__file__).parent / "format_1"
EARLIER = ("reworded_accepted", "blind_accepted", "judged_accepted", "clean_accepted")


def name(corpus):
    return f"{corpus}_persuasion/d0"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "workspace").mkdir()
    shutil.copy(STORED / "workspace.sqlite", tmp_path / "workspace")
    return tmp_path / "workspace"


def pull(folder):
    return annotate.pull([STORED / "export.json"], workspace=folder)


def disputed(folder):
    return {dispute.dialogue_id for dispute in qc.disputes(workspace=folder).disputes}


def test_its_answers_pull_and_only_the_unclear_ones_become_disputes(folder):
    before = {corpus: accepted_rows(folder, name(corpus)) for corpus in EARLIER}
    pulled = pull(folder)
    assert (pulled.new, pulled.updated, pulled.invalid) == (11, 0, 0)
    assert [doubt.record for doubt in pulled.doubts] == [f"{ANA}, {name('reworded')}, turn 3"]
    stored = dump(folder)
    pull(folder)
    assert dump(folder) == stored

    result = qc.accept(workspace=folder)
    assert disputed(folder) == {name("reworded"), name("blind_pulled")}
    assert result.changed == []
    assert {corpus: accepted_rows(folder, name(corpus)) for corpus in EARLIER} == before
    rows = accepted_rows(folder, name("strategy"))
    assert (rows[1]["strategy"], rows[3]["resolved"]) == (["Task Inquiry"], [TIME.text])
    assert accepted_rows(folder, name("judged"))[2]["desire"] == 0
    annotate.close_round("gap", workspace=folder)
    qc.accept(workspace=folder)
    rows = accepted_rows(folder, name("gap"))
    assert (list(rows), [turn for turn in rows if rows[turn]["beliefs"]]) == ([1, 3], [1])
    row = accepted_rows(folder, "feelings_support/d0")[2]
    assert (row["emotion"]["hope"], row["intent"]) == (3, "To listen.")


def test_a_judge_settles_an_unclear_answer_on_the_ledger(folder):
    pull(folder)
    qc.accept(workspace=folder)
    pair = send_out(folder, round_name="ledgers", ids=[name("blind_pulled")])[WHOLE]
    assert "may be a new concern, or a rewording" in str(sent(folder, pair))
    side_with(folder, pair, ANA)
    qc.accept(workspace=folder)
    row = accepted_rows(folder, name("blind_pulled"))[2]
    assert (row["resolved"], row["beliefs"][0]["since_turn"]) == (["The plot is too expensive"], 2)


def test_the_audit_lists_accepted_beliefs_that_nobody_entered(folder):
    def listed():
        cases = qc.audit(workspace=folder, labels="accepted", tagger=False).cases
        return [(case.dialogue_id, case.turn) for case in cases if case.rule == "not_entered"]

    held = accepted_rows(folder, name("judged_accepted"))[3]["beliefs"]
    assert [belief["text"] for belief in held if belief["polarity"] == "negative"] == [COST.text]
    assert listed() == [
        (name("reworded_accepted"), 3),
        *((name("blind_accepted"), turn) for turn in (2, 3)),
        (name("judged_accepted"), 3),
    ]
    qc.accept(workspace=folder)
    assert len(listed()) == 4
    while qc.audit(workspace=folder, labels="accepted", tagger=False).findings["not_entered"]:
        qc.undo_accept(workspace=folder)
    qc.accept(workspace=folder)
    assert (listed(), disputed(folder) >= {name(corpus) for corpus in EARLIER[:3]}) == ([], True)
    assert len(accepted_rows(folder, name("clean_accepted"))) == 3


def test_such_a_round_takes_no_new_dialogue_and_can_be_handed_on(folder):
    add_dialogues(folder, "persuasion", [2], draft=False)
    add_drafts(folder, "persuasion", "later", corpus="made_persuasion")
    options = {"workspace": folder, "skip_exam": True, "scheme": "persuasion"}
    planned = plan_round("correction", ANA, round_name="untouched", **options)
    assert planned.tasks == 0
    assert any("Start another" in warning.reason for warning in planned.warnings)
    assert annotate.reassign("untouched", leaver=ANA, to=BEN, **options).created == 3
    first, _, third = (sent(folder, pair) for pair in tasks(folder, BEN, "untouched"))
    filled = {item["from_name"]: item["value"] for item in first["predictions"][0]["result"]}
    assert filled["beliefs_concerns"] == {"text": [COST.text, TIME.text]}
    assert [tick["alias"] for tick in third["data"]["beliefs_earlier"]] == ["0", "1", "unlisted"]
