import json
import sqlite3

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotate.backups.commands import backup
from annotate.rounds.answers import Pulled
from annotate.rounds.plan import plan_round
from annotate.rounds.progress import annotator_progress
from annotate.studio.pull import pull
from annotate.studio.screens.results import from_result, to_result
from annotate.studio.server.people import list_people
from annotate.workspace.database import open_workspace
from guidelines.builtin import STRATEGY
from schemas.beliefs import Concern
from schemas.errors import InputError
from schemas.ledger import Entry, Ledger
from schemas.origins import Answered
from tests.annotate.studio.planned import (
    COST,
    TIME,
    add_dialogues,
    answer,
    exported,
    labels,
    sent,
    store_export,
    stored_labels,
    tasks,
)
from tests.samples import dump
from tests.study import ANA, BEN

NAME = "made_persuasion/d0"


def whole_dialogue(folder, **options):
    add_dialogues(folder, "persuasion", [3])
    plan_round("correction", ANA, workspace=folder, skip_exam=True, **options)
    return tasks(folder, ANA)[0]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "workspace"


@pytest.fixture
def pair(folder):
    return whole_dialogue(folder)


@pytest.fixture
def turns(folder):
    """Those of a dialogue that goes out turn by turn."""
    add_dialogues(folder, "support", [4])
    plan_round("correction", ANA, workspace=folder, skip_exam=True)
    return tasks(folder, ANA)


def store(folder, *entries):
    return store_export(entries, workspace=folder)


def test_an_answer_becomes_labels_with_what_its_author_saw(folder, pair):
    entry = exported(ANA, pair, {2: {"desire": 0, "flags": ["inconsistent"]}}, comment="Odd")
    assert store(folder, entry) == Pulled(new=1)
    first, label, _ = stored_labels(folder, NAME, ANA).values()
    assert (label.values["desire"], label.round) == (0, "correction")
    assert label.saw == pair[1].question.saw[2]
    assert label.origin == Answered(
        task=pair[1].id,
        answer=1,
        mode="prefilled",
        seconds=10,
        whole_dialogue=True,
        flags=["inconsistent"],
        comment="Odd",
        guideline_version=pair[0].settings.guideline_version,
    )
    assert (first.origin.flags, first.answered.comment) == ([], "")
    before = dump(folder)
    assert store(folder, entry) == Pulled()
    assert dump(folder) == before


def test_an_edit_is_a_new_version_and_an_old_export_does_not_undo_it(folder, pair):
    first, second, third = (exported(ANA, pair, {1: {"desire": d}}) for d in (0, 1, -1))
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
        (lambda a: a["result"].append(item("desire_0", choices=["1"])), "desire needs one answer"),
        (lambda a: a["result"].append(item("strategy_0", choices=["Bribe"])), "'Bribe' is not one"),
        (
            lambda a: a["result"].append(item("raised_0", choices=["7"])),
            "not on the screen",
        ),
        (lambda a: a["result"].append(item("mood", text=["x"])), "'mood' was not on the screen"),
        (lambda a: a.update(result=[3]), "neither a choice nor a text"),
    ],
)
def test_invalid_and_foreign_answers_are_kept_reported_and_not_counted(
    folder, pair, change, reason
):
    entry = exported(ANA, pair)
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
    assert labels(folder, "made_support/d0", ANA) == {}
    assert all(task.withdrawn_at for _, task in tasks(folder, ANA))


def test_progress_gives_pace_and_time_left(folder, turns):
    answer(folder, ANA, turns[0], fields={"lead_time": 90})
    with open_workspace(folder) as workspace:
        (entry,) = annotator_progress(workspace)
    assert (entry.done, entry.tasks, entry.seconds_per_task, entry.hours_left) == (1, 3, 90, 0.05)


def changed(entry, **controls):
    """The entry with those controls set, or cleared by an empty list."""
    result = entry["annotations"][0]["result"]
    result[:] = [one for one in result if one["from_name"] not in controls]
    for name, entries in controls.items():
        result.append(item(name, **{"text" if name.startswith("concern") else "choices": entries}))
    return entry


