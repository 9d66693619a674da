import asyncio
import json
import signal
import socket
import subprocess
import threading
import time

import pytest

from annotate.importer.command import import_files
from annotate.llm import server as backend
from annotate.pretag.command import pretag
from annotate.study.show_dialogue import show_dialogue
from annotate.study.status import workspace_status
from guidelines.folder import built_in_folder
from schemas.errors import InputError
from tests import samples
from tests.samples import ASKS_DESIRE, EXAM, POOL, lines, read_lines, table_rows, write_table
from tests.scripted_server import (
    Response,
    completion,
    error,
    field_of,
    fitting,
    schema_of,
    turn_text,
)


@pytest.fixture
def run(server, tmp_path):
    """Pre-tag one dialogue of each scheme: 3 + 2 turns, three calls each."""
    rows = table_rows("pool", POOL) + table_rows("exam", EXAM, "support")
    own = write_table(tmp_path / "own.csv", rows)

    def run(files=(own,), **options):
        options = {"model": "m", "base_url": server.url, "out": tmp_path / "rows.jsonl"} | options
        return pretag(files, workspace=tmp_path / "w", **{"guidelines": ASKS_DESIRE} | options)

    return run


@pytest.fixture
def no_pauses(monkeypatch):
    monkeypatch.setattr(backend, "_seconds_to_wait", lambda state: 0)


def asking(body, field, text):
    return field_of(body) == field and text in turn_text(body).partition("\n\n")[0]


def prompt(server, field, text):
    (body,) = [body for body in server.requests if asking(body, field, text)]
    return body["messages"][1]["content"]


def cost_story(body):
    """Raise a concern at turn 1, say nothing of it at turn 2, and resolve it at turn 3."""
    if asking(body, "beliefs", POOL[1]):
        return completion({"positive": [], "new_concerns": ["Too dear."]})
    if asking(body, "beliefs", POOL[5]):
        ids = schema_of(body)["properties"]["resolved"]["items"]["enum"]
        return completion({"positive": ["Affordable."], "new_concerns": [], "resolved": ids})
    return None


def test_a_concern_is_carried_until_a_reply_resolves_it(run, server, tmp_path):
    server.script = cost_story
    result = run()
    assert (result.dialogues, result.turns, result.failed, result.requests) == (2, 5, 0, 15)
    first, second, third = read_lines(tmp_path / "rows.jsonl")[:3]
    concern = {"text": "Too dear.", "polarity": "negative", "since_turn": 1}
    assert first["beliefs"] == second["beliefs"] == [concern]
    assert third["resolved"] == ["Too dear."]
    assert third["beliefs"] == [{"text": "Affordable.", "polarity": "positive", "since_turn": 3}]
    assert "open concern: Too dear." in prompt(server, "desire", POOL[3])


def test_desire_follows_from_the_beliefs_without_a_call(run, server, tmp_path):
    server.script = cost_story
    assert run(guidelines=None).requests == 12
    assert [row["desire"] for row in read_lines(tmp_path / "rows.jsonl")[:3]] == [-1, -1, 1]
    assert "fit this schema" not in json.dumps(server.requests)


def test_desire_is_asked_once_a_user_defines_it_otherwise(run, server, tmp_path):
    own = tmp_path / "mine" / "persuasion" / "tutorial.md"
    own.parent.mkdir(parents=True)
    tutorial = built_in_folder("persuasion").files["tutorial.md"]
    own.write_text(tutorial.replace("Unwilling. A concern", "Unwilling. Only a grave concern"))
    assert run(guidelines=tmp_path / "mine").requests == 15
    assert sum("Only a grave concern" in json.dumps(body) for body in server.requests) == 3


def test_interest_that_may_still_hold_is_shown_at_the_next_turn(run, server):
    liked = completion({"positive": ["Warm water."], "new_concerns": []})
    server.script = lambda body: liked if asking(body, "beliefs", POOL[3]) else None
    run()
    assert "Positive at the last turn: Warm water." in prompt(server, "beliefs", POOL[5])


