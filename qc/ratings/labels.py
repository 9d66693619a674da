"""Reading a ratings table's labels: which are missing, which spellings match, and their order."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from annotate.input.files import as_text
from schemas.errors import InputError
from schemas.estimates import Floats
from schemas.hashing import normalise

MAX_LABELS = 1_000
MISSING = frozenset(
    {"", "-", "--", "–", "—", ".", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "\\n"}
)
"""The cell texts, in lower case, that may mean that no rating was given."""
_NUMBER = re.compile(r"[+-]?(\d{1,15}([.,]\d*)?|\.\d+)(e[+-]?\d{1,2})?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_MEMBER = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^,;\s][^,;]*)""")
_WRAPPERS = ("choices", "rating", "number")
"""The JSON keys under which Label Studio's exports hold an answer's value."""
SEPARATORS = ";|,+\n#/&、\N{FULLWIDTH COMMA}\N{FULLWIDTH SEMICOLON}"
_SEPARATOR = re.compile(f"[{SEPARATORS}]")

Key = float | str
"""A label in the form in which labels are compared: a number, or normalised text."""


@dataclass(frozen=True)
class LabelScale:
    """A field's possible labels: their keys and names, and their positions if they are ordered."""

    keys: tuple[Key, ...]
    names: tuple[str, ...]
    positions: Floats | None
    told_apart: frozenset[Key] = frozenset()
    """The keys that several declared labels share, as Q and q do. Their exact spelling counts."""

    @property
    def numeric(self) -> bool:
        """Whether every label is a different number."""
        return all(isinstance(key, float) for key in self.keys)

    def key_of(self, text: str) -> Key:
        """Return the form in which a cell's label is compared with this scale's."""
        key = key_of(text)
        return exact_spelling(text) if key in self.told_apart else key


def cell_text(value: object) -> str:
    """Return any DataFrame cell as text. A list or dict becomes JSON, and a missing value ""."""
    if isinstance(value, list | tuple | set | frozenset | np.ndarray | dict):
        plain = value if isinstance(value, dict) else list(value)
        return as_text(json.dumps(plain, ensure_ascii=False, default=str))
    return "" if value is pd.NA or value is pd.NaT else as_text(value)


def members(text: str) -> list[str] | None:
    """Return the items of a text that spells a JSON, Python or numpy list, or else None."""
    if text in ("set()", "()"):
        return []
    if text[:1] + text[-1:] not in ("[]", "{}") and not (
        text[:2] in ("('", '("') and text[-1] == ")"
    ):
        return None
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        if set(text[1:-1]) & set("[]{}"):
            return None
        return ["".join(groups).strip() for groups in _MEMBER.findall(text[1:-1])]
    found = []
    for each in value if isinstance(value, list) else [value] if value else []:
        if isinstance(each, dict) and len(each) == 1 and next(iter(each)) in _WRAPPERS:
            (each,) = each.values()
        found += each if isinstance(each, list) else [each]
    return (
        None if any(isinstance(each, list | dict) for each in found) else list(map(as_text, found))
    )


def loose_keys(text: str) -> list[Key]:
    """Return the labels in a cell, splitting it at every likely separator.

    This is a rough reading, for telling whether two columns hold similar labels. Ratings are not
    counted by it.
    """
    if (parts := members(text)) is None:
        whole = isinstance(key_of(text), float) or key_of(text) in MISSING
        parts = [text] if whole else _SEPARATOR.split(text)
    return list(map(key_of, parts or [text]))


def key_of(cell: object) -> Key:
    """Return the form in which a cell's label is compared: a float, or normalised text.

    So `2`, `2.0` and `+2` are one label, and so are `Yes`, `yes` and `yes.`.
    """
    text = normalise(unicodedata.normalize("NFKC", as_text(cell)))
    number = text.replace("−", "-").removeprefix("'")
    if _NUMBER.fullmatch(number) and not _GROUPED.fullmatch(number):
        return float(number.replace(",", "."))
    return text if text in MISSING else text.rstrip(".") or text


