"""The paper's letters for the labels, in the order that breaks ties, and distributions on them."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

Shares = dict[Any, float]
"""A probability for each label."""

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
    """Each label counts once, unweighted. With none, all are equally likely."""
    counts = Counter(labels) or Counter(LETTERS[step].values())
    return {label: counts[label] / counts.total() for label in LETTERS[step].values()}


def blend(parts: Mapping[str, Shares], weights: Mapping[str, float]) -> Shares:
    """The weighted sum of equations 7 and 9, for any number of parts."""
    labels = next(iter(parts.values()))
    return {k: sum(weights[name] * part[k] for name, part in parts.items()) for k in labels}


def likeliest(shares: Shares) -> Any:
    return max(shares, key=lambda label: round(shares[label], 9))
