"""Telling a mended typing error from a small change that alters what a message says."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from schemas.dialogue import Utterance
from schemas.hashing import normalise
from schemas.near_copies import same_message

_WORD = re.compile(r"[\u3040-\u9fff]|(?<!\w)-\d+|[^\W\u3040-\u9fff]+")
_APOSTROPHE = re.compile(r"['`\u2018\u2019\u00b4]")
_NOT = re.compile(
    r"not|cannot|(ai|are|ca|could|did|do|does|had|has|have|is|might|must|need|sha|should|was|were"
    r"|wo|would)?nt"
)
"""A pattern for "not" and its contractions, written without their apostrophes."""
_NEGATION = re.compile(
    r"no|nope|never|none|nobody|nothing|nowhere|neither|nor|non|without|hardly|barely|scarcely"
    r"|[不没沒无無未别別非]"
)
_NUMBER = re.compile(
    r"-?\d+|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty"
    r"|(thir|four|for|fif|six|seven|eigh|nine)(teen|ty)|(hundred|thousand|million|billion|dozen)s?"
    r"|half|once|twice|first|second|third|(four|fif|six|seven|eigh|nin|ten)th"
    r"|[零一二两兩三四五六七八九十百千万萬亿億半]"
)
_NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non")


def differs_by_typing_errors(one: Utterance, other: Utterance) -> bool:
    """Tell whether two messages are the same but for typing errors, so that one label fits both.

    A negation or a number that was changed, added, dropped or moved is no typing error. Digits are
    known in any language, and the words in English and Chinese.
    """
    if not same_message(one, other):
        return False
    first, second = _words(one.text), _words(other.text)
    return first == second or all(
        _say_the_same(first[start:end], second[other_start:other_end])
        for change, start, end, other_start, other_end in SequenceMatcher(
            None, first, second
        ).get_opcodes()
        if change != "equal"
    )


def _words(text: str) -> list[str]:
    return _WORD.findall(_APOSTROPHE.sub("", normalise(text)))


def _say_the_same(before: Sequence[str], after: Sequence[str]) -> bool:
    """Tell whether words and those that replaced them have the same negations and numbers."""
    if "".join(before) == "".join(after):
        return True
    if _negates(before, after) or _negates(after, before):
        return False
    return _negations_and_numbers(before) == _negations_and_numbers(after)


def _negates(words: Sequence[str], others: Sequence[str]) -> bool:
    """Tell whether one of `words` became its opposite among `others`, as happy becomes unhappy."""
    opposites = {prefix + word for word in words for prefix in _NEGATING_PREFIXES}
    opposites |= {word.removesuffix("ful") + "less" for word in words}
    return not opposites.isdisjoint(set(others) - set(words))


def _negations_and_numbers(words: Sequence[str]) -> list[str]:
    found = []
    for word in words:
        if _NOT.fullmatch(word):
            found.append("not")
        elif _NEGATION.fullmatch(word) or _NUMBER.fullmatch(word):
            found.append(word)
    return found
