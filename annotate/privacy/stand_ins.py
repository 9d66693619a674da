"""Replacing personal details by stand-ins such as [NAME 2], the same one everywhere."""

import html
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from schemas.dialogue import Dialogue
from schemas.scheme import Scheme

STAND_IN = re.compile(r"\[[A-Z][A-Z -]{1,30} \d{1,7}\]")
_LETTER = "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u0dff\u1e00-\u1fff"
"""The ranges of letters, for a regular expression, of scripts that put spaces between words.

In other scripts a name may touch its neighbours.
"""
_WORD = re.compile(f"[{_LETTER}]+|[0-9]+")
_MARKUP = r'</?\w+|\b(?:class|style)="[^"]*"|&\w+;'
_STRUCTURE = {
    "id",
    "key",
    "dialogue",
    "rewords",
    "resolved",
    "polarity",
    "mode",
    "salt",
    "speaker",
    "from_name",
    "to_name",
    "type",
    "origin",
    "choices",
    "alias",
    "model_version",
    "choice",
    "completed_by",
    "updated_by",
    "created_at",
    "updated_at",
    "unique_id",
    "flags",
    "planted",
}
"""The keys of stored JSON that redaction skips, because their values are never anyone's words."""


class StandIns:
    """A replacer of given texts by their stand-ins, in strings, JSON values and dialogues.

    It replaces whole words, also in their HTML spelling, and in any letter case unless they are
    listed in `exact`.
    """

    def __init__(
        self,
        stand_ins: Mapping[str, str],
        labels: Collection[str] = (),
        exact: Collection[str] = (),
    ) -> None:
        """Prepare to replace each key of `stand_ins` by its value.

        A JSON value that equals one of `labels` is left alone, so that redacting a person called
        Joy changes no emotion.
        """
        self._labels = labels
        self._by_word: dict[str, list[tuple[str, str, str]]] = {}
        for text, stand_in in stand_ins.items():
            if text.strip():
                pattern = _pattern(text) if text in exact else f"(?i:{_pattern(text)})"
                word = max(_WORD.findall(text.lower()), key=len, default="")
                self._by_word.setdefault(word, []).append((text, pattern, stand_in))

    def text(self, text: str) -> str:
        words = {"", *_WORD.findall(text.lower())} & self._by_word.keys()
        if not words:
            return text
        near = sorted((one for w in words for one in self._by_word[w]), key=_longest_first)
        after = f"|{_MARKUP}" if text.startswith("<") and "</" in text else ""
        choices = "|".join(f"({pattern})" for _, pattern, _ in near)
        return re.sub(
            f"{STAND_IN.pattern}|{choices}{after}",
            lambda found: near[found.lastindex - 1][2] if found.lastindex else found[0],
            text,
        )

    def json(self, value: Any) -> Any:
        if isinstance(value, str):
            return value if value in self._labels else self.text(value)
        if isinstance(value, list):
            return [self.json(one) for one in value]
        if isinstance(value, dict):
            return {k: v if _structural(k, v) else self.json(v) for k, v in value.items()}
        return value

    def dialogue(self, dialogue: Dialogue) -> Dialogue:
        return dialogue.replace(
            background=self.text(dialogue.background),
            meta={key: self.text(text) for key, text in dialogue.meta.items()},
            utterances=[
                one.model_copy(update={"text": self.text(one.text), "name": self.text(one.name)})
                for one in dialogue.utterances
            ],
        )


def label_words(schemes: Iterable[Scheme]) -> set[str]:
    """Return the names of the schemes and of their roles, fields and options."""
    return {
        str(word)
        for scheme in schemes
        for field in scheme.fields
        for word in (scheme.name, *scheme.roles, field.name, *field.names)
    }


def stood_for(redacted: str, original: str) -> dict[str, str] | None:
    """Compare a redacted text with its original, and map each replaced part to its stand-in.

    The parts are in lower case. Return None if `redacted` was not made from `original`.
    """
    first, *parts = (part.lower() for part in STAND_IN.split(" ".join(redacted.split())))
    rest = " ".join(original.split()).lower()
    if not rest.startswith(first):
        return None
    rest, found = rest[len(first) :], {}
    stand_ins = STAND_IN.findall(redacted)
    for position, (stand_in, part) in enumerate(zip(stand_ins, parts, strict=True), 1):
        end = len(rest) - len(part) if position == len(parts) else rest.find(part, 1)
        if end < 1 or not rest.startswith(part, end):
            return None
        found[rest[:end]] = stand_in
        rest = rest[end + len(part) :]
    return None if rest else found


def strings_in(value: Any) -> Iterator[str]:
    """Yield every string in a JSON value, at any depth, apart from its keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings_in(inner)


def _structural(key: str, value: object) -> bool:
    texts = value if isinstance(value, list) else [value]
    plain = all(not isinstance(one, dict | list) for one in texts)
    return key in _STRUCTURE and (plain or key.endswith("_by"))


def _longest_first(entry: tuple[str, str, str]) -> tuple[int, str]:
    return -len(entry[0]), entry[0]


def _pattern(text: str) -> str:
    def written(letter: str) -> str:
        if letter == " ":
            return r"(?:\s|<br ?/?>)+"
        if letter in "'’":
            return "(?:['’]|&#x27;|&#39;)"
        if letter in '&<>"':
            return f"(?:{html.escape(letter)}|&#{ord(letter)};|{letter})"
        if letter == "$":
            return "\\$\u2060?"  # Screens put an invisible word joiner after a $.
        return re.escape(letter)

    def edge(letter: str, look: str) -> str:
        kind = "0-9" if letter.isdigit() else _LETTER
        return f"(?{look}[{kind}])" if _WORD.match(letter) else ""

    text = " ".join(text.split())
    return edge(text[0], "<!") + "".join(map(written, text)) + edge(text[-1], "!")
