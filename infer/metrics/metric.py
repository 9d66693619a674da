"""The interface of a response metric: counts for each row, and a score from their sums."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from schemas.errors import InputError

Numbers = NDArray[np.float64]


class MissingResourceError(InputError):
    """Raised when a metric needs a program or file that this machine lacks.

    The message says how to get it.
    """


class Metric(Protocol):
    """The interface of a response metric: it counts each row, and scores the sums of the counts.

    An interval can then leave dialogues out without reading the texts again.
    """

    variant: str

    def counts(self, references: Sequence[str], responses: Sequence[str]) -> Numbers:
        """Return an array with one row of counts for each pair of reference and response.

        Words in both texts are separated by single spaces, and a response may be empty.
        """

    def score(self, sums: Numbers) -> Numbers:
        """Return the metric's score, times 100, for each row of summed counts."""


class MeanOfRows:
    """A base class for a metric that is the mean of a score for each row.

    A row's counts are its score and the number 1.
    """

    def score(self, sums: Numbers) -> Numbers:
        return 100 * quotient(sums[:, 0], sums[:, 1])


def with_ones(scores: Any) -> Numbers:
    """Pair each row's score with a 1, so that summing gives the total and the number of rows."""
    return np.column_stack([scores, np.ones(len(scores))]).astype(np.float64)


def quotient(above: Any, below: Any) -> Numbers:
    """Divide two arrays element by element, giving zero wherever the divisor is zero."""
    result: Numbers = np.divide(above, below, out=np.zeros(np.shape(above)), where=below != 0)
    return result
