"""Model-written support dialogues with labels, and a script that answers every kind of prompt."""

import json

from typer.testing import CliRunner

from annotate.importer.command import import_files
from exports.dataset import export_dataset
from guidelines.builtin import EMOTION
from infer.cli import app
from schemas.emotion_text import format_emotions
from schemas.hashing import digest
from tests.samples import mentos_rows, write_json
from tests.scripted_server import completion

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TROUBLES = {
    "train_1": "exam",
    "train_2": "job",
    "dev_1": "rent",
    "test_1": "dog",
    "test_2": "move",
}
ZEROS = dict.fromkeys(EMOTION.items, 0)


def talk(trouble):
    return [
        f"Hello, it is about my {trouble}.",
        "Hello, tell me more.",
        f"My {trouble} keeps me awake.",
        f"That sounds hard, and the {trouble} is not your fault.",
        f"I told nobody of the {trouble}.",
        f"Who might listen if you spoke of the {trouble}?",
    ]


def support_rows(troubles=TROUBLES):
    rows = [row for name, one in troubles.items() for row in mentos_rows(name, talk(one))]
    for row in rows:
        name, _, turn = row["data_idx"].rpartition("_")
        row["mental_state"] = {
            "Belief": f"The supporter believes the {troubles[name]} weighs on them (gold {turn}).",
            "Emotion": format_emotions(ZEROS | {"sadness": 2, "hope": int(turn) - 2}),
            "Intent": f"The supporter intends to ease the shame (gold {turn}).",
        }
    return rows


def exported(folder, rows):
    folder.mkdir(exist_ok=True)
    import_files([write_json(folder / "mentos.json", rows)], workspace=folder / "workspace")
    export_dataset(folder / "dataset", workspace=folder / "workspace")
    return folder / "dataset"


def prompt(body):
    return "\n".join(message["content"] for message in body["messages"])


def play(body):
    """Each answer depends on the whole prompt, so a leak into a prompt would show in it."""
    text = prompt(body)
    mark = digest(text, 6)
    if "Score each emotion" in text:
        return completion(ZEROS | {"gratitude": 2, "trust": int(mark, 16) % 4})
    if "The reply to rate" in text:
        return completion(f"It fits. \nRating: {1 if 'really hard' in text else 3}")
    if "next message to the seeker" in text:
        return completion(f"That sounds hard, and you are not alone {mark}.")
    return completion(f"{'Intends' if 'intend with' in text else 'Believes'} {mark}.")


def command(*arguments, **options):
    """Run `infer` in this process, which spares importing torch again."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)


def result_of(*arguments):
    return json.loads(command(*arguments, "--json").stdout)
