"""Finding the rows that are one message, in a table that repeats it for each annotator."""

from collections import Counter
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from itertools import pairwise

from annotate.corpora.corpus import UnusableError, speaker_name
from annotate.corpora.dialogue_rows import Row
from schemas.ledger import wording

MessageRows = list[Row]
"""The rows that hold one message: one for each annotator who has a copy of it."""


def gather_messages(rows: Sequence[Row]) -> list[MessageRows]:
    """Group a dialogue's rows by message, in the order spoken.

    A table with several annotators repeats each message for each of them. The rows' `annotator`
    cells are normalised in place.
    """
    by_annotator: dict[str, list[Row]] = {}
    for row in rows:
        if "annotator" in row:
            row["annotator"] = speaker_name(row["annotator"])
        by_annotator.setdefault(row.get("annotator", ""), []).append(row)
    if not any(by_annotator):
        return [[row] for row in rows]
    if all("message_id" in row for row in rows):
        return _by_id(rows, list(by_annotator.values()))
    copies = sorted(by_annotator.values(), key=len, reverse=True)
    if all(
        _words(a) == _words(b) for copy in copies for a, b in zip(copy, copies[0], strict=False)
    ):
        return [
            [copy[position] for copy in copies if position < len(copy)]
            for position in range(len(copies[0]))
        ]
    return _by_neighbours(rows)


def _words(row: Row) -> tuple[str, str]:
    """Return a row's speaker and its text without punctuation, by which copies of a message match.

    One annotator's spreadsheet may have changed the punctuation.
    """
    text = row.get("text", "")
    return speaker_name(row["speaker"]), wording(text) or text


def _by_id(rows: Sequence[Row], copies: list[list[Row]]) -> list[MessageRows]:
    """Group rows by their `message_id`, and check that each group has one speaker and text."""
    messages: dict[str, MessageRows] = {}
    for row in rows:
        messages.setdefault(row["message_id"], []).append(row)
    for name, said in messages.items():
        said.sort(key=lambda row: "text" not in row)
        if len({_words(row) for row in said if "text" in row}) > 1:
            raise UnusableError(
                f"the rows of its message {name} differ in speaker or text; make them equal, or "
                "give each message an id of its own"
            )
    return [messages[name] for name in _in_order(list(messages), copies)]


def _in_order(ids: list[str], copies: list[list[Row]]) -> list[str]:
    """Return the message ids in an order that agrees with every annotator's rows.

    No one annotator's order will do, since any of them may have left a message out.
    """
    sequences = [list(dict.fromkeys(row["message_id"] for row in copy)) for copy in copies]
    if all(map(str.isdecimal, ids)) and all(s == sorted(s, key=float) for s in sequences):
        return sorted(ids, key=float)
    place = {name: position for position, name in enumerate(ids)}
    sorter = TopologicalSorter[int](dict.fromkeys(place.values(), ()))
    for earlier, later in (pair for sequence in sequences for pair in pairwise(sequence)):
        sorter.add(place[later], place[earlier])
    try:
        sorter.prepare()
    except CycleError:
        raise UnusableError("its annotators' rows differ in order; sort them as spoken") from None
    order, ready = [], list[int]()
    while sorter.is_active():
        for position in sorter.get_ready():
            heappush(ready, position)
        position = heappop(ready)
        sorter.done(position)
        order.append(ids[position])
    return order


def _by_neighbours(rows: Sequence[Row]) -> list[MessageRows]:
    """Group adjacent rows that have the same words and different annotators as one message."""
    messages: list[MessageRows] = []
    for row in rows:
        last = messages[-1] if messages else []
        others = all(row.get("annotator") != other.get("annotator") for other in last)
        if last and others and _words(row) == _words(last[0]):
            last.append(row)
        else:
            messages.append([row])
    # Copies that were edited or cut differently would otherwise be read one after the other.
    first: dict[tuple[str, str], str] = {}
    own, again = Counter[str](), Counter[str]()
    for row, *_ in messages:
        name = row.get("annotator", "")
        own[name] += 1
        again[name] += first.setdefault(_words(row), name) != name
    if any(2 * again[name] >= own[name] for name in own):
        raise UnusableError(
            "its annotators' rows repeat some messages and not others; add a message_id column, "
            "so that it is known which rows are one message"
        )
    return messages
