import json
import random
from dataclasses import astuple
from pathlib import Path

import pytest

import annotate
import exports
import qc
from annotate.pretag.advice import run_advice
from annotate.pretag.poor_results import poor_results
from annotate.rounds.plan import plan_round
from annotate.workspace.database import open_workspace
from annotate.workspace.dialogues import schemes_present
from annotate.workspace.labels import pretags_of
from annotate.workspace.runs import find_run, runs_of
from schemas.errors import InputError
from tests.annotate.studio.planned import tasks
from tests.samples import read_lines, run_command, write_table
from tests.scripted_server import completion, turn_text

SCHEME = """
name = "shop"
unit = "message"
roles = ["buyer"]
[fields.move]
kind = "choice"
options = ["offer", "ask", "leave"]
[fields.note]
kind = "sentence"
"""
MOVES = ["offer", "ask", "leave"]
WORDS = dict(zip(MOVES, ["pounds", "which", "goodbye"], strict=True))
HEADER = ("dialogue_id", "speaker", "text", "move", "note")


def talks(count=80):
    """(dialogue, text, move). Half of the messages hold a word that gives their move away."""
    draw = random.Random(0)
    for number in range(count):
        for turn in range(4):
            move = draw.choices(MOVES, [5, 3, 2])[0]
            word = WORDS[move] if draw.random() < 0.5 else "hm"
            yield f"d{number}", f"{word} item{number}x{turn}", move


def biased(draw, move):
    """It knows the move three times in four, but swaps asking and leaving."""
    known = move if draw.random() < 0.75 else draw.choice(MOVES)
    return {"offer": "offer", "ask": "leave", "leave": "ask"}[known]


def useless(draw, move):
    return draw.choice(MOVES)


def study(folder, model, accepted=None, split="train"):
    folder.mkdir(exist_ok=True)
    (folder / "scheme.toml").write_text(SCHEME)
    annotate.add_scheme(folder, workspace=folder / "w")
    draw, said = random.Random(1), list(talks())
    gold = [(d, "buyer", text, move, "Theirs.") for d, text, move in accepted or said]
    drafts = [(d, "buyer", text, model(draw, move), "Mine.") for d, text, move in said]
    file = folder / "talks.csv"
    annotate.import_files([write_table(file, gold, HEADER)], workspace=folder / "w", split=split)
    options = {"author": "sim", "origin": "model", "labels": "pretag"}
    annotate.import_files([write_table(file, drafts, HEADER)], workspace=folder / "w", **options)
    return folder / "w"


def calibrated(workspace, **options):
    out = workspace.parent / "rows.jsonl"
    return annotate.calibrate("sim", workspace=workspace, out=out, **options), read_lines(out)


def test_a_biased_model_and_the_tagger_together_beat_both(tmp_path):
    workspace = study(tmp_path, biased)
    result, rows = calibrated(workspace)
    move = result.fields["move"]
    assert move.kept == "combined"
    assert move.combined.value > max(move.model.value, move.tagger.value) + 0.1
    assert {row["note"] for row in rows} == {"Mine."}
    scored = qc.score(workspace=workspace).fields["move"]
    assert scored.run == result.run
    assert scored.score.value == pytest.approx(move.combined.value, abs=0.02)
    assert scored.calibration.expected_error < 0.08
    assert calibrated(workspace)[0].run == result.run
    assert annotate.calibrate(result.run, workspace=workspace).run == result.run


def test_a_useless_model_leaves_the_taggers_drafts(tmp_path):
    workspace = study(tmp_path, useless)
    result, rows = calibrated(workspace)
    annotate.pretag_dialogues(workspace=workspace, accepted=True, out=tmp_path / "tagger.jsonl")
    assert result.fields["move"].kept == "tagger"
    assert [r["move"] for r in rows] == [r["move"] for r in read_lines(tmp_path / "tagger.jsonl")]


def test_a_dialogue_owes_nothing_to_its_own_labels(tmp_path):
    def drafts(workspace):
        result, rows = calibrated(workspace)
        with open_workspace(workspace) as opened:
            labels = pretags_of(opened, rows[0]["dialogue_id"], find_run(opened, result.run).id)
        assert rows[0]["dialogue_id"].endswith("/d0")
        return [(label.values, label.confidence) for label in labels.values()]

    spoiled = [(d, text, "leave" if d == "d0" else move) for d, text, move in talks()]
    first = drafts(study(tmp_path / "a", biased))
    assert first == drafts(study(tmp_path / "b", biased, spoiled))
    assert all(confidence.keys() == {"move"} for _, confidence in first)


def test_nothing_is_learned_from_the_test_split(tmp_path):
    with pytest.raises(InputError, match="0 turns of 0 dialogues outside the test split"):
        calibrated(study(tmp_path, biased, split="test"))


def test_advice_warns_of_a_poor_run_until_it_is_calibrated(tmp_path):
    workspace = study(tmp_path, useless)
    with open_workspace(workspace) as opened:
        (scheme,) = schemes_present(opened)
        ((_, warning),) = map(astuple, poor_results(opened, scheme, runs_of(opened, scheme.name)))
    assert "worse than a constant" in warning
    assert "the built-in tagger" in warning
    calibrated(workspace)
    with open_workspace(workspace) as opened:
        (verdict,) = run_advice(opened)
    assert "Run sim: calibration kept the built-in tagger for every" in verdict


