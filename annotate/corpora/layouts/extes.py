"""Reading the ExTES corpus: model-written support dialogues, with scenarios and strategies."""

from typing import Any

from annotate.corpora.corpus import Corpus, Message, Records, inner, names, objects
from annotate.input.files import as_text
from guidelines.builtin import SUPPORT
from schemas.hashing import normalise

_ROLES = {"user": "seeker", "ai": "supporter"}
_STRATEGY = "ai strategy"


def recognises(record: dict[str, Any]) -> bool:
    said = record.get("content")
    return isinstance(said, list) and any(
        isinstance(item, dict) and _keyed(item).keys() & _ROLES.keys() for item in said
    )


def read(corpus: Corpus, records: Records) -> None:
    def read_dialogue(record: str, entry: Any) -> None:
        messages = []
        for item in map(_keyed, objects(entry, "content")):
            # An item without its text still counts, so that the loss is reported.
            for key in [key for key in item if key in _ROLES] or ["ai"]:
                strategy = names(item.get(_STRATEGY)) if key == "ai" else ()
                text = _keyed(inner(item, key)).get("response", item.get(key))
                messages.append(Message(_ROLES[key], as_text(text), strategy))
        corpus.add(
            record,
            SUPPORT,
            messages,
            background=as_text(entry.get("description")),
            meta={"scenario": " ".join(as_text(entry.get("scene")).split())},
        )

    corpus.each(records, read_dialogue)


def _keyed(item: dict[str, Any]) -> dict[str, Any]:
    return {normalise(key): value for key, value in item.items()}
