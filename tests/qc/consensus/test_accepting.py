import pytest

import annotate
import exports
import qc
from annotate import InputError
from tests.samples import dump
from tests.study import ANA, BEN, CAI, COST, JUDGE, TIME, Concern, blind, drafts, emotions

STORY = {"strategy": ["Personal Story"]}


def credited(row):
    return row["source"].partition(":")[2]


def concerns(row):
    return [belief["text"] for belief in row["beliefs"] if belief["polarity"] == "negative"]


def send_out(study, judges=(JUDGE,)):
    """The first judge's only task."""
    (task,) = study.send_out(judges)
    return task


def side_with(study, task, annotator):
    study.side_with(task, annotator)
    study.pull()


def test_one_annotator_is_enough_only_under_the_rule_single(study, drafted):
    study.correct({ANA: {2: {"desire": 0}}})
    for rule in ("majority", "unanimous"):
        result = study.accept(rule=rule)
        assert (result.accepted, result.waiting) == (0, {"too_few": 3})
    assert study.accept(rule="single").accepted == 3
    assert [row["desire"] for row in study.accepted(drafted).values()] == [-1, 0, 1]


def test_a_majority_wins_and_unanimity_is_stricter(study, folder, drafted):
    study.correct({ANA: {}, BEN: {1: STORY}, CAI: {1: STORY}})
    assert study.accept(rule="unanimous", dry_run=True).disputes == 1
    assert qc.disputes(workspace=folder).disputes == []
    assert study.accept(rule="majority").disputes == 0
    assert study.accepted(drafted)[1]["strategy"] == ["Personal Story"]


def test_the_track_that_sides_with_every_majority_is_accepted_as_it_is(study, drafted):
    study.correct({ANA: {1: STORY}, BEN: {1: STORY | {"desire": 0}}, CAI: {1: {"desire": 0}}})
    assert study.accept().accepted == 3
    rows = study.accepted(drafted)
    assert (rows[1]["strategy"], rows[1]["desire"]) == (["Personal Story"], 0)
    assert {credited(row) for row in rows.values()} == {BEN}


def test_other_words_are_a_dispute_unless_any_wording_is_asked_for(study, folder, drafted):
    def own_words(email, odd_turn):
        strategy = {odd_turn: ["Task Inquiry"]}
        return lambda t: blind(
            0, [f"{email[:3]} worries."], strategy.get(t.turn, ["Logical Appeal"])
        )

    study.correct({e: own_words(e, n) for n, e in enumerate((ANA, BEN, CAI), 1)}, blind=1)
    assert study.accept().disputes == 1
    assert [row["disputed"] for row in study.rows("persuasion")] == [["beliefs", "desire"]] * 3
    assert study.accept(any_wording=True).accepted == 3
    assert study.accept().any_wording
    rows = study.accepted(drafted).values()
    assert len({text for row in rows for text in concerns(row)}) == 1
    assert all(row["strategy"] == ["Logical Appeal"] for row in rows)
    assert sorted(credited(row) == "consensus" for row in rows) == [False, False, True]


def test_two_who_replace_a_drafted_concern_outvote_one_who_keeps_it(study, folder, drafted):
    def replaced(text):
        return {1: {"concerns": [Concern(text, 1, 3), Concern(TIME, 1, 3)]}}

    study.correct({ANA: {}, BEN: replaced("The hall is cold."), CAI: replaced("the hall is COLD")})
    assert study.accept(rule="unanimous").disputes == 1
    assert [row["beliefs"] for row in study.rows("persuasion")] == [None] * 3
    assert qc.disputes(workspace=folder).disputes[0].reason == "not unanimous on beliefs"
    assert study.accept(rule="majority").accepted == 3
    assert study.accepted(drafted)[3]["resolved"] == ["The hall is cold.", TIME]


def test_a_tie_holds_back_the_whole_belief_track_until_it_is_judged(study, folder, drafted):
    study.correct({ANA: {}, BEN: {2: {"desire": 0}}})
    result = study.accept()
    assert (result.accepted, result.disputes, result.held_back) == (3, 1, 2)
    published = [(r["strategy"], r["beliefs"], r["desire"]) for r in study.rows("persuasion")]
    assert published == [(["Logical Appeal"], None, None)] * 3
    (dispute,) = qc.disputes(workspace=folder).disputes
    assert (dispute.turn, dispute.reason, dispute.state) == (2, "no majority on desire", "open")
    assert dispute.answers[BEN]["desire"] == ["0 (hesitant)"]

    before = dump(folder)
    assert study.accept().decision is None
    assert dump(folder) == before

    side_with(study, send_out(study), BEN)
    assert qc.disputes(workspace=folder).disputes[0].state == "answered"
    assert study.accept().accepted == 3
    assert {credited(row) for row in study.accepted(drafted).values()} == {BEN}
    assert qc.disputes(workspace=folder).disputes == []

    assert qc.undo_accept(workspace=folder).turns == 3
    assert study.accepted(drafted) == {}
    assert annotate.workspace_status(workspace=folder).next == "qc accept"


