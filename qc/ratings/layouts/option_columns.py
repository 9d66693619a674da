"""Reading a question that has a column for each option, in which the chosen ones are ticked."""

import json
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from qc.ratings.user_table import Coded, UserTable
from schemas.estimates import Ints

_PARTING = ":::"
"""What stands between the question and the option in a title, as the Potato tool writes it."""


def option_groups(table: UserTable, labels: Sequence[int], rows: Ints) -> dict[str, list[int]]:
    """Return, by question, the label columns that each hold one mark where they are not empty.

    Read as a field of its own, such a column could only ever show perfect agreement.
    """
    groups = defaultdict(list)
    for position in labels:
        coded = table.coded(position).take(rows)
        marks = {coded.values[code].casefold() for code in np.unique(coded.codes)}
        if "" in marks and len(marks) <= 2:
            groups[table.title(position).rpartition(_PARTING)[0] or "label"].append(position)
    return {question: columns for question, columns in groups.items() if len(columns) > 1}


def chosen_options(table: UserTable, columns: Sequence[int], rows: Ints) -> Coded:
    """Return each row's ticked options as one cell, which is a list if any row has several.

    Raise InputError if a row without a tick could be an answer or none.
    """
    ticks = np.column_stack([table.coded(position).take(rows).filled for position in columns])
    counts = ticks.sum(axis=1)
    if counts.max() == 1 and not counts.all():
        raise table.error_at(
            rows[np.argmin(counts)],
            f"none of {table.short_list(columns)} is ticked. If that is an answer, add a column "
            "for it and tick that. If it is no rating, delete the row.",
        )
    names = np.array([table.title(position).rpartition(_PARTING)[2] for position in columns])
    patterns, codes = np.unique(ticks, axis=0, return_inverse=True)
    chosen = [names[pattern].tolist() for pattern in patterns]
    table.note(columns, "read as the options of one question, ticked where they are not empty")
    if counts.max() > 1:
        return Coded(codes.ravel(), [json.dumps(each, ensure_ascii=False) for each in chosen])
    return Coded(codes.ravel(), ["".join(each) for each in chosen])
