import json
import sqlite3

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotate.studio.planning.rounds import plan_round
from annotate.studio.progress import annotator_progress
from annotate.studio.pulling.pull import pull
from annotate.studio.pulling.storing import Pulled, store_export
from annotate.studio.screens.matching import match_concerns
from annotate.studio.screens.results import from_result, to_result
from annotate.workspace.backup import backup
from annotate.workspace.database import open_workspace
from schemas.beliefs import raise_concern
from schemas.errors import InputError
from schemas.persuasion import STRATEGY
from tests.annotate.studio.study import (
    ANA,
    BEN,
    COST,
    TIME,
    add_dialogues,
    answer,
    beliefs,
    dump,
    exported,
    labels,
    tasks,
)

NAME = "made_persuasion/d0"
PARKING = raise_concern(1, "Parking is hard.")


def three_turns(folder):
    add_dialogues(folder, "persuasion", [3])
    plan_round("correction", ANA, workspace=folder, skip_exam=True)
    return tasks(folder, ANA)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "workspace"


@pytest.fixture
def turns(folder):
    return three_turns(folder)


def store(folder, *entries):
    return store_export(entries, workspace=folder)


def test_an_answer_becomes_a_label_with_what_its_author_saw(folder, turns):
    entry = exported(ANA, turns[0], {"desire": 0}, flags=["inconsistent"], comment="Odd")
    assert store(folder, entry) == Pulled(new=1)
    label = labels(folder, NAME, ANA)[1]
    assert (label.values["desire"], label.round, label.saw) == (0, "correction", turns[0][1].label)
    assert label.context == {
        "task": turns[0][1].id,
        "answer": 1,
        "mode": "prefilled",
        "seconds": 30,
        "flags": ["inconsistent"],
        "comment": "Odd",
        "guideline_version": turns[0][0].settings["guideline_version"],
    }
    before = dump(folder)
    assert store(folder, entry) == Pulled()
    assert dump(folder) == before


def test_an_edit_is_a_new_version_and_an_old_export_does_not_undo_it(folder, turns):
    first, second, third = (exported(ANA, turns[0], {"desire": d}) for d in (0, 1, -1))
    store(folder, first)
    assert store(folder, third).updated == 1
    store(folder, second, first)
    assert labels(folder, NAME, ANA)[1].values["desire"] == -1


def item(name, **value):
    return {"from_name": name, "value": value}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda a: a.update(completed_by={"id": 5, "email": BEN}), f"written by {BEN}"),
        (lambda a: a.update(updated_by=5), "changed by account 5"),
        (lambda a: a["result"].append(item("desire", choices=["1"])), "desire needs one answer"),
        (lambda a: a["result"].append(item("strategy", choices=["Bribe"])), "'Bribe' is not one"),
        (
            lambda a: a["result"].append(item("beliefs_resolved", choices=["7"])),
            "not on the screen",
        ),
        (lambda a: a["result"].append(item("mood", text=["x"])), "'mood' was not on the screen"),
        (lambda a: a.update(result=[]), "strategy"),
        (lambda a: a.update(result=[3]), "neither a choice nor a text"),
    ],
)
def test_invalid_and_foreign_answers_are_kept_reported_and_not_counted(
    folder, turns, change, reason
):
    entry = exported(ANA, turns[0])
    change(entry["annotations"][0])
    pulled = store(folder, entry)
    assert (pulled.new, pulled.invalid) == (0, 1)
    assert reason in pulled.problems[0].reason
    assert labels(folder, NAME, ANA) == {}
    with open_workspace(folder) as workspace:
        (raw,) = workspace.db.execute("SELECT raw FROM answers").fetchone()
        assert annotator_progress(workspace)[0].not_counted == 1
    assert json.loads(raw) == entry["annotations"][0]


def test_a_skip_is_no_label_and_an_opt_out_withdraws_the_rest(folder, turns):
    assert answer(folder, ANA, turns[0], fields={"was_cancelled": True}) == Pulled(skipped=1)
    assert answer(folder, ANA, turns[1], opt_out=True) == Pulled(opted_out=1)
    assert labels(folder, NAME, ANA) == {}
    assert all(task.withdrawn_at for _, task in tasks(folder, ANA))


def test_progress_gives_pace_and_time_left(folder, turns):
    answer(folder, ANA, turns[0], fields={"lead_time": 90})
    with open_workspace(folder) as workspace:
        (entry,) = annotator_progress(workspace)
    assert (entry.done, entry.tasks, entry.seconds_per_task, entry.hours_left) == (1, 3, 90, 0.05)


def test_a_later_edit_of_turn_1_reaches_turn_3(folder, turns):
    store(folder, *(exported(ANA, pair) for pair in turns))
    assert labels(folder, NAME, ANA)[3].values["beliefs"]["resolved"] == [COST.id, TIME.id]
    pulled = answer(folder, ANA, turns[0], {"beliefs": beliefs(raised=[TIME])})
    assert (pulled.updated, pulled.dropped, pulled.doubts) == (1, 1, ())
    assert labels(folder, NAME, ANA)[3].values["beliefs"]["resolved"] == [TIME.id]


