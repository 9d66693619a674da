"""Agreement on a DataFrame or a file of ratings."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from qc.stats.agreement import Agreement, measure
from qc.stats.estimates import Ints
from qc.stats.ratings import Ratings, compact
from qc.tables.files import read_table
from qc.tables.labels import (
    Key,
    LabelScale,
    declared_scale,
    doubt_about,
    found_scale,
    key_of,
    missing_keys,
)
from qc.tables.layouts import Cells, read_cells
from schemas.errors import InputError, Notice

MAX_FIELDS = 500


@dataclass(frozen=True)
class TableAgreement:
    layout: str
    """long or wide."""
    fields: dict[str, Agreement]
    warnings: list[Notice]


def agreement(
    table: pd.DataFrame | str | Path,
    *,
    categories: Sequence[object] | None = None,
    raters: Sequence[str] | None = None,
    sheet: str | None = None,
) -> TableAgreement:
    """Every agreement coefficient for a DataFrame, or for a CSV or xlsx file.

    A long table has the columns `item`, `annotator` and `label`; a wide one has a column for each
    annotator. Either may have `field` and `dialogue`. Without `field`, the one field is called
    `label`. With `dialogue`, intervals resample dialogues. `categories` is the whole scale in
    order, and `raters` names the annotators to use.
    """
    layout, fields, warnings = table_ratings(table, categories, raters, sheet)
    return TableAgreement(layout, {name: measure(r) for name, r in fields.items()}, warnings)


def table_ratings(
    table: pd.DataFrame | str | Path,
    categories: Sequence[object] | None,
    raters: Sequence[str] | None,
    sheet: str | None,
) -> tuple[str, dict[str, Ratings], list[Notice]]:
    """The table's layout, each field's ratings, and what was left out or is in doubt."""
    declared = None if categories is None else declared_scale(categories)
    notices: list[Notice] = []
    frame, where = table, "the table"
    if isinstance(table, str | Path):
        frame, where, notices = read_table(Path(table), sheet)
    cells = read_cells(frame, where, raters, notices)
    keys = list(map(key_of, cells.label.values))
    missing = missing_keys(set(keys), declared)
    rated = np.flatnonzero(np.array([key not in missing for key in keys], bool)[cells.label.codes])
    if not len(rated):
        raise InputError(f"{where} holds no ratings. Fill in the labels.")
    if marks := sorted({cells.label.values[n] for n, k in enumerate(keys) if k and k in missing}):
        reason = f"read as no rating: {', '.join(marks)}. --categories can make one a label"
        notices.append(Notice(where, reason))
    parts = {"label": rated}
    if cells.field:
        if len(cells.field.values) > MAX_FIELDS:
            raise InputError(f"{where} has over {MAX_FIELDS} fields. Check the field column.")
        field = cells.field.codes[cells.row[rated]]
        ends = np.cumsum(np.bincount(field, minlength=len(cells.field.values)))[:-1]
        split = np.split(rated[np.argsort(field, kind="stable")], ends)
        parts = {n: own for n, own in zip(cells.field.values, split, strict=True) if len(own)}
    fields = {}
    for name, own in parts.items():
        place = f"{where}, field {name}" if cells.field else where
        fields[name] = _ratings(cells, own, keys, declared, place, notices)
    return cells.layout, fields, notices


def _ratings(
    cells: Cells,
    own: Ints,
    keys: Sequence[Key],
    declared: LabelScale | None,
    where: str,
    notices: list[Notice],
) -> Ratings:
    row, rater, raw = cells.row[own], cells.rater.codes[own], cells.label.codes[own]
    used, raw = compact(raw)
    spellings = {keys[n]: cells.label.values[n] for n in reversed(used)}
    scale = declared or found_scale(spellings, where)
    if not declared and (doubt := doubt_about(scale)):
        notices.append(Notice(where, doubt))
    places = {key: n for n, key in enumerate(scale.keys)}
    label = np.array([places.get(keys[n], -1) for n in used], dtype=np.intp)[raw]
    if label.min() < 0:
        at = int(np.argmin(label))
        raise InputError(
            f"{where}, row {cells.numbers[row[at]]}: {cells.label.values[used[raw[at]]]!r:.80} is "
            f"not one of {', '.join(scale.names[:30])}. Mend it, or add it to --categories."
        )
    if cells.item is not None:
        first = _without_repeats(cells, row, rater, label, where, notices)
        row, rater, label = row[first], rater[first], label[first]
    items, item = compact(row if cells.item is None else cells.item[row])
    raters, rater = compact(rater)
    dialogue, dialogues = None, 0
    if cells.dialogue:
        known, codes = compact(cells.dialogue.codes[row])
        dialogue, dialogues = np.zeros(len(items), dtype=np.intp), len(known)
        dialogue[item] = codes
    if cells.layout == "wide" and len(raters) > max(len(items), 3):
        reason = f"{len(raters)} raters but {len(items)} items: rows must be items, columns raters"
        notices.append(Notice(where, reason))
    names = tuple(cells.rater.values[n] for n in raters)
    return Ratings(item, rater, label, names, scale.names, scale.positions, dialogue, dialogues)


def _without_repeats(
    cells: Cells, row: Ints, rater: Ints, label: Ints, where: str, notices: list[Notice]
) -> Ints:
    """The first rating of each item and rater. A repeat that differs from it is an error."""
    assert cells.item is not None
    key = cells.item[row] * len(cells.rater.values) + rater
    _, first, inverse = np.unique(key, return_index=True, return_inverse=True)
    original = first[inverse]
    if len(clashes := np.flatnonzero(label != label[original])):
        at = clashes[0]
        raise InputError(
            f"{where}, rows {cells.numbers[row[original[at]]]} and {cells.numbers[row[at]]}: "
            f"{cells.rater.values[rater[at]]} gives one item two different labels. Keep one, or "
            "tell them apart with a field or dialogue column."
        )
    if len(repeats := np.flatnonzero(original != np.arange(len(key)))):
        start = cells.numbers[row[repeats].min()]
        reason = f"{len(repeats):,} repeated ratings, from row {start} on, were counted once"
        notices.append(Notice(where, reason))
    return first
