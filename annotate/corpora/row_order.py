"""Putting one dialogue's rows in the order spoken, or refusing where that order is in doubt."""

import re
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import groupby

from annotate.corpora.dialogue_rows import Row
from annotate.input.files import as_text
from annotate.input.sheets import column_key
from schemas.errors import InputError

FILE_ORDER = "file"
_TIME_TITLES = ("time", "timestamp", "start", "starttime", "createdat", "sentat", "datetime")
_POSITION_TITLE = re.compile(r"(message|msg|utt|utterance|turn)(id|idx|index|no|number)|turn")
_NUMBER = re.compile(r"-?\d{1,30}(\.\d{1,30})?")
_CLOCK = re.compile(r"(.*?)(\d{1,4}):(\d\d)(?::(\d\d))?([.,]\d{1,9})? ?([ap]m)?", re.IGNORECASE)
_NUMBERED = re.compile(r"(.*?)(\d{1,30})")

_Position = tuple[str, float]
"""A cell's place in an order: what must be the same in all cells compared, and a number."""


def time_column(columns: Iterable[str]) -> str | None:
    """Return the title of the column that says when a message was spoken, or None."""
    return next((column for column in columns if column_key(column) in _TIME_TITLES), None)


def in_spoken_order(record: str, rows: list[Row], order: str | None) -> list[Row]:
    """Return a dialogue's rows sorted by the column `order`, or by default by their `turn`.

    Without `order`, raise InputError if a message id or a time disagrees with the result.
    """
    if order == FILE_ORDER:
        return rows
    if order:
        positions = _positions(rows, order)
        if positions is None or len(positions) < len(rows):
            raise InputError(
                f"{record} cannot be sorted by {order}. Give every row a number, or a time such as "
                "2026-03-01 09:30:00, or keep the rows as they stand with --order file."
            )
        return _sorted_by(rows, positions)
    turns = _positions(rows, "turn") or []
    tied_apart = len(set(turns)) < len(list(groupby(turns)))
    if len(turns) == len(rows) and not tied_apart:
        rows = _sorted_by(rows, turns)
        if len(set(turns)) == len(rows):
            return rows
    for column in rows[0]:
        if _POSITION_TITLE.fullmatch(key := column_key(column)) or key in _TIME_TITLES:
            positions = _positions(rows, column) or []
            if positions != sorted(positions):
                raise InputError(
                    f"{record}: its rows are not in the order of their {column}. Add --order "
                    f"{shlex.quote(column)} to sort them, or --order file to keep them as they "
                    "stand. If several dialogues share this id, name each column of the id with "
                    "--column YOURS=dialogue_id."
                )
    return rows


def _sorted_by(rows: Sequence[Row], positions: Sequence[float]) -> list[Row]:
    return [rows[index] for index in sorted(range(len(rows)), key=positions.__getitem__)]


def _positions(rows: Sequence[Row], column: str) -> list[float] | None:
    """Return a column's filled cells as numbers to sort by, or None if they have no clear order."""
    found = [_position(as_text(row[column])) for row in rows if column in row]
    known = [one for one in found if one]
    if len(known) < len(found) or len({kind for kind, _ in known}) > 1:
        return None
    return [number for _, number in known]


def _position(cell: str) -> _Position | None:
    """Read a number, an ISO date, a time of day, or a name that ends in a number such as `m12`."""
    if len(cell) > 100:
        return None
    if _NUMBER.fullmatch(cell):
        return "", float(cell) if "." in cell else int(cell)
    with suppress(ValueError):
        moment = datetime.fromisoformat(cell)
        return "date", (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    if clock := _CLOCK.fullmatch(cell):
        day, first, second, third, fraction, half = clock.groups("")
        parts = [int(part) for part in (first, second, third) if part]
        if half:
            parts = [parts[0] % 12 + (12 if half.casefold() == "pm" else 0), *parts[1:], 0][:3]
        seconds = sum(part * 60**power for power, part in enumerate(reversed(parts)))
        return f"clock {day}", seconds + float("0" + fraction.replace(",", "."))
    numbered = _NUMBERED.fullmatch(cell)
    return (numbered[1], int(numbered[2])) if numbered else None
