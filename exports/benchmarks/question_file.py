"""A benchmark's questions.jsonl: its rows, and how a reply to one is read.

`infer` imports this module, so it knows nothing of the workspace.
"""

import re
from pathlib import Path
from string import ascii_uppercase

from pydantic import BaseModel, ValidationError

from exports.folder import checked_file, read_manifest
from schemas.errors import InputError

KIND = "benchmark"
QUESTIONS = "questions.jsonl"
BASELINES = {
    "chance": "Chance",
    "commonest": "Commonest",
    "turn_number": "Turn",
    "previous_answer": "Previous",
    "longest": "Longest",
    "classifier": "Classifier",
}
"""The title of each baseline, by its key."""
ANSWER_PATTERN = (
    r"(?:(?i:answer)(?: is)?[\s:*`\x22'(\[]*(?i:option )?"
    r"|\A[\s*`\x22'(\[]*(?=[A-H](?:[^\w ]|\s*\Z| [-(])))([A-H])\b"
)
"""The letter that a reply chooses: one after "answer", or one that stands alone at the start.

The last match counts. Both harnesses' tasks get this pattern, so they score a reply as we do.
"""


class Question(BaseModel):
    """One row of questions.jsonl."""

    id: str
    dialogue_id: str
    turn: int
    """The last turn that the question shows."""
    field: str
    """The field that is asked about, followed by `:next` or `:open` for those kinds."""
    background: str
    history: list[dict[str, str]]
    """Each message's speaker and text, up to and including the turn."""
    question: str
    choices: list[str]
    answer: int
    """The index of the right choice."""
    changed: bool | None
    """Whether the right option differs from the label before it, or None if that is not known.

    That is the label of the same speaker's previous turn or, where speakers share a list of
    beliefs, of the previous turn of any of them.
    """
    baselines: dict[str, float]
    """Each baseline's chance of answering this question rightly."""
    prompt: str
    """All that a model is sent."""


def chosen_in(reply: str) -> int | None:
    """Return the index of the choice that a model's reply names, or None if it names none."""
    letters = re.findall(ANSWER_PATTERN, reply)
    return ascii_uppercase.index(letters[-1]) if letters else None


def read_questions(folder: Path) -> list[Question]:
    """Return a benchmark's questions. Raise InputError if it is none, or if they were changed."""
    path = checked_file(folder, read_manifest(folder, KIND), QUESTIONS)
    try:
        with path.open("rb") as file:
            return [Question.model_validate_json(line) for line in file]
    except ValidationError:
        raise InputError(f"{path} holds a line that is no question. Export again.") from None
