import json
from collections import Counter

import pytest

import qc
from annotate.importer.command import import_files
from annotate.rounds.plan import plan_round
from annotate.studio.round_commands import close_round, list_rounds, reassign
from annotate.workspace.database import open_workspace
from annotate.workspace.samples import draws_of
from schemas.errors import InputError
from tests.annotate.studio.planned import (
    COST,
    TIME,
    add_dialogues,
    add_drafts,
    answer,
    beliefs,
    labels,
    sent,
    stored_labels,
    tasks,
)
from tests.runs import state_confidence
from tests.samples import POOL, dump, table_rows, write_table
from tests.study import ANA, BEN, CAI, Study, drafts

TEAM = [ANA, BEN, CAI]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "workspace"


def plan(folder, annotators=TEAM, kind="correction", **options):
    return plan_round(kind, annotators, workspace=folder, **({"skip_exam": True} | options))


def held(folder, email, name="correction", mode=None):
    found = (task for _, task in tasks(folder, email, name) if mode in (None, task.mode))
    return list(dict.fromkeys(task.dialogue for task in found))


def test_whole_dialogues_are_balanced_by_turns_and_a_fifth_goes_to_two(folder):
    lengths = [2, 3, 4, 9, 5] * 4
    names = add_dialogues(folder, "persuasion", lengths)
    assert plan(folder).warnings == []
    readers = Counter(name for email in TEAM for name in held(folder, email))
    assert Counter(readers.values()) == {1: 16, 2: 4}
    loads = [sum(len(task.turns) for _, task in tasks(folder, email)) for email in TEAM]
    assert max(loads) - min(loads) <= 2
    for email in TEAM:
        whole = [(d, n + 1) for d in held(folder, email) for n in range(lengths[names.index(d)])]
        assert [(t.dialogue, n) for _, t in tasks(folder, email) for n in t.turns] == whole


def test_planning_again_changes_nothing_even_after_a_newer_run(folder):
    add_dialogues(folder, "persuasion", [3] * 10)
    add_dialogues(folder, "persuasion", [3] * 4, corpus="known", accepted=True)
    options = {"blind": 0.3, "checks": 0.2, "limit": 6, "uncertain_first": True}
    plan(folder, **options)
    add_drafts(folder, "persuasion", "newer")
    before = dump(folder)
    assert plan(folder, " BEN@example.org; cai@example.org,ana@example.org", **options).tasks == 0
    assert dump(folder) == before
    plan(folder, limit=10)
    assert len({name for e in TEAM for name in held(folder, e, mode="blind")}) == 3
    with pytest.raises(InputError, match=r"made with --blind 0\.3"):
        plan(folder, blind=0.5)
    with pytest.raises(InputError, match=r"made with --overlap-share 0\.2"):
        plan(folder, overlap=2)


def test_a_round_without_overlap_warns(folder):
    add_dialogues(folder, "persuasion", [2, 2])
    assert "agreement cannot be measured" in plan(folder, [ANA]).warnings[0].reason


def test_the_next_round_takes_the_next_dialogues(folder):
    names = add_dialogues(folder, "persuasion", [2] * 4)
    plan(folder, [ANA], limit=2)
    plan(folder, [ANA], round_name="second")
    assert (held(folder, ANA), held(folder, ANA, "second")) == (names[:2], names[2:])
    with pytest.raises(InputError, match="--again"):
        plan(folder, [ANA], round_name="third")
    assert [r.name for r in list_rounds(workspace=folder).rounds] == ["correction", "second"]


def test_blind_dialogues_are_blind_for_all_and_hold_nothing_of_the_model(folder):
    add_dialogues(folder, "persuasion", [3] * 10)
    (round_,) = plan(folder, [ANA, BEN], overlap=2, blind=0.4, seed=7).rounds
    assert round_.settings.seed == 7
    assert len(held(folder, ANA, mode="blind")) == 4
    assert held(folder, ANA, mode="blind") == held(folder, BEN, mode="blind")
    for pair in tasks(folder, ANA):
        text = json.dumps(sent(folder, pair))
        assert (COST.text in text) == ("Logical Appeal" in text) == (pair[1].mode != "blind")


