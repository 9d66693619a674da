"""`--batch` through the real SDK, against a loopback stand-in for the Batch API."""

import json
import random
import sqlite3
import threading
from contextlib import closing

import pytest

from annotate.backups.commands import backup
from annotate.llm import batch, batch_files
from annotate.llm.protocol import ModelUnavailableError
from annotate.pretag.command import pretag
from annotate.pretag.summarize_command import summarize
from annotate.workspace.cached_replies import batches_out, erase_replies
from annotate.workspace.database import open_workspace
from schemas.errors import InputError
from tests.annotate.test_pretagging_with_a_model import asking, cost_story
from tests.samples import ASKS_DESIRE, EXAM, POOL, read_lines, table_rows, write_table
from tests.scripted_server import Handler, Response, ScriptedServer, completion, error


class BatchHandler(Handler):
    def do_POST(self):
        if self.path.endswith("/chat/completions"):
            return super().do_POST()
        api, data = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.endswith("/files"):
            name = api.keep([line for line in data.splitlines() if line[:1] == b"{"])
            api.statuses[name] = list(api.file_statuses)
            return self.respond(api.file_object(name))
        if api.statuses[json.loads(data)["input_file_id"]] != ["processed"]:
            return self.respond(error(400, "The file is not in a completed import state."))
        made = {"id": f"batch-{len(api.batches)}", "status": "in_progress"} | json.loads(data)
        api.batches.append(made)
        return self.respond(api.lose_answers.pop() if api.lose_answers else Response(made))

    def do_DELETE(self):
        self.server.gone.add(self.path.rpartition("/")[2])
        self.respond(Response({"deleted": True}))

    def do_GET(self):
        api, parts = self.server, self.path.split("?")[0].split("/")
        if parts[-1] == "batches":
            return self.respond(Response({"data": api.batches[::-1], "has_more": False}))
        if parts[-2] == "files":
            api.statuses[parts[-1]] = api.statuses[parts[-1]][1:] or api.statuses[parts[-1]]
            return self.respond(api.file_object(parts[-1]))
        if parts[-1] == "content" and parts[-2] in api.gone:
            return self.respond(error(404, "No such File object"))
        if parts[-1] == "content":
            return self.respond(Response(b"\n".join(api.files[parts[-2]])))
        found = api.batches[int(parts[-1].split("-")[1])]
        if api.offline:
            return self.respond(error(503, "Offline"))
        self.respond(Response(found))
        return found["status"] == "in_progress" and api.work_on(found)


class BatchServer(ScriptedServer):
    def __init__(self):
        super().__init__(BatchHandler)
        self.files, self.batches, self.lose_answers = {}, [], []
        self.offline, self.expires = False, lambda body: False
        self.gone, self.most_tokens, self.names_limit = set(), None, True
        self.file_statuses, self.statuses = ["processed"], {}

    def file_object(self, name):
        return Response({"id": name, "status": self.statuses[name][0], "status_details": "Line 3"})

    def keep(self, lines):
        self.files[name := f"file-{len(self.files)}"] = lines
        return name

    def work_on(self, found):
        good, bad, status = [], [], "completed"
        tokens = len(b"".join(self.files[found["input_file_id"]])) / 4
        if self.most_tokens and tokens > self.most_tokens:
            said = f"Limit: {self.most_tokens:,} enqueued tokens." if self.names_limit else "Full."
            problem = {"code": "token_limit_exceeded", "message": said}
            found.update(status="failed", errors={"data": [problem]})
            return
        for item in map(json.loads, self.files[found["input_file_id"]]):
            result = {"custom_id": item["custom_id"], "response": None}
            if self.expires(item["body"]):
                status, result["error"] = "expired", {"code": "batch_expired"}
            else:
                answer = self.answer(item["body"])
                result["response"] = {"status_code": answer.status, "body": answer.body}
            worked = result["response"] and result["response"]["status_code"] == 200
            (good if worked else bad).append(json.dumps(result).encode())
        random.Random(0).shuffle(good)
        found.update(output_file_id=self.keep(good), error_file_id=self.keep(bad), status=status)

    @property
    def waves(self):
        return [len(self.files[made["input_file_id"]]) for made in self.batches]


@pytest.fixture
def api(monkeypatch):
    monkeypatch.setattr(batch_files, "FIRST_POLL", 0.01)
    with BatchServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        server.script = cost_story
        yield server
        server.shutdown()


