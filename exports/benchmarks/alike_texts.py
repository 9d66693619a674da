"""Telling whether two free texts are too alike for one to be right and the other wrong."""

import re
from collections import Counter
from collections.abc import Iterable

from schemas.hashing import normalise

_SHARED_WORDS = 0.7
_SHARED_SPELLING = 0.75
_COMMON_SHARE, _COMMON_COUNT = 0.2, 10


class AlikeTexts:
    """A test of whether two of a field's texts say much the same.

    They do if the longer has most of the shorter's telling words, or if they share most of their
    runs of three letters, which also works in scripts without spaces. A word that many of the
    field's texts have, such as "believes", is not telling.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        words = {text: re.findall(r"\w+", normalise(text)) for text in texts}
        counts = Counter(word for own in words.values() for word in set(own))
        most = max(_COMMON_COUNT, _COMMON_SHARE * len(words))
        self._telling = {
            text: {word for word in own if counts[word] <= most} or set(own)
            for text, own in words.items()
        }
        self._runs = {text: _runs(" ".join(own)) for text, own in words.items()}

    def __call__(self, one: str, other: str) -> bool:
        words, other_words = self._telling[one], self._telling[other]
        if len(words & other_words) >= _SHARED_WORDS * min(len(words), len(other_words)):
            return True
        runs, other_runs = self._runs[one], self._runs[other]
        return 2 * len(runs & other_runs) >= _SHARED_SPELLING * (len(runs) + len(other_runs))


def _runs(text: str) -> set[str]:
    padded = f" {text} "
    return {padded[start : start + 3] for start in range(len(padded) - 2)}
