"""Reading chats in OpenAI's layout, where each record is a dialogue with a list of `messages`."""

from collections.abc import Iterable, Iterator
from typing import Any

from annotate.corpora.column_names import Naming
from annotate.corpora.corpus import Corpus, objects, speaker_name
from annotate.corpora.dialogue_rows import Row
from annotate.corpora.shapes import PART, UNNAMED
from annotate.input.files import as_text

_INSTRUCTING = ("system", "developer")
_TOOLS = ("tool", "function")


def recognises(record: dict[str, Any], naming: Naming) -> bool:
    said = _named(record, naming).get("messages")
    return isinstance(said, list) and any(isinstance(m, dict) and "role" in m for m in said)


def rows(
    corpus: Corpus, records: Iterable[tuple[str, Any]], naming: Naming
) -> Iterator[tuple[str, Row]]:
    """Yield one table row for each message of each chat.

    A chat's other keys become columns of all its rows. System messages become its background, and
    tools' messages are left out.
    """
    seen: dict[str, str] = {}
    for record, value in records:
        with corpus.skipping(record):
            whole = _named(value, naming) if isinstance(value, dict) else {}
            said = objects(whole, "messages")
            del whole["messages"]
            name = as_text(whole.pop("dialogue_id" if "dialogue_id" in whole else "id", ""))
            if name and seen.setdefault(key := f"{whole.get(PART)}/{name}", record) != record:
                corpus.skip(record, f"it repeats the id of {seen[key]}")
                continue
            told = [_text(corpus, m) for m in said if speaker_name(m.get("role")) in _INSTRUCTING]
            whole["background"] = as_text(whole.get("background")) or "\n".join(told)
            whole["dialogue_id"] = name or UNNAMED + record
            spoken = [m for m in said if speaker_name(m.get("role")) not in _INSTRUCTING]
            if not spoken:
                corpus.skip(record, "it has no message")
            for message in spoken:
                role = as_text(message.get("role"))
                if speaker_name(role) in _TOOLS:
                    corpus.tally("a tool's message was left out", "text")
                    continue
                own = {k: v for k, v in message.items() if k not in ("content", "name")}
                speaker = as_text(message.get("name")) or role
                yield record, whole | own | {"speaker": speaker, "text": _text(corpus, message)}


def _named(record: dict[str, Any], naming: Naming) -> dict[str, Any]:
    """Return a record with its own keys for `messages` and `dialogue_id` renamed to those."""
    pairs = zip(record, naming.name_columns(map(str, record)), strict=True)
    return {
        ours if ours in ("messages", "dialogue_id") else key: record[key] for key, ours in pairs
    }


def _text(corpus: Corpus, message: dict[str, Any]) -> str:
    if not isinstance(content := message.get("content"), list):
        return as_text(content)
    parts = [as_text(part.get("text") if isinstance(part, dict) else part) for part in content]
    if not all(parts):
        corpus.tally("a part of a message that is not text was left out", "text")
    return "\n".join(filter(None, parts))
