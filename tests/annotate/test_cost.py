import json
import threading
import time

import pytest

from annotate.llm.dialect import Dialect
from annotate.llm.protocol import Request
from annotate.llm.settings import ModelOptions
from annotate.pretag import model_jobs
from annotate.pretag.command import pretag
from annotate.pretag.summarize_command import summarize
from annotate.study.status import workspace_status
from schemas.errors import InputError
from tests.samples import ASKS_DESIRE, dump, lines, run_command, table_rows, write_table
from tests.scripted_server import Response, completion, error, fitting, schema_of

PRICES = {"price_input": 10, "price_output": 100, "price_cached": 1}
EACH = (60 * 10 + 40 * 1 + 10 * 100) / 1e6
"""What the scripted server's usage costs."""


@pytest.fixture
def run(server, tmp_path):
    """Pre-tag 10 dialogues of 3 turns: 90 requests."""
    own = write_table(tmp_path / "own.csv", [r for n in range(10) for r in table_rows(n, lines(n))])
    shared = {"workspace": tmp_path / "w", "model": "m", "base_url": server.url}
    return lambda **options: pretag([own], guidelines=ASKS_DESIRE, **shared | options)


def test_a_dry_run_sends_and_stores_nothing_and_counts_what_is_left(run, server, tmp_path):
    run(limit=2)
    before, sent = dump(tmp_path / "w"), len(server.requests)
    estimate = run(dry_run=True, **PRICES).estimate
    assert (dump(tmp_path / "w"), len(server.requests)) == (before, sent)
    assert estimate.requests == run().requests == 72
    assert estimate.sample_prompt in [body["messages"] for body in server.requests[sent:]]
    real = sum(len(m["content"]) for body in server.requests[sent:] for m in body["messages"]) / 4
    assert estimate.input_tokens == pytest.approx(real, rel=0.08)
    assert estimate.cost == pytest.approx(
        (estimate.input_tokens * 10 + estimate.output_tokens * 100) / 1e6
    )
    assert run(dry_run=True).estimate.requests == 0


def test_after_a_pilot_a_dry_run_takes_the_length_of_its_replies(run):
    guessed = run(dry_run=True).estimate
    run(limit=2)
    measured = run(dry_run=True).estimate
    assert measured.output_tokens == 72 * 10 != guessed.output_tokens * 72 / 90


def test_what_one_scheme_may_have_been_billed_counts_against_the_next(server, tmp_path):
    def uncounted(body):
        bill.append(body["max_tokens"] * PRICES["price_output"] / 1e6)
        return Response(completion(fitting(schema_of(body))).body | {"usage": None})

    bill, server.script = [], uncounted
    rows = table_rows("a", lines(0)) + table_rows("b", lines(1), "support")
    options = {"workspace": tmp_path / "w", "model": "m", "base_url": server.url, **PRICES}
    result = pretag([write_table(tmp_path / "two.csv", rows)], max_cost=4, **options)
    assert "--max-cost 4:" in result.stopped
    assert 3 < sum(bill) <= 4


def test_a_large_dry_run_scales_a_sample(run, monkeypatch):
    monkeypatch.setattr(model_jobs, "ESTIMATED_FROM", 3)
    estimate = run(dry_run=True, rpm=30).estimate
    assert (estimate.requests, estimate.seconds) == (90, 180)


def test_the_command_names_the_host_and_an_unknown_price(examples, server, tmp_path):
    url = server.url.replace("//", "//ana:hunter2@")
    line = ["pretag", examples / "support.csv", "--model", "m", "--base-url", url, "--dry-run"]
    done = run_command("annotate", *line, cwd=tmp_path)
    assert f"would go to 127.0.0.1:{server.server_port}." in done.stdout
    assert all(words in done.stdout for words in ("Requests: 66", "an unknown cost", "--- system"))
    assert (done.returncode, "hunter2" in done.stdout, server.requests) == (0, False, [])


def test_prices_come_from_the_list_or_are_unknown(run, server):
    listed = ModelOptions("gpt-4o-mini").prices()
    assert (listed.input, listed.output, listed.cached_input) == pytest.approx((0.15, 0.6, 0.075))
    assert ModelOptions("gpt-4o-mini", batch=True).prices().output == pytest.approx(0.3)
    assert "may charge otherwise" in ModelOptions("gpt-4o-mini", server.url).prices().source
    with pytest.raises(InputError, match="price of m is unknown"):
        run(max_cost=1)
    assert run().spending.cost is None


