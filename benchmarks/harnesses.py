"""Whether Inspect and lm-evaluation-harness score a benchmark as tomkit does.

    uv venv inspect-env && uv pip install -p inspect-env inspect-ai openai
    uv venv lm-eval-env && uv pip install -p lm-eval-env 'lm-eval[api]'
    python -m benchmarks.harnesses BENCHMARK inspect-env lm-eval-env

All three ask a loopback model, whose reply depends on the prompt alone. It words its replies in
several ways, and some name no option. The harnesses run in another folder, on a moved copy. The
exit code is 1 unless they are right on exactly the questions on which tomkit is.
"""

import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

import infer
from schemas.hashing import draw
from tests.scripted_server import Response, ScriptedServer, completion

REPLIES = ("Answer: {}", "{}", "({})", "Hard to say.\n**ANSWER: {}**", "A guess won't do.")


def reply(body: dict) -> Response:
    prompt = body["messages"][-1]["content"]
    wording = REPLIES[int(draw("wording", prompt) * len(REPLIES))]
    response = completion(wording.format("ABC"[int(draw("letter", prompt) * 3)]))
    response.body |= {"id": "reply", "object": "chat.completion", "created": 0, "model": "m"}
    response.body["choices"][0]["index"] = 0
    response.body["usage"]["total_tokens"] = 110
    return response


def run(command: list[object], folder: Path, url: str) -> None:
    settings = {"OPENAI_API_KEY": "none", "LOOPBACK_API_KEY": "none", "LOOPBACK_BASE_URL": url}
    settings |= {"HF_HOME": str(folder / "hf"), "HF_HUB_OFFLINE": "1", "PYTHONPATH": ""}
    subprocess.run(list(map(str, command)), cwd=folder, env=os.environ | settings, check=True)


def with_inspect(environment: Path, benchmark: Path, folder: Path, url: str) -> tuple[float, set]:
    """Return Inspect's accuracy, and the ids of the questions that it scored as right."""
    task = [environment / "bin" / "inspect", "eval", benchmark / "inspect_task.py"]
    options = ["--model", "openai-api/loopback/m", "--log-format", "json", "--display", "none"]
    run([*task, *options], folder, url)
    log = json.loads(next((folder / "logs").glob("*tomkit*.json")).read_bytes())
    right = {one["id"] for one in log["samples"] if one["scores"]["letter"]["value"] == "C"}
    return log["results"]["scores"][0]["metrics"]["accuracy"]["value"], right


def with_lm_eval(environment: Path, benchmark: Path, folder: Path, url: str) -> tuple[float, set]:
    """Return lm-evaluation-harness's accuracy, and the ids that it scored as right."""
    program = [environment / "bin" / "lm_eval", "--include_path", benchmark / "lm_eval_task"]
    model = ["--model", "local-chat-completions", "--apply_chat_template"]
    model += ["--model_args", f"model=m,base_url={url}/chat/completions"]
    output = ["--log_samples", "--output_path", "out"]
    run([*program, "--tasks", "tomkit_benchmark", *model, *output], folder, url)
    # The other task needs log-likelihoods, so it is only run with the harness's random model.
    run([*program, "--tasks", "tomkit_benchmark_likelihood", "--model", "dummy"], folder, url)
    results = json.loads(next((folder / "out").rglob("results_*.json")).read_bytes())["results"]
    samples = next((folder / "out").rglob("samples_*.jsonl")).read_bytes().splitlines()
    right = {one["doc"]["id"] for one in map(json.loads, samples) if one["exact_match"]}
    return results["tomkit_benchmark"]["exact_match,letter"], right


def main() -> None:
    source, inspect_env, lm_eval_env = (Path(path).absolute() for path in sys.argv[1:])
    with TemporaryDirectory() as temporary, ScriptedServer() as server:
        server.script = reply
        threading.Thread(target=server.serve_forever, daemon=True).start()
        benchmark = shutil.copytree(source, Path(temporary) / "moved")
        folder = Path(temporary) / "elsewhere"
        access = infer.ModelAccess(folder / "runs", base_url=server.url)
        ours = infer.evaluate_benchmark(benchmark, "m", access=access)
        rows = map(json.loads, (ours.folder / "rows.jsonl").read_bytes().splitlines())
        right = {row["id"] for row in rows if row["right"]}
        found = {
            "tomkit": (ours.overall.accuracy, right),
            "Inspect": with_inspect(inspect_env, benchmark, folder, server.url),
            "lm-evaluation-harness": with_lm_eval(lm_eval_env, benchmark, folder, server.url),
        }
        server.shutdown()
    for name, (accuracy, theirs) in found.items():
        print(f"{name}: {accuracy:.6f} on {ours.questions}; {len(theirs ^ right)} scored otherwise")
    same = (ids == right and abs(x - ours.overall.accuracy) < 1e-9 for x, ids in found.values())
    sys.exit(0 if all(same) else 1)


if __name__ == "__main__":
    main()