@pytest.mark.parametrize(
    ("controls", "fault"),
    [
        ({"concern_1": [" "]}, "concern 2 has no text"),
        ({"raised_0": ["3"], "resolved_0": ["2"]}, "raised at turn 3 and resolved at turn 2"),
        ({"resolved_0": ["99"]}, "concern 1 names a turn at which no concern can change"),
        ({"resolved_0": []}, "concern 1 lacks a turn"),
        ({"strategy_1": ["∅", "Task Inquiry"]}, "at turn 2, strategy has both"),
        ({"more_slots": ["more_slots"]}, "needs more slots"),
    ],
)
def test_an_impossible_ledger_goes_back_to_its_author_as_they_left_it(
    folder, pair, controls, fault
):
    entry = changed(exported(ANA, pair, {1: {"desire": 1}}), **controls)
    pulled = store(folder, entry)
    assert (pulled.new, pulled.invalid, pulled.returned) == (0, 1, 1)
    assert (pulled.problems[0].record, fault in pulled.problems[0].reason) == (
        f"{ANA}, {NAME}",
        True,
    )
    assert store(folder, entry) == Pulled()
    old, new = tasks(folder, ANA)
    assert (bool(old[1].withdrawn_at), new[1].withdrawn_at) == (True, None)
    task = sent(folder, new)
    assert fault.casefold() in task["data"]["exchange"].casefold()
    assert (len(task["data"]["slots"]) > pair[1].question.slots) == ("more_slots" in controls)
    filled = {one["from_name"]: one["value"] for one in task["predictions"][0]["result"]}
    assert (filled["desire_0"], "more_slots" in filled) == ({"choices": ["1"]}, False)

    assert answer(folder, ANA, new, fields={"lead_time": 6}) == Pulled(new=1)
    assert [label.answered.seconds for label in stored_labels(folder, NAME, ANA).values()] == [
        12
    ] * 3
    with open_workspace(folder) as workspace:
        (progress,) = annotator_progress(workspace)
    assert (progress.done, progress.tasks) == (1, 1)


def test_mending_the_first_task_withdraws_the_one_that_went_back(folder, pair):
    store(folder, changed(exported(ANA, pair), concern_0=[]))
    answer(folder, ANA, pair)
    assert tasks(folder, ANA)[1][1].withdrawn_at
    assert len(labels(folder, NAME, ANA)) == 3
    answer(folder, ANA, tasks(folder, ANA)[1])
    (person,) = list_people(workspace=folder).people
    assert (person.done, person.tasks) == (1, 1)


def test_a_slot_is_a_concerns_identity_whatever_its_words(folder, pair):
    again = {"on_2": ["on"], "concern_2": [COST.text], "raised_2": ["1"], "resolved_2": ["open"]}
    store(folder, changed(exported(ANA, pair), concern_0=[TIME.text], **again))
    own = stored_labels(folder, NAME, ANA)
    first, second, third = own[1].values["beliefs"]["raised"]
    assert (first, second) == (Concern(id=COST.id, text=TIME.text).model_dump(), TIME.model_dump())
    assert (third["text"], third["id"] in (COST.id, TIME.id)) == (COST.text, False)
    assert own[3].values["beliefs"]["resolved"] == [COST.id, TIME.id]


def test_a_blind_answer_changed_after_seeing_labels_is_not_blind(folder):
    (name,) = add_dialogues(folder, "support", [2])
    plan_round("correction", ANA, workspace=folder, skip_exam=True, blind=1.0)
    (pair,), value = tasks(folder, ANA), {"belief": "B.", "intent": "I."}
    answer(folder, ANA, pair, value)
    plan_round("rating", ANA, workspace=folder, skip_exam=True)
    assert stored_labels(folder, name, ANA)[2].origin.mode == "blind"
    answer(folder, ANA, pair, value, fields={"updated_at": "2999-01-01T00:00:00Z"})
    assert stored_labels(folder, name, ANA)[2].origin.mode == "unfilled"


@pytest.fixture(scope="module")
def screen(tmp_path_factory):
    return whole_dialogue(tmp_path_factory.mktemp("screen") / "workspace")


word = st.from_regex(r"[a-z$<&🙂]{1,6}", fullmatch=True)
spans = st.sampled_from([(1, None), (1, 2), (1, 3), (2, None), (2, 3), (3, None)])


@settings(max_examples=40)
@given(
    strategy=st.lists(st.sampled_from(STRATEGY.options), unique=True),
    positive=st.lists(word, unique=True, min_size=1, max_size=3),
    concerns=st.lists(st.tuples(word, spans), max_size=6),
)
def test_an_answer_survives_the_screen(screen, strategy, positive, concerns):
    entries = tuple(Entry(f"c{n}", text, *span) for n, (text, span) in enumerate(concerns))
    ledger = Ledger(entries, {2: tuple(positive)})
    turns = {
        n: {"strategy": strategy, "beliefs": change, "desire": n - 2}
        for n, change in ledger.track((1, 2, 3)).items()
    }
    read = from_result(*screen, to_result(*screen, {"turns": turns})).value["turns"]
    found = Ledger.of_track({int(n): values["beliefs"] for n, values in read.items()}, 3)
    assert (found.agrees(ledger), found.positive) == (True, ledger.positive)
    assert [(v["strategy"], v["desire"]) for v in read.values()] == [
        (strategy, d) for d in (-1, 0, 1)
    ]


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
