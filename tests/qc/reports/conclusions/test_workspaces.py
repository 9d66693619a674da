"""The verdict on model-written work in a workspace."""

import json
import random
import re
from dataclasses import asdict

import pandas as pd
import pytest

import annotate
import qc
from schemas.errors import InputError
from schemas.origins import read_origin
from tests.study import ANA, BEN, CAI, blind, emotions

SCHEME = """name = "{name}"
unit = "message"
roles = ["seller", "buyer"]
fields.move = {{ kind = "choice", speaker = "seller", options = {moves} }}
fields.topics = {{ kind = "choices", allow_none = true, options = {topics} }}
"""
MOVES = ["offer", "question", "other"]


def number(task):
    return int(task.dialogue.rpartition("/d")[2])


def steady(task):
    """The same from everyone, and different from turn to turn."""
    place = number(task) + task.turn
    return blind(place % 3 - 1, strategy=[("Logical Appeal", "Task Inquiry")[place % 2]])


def guessing(seed):
    chance = random.Random(seed)
    return lambda task: steady(task) | {"desire": chance.choice((-1, 0, 1))}


def said(report):
    return " ".join([*report.verdict, *report.next_steps])


def declare(folder, name="sales", moves=MOVES, topics=("price", "time")):
    (place := folder.parent / name).mkdir(exist_ok=True)
    (place / "scheme.toml").write_text(SCHEME.format(name=name, moves=moves, topics=list(topics)))
    annotate.add_scheme(place, workspace=folder)


def bring(folder, dialogues, scheme="sales", topics=("price", "none", "time")):
    """Two people who agree on everything."""
    rows = [
        (
            f"{scheme}{n}",
            at,
            speaker,
            f"Words {at} of {scheme} {n}.",
            who,
            MOVES[k % 3],
            topics[k % 3],
        )
        for n in dialogues
        for at, speaker in enumerate(["seller", "buyer"] * 2)
        for k in [n + at]
        for who in ("ana", "ben")
    ]
    columns = ["dialogue_id", "message_id", "speaker", "text", "annotator", "move", "topics"]
    annotate.import_files(pd.DataFrame(rows, columns=columns), workspace=folder, scheme=scheme)


def test_weak_prefilled_work_counts_against_good_blind_work(study, folder):
    study.add_dialogues("persuasion", [3] * 30)

    def works(seed):
        guess = guessing(seed)
        return lambda t: steady(t) if t.blind else {"desire": guess(t)["desire"]}

    study.correct({ANA: works(1), BEN: works(2)}, blind=0.4)
    report = qc.report(workspace=folder)
    assert report.fields["desire"].coefficient().value == 1
    assert report.judged["desire"] == "unreliable"
    assert report.verdict[0].startswith("The labels cannot be trusted yet")
    assert "Its pre-filled work is below the bar" in report.verdict[1]
    assert "qc accept" not in said(report)


def test_the_worst_ratings_count_against_labels_that_people_agree_on(study, folder):
    study.add_dialogues("support", [4] * 12)

    def feels(task):
        scores = emotions(sadness=(number(task) + task.turn) % 4)
        return {"belief": "It is hard.", "emotion": scores, "intent": "To help."}

    study.correct({ANA: feels, BEN: feels}, blind=1)
    assert qc.report(workspace=folder).verdict[0].endswith("trust the labels of emotion.")
    study.push("rating", [ANA, CAI])
    for name in (ANA, CAI):
        for task in study.tasks(name, "rating"):
            study.answer(task, dict.fromkeys(re.findall(r'name="(rate_\w+)"', task.config), 1))
    study.pull()
    report = qc.report(workspace=folder, tables=folder.parent / "out")
    assert set(report.judged.values()) == {"unreliable"}
    assert "raters score belief, emotion and intent low" in report.verdict[0]
    assert "a mean score of 1.00 on a scale of 1 (worst) to 3" in said(report)
    assert "undefined for 12 of the" in (folder.parent / "out" / "ratings-1.md").read_text()


@pytest.mark.parametrize(
    ("theirs", "judged", "why"),
    [
        ("too DEAR", "reliable", "the turns at which each concern is raised and resolved"),
        ("Too far.", "unsettled", "The wording is equal in 0%"),
        (None, "unsettled", "Every shared answer is “no change”"),
    ],
)
def test_beliefs_are_reliable_only_if_people_hold_the_same_ones(study, folder, theirs, judged, why):
    study.add_dialogues("persuasion", [2] * 24)

    def holding(text):
        return lambda t: blind() | {"concerns": [(text, number(t) % 2 + 1)] if theirs else []}

    study.correct({ANA: holding("Too dear."), BEN: holding(theirs)}, blind=1)
    report = qc.report(workspace=folder)
    assert (report.fields["beliefs"].percent.value, report.judged["beliefs"]) == (1, judged)
    assert why in said(report)


@pytest.mark.parametrize(("levels", "least", "most"), [(None, -0.15, 0.15), ((2, 3), 0.85, 1)])
def test_a_scale_is_0_at_chance_and_respects_its_order(study, folder, levels, least, most):
    study.add_dialogues("support", [5] * 10)

    def scorer(seed):
        chance, names = random.Random(seed), ["sadness", "fear", "joy", "trust"]

        def scores(task):
            name = names[(number(task) + task.turn) % 4] if levels else chance.choice(names)
            return {"emotion": emotions(**{name: chance.choice(levels or (1, 2, 3))})}

        return scores

    study.correct({ANA: scorer(1), BEN: scorer(2)})
    report = qc.report(workspace=folder)
    assert least < report.fields["emotion"].coefficient().value < most
    assert (report.judged["emotion"] == "unreliable") == (levels is None)