def test_requests_are_bound_to_a_schema_at_temperature_zero(run, server):
    run()
    for body in server.requests:
        assert body["temperature"] == 0
        assert body["response_format"]["json_schema"]["strict"] is True
        assert body["response_format"]["json_schema"]["schema"] == schema_of(body)
    assert len({body["messages"][0]["content"] for body in server.requests}) == 6


def test_no_call_sees_a_later_turn(run, server):
    run()
    assert POOL[3] not in prompt(server, "strategy", POOL[2])
    assert POOL[1] in prompt(server, "strategy", POOL[2])
    for field in ("beliefs", "desire"):
        assert POOL[4] not in prompt(server, field, POOL[3])
    for field in ("belief", "emotion", "intent"):
        assert EXAM[4] not in prompt(server, field, EXAM[3])


def test_support_calls_build_on_each_other(run, server, tmp_path):
    server.script = lambda b: completion({"belief": "Shame."}) if field_of(b) == "belief" else None
    run([samples.write_lines(tmp_path / "m.jsonl", samples.mentos_rows())])
    assert "Question, Others" in prompt(server, "belief", EXAM[3])
    assert "Shame." in prompt(server, "emotion", EXAM[3])
    intent = prompt(server, "intent", EXAM[3])
    assert all(part in intent for part in ("Shame.", "all zero"))
    assert "to suffer less" in json.dumps(server.requests[-1]["messages"][0])
    assert "the seeker is ashamed" not in json.dumps(server.requests)  # The file's own label.


def test_independent_calls_are_in_flight_together_up_to_the_limit(run, server):
    together, flying, most = threading.Barrier(4), [], []

    def script(body):
        flying.append(1)
        most.append(len(flying))
        if len(most) <= 4:
            together.wait(30)
        flying.pop()

    server.script = script
    assert run(concurrency=4).requests == 15
    assert max(most) == 4


def test_a_finished_job_sends_nothing_even_without_its_cache(run, server, tmp_path):
    first = run()
    for path in (tmp_path / "w").glob("replies.sqlite*"):
        path.unlink()
    again = run()
    assert (again.run, again.turns, again.new, again.requests) == (first.run, 5, 0, 0)
    assert len(server.requests) == 15


def test_twins_are_paid_for_once(run, tmp_path):
    twins = write_table(tmp_path / "twins.csv", table_rows("a", POOL) + table_rows("b", POOL))
    result = run([twins])
    assert (result.turns, result.requests, result.cached) == (6, 9, 9)


def test_limit_means_the_same_dialogues_every_time(run):
    assert [(r.dialogues, r.requests) for r in (run(limit=1), run(limit=1))] == [(1, 9), (1, 0)]


@pytest.mark.parametrize(
    "bad", ["no idea", '{"desire": 7}', '{"desire": true}', '{"mood": 1}', '{"desire": ', None]
)
def test_an_invalid_reply_is_repaired_once(run, server, bad):
    def script(body):
        return (
            completion(bad)
            if asking(body, "desire", POOL[1]) and len(body["messages"]) == 2
            else None
        )

    server.script = script
    result = run()
    assert (result.failed, result.requests) == (0, 16)


def test_an_invented_concern_id_is_not_taken(run, server):
    bad = completion({"positive": [], "new_concerns": [], "resolved": ["c9"]})
    server.script = lambda body: bad if asking(body, "beliefs", POOL[5]) else None
    result = run()
    assert (result.failures[0].cause, result.requests) == ("invalid", 15)
    assert "'c9' is not the id of an open concern" in result.failures[0].detail


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (completion("still no JSON"), "invalid"),
        (completion(None, refusal="I can't help with that."), "refusal"),
        (completion(None, finish="content_filter"), "content_filter"),
        (error(400, "The prompt was filtered", "content_filter"), "content_filter"),
        (completion('{"positive": [], "new_concerns": []}', finish="length"), "truncated"),
        (error(400, "maximum context length is 10 tokens; lower max_tokens"), "prompt_too_long"),
        (error(400, "the request exceeds the available context size"), "prompt_too_long"),
        (error(400, "No."), "rejected"),
        (error(500, "Oops"), "server_error"),
        (Response(b'{"choices": [{'), "server_error"),
        (Response({"choices": []}), "server_error"),
        (error(429, "Slow down"), "rate_limit"),
    ],
)
@pytest.mark.usefixtures("no_pauses")
def test_a_failure_holds_up_only_what_depends_on_it(run, server, tmp_path, response, cause):
    server.script = lambda body: response if asking(body, "beliefs", POOL[3]) else cost_story(body)
    result = run()
    assert (result.turns, result.failed) == (3, 2)
    assert [(f.turn, f.field, f.cause) for f in result.failures] == [
        (2, "beliefs", cause),
        (2, "desire", "waiting"),
        (3, "beliefs", "waiting"),
        (3, "desire", "waiting"),
    ]
    assert len(read_lines(tmp_path / "rows.jsonl")) == 3
    server.script = cost_story
    again = run()
    assert (again.turns, again.failed, again.failures, again.requests) == (5, 0, [], 4)


