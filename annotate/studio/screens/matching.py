"""Telling a reworded concern from a new one. Text boxes hold no ids, so the words must do."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from schemas.beliefs import BeliefChange, BeliefState, Concern, Stated, raise_concern
from schemas.hashing import normalise

_FILLERS = frozenset(
    re.findall(
        r"\w+",
        "a about all also am an and any are as at be been being believe believes but by can "
        "cannot concern concerned could did do does doesn don feel feels for from had has have "
        "he her hers him his how i if in into is isn it its just ll m may me might more much my "
        "no not of on or our persuadee persuader re s she should so some still t than that the "
        "their them there they think thinks this to too unsure up ve very was we were what when "
        "whether which who will with won worried worries would you your",
    )
)
_CLOSE = 0.3
_TYPO = 0.85
_COMPARED = 400
"""Characters. Longer lines are compared by their start, since the comparison is quadratic."""


def content_words(text: str) -> set[str]:
    """The words that carry the meaning, cut so that "cycle" and "cycling" are one."""
    words = (word for word in re.findall(r"\w+", normalise(text)) if word not in _FILLERS)
    return {re.sub(r"(?<=\w{3})(ing|ed|es|e|s|ly|y)$", "", word)[:6] for word in words}


def match_concerns(lines: Sequence[str], drafted: Sequence[Concern], turn: int) -> list[Concern]:
    """The lines as concerns. A line keeps the id of the drafted concern that it rewords.

    Equal texts pair first, then the closest. A line that is close to none is a new concern.
    """
    if list(lines) == [concern.text for concern in drafted]:
        return list(drafted)
    pairs = [
        (_closeness(line, concern.text), at, concern.id)
        for at, line in enumerate(lines)
        for concern in drafted
    ]
    ids: dict[int, str] = {}
    for closeness, at, concern_id in sorted(pairs, key=lambda pair: -pair[0]):
        if closeness >= _CLOSE and at not in ids and concern_id not in ids.values():
            ids[at] = concern_id
    return [
        Concern(id=ids[at], text=line) if at in ids else raise_concern(turn, line)
        for at, line in enumerate(lines)
    ]


def link_snapshot(snapshot: Sequence[Stated], before: BeliefState, turn: int) -> BeliefChange:
    """The snapshot, with each concern that rewords an open one marked as that one."""
    earlier = {str(concern.id): concern.text for concern in before.concerns}
    lines = [stated.text for stated in snapshot if stated.polarity == "negative"]
    matched = match_concerns(lines, [Concern(id=i, text=t) for i, t in earlier.items()], turn)
    reworded = {
        (concern.text, "negative"): concern.id
        for concern in matched
        if normalise(earlier.get(concern.id, concern.text)) != normalise(concern.text)
    }
    linked = (
        Stated(text=s.text, polarity=s.polarity, rewords=reworded.get((s.text, str(s.polarity))))
        for s in snapshot
    )
    return BeliefChange(snapshot=tuple(linked))


def _closeness(first: str, second: str) -> float:
    """Above 1 if equal; else the share of content words in common, or of letters for a typo."""
    first, second = normalise(first), normalise(second)
    if first == second:
        return 2.0
    ours, theirs = content_words(first), content_words(second)
    words = 2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)
    matcher = SequenceMatcher(None, first[:_COMPARED], second[:_COMPARED], autojunk=False)
    letters = matcher.ratio() if matcher.quick_ratio() >= _TYPO else 0.0  # A cheap upper bound.
    return max(words, letters if letters >= _TYPO else 0.0)
