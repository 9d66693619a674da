import random

import pytest

import qc
from annotate.studio.planning.rounds import plan_round
from annotate.workspace.database import open_workspace
from annotate.workspace.labels import authors, get_label
from schemas.beliefs import raise_concern
from schemas.errors import InputError
from tests.annotate.studio.study import (
    ANA,
    BEN,
    CAI,
    COST,
    TIME,
    add_dialogues,
    add_drafts,
    answer,
    beliefs,
    dump,
    emotions,
    tasks,
)
from tests.qc.work import blind, concerns, correct, published, snapshot

JUDGE = "judge@example.org"
STORY = {"strategy": ["Personal Story"]}


def send_out(folder, judges=(JUDGE,)):
    plan_round("adjudication", judges, workspace=folder, skip_exam=True, overlap=len(judges))
    return {pair[1].turn: pair for pair in tasks(folder, judges[0], "adjudication")}


def side_with(folder, pair, email, judge=JUDGE):
    with open_workspace(folder) as workspace:
        names = {
            i: authors(workspace)[get_label(workspace, i).author].name
            for i in pair[1].shown["candidates"]
        }
    (label,) = (i for i, name in names.items() if name == email)
    answer(folder, judge, pair, {"choice": "candidate", "label": label})


def test_one_annotator_is_enough_only_under_the_rule_single(folder, drafted):
    correct(folder, {ANA: {2: {"desire": 0}}})
    for rule in ("majority", "unanimous"):
        result = qc.accept(workspace=folder, rule=rule)
        assert (result.accepted, result.decision) == (0, None)
        assert "too few labels" in result.waiting[0].reason
    assert qc.accept(workspace=folder).accepted == 3
    assert [row["desire"] for row in published(folder, drafted).values()] == [-1, 0, 1]


def test_a_majority_wins_and_unanimity_is_stricter(folder, drafted):
    correct(folder, {ANA: {}, BEN: {1: STORY}, CAI: {1: STORY}})
    assert qc.accept(workspace=folder, rule="unanimous", dry_run=True).disputes == 1
    assert qc.disputes(workspace=folder).disputes == []
    assert qc.accept(workspace=folder, rule="majority").disputes == 0
    assert published(folder, drafted)[1]["strategy"] == ["Personal Story"]


def test_the_track_that_sides_with_every_majority_is_accepted_as_it_is(folder, drafted):
    correct(folder, {ANA: {1: STORY}, BEN: {1: STORY | {"desire": 0}}, CAI: {1: {"desire": 0}}})
    assert qc.accept(workspace=folder).accepted == 3
    rows = published(folder, drafted)
    assert (rows[1]["strategy"], rows[1]["desire"]) == (["Personal Story"], 0)
    assert {row["source"] for row in rows.values()} == {BEN}


def test_beliefs_come_from_one_author_even_where_another_wins_the_strategy(folder, drafted):
    def own_words(email, odd_turn):
        strategy = {odd_turn: ["Task Inquiry"]}
        return lambda t: blind(0, [f"{email} worries."], strategy.get(t.turn, ["Logical Appeal"]))

    correct(folder, {e: own_words(e, n) for n, e in enumerate((ANA, BEN, CAI), 1)}, blind=1)
    assert qc.accept(workspace=folder).accepted == 3
    rows = published(folder, drafted).values()
    assert len({text for row in rows for text in concerns(row)}) == 1
    assert all(row["strategy"] == ["Logical Appeal"] for row in rows)
    assert sorted(row["source"] == "consensus" for row in rows) == [False, False, True]


def test_a_tie_holds_back_the_whole_belief_track_until_it_is_judged(folder, drafted):
    correct(folder, {ANA: {}, BEN: {2: {"desire": 0}}})
    result = qc.accept(workspace=folder)
    assert (result.accepted, result.disputes, result.held_back) == (0, 1, 2)
    (dispute,) = qc.disputes(workspace=folder).disputes
    assert (dispute.turn, dispute.reason, dispute.state) == (2, "no majority on desire", "open")
    assert dispute.answers[BEN]["desire"] == ["0 (hesitant)"]

    before = dump(folder)
    assert qc.accept(workspace=folder).decision is None
    assert dump(folder) == before

    side_with(folder, send_out(folder)[2], BEN)
    assert qc.disputes(workspace=folder).disputes[0].state == "answered"
    assert qc.accept(workspace=folder).accepted == 3
    assert {row["source"] for row in published(folder, drafted).values()} == {BEN}
    assert qc.disputes(workspace=folder).disputes == []

    assert qc.undo_accept(workspace=folder).turns == 3
    assert published(folder, drafted) == {}
    assert len(qc.disputes(workspace=folder).disputes) == 1


