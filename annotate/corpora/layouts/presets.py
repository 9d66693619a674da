"""Corpora that list their labels apart from their messages, and the step that joins the two.

After that step they are nested lists of messages like any other.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from annotate.corpora.corpus import Corpus, UnusableError, inner, objects
from annotate.input.files import as_text

_DEAL_ACTIONS = ("Submit-Deal", "Accept-Deal", "Reject-Deal", "Walk-Away")


@dataclass(frozen=True)
class Preset:
    """How to read one corpus: the keys of its messages and labels, and a function to join them."""

    messages: str
    labels: str
    join: Callable[[Corpus, dict[str, Any]], list[dict[str, Any]]]

    def recognises(self, record: dict[str, Any]) -> bool:
        return all(isinstance(record.get(key), list) for key in (self.messages, self.labels))

    def joined(self, corpus: Corpus, record: Any) -> Any:
        """Return a record in which each message holds its own labels."""
        if not isinstance(record, dict) or not self.recognises(record):
            return record
        rest = {key: value for key, value in record.items() if key != self.labels}
        return rest | {self.messages: self.join(corpus, record)}


def _casino(corpus: Corpus, record: dict[str, Any]) -> list[dict[str, Any]]:
    """Return CaSiNo's messages with their own and their speaker's labels, without deal actions."""
    # The labels are in the order of the messages, but leave out a few.
    waiting = record["annotations"][::-1]
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in waiting):
        raise UnusableError("its annotations are not pairs of a text and its labels")
    messages = []
    for message in objects(record, "chat_logs"):
        text = message.get("text")
        labels = waiting.pop()[1] if waiting and waiting[-1][0] == text else ""
        if text in _DEAL_ACTIONS:
            corpus.tally("a deal action, which is no speech, was left out")
        else:
            messages.append(
                message
                | {"speaker": message.get("id"), "strategies": labels}
                | _self_report(record, message.get("id"))
            )
    if waiting:
        raise UnusableError(f"its annotation of {waiting[-1][0]!r:.60} matches no message")
    return messages


def _self_report(record: dict[str, Any], speaker: object) -> dict[str, Any]:
    """Return a CaSiNo speaker's `priority` for each rank and their `satisfaction`, and no more."""
    own = inner(inner(record, "participant_info"), str(speaker))
    ranking = {f"priority.{rank.lower()}": good for rank, good in inner(own, "value2issue").items()}
    return ranking | {"satisfaction": inner(own, "outcomes").get("satisfaction", "")}


def _molweni(_: Corpus, record: dict[str, Any]) -> list[dict[str, Any]]:
    """Return Molweni's messages with their `links`, such as `QAP 1; Comment 3`, counted from 1."""
    messages = objects(record, "edus")
    links: list[list[str]] = [[] for _ in messages]
    for relation in objects(record, "relations"):
        ends = relation.get("x"), relation.get("y")
        if not all(type(end) is int and 0 <= end < len(messages) for end in ends):
            raise UnusableError(f"its relation {relation!r:.80} points to no message")
        links[relation["y"]].append(f"{relation.get('type')} {relation['x'] + 1}")
    # A few messages have no speaker. Leaving them out would shift every link after them.
    return [
        message | {"speaker": as_text(message.get("speaker")) or "unknown", "links": "; ".join(own)}
        for message, own in zip(messages, links, strict=True)
    ]


PRESETS = (Preset("chat_logs", "annotations", _casino), Preset("edus", "relations", _molweni))
