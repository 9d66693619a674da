"""Time and memory at size: python -m benchmarks.scale [PART...] [--dialogues N]

import    100,000 dialogues, 379 MB of CSV
long      the exports of one dialogue of 3,000 turns, and of 10,000 messages
pull      blind answers to one dialogue of 300 turns, and of 3,000 (medians of three)
study     a simulated study of a whole corpus of ESConv's size, from import to dataset
growth    that study at a tenth of the size and at the whole, with pre-tags from a server
requests  benchmarks.throughput

The dialogues are made up. CPU time is compared, since other work on the machine disturbs it least.
Each part has a process of its own, because a child's peak memory starts at its parent's.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.measuring import command, measure, write_dialogues

SMALL, LARGE = 400, 1024
"""Megabytes."""
GROWTH = 12
"""How many times the CPU time ten times the work may take."""


def within(name, used, limit):
    met = used.megabytes < limit
    print(
        f"{name:44} {used.cpu_seconds:6.1f} s {used.megabytes:5.0f} MB, "
        f"{'under' if met else 'MISSED:'} {limit:,}",
        flush=True,
    )
    return met


def grows(name, small, large):
    met = large <= GROWTH * small
    times = f"{large / small:.1f} times{'' if met else ', MISSED'}"
    print(f"{name:44} {small:6.2f} s {large:6.2f} s ({times})", flush=True)
    return met


def importing(folder, count):
    own = write_dialogues(folder / "own.csv", count := count or 100_000)
    used = measure(command("annotate", "import", own, "-w", folder / "w"))
    yield within(f"import {count:,} dialogues, {own.stat().st_size / 1e6:.0f} MB", used, SMALL)


def one_dialogue(path, turns, scheme):
    """With a label for every turn."""
    roles, columns, cells = {
        "persuasion": (
            ("persuader", "persuadee"),
            ("strategy", "beliefs", "desire"),
            [("Task Inquiry", "", ""), ("", "concern: It costs too much.", 0)],
        ),
        "support": (
            ("seeker", "supporter"),
            ("belief", "emotion", "intent"),
            [("", "", ""), ("They are tired.", "sadness 2", "To listen.")],
        ),
    }[scheme]
    with write_dialogues(path, 1, turns).open(encoding="utf-8", newline="") as file:
        texts = [row["text"][:95] for row in csv.DictReader(file)]  # The limit on characters.
    rows = [(1, roles[at % 2], text, *cells[at % 2]) for at, text in enumerate(texts)]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("dialogue_id", "speaker", "text", *columns), *rows])
    return path


def long(folder, _):
    for turns, limit in ((3_000, SMALL), (5_000, LARGE)):
        w = "-w", folder / str(turns)
        own = one_dialogue(folder / "own.csv", turns, "support")
        measure(
            command("annotate", "import", own, "--split", "train", *w), stderr=subprocess.DEVNULL
        )
        for kind, end in (("dataset", ""), ("review", ".xlsx"), ("chat", "")):
            history = ("--history", "20") if kind == "dataset" else ()
            line = command("exports", kind, folder / f"{kind}{turns}{end}", *history, *w)
            used = measure(line, refusable=limit == LARGE, stderr=subprocess.DEVNULL)
            yield within(
                f"exports {kind}, {turns:,} turns{', refused' * used.refused}", used, limit
            )


def pull(folder, _):
    for scheme in ("persuasion", "support"):
        seconds = [
            median(pull_seconds(folder / f"{scheme}{n}-{run}", n, scheme) for run in range(3))
            for n in (300, 3_000)
        ]
        yield grows(f"pull 300 and 3,000 blind {scheme} turns", *seconds)


def pull_seconds(folder, turns, scheme):
    from annotate import import_files, show_dialogue
    from annotate.rounds.plan import plan_round
    from annotate.studio.annotations import store_tasks
    from annotate.studio.screens.results import to_result
    from annotate.workspace.database import open_workspace
    from annotate.workspace.rounds import projects_of
    from annotate.workspace.tasks import tasks_of
    from schemas.consensus.evidence import WHOLE

    own, email = one_dialogue(folder.with_suffix(".csv"), turns, scheme), "a@example.org"
    (name,) = import_files(own, workspace=folder, labels="pretag").ids
    (round_,) = plan_round("correction", email, workspace=folder, skip_exam=True, blind=1).rounds
    track = {turn.turn: turn.values for turn in show_dialogue(name, workspace=folder).turns}
    with open_workspace(folder) as opened:
        tasks = tasks_of(opened, projects_of(opened, round_.id)[0].id)
    given = {"completed_by": {"id": 1, "email": email}, "updated_at": "2026-01-01T00:00:00Z"}
    export = []
    for task in tasks:
        value = {"turns": track, "flags": {}} if task.turn == WHOLE else track[task.turn]
        answer = given | {"id": task.id, "result": to_result(round_, task, value)}
        export.append({"data": {"key": task.key}, "annotations": [answer]})
    export, start = json.loads(json.dumps(export)), time.process_time()
    with open_workspace(folder) as opened:
        pulled = store_tasks(opened, export, None, {})
    if pulled.new != len(tasks):
        sys.exit(f"Of {len(tasks)} answers, {pulled.new} were stored.")
    return time.process_time() - start


def steps(folder, count):
    own, w = write_dialogues(folder / f"{count}.csv", count), ("-w", folder / str(count))
    for line in (
        ("annotate", "import", own),
        ("annotate", "pretag"),
        ("qc", "simulate", "--limit", count),
        ("qc", "report"),
        ("qc", "report", "--html", folder / f"{count}.html"),
        ("qc", "accept"),
        ("exports", "dataset", folder / f"d{count}", "--include-pretags"),
    ):
        name = " ".join(line[: 3 if "--html" in line else 2])
        yield name, measure(command(*line, *w), stderr=subprocess.DEVNULL)


def study(folder, count):
    for name, used in steps(folder, count := count or 1_300):
        yield within(f"{name}, {count:,} dialogues", used, SMALL)


def growth(folder, count):
    from benchmarks.throughput import Server

    count, found = count or 1_300, []
    model = "--model", "m", "--base-url", Server().url, "--concurrency", 256, "--accepted"
    for size in (count // 10, count):
        found.append(dict(steps(folder, size)))
        line = command("annotate", "pretag", *model, "--limit", size, "-w", folder / str(size))
        found[-1]["annotate pretag by a model"] = measure(line)
    for name, small in found[0].items():
        sizes = f"{name}, {count // 10:,} and {count:,}"
        yield grows(sizes, small.cpu_seconds, found[1][name].cpu_seconds)


def requests(*_):
    yield not subprocess.run(
        [sys.executable, "-m", "benchmarks.throughput"], check=False
    ).returncode


PARTS = {"import": importing} | {
    part.__name__: part for part in (long, pull, study, growth, requests)
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--dialogues", type=int, default=0, help="for import, study and growth")
    asked = parser.parse_args()
    if unknown := set(asked.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    if len(asked.parts) == 1:
        with tempfile.TemporaryDirectory() as folder:
            met = list(PARTS[asked.parts[0]](Path(folder), asked.dialogues))
    else:
        line = [sys.executable, "-m", "benchmarks.scale", f"--dialogues={asked.dialogues}"]
        met = [not subprocess.run([*line, p], check=False).returncode for p in asked.parts or PARTS]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
