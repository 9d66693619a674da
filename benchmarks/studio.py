"""Push and pull 10,000 tasks, against the bare SDK doing the same on the same real server.

The bare SDK is handed finished tasks and only parses what comes back. tomkit also plans the
round, stores it, renders the tasks, checks every answer and makes the labels. Every task is
annotated between the push and the pull, which is not timed.

    python benchmarks/studio.py [--tasks N] [--server WORKSPACE]
"""

import argparse
import csv
import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from label_studio_sdk import LabelStudio

from annotate.pretagging import pretag
from annotate.studio.planning.rounds import plan_round
from annotate.studio.pulling.pull import pull
from annotate.studio.pushing import push
from annotate.studio.screens.layout import MODEL_VERSION, payload
from annotate.studio.server.client import BATCH
from annotate.studio.server.process import Login, read_login, start_studio, stop_studio
from annotate.workspace.database import open_workspace
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.rounds import projects_of
from annotate.workspace.tasks import tasks_of

TARGET = 1.3
TURNS = 4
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
        tasks = tasks_of(opened, projects_of(opened, round_.id)[0].id)
        return round_.screen, [payload(round_, t, get_dialogue(opened, t.dialogue)) for t in tasks]


def measure(login: Login, scratch: Path, count: int) -> dict[str, float]:
    seconds: dict[str, float] = {}

    @contextmanager
    def timed(step: str) -> Iterator[None]:
        start, own = time.perf_counter(), time.process_time()
        yield
        seconds[step] = time.perf_counter() - start
        print(f"{step}: {seconds[step]:.1f} s ({time.process_time() - own:.1f} s in this process)")

    os.environ.update(LABEL_STUDIO_URL=login.url, LABEL_STUDIO_API_KEY=login.token)
    workspace = scratch / "workspace"
    write_dialogues(scratch / "dialogues.csv", count // TURNS)
    pretag([scratch / "dialogues.csv"], workspace=workspace)
    screen, tasks = finished_tasks(shutil.copytree(workspace, scratch / "copy"), login.email)
    sdk: Any = LabelStudio(  # type: ignore[no-untyped-call]
        base_url=login.url, api_key=login.token, timeout=3600, max_retries=0
    )

    with timed("sdk push"):
        bare = sdk.projects.create(title="bare", label_config=screen, model_version=MODEL_VERSION)
        for start in range(0, len(tasks), BATCH):
            sdk.projects.import_tasks(bare.id, request=tasks[start : start + BATCH])
    expected = len(tasks)
    del tasks  # Or the garbage collector would walk them in the other side's time.
    with timed("tomkit push"):
        pushed = push("correction", login.email, workspace=workspace, skip_exam=True)
    for project in (bare.id, pushed.projects[0].id):
        everything = {"all": True, "excluded": []}
        sdk.actions.create(
            id="predictions_to_annotations", project=project, selected_items=everything
        )
    with timed("tomkit pull"):
        pulled = pull(workspace=workspace)
    with timed("sdk pull"):
        snapshot = sdk.projects.exports.create(bare.id)
        parts = sdk.projects.exports.download(bare.id, snapshot.id, export_type="JSON")
        exported = json.loads(b"".join(parts))
    counts = {pushed.created, pulled.new, sum(len(task["annotations"]) for task in exported)}
    if counts != {expected}:
        sys.exit(f"Expected {expected} tasks and answers on each side, and found {counts}.")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--server", type=Path, help="a scratch workspace whose server is running")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = arguments.server or scratch / "server"
        if not arguments.server:
            stack.callback(stop_studio, workspace=server)
            start_studio(workspace=server, say=print)
        login = read_login(server) or sys.exit(f"{server} has no server.")
        seconds = measure(login, scratch, arguments.tasks)
    ours, bare = (seconds[f"{who} push"] + seconds[f"{who} pull"] for who in ("tomkit", "sdk"))
    print(
        f"{arguments.tasks:,} tasks take {ours / bare:.2f} times the SDK's time (target {TARGET})"
    )
    sys.exit(ours / bare > TARGET)


if __name__ == "__main__":
    main()
