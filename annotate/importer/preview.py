"""What `annotate import --dry-run` shows of the first dialogue."""

from collections.abc import Iterable
from dataclasses import dataclass

from annotate.corpora.corpus import ReadLabels
from schemas.dialogue import Dialogue, Values


@dataclass(frozen=True)
class PreviewMessage:
    """One message as it was read, with the number of its turn, or None if it is in no turn."""

    turn: int | None
    speaker: str
    role: str
    time: str
    text: str
    labels: list[Values]
    """Each author's values for the turn. They stand with the turn's last message."""


@dataclass(frozen=True)
class Preview:
    """A dialogue as it was read."""

    id: str
    scheme: str
    background: str
    messages: list[PreviewMessage]


def preview_of(dialogue: Dialogue, works: Iterable[ReadLabels]) -> Preview:
    """Return a dialogue's messages with their turns and the labels that the file gives them."""
    tracks, messages = [work.track for work in works], []
    size = 2 if dialogue.unit == "exchange" else 1
    for position, said in enumerate(dialogue.utterances, -dialogue.lead_in):
        turn = position // size + 1
        given = [track[turn] for track in tracks if turn in track and position % size == size - 1]
        messages.append(
            PreviewMessage(
                turn=turn if 0 < turn <= len(dialogue.turns) else None,
                speaker=said.name or said.speaker,
                role=said.speaker,
                time=said.time,
                text=said.text,
                labels=[{n: v for n, v in values.items() if v is not None} for values in given],
            )
        )
    return Preview(dialogue.id, dialogue.scheme, dialogue.background, messages)
