"""Servers' habits, each replayed on loopback against the model interface."""

import asyncio
import json
import random
import time
from contextlib import suppress

import pytest

from annotate.llm import http_request
from annotate.llm import server as backend
from annotate.llm.budget import CostCapError
from annotate.llm.connect import ModelOptions, connect
from annotate.llm.dialect_memory import DialectLearner
from annotate.llm.prices import listed_prices
from annotate.llm.protocol import CallFailedError, ModelUnavailableError, Request
from annotate.pretag.model_jobs import check_model
from annotate.workspace.database import open_workspace
from tests.scripted_server import Response, completion, error, with_message

SCHEMA = {"type": "object", "properties": {"mood": {"enum": ["calm"]}}, "required": ["mood"]}
GOOD, DRAFT = '{"mood": "calm"}', '{"mood": "cross"}'
PRICES = {"price_input": 10, "price_output": 100}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(backend, "_seconds_to_wait", lambda state: 0)


def request(number, **more):
    said = (
        {"role": "system", "content": "Label it."},
        {"role": "user", "content": f"Line {number}."},
    )
    return Request(said, **{"schema": SCHEMA} | more)


def mood(model, number):
    return model.json(request(number), lambda reply: reply["mood"])


def letter(model, number):
    return model.probabilities(request(number, schema=None), ["A", "B"])


def sentence(model, number):
    return model.draw(request(number, schema=None, keep_cut=True, max_tokens=50))


@pytest.fixture
def ask(server, tmp_path):
    """Each item's answer or the cause of its failure. `ask.model` is the model afterwards."""

    def ask(numbers=(0,), call=mood, **options):
        found = {}

        async def one(number):
            try:
                found[number] = await call(ask.model, number)
            except CallFailedError as failure:
                found[number] = failure.cause

        async def work():
            given = ModelOptions("m", **{"base_url": server.url, "concurrency": 1} | options)
            async with connect(given, tmp_path / "replies.sqlite") as ask.model:
                await ask.model.work_through(numbers, one)

        asyncio.run(work())
        return [found[number] for number in numbers]

    return ask


def about(body, *numbers):
    return any(f"Line {number}." in body["messages"][-1]["content"] for number in numbers)


def first_token(chances, **message):
    reply = with_message(completion(max(chances, key=chances.get), "length"), **message)
    listed = [{"token": token, "logprob": logprob} for token, logprob in chances.items()]
    reply.body["choices"][0]["logprobs"] = {"content": [{"top_logprobs": listed}]}
    return reply


@pytest.mark.parametrize("seed", range(8))
def test_the_bill_of_a_server_that_misbehaves_never_passes_the_cap(ask, server, seed):
    dice, bill, cap = random.Random(seed), [], 1.5

    def script(body):
        fate = dice.random()
        if fate < 0.1:
            return dice.choice([error(429, "Slow"), Response(error(429, "Busy", 429).body)])
        read = sum(len(message["content"]) for message in body["messages"])
        written = dice.choice([body["max_tokens"], dice.randint(5, body["max_tokens"])])
        bill.append((read * 10 + written * 100) / 1e6)
        reply = dice.choice([completion(GOOD)] * 4 + [completion("Hm."), completion("{", "error")])
        usage = {"prompt_tokens": read, "completion_tokens": written}
        hidden = usage | {"completion_tokens": 5, "total_tokens": read + written}
        reply.body["usage"] = dice.choice([usage, hidden, None, dict.fromkeys(usage, 0)])
        if fate < 0.15:
            time.sleep(0.4)
        return dice.choice(
            [reply] * 8
            + [Response(reply.body, cut=True), Response(b"<html>"), error(504, "Gateway")]
            + [error(400, "Bad JSON", "json_validate_failed"), Response(error(0, "No", 502).body)]
            + [with_message(completion(None, prompt_tokens=0), reasoning=GOOD)]
        )

    server.script = script
    options = {"max_tokens": 300, "timeout": 0.3, "concurrency": dice.choice([2, 8, 32])}
    with pytest.raises(CostCapError):
        ask(range(500), max_cost=cap, **options, **PRICES)
    assert cap / 2 < sum(bill) <= ask.model.budget.committed + 1e-9 <= cap + 1e-9


@pytest.mark.parametrize("extra", [{}, {"max_tokens": 2000}])
def test_the_cap_holds_where_more_is_written_than_the_limit(ask, server, extra):
    server.script = lambda body: Response(
        completion(GOOD).body | {"usage": {"prompt_tokens": 9, "total_tokens": 2009}}
    )
    with pytest.raises(CostCapError):
        ask(range(50), max_cost=1, max_tokens=100, concurrency=32, extra_body=extra, **PRICES)
    assert 0.5 < ask.model.spending.cost == pytest.approx(len(server.requests) * 0.20009)
    assert ask.model.spending.cost <= 1


