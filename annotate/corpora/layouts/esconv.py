"""Reading the ESConv corpus, as released (one JSON list) or prepared (JSON Lines for each split).

The strategies' spellings are unified. A supporter's opening greeting stays in the history, before
turn 1.
"""

from pathlib import Path
from typing import Any

from annotate.corpora.corpus import Corpus, Message, Records, inner, names, objects, speaker_name
from annotate.input.files import as_text
from guidelines.builtin import SUPPORT
from schemas.identity import SPLIT_SPELLINGS

_ROLES = {
    **dict.fromkeys(("seeker", "speaker", "usr"), "seeker"),
    **dict.fromkeys(("supporter", "listener", "sys"), "supporter"),
}


def recognises(record: dict[str, Any]) -> bool:
    said = record.get("dialog")
    return isinstance(said, list) and any(
        isinstance(item, dict) and message(item).speaker in SUPPORT.roles for item in said
    )


def read(corpus: Corpus, records: Records) -> None:
    def read_dialogue(record: str, entry: Any) -> None:
        items = objects(entry, "dialog")
        prepared = any("text" in item for item in items)
        corpus.add(
            record,
            SUPPORT,
            [message(item) for item in items],
            background=as_text(entry.get("situation")),
            meta={key: as_text(entry.get(key)) for key in ("emotion_type", "problem_type")},
            split=SPLIT_SPELLINGS.get(Path(corpus.file).stem.casefold()) if prepared else None,
        )

    corpus.each(records, read_dialogue)


def message(item: dict[str, Any]) -> Message:
    """Convert one message of ESConv, or of a corpus made from it. Its main strategy comes first."""
    speaker = speaker_name(item.get("speaker"))
    strategy = item.get("strategy", inner(item, "annotation").get("strategy"))
    return Message(
        _ROLES.get(speaker, speaker),
        as_text(item.get("content", item.get("text"))),
        names(strategy) + names(item.get("all_strategy")),
    )
