"""Push and pull 10,000 turns, against the bare SDK doing the same on the same real server.

The bare SDK is handed finished tasks and only parses what comes back. tomkit also plans the
round, stores it, renders the tasks, checks every answer and makes the labels. Every task is
annotated between the push and the pull, which is not timed.

    python -m benchmarks.studio [--turns N] [--runs N] [--server WORKSPACE]
"""

import argparse
import csv
import gc
import json
import os
import shutil
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import httpx
import psutil
from label_studio_sdk import LabelStudio

from annotate.pretag.command import pretag
from annotate.rounds.plan import plan_round
from annotate.studio.client import BATCH
from annotate.studio.pull import pull
from annotate.studio.push import payloads, push, with_screen
from annotate.studio.screens.layout import MODEL_VERSION
from annotate.studio.server.people import renew_link
from annotate.studio.server.process import Login, read_login, start_studio, stop_studio
from annotate.workspace.database import open_workspace
from annotate.workspace.rounds import change_settings, projects_of
from annotate.workspace.tasks import tasks_of

Spent = Counter[tuple[str, str]]
"""Seconds by side and clock."""
TARGET = 1.3
TURNS = 4
ANNOTATOR = "ana@example.org"
EXAMPLES = Path(__file__).parent.parent / "examples" / "persuasion.csv"


def write_dialogues(path: Path, count: int) -> None:
    """The examples' exchanges, dealt out again as numbered dialogues."""
    with EXAMPLES.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    lines = {r: [x["text"] for x in rows if x["speaker"] == r] for r in ("persuader", "persuadee")}
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["dialogue_id", "speaker", "text"])
        for turn in range(count * TURNS):
            for role, texts in lines.items():
                table.writerow([turn // TURNS, role, f"{texts[turn % len(texts)]} ({turn})"])


def finished_tasks(workspace: Path, email: str) -> tuple[str, list[dict[str, Any]]]:
    (round_,) = plan_round("correction", email, workspace=workspace, skip_exam=True).rounds
    with open_workspace(workspace) as opened:
        round_ = change_settings(opened, round_, panel=True)
        (project,) = projects_of(opened, round_.id)
        tasks = payloads(opened, round_, project, tasks_of(opened, project.id))
        return with_screen(opened, round_).screen, list(tasks)


def measure(login: Login, server: Path, scratch: Path, count: int, order: Sequence[str]) -> Spent:
    """What each side's push and pull take together. The sides take turns in that order."""
    spent: Spent = Counter()
    processes = psutil.Process(), psutil.Process(login.pid)

    def timed(side: str, step: Callable[[], Any]) -> Any:
        def clocks() -> tuple[float, float]:
            return time.perf_counter(), sum(sum(p.cpu_times()[:2]) for p in processes)

        before, result = clocks(), step()
        wall, cpu = (now - then for now, then in zip(clocks(), before, strict=True))
        spent.update({(side, "time"): wall, (side, "CPU"): cpu})
        print(f"{step.__name__}: {wall:.1f} s, {cpu:.1f} s of CPU with the server's", flush=True)
        return result

    scratch.mkdir()
    os.environ.update(LABEL_STUDIO_URL=login.url, LABEL_STUDIO_API_KEY=login.token)
    workspace = scratch / "workspace"
    write_dialogues(scratch / "dialogues.csv", count // TURNS)
    pretag([scratch / "dialogues.csv"], workspace=workspace)
    screen, tasks = finished_tasks(shutil.copytree(workspace, scratch / "copy"), ANNOTATOR)
    sdk: Any = LabelStudio(  # type: ignore[no-untyped-call]
        base_url=login.url, api_key=login.token, timeout=3600, max_retries=0
    )

    expected = len(tasks)
    gc.freeze()  # Or the garbage collector would walk the finished tasks in either side's time.

    def sdk_push() -> int:
        bare = sdk.projects.create(title="bare", label_config=screen, model_version=MODEL_VERSION)
        for start in range(0, len(tasks), BATCH):
            sdk.projects.import_tasks(bare.id, request=tasks[start : start + BATCH])
        return int(bare.id)

    def tomkit_push() -> int:
        return push("correction", ANNOTATOR, workspace=workspace, skip_exam=True).projects[0].id

    def sdk_pull() -> int:
        snapshot = sdk.projects.exports.create(projects["sdk"])
        parts = sdk.projects.exports.download(projects["sdk"], snapshot.id, export_type="JSON")
        return sum(len(task["annotations"]) for task in json.loads(b"".join(parts)))

    def tomkit_pull() -> int:
        return pull(workspace=workspace).new

    projects = {side: timed(side, {"sdk": sdk_push, "tomkit": tomkit_push}[side]) for side in order}
    for project in projects.values():
        everything = {"all": True, "excluded": []}
        sdk.actions.create(
            id="predictions_to_annotations", project=project, selected_items=everything
        )
    # The action above answers as the lead, and only the annotator's own answers count.
    httpx.get(renew_link(ANNOTATOR, workspace=workspace).url, trust_env=False, timeout=60)
    with closing(sqlite3.connect(server / "studio" / "label_studio.sqlite3")) as db, db:
        db.execute(
            "UPDATE task_completion SET updated_by_id = NULL, completed_by_id = "
            "(SELECT id FROM htx_user WHERE email = ?) WHERE project_id = ?",
            [ANNOTATOR, projects["tomkit"]],
        )
    counts = {timed(side, {"sdk": sdk_pull, "tomkit": tomkit_pull}[side]) for side in order[::-1]}
    if counts != {expected}:
        sys.exit(f"Expected {expected} tasks and answers on each side, and found {counts}.")
    return spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", "--tasks", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=2, help="each swaps which side is first")
    parser.add_argument("--server", type=Path, help="a scratch workspace whose server is running")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = arguments.server or scratch / "server"
        if not arguments.server:
            stack.callback(stop_studio, workspace=server)
            start_studio(workspace=server, say=print)
        login = read_login(server) or sys.exit(f"{server} has no server.")
        spent: Spent = Counter()
        for run in range(arguments.runs):
            order = ("sdk", "tomkit")[:: -1 if run % 2 else 1]
            spent.update(measure(login, server, scratch / str(run), arguments.turns, order))
    wall, cpu = (spent["tomkit", clock] / spent["sdk", clock] for clock in ("time", "CPU"))
    print(f"{cpu:.2f} times the SDK's CPU (target {TARGET}), and {wall:.2f} times its time")
    sys.exit(cpu > TARGET)


if __name__ == "__main__":
    main()