def test_a_cap_is_refused_where_no_token_limit_is_taken(ask, server):
    server.script = lambda body: error(400, "Unknown: max_tokens, max_completion_tokens")
    with pytest.raises(ModelUnavailableError, match="--max-cost cannot hold"):
        ask(max_cost=1, **PRICES)


def test_a_reply_cut_in_transit_is_in_the_reported_cost(ask, server):
    replies = [completion(GOOD), Response(completion(GOOD).body, cut=True)]
    server.script = lambda body: replies.pop()
    assert ask(**PRICES) == ["calm"]
    assert ask.model.spending.cost > 4096 * 100 / 1e6
    assert "never arrived whole" in ask.model.backend.notes[0]


@pytest.mark.parametrize(
    "reply",
    [
        completion(f"<thought>{DRAFT}? No.</thought>{GOOD}"),
        completion(f"{DRAFT}? No.</think>\n```json\n{GOOD}\n```"),
        with_message(completion(GOOD), reasoning_content=f"{DRAFT}? No."),
        with_message(completion(GOOD, "end_turn"), reasoning=f"{DRAFT}? No."),
        with_message(
            completion(None),
            content=[
                {"type": "thinking", "thinking": [{"type": "text", "text": f"{DRAFT}? No."}]},
                {"type": "text", "text": GOOD},
            ],
        ),
    ],
)
def test_reasoning_comes_beside_the_answer_also_from_the_cache(ask, server, reply):
    def both(model, number):
        return model.json_with_reasoning(request(number), lambda reply: reply["mood"])

    server.script = lambda body: reply
    assert ask(call=both) == ask(call=both) == [("calm", f"{DRAFT}? No.")]
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion(f"Maybe {DRAFT}. No: {GOOD}"), "invalid"),
        (completion(f"<think>Maybe {DRAFT}"), "invalid"),
        (with_message(completion(None), reasoning=DRAFT), "invalid"),
        (completion(GOOD, "content_filter: PROHIBITED_CONTENT"), "content_filter"),
        (completion(GOOD, "something_new"), "unfinished"),
        (completion("It was", None), "unfinished"),
        (completion(GOOD, "error"), "server_error"),
        (completion("x" * 300_000), "too_large"),
        (Response(b" " * (http_request.MAX_RESPONSE + 1)), "too_large"),
        (Response(completion(GOOD).body, drip=0.05), "timeout"),
        (error(403, "It requires moderation: your input was flagged"), "content_filter"),
        (error(403, "Blocked by a firewall"), "forbidden"),
        (error(400, "The input token count (9) exceeds the maximum"), "prompt_too_long"),
        (error(400, "[{'msg': 'bad', 'input': 'my credit balance is too low'}]"), "rejected"),
    ],
)
def test_one_bad_item_fails_alone_and_changes_nothing(ask, server, tmp_path, reply, cause):
    server.script = lambda b: reply if "Line 0." in b["messages"][1]["content"] else None
    assert ask(range(2), timeout=2) == [cause, "calm"]
    assert server.requests[-1]["messages"] == list(request(1).messages)
    assert (tmp_path / "replies.sqlite").stat().st_size < 100_000
    server.script = lambda body: None
    assert ask() == ["calm"]


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (error(400, "Your credit balance is too low to access the API."), "Add credit"),
        (Response([error(400, "API key not valid.").body], 400), "OPENAI_API_KEY"),
        (error(403, "Not in your region"), "region"),
        (error(400, "No."), "fails every request"),
    ],
)
def test_what_fails_every_request_stops_the_run(ask, server, reply, remedy):
    server.script = lambda body: reply
    with pytest.raises(ModelUnavailableError, match=remedy):
        ask(range(50))


def test_a_long_row_of_rejected_items_stops_no_other(ask, server):
    server.script = lambda body: error(400, "No.") if about(body, *range(45)) else None
    assert ask(range(46)) == ["rejected"] * 45 + ["calm"]


def test_a_429_inside_a_200_is_waited_out_and_a_long_wait_announced(
    ask, server, caplog, monkeypatch
):
    monkeypatch.setattr(backend, "LONG_WAIT", 0)
    busy = Response(error(429, "Busy", 429).body)
    server.script = lambda body: busy if len(server.requests) <= 7 else None
    assert ask() == ["calm"]
    assert "Waiting 0 s for 127.0.0.1" in caplog.text


def no_system(body):
    return (
        error(400, "System role not supported") if len(body["messages"]) > 1 else completion(GOOD)
    )


def small_context(body):
    said = "The maximum context length is 2000 tokens. You asked for more (9 in the messages)."
    return error(400, said) if body["max_tokens"] > 1995 else None


def vague_context(body):
    said = "The maximum context length is 9000 tokens, and there are at least 4905 input tokens."
    return error(400, said) if body["max_tokens"] > 600 else None


