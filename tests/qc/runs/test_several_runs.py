import json
import random

import pytest

import annotate
import qc
from schemas.errors import InputError
from tests.conftest import ROOT
from tests.samples import run_command
from tests.study.drafts import persuasion, support
from tests.study.driver import Study

SCHEME = """
name = "shop"
unit = "message"
roles = ["buyer"]
[fields.move]
kind = "choice"
options = ["ask", "offer", "leave"]
[fields.topics]
kind = "choices"
options = ["price", "size", "colour"]
[fields.mood]
kind = "scale"
options = [1, 2, 3]
items = ["warm", "hurried"]
[fields.aim]
kind = "sentence"
"""
USUAL = {"move": "ask", "topics": ["price"], "mood": {"warm": 1, "hurried": 1}, "aim": "To buy."}


@pytest.fixture
def study(tmp_path):
    study = Study(tmp_path / "w")
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop" / "scheme.toml").write_text(SCHEME)
    study.run(annotate.add_scheme, tmp_path / "shop")
    return study


def drafted(study, lengths, **runs):
    names = study.add_dialogues("shop", lengths, roles=["buyer"], draft=False)
    for run, changes in runs.items():
        study.add_drafts(names, lambda d, turn, own=changes: USUAL | own(d, turn), run)
    return names


def always(**values):
    return lambda dialogue, turn: values


def test_each_kind_of_field_is_voted_on(study):
    (name,) = drafted(
        study,
        [1],
        a=always(move="leave", topics=["price", "colour"], mood={"warm": 3, "hurried": 2}),
        b=always(topics=["price", "size"], mood={"warm": 3, "hurried": 1}, aim="To pay less."),
        c=always(topics=["size"], mood={"warm": 2, "hurried": 2}, aim="To pay much less."),
    )
    result = study.run(qc.combine_runs, ["a", "b", "c"])
    (turn,) = study.show(name, author=result.run).turns
    assert turn.values == {
        "move": "ask",
        "topics": ["price", "size"],
        "mood": {"warm": 3, "hurried": 2},
        "aim": "To pay less.",
    }
    shares = {"move": 2 / 3, "topics": (1 / 2 + 1 + 2 / 3) / 3, "mood": 2 / 3}
    assert turn.confidence == pytest.approx(shares, abs=1e-4)
    assert study.run(qc.combine_runs, ["a", "b", "c"]).run == result.run


def test_the_run_named_first_wins_a_tie(study):
    (name,) = drafted(study, [1], a=always(move="leave", topics=["size"]), b=always())
    for order, expected in {"ab": ("leave", ["size"]), "ba": ("ask", ["price"])}.items():
        study.run(qc.combine_runs, list(order), name=f"vote-{order}")
        (turn,) = study.show(name, author=f"vote-{order}").turns
        assert (turn.values["move"], turn.values["topics"]) == expected
    with pytest.raises(InputError, match="is taken"):
        study.run(qc.combine_runs, ["a", "b"], name="vote-ba")


def test_disagreements_come_first_in_a_correction_round(study):
    def differing(dialogue, turn):
        return {"move": "offer"} if dialogue.endswith("d2") else {}

    names = drafted(study, [2, 2, 2, 2], a=always(), b=differing)
    result = study.run(qc.combine_runs, ["a", "b"])
    assert (result.turns, result.disagreements) == (8, 2)
    study.push(
        "correction",
        ["ana@example.org"],
        pretags=result.run,
        uncertain_first=True,
        limit=1,
        blind=0,
    )
    assert [task.dialogue for task in study.tasks("ana@example.org")] == [names[2]] * 2


def test_beliefs_and_the_desire_that_follows_come_whole_from_one_run(study):
    def keen(dialogue, turn):
        return {"strategy": ["Task Inquiry"], "beliefs": "positive: Keen.", "desire": 1}

    (name,) = study.add_dialogues("persuasion", [3], draft=False)
    for run, draft in {"odd": keen, "one": persuasion, "two": persuasion}.items():
        study.add_drafts([name], draft, run)
    result = study.run(qc.combine_runs, ["odd", "one", "two"])
    voted, usual = (study.show(name, author=run).turns for run in (result.run, "one"))
    assert [turn.values for turn in voted] == [turn.values for turn in usual]
    assert [turn.confidence["desire"] for turn in voted] == [0.6667, 0.6667, 1]
    compared = study.run(qc.compare_runs, ["odd", "one"]).fields
    assert compared["beliefs"].agreement.value == pytest.approx(1 / 3)


def test_agreement_stands_beside_chance_and_matches_the_krippendorff_package(study):
    import krippendorff

    def moves(seed):
        def move(dialogue, turn):
            dice = random.Random(f"{dialogue} {turn} {seed if turn % 2 else ''}")
            return {"move": dice.choice(["ask", "offer", "leave"])}

        return move

    names = drafted(study, [10] * 12, a=moves(1), b=moves(2))
    said = [[moves(seed)(d, n)["move"] for d in names for n in range(1, 11)] for seed in (1, 2)]
    found = study.run(qc.compare_runs, ["a", "b"]).fields
    same = sum(a == b for a, b in zip(*said, strict=True)) / 120
    assert (found["move"].turns, found["move"].agreement.value) == (120, pytest.approx(same))
    assert found["move"].chance == pytest.approx(1 / 3, abs=0.1)
    alpha = krippendorff.alpha(said, level_of_measurement="nominal")
    assert found["move"].alpha.value == pytest.approx(alpha)
    assert (found["aim"].agreement.value, found["aim"].alpha) == (1, None)


def test_only_turns_that_every_run_drafted_count(study):
    names = study.add_dialogues("support", [3, 3, 3], draft=False)
    for run, own in {"a": names[:2], "b": names[1:], "c": names[2:]}.items():
        study.add_drafts(own, support, run)
    result = study.run(qc.combine_runs, ["a", "b"])
    assert (result.dialogues, result.turns, result.disagreements) == (1, 2, 0)
    assert result.warnings[0].reason.endswith(": 4")
    for command in (qc.combine_runs, qc.compare_runs):
        with pytest.raises(InputError, match="No turn has a draft from all"):
            study.run(command, ["a", "c"])
        with pytest.raises(InputError, match="two or more runs, each once"):
            study.run(command, ["a", "a"])


def test_the_commands_never_call_runs_people(server, tmp_path):
    w, file = tmp_path / "w", ROOT / "examples" / "persuasion.csv"
    annotate.pretag_dialogues([file], workspace=w, name="free", limit=2)
    annotate.pretag_dialogues(workspace=w, name="paid", limit=2, model="m", base_url=server.url)
    shown = run_command("qc", "compare", "free", "paid", "-w", w).stdout
    assert "desire" in shown
    assert not any(word in shown for word in ("annotator", "people", "rater"))
    made = json.loads(run_command("qc", "combine", "free", "paid", "-w", w, "--json").stdout)
    assert (made["sources"], made["dialogues"]) == (["free", "paid"], 2)
