"""Telling whether a label's text repeats a message that a question must not show."""

import re
from functools import lru_cache

from schemas.dialogue import Dialogue
from schemas.hashing import normalise

_UNSPACED = (
    r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
)
"""The scripts that put no spaces between words. Each of their characters counts as a word."""
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")


def quotes_a_later_message(text: str, dialogue: Dialogue, turn: int) -> bool:
    """Tell whether a text repeats a message that comes after a turn."""
    later = dialogue.utterances[_shown(dialogue, turn) :]
    return any(_quotes(text, message.text) for message in later)


def reveals_a_later_message(text: str, dialogue: Dialogue, turn: int) -> bool:
    """Tell whether a text repeats a message after a turn, with words that were not said before."""
    shown = dialogue.utterances[: _shown(dialogue, turn)]
    return quotes_a_later_message(text, dialogue, turn) and not any(
        _words(text) in _words(message.text) for message in shown
    )


def _shown(dialogue: Dialogue, turn: int) -> int:
    """Return the number of messages up to the end of a turn."""
    return dialogue.lead_in + turn * (2 if dialogue.unit == "exchange" else 1)


def _quotes(text: str, message: str) -> bool:
    """Tell whether a text is a run of a message's words, or holds all of that message.

    A message of one word, such as "No.", is not quoted by every text that has that word.
    """
    ours, theirs = _words(text), _words(message)
    return ours in theirs or (theirs in ours and len(theirs.split()) > 1)


@lru_cache(maxsize=8_192)
def _words(text: str) -> str:
    """Return a text's words without case or punctuation, with a space on each side of each."""
    plain = normalise(text)
    return f" {' '.join(_WORD.findall(plain)) or plain} "
