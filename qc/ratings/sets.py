"""Splitting the cells of a ratings table that hold several labels."""

import shlex
from collections import Counter
from collections.abc import Sequence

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
    marks = [separator.replace("\\n", "\n")] if separator else SEPARATORS if declared else ""

    def split(text: str) -> list[str]:
        if key_of(text) in known:
            return [text]
        if (listed := members(text)) is not None:
            return listed
        for mark in marks:
            if (parts := _cut(text, mark)) and (separator or set(map(key_of, parts)) <= known):
                return parts
        return [text]

    if not marks:
        _refuse_doubt([text for text in texts if members(text) is None], where)
    return list(map(split, texts))


def _cut(text: str, mark: str) -> list[str]:
    return [part.strip() for part in text.split(mark) if part.strip()]


def _refuse_doubt(texts: Sequence[str], where: str) -> None:
    """Raise InputError if a cell looks like several labels, as its parts occur in other cells."""
    for mark in (mark for mark in SEPARATORS if any(mark in text for text in texts)):
        cells: dict[Key, str] = {key_of(text): text for text in texts}
        parts = {text: set(map(key_of, _cut(text, mark))) for text in cells.values()}
        uses = Counter(key for keys in parts.values() for key in keys)
        for text, keys in parts.items():
            # With a decimal comma, 1,5 is a half point.
            number = isinstance(key_of(text), float)
            found = sum(uses[key] > 1 for key in keys)
            sure = found == len(keys) or (found and mark in ";|")
            if len(keys) > 1 and sure and not (number and _has_decimals(texts)):
                option = shlex.quote(mark.replace("\n", "\\n"))
                raise InputError(
                    f"{where}: {text!r:.80} may be one label or several. Add --sets {option} to "
                    f"split the cells there, or --sets {WHOLE} to keep them whole."
                )


def _has_decimals(texts: Sequence[str]) -> bool:
    """Tell whether the commas in cells such as `1,5` are decimal commas, and not separators.

    They are if only 5 follows a comma, or if something follows one that no cell starts with.
    """
    halves = [text.partition(",") for text in texts if "," in text]
    ends = {end for _, _, end in halves}
    return ends == {"5"} or not ends <= {text.partition(",")[0] for text in texts}
