"""What `annotate status` costs in a large study, beside an earlier release in the same run.

    python -m benchmarks.status_cost FOLDER [EARLIER] [DIALOGUES]

The study has 5,000 made-up support dialogues of 11 turns, with pre-tags, two annotators' tables
and accepted labels. EARLIER is a checkout of another release. That release builds the study, and
this one upgrades a copy. FOLDER keeps both, so that a second run only measures.
"""

import csv
import os
import random
import shutil
import sys
from pathlib import Path

from benchmarks.measuring import command, measure, write_dialogues

TURNS, REPEATS, TARGET_SECONDS = 11, 3, 1.5
HERE = Path(__file__).parent.parent


def write_labels(path, count, slips):
    """Write a label for every turn. The share `slips` of them depart from the usual one."""
    chance = random.Random(path.name)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["dialogue_id", "turn", "belief", "emotion", "intent"])
        for number in range(count):
            for turn in range(2, TURNS + 1):
                score = 1 + (number + turn + (chance.random() < slips)) % 3
                belief = f"The seeker believes that matter {number} is at stage {turn}."
                writer.writerow([f"talk/{number}", turn, belief, f"sadness {score}", "To listen."])
    return path


def run(release, workspace, *arguments):
    line = command(*arguments, "--workspace", workspace)
    return measure(line, env=os.environ | {"PYTHONPATH": str(release)}, cwd=workspace.parent)


def build(release, workspace, count):
    folder = workspace.parent
    talk = write_dialogues(folder / "talk.csv", count, TURNS)
    run(release, workspace, "annotate", "import", talk, "--scheme", "support", "--corpus", "talk")
    drafts = write_labels(folder / "drafts.csv", count, slips=0.3)
    as_pretags = ["--author", "drafts", "--origin", "model", "--labels", "pretag"]
    run(release, workspace, "annotate", "import", drafts, *as_pretags)
    for name in ("ana", "ben"):
        table = write_labels(folder / f"{name}.csv", count, slips=0.03)
        run(release, workspace, "annotate", "import", table, "--author", name)
    print(f"qc accept: {run(release, workspace, 'qc', 'accept').cpu_seconds:.1f} CPU s")


def status_seconds(release, workspace):
    return min(run(release, workspace, "annotate", "status").cpu_seconds for _ in range(REPEATS))


def main(folder, earlier=None, count=5000):
    folder = Path(folder).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    built, upgraded = folder / "built", folder / "upgraded"
    if not built.exists():
        build(Path(earlier).resolve() if earlier else HERE, built, int(count))
    if not upgraded.exists():
        shutil.copytree(built, upgraded)
        print(f"first opening: {run(HERE, upgraded, 'annotate', 'status').cpu_seconds:.1f} CPU s")
    seconds = status_seconds(HERE, upgraded)
    print(f"annotate status: {seconds:.2f} CPU s, for a target of {TARGET_SECONDS}")
    if earlier:
        before = status_seconds(Path(earlier).resolve(), built)
        print(f"the earlier release: {before:.2f} CPU s, or {before / seconds:.1f} times as long")


if __name__ == "__main__":
    main(*sys.argv[1:])
