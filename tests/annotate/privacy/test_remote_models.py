"""No request leaves loopback: the function that decides what is remote is told that it does."""

import threading
from datetime import UTC, datetime

import pytest

import annotate
import infer
from annotate.importer.downloads import fetch_corpus
from annotate.llm import prices, settings
from annotate.pretag.summarize_command import summarize
from annotate.privacy.gate import PersonalDetailsError
from annotate.studio.connection import connect
from tests import samples
from tests.scripted_server import Handler, ScriptedServer, completion

CALL = ["Ring me on (202) 555-0143.", "I will."]
pretag = annotate.pretag_dialogues


class Listening(Handler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_error(404)


@pytest.fixture
def other():
    with ScriptedServer(Listening) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def remote(monkeypatch):
    monkeypatch.setattr(settings, "is_remote", lambda url: True)


@pytest.fixture
def asked(tmp_path, server):
    """The options for asking the loopback server about a workspace with one telephone number."""
    rows = samples.table_rows("pool", samples.POOL) + samples.table_rows("call", CALL)
    annotate.import_files(
        [samples.write_table(tmp_path / "own.csv", rows)], workspace=tmp_path / "w"
    )
    return {"workspace": tmp_path / "w", "model": "m", "base_url": server.url}


@pytest.mark.parametrize(
    ("job", "more"),
    [(pretag, {}), (pretag, {"batch": True}), (pretag, {"ray": "local"}), (summarize, {})],
)
def test_no_request_goes_before_the_lead_has_chosen(asked, server, remote, job, more):
    before = samples.dump(asked["workspace"])
    with pytest.raises(PersonalDetailsError) as stop:
        job(**asked, **more)
    assert "telephone number (202) 555-0143, in own/call" in str(stop.value)
    assert f"annotate redact -w {asked['workspace']}" in str(stop.value)
    assert "annotate redact --keep all -w" in str(stop.value)
    assert (server.paths, samples.dump(asked["workspace"])) == ([], before)


def test_a_model_on_this_machine_is_not_stopped(asked):
    assert pretag(**asked).new == 4


def test_only_the_dialogues_to_be_sent_count_and_a_dry_run_warns(asked, remote):
    assert pretag(**asked, ids="pool").new == 3
    assert "would send nothing" in pretag(**asked, dry_run=True).warnings[0].reason


def test_replacing_opens_the_way(asked, server, remote):
    annotate.redact(yes=True, workspace=asked["workspace"])
    assert pretag(**asked).new == 4
    assert "0143" not in str(server.requests)


def test_keeping_is_remembered_and_covers_no_later_detail(asked, server, remote, tmp_path):
    keep = ("annotate", "redact", "--keep", "all", "-w", asked["workspace"])
    samples.run_command(*keep, "--dry-run")
    with pytest.raises(PersonalDetailsError):
        pretag(**asked)
    assert "Kept: 1 detail" in samples.run_command(*keep).stdout
    assert annotate.redact(yes=True, workspace=asked["workspace"]).finds == []
    assert pretag(**asked).new == 4
    assert "0143" in str(server.requests)
    later = samples.table_rows("mail", ["Write to ana@example.org.", "No."])
    with pytest.raises(PersonalDetailsError, match="1 personal detail:\n  e-mail"):
        pretag([samples.write_table(tmp_path / "later.csv", later)], **asked)


def test_the_country_is_remembered(asked, remote, tmp_path):
    rows = samples.table_rows("es", ["Es el 612 345 678.", "Vale."])
    annotate.import_files(
        [samples.write_table(tmp_path / "es.csv", rows)], workspace=asked["workspace"]
    )
    assert not pretag(**asked, ids="es/es", dry_run=True).warnings
    annotate.redact(regions=["es"], yes=lambda plan: False, workspace=asked["workspace"])
    with pytest.raises(PersonalDetailsError, match="612 345 678"):
        pretag(**asked, ids="es/es")


def test_an_example_in_the_prompt_counts(asked, remote):
    annotate.set_label("own/call", 1, {"desire": 1}, why="checked", workspace=asked["workspace"])
    with pytest.raises(PersonalDetailsError, match="own/call"):
        pretag(**asked, ids="pool", shots=1)


def test_infer_stops_and_its_run_folder_remembers_what_is_kept(tmp_path, server, remote):
    own = samples.write_table(
        tmp_path / "own.csv", samples.table_rows("call", [*CALL, "Thanks.", "Any time."], "support")
    )

    def respond(**more):
        access = infer.ModelAccess(tmp_path / "runs", base_url=server.url, **more)
        return infer.respond(own, "m", access=access)

    server.script = lambda body: completion("That sounds hard.")
    with pytest.raises(PersonalDetailsError, match=r"(?s)555-0143.*--keep-details"):
        respond()
    access = infer.ModelAccess(tmp_path / "runs", base_url=server.url)
    dry = infer.estimate_cost(lambda dry: infer.respond(own, "m", access=dry), access)
    assert "555-0143" in dry.notes[0]
    assert server.requests == []
    first = respond(keep_details=True, country="US")
    assert len(server.requests) == 1
    assert respond().cached == 1

    judging = infer.ModelAccess(tmp_path / "other", base_url=server.url)
    with pytest.raises(PersonalDetailsError):
        infer.judge_responses([first.file], infer.JudgeSettings("judge"), access=judging)


def test_infer_stops_for_a_detail_in_a_persuasion_file(tmp_path, server, remote):
    own = samples.write_table(
        tmp_path / "own.csv", samples.table_rows("call", [*CALL, "Good.", "Bye."])
    )
    access = infer.ModelAccess(tmp_path / "runs", base_url=server.url)
    with pytest.raises(PersonalDetailsError):
        infer.replay_persuasion(infer.Persuader("m", "plain"), own, goal="Ring.", access=access)
    assert server.requests == []


def test_no_client_sends_loopback_through_a_proxy(asked, server, other, monkeypatch, tmp_path):
    for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, other.url.removesuffix("/v1"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert pretag(**asked).new == 4
    with pytest.raises(annotate.InputError):
        fetch_corpus("esconv", tmp_path / "corpus", mirror=server.url)
    monkeypatch.setenv("LABEL_STUDIO_URL", server.url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "token")
    with pytest.raises(annotate.InputError), connect(tmp_path):
        pass
    assert other.paths == []


def test_a_name_at_a_second_server_is_asked_about_even_without_the_cache(asked, other):
    first = pretag(**asked, limit=1)
    (asked["workspace"] / "replies.sqlite").unlink()
    moved = asked | {"base_url": other.url}
    for job in (pretag, summarize):
        with pytest.raises(annotate.InputError, match="Is it the same model"):
            job(**moved)
    assert other.paths == []
    apart = pretag(**moved, variant="larger")
    assert (apart.run != first.run, apart.new, apart.cached) == (True, 4, 0)
    same = pretag(**moved, same_model=True)
    assert (same.run, same.new) == (first.run, 1)
    assert pretag(**moved).new == 0


@pytest.mark.parametrize("hour", [2, 12, 20])
def test_a_price_that_varies_by_the_hour_counts_at_its_dearest(monkeypatch, hour):
    import genai_prices

    def at(hour):
        return datetime(2026, 12, 1, hour, tzinfo=UTC)

    class Clock(datetime):
        @classmethod
        def now(cls, tz=None):
            return at(hour)

    monkeypatch.setattr(prices, "datetime", Clock)
    usage, name = genai_prices.Usage(output_tokens=1_000_000), "deepseek-v4-flash"
    hourly = {
        float(genai_prices.calc_price(usage, name, genai_request_timestamp=at(h)).total_price)
        for h in range(24)
    }
    assert len(hourly) > 1
    assert prices.listed_prices(name, "http://127.0.0.1/v1").output == pytest.approx(max(hourly))
