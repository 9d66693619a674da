"""`qc.agreement`: reading a DataFrame or file of ratings, and measuring the raters' agreement."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd

from annotate.input.sheets import column_key
from qc.ratings.codes import TableField, by_field, code_field, read_labels
from qc.ratings.columns import QUOTED, ROLES
from qc.ratings.files import open_table
from qc.ratings.labels import declared_scale
from qc.ratings.layouts.cells import Cells, rows_of
from qc.ratings.layouts.choice import LAYOUTS, find_layout, spell_layout
from qc.ratings.spellings import check_raters
from qc.ratings.user_table import Coded, Columns, UserTable
from qc.stats.agreement import Agreement, measure
from qc.stats.ratings import compact
from schemas.errors import Notice
from schemas.results import short_repr

_NO_ITEM_ROWS = ("rater-rows", "cross")
"""The layouts in which a row is not about one item."""


@dataclass(frozen=True)
class TableAgreement:
    """What `agreement` returns: the coefficients for each field of a table, and any warnings."""

    layout: str
    """How the table was read: as long, wide, rater-rows, counts, cross or label-studio."""
    fields: dict[str, Agreement]
    warnings: list[Notice]

    __repr__ = short_repr


@dataclass(frozen=True)
class RatingsTable:
    """The ratings that were read from a table, by field, before anything is measured."""

    layout: str
    fields: dict[str, TableField]
    warnings: list[Notice]
    """Notices of the rows and columns that were left out, and of labels that may be misread."""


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
    """Measure how far raters agree in a table of ratings, with every coefficient that applies.

    A long table has the columns `item`, `annotator` and `label`, and a wide one has a column for
    each annotator. Either may also have `field` and `dialogue`. Without `field`, the one field is
    called `label`. With `dialogue`, the intervals treat each dialogue's items as one unit.

    Args:
        table: A DataFrame, or the path of a CSV, xlsx or JSON file.
        categories: All possible labels, including any that nobody used. The coefficients for
            ordered labels take words in this order.
        raters: The names of the annotators to use. By default all are used.
        sheet: The sheet to read, if a workbook has several tables.
        layout: How to read the table: `long`, `wide`, `rater-rows`, `counts`, `cross` or
            `label-studio`. By default its columns decide.
        columns: The role of a column, by its title: `item`, `annotator`, `label`, `field`,
            `dialogue`, `text`, `comment` or `ignore`.
        sets: The mark between several labels in one cell, or "none" to keep each cell whole.

    Raises:
        InputError: If the table can be read in more than one way. It names the option to add.

    Example:
        >>> import pandas as pd
        >>> import qc
        >>> table = pd.DataFrame({"ana": ["yes", "no", "yes"], "ben": ["yes", "no", "no"]})
        >>> result = qc.agreement(table)
        >>> result.layout, list(result.fields)
        ('wide', ['label'])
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
    """Read a table's ratings by field, with the options of `agreement`, but measure nothing.

    `exclude` names raters to leave out. `anonymous` replaces the raters' names with numbers, and
    keeps names out of the warnings.
    """
    declared = None if categories is None else declared_scale(categories)
    layout = layout and spell_layout(layout)
    opened = open_table(table, sheet, columns, anonymous=anonymous)
    opened.assign(columns, [*ROLES, *QUOTED, "ignore"])
    if opened.frame.empty:
        raise opened.error("holds no ratings. Fill in the labels.")
    layout = layout or find_layout(opened, raters)
    quoted = {} if layout in _NO_ITEM_ROWS else _quoted_columns(opened, raters)
    cells = LAYOUTS[layout](opened, raters)
    check_raters(opened, cells)
    if not anonymous:
        cells = replace(cells, text=quoted.get("text"), comment=quoted.get("comment"))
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
        label, row, rater = cells.label.take(own), cells.row[own], cells.rater.codes[own]
        if read := read_labels(opened, where, label, row, declared, sets, cells.scale, rater):
            fields[name] = code_field(opened, where, cells, own, read, declared=bool(declared))
    if not fields:
        raise opened.error("holds no ratings. Fill in the labels.")
    return RatingsTable(layout, fields, opened.notices)


def _quoted_columns(table: UserTable, raters: Sequence[str] | None) -> dict[str, Coded]:
    """Give the columns of texts and comments their roles, and return their cells by role."""
    people = {column_key(name) for name in raters or ()}
    for role, titles in QUOTED.items():
        found = [place for place in table.free_titled(titles) if table.keys[place] not in people]
        if found and role not in table.given:
            table.give(role, found[:1])
    return {role: table.coded(table.given[role][0]) for role in QUOTED if role in table.given}


def _numbered(cells: Cells) -> Coded:
    """Return the cells' raters renamed to annotator-1, annotator-2 and so on, in a shuffled order.

    The order is the same for the same table, but cannot be guessed from the names or their columns.
    """
    present, codes = compact(cells.rater.codes)
    salt = sha256(cells.label.codes.tobytes()).digest()
    keys = [sha256(salt + ascii(cells.rater.values[n]).encode()).hexdigest() for n in present]
    numbers = np.argsort(np.argsort(keys))
    return Coded(numbers[codes], [f"annotator-{n + 1}" for n in range(len(present))])