@pytest.fixture
def run(api, tmp_path):
    own = write_table(
        tmp_path / "own.csv", table_rows("pool", POOL) + table_rows("exam", EXAM, "support")
    )
    shared = {"workspace": tmp_path / "w", "model": "m", "base_url": api.url, "batch": True}
    return lambda **options: pretag([own], guidelines=ASKS_DESIRE, **shared | options)


def test_one_wave_for_each_step_gives_the_labels_of_a_direct_run(run, api, tmp_path):
    result = run(out=tmp_path / "batch", price_input=2, price_output=2)
    assert (result.turns, result.requests, api.waves) == (5, 1 + 15, [6, 4, 4, 1])
    assert result.spending.cost == pytest.approx((2 + 15) * 110 / 1e6)  # The check: full price.
    run(workspace=tmp_path / "direct", batch=False, out=tmp_path / "rows")
    assert read_lines(tmp_path / "batch") == read_lines(tmp_path / "rows")
    api.script = lambda body: None
    assert summarize(workspace=tmp_path / "w", model="m", base_url=api.url, batch=True).turns == 3
    assert api.waves[4:] == [3]


def test_waves_are_split_at_both_limits(run, api, monkeypatch):
    monkeypatch.setattr(batch, "MAX_REQUESTS", 3)
    monkeypatch.setattr(batch, "MAX_BYTES", 20_000)
    assert (run().turns, max(api.waves), sum(api.waves)) == (5, 3, 15)
    sent = [api.files[made["input_file_id"]] for made in api.batches]
    assert all(len(b"\n".join(lines)) < 20_000 for lines in sent)


def test_a_batch_whose_answer_was_lost_is_not_submitted_again(run, api):
    api.lose_answers = [error(504, "Gateway timeout")]
    assert (run().turns, api.waves) == (5, [6, 4, 4, 1])


def test_a_later_command_collects_the_wave_that_an_earlier_one_left(run, api):
    api.offline = True
    with pytest.raises(InputError, match="same command again"):
        run()
    with pytest.raises(InputError, match="--batch to collect it"):
        run(batch=False)
    api.offline = False
    assert (run().turns, api.waves) == (5, [6, 4, 4, 1])


def test_expired_requests_go_into_the_next_wave_a_bounded_number_of_times(run, api):
    once = []

    def expires(body):
        late = asking(body, "beliefs", POOL[1]) and not once and not once.append(1)
        return late or asking(body, "intent", EXAM[5])

    api.expires = expires
    result = run()
    assert [(f.turn, f.field, f.cause) for f in result.failures] == [(3, "intent", "expired")]
    assert (result.turns, len(api.requests)) == (4, 1 + 14)


def test_failures_repairs_and_rejected_parameters_work_as_in_a_direct_run(run, api):
    def script(body):
        if "temperature" in body:
            return error(400, "Unsupported value: 'temperature'")
        if asking(body, "strategy", POOL[0]):
            return error(400, "Filtered", "content_filter")
        if asking(body, "emotion", EXAM[3]):
            return completion("{", finish="length")
        return (
            completion("Hm.")
            if asking(body, "desire", POOL[1]) and len(body["messages"]) == 2
            else None
        )

    api.script = script
    result = run()
    assert [f.cause for f in result.failures] == ["content_filter", "truncated", "waiting"]
    assert (result.turns, len(api.requests)) == (3, 2 + 14 + 1)


def test_the_cap_counts_a_whole_wave(run, api):
    result = run(max_cost=0.5, price_input=0, price_output=100)  # At worst $0.2048 a request.
    assert (result.turns, max(api.waves)) == (5, 2)
    assert run(model="other", max_cost=0.1, price_input=0, price_output=100).pending == 5


def test_a_spent_quota_in_a_wave_loses_no_reply_and_blocks_no_rerun(run, api):
    spent = error(429, "You exceeded your current quota", "insufficient_quota")
    api.script = lambda body: spent if asking(body, "strategy", POOL[0]) else cost_story(body)
    with pytest.raises(InputError, match="quota"):
        run()
    api.script = cost_story
    assert (run().turns, sum(api.waves)) == (5, 15 + 1)


