"""Reading and writing the text in which the MENTOS corpus holds its 22 emotion scores."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from schemas.support import BASIC, EMOTIONS, MIXED

_TITLES = {"gratitude": "Gratitude/Love/Caring", "hope": "Hope/Optimism"}
_SCORE = re.compile(
    rf"\b({'|'.join(EMOTIONS)})(?:/\w{{1,12}}){{0,2}} ?(?:\([^()]{{0,40}}\))? ?: ?"
    r"(-?\d{1,9}(?:\.\d{1,9})?)",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r"(?:[\s,;]|\[basic\]|\[mixed\])*", re.IGNORECASE)


@dataclass(frozen=True)
class ParsedEmotions:
    scores: dict[str, int | None]
    prose: str
    """The free text that followed the list of emotion scores."""


def parse_emotions(text: str) -> ParsedEmotions:
    """Parse a MENTOS emotion text into scores. A score that is absent or off the scale is None."""
    if re.fullmatch(r"(emotion: *)?unbothered or oblivious\.?", text.strip(), re.IGNORECASE):
        return ParsedEmotions(dict.fromkeys(EMOTIONS, 0), "")  # The paper's "no emotion".
    found: dict[str, int | None] = {}
    end = 0
    for match in _SCORE.finditer(text):
        gap = text[end : match.start()]
        # An unreadable score within a line is passed over. Words on a later line end the list.
        if found and not _SEPARATOR.fullmatch(gap.partition("\n")[2]):
            break
        score = float(match[2])
        found.setdefault(match[1].casefold(), int(score) if score in (0, 1, 2, 3) else None)
        end = match.end()
    return ParsedEmotions({i: found.get(i) for i in EMOTIONS}, text[end:].strip(" .,\r\n"))


def format_emotions(scores: Mapping[str, int | None]) -> str:
    """Return emotion scores as the text that MENTOS's files hold, leaving out missing scores."""
    basic = [
        f"{name.title()} (opposite {BASIC[(position + 4) % 8].title()}): {scores[name]}"
        for position, name in enumerate(BASIC)
        if scores.get(name) is not None
    ]
    mixed = [
        f"{_TITLES.get(name, name.title())} ({' + '.join(parts)}): {scores[name]}"
        for name, parts in MIXED.items()
        if scores.get(name) is not None
    ]
    return f"[Basic] {', '.join(basic)}  \n[Mixed] {', '.join(mixed)}"
