import json

import pytest
from typer.testing import CliRunner

import exports
from exports.benchmarks.question_file import read_questions
from infer import ModelAccess, estimate_cost, evaluate_benchmark
from infer.benchmarks.scores import score
from infer.cli import app
from schemas.errors import InputError
from tests.samples import read_lines
from tests.scripted_server import completion, error
from tests.study import Study


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    """Ten dialogues whose desire goes -1, -1, 1 in the first six, and stays -1 in the others."""
    study = Study(tmp_path_factory.mktemp("benchmark") / "w")
    rows = [
        {"dialogue_id": f"d{number}", "speaker": role, "text": f"Line {turn} of talk {number}."}
        | {"desire": 1 if turn == 3 and number < 6 else -1}
        for number in range(10)
        for turn in (1, 2, 3)
        for role in ("persuader", "persuadee")
    ]
    study.import_rows(rows, split="test", origin="people")
    return study.run(exports.export_benchmark, study.files / "b").path


@pytest.fixture
def access(benchmark, server, tmp_path):
    """The model `wise` is always right, `glum` always says -1, and `mute` names no option."""
    questions = {row["prompt"]: row for row in read_lines(benchmark / "questions.jsonl")}

    def script(body):
        row = questions[body["messages"][0]["content"]]
        glum = [choice.startswith("-1") for choice in row["choices"]].index(True)
        letters = {"wise": "ABC"[row["answer"]], "glum": "ABC"[glum], "mute": "unsure"}
        return completion(f"Answer: {letters[body['model']]}")

    server.script = script
    return ModelAccess(tmp_path / "runs", base_url=server.url)


def test_a_model_is_scored_beside_the_baselines_and_against_another(benchmark, access):
    result = evaluate_benchmark(benchmark, ["glum", "wise"], access=access)
    glum = result.fields["desire"]
    assert (glum.count, glum.accuracy, glum.baselines["commonest"]) == (30, 0.8, 0.8)
    assert glum.ci95[0] < 0.8 < glum.ci95[1]
    assert (glum.changed.count, glum.changed.accuracy) == (6, 0)
    assert glum.changed.baselines["previous_answer"] == 0
    assert (glum.whole_dialogues.count, glum.whole_dialogues.accuracy) == (10, 0.4)
    assert glum.whole_dialogues.baselines["chance"] == pytest.approx(1 / 27)
    (pair,) = result.comparisons
    assert (pair.model, pair.other) == ("glum", "wise")
    assert pair.fields["desire"].accuracy.value == pytest.approx(-0.2)
    assert pair.fields["desire"].accuracy.surely_below(0)
    assert pair.overall.whole_dialogues.value == pytest.approx(-0.6)


def test_a_limit_a_dry_run_and_the_cache_work_as_elsewhere(benchmark, access, server, tmp_path):
    def command(access):
        out = tmp_path / "rows.jsonl"
        return evaluate_benchmark(benchmark, "wise", limit=2, out=out, access=access)

    assert (estimate_cost(command, access).requests, server.requests) == (6, [])
    assert command(access).fields["desire"].baselines["commonest"] == pytest.approx(2 / 3)
    assert (command(access).usage.cached, len(server.requests)) == (6, 6)
    assert [row["right"] for row in read_lines(tmp_path / "rows.jsonl")] == [True] * 6


def test_the_command_prints_tables_and_json_and_counts_what_failed(benchmark, access, server):
    line = ["eval", "benchmark", str(benchmark), "--base-url", server.url]
    line += ["--run-dir", str(access.run_dir), "--limit", "2"]
    done = CliRunner().invoke(app, [*line, "--model", "wise", "--model", "mute"])
    assert done.exit_code == 0
    assert "Counted as wrong: 6 answers with no option" in done.output
    assert "wise minus mute" in done.output
    server.script = lambda body: (
        error(400, "Too long.") if "talk 1" in str(body) else completion("A")
    )
    done = CliRunner().invoke(app, [*line, "--model", "other", "--json"])
    found = json.loads(done.stdout)
    assert (done.exit_code, found["failed"]) == (1, 3)
    assert found["fields"]["desire"].keys() >= {"accuracy", "ci95", "baselines"}


def test_a_folder_that_is_no_benchmark_is_refused(tmp_path, access):
    with pytest.raises(InputError, match="is not an export of tomkit's"):
        evaluate_benchmark(tmp_path, "wise", access=access)


def test_a_model_with_no_dialogue_right_is_not_surely_below_a_rare_guess(benchmark):
    questions = [
        one.model_copy(update={"baselines": {"chance": 1 / 3}}) for one in read_questions(benchmark)
    ]
    whole = score(questions, {one.id: False for one in questions}).whole_dialogues
    assert whole.lead.value == pytest.approx(-1 / 27)
    assert whole.lead.ci95[1] >= whole.ci95[1] - 1 / 27 - 1e-9 > 0
