"""Counting stock phrases in responses, and which mixed emotion each state scores highest.

A mixed emotion is one of Plutchik's named pairs of basic emotions, such as remorse.
"""

import re
from collections.abc import Iterable

from guidelines.builtin import EMOTION
from schemas.support import MIXED

PHRASES = {
    "sorry to hear": r"sorry to hear",
    "here to support you": r"here (?:to (?:support|help|listen)|for you)",
    "not alone": r"not alone",
    "understandable": r"understandable",
}


def count_top_emotions(states: Iterable[object]) -> dict[str, int]:
    """Count the turns in which each mixed emotion has the highest score, if that is above 0.

    Emotions that tie are each counted.
    """
    counts = dict.fromkeys(MIXED, 0)
    for one in states:
        scores = (one.get(EMOTION.name) if isinstance(one, dict) else None) or {}
        top = max(scores.get(name) or 0 for name in MIXED)
        for name in MIXED:
            if top and scores.get(name) == top:
                counts[name] += 1
    return counts


def count_phrases(responses: Iterable[str | None]) -> dict[str, int]:
    """Count the responses that contain each stock phrase, such as "sorry to hear"."""
    texts = [(response or "").casefold() for response in responses]
    return {
        name: sum(bool(re.search(pattern, text)) for text in texts)
        for name, pattern in PHRASES.items()
    }