def test_a_backup_can_collect_a_wave_that_is_out(run, api, tmp_path):
    api.offline = True
    with pytest.raises(InputError):
        run()
    backup(tmp_path / "copy", workspace=tmp_path / "w")
    api.offline = False
    assert (run(workspace=tmp_path / "copy").turns, api.waves) == (5, [6, 4, 4, 1])


def leave_a_wave_out(run, api):
    api.offline = True
    with pytest.raises(InputError):
        run()
    api.offline = False


def test_what_the_check_learnt_spares_every_wave_of_every_command(run, api):
    def script(body):
        old = next((name for name in ("temperature", "max_tokens") if name in body), None)
        return error(400, f"Unsupported parameter: '{old}'") if old else cost_story(body)

    api.script = script
    leave_a_wave_out(run, api)
    assert (run().turns, api.waves, len(api.requests)) == (5, [6, 4, 4, 1], 3 + 15)


@pytest.mark.parametrize("named", [True, False])
def test_waves_shrink_to_the_token_limit_of_the_account(run, api, named):
    api.most_tokens, api.names_limit = 4000, named
    assert (run().turns, len(api.requests)) == (5, 1 + 15)
    failed = sum(made["status"] == "failed" for made in api.batches)
    assert failed == 1 if named else 1 <= failed <= 3


def test_a_queue_with_no_room_stops_the_run_and_blocks_no_other(run, api):
    api.most_tokens = 10
    with pytest.raises(InputError, match="no room"):
        run()
    assert run(batch=False).turns == 5


def test_no_file_stays_with_the_provider_or_here(run, api, tmp_path):
    run()
    assert api.gone == set(api.files)
    assert not list((tmp_path / "w" / "batches").glob("*/*"))


def test_results_that_have_gone_are_asked_for_again(run, api):
    leave_a_wave_out(run, api)
    api.work_on(api.batches[0])
    api.gone.add(api.batches[0]["output_file_id"])
    result = run()
    assert (result.turns, api.waves) == (5, [6, 6, 4, 4, 1])
    assert "no longer has" in result.notes[0]


def test_a_record_of_the_first_release_is_collected(run, api, tmp_path):
    leave_a_wave_out(run, api)
    (record,) = (tmp_path / "w" / "batches").glob("*/*.json")
    dialect = {"temperature": True, "token_limit": "max_tokens", "response_format": "json_schema"}
    dialect |= {"top_logprobs": 20, "stop_thinking": False}
    dialect |= {"openai_extras": False, "explicit_cache": False}
    record.write_text(json.dumps({"dialect": dialect, "file_id": "file-0", "batch_id": "batch-0"}))
    record.with_suffix(".jsonl").write_bytes(b"\n".join(api.files["file-0"]))
    assert (run().turns, api.waves) == (5, [6, 4, 4, 1])


def test_a_wave_that_is_out_brings_back_nothing_about_an_erased_dialogue(run, api, tmp_path):
    leave_a_wave_out(run, api)
    with open_workspace(tmp_path / "w") as workspace:
        erase_replies(workspace, ["own/pool"])
        assert batches_out(workspace) == ["file-0"]
    exam = write_table(tmp_path / "own.csv", table_rows("exam", EXAM, "support"))
    result = pretag([exam], workspace=tmp_path / "w", model="m", base_url=api.url, batch=True)
    with closing(sqlite3.connect(tmp_path / "w" / "replies.sqlite")) as cache:
        stored = cache.execute("SELECT count(*) FROM replies").fetchone()[0]
    assert (result.turns, stored, api.waves, api.gone) == (2, 6, [6, 2, 2], set(api.files))


def test_a_batch_starts_only_once_its_file_is_ready(run, api):
    api.file_statuses = ["pending", "pending", "running", "processed"]  # As at Azure.
    assert (run().turns, api.waves) == (5, [6, 4, 4, 1])


@pytest.mark.parametrize(
    ("status", "said"), [("error", "rejected the file: Line 3"), ("pending", "never finished")]
)
def test_a_file_that_never_gets_ready_stops_the_run(run, api, monkeypatch, status, said):
    monkeypatch.setattr(batch_files, "_FILE_POLLS", 3)
    api.file_statuses = ["pending", status]
    with pytest.raises(ModelUnavailableError, match=said):
        run()
    assert (api.batches, api.gone) == ([], {"file-0"})
