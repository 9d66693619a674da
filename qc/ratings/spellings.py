"""Asking about spellings in a ratings table that may or may not mean the same thing."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

import numpy as np

from qc.ratings.labels import Key, exact_spelling, key_of
from qc.ratings.layouts.cells import Cells
from qc.ratings.user_table import UserTable
from schemas.errors import InputError

_NEVER_LABELS = frozenset({"", "#n/a", "<na>", "nan", "\\n"})
"""The marks that only programs write, for a missing value."""
_OCCASIONAL, _LEAST_USES = 0.2, 5
"""The share and the number of a word's uses below which another letter case is a slip."""
_MOST_LISTED = 30

Uses = Mapping[str, Counter[int]]
"""For each spelling in a field's cells, how often each rater gave it."""


def check_labels(where: str, uses: Uses, missing: Collection[Key]) -> None:
    """Raise InputError if a mark may be a label or none, or two spellings one label or two.

    Args:
        where: The table and field, for the message.
        uses: Who gave each spelling. Raters that are unknown count as one.
        missing: The keys that would be read as no rating.
    """
    spelled: dict[Key, dict[str, Counter[int]]] = defaultdict(dict)
    for text, raters in uses.items():
        spelled[key_of(text)].setdefault(exact_spelling(text), Counter()).update(raters)
    labels = {key: own for key, own in spelled.items() if key not in missing}
    names = [next(iter(own)) for own in labels.values()]
    marks = [next(iter(spelled[key])) for key in spelled if key in set(missing) - _NEVER_LABELS]
    if marks and any(isinstance(key, str) for key in labels):
        raise InputError(
            f"{where}: {marks[0]!r} may be a label, or may mean that there is no rating. If it is "
            f"a label, add {_categories([*names, *marks])}. If not, empty those cells or add "
            f"{_categories(names)}."
        )
    for key, own in labels.items():
        for first, second in combinations(own, 2):
            if _may_differ(key, own, first, second, labels.keys()):
                raise InputError(
                    f"{where}: {first!r:.80} and {second!r:.80} may be one label or two. If they "
                    f"are two, add {_categories([*names, first, second])}. If they are one, spell "
                    f"them alike or add {_categories(names)}."
                )


def _may_differ(
    key: Key, uses: Mapping[str, Counter[int]], first: str, second: str, labels: Collection[Key]
) -> bool:
    """Tell whether two spellings with one key may be different codes, as 2.1 and 2.10 may.

    Letter case may matter in a code of one letter, and in a word that several people often write
    both ways.
    """
    if isinstance(key, float):
        decimals = {re.split("[.,]", text)[-1] for text in (first, second)}
        return not key.is_integer() and len(decimals) > 1
    if first.rstrip(".") == second.rstrip("."):
        return False
    if sum(map(str.isalpha, key)) == 1:
        return not set(labels) <= {"y", "n"}
    rarer, commoner = sorted(uses[text].total() for text in (first, second))
    often = rarer >= max(_LEAST_USES, _OCCASIONAL * (rarer + commoner))
    return often and len(uses[first].keys() & uses[second].keys()) > 1


def _categories(names: Sequence[str]) -> str:
    """Return the `--categories` option for these labels, ready to copy if they are few."""
    names = sorted(set(names))
    if len(names) > _MOST_LISTED:
        return "--categories with every label"
    listed = ",".join(f'"{name}"' if "," in name else name for name in names)
    return f"--categories{'=' if listed.startswith('-') else ' '}{shlex.quote(listed)}"


def check_raters(table: UserTable, cells: Cells) -> None:
    """Raise InputError if two names differ only in punctuation, and may be one person's.

    They are two people's if they mostly rate the same items.
    """
    if cells.item is None or not cells.named:
        return
    alike = defaultdict(list)
    for code in np.unique(cells.rater.codes):
        alike[tuple(re.findall(r"[^\W\d_]+|\d+", cells.rater.values[code].casefold()))].append(code)
    item = cells.item.codes
    if cells.dialogue:
        item = cells.dialogue.codes * len(cells.item.values) + item
    for codes in alike.values():
        if len(codes) < 2:
            continue
        pair = [np.flatnonzero(cells.rater.codes == code) for code in codes[:2]]
        fewer, more = sorted(pair, key=len)
        if np.isin(item[fewer], item[more]).mean() <= 0.5:
            rare, usual = (cells.rater.values[cells.rater.codes[own[0]]] for own in (fewer, more))
            raise table.error_at(
                cells.row[fewer[0]],
                f"{rare!r:.80} and {usual!r:.80} may be one annotator or two. Spell them alike, "
                "or give them clearly different names.",
            )