def test_a_flag_is_a_dispute_even_with_one_annotator(folder, drafted):
    correct(folder, {ANA: {3: {"flags": ["ambiguous"], "comment": "Sarcasm?"}}})
    qc.accept(workspace=folder)
    (dispute,) = qc.disputes(workspace=folder).disputes
    assert dispute.reason == "flagged as ambiguous"
    assert dispute.answers[ANA]["comment"] == ["Sarcasm?"]


def test_an_adjudicators_new_concern_carries_over_and_reopens_a_turn_that_it_upsets(
    folder, drafted
):
    correct(folder, {ANA: {}, BEN: {1: {"desire": 0}}})
    qc.accept(workspace=folder)
    values = blind(-1, ["The class costs far too much.", TIME.text, "The hall is cold."])
    answer(folder, JUDGE, send_out(folder)[1], {"choice": "other", "values": values})
    assert qc.accept(workspace=folder).accepted == 0
    (dispute,) = qc.disputes(workspace=folder).disputes
    assert dispute.turn == 3  # Both annotators saw no concern left there.

    side_with(folder, send_out(folder)[3], ANA)
    assert qc.accept(workspace=folder).accepted == 3
    rows = published(folder, drafted)
    assert concerns(rows[2]) == ["The class costs far too much.", TIME.text, "The hall is cold."]
    assert (concerns(rows[3]), len(rows[3]["resolved"])) == ([], 3)
    assert qc.audit(workspace=folder, labels="accepted", tagger=False).cases == []
    assert qc.report(workspace=folder).fields["desire"].raters == 2


def test_a_support_turn_is_accepted_whole_from_one_author(folder):
    (name,) = add_dialogues(folder, "support", [3])
    mine, sad = {"belief": "The seeker is tired."}, {"emotion": emotions(sadness=3)}
    correct(folder, {ANA: {2: mine, 3: mine}, BEN: {2: mine | sad, 3: mine}, CAI: {2: sad}})
    result = qc.accept(workspace=folder)
    assert (result.accepted, result.disputes) == (1, 1)
    assert published(folder, name)[3]["belief"] == "The seeker is tired."

    own = {"belief": "Worn out.", "emotion": emotions(trust=1), "intent": "To listen."}
    answer(folder, JUDGE, send_out(folder)[2], {"choice": "other", "values": own})
    assert qc.accept(workspace=folder).accepted == 1
    row = published(folder, name)[2]
    assert (row["source"], row["belief"], row["intent"]) == (JUDGE, "Worn out.", "To listen.")


def test_a_discarded_dialogue_keeps_its_reason_and_its_labels(folder, drafted):
    correct(folder, {ANA: {}, BEN: {2: {"desire": 0}}})
    qc.accept(workspace=folder)
    answer(folder, JUDGE, send_out(folder)[2], {"choice": "discard"}, comment="It is cut off.")
    (gone,) = qc.accept(workspace=folder).discarded
    assert gone.record == drafted
    assert "turn 2" in gone.reason
    assert "It is cut off." not in gone.reason  # The card publishes the reason.
    listed = qc.disputes(workspace=folder)
    assert (listed.disputes, listed.discarded) == ([], [gone])
    assert qc.report(workspace=folder).fields["desire"].shared_items == 3
    assert qc.undo_accept(workspace=folder).restored_dialogues == 1
    assert qc.disputes(workspace=folder).discarded == []