def test_the_card_does_not_credit_calibrated_values_to_the_model(tmp_path):
    workspace = study(tmp_path, useless)
    calibrated(workspace)
    exports.export_dataset(tmp_path / "out", workspace=workspace, predictions=True)
    assert "move: the built-in tagger's." in (tmp_path / "out" / "README.md").read_text()


def test_a_dry_run_advises_a_pilot_and_then_tells_how_it_went(server, tmp_path):
    workspace = study(tmp_path, useless)
    more = [(f"new{n}", "buyer", f"hm {n} {turn}") for n in range(60) for turn in range(4)]
    annotate.import_files([write_table(tmp_path / "new.csv", more)], workspace=workspace)
    options = {"workspace": workspace, "model": "m", "base_url": server.url}
    before = annotate.pretag_dialogues(dry_run=True, **options)
    assert ("240 shop turns, run a small pilot" in before.notes[0], before.warnings) == (True, [])
    server.script = lambda body: completion({"move": "leave", "note": "Hm."})
    pilot = annotate.pretag_dialogues(accepted=True, limit=12, **options)
    assert (pilot.dialogues, pilot.turns) == (12, 48)
    assert annotate.workspace_status(workspace=workspace).next.endswith("--model MODEL ...")
    after = annotate.pretag_dialogues(dry_run=True, **options)
    assert "it is worse than" in after.warnings[0].reason
    assert "run a small pilot" not in " ".join(after.notes)


def test_a_capable_models_drafts_end_no_worse_than_the_better_source(corpora, tmp_path):
    annotate.import_files([corpora / "ToM_BPD.json"], workspace=tmp_path)
    options = {"author": "drafts", "origin": "model", "labels": "pretag"}
    annotate.import_files([corpora / "model_drafts.jsonl"], workspace=tmp_path, **options)
    annotate.pretag_dialogues(workspace=tmp_path, accepted=True, limit=40, name="tagger")
    annotate.calibrate("drafts", workspace=tmp_path, name="both")
    runs = qc.score(workspace=tmp_path, run=["both", "drafts", "tagger"], split="train").runs
    for name in ("strategy", "desire"):
        both, *sources = (run.fields[name] for run in runs)
        assert both.turns == 154  # Those of dialogues 100 to 139, the first outside the test split.
        assert both.score.value > max(source.score.value for source in sources) - 0.02


def test_runs_are_compared_with_their_cost_and_wrong_turns(server, tmp_path):
    def script(body):
        move = "offer" if "pounds" in turn_text(body) else "leave"
        return completion(f'<think>=<b>Why</b></think>{{"move": "{move}", "note": "Hm."}}')

    workspace, server.script = study(tmp_path, biased), script
    options = {"model": "m", "base_url": server.url, "price_input": 1, "price_output": 1}
    annotate.pretag_dialogues(workspace=workspace, accepted=True, limit=5, name="paid", **options)
    line = ["paid", "sim", "--csv", "wrong.csv", "--html", "page.html", "-w", workspace, "--json"]
    result = json.loads(run_command("qc", "score", *line, cwd=tmp_path).stdout)
    paid, sim = result["runs"]
    assert (paid["cost_per_turn"], sim["cost_per_turn"]) == (pytest.approx(110 / 1e6), None)
    assert paid["fields"]["move"]["turns"] == sim["fields"]["move"]["turns"] == 20
    said = list(talks(5))
    offers = [text for _, text, move in said if move == "offer"]
    offer = paid["fields"]["move"]["labels"]["offer"]
    assert offer["precision"]["value"] == 1
    assert offer["recall"]["value"] == sum("pounds" in text for text in offers) / len(offers)
    wrong = [one for one in result["wrong"] if one["run"] == "paid"]
    assert len(wrong) == sum(m != ("offer" if "pounds" in t else "leave") for _, t, m in said)
    assert len({one["dialogue_id"] for one in result["wrong"]}) <= 5  # Those that are compared.
    assert {one["reasoning"] for one in wrong} == {"=<b>Why</b>"}
    assert ",'=<b>Why</b>" in Path(tmp_path, "wrong.csv").read_text()
    assert "=&lt;b&gt;Why" in Path(tmp_path, "page.html").read_text()


def test_the_least_certain_dialogues_of_a_calibrated_run_go_out_first(tmp_path):
    workspace = study(tmp_path, biased, accepted=list(talks(70)))
    run = calibrated(workspace)[0].run
    options = {"skip_exam": True, "uncertain_first": True, "limit": 3}
    plan_round("correction", "ana", workspace=workspace, **options)
    sure = {}
    for name in (f"talks/d{number}" for number in range(70, 80)):
        turns = annotate.show_dialogue(name, workspace=workspace, author=run).turns
        sure[name] = sum(turn.confidence["move"] for turn in turns)
    sent = {task.dialogue for _, task in tasks(workspace, "ana")}
    assert sent == set(sorted(sure, key=sure.get)[:3])
