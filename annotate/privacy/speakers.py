"""Replacing the names of a dialogue's speakers by numbers."""

import re

from schemas.dialogue import Dialogue

SPEAKER = "speaker"
"""The name of the table column that holds the speakers' real names.

Where an import wrote names into the texts, because one side of an exchange has several speakers,
this key of `Dialogue.meta` lists them, one on each line.
"""


def with_numbered_speakers(dialogue: Dialogue) -> Dialogue:
    """Return the dialogue with `speaker-1` and so on for names, in the order of first speaking.

    The numbers start again in each dialogue. A speaker who is just a role stays as they are.
    """
    if not has_named_speakers(dialogue):
        return dialogue
    numbers = _numbers(dialogue)
    said = [
        one.model_copy(
            update={"name": numbers.get(one.name, ""), "text": number_names_in(one.text, dialogue)}
        )
        for one in dialogue.utterances
    ]
    meta = {column: text for column, text in dialogue.meta.items() if column != SPEAKER}
    return dialogue.replace(utterances=said, meta=meta)


def has_named_speakers(dialogue: Dialogue) -> bool:
    return SPEAKER in dialogue.meta or any(one.name for one in dialogue.utterances)


def number_names_in(text: str, dialogue: Dialogue) -> str:
    """Return a text in which each quoted "Name:" of a dialogue's speaker becomes "speaker-N:"."""
    if SPEAKER not in dialogue.meta:
        return text
    numbers = _numbers(dialogue)
    names = "|".join(map(re.escape, sorted(numbers, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{names})(?=: )", lambda found: numbers[found[0]], text)


def _numbers(dialogue: Dialogue) -> dict[str, str]:
    names = dialogue.meta.get(SPEAKER, "").splitlines() or [one.name for one in dialogue.utterances]
    return {name: f"speaker-{n}" for n, name in enumerate(dict.fromkeys(filter(None, names)), 1)}
