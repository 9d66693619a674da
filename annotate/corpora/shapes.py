"""The steps that turn a nested list, a transcript cell or speakers' columns into message rows."""

from collections.abc import Iterator, Mapping
from typing import Any

from annotate.corpora.cells import structured
from annotate.corpora.column_names import Naming
from annotate.corpora.corpus import Corpus, UnusableError, speaker_name
from annotate.corpora.transcripts import TranscriptLine, split_messages
from annotate.input.files import as_text
from annotate.input.sheets import column_key
from schemas.errors import InputError
from schemas.hashing import digest

UNNAMED = "\0"
"""The prefix of the temporary id of a dialogue that has no id in its file."""
PART = "\0part"
"""The name of an internal column that says which part of a dataset, such as `train`, a row is in.

Each part may number its own dialogues, so the same id can mean different ones.
"""
SHARED = "\0shared"
"""The internal column that lists the keys of a row's cells that describe several messages."""
_DEEPEST = 8

Cells = dict[str, Any]


class Unfolder:
    """Turns each record that holds several messages into one row for each message."""

    def __init__(self, corpus: Corpus, naming: Naming) -> None:
        self._corpus, self._naming = corpus, naming
        self._seen: dict[str, tuple[str, str]] = {}
        """The place of the first list that had each id, and a hash of its messages."""

    def rows(self, record: str, value: Cells) -> Iterator[Cells]:
        """Yield a record's messages, each with the keys of the objects around it as columns."""
        with self._corpus.skipping(record):
            if self._naming.messages:
                yield from self._listed_rows(record, value, self._naming.messages)
            else:
                yield from self._speaker_rows(record, value)

    def _speaker_rows(self, record: str, value: Cells) -> Iterator[Cells]:
        """Yield a row for each column that `--column TITLE=text:SPEAKER` names, in that order."""
        texts = {
            _key_in(value, title): speaker
            for title, speaker in self._naming.speaker_columns.items()
        }
        rest = {key: cell for key, cell in value.items() if key not in texts}
        shared = frozenset(map(column_key, self._naming.name_columns(rest)))
        (rest,) = self._with_id([rest], rest, record)
        rest[SHARED] = shared - self._naming.placed_label_keys
        for key, speaker in texts.items():
            if key is not None and as_text(value[key]):
                yield rest | {"speaker": speaker, "text": value[key]}

    def _listed_rows(self, record: str, value: Cells, path: str) -> Iterator[Cells]:
        found = list(_lists(value, [path] if _key_in(value, path) else path.split("."), []))
        if not found:
            raise UnusableError(f"it has no messages under {path!r}")
        for number, (around, listed) in enumerate(found, 1):
            place = record if len(found) == 1 else f"{record}, list {number}"
            with self._corpus.skipping(place):
                messages = self._messages(place, listed)
                rows = [self._row(around, message) for message in messages]
                # Lists of one record that the user's id joins are one dialogue.
                owner = record if self._has_id(rows[0]) else place
                rows = self._with_id(rows, around[-1], place)
                self._check_id(owner, rows)
                yield from rows

    def _messages(self, place: str, listed: Any) -> list[Cells]:
        """Return the messages in a list of objects, a list of lines or a transcript's text."""
        listed = structured(listed)
        if isinstance(listed, str):
            separator = self._naming.separator
            listed = listed.split(separator) if separator else listed.splitlines()
        if not isinstance(listed, list) or not listed:
            raise UnusableError("it has no list of messages, nor a transcript")
        if all(isinstance(item, dict) for item in listed):
            return [_flat(item) for item in listed]
        if not all(isinstance(item, str) for item in listed):
            raise UnusableError("its messages are neither all objects nor all texts")
        lines = map(TranscriptLine, listed)
        return split_messages(self._corpus, place, lines, self._naming.known_speakers)

    def _row(self, around: list[Cells], message: Cells) -> Cells:
        """Return a message with the keys of the objects around it.

        A key that an inner object has too becomes `outer.KEY`. Of an object that is keyed by the
        speakers' names, a row gets its own speaker's part.
        """
        named = dict(zip(self._naming.name_columns(message), message.values(), strict=True))
        speaker = speaker_name(named.get("speaker"))
        outer: Cells = {}
        for level in reversed(around):
            own = {key: _part_of(speaker, cell) for key, cell in level.items()}
            for key, cell in _flat(own).items():
                while key in message or key in outer:
                    key = f"outer.{key}"
                outer[key] = cell
        shared = frozenset(map(column_key, self._naming.name_columns(outer)))
        return outer | message | {SHARED: shared}

    def _has_id(self, row: Cells) -> bool:
        return "dialogue_id" in self._naming.name_columns(row)

    def _with_id(self, rows: list[Cells], parent: Cells, place: str) -> list[Cells]:
        """Return rows with a `dialogue_id`: their own, their parent's `id`, or a temporary one."""
        if self._has_id(rows[0]):
            return rows
        key = _key_in(parent, "id") or "id"
        for row in rows:
            column = f"outer.{key}" if f"outer.{key}" in row else key
            is_free = key in parent and self._naming.name_columns([column]) == [column]
            row["dialogue_id"] = as_text(row.pop(column, "") if is_free else "") or UNNAMED + place
        return rows

    def _check_id(self, place: str, rows: list[Cells]) -> None:
        """Refuse a list that has the id of an earlier record's, with which it would be fused."""
        cells = zip(self._naming.name_columns(rows[0]), rows[0].items(), strict=True)
        name = "-".join(
            as_text(cell)
            for column, (key, cell) in cells
            if column in ("dialogue_id", "annotator") or key == PART
        )
        if not name:
            raise UnusableError("its id is empty")
        words = digest([list(map(as_text, row.values())) for row in map(_without_shared, rows)])
        first, earlier = self._seen.setdefault(name, (place, words))
        if first != place and earlier == words:
            raise UnusableError(f"it repeats {first}")
        if first != place:
            raise InputError(
                f"{place} has the id {name!r} of {first}, and other content. Name all the keys "
                "that make up the id, each with --column KEY=dialogue_id."
            )


def _without_shared(row: Cells) -> Cells:
    return {key: cell for key, cell in row.items() if key != SHARED}


def _key_in(value: Mapping[str, Any], title: str) -> str | None:
    """Return the key that a user means by `title`, whatever its letter case, or None."""
    if title in value:
        return title
    return next((key for key in value if column_key(key) == column_key(title)), None)


def _lists(value: Any, path: list[str], around: list[Cells]) -> Iterator[tuple[list[Cells], Any]]:
    """Yield each value at the end of a path of keys, after the objects around it."""
    if not path:
        yield around, value
    elif isinstance(value := structured(value), list):
        for item in value:
            if isinstance(item, dict):
                yield from _lists(item, path, around)
    elif isinstance(value, dict) and (key := _key_in(value, path[0])):
        others = {name: cell for name, cell in value.items() if name != key}
        yield from _lists(value[key], path[1:], [*around, others])


def _part_of(speaker: str, cell: Any) -> Any:
    """Return a speaker's part of an object that is keyed by speaker, or else the whole cell."""
    parts = cell.items() if isinstance(cell, dict) else ()
    return next((part for name, part in parts if speaker_name(name) == speaker), cell)


def _flat(value: Cells, depth: int = 0) -> Cells:
    """Return an object with the keys of the objects inside it as its own, such as `meta.topic`."""
    flat: Cells = {}
    for key, cell in value.items():
        if isinstance(cell, dict) and depth < _DEEPEST:
            flat |= {f"{key}.{name}": part for name, part in _flat(cell, depth + 1).items()}
        else:
            flat[key] = cell
    return flat
