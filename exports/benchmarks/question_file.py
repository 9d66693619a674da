"""A benchmark's questions.jsonl: its rows, the prompt in each, and how a reply to it is read."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from string import ascii_uppercase

from pydantic import BaseModel, ValidationError

from exports.benchmarks.options import Item
from exports.folder import checked_file, read_manifest
from schemas.dialogue import Utterance
from schemas.errors import InputError

KIND = "benchmark"
QUESTIONS = "questions.jsonl"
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
    """Whether the answer was not right at the previous turn, or None if that is not known."""
    baselines: dict[str, float]
    """Each baseline's chance of answering this question rightly."""
    prompt: str
    """All that a model is sent."""


def to_question(name: str, field: str, item: Item, baselines: Mapping[str, float]) -> Question:
    """Return an item as a row with the id `name`."""
    dialogue = item.fact.dialogue
    turn = dialogue.turn(item.fact.turn)
    lettered = zip(ascii_uppercase, item.choices, strict=False)
    parts = [
        "Read the dialogue, and answer the question about it.",
        f"Background: {dialogue.background}" if dialogue.background else "",
        f"Earlier turns:\n{_transcript(turn.history)}" if turn.history else "",
        f"The last turn:\n{_transcript(turn.said)}",
        f"Question: {item.fact.question}",
        "\n".join(f"{letter}) {' '.join(choice.split())}" for letter, choice in lettered),
        'Reply with "Answer:" and the letter of the one best option.',
    ]
    said = (*turn.history, *turn.said)
    return Question(
        id=name,
        dialogue_id=dialogue.id,
        turn=turn.number,
        field=field,
        background=dialogue.background,
        history=[{"speaker": one.name or one.speaker, "text": one.text} for one in said],
        question=item.fact.question,
        choices=list(item.choices),
        answer=item.answer,
        changed=item.changed,
        baselines=dict(baselines),
        prompt="\n\n".join(part for part in parts if part),
    )


def _transcript(messages: Iterable[Utterance]) -> str:
    """Return one line for each message, so that no text can pass for another's message."""
    return "\n".join(f"{x.name or x.speaker}: {' '.join(x.text.split())}" for x in messages)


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
