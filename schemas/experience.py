"""An experience of TTBYS: one accepted persuasion turn, and what the persuader did next."""

from pydantic import BaseModel, ConfigDict

from schemas.dialogue import Utterance


class Experience(BaseModel):
    """A value that the accepted label lacks is None."""

    model_config = ConfigDict(frozen=True)

    id: str
    dialogue_id: str
    turn: int
    twin_group: str
    split: str
    background: str
    history: tuple[Utterance, ...]
    """Before this turn's exchange."""
    persuader: str
    persuadee: str
    summary: str
    desire: int | None
    belief: str | None
    next_strategy: tuple[str, ...]
    """Empty for a dialogue's closing turn."""
    source: str