def test_a_flag_is_a_dispute_even_with_one_annotator(study, folder, drafted):
    study.correct({ANA: {3: {"flags": ["ambiguous"], "comment": "Sarcasm?"}}})
    study.accept()
    (dispute,) = qc.disputes(workspace=folder).disputes
    assert dispute.reason == "flagged as ambiguous"
    assert dispute.answers[ANA]["comment"] == ["Sarcasm?"]


def test_an_adjudicators_copy_is_published_as_it_is(study, folder, drafted):
    study.correct({ANA: {}, BEN: {1: {"desire": 0}}})
    study.accept()
    turns = {n: {"desire": -1, "positive": []} for n in (1, 2, 3)}
    study.write_own(send_out(study), turns, concerns=[Concern("The class is ugly.", 2)])
    study.pull()
    assert study.accept().accepted == 3
    rows = study.accepted(drafted).values()
    assert [concerns(row) for row in rows] == [[], ["The class is ugly."], ["The class is ugly."]]
    assert {credited(row) for row in rows} == {JUDGE}
    assert study.accept().decision is None
    assert qc.audit(workspace=folder, labels="accepted", tagger=False).cases == []


def test_a_discard_that_the_judge_takes_back_is_undone(study, folder, drafted):
    study.correct({ANA: {}, BEN: {2: {"desire": 0}}})
    study.accept()
    task = send_out(study)
    study.discard(task)
    study.pull()
    study.accept()
    assert study.accept().decision is None
    side_with(study, task, BEN)
    result = study.accept()
    assert (result.restored, result.accepted, qc.disputes(workspace=folder).discarded) == (1, 3, [])
    qc.undo_accept(workspace=folder)
    assert (study.accepted(drafted), study.accept().accepted) == ({}, 3)


@pytest.mark.parametrize("scheme", ["persuasion", "support"])
def test_nothing_stays_credited_to_an_excluded_annotator(study, scheme):
    agreed, judged = study.add_dialogues(scheme, [2, 2])
    odd = {"desire": 0} if scheme == "persuasion" else {"intent": "To listen."}
    study.correct({ANA: lambda task: odd if task.dialogue == judged else {}, BEN: {}})
    study.accept()
    task = send_out(study)
    side_with(study, task, ANA)
    study.accept()
    before = {name: study.accepted(name) for name in (agreed, judged)}
    assert {credited(row) for rows in before.values() for row in rows.values()} == {ANA}
    result = study.accept(exclude=[ANA])
    rows = [row for name in (agreed, judged) for row in study.accepted(name).values()]
    assert (len(rows), {credited(row) for row in rows}) == (sum(map(len, before.values())), {BEN})
    (lapsed,) = result.warnings
    assert (lapsed.record, "lapsed" in lapsed.reason) == (judged, True)


def test_an_answer_that_was_opted_out_of_is_taken_back(study, drafted):
    study.correct({ANA: {}})
    study.accept()
    study.opt_out(study.tasks(ANA)[0])
    study.pull()
    assert study.accepted(drafted) == {}
    result = study.accept()
    assert (result.withdrawn, result.waiting) == (3, {"taken_back": 3})


def test_what_the_lead_set_is_not_overruled_and_can_be_undone(study, folder, drafted):
    study.correct({ANA: {}})
    study.accept()
    annotate.set_label(drafted, 2, {"desire": 1}, why="Misread.", workspace=folder)
    study.answer(study.tasks(ANA)[0], {1: STORY, 2: STORY})
    study.pull()
    study.accept()
    first, second, _ = study.accepted(drafted).values()
    assert (first["strategy"], second["strategy"]) == (["Personal Story"], ["Personal Story"])
    assert (second["desire"], qc.undo_accept(workspace=folder, decision=2).rule) == (1, "set")
    assert study.accepted(drafted)[2]["desire"] == -1