def test_a_concern_survives_a_turn_whose_other_field_failed(run, server, tmp_path):
    refusal = completion(None, refusal="No.")
    server.script = lambda body: refusal if asking(body, "strategy", POOL[0]) else cost_story(body)
    run()
    row = read_lines(tmp_path / "rows.jsonl")[0]
    assert (row["turn"], row["beliefs"][0]["text"]) == (2, "Too dear.")
    shown = show_dialogue("pool", workspace=tmp_path / "w")
    assert shown.turns[0].problems == ["no strategy (refusal): No."]


@pytest.mark.parametrize(
    ("response", "remedy"),
    [
        (error(401, "Incorrect API key provided: sk-secret-123"), "OPENAI_API_KEY"),
        (error(404, "The model `m` does not exist", "model_not_found"), "--model"),
        (error(429, "You exceeded your quota", "insufficient_quota"), "Add credit"),
        (error(429, "Limit", "project_spend_limit_exceeded"), "Add credit"),
    ],
)
def test_what_only_the_user_can_mend_stops_the_run(run, server, monkeypatch, response, remedy):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret-123")
    server.script = lambda body: response
    with pytest.raises(InputError, match=remedy) as raised:
        run(concurrency=1)
    assert len(server.requests) == 1
    assert "secret" not in str(raised.value)


@pytest.mark.usefixtures("no_pauses")
def test_a_server_that_is_down_stops_the_run(run):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="does not answer"):
            run(base_url=f"http://127.0.0.1:{unused.getsockname()[1]}/v1")


def test_a_timeout_is_not_sent_again(run, server):
    release = threading.Event()
    server.script = lambda body: (
        release.wait(30) and None if asking(body, "intent", EXAM[5]) else None
    )
    result = run(timeout=3)
    release.set()
    assert ([f.cause for f in result.failures], result.requests) == (["timeout"], 15)


def test_parameters_that_a_server_rejects_are_given_up(run, server):
    def script(body):
        for name in ("temperature", "max_tokens", "response_format"):
            if name in body:
                return error(400, f"Unsupported parameter: '{name}'")
        value = json.dumps(fitting(schema_of(body)))
        return completion(f"<think>{{}}</think>Here you are:\n```json\n{value}\n```")

    server.script = script
    result = run()
    assert (result.turns, result.failed, len(result.notes)) == (5, 0, 3)
    assert server.requests[-1]["max_completion_tokens"] == 4096


def test_a_server_that_cuts_prompts_is_noticed(run, server, tmp_path):
    long = write_table(tmp_path / "long.csv", table_rows("a", ["word " * 4000, "No."]))
    server.script = lambda b: (
        completion({"desire": 0}, prompt_tokens=2048) if field_of(b) == "desire" else None
    )
    assert "cut long prompts" in run([long]).notes[0]