def test_adjudicators_who_split_leave_the_dialogue_to_be_discarded(folder, drafted):
    correct(folder, {ANA: {}, BEN: {2: {"desire": 0}}})
    qc.accept(workspace=folder)
    side_with(folder, send_out(folder, (JUDGE, CAI))[2], ANA)
    assert qc.accept(workspace=folder).accepted == 0  # The second has yet to answer.
    side_with(folder, tasks(folder, CAI, "adjudication")[0], BEN, CAI)
    qc.accept(workspace=folder)
    assert "adjudicators" in qc.disputes(workspace=folder).disputes[0].reason
    assert len(qc.accept(workspace=folder, discard_disputed=True).discarded) == 1


def test_a_verdict_on_labels_that_have_since_changed_does_not_count(folder, drafted):
    correct(folder, {ANA: {}, BEN: {2: {"desire": 0}}})
    qc.accept(workspace=folder)
    side_with(folder, send_out(folder)[2], BEN)
    answer(folder, BEN, tasks(folder, BEN)[1], {"desire": 1})
    result = qc.accept(workspace=folder)
    assert (result.accepted, result.disputes) == (0, 1)
    assert "changed after its verdict" in result.warnings[0].reason


def test_a_later_pull_changes_an_accepted_label_only_when_asked(folder, drafted):
    correct(folder, {ANA: {}})
    qc.accept(workspace=folder)
    answer(folder, ANA, tasks(folder, ANA)[1], {"desire": 0})
    (notice,) = qc.accept(workspace=folder).changed
    assert "turn 2" in notice.reason
    assert published(folder, drafted)[2]["desire"] == -1
    assert qc.accept(workspace=folder, revise=True).replaced == 1
    assert published(folder, drafted)[2]["desire"] == 0
    qc.undo_accept(workspace=folder)
    assert published(folder, drafted)[2]["desire"] == -1


def test_a_dialogue_waits_for_everyone_who_has_it_unless_they_are_excluded(folder, drafted):
    plan_round("correction", [ANA, BEN], workspace=folder, overlap=2, skip_exam=True)
    for pair in tasks(folder, ANA):
        answer(folder, ANA, pair)
    assert BEN in qc.accept(workspace=folder).waiting[0].reason
    assert qc.accept(workspace=folder, exclude=[BEN.upper()]).accepted == 3
    with pytest.raises(InputError, match="no annotator typo@"):
        qc.accept(workspace=folder, exclude=["typo@example.org"])


def test_the_rule_and_the_exclusions_hold_until_they_are_changed(folder, drafted):
    correct(folder, {ANA: {}, BEN: {2: {"desire": 0}}, CAI: {1: STORY}})
    qc.accept(workspace=folder, rule="unanimous", exclude=[CAI])
    again = qc.accept(workspace=folder)
    assert (again.rule, again.excluded, again.disputes, again.decision) == (
        "unanimous",
        [CAI],
        1,
        None,
    )
    assert qc.accept(workspace=folder, exclude=[]).disputes == 2


def test_a_belief_track_is_accepted_only_up_to_a_skipped_turn(folder, drafted):
    correct(folder, {ANA: {2: {"fields": {"was_cancelled": True}}}})
    assert "turns 2, 3" in qc.accept(workspace=folder).waiting[0].reason
    assert set(published(folder, drafted)) == {1}


def test_corrections_replace_imported_labels_but_an_import_cannot_be_undone(folder):
    (name,) = add_dialogues(folder, "persuasion", [3], accepted=True)
    with pytest.raises(InputError, match="nothing to undo"):
        qc.undo_accept(workspace=folder)
    add_drafts(folder, "persuasion", "draft")
    correct(folder, {ANA: {1: STORY}})
    assert qc.accept(workspace=folder).replaced == 3
    qc.undo_accept(workspace=folder)
    assert published(folder, name)[1]["strategy"] == ["Logical Appeal"]


