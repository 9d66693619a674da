"""`Cells`, the one form into which every layout of ratings is read, and its helpers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotate.output.phrases import short_list
from qc.ratings.columns import ROLES
from qc.ratings.user_table import Coded, UserTable, column_option, printable
from schemas.estimates import Ints
from schemas.hashing import normalise

KEYS = ("item", "dialogue", "field")
USUAL = "Give it the columns item, annotator and label, or one column for each annotator."


@dataclass(frozen=True)
class Cells:
    """All cells of a table that may hold a rating, as arrays of row, rater, label and item."""

    row: Ints
    rater: Coded
    label: Coded
    item: Coded | None = None
    """The item that each cell rates, named within its dialogue. None if each row is one item."""
    dialogue: Coded | None = None
    field: Coded | None = None
    scale: Sequence[str] = ()
    """The labels that the table's header lists, as a table of counts does, even if unused."""
    named: bool = True
    """Whether the table says which rater gave each rating. A table of counts does not."""
    text: Coded | None = None
    """The words that are rated, for each row of the table. None if no column holds them."""
    comment: Coded | None = None
    """The comment in each row of the table. None if no column holds comments."""


def role_columns(table: UserTable, role: str) -> list[int]:
    """Return the columns that have a role, such as `item`: by `--column`, or else by title.

    A title that is the role's own name outranks its synonyms. Between several synonyms the user
    must choose, unless they group the rows alike.
    """
    if role in table.given:
        return table.given[role]
    found = table.free_titled(ROLES[role])
    plainest = (role, f"{role}id")
    found = [position for position in found if table.keys[position] in plainest] or found
    if role == "item" and len(found) > 1:
        # Row numbers, beside a column in which the items recur.
        found = [
            position for position in found if len(table.coded(position).values) < len(table)
        ] or found
    if len(found) > 1:
        first = table.coded(found[0]).codes
        if role == "label" or any(
            (table.coded(position).codes != first).any() for position in found[1:]
        ):
            titles = [table.title(position) for position in found]
            raise table.error(
                f"has several columns that could be the {role}: {short_list(titles)}. Add "
                f"{column_option(role, titles[0])}, or name another, or several."
            )
    return found[:1]


def keyed(table: UserTable, role: str, rows: Ints) -> Coded | None:
    """Return each row's item, dialogue, field or annotator, or None if no column has that role."""
    columns = role_columns(table, role)
    fold = role in ("annotator", "field")
    return table.key(columns, role, rows, fold=fold) if columns else None


def tiled(coded: Coded | None, times: int) -> Coded | None:
    """Repeat a coded column `times` over, to line up with that many stacked label columns."""
    return coded and Coded(np.tile(coded.codes, times), coded.values)


def by_column(table: UserTable, columns: Sequence[int], rows: Ints) -> Coded:
    """Return the title of the column that each cell came from, once these columns are stacked.

    Raise InputError if two of them have the same title.
    """
    titles = [table.title(position) for position in columns]
    if len(set(map(normalise, titles))) < len(titles):
        keys = list(map(normalise, titles))
        repeated = next(title for title in titles if keys.count(normalise(title)) > 1)
        raise table.error(
            f"has two columns called {repeated!r}. Put a header above the ratings, with another "
            "name for each column."
        )
    return Coded(np.repeat(np.arange(len(columns)), len(rows)), titles)


def rows_of(table: UserTable, rater: Coded, raters: Sequence[str] | None) -> Ints:
    """Return the positions of the named raters' entries, or of all entries if none is named."""
    if not raters:
        return np.arange(len(rater.codes))
    keys, wanted = list(map(normalise, rater.values)), [normalise(printable(r)) for r in raters]
    if unknown := [name for name, key in zip(raters, wanted, strict=True) if key not in keys]:
        raise table.error(f"has no {unknown[0]!r}. It has: {short_list(rater.values)}.")
    return np.flatnonzero(np.isin(rater.codes, [keys.index(key) for key in wanted]))


def refuse_roles(table: UserTable, layout: str, *allowed: str) -> None:
    """Raise InputError if the user gave a column a role that this layout would ignore."""
    for role in ROLES:
        if role in table.given and role not in allowed:
            raise table.error(f"is read as {layout}, which has no use for --column ...={role}")