def exact_spelling(cell: object) -> str:
    """Return a label as it is written, but for its spacing and the width of its characters."""
    return " ".join(unicodedata.normalize("NFKC", as_text(cell)).split())


def missing_keys(keys: set[Key], declared: LabelScale | None) -> set[Key]:
    """Return those of a field's values that mean "no rating", such as `n/a`.

    `none` is a real label among words, but means no rating among numbers. A declared label is never
    missing.
    """
    marks: set[Key] = set(MISSING)
    if declared or all(isinstance(key, float) for key in keys - marks - {"none"}):
        marks.add("none")
    return keys & marks - set(declared.keys if declared else ())


def declared_scale(categories: Sequence[object]) -> LabelScale:
    """Return the scale that `--categories` lists.

    Numbers are placed at their values, and words at equal steps in the order given. Labels that
    would otherwise be one, such as 2.1 and 2.10, are words that must be spelled exactly.
    """
    shared = frozenset(key for key, count in Counter(map(key_of, categories)).items() if count > 1)
    keys = tuple(exact_spelling(c) if key_of(c) in shared else key_of(c) for c in categories)
    if "" in keys or len(set(keys)) < len(keys) or not 2 <= len(keys) <= MAX_LABELS:
        raise InputError(
            f"--categories needs 2 to {MAX_LABELS:,} different labels, such as low,medium,high."
        )
    numeric = all(isinstance(key, float) for key in keys)
    positions = np.array(keys if numeric else range(len(keys)), dtype=float)
    return LabelScale(keys, tuple(map(as_text, categories)), positions, shared)


def found_scale(spellings: dict[Key, str], where: str) -> LabelScale:
    """Return a scale made of the labels that occur in a field, for when the user declared none.

    It is ordered if the labels are all numbers, or if there are at most two.
    """
    if len(spellings) > MAX_LABELS:
        raise InputError(
            f"{where} has {len(spellings):,} different labels, over the limit of {MAX_LABELS:,}. "
            "If a column holds text or ids, leave it out with --column TITLE=ignore."
        )
    numbers = sorted(key for key in spellings if isinstance(key, float))
    words = sorted(key for key in spellings if isinstance(key, str))
    keys: tuple[Key, ...] = (*numbers, *words)
    names = tuple(_name(key, spellings[key]) for key in keys)
    positions = np.arange(len(names), dtype=float) if len(names) <= 2 else None
    return LabelScale(keys, names, positions if words else np.array(numbers))


def _name(key: Key, spelling: str) -> str:
    """Return a label's name. A number is written plainly, unless it may be a code such as 2.10."""
    plain = isinstance(key, float) and (key.is_integer() or not spelling.endswith("0"))
    return as_text(key) if plain else spelling


def doubt_about(scale: LabelScale) -> str | None:
    """Return a warning if a scale taken from the data looks wrong or incomplete, or else None."""
    numbers = [key for key in scale.keys if isinstance(key, float)]
    if 0 < len(numbers) < len(scale.keys):
        words = ", ".join(scale.names[len(numbers) :][:5])
        return (
            f"the labels mix numbers with words ({words}). Empty the cells that hold no rating, "
            "or declare the scale with --categories"
        )
    bare = {re.sub(r"<[^<>]*>|[\s*_'\"-]", "", name.casefold()): name for name in scale.names}
    if not numbers and (twins := [name for name in scale.names if name not in bare.values()]):
        return f"{twins[0]!r} and another label differ only in spacing or marks, and count as two"
    if all(n.is_integer() for n in numbers) and any(b - a > 1 for a, b in pairwise(numbers)):
        return (
            "the numbers used have gaps. Unused labels change AC1 and the weighted coefficients, "
            "so declare the scale with --categories"
        )
    return None
