"""`--ray local` with two workers, which keeps Ray on loopback."""

import json
import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from annotate.pretag.command import pretag
from tests.annotate.test_pretagging_with_a_model import cost_story
from tests.samples import EXAM, POOL, command_line, lines, read_lines, table_rows, write_table

pytestmark = pytest.mark.skipif(not Path("/proc").exists(), reason="it finds workers through /proc")


def descendants(pid):
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, listing.read_text().split()):
            found += [child, *descendants(child)]
    return found


def workers_of(driver):
    return [
        p for p in descendants(driver.pid) if b"_Worker" in Path(f"/proc/{p}/cmdline").read_bytes()
    ]


def test_killing_a_worker_and_the_driver_changes_no_result(server, tmp_path):
    rows = table_rows("pool", POOL) + table_rows("exam", EXAM, "support")
    own = write_table(
        tmp_path / "own.csv", rows + [r for n in range(6) for r in table_rows(n, lines(n))]
    )
    server.script = cost_story
    local = pretag(
        [own], workspace=tmp_path / "l", model="m", base_url=server.url, out=tmp_path / "local"
    )
    server.requests.clear()

    allowed = threading.Semaphore(10)

    def script(body):
        allowed.acquire(timeout=300)
        return cost_story(body)

    def wait_until_sent(requests):
        while len(server.requests) < requests:
            assert driver.poll() is None
            time.sleep(0.05)

    server.script = script
    line = command_line(
        "annotate", "pretag", own, "-w", tmp_path / "w", "--out", tmp_path / "ray", "--json"
    )
    line += ["--model", "m", "--base-url", server.url, "--concurrency", "1", "--ray", "local"]
    with subprocess.Popen(line) as driver:
        try:
            wait_until_sent(10 + 2)
            first, _ = workers_of(driver)
            os.kill(first, signal.SIGKILL)
            allowed.release(20)
            wait_until_sent(30 + 2)
        finally:
            for pid in [driver.pid, *descendants(driver.pid)]:
                subprocess.run(["kill", "-9", str(pid)], check=False, capture_output=True)
    allowed.release(1000)
    result = json.loads(subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout)
    assert (result["run"], result["failed"]) == (local.run, 0)
    assert read_lines(tmp_path / "ray") == read_lines(tmp_path / "local")
    # What was in flight on the dead worker is paid for twice, and so is what the driver waited for.
    assert local.requests + 2 <= len(server.requests) <= local.requests + 2 + 2
