"""How long a whole dialogue takes to open in the panel, beside Label Studio's own controls.

It gives the CPU seconds of the browser's page, from Submit on the task before until the dialogue
can be worked on. That is nearly all of the wait on a quiet machine. Later turns are shown in the
panel too, which is its slowest case.

    python -m benchmarks.ledger_screen [--turns 60] [--messages 2000] [--server WORKSPACE]
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import sync_playwright

import annotate
from annotate.studio.server.process import read_login
from tests.annotate.studio.panel.panel_seat import PanelSeat
from tests.annotate.studio.planned import add_dialogues
from tests.annotate.studio.seat import Seat
from tests.annotate.studio.server.desks import new_name
from tests.studio_fixtures import CHROMIUM_FLAGS, free_port
from tests.study import drafts

FASTER, MOST_SECONDS = 15, 3
SHOWN = 'later_turns = "shown"\n'
OPTIONS = [f"act{number}" for number in range(12)]
TALK = f"""name = "talk"
unit = "message"
roles = ["host", "guest"]
[fields.act]
kind = "choice"
options = {json.dumps(OPTIONS)}
"""
SETTLED = "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def cpu_seconds(browser, step):
    """Return the CPU time that the browser's pages spend on a step."""
    tools = browser.new_browser_cdp_session()

    def clock():
        processes = tools.send("SystemInfo.getProcessInfo")["processInfo"]
        return sum(process["cpuTime"] for process in processes if process["type"] == "renderer")

    before = clock()
    step()
    return clock() - before


def send(workspace, *, panel, **options):
    os.environ["TOMKIT_PANEL"] = "on" if panel else "off"
    name = new_name("ana")
    return annotate.push(
        "correction", name, workspace=workspace, skip_exam=True, **options
    ).projects[0]


def open_in_controls(browser, workspace, turns):
    project = send(workspace, panel=False, round_name="controls", again=True)
    seat = Seat(browser, project.annotator, project.invitation)
    seat.open(project)

    def step():
        seat.keys("Control+Enter")
        ready = "n => document.querySelectorAll('.tk-turn').length == n && !Htx.isLoading"
        seat.page.wait_for_function(ready, arg=turns, polling=200, timeout=900_000)

    seconds = cpu_seconds(browser, step)
    seat.page.close()
    return seconds


def open_in_panel(browser, workspace, turns, keys=""):
    """Return the seconds to open the second task, and those of each key pressed in it."""
    project = send(workspace, panel=True, round_name="panel", again=True)
    seat = PanelSeat(browser, project.annotator, project.invitation)
    seat.open(project)
    seat.keys(*["Enter"] * seat.page.locator(".turn").count())

    def step():
        seat.keys("Control+Enter")
        ready = "n => document.querySelectorAll('.turn').length == n"
        seat.page.wait_for_function(ready, arg=turns, polling=200)
        seat.page.evaluate(SETTLED)

    seconds = cpu_seconds(browser, step)
    typing = cpu_seconds(browser, lambda: seat.keys(*keys))
    assert seat.page.locator(".turn.confirmed").count() == len(keys)
    seat.page.close()
    return seconds, typing / max(len(keys), 1)


def add_scheme(workspace, folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "scheme.toml").write_text(SHOWN + text, encoding="utf-8")
    annotate.add_scheme(folder, workspace=workspace)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=60)
    parser.add_argument("--messages", type=int, default=2000)
    parser.add_argument("--server", type=Path, help="a scratch workspace whose server is running")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = arguments.server or scratch / "server"
        if not arguments.server:
            annotate.start_studio(workspace=server, port=free_port())
            stack.callback(annotate.stop_studio, workspace=server)
        login = read_login(server)
        os.environ.update(LABEL_STUDIO_URL=login.url, LABEL_STUDIO_API_KEY=login.token)
        chromium = stack.enter_context(sync_playwright()).chromium
        browser = chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)

        ledgers, copy = scratch / "ledgers", scratch / "copy"
        annotate.new_scheme(copy, source="persuasion", name="copy", workspace=ledgers)
        add_scheme(ledgers, copy, (copy / "scheme.toml").read_text(encoding="utf-8"))
        roles = drafts.ROLES["persuasion"]
        add_dialogues(ledgers, "copy", [1, arguments.turns], roles=roles, draft=drafts.persuasion)
        panel, _ = open_in_panel(browser, ledgers, arguments.turns)
        controls = open_in_controls(browser, ledgers, arguments.turns)
        print(
            f"{arguments.turns} turns: {panel:.2f} s of CPU in the panel, {controls:.2f} "
            f"in Label Studio's own controls, {controls / panel:.0f} times (target {FASTER})"
        )

        talks, pairs = scratch / "talks", arguments.messages // 2
        add_scheme(talks, scratch / "talk", TALK)
        add_dialogues(
            talks, "talk", [1, pairs], roles=["host", "guest"], draft=lambda *_: {"act": "act0"}
        )
        long, key = open_in_panel(browser, talks, 2 * pairs, keys="1234567890qw" * 2)
        print(
            f"{2 * pairs:,} messages: {long:.2f} s of CPU to open (target {MOST_SECONDS}), and one "
            f"key a message, of {key:.3f} s each"
        )
    sys.exit(controls / panel < FASTER or long > MOST_SECONDS)


if __name__ == "__main__":
    main()
