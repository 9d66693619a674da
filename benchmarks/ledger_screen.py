"""How long a whole dialogue takes to open, from Submit on the task before, in Chromium.

It gives the CPU seconds of the browser's page, which is nearly all of the wait on a quiet machine.

    python -m benchmarks.ledger_screen [--turns 4 10 30 60]
"""

import argparse
import shutil
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import sync_playwright

import annotate
from tests.annotate.studio.planned import add_dialogues
from tests.annotate.studio.seat import Seat
from tests.studio_fixtures import CHROMIUM_FLAGS, free_port


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, nargs="+", default=[4, 10, 30, 60])
    lengths = sorted(parser.parse_args().turns)
    with ExitStack() as stack:
        workspace = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "workspace"
        annotate.start_studio(workspace=workspace, port=free_port())
        stack.callback(annotate.stop_studio, workspace=workspace)
        add_dialogues(workspace, "persuasion", [3, *lengths])
        (project,) = annotate.push(
            "correction", "ana", workspace=workspace, skip_exam=True
        ).projects
        chromium = stack.enter_context(sync_playwright()).chromium
        browser = chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        seat = Seat(browser, "ana", project.invitation)
        seat.open(project)
        seat.page.set_default_timeout(900_000)
        tools = browser.new_browser_cdp_session()

        def clocks():
            processes = tools.send("SystemInfo.getProcessInfo")["processInfo"]
            cpu = sum(process["cpuTime"] for process in processes if process["type"] == "renderer")
            return time.perf_counter(), cpu

        for turns in lengths:
            before = clocks()
            seat.keys("Control+Enter")
            ready = "n => document.querySelectorAll('.tk-turn').length == n && !Htx.isLoading"
            seat.page.wait_for_function(ready, arg=turns, polling=200)
            wall, cpu = (now - then for now, then in zip(clocks(), before, strict=True))
            seat.page.wait_for_function("!Htx.isSubmitting", polling=200)
            before = clocks()
            seat.click("Task Inquiry", seat.turn(1))
            tick = clocks()[1] - before[1]
            print(f"{turns} turns: {cpu:.1f} s of CPU ({wall:.1f} s) to open, {tick:.1f} to tick")
            seat.press([])


if __name__ == "__main__":
    main()
