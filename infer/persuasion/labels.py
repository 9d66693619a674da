"""The answer letters of the desire and strategy labels, and probabilities over those labels.

The letters are the paper's. Of two equally likely labels, the one listed first wins.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

Shares = dict[Any, float]
"""A probability distribution: a mapping from each label to its probability."""

DESIRES = {"A": -1, "B": 0, "C": 1}
STRATEGIES = {
    "V": "Expression of Views",
    "L": "Logical Appeal",
    "E": "Enhancement of Views",
    "T": "Task Inquiry",
    "P": "Personal Story",
    "A": "Affirmation and Reassurance",
    "R": "Reflection of Feelings",
    "I": "Supplying Information",
    "G": "Giving Examples",
}
LETTERS: dict[str, Mapping[str, Any]] = {"desire": DESIRES, "strategy": STRATEGIES}


def votes(step: str, labels: Iterable[Hashable]) -> Shares:
    """Return each desire or strategy label's share of `labels`, or equal shares if there
    are none.
    """
    counts = Counter(labels) or Counter(LETTERS[step].values())
    return {label: counts[label] / counts.total() for label in LETTERS[step].values()}


def blend(parts: Mapping[str, Shares], weights: Mapping[str, float]) -> Shares:
    """Return the weighted sum of several probability distributions over the same labels.

    It generalises equations 7 and 9 of the TTBYS paper.
    """
    labels = next(iter(parts.values()))
    return {k: sum(weights[name] * part[k] for name, part in parts.items()) for k in labels}


def likeliest(shares: Shares) -> Any:
    """Return the label with the highest probability, or the first of several that tie."""
    return max(shares, key=lambda label: round(shares[label], 9))