def test_the_lead_can_settle_a_disputed_turn_and_reword_a_concern(study, folder, drafted):
    study.correct({ANA: {}, BEN: {2: {"desire": 0}}})
    study.accept()
    annotate.set_label(drafted, 2, {"desire": 1}, why="Neither is right.", workspace=folder)
    assert study.accept().disputes == 0
    assert [row["desire"] for row in study.accepted(drafted).values()] == [-1, 1, 1]
    annotate.set_label(
        drafted, 1, {"beliefs.reword": f"{COST} => Dear."}, why="Long.", workspace=folder
    )
    assert study.accept().decision is None
    assert study.accepted(drafted)[3]["resolved"] == ["Dear.", TIME]


def test_peoples_own_labels_from_a_table_are_voted_on_and_judged(study, folder, tmp_path):
    table = tmp_path / "own.csv"
    rows = ["dialogue_id,message_id,speaker,text,annotator,desire"]
    for name, desires in (("ana", ("1", "0", "1")), ("ben", ("1", "-1", ""))):
        for turn, desire in enumerate(desires):
            rows += [
                f"d,{turn}a,persuader,Do {turn}.,{name},",
                f"d,{turn}b,persuadee,Hm {turn}.,{name},{desire}",
            ]
    table.write_text("\n".join(rows))
    study.get_to_know(annotate.import_files([table], workspace=folder).ids)
    assert study.accept().disputes == 1
    side_with(study, send_out(study), "ana")
    assert study.accept().total == 3
    assert [row["desire"] for row in study.accepted("own/d").values()] == [1, 0, 1]


def test_a_support_turn_is_accepted_whole_from_one_author(study):
    (name,) = study.add_dialogues("support", [3])
    mine, sad = {"belief": "The seeker is tired."}, {"emotion": emotions(sadness=3)}
    study.correct({ANA: {2: mine, 3: mine}, BEN: {2: mine | sad, 3: mine}, CAI: {2: sad}})
    result = study.accept()
    assert (result.accepted, result.disputes) == (1, 1)
    assert study.accepted(name)[3]["belief"] == "The seeker is tired."

    own = {"belief": "Worn out.", "emotion": emotions(trust=1), "intent": "To listen."}
    study.write_own(send_out(study), own)
    study.pull()
    assert study.accept().accepted == 1
    row = study.accepted(name)[2]
    assert (credited(row), row["belief"], row["intent"]) == (JUDGE, "Worn out.", "To listen.")


def test_a_discarded_dialogue_keeps_its_reason_and_its_labels(study, folder, drafted):
    study.correct({ANA: {}, BEN: {2: {"desire": 0}}})
    study.accept()
    study.discard(send_out(study), comment="It is cut off.")
    study.pull()
    (gone,) = study.accept().discarded
    assert gone.record == drafted
    assert "adjudicator" in gone.reason
    assert "It is cut off." not in gone.reason  # The card publishes the reason.
    listed = qc.disputes(workspace=folder)
    assert (listed.disputes, listed.discarded) == ([], [gone])
    assert qc.report(workspace=folder).fields["desire"].shared_items == 3
    assert qc.undo_accept(workspace=folder).restored_dialogues == 1
    assert qc.disputes(workspace=folder).discarded == []


def test_adjudicators_who_split_leave_the_dialogue_to_be_discarded(study, folder, drafted):
    study.correct({ANA: {}, BEN: {2: {"desire": 0}}})
    study.accept()
    side_with(study, send_out(study, (JUDGE, CAI)), ANA)
    assert study.accept().accepted == 0  # The second has yet to answer.
    side_with(study, study.tasks(CAI, "adjudication")[0], BEN)
    study.accept()
    assert "adjudicators" in qc.disputes(workspace=folder).disputes[0].reason
    assert len(study.accept(discard_disputed=True).discarded) == 1


def test_a_verdict_on_labels_that_have_since_changed_does_not_count(study, drafted):
    study.correct({ANA: {}, BEN: {2: {"desire": 0}}})
    study.accept()
    side_with(study, send_out(study), BEN)
    study.answer(study.tasks(BEN)[0], {2: {"desire": 1}})
    study.pull()
    result = study.accept()
    assert (result.accepted, result.disputes) == (0, 1)
    assert "changed after its verdict" in result.warnings[0].reason


def test_a_label_that_becomes_a_dispute_is_not_counted_as_accepted(study, drafted):
    study.correct({ANA: {}, BEN: {}})
    study.accept()
    study.answer(study.tasks(ANA)[0], {2: {"strategy": ["Personal Story"]}})
    study.pull()
    result = study.accept()
    assert (result.accepted, result.replaced, result.withdrawn, result.disputes) == (0, 0, 1, 1)
    assert [notice.reason for notice in result.changed] == [
        "turn 2: a dispute takes the place of the accepted label for strategy"
    ]


