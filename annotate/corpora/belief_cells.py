"""Parsing a cell of beliefs as people type it, and refusing one that could mean two things."""

import re
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from annotate.input.files import as_text
from schemas.beliefs import Polarity, Stated
from schemas.fields import BeliefList, is_placeholder
from schemas.hashing import normalise

NONE = ("none", "(none)")
"""The texts by which a cell says that its list is empty."""

_BULLET = r"(?:[-+*>\u2010-\u2015\u2022\u2023\u2043\u00b7\u25a0-\u25ff\uf0b7]+|\(?\d{1,2}[.)])\s*"
_COLON = r"\s*[:\uff1a]"
# A hyphen with no space beside it joins words, as in "positive-sounding".
_SEPARATOR = rf"(?:{_COLON}|\s*(?:[-=]>|[=\u2012-\u2015]|--+)|\s+-|-\s)"
_SINCE = r"(?:\s+since\s+turn\s+\d+|\s*\d{1,2})?"
_UNCHANGED = re.compile(
    r"(the |still the )?same( (as )?(above|before|previous|last( turn)?|(turn|row) \d+))?"
    r"|(as|see) (above|before)|ditto|unchanged|no changes?|同上|不变|不變"
)


def read_beliefs(field: BeliefList, cell: Any) -> list[Stated]:
    """Return the beliefs in a cell, or raise ValueError with the cause and the remedy.

    A cell has one belief for each line or list item. A list bullet, or a dash in place of the
    colon, makes no difference. A line with no mark is a belief of neither kind, and is kept as it
    is. So is an item that is a dict, as in tomkit's exports.

    Example:
        >>> read_beliefs(BeliefList(name="doubts"), "- Concern - It is far.")[0].text
        'It is far.'
    """
    if isinstance(cell, dict):
        raise ValueError("a text or a list of beliefs is needed")
    if not isinstance(cell, list):
        text = as_text(cell)
        if normalise(_without_bullet(text)) in NONE:
            return []
        cell = [line for line in text.splitlines() if line.strip()] or [text]
    beliefs = []
    for item in cell:
        beliefs += [_from_dict(item)] if isinstance(item, dict) else _typed(field, as_text(item))
    return beliefs


def beliefs_as_written(field: BeliefList, cell: str) -> list[dict[str, Any]]:
    """Return, as dicts, the beliefs in a cell that tomkit wrote, whatever words they hold."""
    beliefs = []
    for line in filter(None, map(as_text, [] if normalise(cell) in NONE else cell.splitlines())):
        mark, *text = re.split(_COLON, line, maxsplit=1)
        polarity = _marks(field).get(re.sub(r" since turn \d+$", "", normalise(mark)))
        marked = polarity and any(text)
        beliefs.append(
            {"text": text[0].strip(), "polarity": polarity} if marked else {"text": line}
        )
    return beliefs


def _from_dict(item: dict[str, Any]) -> Stated:
    text, polarity = as_text(item.get("text")), as_text(item.get("polarity")).casefold()
    if not text or polarity not in ("", "positive", "negative"):
        raise ValueError(f"{item!r:.80} is not a text that is positive, negative or neither")
    return Stated.model_validate({"text": text, "polarity": polarity or None})


def _typed(field: BeliefList, line: str) -> list[Stated]:
    """Return the beliefs on one line. It has several if a semicolon stands before a later mark."""
    mark = _mark_pattern(field)
    parts = [line]
    if re.match(mark, _without_bullet(line), re.I):
        parts = re.split(rf"[;\uff1b|]\s*(?=(?:{_BULLET})?{mark})", line, flags=re.I)
    return [_one_belief(field, part.strip()) for part in parts]


