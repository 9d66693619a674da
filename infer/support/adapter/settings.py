"""The settings of a training run. The defaults are the paper's."""

from dataclasses import dataclass

from schemas.errors import InputError


@dataclass(frozen=True)
class TrainingSettings:
    """The hyperparameters for fine-tuning a reasoner. The defaults are the MENTOS paper's.

    Args:
        rank: LoRA's rank.
        alpha: LoRA's scaling factor.
        dropout: LoRA's dropout probability.
        modules: The names of the layers to adapt.
        rate: The learning rate.
        batch: The examples in one update of the weights, over all GPUs.
        epochs: The number of passes over the training data.
        max_length: The most tokens in an example. A longer one loses its oldest turns.
        history: The most earlier turns that a prompt shows, or None for all.
        seed: The seed of the adapter's first weights and of the examples' order.
    """

    rank: int = 8
    alpha: int = 16
    dropout: float = 0.05
    modules: tuple[str, ...] = ("q_proj", "v_proj")
    rate: float = 3e-5
    batch: int = 4
    """The number of examples in one update of the weights, over all GPUs."""
    epochs: int = 5
    max_length: int = 2048
    """The most tokens that a training example may have, prompt and answer together."""
    history: int | None = None
    """The most earlier turns that a prompt shows, or None for all of them."""
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("rank", "alpha", "rate", "batch", "epochs", "max_length"):
            if not 0 < getattr(self, name) < float("inf"):
                raise InputError(f"--{name.replace('_', '-')} must be above zero.")
        if not 0 <= self.dropout < 1:
            raise InputError("--dropout must be at least 0 and below 1.")
        if not 0 <= self.seed < 2**32:
            raise InputError("--seed must be between 0 and 4,294,967,295.")
