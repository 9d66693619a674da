"""Turning an item into a row of questions.jsonl, with the prompt that a model is sent."""

from collections.abc import Iterable, Mapping
from string import ascii_uppercase

from exports.benchmarks.options import Item
from exports.benchmarks.question_file import Question
from schemas.dialogue import Utterance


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
