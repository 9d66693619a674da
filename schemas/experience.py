"""The record that TTBYS retrieves: an accepted persuasion turn and the next strategy."""

from pydantic import BaseModel, ConfigDict

from schemas.dialogue import Utterance


class Experience(BaseModel):
    """One accepted persuasion turn with its summary, labels and the persuader's next strategy.

    The TTBYS method retrieves these as examples. A value that the accepted label lacks is None.
    """

    model_config = ConfigDict(frozen=True)

    id: str
    dialogue_id: str
    turn: int
    twin_group: str
    split: str
    background: str
    history: tuple[Utterance, ...]
    """The messages that came before this turn's exchange."""
    persuader: str
    persuadee: str
    summary: str
    desire: int | None
    belief: str | None
    next_strategy: tuple[str, ...]
    """The strategies that the persuader used at the next turn, or none after the last turn."""
    source: str
