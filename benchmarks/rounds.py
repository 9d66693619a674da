"""How a pull grows with a dialogue's length, and the memory of a simulated study. No server.

python -m benchmarks.rounds [--dialogues N]
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from annotate.pretag.command import pretag
from annotate.rounds.plan import plan_round
from annotate.studio.annotations import store_tasks
from annotate.studio.screens.results import to_result
from annotate.workspace.database import open_workspace
from annotate.workspace.questions import DialogueQuestion
from annotate.workspace.rounds import projects_of
from annotate.workspace.tasks import tasks_of
from benchmarks.measuring import command, measure, write_dialogues
from qc.simulation.answers import complete
from schemas.consensus.evidence import WHOLE
from schemas.ledger import Entry, Ledger

GROWTH, MEMORY = 15, 400
"""At most: the time of ten times the turns as a multiple, and megabytes."""
_NAME = "ana@example.org"


def drafted(folder: Path, scheme: str, dialogues: int, turns: int) -> Path:
    """A workspace with made-up dialogues and their pre-tags."""
    folder.mkdir()
    table = write_dialogues(folder / "dialogues.csv", dialogues, turns)
    if scheme == "persuasion":
        text = table.read_text(encoding="utf-8").replace(",strategy", ",note", 1)
        text = text.replace(",seeker,", ",persuader,").replace(",supporter,", ",persuadee,")
        table.write_text(text, encoding="utf-8")
    pretag([table], workspace=folder / "workspace")
    return folder / "workspace"


def pull_seconds(workspace: Path) -> float:
    """The processor time to store one person's blind answers."""
    (round_,) = plan_round("correction", _NAME, workspace=workspace, skip_exam=True, blind=1).rounds
    with open_workspace(workspace) as opened:
        tasks = tasks_of(opened, projects_of(opened, round_.id)[0].id)
    scheme, exported = round_.declared, []
    for task in tasks:
        track = complete(scheme, task.label_question.asked, {})
        for beliefs in scheme.belief_fields:  # Every slot of the ledger is used.
            entries = [
                Entry(f"c{n}", f"Concern {n}.", n + 1)
                for n in range(task.question_as(DialogueQuestion).slots)
            ]
            changes = Ledger(tuple(entries)).track(track)
            track = {n: values | {beliefs.name: changes[n]} for n, values in track.items()}
        value = {"turns": track} if task.turn == WHOLE else track[task.turn]
        result = to_result(round_, task, value)
        who = {"completed_by": {"id": 1, "email": _NAME}, "updated_at": "2030-01-01T00:00:00Z"}
        annotation = {"id": task.id, "result": result, **who}
        exported.append({"data": {"key": task.key}, "annotations": [annotation]})
    start = time.process_time()
    with open_workspace(workspace) as opened:
        pulled = store_tasks(opened, exported, None, {})
    if pulled.new != len(tasks):
        sys.exit("Some answers did not count.")
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dialogues", type=int, default=1300)
    dialogues, missed = parser.parse_args().dialogues, False
    with tempfile.TemporaryDirectory() as scratch:
        for scheme in ("persuasion", "support"):
            short, long = (
                pull_seconds(drafted(Path(scratch, f"{scheme}-{turns}"), scheme, 1, turns))
                for turns in (300, 3000)
            )
            print(f"Pull of {scheme}, 300 to 3,000 turns: {short:.2f} to {long:.2f} s")
            missed |= long / short > GROWTH
        workspace = drafted(Path(scratch, "study"), "support", dialogues, 11)
        used = measure(command("qc", "simulate", "-w", workspace, "--limit", dialogues))
        print(f"qc simulate, {dialogues:,} dialogues: {used.megabytes:.0f} MB")
    sys.exit(missed or used.megabytes > MEMORY)


if __name__ == "__main__":
    main()