def test_the_cap_holds_when_every_request_in_flight_costs_its_worst(run, server):
    def dearest(body):
        reply = completion(fitting(schema_of(body)), cached_tokens=0)
        read = sum(len(message["content"]) for message in body["messages"])
        reply.body["usage"] |= {"prompt_tokens": read, "completion_tokens": body["max_tokens"]}
        return reply

    server.script = dearest
    first = run(max_cost=5, concurrency=64, **PRICES)
    assert 4.5 < first.spending.cost <= 5
    assert first.spending.replies == len(server.requests)
    assert (first.failed, first.pending + first.turns, "--max-cost" in first.stopped) == (
        0,
        30,
        True,
    )
    rest = run(**PRICES)
    assert (rest.turns, rest.stopped, len(server.requests)) == (30, None, 90)


def test_a_stop_at_the_cap_exits_1(examples, server, tmp_path):
    line = ["pretag", examples / "support.csv", "--model", "gpt-4o-mini", "--base-url", server.url]
    done = run_command("annotate", *line, "--max-cost", 0, "--json", cwd=tmp_path)
    assert (done.returncode, json.loads(done.stdout)["pending"], server.requests) == (1, 22, [])


def test_status_shows_what_each_run_spent_also_without_the_cache(run, server, tmp_path):
    name = run(limit=4, **PRICES).run
    run(**PRICES)
    options = {"workspace": tmp_path / "w", "model": "m", "base_url": server.url} | PRICES
    assert summarize(dry_run=True, **options).estimate.requests == 30
    summariser = summarize(limit=1, **options).summariser
    for path in (tmp_path / "w").glob("replies.sqlite*"):
        path.unlink()
    spending = workspace_status(workspace=tmp_path / "w").spending
    assert {key: spent.cost for key, spent in spending.items()} == pytest.approx(
        {name: 90 * EACH, summariser: 3 * EACH}
    )
    assert (
        "(40% cached by the provider)"
        in run_command("annotate", "status", "-w", tmp_path / "w").stdout
    )


def test_openai_is_told_what_to_cache_and_not_to_store():
    request = Request(
        ({"role": "system", "content": "Fixed."}, {"role": "user", "content": "Own."})
    )
    older, newer = (Dialect.of(name).body(request) for name in ("gpt-4o-mini", "gpt-5.6"))
    assert (older["store"], older["messages"]) == (False, list(request.messages))
    assert newer["messages"][0]["content"][0]["prompt_cache_breakpoint"] == {"mode": "explicit"}
    assert list(Dialect().body(request)) == ["messages", "temperature", "max_tokens"]


def test_rpm_spaces_the_requests(run):
    start = time.monotonic()
    assert run(limit=1, rpm=600).requests == 9
    assert time.monotonic() - start >= 8 * 0.1


def test_tpm_holds_requests_back_once_its_burst_is_used(run):
    tokens = run(limit=2, dry_run=True).estimate.input_tokens
    start = time.monotonic()
    # The burst is 60% of the prompts, and refills in 6 s: the rest waits 4 s, less any misestimate.
    run(limit=2, tpm=11 * round(0.6 * tokens))
    assert time.monotonic() - start >= 3


def test_retry_after_holds_up_every_request(run, server):
    times = []

    def script(body):
        times.append(time.monotonic())
        return error(429, "Slow down", retry_after="1.5") if len(times) == 1 else None

    server.script = script
    assert run(limit=1, concurrency=1).failed == 0
    assert times[1] - times[0] >= 1.5


def test_concurrency_backs_off_under_429s_and_recovers(run, server):
    lock, flying, seen = threading.Lock(), [], []

    def script(body):
        with lock:
            if len(seen) < 20 and len(flying) >= 2:
                return error(429, "Two at a time", retry_after="0.05")
            flying.append(1)
            seen.append(len(flying))
        time.sleep(0.1)
        with lock:
            flying.pop()
        return None

    server.script = script
    result = run(concurrency=16)
    assert (result.failed, result.turns) == (0, 30)
    assert result.requests - 90 < 45  # Sixteen that never back off are refused hundreds of times.
    assert max(seen) >= 4