def _one_belief(field: BeliefList, line: str) -> Stated:
    text, polarity = line, None
    if found := re.match(_mark_pattern(field), bare := _without_bullet(line), re.I):
        text = bare[found.end() :].strip()
        said = normalise(found[0]).lstrip("([*")
        polarity = _marks(field)[max(filter(said.startswith, _marks(field)), key=len)]
        if not text:
            raise ValueError(f"{line!r:.80} has no text. Put each belief on its mark's own line")
    _refuse_if_unclear(field, line, _without_bullet(text), marked=bool(polarity))
    return Stated(text=text, polarity=polarity)


def _refuse_if_unclear(field: BeliefList, line: str, text: str, marked: bool) -> None:
    """Raise ValueError if a line's `text`, which follows its mark, may not be just one belief."""
    shown, words = f"{line!r:.80}", normalise(text)
    kinds = _any_of(*_marks(field))
    ended = _any_of("resolved", field.resolved)
    if is_placeholder(text) or words in NONE:
        raise ValueError(f"{shown} is a placeholder")
    if _UNCHANGED.fullmatch(words.strip(".()\u3002 ")):
        raise ValueError(
            f"{shown} is no belief. Write out all that still holds, or copy the cell above"
        )
    if re.search(
        rf"^\W*(all |{kinds}s? )?{ended}( {kinds}s?)?({_SEPARATOR}|[)\]]|\W*$)"
        rf"|[;\uff1b|.,]\s*{ended}{_COLON}|([(\[]|{_SEPARATOR})\s*{ended}\W*$",
        words,
    ):
        raise ValueError(
            f"{shown} says what is {field.resolved}. List only what still holds, or write none"
        )
    after_a_stop = rf"[;\uff1b|.,/]\s*(?:{_BULLET})?{_mark_pattern(field)}"
    in_mid_line = rf"(?<![a-z]){kinds}s?{_SINCE}{_COLON}|^{_mark_pattern(field)}"
    if re.search(after_a_stop, words) or (marked and re.search(in_mid_line, words)):
        raise ValueError(
            f"{shown} may be two beliefs. Put each on a line of its own, or reword it if it is one"
        )
    start, *rest = re.split(_SEPARATOR, words, maxsplit=1)
    if rest and not marked and _resembles_a_mark(field, start.strip()):
        raise ValueError(f"{shown} begins with an unknown mark. Write {named_marks(field)}")


def _resembles_a_mark(field: BeliefList, start: str) -> bool:
    """Tell whether a line's first words are a mark that is misspelt, or that has a word added."""
    marks = [*_marks(field), *map(normalise, ("resolved", field.resolved, "raised", field.raised))]
    added = rf"(new|open|still|raised|same) {_any_of(*marks)}s?|{_any_of(*marks)}s? (raised|\(.*\))"
    return bool(re.fullmatch(added, start) or get_close_matches(start, marks, cutoff=0.8))


def named_marks(field: BeliefList) -> str:
    """Return the marks of a field for a message, as in "`concern:` or `positive:`"."""
    positive = "positive" if field.positive == BeliefList.positive else field.positive
    return " or ".join(f"`{word}:`" for word in (field.concern, positive) if word)


def _without_bullet(line: str) -> str:
    return re.sub(f"^{_BULLET}", "", line)


def _marks(field: BeliefList) -> dict[str, Polarity]:
    """Return the polarity that each word stands for at the start of a line."""
    return {
        "negative": "negative",
        "concern": "negative",
        normalise(field.concern): "negative",
        "positive": "positive",
        normalise(field.positive or "positive"): "positive",
    }


def _mark_pattern(field: BeliefList) -> str:
    """Return a pattern for a mark with its separator, as in `concern:` or `(concern)`."""
    word = _any_of(*_marks(field)) + _SINCE
    return rf"(?:{word}{_SEPARATOR}|[(\[]{word}[)\]]{_SEPARATOR}?)"


@lru_cache(maxsize=64)
def _any_of(*words: str) -> str:
    spelt = (r"\s+".join(map(re.escape, normalise(word).split())) for word in words)
    return f"(?:{'|'.join(spelt)})"