def test_rounds_stand_side_by_side_and_one_can_be_chosen(study, folder):
    study.add_dialogues("persuasion", [3] * 10)
    study.correct({ANA: guessing(1), BEN: guessing(2)}, "pilot", blind=1)
    study.add_dialogues("persuasion", [3] * 14, corpus="more")
    study.correct({ANA: steady, CAI: steady}, "main", blind=1)
    report, main = qc.report(workspace=folder), qc.report(workspace=folder, round_name="main")
    stages = {
        s.round: s.value.value for s in report.schemes["persuasion"].stages if s.field == "desire"
    }
    assert stages["pilot"] < 0.3 < stages["main"] == main.fields["desire"].coefficient().value == 1
    assert report.judged["desire"] != main.judged["desire"] == "reliable"
    assert "pools several rounds: pilot" in said(report)
    assert report.next_steps[0].startswith("Have the weaker work on desire labelled again")
    assert "Go through" not in said(report)
    assert report.flagged == []
    with pytest.raises(InputError, match="Rounds: main, pilot"):
        qc.report(workspace=folder, round_name="mian")


def test_the_methods_of_a_round_or_without_someone_keep_nothing_from_outside(study, folder):
    study.add_dialogues("persuasion", [3] * 12)
    study.correct({ANA: steady, BEN: steady}, "sample", sample=8)
    study.add_dialogues("persuasion", [3] * 2, corpus="more")
    study.correct({ANA: steady, CAI: steady}, "main", blind=1)
    qc.accept(workspace=folder)
    whole = qc.report(workspace=folder)
    estimated = whole.schemes["persuasion"].estimates.method
    assert estimated
    assert estimated in whole.methods
    assert "were accepted for" in whole.methods
    main = qc.report(workspace=folder, round_name="main", exclude=[BEN]).methods
    assert not any(part in main for part in (estimated, "were accepted for", "leave out"))
    assert "were accepted for" not in qc.report(workspace=folder, exclude=[CAI]).methods


def test_labels_that_came_in_a_file_are_not_called_missing(study, folder):
    study.add_dialogues("persuasion", [3, 3], accepted=True)
    assert "6 turns came in a file" in qc.report(workspace=folder).verdict[0]


def test_imported_annotators_of_two_schemes_that_share_their_fields(folder):
    for name in ("sales", "rentals"):
        declare(folder, name)
        bring(folder, range(15), name)
    report = qc.report(workspace=folder, scheme="sales", html=folder.parent / "page.html")
    assert report.judged == {"sales.move": "reliable", "sales.topics": "reliable"}
    move, topics = report.fields.values()
    assert (move.work, move.shared_items, topics.shared_items) == ("imported", 30, 60)
    assert move.krippendorff_alpha_ordinal.value is None
    assert "not known what their annotators saw" in said(report)
    assert "qc accept" in report.next_steps[-1]
    qc.accept(workspace=folder)
    report = qc.report(workspace=folder)
    assert len(report.fields) == 4
    assert "qc accept" not in said(report)
    json.dumps(asdict(report), allow_nan=False)


def test_a_comment_in_a_labels_origin_reaches_the_page(folder, monkeypatch):
    declare(folder)
    noted = read_origin({"comment": "A close call"})
    monkeypatch.setattr("annotate.importer.label_changes.origin_of", lambda *_: noted)
    bring(folder, range(1))
    qc.report(workspace=folder, html=folder.parent / "page.html")
    assert "<td>A close call</td>" in (folder.parent / "page.html").read_text()


def test_a_comment_in_a_finished_corpus_reaches_the_page(folder, monkeypatch):
    declare(folder)
    noted = read_origin({"comment": "A close call"})
    monkeypatch.setattr("annotate.importer.label_changes.origin_of", lambda *_: noted)
    rows = {"dialogue_id": "d", "speaker": ["seller", "buyer"], "text": "Hi.", "topics": "price"}
    annotate.import_files(pd.DataFrame(rows), workspace=folder, scheme="sales")
    qc.report(workspace=folder, html=folder.parent / "page.html")
    assert "<td>A close call</td>" in (folder.parent / "page.html").read_text()


def test_an_option_that_came_later_is_unknown_for_earlier_labels(folder):
    declare(folder)
    bring(folder, range(6))
    declare(folder, topics=("price", "time", "quality"))
    bring(folder, range(6, 12), topics=("price", "quality", "time"))
    qc.accept(workspace=folder)
    report = qc.report(workspace=folder)
    topics, scheme = report.fields["topics"], report.schemes["sales"]
    assert (topics.parts["quality"].items, topics.parts["price"].items) == (24, 48)
    assert topics.shares["quality"] == pytest.approx(1 / 3)
    assert {stage.version for stage in scheme.stages} == {1, 2}
    assert {u.label: u.turns for u in scheme.dataset.uses}["quality"] == 24
    assert "versions 1 and 2" in said(report)
    assert "versions 1 and 2" in report.methods
