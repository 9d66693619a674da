"""Scores of drafts against labels, with intervals from resampling dialogues."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
RESAMPLES = 2000


def interval(counts: Numbers, statistic: Callable[[Numbers], float]) -> str:
    """A statistic of summed counts, with its 95% percentile interval. One row is one dialogue."""
    generator = np.random.default_rng(0)
    draws = (generator.integers(len(counts), size=len(counts)) for _ in range(RESAMPLES))
    low, high = np.percentile([statistic(counts[d].sum(axis=0)) for d in draws], [2.5, 97.5])
    return f"{statistic(counts.sum(axis=0)):.3f} ({low:.3f}–{high:.3f})"


def mean(values: list[Numbers]) -> str:
    """The mean of all numbers that are not NaN, from one array for each dialogue."""
    counts = np.array([[np.nansum(part), np.sum(~np.isnan(part))] for part in values])
    return interval(counts, lambda total: float(total[0] / total[1]))


def f1(drafts: list[Numbers], labels: list[Numbers], *, macro: bool) -> str:
    """F1 from indicator rows, one array for each dialogue."""
    pairs = zip(drafts, labels, strict=True)
    counts = np.array([[2 * (d * g).sum(axis=0), (d + g).sum(axis=0)] for d, g in pairs])
    pooled = counts if macro else counts.sum(axis=2, keepdims=True)
    return interval(pooled, lambda total: float(np.mean(total[0] / np.maximum(total[1], 1))))


def calibration_error(chances: Numbers, right: Numbers) -> float:
    """The mean gap between confidence and accuracy, in ten bins of equal size."""
    bins = np.array_split(np.argsort(chances, kind="stable"), 10)
    return float(sum(abs((chances[b] - right[b]).sum()) for b in bins) / len(right))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
