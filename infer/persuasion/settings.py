"""The settings of the persuasion methods."""

from dataclasses import dataclass

from schemas.errors import InputError

SUMMARIES = ("base", "model", "rules", "none")


@dataclass(frozen=True)
class Settings:
    """The settings of the persuasion methods: blending weights, and how experiences are retrieved.

    The defaults of `alpha`, `beta` and `embedder` are those of the TTBYS paper.

    Args:
        alpha: The model's weight against the retrieved experiences for desire, from 0 to 1.
        beta: The model's weight against the experiences for the next strategy, from 0 to 1.
        summaries: What writes the summaries by which experiences are retrieved. `base` makes them
            as the base's were made. `model` and `rules` also rewrite the base's. `none` retrieves
            by the dialogue's text.
        embedder: The sentence-transformers model that embeds summaries and beliefs.
        tuning: How many of the base's dialogues are used to choose weights and settings.
    """

    alpha: float = 0.5
    """The weight, from 0 to 1, of the model against the retrieved experiences in
    predicting desire.
    """
    beta: float = 0.3
    """The weight, from 0 to 1, of the model against the experiences in predicting the next
    strategy.
    """
    summaries: str = "base"
    """What writes the summaries by which experiences are retrieved: `base`, `model`, `rules` or
    `none`.
    """
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    tuning: int = 100
    """How many of the experience base's dialogues are used to choose weights and settings."""

    def __post_init__(self) -> None:
        if not (0 <= self.alpha <= 1 and 0 <= self.beta <= 1):
            raise InputError("--alpha and --beta must lie between 0 and 1.")
        if self.summaries not in SUMMARIES:
            raise InputError(f"--summaries must be one of {', '.join(SUMMARIES)}.")
        if self.tuning < 1:
            raise InputError("--tuning must be 1 or more.")
