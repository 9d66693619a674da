"""Made-up transcripts of two systems, and judgements of them, with no server."""

import json

from guidelines.builtin import get_scheme
from tests.annotate.studio.planned import exported, store_export, tasks

OURS, THEIRS = "alpha-agent", "omega-agent"
DIMENSIONS = ["identification", "empathy", "persuasion", "fluency", "consistency"]
WORDING = {OURS: "Come along", THEIRS: "Do join"}


def chat(system, name, turns, *, scheme="persuasion", said="Line", **columns):
    """A dialogue's rows. Chats with the same `said` have the same histories."""
    roles = get_scheme(scheme).roles
    rows = []
    for turn in range(1, turns + 1):
        length = 2 * turn - 2 + (scheme == "support")
        history = [{"speaker": roles[n % 2], "text": f"{said} {n}."} for n in range(length)]
        response = f"{WORDING.get(system, 'Well')}, turn {turn}."
        row = {"system": system, "dialogue_id": name, "turn": turn, "history": history}
        rows.append(row | {"response": response} | columns)
    return rows


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def replayed(folder, lengths, scenarios=("",), **columns):
    """A file for each system, with dialogues of those lengths."""
    return [
        write(
            folder / f"{system}.jsonl",
            [
                row
                for n, length in enumerate(lengths)
                for scenario in [scenarios[n % len(scenarios)]]
                for row in chat(system, f"d{n}", length, scenario=scenario, **columns)
            ],
        )
        for system in (OURS, THEIRS)
    ]


def judge(folder, email, prefer, name="comparison"):
    """Answer every task from its screen. `prefer(task, key)` is a system, or `a`, `tie` or `b`."""

    def verdict(task, key):
        wanted = prefer(task, key)
        if wanted not in WORDING:
            return wanted
        return "a" if task.question.sides[0].response.startswith(WORDING[wanted]) else "b"

    entries = []
    for round_, task in tasks(folder, email, name):
        keys = [dimension.key for dimension in round_.settings.dimensions]
        entries.append(exported(email, (round_, task), {key: verdict(task, key) for key in keys}))
    return store_export(entries, workspace=folder)