def test_nobody_is_blind_to_the_twin_of_what_they_saw(folder):
    add_dialogues(folder, "support", [3])
    plan(folder, [ANA])
    table = Study(folder).files / "table-1.csv"
    import_files([table], workspace=folder, corpus="twin")
    add_drafts(folder, "support", "draft", corpus="twin")
    plan(folder, [ANA, BEN], round_name="blind", blind=1.0, again=True)
    both = ["made_support/d0", "twin/d0"]
    assert (held(folder, ANA, "blind"), held(folder, BEN, "blind")) == ([], both)
    # Nor is blind work spoiled before it is done.
    planned = plan(folder, [BEN, CAI], "rating")
    assert (len(held(folder, BEN, "rating")), len(held(folder, CAI, "rating"))) == (0, 2)
    assert "still to be labelled blind" in planned.warnings[0].reason


def test_a_second_opinion_is_asked_on_the_twin_that_has_a_first(folder):
    add_dialogues(folder, "support", [3])
    plan(folder, [ANA])
    import_files([Study(folder).files / "table-1.csv"], workspace=folder, corpus="twin")
    add_drafts(folder, "support", "draft", corpus="twin")
    planned = plan(folder, [BEN], round_name="second")
    assert held(folder, BEN, "second") == ["made_support/d0"]
    assert any("1 dialogue left out for a twin" in each.reason for each in planned.warnings)


@pytest.mark.parametrize("scheme", ["persuasion", "support"])
def test_checks_look_like_other_tasks_and_never_become_labels(folder, scheme):
    add_dialogues(folder, scheme, [4] * 4)
    known = add_dialogues(folder, scheme, [4] * 3, corpus="known", accepted=True)
    plan(folder, [ANA], checks=0.5)
    checks = [pair for pair in tasks(folder, ANA) if pair[1].mode == "check"]
    ordinary = {t.turn: sent(folder, (r, t)) for r, t in tasks(folder, ANA) if t.mode != "check"}
    assert len(held(folder, ANA, mode="check")) == 2
    planted = [t.question.planted_at(n) for _, t in checks for n in t.turns]
    assert 0 < sum(map(bool, planted)) < len(planted)
    for pair in checks:
        task, ours = pair[1], sent(folder, pair)
        for turn in task.turns:
            key = task.question.key_at(turn)
            wrong = [k for k, v in task.question.filled_at(turn).items() if v != key[k]]
            assert wrong == task.question.planted_at(turn)
        assert ours.keys() == ordinary[task.turn].keys()
        assert ours["data"].keys() == ordinary[task.turn]["data"].keys()
        assert task.dialogue not in json.dumps(ours["data"])
        assert answer(folder, ANA, pair).new == 1
    assert [labels(folder, name, ANA) for name in known] == [{}, {}, {}]


def test_a_check_whose_beliefs_have_no_polarity_shows_drafted_ones(folder):
    add_dialogues(folder, "persuasion", [2])
    add_dialogues(folder, "persuasion", [2], corpus="known", text="It costs too much.")

    def unsorted(name, turn):
        return drafts.persuasion(name, turn) | {"beliefs": "Torn."}

    add_drafts(folder, "persuasion", "", corpus="known_persuasion", accepted=True, make=unsorted)
    plan(folder, [ANA], checks=1.0)
    check = next(task for _, task in tasks(folder, ANA) if task.mode == "check")
    assert check.question.track[1]["beliefs"] == beliefs(raised=[COST, TIME])
    assert check.question.key[1] == {
        "strategy": ["Logical Appeal"],
        "beliefs": None,
        "desire": None,
    }
    assert sorted(check.question.planted.values()) == [[], ["strategy"]]


def test_an_unfinished_turn_is_sent_empty_and_its_concerns_carry_on(folder):
    (name,) = add_dialogues(folder, "persuasion", [2])
    with open_workspace(folder) as workspace:
        workspace.db.execute("DROP TRIGGER labels_never_go")
        workspace.db.execute("DELETE FROM labels WHERE turn = 1")
        partial = json.dumps({"beliefs": beliefs(raised=[COST])})
        workspace.db.execute("INSERT INTO unfinished VALUES (1, ?, 1, ?, '[]', 1)", [name, partial])
    plan(folder, [ANA])
    (pair,) = tasks(folder, ANA)
    assert pair[1].question.track[1] == {"beliefs": beliefs(raised=[COST])}
    answer(folder, ANA, pair, {1: {"strategy": [], "desire": 0}})
    assert [x.origin.mode for x in stored_labels(folder, name, ANA).values()] == [
        "unfilled",
        "prefilled",
    ]


