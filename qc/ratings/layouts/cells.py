"""What every layout gives, and the columns that several of them share."""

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
    """One entry for each cell that may hold a rating."""

    row: Ints
    rater: Coded
    label: Coded
    item: Coded | None = None
    """Within the dialogue. None where each row is an item of its own."""
    dialogue: Coded | None = None
    field: Coded | None = None
    scale: Sequence[str] = ()
    """Labels that the table lists, used or not."""
    named: bool = True
    """False where the raters are only counted, and not told apart."""


def role_columns(table: UserTable, role: str) -> list[int]:
    """The columns that the user gave the role, or else the one whose title says so.

    The role's own name outranks its synonyms. Between synonyms, the user must choose, unless they
    group the rows alike.
    """
    if role in table.given:
        return table.given[role]
    found = table.free_titled(ROLES[role])
    plainest = (role, f"{role}id")
    found = [at for at in found if table.keys[at] in plainest] or found
    if role == "item" and len(found) > 1:
        # Row numbers, beside a column in which the items recur.
        found = [at for at in found if len(table.coded(at).values) < len(table)] or found
    if len(found) > 1:
        first = table.coded(found[0]).codes
        if role == "label" or any((table.coded(at).codes != first).any() for at in found[1:]):
            titles = [table.title(at) for at in found]
            raise table.error(
                f"has several columns that could be the {role}: {short_list(titles)}. Add "
                f"{column_option(role, titles[0])}, or name another, or several."
            )
    return found[:1]


def keyed(table: UserTable, role: str, rows: Ints) -> Coded | None:
    columns = role_columns(table, role)
    fold = role in ("annotator", "field")
    return table.key(columns, role, rows, fold=fold) if columns else None


def tiled(coded: Coded | None, times: int) -> Coded | None:
    """For cells that are stacked one column after another."""
    return coded and Coded(np.tile(coded.codes, times), coded.values)


def by_column(table: UserTable, columns: Sequence[int], rows: Ints) -> Coded:
    """Each stacked cell's title, which must tell its column from the others."""
    titles = [table.title(at) for at in columns]
    if len(set(map(normalise, titles))) < len(titles):
        keys = list(map(normalise, titles))
        repeated = next(title for title in titles if keys.count(normalise(title)) > 1)
        raise table.error(
            f"has two columns called {repeated!r}. Put a header above the ratings, with another "
            "name for each column."
        )
    return Coded(np.repeat(np.arange(len(columns)), len(rows)), titles)


def rows_of(table: UserTable, rater: Coded, raters: Sequence[str] | None) -> Ints:
    """The places of the wanted raters' entries."""
    if not raters:
        return np.arange(len(rater.codes))
    keys, wanted = list(map(normalise, rater.values)), [normalise(printable(r)) for r in raters]
    if unknown := [name for name, key in zip(raters, wanted, strict=True) if key not in keys]:
        raise table.error(f"has no {unknown[0]!r}. It has: {short_list(rater.values)}.")
    return np.flatnonzero(np.isin(rater.codes, [keys.index(key) for key in wanted]))


def refuse_roles(table: UserTable, layout: str, *allowed: str) -> None:
    """An option that would be passed over in silence is an error."""
    for role in ROLES:
        if role in table.given and role not in allowed:
            raise table.error(f"is read as {layout}, which has no use for --column ...={role}")
