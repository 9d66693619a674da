"""Agreement on a DataFrame or a file of ratings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd

from qc.ratings.codes import TableField, by_field, code_field, read_labels
from qc.ratings.columns import ROLES
from qc.ratings.files import open_table
from qc.ratings.labels import declared_scale
from qc.ratings.layouts.cells import Cells, rows_of
from qc.ratings.layouts.choice import LAYOUTS, find_layout, spell_layout
from qc.ratings.user_table import Coded, Columns
from qc.stats.agreement import Agreement, measure
from qc.stats.ratings import compact
from schemas.errors import Notice
from schemas.results import short_repr


@dataclass(frozen=True)
class TableAgreement:
    layout: str
    """long, wide, rater-rows, counts, cross or label-studio."""
    fields: dict[str, Agreement]
    warnings: list[Notice]

    __repr__ = short_repr


@dataclass(frozen=True)
class RatingsTable:
    layout: str
    fields: dict[str, TableField]
    warnings: list[Notice]
    """What was left out or is in doubt."""


def agreement(
    table: pd.DataFrame | str | Path,
    *,
    categories: Sequence[object] | None = None,
    raters: Sequence[str] | None = None,
    sheet: str | None = None,
    layout: str | None = None,
    columns: Columns | None = None,
    sets: str | None = None,
) -> TableAgreement:
    """Every agreement coefficient for a DataFrame, or for a CSV, xlsx or JSON file.

    A long table has the columns `item`, `annotator` and `label`; a wide one has a column for each
    annotator. Either may have `field` and `dialogue`. Without `field`, the one field is called
    `label`. With `dialogue`, intervals resample dialogues. `categories` is the whole scale in
    order, and `raters` names the annotators to use.

    What is in doubt raises InputError, and one of these settles it. `layout` is long, wide,
    rater-rows, counts, cross or label-studio. `columns` maps a title to one of those five roles, or
    to `ignore`. `sets` is the mark between the labels of a cell, or "none".
    """
    read = read_ratings(table, categories, raters, sheet, layout, columns, sets)
    fields = {name: measure(field.ratings) for name, field in read.fields.items()}
    return TableAgreement(read.layout, fields, read.warnings)


def read_ratings(
    table: pd.DataFrame | str | Path,
    categories: Sequence[object] | None = None,
    raters: Sequence[str] | None = None,
    sheet: str | None = None,
    layout: str | None = None,
    columns: Columns | None = None,
    sets: str | None = None,
    *,
    exclude: Sequence[str] = (),
    anonymous: bool = False,
) -> RatingsTable:
    """As `agreement` reads it. `anonymous` numbers the raters, and keeps names out of warnings."""
    declared = None if categories is None else declared_scale(categories)
    layout = layout and spell_layout(layout)
    opened = open_table(table, sheet, columns, anonymous=anonymous)
    opened.assign(columns, [*ROLES, "ignore"])
    if opened.frame.empty:
        raise opened.error("holds no ratings. Fill in the labels.")
    layout = layout or find_layout(opened, raters)
    cells = LAYOUTS[layout](opened, raters)
    counted = np.ones(len(cells.row), dtype=bool)
    if exclude and not cells.named:
        raise opened.error("holds counts, so --exclude has nobody to leave out.")
    if exclude:
        counted[rows_of(opened, cells.rater, exclude)] = False
    if anonymous and cells.named:
        cells = replace(cells, rater=_numbered(cells))
    fields = {}
    for name, where, own in by_field(opened, cells.field, len(cells.row)):
        own = own[counted[own]]
        label, row = cells.label.take(own), cells.row[own]
        if read := read_labels(opened, where, label, row, declared, sets, cells.scale):
            fields[name] = code_field(opened, where, cells, own, read, declared=bool(declared))
    if not fields:
        raise opened.error("holds no ratings. Fill in the labels.")
    return RatingsTable(layout, fields, opened.notices)


def _numbered(cells: Cells) -> Coded:
    """In an order that only the table itself gives away, and not the names or their columns."""
    present, codes = compact(cells.rater.codes)
    salt = sha256(cells.label.codes.tobytes()).digest()
    keys = [sha256(salt + ascii(cells.rater.values[n]).encode()).hexdigest() for n in present]
    numbers = np.argsort(np.argsort(keys))
    return Coded(numbers[codes], [f"annotator-{n + 1}" for n in range(len(present))])