def test_uncertain_first_and_rated_below_choose_the_dialogues(folder):
    names = add_dialogues(folder, "support", [2, 5, 3])
    state_confidence(folder, "draft", dict(zip(names, (1 / 2, 1 / 5, 1 / 3), strict=True)))
    plan(folder, [CAI], round_name="unsure", uncertain_first=True, limit=2)
    assert held(folder, CAI, "unsure") == [names[1], names[2]]
    plan(folder, [ANA, BEN], "rating")
    assert held(folder, ANA, "rating") == held(folder, BEN, "rating")
    for pair in tasks(folder, ANA, "rating"):
        keys = [criterion.key for criterion in pair[0].settings.criteria]
        answer(folder, ANA, pair, dict.fromkeys(keys, 1 if pair[1].dialogue == names[0] else 3))
    plan(folder, [BEN], rated_below=2)
    assert held(folder, BEN) == [names[0]]


def test_a_rating_round_samples_100_dialogues_for_everyone_who_joins(folder):
    names = add_dialogues(folder, "support", [2] * 110)
    plan(folder, [ANA], "rating")
    add_drafts(folder, "support", "newer")
    plan(folder, [BEN], "rating")
    hers, his = ([task.label for _, task in tasks(folder, e, "rating")] for e in (ANA, BEN))
    assert (len(hers), his) == (100, hers)
    assert set(held(folder, ANA, "rating")) != set(names[:100])


def test_the_newest_run_is_shown_unless_another_is_named(folder):
    add_dialogues(folder, "persuasion", [1])
    add_drafts(
        folder, "persuasion", "newer", make=lambda *turn: drafts.persuasion(*turn) | {"desire": 0}
    )
    plan(folder, [ANA])
    plan(folder, [BEN], round_name="older", pretags="draft")
    shown = tasks(folder, ANA) + tasks(folder, BEN, "older")
    assert [task.question.track[1]["desire"] for _, task in shown] == [0, -1]


def test_a_dispute_goes_once_to_someone_who_is_no_party_to_it(folder):
    add_dialogues(folder, "persuasion", [2])
    plan(folder, [ANA, BEN], overlap=2)
    answer(folder, ANA, tasks(folder, ANA)[0], {2: {"flags": ["ambiguous"]}}, comment="<i>Hm</i>")
    answer(folder, BEN, tasks(folder, BEN)[0], {1: {"beliefs": beliefs()}})
    qc.accept(workspace=folder)
    assert plan(folder, TEAM, "adjudication").tasks == 1
    assert plan(folder, TEAM, "adjudication").tasks == 0
    (pair,) = tasks(folder, CAI, "adjudication")
    in_force = sorted(one.cards[2]["beliefs"] for one in pair[1].question.answers)
    assert in_force == [["(none)"], [f"Concern: {COST.text}", f"Concern: {TIME.text}"]]
    text = json.dumps(sent(folder, pair))
    assert "<mark>ambiguous</mark><br><mark>&lt;i&gt;Hm" in text
    assert "example.org" not in text


def test_a_leavers_dialogues_are_handed_on_whole_and_once(folder):
    add_dialogues(folder, "support", [3] * 6)
    plan(folder, overlap=1)
    done, begun = held(folder, ANA)
    for pair in tasks(folder, ANA)[:3]:
        answer(folder, ANA, pair)
    assert reassign("correction", leaver=ANA, to=BEN, workspace=folder).created == 2
    assert reassign("correction", leaver=ANA, workspace=folder).created == 0
    assert held(folder, BEN)[-1] == begun
    assert (len(labels(folder, done, ANA)), len(labels(folder, begun, ANA))) == (2, 1)
    # An opt-out goes to someone who is still there.
    answer(folder, CAI, tasks(folder, CAI)[0], opt_out=True)
    assert reassign("correction", workspace=folder).created == 2
    assert held(folder, BEN)[-1] == held(folder, CAI)[0]


