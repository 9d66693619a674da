"""Splitting the lines of a transcript, such as "Ada: Hello.", into messages."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from annotate.corpora.corpus import Corpus, UnusableError, speaker_name

_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?(?: ?[AaPp][Mm]\b)?"
_NAME = r"[^\s:\uff1a\[(\"][^:\uff1a!?\"\u3002\uff0c\t]{0,39}?"
_SPOKEN = re.compile(
    rf"(?:[\[(]?(?P<before>{_CLOCK})[\])]?[ \t-]{{0,9}})?(?:- )?(?P<name>{_NAME})"
    rf"(?: {{0,9}}[\[(](?P<after>{_CLOCK})[\])])? ?(?:\uff1a|:(?![\d/)(]))(?P<text>.*)",
    re.DOTALL,
)
_HEADING = re.compile(rf"(?P<name>{_NAME})(?: {{2,9}}|\t)(?P<after>{_CLOCK})")
"""A line with only a name and a time, which meeting software writes above each message."""
_FRONT_MATTER = ("date", "title", "location", "duration", "participants", "transcript", "time")
_MANY_MESSAGES = 6


@dataclass(frozen=True)
class TranscriptLine:
    """One line of a transcript, with what its file's format says about it."""

    text: str
    time: str = ""
    voice: str = ""
    """The speaker, if the format marks one apart from the text."""


def begins_message(line: str) -> bool:
    """Tell whether a line has the form of a message's first line."""
    return _match(line.strip()) is not None


def split_messages(
    corpus: Corpus, record: str, lines: Iterable[TranscriptLine], known: Collection[str]
) -> list[dict[str, str]]:
    """Return a transcript's messages, each with `speaker`, `text` and `time`.

    A line that names no speaker continues the message above it. Raise UnusableError if no line
    names one.

    Args:
        corpus: Where to record the warnings.
        record: The transcript's place, for the warnings.
        lines: The transcript's lines, in order.
        known: The names that are certainly speakers, as `speaker_name` spells them.
    """
    matched = [(line, _match(line.text.strip())) for line in lines if line.text.strip()]
    counts = Counter(speaker_name(found["name"]) for _, found in matched if found)
    has_voices = any(line.voice for line, _ in matched)
    messages: list[tuple[str, str, list[str]]] = []
    above = 0
    for line, found in matched:
        name = speaker_name(found["name"]) if found and not has_voices else ""
        if not messages and name in _FRONT_MATTER and counts[name] == 1:
            name = ""
        if line.voice:
            messages.append((line.voice, line.time, [line.text.strip()]))
        elif found and name and (name in known or counts[name] > 1 or _is_name(found["name"])):
            parts = found.groupdict("")
            time = line.time or parts.get("before") or parts["after"]
            messages.append((found["name"].strip(), time, [parts.get("text", "").strip()]))
        elif messages:
            messages[-1][2].append(line.text.strip())
        else:
            above += 1
    if not messages:
        raise UnusableError('no line names a speaker; begin each message with "Name: "')
    if above:
        corpus.warn(record, f"{above} lines above the first speaker were left out", "text")
    once = [n for n, _, _ in messages if counts[key := speaker_name(n)] == 1 and key not in known]
    if once and len(messages) >= _MANY_MESSAGES and not has_voices:
        reason = f"check that these are speakers, since each speaks once: {', '.join(once):.200}"
        corpus.warn(record, reason, "text")
    return [
        {"speaker": name, "time": time, "text": "\n".join(filter(None, texts))}
        for name, time, texts in messages
    ]


def _match(line: str) -> re.Match[str] | None:
    return _HEADING.fullmatch(line) or _SPOKEN.fullmatch(line)


def _is_name(text: str) -> bool:
    """Tell whether the words before a colon are a name, unlike "The point is"."""
    words = text.split()
    return len(words) == 1 or not (words[0][0].islower() or _is_lower_word(words[-1]))


def _is_lower_word(word: str) -> bool:
    return len(word) > 1 and word[0].islower()
