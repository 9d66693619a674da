"""Reading the panel's answers, which the server stores unchecked."""

import copy
import random
from dataclasses import replace

import pytest

from annotate.rounds.options import RoundOptions
from annotate.rounds.plan import plan_in, read_order
from annotate.studio.panel.payload import panel_result
from annotate.studio.push import payloads
from annotate.workspace.answers import current_answers
from annotate.workspace.database import open_workspace
from annotate.workspace.rounds import projects_of
from annotate.workspace.tasks import tasks_of
from qc.exams.marks import mark_paper
from tests.annotate.studio.planned import (
    COST,
    add_dialogues,
    counted,
    exported,
    store_export,
    stored_labels,
    tasks,
)
from tests.study import ANA

JUNK = [None, "", "\ud83d", "x", -1, 1e300, True, [], [None], ["x"], {}, {"id": "x"}, [[]]]


def plan(folder, kind="correction", *, panel=True):
    options = RoundOptions(skip_exam=kind != "exam")
    with open_workspace(folder) as workspace:
        plan_in(workspace, replace(read_order(kind, ANA, folder, options), panel=panel))


def sheets(folder):
    """What the server gets of the tasks that are not withdrawn."""
    round_ = tasks(folder, ANA)[0][0]
    with open_workspace(folder) as workspace:
        (project,) = projects_of(workspace, round_.id)
        due = [task for task in tasks_of(workspace, project.id) if not task.withdrawn_at]
        return copy.deepcopy(list(payloads(workspace, round_, project, due)))


def draft_of(sheet):
    return sheet["predictions"][0]["result"][0]["meta"]["answer"]


def submit(folder, sheet, answer):
    entry = exported(ANA, tasks(folder, ANA)[0], fields={"result": panel_result(answer)})
    return store_export([entry | {"data": sheet["data"]}], folder)


def test_each_turn_keeps_its_measured_time_and_what_was_seen(tmp_path):
    folder = tmp_path / "workspace"
    (name,) = add_dialogues(folder, "persuasion", [2])
    plan(folder)
    (sheet,) = sheets(folder)
    answer = draft_of(sheet)
    answer["turns"]["1"] |= {"seconds": 40, "hindsight": True}
    answer["turns"]["2"] |= {"seconds": 2.5}
    assert submit(folder, sheet, answer).new == 1
    origins = [label.answered for label in stored_labels(folder, name, ANA).values()]
    assert [(one.seconds, one.whole_dialogue) for one in origins] == [(40, True), (2.5, False)]


def test_an_impossible_ledger_is_no_label(tmp_path):
    folder = tmp_path / "workspace"
    add_dialogues(folder, "persuasion", [3])
    plan(folder)
    (sheet,) = sheets(folder)
    answer = draft_of(sheet)
    answer["turns"]["1"]["values"]["beliefs"]["resolved"] = [COST.id]
    pulled = submit(folder, sheet, answer)
    assert (pulled.new, pulled.problems[0].reason) == (
        0,
        "turn 1 resolves a concern that is not open",
    )


def test_only_the_unfinished_turn_goes_back_with_what_was_entered(tmp_path):
    folder = tmp_path / "workspace"
    add_dialogues(folder, "support", [3])
    plan(folder)
    (sheet,) = sheets(folder)
    answer = draft_of(sheet)
    answer["turns"]["3"]["values"] |= {"belief": "Typed.", "intent": ""}
    pulled = submit(folder, sheet, answer)
    assert (pulled.new, pulled.returned) == (1, 1)
    back = sheets(folder)[-1]
    assert [step["turn"] for step in back["data"]["sheet"]["steps"]] == [3]
    assert "intent has no answer" in back["data"]["sheet"]["notice"]
    assert draft_of(back)["turns"]["3"]["values"]["belief"] == "Typed."


def test_an_answer_in_the_form_of_label_studios_own_controls_still_counts(tmp_path):
    folder = tmp_path / "workspace"
    add_dialogues(folder, "persuasion", [2])
    plan(folder)
    (pair,), (sheet,) = tasks(folder, ANA), sheets(folder)
    entry = exported(ANA, pair, {1: {"desire": 1}}) | {"data": sheet["data"]}
    assert store_export([entry], folder).new == 1
    assert counted(folder, pair)["turns"]["1"]["desire"] == 1


@pytest.mark.parametrize("scheme", ["persuasion", "support"])
def test_junk_anywhere_in_an_answer_stops_no_pull(tmp_path, scheme):
    folder, chance = tmp_path / "workspace", random.Random(scheme)
    add_dialogues(folder, scheme, [2])
    plan(folder)
    (sheet,) = sheets(folder)
    for _ in range(60):
        holder = answer = copy.deepcopy(draft_of(sheet))
        while True:
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (holder[key] and isinstance(holder[key], dict | list)) or chance.random() < 0.15:
                break
            holder = holder[key]
        holder[key] = chance.choice(JUNK)
        pulled = submit(folder, sheet, answer)
        assert pulled.new + pulled.updated + pulled.invalid == 1


@pytest.mark.parametrize("panel", [True, False])
def test_a_faulty_field_of_an_exam_costs_only_its_own_marks(tmp_path, panel):
    folder = tmp_path / "workspace"
    add_dialogues(folder, "support", [2])
    plan(folder, "exam", panel=panel)
    round_, task = tasks(folder, ANA, "exam")[0]
    given = task.question.key | {"intent": None}
    result = {"result": panel_result({"turns": {task.turn: {"values": given}}})} if panel else {}
    store_export([exported(ANA, (round_, task), given, fields=result)], folder)
    with open_workspace(folder) as workspace:
        (project,) = projects_of(workspace, round_.id)
        answers = current_answers(workspace, project.id)
        marked = mark_paper(workspace, round_.declared, project, answers)[0]
    assert marked.scores == {"belief": 1, "emotion": 1, "intent": 0}