def short_replies(body):
    said = "max_tokens is too large: 4096. This model supports at most 2048 completion tokens."
    return error(400, said) if body["max_tokens"] > 2048 else None


def ignores_schema(body):
    return None if "fit this schema" in body["messages"][1]["content"] else completion("Calm.")


def reasoning_only(body):
    return with_message(completion(None), reasoning=DRAFT) if "response_format" in body else None


@pytest.mark.parametrize(
    "habit", [no_system, small_context, short_replies, ignores_schema, reasoning_only]
)
def test_a_habit_is_learnt_from_three_requests_and_kept_for_the_next_command(ask, server, habit):
    server.script = habit
    assert ask(range(5)) == ["calm"] * 5
    assert (len(server.requests), len(ask.model.backend.notes)) == (5 + 3, 1)
    assert (ask([9]), len(server.requests), len(ask.model.backend.notes)) == (["calm"], 9, 1)


def test_a_change_that_brought_no_answer_is_not_learnt(ask, server):
    only_reasoning = with_message(completion(None), reasoning=DRAFT)
    server.script = lambda body: None if about(body, 5) else only_reasoning
    assert ask(range(6)) == ["invalid"] * 5 + ["calm"]
    assert ("response_format" in server.requests[-1], ask.model.backend.notes) == (True, [])


def test_the_limit_is_halved_where_the_prompt_has_only_a_lower_bound(ask, server):
    server.script = vague_context
    assert (ask(), server.requests[-1]["max_tokens"]) == (["calm"], 512)


@pytest.mark.parametrize(
    "once",
    [
        error(400, "The JSON does not match the schema.", "json_validate_failed"),
        error(400, "response_format is not supported by the provider that was picked"),
        completion("Calm."),
    ],
)
def test_one_bad_reply_does_not_cost_the_others_their_schema(ask, server, once):
    server.script = lambda body: once if len(server.requests) == 1 else None
    assert ask(range(3)) == ["calm"] * 3
    assert server.requests[-1]["response_format"]["type"] == "json_schema"
    assert (server.requests[-1]["messages"], ask.model.backend.notes) == (
        [*request(2).messages],
        [],
    )


@pytest.mark.parametrize(
    "thinking",
    [
        first_token({"Okay": -0.01, "A": -12}),
        first_token({"<|channel|>": -0.1, "A": -3}),
        first_token({"A": -0.1}, content="", reasoning="A"),
    ],
)
def test_options_are_read_only_once_thinking_is_off(ask, server, thinking):
    answer = first_token({"B": -0.1})
    server.script = lambda body: answer if body.get("reasoning_effort") == "none" else thinking
    assert ask(call=letter)[0].probabilities == {"A": 0, "B": 1}


def test_almost_no_coverage_is_a_failure(ask, server):
    server.script = lambda body: first_token({"Okay": -0.01, "A": -12})
    assert ask(call=letter) == ["no_option"]


def test_a_model_that_refuses_one_token_still_gives_logprobs(ask, server):
    refusal = error(400, "Could not finish: max_tokens or model output limit was reached.")
    server.script = lambda body: refusal if body["max_tokens"] < 4 else first_token({"B": -0.1})
    assert ask(call=letter)[0].source == "logprobs"


def test_a_403_for_logprobs_means_sampling_and_a_filtered_reply_does_not(ask, server):
    def script(body):
        if about(body, 0):
            return completion("", "content_filter: OTHER")
        if about(body, 1):
            refusal = error(403, "You are not allowed to request logprobs from this model")
            return refusal if "logprobs" in body else completion("B")
        return first_token({"B": -0.1})

    server.script = script
    filtered, sampled, read = ask(range(3), letter)
    assert (filtered, sampled.source, read.source) == ("content_filter", "sampling", "logprobs")


def test_reasoning_cut_at_the_limit_is_no_sentence(ask, server):
    cut, whole = completion("So the user wants", "length"), completion("Hm.</think>Hello.")
    server.script = lambda body: cut if about(body, 3) else whole
    assert ask(range(4), sentence) == ["Hello."] * 3 + ["truncated"]
    server.script = lambda body: cut
    roomy = request(9, schema=None, keep_cut=True)
    assert ask(call=lambda model, _: model.draw(roomy), extra_body={"seed": 1}) == ["truncated"]


@pytest.mark.parametrize(
    ("with_room", "expected"),
    [
        (completion("Grass, so.</think>Green."), "truncated"),
        (completion("Grass, so, but wait", "length"), "truncated"),
        (completion("Green."), "It was a long"),
    ],
)
def test_one_more_request_shows_whether_cut_replies_are_reasoning(ask, server, with_room, expected):
    cut = completion("It was a long", "length")
    server.script = lambda body: cut if body["max_tokens"] == 50 else with_room
    assert ask(range(6), sentence, concurrency=3) == [expected] * 6
    assert len(server.requests) == 6 + 1


