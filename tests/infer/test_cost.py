import asyncio
import json

import pytest

from annotate.llm.protocol import Request
from infer import (
    JudgeSettings,
    ModelAccess,
    Persuader,
    chat_support,
    estimate_cost,
    evaluate_persuasion,
    evaluate_support,
    replay_persuasion,
    respond,
    train_reasoner,
)
from schemas.errors import InputError, StoppedError
from schemas.hashing import digest
from tests.infer.persuasion import scripted
from tests.infer.support import parts
from tests.scripted_server import completion

pytest.importorskip("sentence_transformers")


def written(folder):
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return [path for path in files if path.parts[0] not in ("replies.sqlite", "vectors")]


def well_formed(body):
    """Reasoning that ends in an answer, and no two texts alike, as a dry run assumes."""
    prompt = scripted.prompt_of(body)
    if body.get("logprobs") or "Reference:" in prompt:
        return scripted.model(body)
    if '"The answer is"' in prompt:
        return completion("They weigh it up. The answer is A.")
    label = "Message" if "next message" in prompt else "Belief"
    return completion(f"{label}: a thought {digest([prompt, body['model']])}")


@pytest.mark.parametrize("job", ["ttbys", "cot", "replay", "support"])
def test_a_dry_run_foresees_the_requests_and_sends_and_writes_nothing(
    job, exported, dataset, server, tmp_path
):
    server.script = parts.play if job == "support" else well_formed
    test, base, judge = exported / "dataset", exported / "base", JudgeSettings("j", samples=2)

    def command(access):
        if job == "replay":
            return replay_persuasion(Persuader("m", "cot"), test, access=access)
        if job == "support":
            return evaluate_support(
                dataset, ["m"], reasoners=["r"], judge=judge, metrics=["bleu4"], access=access
            )
        return evaluate_persuasion(test, base, model="m", methods=job, judge="j", access=access)

    access = ModelAccess(tmp_path / "runs", server.url, price_input=1, price_output=2)
    foreseen = estimate_cost(command, access)
    assert (server.requests, written(tmp_path / "runs")) == ([], [])

    command(access)
    sent = [body["model"] for body in server.requests]
    assert {e.model: e.requests for e in foreseen.estimates} == {m: sent.count(m) for m in sent}
    tokens = sum(e.input_tokens + 2 * e.output_tokens for e in foreseen.estimates)
    assert foreseen.cost == pytest.approx(tokens / 1e6)
    assert estimate_cost(command, access).requests == 0


def test_one_cap_holds_over_all_models_and_the_run_goes_on_later(dataset, server, tmp_path):
    server.script = parts.play
    line = ["respond", dataset, "--model", "m", "--reasoner", "r", "--base-url", server.url]
    line += ["--run-dir", tmp_path, "--max-tokens", 100, "--price-input", 0, "--price-output", 1e4]
    # A reply costs $0.10, and could cost $1. The reasoner takes 12 requests, the generator 4.
    with pytest.raises(StoppedError, match=r"--max-cost 2.35"):
        parts.command(*line, "--max-cost", 2.35)
    assert [body["model"] for body in server.requests] == ["r"] * 12 + ["m"] * 2

    result = parts.result_of(*line, "--max-cost", 2.35)
    assert (result["turns"], result["failed"], len(server.requests)) == (4, 0, 16)
    assert result["spending"]["cost"] == pytest.approx(0.2)


def test_a_judge_of_unknown_price_is_refused_before_anything_is_paid(dataset, server, tmp_path):
    access = ModelAccess(tmp_path, server.url, max_cost=5)
    with pytest.raises(InputError, match="price of unlisted is unknown"):
        evaluate_support(dataset, ["gpt-4o"], judge=JudgeSettings("unlisted"), access=access)
    assert not server.requests


def test_a_free_generator_does_not_make_a_hosted_judge_free(dataset, server, tmp_path):
    judge = JudgeSettings("gpt-4o", server.url, samples=1)
    found = estimate_cost(
        lambda access: evaluate_support(
            dataset, ["m"], judge=judge, metrics=["bleu4"], access=access
        ),
        ModelAccess(tmp_path, server.url, price_input=0, price_output=0),
    )
    assert [(e.model, e.cost > 0) for e in found.estimates] == [("m", False), ("gpt-4o", True)]


def test_the_command_names_the_host_and_calls_an_unknown_price_unknown(dataset, server, tmp_path):
    line = ["respond", dataset, "--model", "m", "--base-url", server.url, "--run-dir", tmp_path]
    printed = parts.command(*line, "--dry-run").stdout
    assert f"would go to 127.0.0.1:{server.server_port}" in printed
    assert "an unknown cost" in printed
    found = json.loads(parts.command(*line, "--dry-run", "--json").stdout)
    assert (found["requests"], found["cost"], written(tmp_path)) == (4, None, [])


def test_a_dry_run_of_training_counts_the_teacher_and_trains_nothing(dataset, server, tmp_path):
    def command(access):
        train_reasoner(dataset, f"hf:{parts.SMOL}", knowledge="sibyl", teacher="t", access=access)

    found = estimate_cost(command, ModelAccess(tmp_path, server.url))
    assert (found.requests, written(tmp_path)) == (6 * 4, [])


def test_a_chat_has_no_dry_run_but_has_a_cap(dataset, server, tmp_path):
    with pytest.raises(InputError, match="--max-cost"):
        estimate_cost(lambda access: chat_support(["Hello."], "m", access=access))
    capped = ModelAccess(tmp_path, server.url, max_cost=0)
    with pytest.raises(StoppedError):
        chat_support(["Hello."], "gpt-4o", access=capped)
    with pytest.raises(StoppedError):
        respond(dataset, "gpt-4o", access=capped)
    assert not server.requests


def test_a_judges_key_goes_only_to_the_judges_server(server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-the-model")
    monkeypatch.setenv("JUDGE_API_KEY", "for-the-judge")
    server.script, access = lambda body: completion("Yes."), ModelAccess(tmp_path, server.url)

    async def ask(name, base_url):
        async with access.open(name, base_url) as model:
            await model.draw(Request(({"role": "user", "content": "Well?"},)))

    asyncio.run(ask("model", None))
    asyncio.run(ask("judge", server.url))
    sent = [headers["Authorization"] for headers in server.headers]
    assert sent == ["Bearer for-the-model", "Bearer for-the-judge"]