def test_a_later_pull_takes_a_label_back_until_the_next_accept(study, folder, drafted):
    study.correct({ANA: {}})
    study.accept()
    study.answer(study.tasks(ANA)[0], {2: {"desire": 0}})
    study.pull()
    assert study.accepted(drafted) == {}
    result = study.accept()
    assert (result.accepted, result.replaced, result.withdrawn) == (1, 1, 0)
    assert result.changed[0].reason == "turn 2: a new label replaces the accepted one for desire"
    assert study.accepted(drafted)[2]["desire"] == 0
    qc.undo_accept(workspace=folder)
    assert study.accepted(drafted) == {}


def test_a_dialogue_waits_for_everyone_who_has_it_unless_they_are_excluded(study, drafted):
    study.push("correction", [ANA, BEN], overlap=2)
    for task in study.tasks(ANA):
        study.answer(task)
    study.pull()
    assert BEN in study.accept().waiting_dialogues[0].reason
    assert study.accept(exclude=[BEN.upper()]).accepted == 3
    with pytest.raises(InputError, match="no annotator typo@"):
        study.accept(exclude=["typo@example.org"])


def test_the_rule_and_the_exclusions_hold_until_they_are_changed(study, drafted):
    study.correct({ANA: {}, BEN: {2: {"desire": 0}}, CAI: {1: STORY}})
    study.accept(rule="unanimous", exclude=[CAI])
    again = study.accept()
    assert (again.rule, again.excluded, again.disputes, again.decision) == (
        "unanimous",
        [CAI],
        1,
        None,
    )
    assert study.accept(exclude=[]).disputes == 2


def test_corrections_replace_imported_labels_and_both_can_be_undone(study, folder):
    (name,) = study.add_dialogues("persuasion", [3], accepted=True)
    study.add_drafts([name], drafts.persuasion)
    study.correct({ANA: {1: STORY}})
    result = study.accept()
    assert (result.accepted, result.replaced) == (3, 1)
    qc.undo_accept(workspace=folder)
    assert study.accepted(name)[1]["strategy"] == ["Logical Appeal"]
    assert qc.undo_accept(workspace=folder).rule == "import"
    assert study.accepted(name) == {}
    with pytest.raises(InputError, match="nothing to undo"):
        qc.undo_accept(workspace=folder)


def test_an_annotator_who_is_excluded_later_loses_their_accepted_labels(study, folder, drafted):
    study.correct({ANA: {1: STORY}})
    study.accept()
    told = study.accept(exclude=[ANA])
    assert told.withdrawn == 3
    assert told.changed[0].reason.startswith("turns 1, 2, 3: no label is accepted any longer")
    assert study.accepted(drafted) == {}
    study.correct({BEN: {}}, round_name="again", again=True)
    assert study.accept().accepted == 3
    assert {credited(row) for row in study.accepted(drafted).values()} == {BEN}
    for _ in range(2):
        qc.undo_accept(workspace=folder)
    assert study.accept().excluded == []
    assert [row["disputed"] for row in study.rows("persuasion")] == [["strategy"], [], []]


def test_a_withdrawn_correction_gives_way_to_the_imported_label(study):
    (name,) = study.add_dialogues("persuasion", [3], accepted=True)
    study.add_drafts([name], drafts.persuasion)
    study.correct({ANA: {1: STORY}})
    study.accept()
    study.accept(exclude=[ANA])
    assert study.accepted(name)[1]["strategy"] == ["Logical Appeal"]


def test_a_third_judge_breaks_the_tie_of_two(study, drafted):
    study.correct({ANA: {}, BEN: {2: {"desire": 0}}})
    study.accept()
    side_with(study, send_out(study, (JUDGE, CAI)), ANA)
    side_with(study, study.tasks(CAI, "adjudication")[0], BEN)
    study.accept()
    third = "third@example.org"
    study.push("adjudication", [CAI, third], round_name="tie")
    assert study.tasks(CAI, "tie") == []
    side_with(study, study.tasks(third, "tie")[0], BEN)
    assert study.accept().accepted == 3
    assert study.accepted(drafted)[2]["desire"] == 0


def test_the_papers_layouts_stop_before_a_disputed_field(study, drafted, tmp_path):
    study.correct({ANA: {}, BEN: {2: STORY}})
    study.accept()
    assert len(study.rows("persuasion")) == 3
    native = study.run(exports.export_native, tmp_path / "native")
    assert (native.rows, native.left_out) == (1, {"disputed": 1, "not_accepted": 1})
