"""Distinct-3 (Li et al. 2016): the share of all responses' trigrams that differ."""

from collections.abc import Sequence

import numpy as np

from infer.metrics.metric import Numbers, quotient
from schemas.estimates import Ints

VARIANT = "unique over all whitespace trigrams, pooled across responses, case kept"


def distinct3(responses: Sequence[str], groups: Ints) -> tuple[float, Numbers]:
    """Return the percentage of the responses' word trigrams that are distinct.

    The second result is the same score with each group of responses left out in turn, from which an
    interval is computed. Groups are numbered from 0.
    """
    totals = np.zeros(groups.max() + 1)
    owner: dict[tuple[str, ...], int] = {}
    for response, group in zip(responses, groups.tolist(), strict=True):
        words = response.split()
        for trigram in zip(words, words[1:], words[2:], strict=False):
            totals[group] += 1
            if owner.setdefault(trigram, group) != group:
                owner[trigram] = -1
    alone = np.bincount(np.array([g for g in owner.values() if g >= 0], int), None, len(totals))
    whole = 100 * len(owner) / totals.sum() if owner else 0.0
    return float(whole), 100 * quotient(len(owner) - alone, totals.sum() - totals)
