"""Reading a ConvoKit corpus: a folder with utterances.jsonl, and metadata in files beside it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotate.corpora.corpus import Corpus, UnusableError, inner
from annotate.corpora.dialogue_rows import Row
from annotate.corpora.source_contents import Record
from annotate.corpora.spool import Spool
from annotate.input import files
from annotate.input.files import as_text

_UTTERANCES = ("utterances.jsonl", "utterances.json")


def utterances_file(folder: Path) -> Path | None:
    return next((folder / name for name in _UTTERANCES if (folder / name).is_file()), None)


def rows(corpus: Corpus, records: Iterator[Record], folder: Path) -> Iterator[tuple[str, Row]]:
    """Yield a row for each utterance, with its own and its conversation's metadata as columns."""
    conversations = _facts(folder / "conversations.json")
    speakers = _facts(folder / "users.json") | _facts(folder / "speakers.json")
    spool: Spool[Record] = Spool()
    for record, said in records:
        name = (
            as_text(said.get("conversation_id", said.get("root"))) if isinstance(said, dict) else ""
        )
        if name:
            spool.add(name, [(record, said)])
        else:
            corpus.skip(record, "it has no conversation_id", "row")
    for name, thread in spool.drain():
        with corpus.skipping(f"{corpus.file}, conversation {name}"):
            for record, said in _in_order(thread):
                speaker = as_text(said.get("speaker", said.get("user")))
                role = {k: v for k, v in speakers.get(speaker, {}).items() if k == "role"}
                own = {"dialogue_id": name, "speaker": speaker, "text": said.get("text")}
                yield record, conversations.get(name, {}) | role | inner(said, "meta") | own


def _facts(path: Path) -> dict[str, dict[str, Any]]:
    """Return the metadata in a ConvoKit file, by speaker or conversation id. It may be absent."""
    if not path.is_file():
        return {}
    values = files.json_records(files.decode(files.read_bytes(path), str(path)), str(path))
    return {
        name: inner(facts, "meta") if "meta" in facts else facts
        for _, value in values
        for name, facts in (value.items() if isinstance(value, dict) else ())
        if isinstance(facts, dict)
    }


def _in_order(thread: list[Record]) -> list[Record]:
    """Return a conversation's utterances as spoken: by reply, else by time, else as given."""
    ids = {as_text(said.get("id")) for _, said in thread}
    replies: dict[str, list[Record]] = {}
    for record, said in thread:
        parent = as_text(said.get("reply-to", said.get("reply_to")))
        replies.setdefault(parent if parent in ids else "", []).append((record, said))
    if any(parent and len(answers) > 1 for parent, answers in replies.items()):
        raise UnusableError("its replies branch, so it is a thread and not one dialogue")
    starts = replies.get("", [])
    if all(isinstance(said.get("timestamp"), int | float) for _, said in starts):
        starts.sort(key=lambda start: start[1]["timestamp"])
    ordered = []
    for start in starts:
        ordered.append(start)
        while (name := as_text(ordered[-1][1].get("id"))) and name in replies:
            ordered += replies.pop(name)
    if len(ordered) != len(thread):
        raise UnusableError("its replies go round in a circle")
    return ordered
