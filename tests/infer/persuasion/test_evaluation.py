import json
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from infer import Settings, evaluate_persuasion, sweep_persuasion
from infer.persuasion.methods import METHODS
from schemas.errors import InputError
from tests.infer.persuasion import scripted
from tests.samples import command_line, read_lines, run_command, write_json
from tests.scripted_server import completion, error


@pytest.fixture
def evaluate(exported, access):
    def run(dataset=exported / "dataset", **options):
        options = {"model": "m", "access": access, "settings": Settings(tuning=2)} | options
        result = evaluate_persuasion(dataset, exported / "base", **options)
        rows = read_lines(Path(result.folder) / "rows.jsonl")
        return result, [row for row in rows if row["method"] != "majority"]

    return run


def test_scrambled_test_labels_change_no_prediction(evaluate, exported, access, server, tmp_path):
    entries = json.loads((exported / "test.json").read_text())
    for at, said in enumerate(line for entry in entries for line in entry["dialog"]):
        other = {"desire": at % 3 - 1, "belief": f"scrambled {at}"}
        said["annotation"] = other if at % 2 else {"strategy": ["Personal story"]}
    _, first = evaluate(exported / "test.json", methods="all")
    asked = len(server.requests)
    _, second = evaluate(write_json(tmp_path / "scrambled.json", entries), methods="all")
    assert {row["method"] for row in first} == METHODS.keys() - {"majority"}
    for one, other in zip(first, second, strict=True):
        assert one["gold"] != other["gold"]
        assert None not in one["predicted"].values()
        assert (one["predicted"], one["evidence"]) == (other["predicted"], other["evidence"])
    assert len(server.requests) == asked


def test_what_is_said_later_changes_no_prediction(evaluate, exported, tmp_path):
    entries = json.loads((exported / "test.json").read_text())[:1]
    before = write_json(tmp_path / "before.json", entries)
    for said in entries[0]["dialog"][4:]:
        said["content"] = "Something else entirely, which I hate."
    after, methods = write_json(tmp_path / "after.json", entries), "ttbys,fitted,hm"
    first, second = (
        [row["evidence"] for row in evaluate(file, methods=methods)[1] if row["turn"] <= 2]
        for file in (before, after)
    )
    assert first == second


def test_ttbys_follows_the_paper(evaluate, server):
    result, rows = evaluate(limit=1)
    prompts = [scripted.prompt_of(body) for body in server.requests]
    for row in rows:
        evidence, predicted = row["evidence"], row["predicted"]
        found = {step: evidence[step]["experiences"] for step in predicted}
        assert [len(found[step]) for step in predicted] == [5, 5, 10]
        assert {e["desire"] for e in found["belief"]} == {predicted["desire"]}
        assert any(all(e["belief"] in p for e in found["belief"]) for p in prompts)
        assert any(f"Their belief: {predicted['belief']}" in prompt for prompt in prompts)
        hesitant = sum(e["desire"] == 0 for e in found["desire"]) / 5
        assert evidence["desire"]["parts"]["experiences"]["0"] == hesitant
        for step, weight in {"desire": 0.5, "strategy": 0.3}.items():
            model, votes = (evidence[step]["parts"][name] for name in ("model", "experiences"))
            fused = {k: weight * model[k] + (1 - weight) * votes[k] for k in model}
            assert evidence[step]["probabilities"] == pytest.approx(fused, abs=2e-4)
            assert str(predicted[step]) == max(fused, key=fused.get)
    assert result.desire["sources"] == ["logprobs"]
    assert result.desire["ci95"] is None  # One dialogue cannot be resampled.
    assert result.belief["measure"] == "embedding_cosine"
    assert list(result.methods["ttbys"]["seconds"]) == ["setup", "summary", *rows[0]["predicted"]]


def test_fusion_gives_a_random_model_no_say(evaluate):
    result, _ = evaluate(methods="fused", settings=Settings(tuning=4))
    assert result.desire["weights"]["model"] <= 0.05
    assert result.desire["accuracy"] == 1