def test_the_key_is_sent_and_never_stored(run, server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2-key")
    server.script = lambda b: error(400, "No, hunter2-key") if field_of(b) == "intent" else None
    assert run().failed == 2
    assert server.headers[0]["Authorization"] == "Bearer hunter2-key"
    assert not any(b"hunter2" in path.read_bytes() for path in (tmp_path / "w").iterdir())


def test_a_hosted_model_needs_a_key(run):
    with pytest.raises(InputError, match=r"OPENAI_API_KEY.*--base-url"):
        run(base_url=None)


def test_shots_come_neither_from_the_test_split_nor_from_a_twin(run, server, tmp_path):
    def accept(name, texts, split):
        file = samples.write_json(tmp_path / "l.json", [samples.tom_bpd_entry(texts, belief=name)])
        import_files([file], workspace=tmp_path / "w", split=split)

    accept("from a twin", POOL, "train")
    accept("held out", ["Swimming on Friday?", "It costs too much!"], "test")
    accept("unlike", lines("tax"), "train")
    accept("alike", ["Come dancing on Friday.", "It costs a lot."], "train")
    run(shots=1)
    assert "Its accepted label: alike" in prompt(server, "beliefs", POOL[1])
    assert not any(name in json.dumps(server.requests) for name in ("from a twin", "held out"))


def test_only_unaccepted_turns_are_labelled_and_no_accepted_label_is_shown(run, server, tmp_path):
    entry = samples.tom_bpd_entry(belief="gold belief")
    for item in entry["dialog"][4:]:
        del item["annotation"]
    import_files([samples.write_json(tmp_path / "l.json", [entry])], workspace=tmp_path / "w")
    server.script = cost_story
    result = run(())
    assert (result.turns, result.requests) == (1, 5)
    assert read_lines(tmp_path / "rows.jsonl")[0]["resolved"] == ["Too dear."]
    assert "gold belief" not in json.dumps(server.requests)


def test_changed_prompts_make_another_run(run, server, tmp_path):
    own = tmp_path / "mine" / "persuasion" / "prompts" / "desire.j2"
    own.parent.mkdir(parents=True)
    own.write_text(
        "{% set system %}Mine{% endset %}"
        "{% set user %}fit this schema: {{ reply_schema }}{% endset %}"
    )
    first, second = run(), run(guidelines=tmp_path / "mine")
    assert first.run != second.run
    assert (second.requests, server.requests[-1]["messages"][0]["content"]) == (1, "Mine")


def test_it_works_inside_a_running_event_loop(run):
    async def notebook_cell():
        return run()

    assert asyncio.run(notebook_cell()).turns == 5


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_after_a_kill_only_the_requests_in_flight_are_paid_again(server, tmp_path, stop):
    rows = [row for n in range(6) for row in table_rows(n, lines(n))]
    own, release = write_table(tmp_path / "own.csv", rows), threading.Event()
    line = ["pretag", own, "-w", tmp_path / "w", "--model", "m", "--base-url", server.url]
    line += ["--concurrency", 3, "--json", "--guidelines", ASKS_DESIRE]
    answered = threading.Semaphore(25)
    server.script = lambda body: (
        None if answered.acquire(blocking=False) else release.wait(60) and None
    )
    with subprocess.Popen(samples.command_line("annotate", *line), stderr=subprocess.PIPE) as first:
        while len(server.requests) < 28 and first.poll() is None:
            time.sleep(0.02)
        second = samples.run_command("annotate", *line)
        first.send_signal(stop)
        assert b"Traceback" not in first.communicate()[1]
    assert second.returncode == 2
    assert f"already running in process {first.pid}" in second.stderr
    release.set()
    result = json.loads(samples.run_command("annotate", *line).stdout)
    assert (result["turns"], result["failed"], len(server.requests)) == (18, 0, 54 + 3)


def test_another_token_limit_pays_for_no_finished_reply(run, tmp_path):
    run()
    (tmp_path / "w" / "workspace.sqlite").unlink()
    assert (run(max_tokens=9000).requests, run().turns) == (0, 5)


def test_status_does_not_offer_a_command_that_would_go_to_another_server(run, tmp_path):
    run(limit=1)
    assert workspace_status(workspace=tmp_path / "w").next == "annotate pretag --model m ..."


def test_a_long_dialogue_does_not_hold_up_the_others(run, server, tmp_path):
    rows = table_rows("a", lines("saga", 200), "support")
    rows += [row for n in range(5) for row in table_rows(f"b{n}", lines(f"errand {n}"), "support")]

    assert run([write_table(tmp_path / "long.csv", rows)], concurrency=4).requests == 297 + 30

    short = [at for at, body in enumerate(server.requests) if "errand" in turn_text(body)]
    assert len(short) == 30
    assert short[-1] < 99  # Before the long one has had even one call for each of its turns.