@pytest.mark.parametrize(
    ("first", "second", "third", "doubted"),
    [
        ([COST, TIME], {}, {}, []),
        ([], {}, {}, [2]),  # "Unwilling" stayed, and no concern is left.
        ([], {"desire": 0}, {}, []),  # The annotator followed their own edit through.
        ([COST, TIME, PARKING], {}, {}, [3]),  # "Willing", with an added concern still open.
        ([COST, PARKING], {}, {"desire": 0}, []),
        ([PARKING], {}, {"beliefs": beliefs(["Yes"], resolved=["unlisted"])}, []),
    ],
)
def test_a_turn_is_in_doubt_if_it_fits_the_screen_and_not_the_edit(
    folder, turns, first, second, third, doubted
):
    values = [{"beliefs": beliefs(raised=first)}, second, third]
    pulled = store(folder, *(exported(ANA, *given) for given in zip(turns, values, strict=True)))
    assert [n for n, x in labels(folder, NAME, ANA).items() if "doubt" in x.context] == doubted
    assert len(pulled.doubts) == len(doubted)


def test_a_gap_leaves_later_turns_in_doubt_until_it_is_filled(folder, turns):
    assert "turn 1 has no answer" in answer(folder, ANA, turns[1]).doubts[0].reason
    answer(folder, ANA, turns[0])
    assert "doubt" not in labels(folder, NAME, ANA)[2].context


def test_a_concern_added_afterwards_leaves_later_turns_in_doubt(folder, turns):
    store(folder, *(exported(ANA, pair) for pair in turns[:2]))
    pulled = answer(folder, ANA, turns[0], {"beliefs": beliefs(raised=[COST, TIME, PARKING])})
    assert "added to an earlier turn" in pulled.doubts[0].reason


def test_a_blind_answer_changed_after_seeing_labels_is_not_blind(folder):
    (name,) = add_dialogues(folder, "support", [2])
    plan_round("correction", ANA, workspace=folder, skip_exam=True, blind=1.0)
    (pair,), value = tasks(folder, ANA), {"belief": "B.", "intent": "I."}
    answer(folder, ANA, pair, value)
    plan_round("rating", ANA, workspace=folder, skip_exam=True)
    assert labels(folder, name, ANA)[2].context["mode"] == "blind"
    answer(folder, ANA, pair, value, fields={"updated_at": "2999-01-01T00:00:00Z"})
    assert labels(folder, name, ANA)[2].context["mode"] == "unfilled"


@pytest.mark.parametrize(
    ("lines", "kept"),
    [
        (["there is no  TIME.", "The class costs too much."], [TIME.id, COST.id]),
        (["The cost of classes is high."], [COST.id]),
        (["No time on weekdays.", "There is no time."], [None, TIME.id]),
        (["There is no parking."], [None]),
    ],
)
def test_lines_are_matched_to_concerns_equal_first_then_closest(lines, kept):
    ids = [concern.id for concern in match_concerns(lines, [COST, TIME], 1)]
    assert [i if i in (COST.id, TIME.id) else None for i in ids] == kept


@pytest.fixture(scope="module")
def last_turn(tmp_path_factory):
    return three_turns(tmp_path_factory.mktemp("screen") / "workspace")[2]


words = st.lists(st.from_regex(r"[a-z$<&🙂]{1,6}", fullmatch=True), unique=True, max_size=3)


@settings(max_examples=40)
@given(
    strategy=st.lists(st.sampled_from(STRATEGY.options), min_size=1, unique=True),
    desire=st.sampled_from([-1, 0, 1]),
    positive=words,
    raised=words,
    resolved=st.lists(st.sampled_from([COST.id, TIME.id]), unique=True),
)
def test_a_value_survives_the_screen(last_turn, strategy, desire, positive, raised, resolved):
    change = beliefs(positive, [raise_concern(3, text) for text in raised], resolved)
    value = {"strategy": strategy, "beliefs": change, "desire": desire}
    assert from_result(*last_turn, to_result(*last_turn, value)).value == value


def test_a_file_that_numbers_its_accounts_is_read_without_a_server(folder, turns, tmp_path):
    entries = [exported(ANA, turns[0], fields={"completed_by": "4", "updated_by": 4.0})]
    entries.append({"id": 9, "data": {"text": "another project"}, "annotations": []})
    file = tmp_path / "export.json"
    file.write_text(json.dumps(entries), encoding="utf-8-sig")
    pulled = pull([file], workspace=folder)
    assert pulled.new == 1
    assert [notice.record for notice in pulled.warnings] == ["task 9", ANA]


def test_one_unknown_account_is_not_taken_for_two_annotators(folder):
    add_dialogues(folder, "persuasion", [1])
    plan_round("correction", [ANA, BEN], workspace=folder, skip_exam=True)
    same = {"completed_by": 4, "updated_by": 4}
    pulled = store(folder, *(exported(e, tasks(folder, e)[0], fields=same) for e in (ANA, BEN)))
    assert (pulled.new, pulled.invalid) == (0, 2)
    assert "with the server running" in pulled.warnings[0].reason


@pytest.mark.parametrize("text", ["id,desire\n1,0", '[{"key": "k", "desire": "0"}]', "3"])
def test_another_kind_of_export_is_refused_with_the_remedy(folder, turns, tmp_path, text):
    (tmp_path / "export.json").write_text(text)
    with pytest.raises(InputError, match="not JSON-MIN"):
        pull([tmp_path / "export.json"], workspace=folder)


def test_a_backup_holds_what_was_committed_while_a_write_is_under_way(folder, turns, tmp_path):
    with open_workspace(folder) as workspace:
        answer(folder, ANA, turns[0])  # It is only in the write-ahead log.
        committed = dump(folder)
        with workspace.transaction():
            workspace.db.execute("DELETE FROM answers")
            copy = backup(tmp_path / "copy", workspace=folder).path
    assert dump(copy) == committed
    assert sqlite3.connect(copy / "workspace.sqlite").execute(
        "PRAGMA integrity_check"
    ).fetchall() == [("ok",)]
    with pytest.raises(InputError, match="exists already"):
        backup(copy, workspace=folder)
