"""A field's values as rows of numbers, for the kinds of field that can be fitted."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from schemas.fields import Choice, Choices, Field, Scale

Numbers = NDArray[np.float64]

# Naming an option raises F1 when its probability exceeds half the F1 that can be reached.
_THRESHOLD = 0.38
# Ridge regression pulls every score towards its mean, which alone would starve the rare levels.
_RARE_LEVEL_BOOST = 0.1


@dataclass(frozen=True)
class _ChoiceCode:
    field: Choice

    def encode(self, value: int) -> list[float]:
        return [float(level == value) for level in self.field.levels]

    def decode(self, scores: Numbers, means: Numbers) -> int:
        boosted = scores / np.maximum(means, 0.05) ** _RARE_LEVEL_BOOST
        return self.field.levels[int(boosted.argmax())]


@dataclass(frozen=True)
class _ChoicesCode:
    field: Choices

    def encode(self, value: list[str]) -> list[float]:
        return [float(option in value) for option in self.field.options]

    def decode(self, scores: Numbers, means: Numbers) -> list[str]:
        least = min(_THRESHOLD, scores.max())
        return [o for o, score in zip(self.field.options, scores, strict=True) if score >= least]


@dataclass(frozen=True)
class _ScaleCode:
    field: Scale

    def encode(self, value: Mapping[str, int | None]) -> list[float]:
        scores = (value.get(item) for item in self.field.items)
        return [np.nan if score is None else score for score in scores]

    def decode(self, scores: Numbers, means: Numbers) -> dict[str, int]:
        nearest = np.abs(scores[:, None] - self.field.levels).argmin(axis=1)
        return {i: self.field.levels[at] for i, at in zip(self.field.items, nearest, strict=True)}


_CODES: dict[type, Any] = {Choice: _ChoiceCode, Choices: _ChoicesCode, Scale: _ScaleCode}


class Code:
    """Turns values into rows of numbers, and a model's scores back into values."""

    def __init__(self, field: Field) -> None:
        self._kind = _CODES[type(field)](field)
        self._bounds = (
            (min(field.levels), max(field.levels)) if isinstance(field, Scale) else (0, 1)
        )

    def encode(self, values: list[Any]) -> Numbers:
        """One row for each value. A missing score is NaN."""
        return np.array([self._kind.encode(value) for value in values], dtype=float)

    def decode(self, scores: Numbers, means: Numbers) -> list[Any]:
        """The best valid value for each row. `means` is the mean row of the training labels."""
        return [self._kind.decode(row, means) for row in scores]

    def closeness(self, scores: Numbers, values: list[Any]) -> Numbers:
        """Larger where each score lies nearer to the value chosen: rough log-odds."""
        low, high = self._bounds
        gaps = np.abs(scores.clip(low, high) - self.encode(values))
        return np.asarray(logit(np.prod(1 - gaps.clip(0.02, 0.95), axis=1)))