def test_a_failed_call_counts_as_wrong_and_is_retried(evaluate, server):
    def refuse_one_dialogue(body):
        blocked = "archery" in scripted.prompt_of(body)
        return error(400, "blocked", "content_filter") if blocked else scripted.model(body)

    server.script = refuse_one_dialogue
    result, rows = evaluate(settings=Settings(alpha=0))
    assert (result.failed, result.desire["turns"]) == (4, 12)
    right = sum(row["predicted"]["desire"] == row["gold"]["desire"] for row in rows)
    assert 0 < right <= 8
    assert result.desire["accuracy"] == pytest.approx(right / 12, abs=1e-6)
    server.script = scripted.model
    result, _ = evaluate(settings=Settings(alpha=0))
    assert (result.failed, result.usage.requests) == (0, 4 * 3)


def test_a_failed_judgement_is_counted(evaluate, server):
    def judge(body):
        lost = "Reference: skiing is worth a try" in scripted.prompt_of(body)
        return completion("no idea") if lost else scripted.model(body)

    server.script = judge
    result, _ = evaluate(methods="zero-shot", judge="j")
    assert result.belief["measure"] == "judge"
    assert result.belief["score"] == pytest.approx(0.5 * 11 / 12, abs=1e-6)
    assert result.belief["judge_failed"] == 1


def test_repeated_runs_draw_anew_at_the_papers_temperature(evaluate, server):
    result, rows = evaluate(methods="zero-shot", runs=3)
    assert {b["temperature"] for b in server.requests if not b.get("logprobs")} == {0.9}
    by_run = [[r["predicted"]["desire"] for r in rows if r["run"] == n] for n in (1, 2, 3)]
    assert by_run[0] != by_run[1] != by_run[2]
    assert result.desire["sd"] is not None


def test_the_model_can_write_every_summary(evaluate):
    _, rows = evaluate(methods="retrieval", limit=1, settings=Settings(summaries="model"))
    assert rows[0]["evidence"]["summary"]["text"].startswith("a thought")
    assert rows[0]["evidence"]["desire"]["experiences"][0]["summary"].startswith("a thought")


def test_a_base_with_a_test_dialogue_or_its_twin_is_refused(evaluate, exported, tmp_path):
    with pytest.raises(InputError, match="holds the test split"):
        evaluate_persuasion(exported / "dataset", exported / "test-base")
    twin = scripted.entry("chess", (0, 0)) | {"background": "Told otherwise."}
    twin["dialog"][0]["content"] = twin["dialog"][0]["content"].upper()
    file = write_json(tmp_path / "twin.json", [scripted.entry("sailing", (0, 1)), twin])
    with pytest.raises(InputError, match="a twin of"):
        evaluate(file, limit=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": "guess"}, "no method 'guess'"),
        ({"methods": "cot", "model": "builtin"}, "needs a language model"),
        ({"limit": 0}, "--limit"),
        ({"runs": 2, "temperature": 0}, "every run is the same"),
        ({"split": "validation"}, "no turn"),
        ({"judge": "builtin"}, "needs a language model"),
    ],
)
def test_bad_options_cost_nothing(evaluate, server, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(**options)
    assert not server.requests


def test_a_killed_run_resumes(exported, access, server):
    reached, killed = threading.Event(), threading.Event()

    def stall(body):
        if len(server.requests) > 20:
            reached.set()
            killed.wait(60)
        return scripted.model(body)

    server.script = stall
    arguments = ["eval", "persuasion", exported / "dataset", "--experience", exported / "base"]
    arguments += ["--model", "m", "--method", "zero-shot", "--base-url", server.url]
    arguments += ["--concurrency", 1, "--run-dir", access.run_dir]
    with subprocess.Popen(command_line("infer", *arguments)) as process:
        stalled = reached.wait(120)
        process.kill()
    killed.set()
    assert stalled
    inputs = exported / "dataset", exported / "base"
    result = evaluate_persuasion(*inputs, model="m", methods="zero-shot", access=access)
    assert (result.usage.cached, result.usage.requests) == (20, 36 - 20)


def test_the_command_gives_the_agreed_keys_without_torch(exported, tmp_path):
    hide = "sys.modules.update(torch=None, sentence_transformers=None, transformers=None)"
    # scipy looks torch up in sys.modules, so it is imported first.
    program = f"import sys, sklearn.linear_model; {hide}; from infer.cli import main; main()"
    line = [sys.executable, "-c", program, "eval", "persuasion", exported / "dataset", "--json"]
    line += ["--experience", exported / "base", "--out", "rows.jsonl"]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    low, high = result["desire"]["ci95"]
    assert low < 0.5 < result["desire"]["accuracy"] == high == 1  # Three dialogues prove little.
    assert result["desire"]["majority_baseline"] == pytest.approx(8 / 12)
    assert result["strategy"]["majority_baseline"] == pytest.approx(8 / 9)
    assert result["belief"]["score"] is None
    rows = read_lines(tmp_path / "rows.jsonl")
    assert len(rows) == 12
    assert rows[0].keys() >= {"dialogue_id", "turn", "predicted", "gold", "evidence"}


def test_bad_input_exits_with_2(tmp_path):
    done = run_command("infer", "eval", "persuasion", tmp_path, "--experience", tmp_path)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)


