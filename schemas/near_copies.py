"""Telling whether two dialogues are near copies: one text, in which typing errors were mended."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from heapq import nsmallest
from itertools import pairwise

from schemas.dialogue import Dialogue, Utterance
from schemas.hashing import normalise

SKETCH_SIZE = 12
_WORD = re.compile(r"[\u3040-\u9fff]|\w+")
_NUMBER = re.compile(r"\d+")
_ENOUGH_MESSAGES, _ENOUGH_WORDS = 4, 20
_ALIKE = 0.7
_ALIKE_AS_A_WHOLE = 0.88
_SHARE_OF_MESSAGES = 0.8
_SHIFT = 2
"""How many places a message may have moved, because others were added or taken out."""


def sketch(dialogue: Dialogue) -> list[int]:
    """Return the smallest hashes of a dialogue's word pairs. Near copies share several of them.

    A dialogue that is too short to tell from a stock exchange has none.
    """
    words = _WORD.findall(" ".join(one.text for one in dialogue.utterances).casefold())
    if len(dialogue.utterances) < _ENOUGH_MESSAGES and len(words) < _ENOUGH_WORDS:
        return []
    pairs = {f"{first} {second}" for first, second in pairwise(words)}
    return nsmallest(SKETCH_SIZE, (zlib.crc32(pair.encode()) for pair in pairs))


def same_message(one: Utterance, other: Utterance) -> bool:
    """Tell whether two messages differ by no more than typing errors.

    They must have the same role, the same numbers, and 70% of their pairs of letters in common.
    """
    first, second = normalise(one.text), normalise(other.text)
    if one.speaker != other.speaker or _NUMBER.findall(first) != _NUMBER.findall(second):
        return False
    if first == second or sorted(first) == sorted(second):
        return True
    return _likeness(first, second) >= _ALIKE


def _likeness(first: str, second: str) -> float:
    """Return the share of their pairs of letters that two texts have in common."""
    ours, theirs = Counter(pairwise(f" {first} ")), Counter(pairwise(f" {second} "))
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())


def are_near_copies(one: Dialogue, other: Dialogue) -> bool:
    """Tell whether four in five of the longer dialogue's messages are also in the other.

    One changed message is allowed in a dialogue of four. Their whole texts must be alike too, and
    dialogues that part ways at the end are no copies.
    """
    shorter, longer = sorted((one.utterances, other.utterances), key=len)
    texts = [normalise(" ".join(said.text for said in whole)) for whole in (shorter, longer)]
    ends_alike = _stands_near(shorter[-1], len(shorter) - 1, longer)
    if not ends_alike or _likeness(texts[0], texts[1]) < _ALIKE_AS_A_WHOLE:
        return False
    found = sum(_stands_near(said, position, shorter) for position, said in enumerate(longer))
    if len(longer) < _ENOUGH_MESSAGES:
        return found == len(longer)
    return found >= min(_SHARE_OF_MESSAGES * len(longer), len(longer) - 1)


def _stands_near(said: Utterance, position: int, others: Sequence[Utterance]) -> bool:
    near = others[max(position - _SHIFT, 0) : position + _SHIFT + 1]
    return said in near or any(same_message(said, other) for other in near)
