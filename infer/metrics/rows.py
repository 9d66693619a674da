"""Reading files of responses: JSON Lines, one turn a row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from annotate.input.files import as_text, decode, is_json, json_records, read_bytes
from schemas.dialogue import Utterance
from schemas.errors import InputError, Notice
from schemas.hashing import digest, normalise

MAX_CHARACTERS = 20_000
"""The most characters that a response or a reference may have to be scored.

Aligning two texts takes time for each pair of their words.
"""


@dataclass(frozen=True)
class ResponseRow:
    """One system's response to one turn, with the reference and history that it is scored on."""

    dialogue: str
    """The id of the row's dialogue, by which rows are grouped for intervals.

    A row that names no dialogue gets an id of its own.
    """
    turn: str
    response: str | None
    """The text that the system generated, or None if generating it failed."""
    reference: str
    said: tuple[Utterance, ...] = ()
    """The utterances that came before the response."""

    @property
    def key(self) -> tuple[str, str]:
        return self.dialogue, self.turn


@dataclass(frozen=True)
class Responses:
    """The response rows that were read, by system, and the records that were skipped."""

    systems: dict[str, list[ResponseRow]]
    skipped: list[Notice]


def read_responses(files: Sequence[str | Path], needs: str) -> Responses:
    """Read JSON Lines files of responses, grouped by their `system` key or else by file.

    `needs` is the key that a row must have beside its response: `reference` or `history`.
    """
    found = Responses({}, [])
    for path in map(Path, files):
        text = decode(read_bytes(path), str(path))
        if not is_json(text):
            raise InputError(
                f'{path} is not JSON Lines. Write each row as {{"{needs}": ..., "response": ...}}.'
            )
        own = rows_from(json_records(text, str(path)), needs, str(path))
        if twice := own.systems.keys() & found.systems.keys():
            raise InputError(
                f"{path} and an earlier file both hold the system {min(twice)!r}. "
                "Give them one at a time, or change `system` in one."
            )
        found.systems.update(own.systems)
        found.skipped.extend(own.skipped)
    return found


def rows_from(records: Iterable[tuple[str, Any]], needs: str, origin: str) -> Responses:
    """Turn JSON records into response rows by system, skipping those that cannot be used."""
    found = Responses({}, [])
    places: dict[tuple[str, str, str], str] = {}
    repeats: dict[tuple[str, str, str], int] = {}
    for record, value in records:
        try:
            if not isinstance(value, dict):
                raise ValueError("it is not an object")
            given = {normalise(key): item for key, item in value.items()}
            system = as_text(given.get("system")) or origin
            response, reference, said = _read_texts(given, needs)
        except ValueError as error:
            found.skipped.append(Notice(record, str(error)))
            continue
        dialogue, turn = as_text(given.get("dialogue_id")), as_text(given.get("turn"))
        # A row without ids is matched across systems by its reference and history.
        if not (dialogue and turn):
            content = digest([reference, [u.text for u in said]])
            count = repeats.get((system, dialogue, content), 0) + 1
            repeats[system, dialogue, content] = count
            dialogue, turn = dialogue or f"{content}-{count}", f"{content}-{count}"
        if (key := (system, dialogue, turn)) in places:
            raise InputError(
                f"{record}: {dialogue}, turn {turn} is also in {places[key]}. "
                "Remove one, or tell them apart with a `system` key."
            )
        places[key] = record
        found.systems.setdefault(system, []).append(
            ResponseRow(dialogue, turn, response, reference, said)
        )
    if not found.systems:
        cause = (
            f"{found.skipped[0].record}: {found.skipped[0].reason}" if found.skipped else "empty"
        )
        raise InputError(f"{origin} has no usable row ({cause}). Each needs response and {needs}.")
    return found


def _read_texts(given: dict[str, Any], needs: str) -> tuple[str | None, str, tuple[Utterance, ...]]:
    """Return a record's response, reference and history, or raise ValueError if it is unusable."""
    if "response" not in given:
        raise ValueError(f"it has no response, only {', '.join(given):.200}")
    for name in ("response", "reference"):
        if isinstance(given.get(name), list | dict):
            raise ValueError(f"its {name} is not one text")
        if len(as_text(given.get(name))) > MAX_CHARACTERS:
            raise ValueError(f"its {name} is over the limit of {MAX_CHARACTERS:,} characters")
    reference = as_text(given.get("reference"))
    said = _read_history(given) if needs == "history" else ()
    if not (said if needs == "history" else reference):
        raise ValueError(f"it has no {needs}")
    return None if given["response"] is None else as_text(given["response"]), reference, said


def _read_history(given: dict[str, Any]) -> tuple[Utterance, ...]:
    """Return the utterances before a record's response, from its `history` and `seeker` keys."""
    history = given.get("history") or []
    if not isinstance(history, list) or not all(
        isinstance(item, dict) and {"speaker", "text"} <= item.keys() for item in history
    ):
        raise ValueError("its history is not a list of {speaker, text}")
    said = [Utterance(speaker=as_text(u["speaker"]), text=as_text(u["text"])) for u in history]
    # In a dataset's rows, the seeker's latest message is not part of `history`.
    if seeker := as_text(given.get("seeker")):
        said.append(Utterance(speaker="seeker", text=seeker))
    return tuple(said)