def test_sweeps_reuse_replies_and_choose_without_the_test_split(evaluate, exported, access, server):
    scored, _ = evaluate()
    asked = len(server.requests)
    options = {"model": "m", "access": access, "settings": Settings(tuning=2)}
    result = sweep_persuasion(exported / "dataset", exported / "base", over="alpha,beta", **options)
    for body in server.requests[asked:]:
        assert not any(topic in scripted.prompt_of(body) for topic in scripted.TEST)
    assert result.sweeps["alpha"][5]["test"]["value"] == scored.desire["accuracy"]
    assert result.sweeps["beta"][3]["test"]["value"] == scored.strategy["accuracy"]
    other = sweep_persuasion(exported / "dataset", exported / "base", limit=1, **options)
    for setting in ("alpha", "beta"):
        held_out = [[row["held_out"] for row in r.sweeps[setting]] for r in (result, other)]
        assert held_out[0] == held_out[1]
        assert result.chosen[setting] == other.chosen[setting]
    assert [row["experiences"] for row in other.sweeps["size"]] == [8, 20, 32, 40]
    assert [Path(plot).read_bytes()[1:4] for plot in other.plots] == [b"PNG"] * 4


def test_the_figures_on_tom_bpd(corpora, tmp_path, access, monkeypatch):
    from annotate.importer.command import import_files
    from exports.experience import export_experience

    monkeypatch.setattr("infer.persuasion.belief_scores.find_spec", lambda name: None)
    import_files([corpora / "ToM_BPD.json"], workspace=tmp_path / "workspace")
    export_experience(tmp_path / "base", workspace=tmp_path / "workspace")
    alone = replace(access, base_url=None)
    result = evaluate_persuasion(corpora / "ToM_BPD.json", tmp_path / "base", access=alone)
    assert (result.desire["turns"], result.strategy["turns"]) == (399, 299)
    assert round(result.desire["majority_baseline"], 3) == 0.702
    assert round(result.strategy["majority_baseline"], 3) == 0.659
    assert result.desire["accuracy"] >= 0.78


def test_the_prompts_define_their_terms_and_hold_no_advice_on_labelling(evaluate, server):
    evaluate(methods="zero-shot", limit=1)
    prompts = [scripted.prompt_of(body) for body in server.requests]
    desire = next(prompt for prompt in prompts if "unwilling (A)" in prompt)
    assert "Positive belief: Any interest" in desire
    assert "Concern: A doubt" in desire
    assert "A concern is open until it is resolved" in desire
    strategy = next(prompt for prompt in prompts if "V. Expression of Views: Proposes" in prompt)
    assert "most likely to be among them" in strategy
    assert "Leave it out" not in strategy


def test_with_the_rules_summaries_beliefs_are_found_by_the_reply(evaluate, exported, tmp_path):
    entry = scripted.entry("skiing", (0,))
    entry["dialog"][1]["content"] = "It sounds good, but I am unsure about pottery."
    _, (row,) = evaluate(write_json(tmp_path / "one.json", [entry]), methods="retrieval")
    assert "pottery" in row["predicted"]["belief"]


def test_progress_is_shown_while_the_base_is_embedded(evaluate):
    told = []
    evaluate(methods="retrieval", limit=1, progress=lambda *step: told.append(step))
    for stage in ("embedding summaries", "embedding beliefs"):
        steps = [(done, total) for name, done, total in told if name == stage]
        assert steps[0][0] < steps[-1][0] == steps[-1][1]