def test_a_query_in_the_base_url_stays_a_query(ask, server):
    assert ask(base_url=f"{server.url}/deployments/d?api-version=1") == ["calm"]
    assert server.paths == ["/v1/deployments/d/chat/completions?api-version=1"]


def test_what_is_known_of_a_host_holds_from_the_first_request():
    def dialect(host):
        return DialectLearner(ModelOptions("m", f"https://{host}/v1"), None).dialect

    assert dialect("eu.api.openai.com").body(request(0))["store"] is False
    assert "store" not in dialect("api.openai.com.example.org").body(request(0))
    assert '"mood"' in dialect("api.anthropic.com").fitted(request(0)).messages[1]["content"]


def test_a_check_sends_one_request_and_replaces_what_was_known(server, tmp_path):
    def check():
        return check_model("m", base_url=server.url, workspace=tmp_path / "w")

    first = check()
    assert (first.usable, first.requests, first.stored) == (True, 1, False)
    assert first.features["schema"].supported
    assert not (tmp_path / "w").exists()
    with open_workspace(tmp_path / "w", create=True):
        server.script = no_system
    lacking = [name for name, feature in check().features.items() if not feature.supported]
    assert lacking == ["schema", "system_message", "reasoning"]
    server.script = lambda body: None
    assert check().features == first.features
    server.script = lambda body: completion("<think>Well", "length")
    assert "--max-tokens" in check().problem


def test_llama_cpp_enforces_a_schema_that_the_prompt_does_not_show(llama_server, tmp_path):
    found = check_model("smol", base_url=llama_server, workspace=tmp_path, max_tokens=64)
    assert (found.requests, found.features["schema"].supported) == (1, True)


def test_no_response_ends_in_another_error():
    dice = random.Random(0)
    keys = "choices message content error code usage text type thinking finish_reason metadata"
    keys = f"{keys} prompt_tokens prompt_tokens_details cost logprobs raw".split()

    def junk(depth):
        if not depth or dice.random() < 0.2:
            return dice.choice([None, 7, -1e308, float("nan"), "stop", "text", "\ud83d", True, []])
        inner = {key: junk(depth - 1) for key in dice.sample(keys, 5)}
        return dice.choice([inner, inner, [inner]])

    for _ in range(1500):
        choice = {"message": dice.choice([junk(2), {"content": junk(2)}]), "finish_reason": "stop"}
        body = dice.choice([junk(3), {"choices": [choice], "usage": junk(2)}, {"error": junk(2)}])
        response = http_request.Response(dice.choice([200, 200, 400]), body)
        found, _ = backend.read(response)
        with suppress(CallFailedError):
            asked = request(0, options=dice.choice([(), ("A",)]))
            outcome = backend.reply_or_retry(found, response, asked, backend.Dialect(), "")
            assert json.dumps(vars(outcome), ensure_ascii=False, allow_nan=False).encode()


def gemini_429(limit, period="Minute", advice="", details=()):
    said = f"* Quota exceeded for metric: example/requests, limit: {limit}, model: m\n{advice}"
    quota = {"violations": [{"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel"}]}
    return Response([{"error": {"code": 429, "message": said, "details": [quota, *details]}}], 429)


@pytest.mark.parametrize(
    "refusal",
    [
        gemini_429(10, advice="Please retry in 0.25s."),
        gemini_429(10, details=[{"retryDelay": "0.25s"}]),
    ],
)
def test_gemini_names_its_wait_in_the_body(ask, server, monkeypatch, refusal):
    waits, answers = [], [completion(GOOD), refusal]

    def note_wait(state):
        waits.append(state.outcome.exception().wait)
        return 0

    monkeypatch.setattr(backend, "_seconds_to_wait", note_wait)
    server.script = lambda body: answers.pop()
    assert (ask(), waits) == (["calm"], [0.25])


@pytest.mark.parametrize(
    ("refusal", "remedy"),
    [(gemini_429(0, "Day"), "Turn on billing"), (gemini_429(20, "Day"), "Wait until tomorrow")],
)
def test_a_quota_that_no_short_wait_mends_stops_the_run_at_once(ask, server, refusal, remedy):
    server.script = lambda body: refusal
    with pytest.raises(ModelUnavailableError, match=remedy):
        ask()
    assert len(server.requests) == 1


def test_a_model_at_ollama_does_not_get_its_makers_price_but_one_at_a_gateway_does():
    ollama, other = "http://127.0.0.1:11434/v1", "http://127.0.0.1:4000/v1"
    assert listed_prices("deepseek-r1", ollama) is None
    assert listed_prices("deepseek-r1:8b", other) is None
    assert listed_prices("deepseek-r1", other).output > 0