def test_closing_frees_what_was_not_done(folder):
    names = add_dialogues(folder, "persuasion", [1, 1])
    plan(folder, [ANA])
    answer(folder, ANA, tasks(folder, ANA)[0])
    assert close_round("correction", workspace=folder).withdrawn == 1
    with pytest.raises(InputError, match="is closed"):
        plan(folder, [ANA])
    plan(folder, [BEN], round_name="rest")
    assert held(folder, BEN, "rest") == names[1:]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "review"}, "no kind of round"),
        ({"annotators": "ana lopez"}, "one annotator or several"),
        ({"annotators": "ana@"}, "neither a name nor"),
        ({"annotators": "draft"}, "is taken"),
        ({"sample": 2, "limit": 2}, "cannot go with --limit"),
        ({"outdated": True}, "no change of the scheme"),
        ({"blind": 20}, "share from 0 to 1"),
        ({"overlap": 4}, "needs 4 annotators"),
        ({"kind": "exam", "blind": 0.5}, "does not apply"),
        ({"round_name": "../up"}, "cannot name a round"),
        ({"skip_exam": False}, "No pass in the persuasion exam"),
        ({"checks": 0.1}, "wholly accepted"),
        ({"kind": "rating"}, "no rating criteria"),
        ({"kind": "adjudication"}, "no dispute"),
        ({"pretags": "other"}, "There is no run"),
    ],
)
def test_a_bad_request_says_why_and_stores_nothing(folder, options, message):
    add_dialogues(folder, "persuasion", [2])
    before = dump(folder)
    with pytest.raises(InputError, match=message):
        plan(folder, **options)
    assert dump(folder) == before


def test_of_twins_only_the_longest_goes_out(folder):
    rows = table_rows("short", POOL[:4]) + table_rows("long", POOL) + table_rows("same", POOL)
    import_files([write_table(folder.parent / "own.csv", rows)], workspace=folder)
    add_drafts(folder, "persuasion", "draft")
    for _ in range(2):
        warnings = plan(folder, [ANA]).warnings
        assert held(folder, ANA) == ["own/long"]
        assert any("2 dialogues left out for a twin" in w.reason for w in warnings)


def test_pushing_again_keeps_the_rounds_size_and_its_guidelines(folder, tmp_path):
    names = add_dialogues(folder, "persuasion", [2] * 5)
    plan(folder, [ANA], limit=2)
    with open_workspace(folder) as workspace:
        tutorial = workspace.guidelines().tutorial(workspace.scheme("persuasion"))
    (tmp_path / "own" / "persuasion").mkdir(parents=True)
    (tmp_path / "own" / "persuasion" / "tutorial.md").write_text(f"{tutorial}\nBe brief.", "utf-8")
    again = plan(folder, [ANA], guidelines=tmp_path / "own")
    said = " ".join(warning.reason for warning in again.warnings)
    assert (again.tasks, "keeps its size of 2" in said, "guidelines are ignored" in said) == (
        0,
        True,
        True,
    )
    assert (plan(folder, [ANA], limit=3).tasks, plan(folder, [ANA]).tasks) == (1, 0)
    assert held(folder, ANA) == names[:3]


@pytest.mark.parametrize("kind", ["correction", "rating"])
def test_ids_choose_the_dialogues_and_later_ones_join_them(folder, kind):
    names = add_dialogues(folder, "support", [2] * 5)
    plan(folder, ["ana"], kind, ids="d3,d1")
    assert plan(folder, ["ana"], kind).tasks == 0
    plan(folder, ["ana"], kind, ids=[names[4]])
    assert sorted(held(folder, "ana", kind)) == [names[1], names[3], names[4]]


def test_a_sample_is_blind_drawn_from_the_whole_corpus_and_on_record(folder):
    names = add_dialogues(folder, "persuasion", [2] * 20)
    plan(folder, [BEN], limit=3)
    plan(folder, [ANA], sample=4)
    assert plan(folder, [ANA], round_name="sample").tasks == 0
    plan(folder, [ANA], sample=6)
    drawn = held(folder, ANA, "sample", mode="blind")
    assert (len(drawn), drawn == names[:6]) == (6, False)
    with open_workspace(folder) as workspace:
        assert [d.chance for d in draws_of(workspace, "persuasion")] == [4 / 20, 2 / 16]


def test_a_long_dialogue_is_named_and_comes_last(folder):
    names = add_dialogues(folder, "persuasion", [41, 2])
    assert names[0] in [warning.record for warning in plan(folder, [ANA]).warnings]
    assert held(folder, ANA) == names[::-1]
