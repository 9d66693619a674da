"""The score of one field of one answer, from 0 to 1, by the field's kind."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from annotate.studio.screens.matching import content_words
from schemas.beliefs import BeliefChange
from schemas.fields import BeliefList, Choices, Field, Scale

BELIEF_RULE = (
    "Each belief in the key is a point, won by a line in the same box that shares a content word "
    "with it or with the reply; one line wins one point. Each earlier concern is a point, won by "
    "ticking it or not as the key does. Each further line is a point lost, unless it shares a "
    "content word with a belief of the key in the same box."
)


def mark(field: Field, given: Any, key: Any, *, listed: int = 0, reply: str = "") -> float:
    """`listed` is how many earlier concerns the question supplied, and `reply` its last words."""
    if isinstance(field, Choices):
        return 2 * len({*given} & {*key}) / (len(given) + len(key))
    if isinstance(field, Scale):
        # Most emotions are 0 in every answer. Counting those would pass a blank sheet.
        low = field.levels[0]
        at_issue = [item for item in field.items if {given[item], key[item]} != {low}]
        return fmean(given[item] == key[item] for item in at_issue) if at_issue else 1.0
    if isinstance(field, BeliefList):
        return _beliefs(given, key, listed, content_words(reply))
    return float(given == key)


def _beliefs(
    given: Mapping[str, Any], key: Mapping[str, Any], listed: int, reply: set[str]
) -> float:
    ours, theirs = BeliefChange.model_validate(key), BeliefChange.model_validate(given)
    won, points = listed - len({*ours.resolved} ^ {*theirs.resolved}), listed
    for wanted, written in (
        (ours.positive, theirs.positive),
        ([c.text for c in ours.raised], [c.text for c in theirs.raised]),
    ):
        found, stray = _pair(wanted, written, reply)
        won, points = won + found, points + len(wanted) + stray
    return won / points if points else 1.0


def _pair(wanted: Sequence[str], written: Sequence[str], reply: set[str]) -> tuple[int, int]:
    """How many of the key's beliefs were found, and how many lines stand for none of them."""
    keys, lines = [content_words(t) for t in wanted], [content_words(t) for t in written]
    pairs = [
        (len(key & line), k, n)
        for k, key in enumerate(keys)
        for n, line in enumerate(lines)
        if line & (key | reply) or wanted[k] == written[n]
    ]
    paired: dict[int, int] = {}
    for _, k, n in sorted(pairs, reverse=True):
        if k not in paired and n not in paired.values():
            paired[k] = n
    rest = [line for n, line in enumerate(lines) if n not in paired.values()]
    stray = sum(not any(line & key for key in keys) for line in rest)
    # A wrong line in the place of a right one is one mistake, not two.
    return len(paired), max(stray - (len(keys) - len(paired)), 0)
