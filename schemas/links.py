"""Links from one turn to others: how they are written, checked, and found in a dialogue.

A link is stored as `{turn, type, quote}`. Offsets are not stored, but worked out from the quote, so
they stay right when the dialogue's text changes.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from schemas.dialogue import Dialogue, Turn

MOST_LINKS = 100
_WRITTEN = re.compile(
    r"""\s*(?P<type>[^"“;]*?)\s*(?P<turn>\d{1,6})(?:\.0)?\s*
    (?:"(?P<quote>(?:[^"]|"")+)"|“(?P<curly>[^”]+)”)?\s*(?:[;,\n]|$)""",
    re.VERBOSE,
)


class Pointer(TypedDict):
    """One link: the turn that it points to, and its type and quoted words if it has any."""

    turn: int
    type: str | None
    quote: str | None


def read_pointers(text: str) -> list[Pointer]:
    """Parse links as they are typed in a cell, such as `3; cause 5 "these words"`."""
    found: list[Pointer] = []
    position, text = 0, text.strip()
    while position < len(text) and len(found) <= MOST_LINKS:
        if not (match := _WRITTEN.match(text, position)):
            raise ValueError(f'{text!r:.80} is not a list of links, such as 3; cause 5 "words"')
        quote = match["quote"].replace('""', '"') if match["quote"] else match["curly"]
        found.append({"turn": int(match["turn"]), "type": match["type"] or None, "quote": quote})
        position = match.end()
    return found


def write_pointers(pointers: Iterable[Pointer]) -> str:
    """Return links as text that `read_pointers` reads back."""
    written = []
    for pointer in pointers:
        parts = [pointer["type"], str(pointer["turn"])]
        if pointer["quote"]:
            parts.append('"' + pointer["quote"].replace('"', '""') + '"')
        written.append(" ".join(filter(None, parts)))
    return "; ".join(written)


def text_of(turn: Turn) -> str:
    """Return the text in which quotations are counted. An exchange has a line for each side."""
    return "\n".join(utterance.text for utterance in turn.said)


def place_of(pointer: Pointer, dialogue: Dialogue) -> tuple[int, int] | None:
    """Return where a link's quotation first stands in its target, in code points, or None."""
    if not pointer["quote"] or not 1 <= pointer["turn"] <= len(dialogue.turns):
        return None
    start = text_of(dialogue.turn(pointer["turn"])).find(pointer["quote"])
    return None if start < 0 else (start, start + len(pointer["quote"]))


def fault_of(pointer: Pointer, dialogue: Dialogue, turn: int, forward: bool) -> str:
    """Return why a link from `turn` is impossible in this dialogue, or "" if it is possible."""
    target = pointer["turn"]
    if not 1 <= target <= len(dialogue.turns):
        return f"there is no turn {target}"
    if target > turn and not forward:
        return f"turn {target} comes later, and this field points only back"
    if pointer["quote"] and place_of(pointer, dialogue) is None:
        return f"turn {target} does not have the words {pointer['quote']!r:.80}"
    return ""


def without_lost_quotes(pointers: Sequence[Pointer], dialogue: Dialogue) -> list[Pointer]:
    """Return the links without any quotation that its target no longer has.

    Such a quotation may hold a part of a detail that was redacted in the dialogue.
    """
    return [
        pointer if place_of(pointer, dialogue) else {**pointer, "quote": None}
        for pointer in pointers
    ]


def with_offsets(pointers: Sequence[Pointer], dialogue: Dialogue) -> list[Mapping[str, Any]]:
    """Return the links as a dataset holds them, each with its quotation's `start` and `end`."""
    cells = []
    for pointer in without_lost_quotes(pointers, dialogue):
        start, end = place_of(pointer, dialogue) or (None, None)
        cells.append({**pointer, "start": start, "end": end})
    return list(cells)
