"""Splitting the cells of a ratings table that hold several labels."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from qc.ratings.labels import SEPARATORS, Key, LabelScale, key_of, members
from schemas.errors import InputError

WHOLE = "none"
"""The value of `--sets` which says that each cell is one label, and must never be split."""


def split_cells(
    texts: Sequence[str], separator: str | None, declared: LabelScale | None, where: str
) -> list[list[str]]:
    """Return the list of labels in each cell's text.

    A text that spells a list is split, unless `separator` is "none". Other text is split only at
    the given `separator`, or at a mark that cuts it into declared labels. Raise InputError where a
    cell could be one label or several.
    """
    if separator == "":
        raise InputError("--sets needs the mark that stands between labels, such as ';'.")
    if separator == WHOLE:
        return [[text] for text in texts]
    known = set(declared.keys if declared else ())
    key = declared.key_of if declared else key_of
    marks = [separator.replace("\\n", "\n")] if separator else SEPARATORS if declared else ""

    def split(text: str) -> list[str]:
        if key(text) in known:
            return [text]
        if (listed := members(text)) is not None:
            return listed
        for mark in marks:
            if (parts := _cut(text, mark)) and (separator or set(map(key, parts)) <= known):
                return parts
        return [text]

    if not marks:
        _refuse_doubt([text for text in texts if members(text) is None], where)
    return list(map(split, texts))


def _cut(text: str, mark: str) -> list[str]:
    return [part.strip() for part in text.split(mark) if part.strip()]


def _refuse_doubt(texts: Sequence[str], where: str) -> None:
    """Raise InputError if a cell looks like several labels."""
    cells: dict[Key, str] = {key_of(text): text for text in texts}
    signs = sorted(set(re.findall(r"[^\w\s]", "".join(texts))) - set(SEPARATORS))
    for mark in (mark for mark in (*SEPARATORS, *signs) if any(mark in text for text in texts)):
        for text in _like_sets(list(cells.values()), mark):
            # With a decimal comma, 1,5 is a half point.
            if not isinstance(key_of(text), float) or (mark == "," and not _has_decimals(texts)):
                option = shlex.quote(mark.replace("\n", "\\n"))
                raise InputError(
                    f"{where}: {text!r:.80} may be one label or several. Add --sets {option} to "
                    f"split the cells there, or --sets {WHOLE} to keep them whole."
                )


def _like_sets(texts: Sequence[str], mark: str) -> Iterator[str]:
    """Yield the cells that a mark may cut into several labels.

    With a usual separator, their parts occur in other cells too. With any other mark, another cell
    has the same parts in another order.
    """
    parts = {text: frozenset(map(key_of, _cut(text, mark))) for text in texts}
    uses = Counter(key for keys in parts.values() for key in keys)
    orders = Counter(parts.values())
    for text, keys in parts.items():
        found = sum(uses[key] > 1 for key in keys)
        recur = mark in SEPARATORS and (found == len(keys) or (found and mark in ";|"))
        if len(keys) > 1 and (recur or orders[keys] > 1):
            yield text


def _has_decimals(texts: Sequence[str]) -> bool:
    """Tell whether the commas in cells such as `1,5` are decimal commas, and not separators.

    They are if only 5 follows a comma, or if something follows one that no cell starts with.
    """
    halves = [text.partition(",") for text in texts if "," in text]
    ends = {end for _, _, end in halves}
    return ends == {"5"} or not ends <= {text.partition(",")[0] for text in texts}
