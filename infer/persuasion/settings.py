"""The settings of the persuasion methods."""

from dataclasses import dataclass

from schemas.errors import InputError

SUMMARIES = ("base", "model", "rules", "none")


@dataclass(frozen=True)
class Settings:
    """The defaults of `alpha`, `beta` and `embedder` are the paper's."""

    alpha: float = 0.5
    """The model's weight against the experiences, for desire."""
    beta: float = 0.3
    """The same for the next strategy."""
    summaries: str = "base"
    """Who writes them: `base` follows the base, `model` and `rules` also rewrite the base's, and
    `none` retrieves by the history."""
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    tuning: int = 100
    """On how many of the base's dialogues weights and settings are chosen."""

    def __post_init__(self) -> None:
        if not (0 <= self.alpha <= 1 and 0 <= self.beta <= 1):
            raise InputError("--alpha and --beta must lie between 0 and 1.")
        if self.summaries not in SUMMARIES:
            raise InputError(f"--summaries must be one of {', '.join(SUMMARIES)}.")
        if self.tuning < 1:
            raise InputError("--tuning must be 1 or more.")