@pytest.mark.parametrize("seed", range(4))
def test_any_verdicts_end_in_whole_tracks_that_honour_them(folder, seed):
    chance = random.Random(seed)
    names = add_dialogues(folder, "persuasion", [4] * 6)

    def edit(task):
        if task.mode == "blind":
            return blind(
                chance.choice((0, 0, 1)), chance.sample([COST.text, TIME.text], chance.randrange(3))
            )
        new = beliefs(raised=[raise_concern(task.turn, f"Parking {task.turn} is hard.")])
        return chance.choice([{}, {}, {"desire": 0}, {"beliefs": new}, {"beliefs": beliefs()}])

    correct(folder, dict.fromkeys((ANA, BEN, CAI), edit), blind=0.5)
    wanted, done = {}, set()
    while qc.accept(workspace=folder).disputes:
        plan_round("adjudication", [JUDGE], workspace=folder, skip_exam=True)
        fresh = [pair for pair in tasks(folder, JUDGE, "adjudication") if pair[1].id not in done]
        assert fresh
        for pair in fresh:
            done.add(pair[1].id)
            if chance.random() < 0.3:
                own = wanted[pair[1].dialogue, pair[1].turn] = blind(1, [], ["Task Inquiry"])
                own["beliefs"] = snapshot(positive=["Fine."])
                answer(folder, JUDGE, pair, {"choice": "other", "values": own})
            else:
                side_with(folder, pair, chance.choice((ANA, BEN, CAI)))
    rows = {name: published(folder, name) for name in names}
    assert all(len(own) == 4 for own in rows.values())
    assert all(concerns(rows[name][turn]) == [] for name, turn in wanted)
    assert (
        qc.audit(workspace=folder, labels="accepted", tagger=False).findings["unknown_concern"] == 0
    )


def test_an_annotator_who_is_excluded_later_loses_their_accepted_labels_only_when_asked(
    folder, drafted
):
    correct(folder, {ANA: {1: STORY}})
    qc.accept(workspace=folder)
    told = qc.accept(workspace=folder, exclude=[ANA])
    assert told.changed[0].reason == "turns 1, 2, 3: accepted from an excluded annotator"
    assert len(published(folder, drafted)) == 3
    assert qc.accept(workspace=folder, exclude=[ANA], revise=True).withdrawn == 3
    assert published(folder, drafted) == {}
    correct(folder, {BEN: {}}, name="again", again=True)
    assert qc.accept(workspace=folder).accepted == 3
    assert {row["source"] for row in published(folder, drafted).values()} == {BEN}
    for _ in range(2):
        qc.undo_accept(workspace=folder)
    assert {row["source"] for row in published(folder, drafted).values()} == {ANA}


def test_a_withdrawn_correction_gives_way_to_the_imported_label(folder):
    (name,) = add_dialogues(folder, "persuasion", [3], accepted=True)
    add_drafts(folder, "persuasion", "draft")
    correct(folder, {ANA: {1: STORY}})
    qc.accept(workspace=folder)
    qc.accept(workspace=folder, exclude=[ANA], revise=True)
    assert published(folder, name)[1]["strategy"] == ["Logical Appeal"]


def test_a_third_judge_breaks_the_tie_of_two(folder, drafted):
    correct(folder, {ANA: {}, BEN: {2: {"desire": 0}}})
    qc.accept(workspace=folder)
    side_with(folder, send_out(folder, (JUDGE, CAI))[2], ANA)
    side_with(folder, tasks(folder, CAI, "adjudication")[0], BEN, CAI)
    qc.accept(workspace=folder)
    third = "third@example.org"
    plan_round("adjudication", [CAI, third], workspace=folder, skip_exam=True, round_name="tie")
    assert tasks(folder, CAI, "tie") == []
    side_with(folder, tasks(folder, third, "tie")[0], BEN, third)
    assert qc.accept(workspace=folder).accepted == 3
    assert published(folder, drafted)[2]["desire"] == 0


def test_a_concern_that_a_blind_annotator_rewords_is_not_published_as_resolved(folder, drafted):
    said = {1: ["The class costs too much.", "No time."], 2: ["The class still costs a lot."]}
    correct(folder, {ANA: lambda task: blind(0, said.get(task.turn, said[2]))}, blind=1)
    qc.accept(workspace=folder)
    rows = published(folder, drafted)
    assert [row["resolved"] for row in rows.values()] == [[], ["No time."], []]
    assert rows[3]["beliefs"] == [{"text": said[2][0], "polarity": "negative", "since_turn": 1}]
