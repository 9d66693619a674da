"""Reading a table to estimate from, with the columns `dialogue`, `predicted` and `checked`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from annotate.input.sheets import column_key
from annotate.output.phrases import short_list
from qc.estimates.evidence import EMPTY, CorpusEvidence, FieldTurns, Quantity
from qc.estimates.results import Basis
from qc.ratings.codes import Labelled, by_field, read_labels
from qc.ratings.files import open_table
from qc.ratings.labels import MISSING, LabelScale, declared_scale, key_of
from qc.ratings.layouts.cells import keyed, role_columns
from qc.ratings.user_table import Coded, Columns, UserTable, column_option
from qc.stats.ratings import compact
from schemas.errors import InputError, Notice
from schemas.estimates import Floats, Ints

_OWN = ("predicted", "checked", "chance")
_MOST_LEVELS = 25
"""The most distinct whole numbers that are read as labels. With more, only a mean is estimated."""


def table_evidence(
    source: pd.DataFrame | str | Path,
    *,
    by: str | None,
    categories: Sequence[object] | None,
    sheet: str | None,
    columns: Columns | None,
    sets: str | None,
) -> CorpusEvidence:
    """Read a table of turns into the model's labels, people's checks and each dialogue's chance."""
    declared = None if categories is None else declared_scale(categories)
    expected = frozenset({"dialogue", *_OWN, *([column_key(by)] if by else [])})
    table = open_table(source, sheet, columns, expected=expected)
    table.assign(columns, ["dialogue", *_OWN, "field"])
    predicted, checked, chances = (_column(table, role) for role in _OWN)
    if predicted is None or checked is None or not role_columns(table, "dialogue"):
        role = "predicted" if predicted is None else "checked" if checked is None else "dialogue"
        raise table.error(
            f"has no column called {role}. It needs dialogue, predicted and checked, and has: "
            f"{short_list(table.titles)}. Add {column_option(role, 'TITLE')}."
        )
    rows = table.rows_with([predicted, checked], role_columns(table, "dialogue"))
    named = table.key(role_columns(table, "dialogue"), "dialogue", rows)
    present, dialogue = compact(named.codes)
    fields = []
    for name, where, own in by_field(table, keyed(table, "field", rows), len(rows)):
        turns = _field(
            table, name, where, [predicted, checked], rows[own], dialogue[own], declared, sets
        )
        if turns:
            fields.append(turns)
    drawn = np.zeros(len(present), dtype=bool)
    for field in fields:
        drawn[field.dialogue[field.checked_turn]] = True
    if not drawn.any():
        raise table.error(
            f"has no label under {table.title(checked)!r}. Have people label a random sample of "
            "whole dialogues, without seeing the model's labels, and put theirs there."
        )
    _note_sample(table, fields, dialogue, drawn)
    chance = drawn * drawn.mean()
    if chances is not None:
        chance = _chances(table, chances, rows, dialogue, drawn)
    groups: list[str] = []
    if by:
        coded = _of_dialogues(table, table.find(by), rows, dialogue)
        groups = [coded.values[code] or EMPTY for code in coded.codes]
    basis = Basis(dialogues=len(present), checked_dialogues=int(drawn.sum()), vouched=True)
    return CorpusEvidence(basis, fields, chance, groups, warnings=table.notices)


def _column(table: UserTable, role: str) -> int | None:
    found = table.given.get(role) or table.free_titled([role])
    if len(found) > 1:
        raise table.error(f"has several columns for {role}. Name one with --column NUMBER={role}.")
    return found[0] if found else None


def _field(
    table: UserTable,
    name: str,
    where: str,
    columns: Sequence[int],
    rows: Ints,
    dialogue: Ints,
    declared: LabelScale | None,
    sets: str | None,
) -> FieldTurns | None:
    cells = table.stacked(columns, rows)
    if not declared and not sets and (measure := _measure(cells)):
        answer, quantities = measure
    elif read := read_labels(table, where, cells, np.tile(rows, 2), declared, sets):
        answer, quantities = np.zeros(len(cells.codes), dtype=np.intp), _quantities(read)
        answer[read.rated] = read.label + 1
        _check_spelling(table, where, quantities, answer)
    else:
        return None
    predicted, checked = np.split(answer, 2)
    turns = np.flatnonzero(checked)
    return FieldTurns(name, quantities, dialogue, predicted, turns, checked[turns])


def _check_spelling(
    table: UserTable, where: str, quantities: Sequence[Quantity], answer: Ints
) -> None:
    """Warn if the model and people use different labels, or raise InputError if they share none."""
    model, people = (
        {each.label for each in quantities if each.label and (each.values[side] == 1).any()}
        for side in map(np.unique, np.split(answer, 2))
    )
    if model - people and people - model:
        text = (
            f"only the model gives {short_list(sorted(model - people))}, and only people give "
            f"{short_list(sorted(people - model))}. Where they mean the same, spell them alike"
        )
        if min(len(model), len(people)) > 1 and not model & people:
            raise InputError(f"{where}: {text}.")
        table.notices.append(Notice(where, text))


def _measure(cells: Coded) -> tuple[Ints, list[Quantity]] | None:
    """Read cells as a continuous measure that has only a mean, or return None if they are labels.

    They are a measure if they hold fractions, or many different numbers. Return each cell's answer
    number, which is 0 for an empty cell, and the quantity to estimate.
    """
    used, codes = compact(cells.codes)
    keys = [key_of(cells.values[n]) for n in used]
    if not all(isinstance(key, float) or key in MISSING or key == "none" for key in keys):
        return None
    numbers = np.array([key if isinstance(key, float) else np.nan for key in keys])
    values = np.unique(numbers[~np.isnan(numbers)])
    if len(values) < 2 or (len(values) <= _MOST_LEVELS and not (values % 1).any()):
        return None
    answer = np.where(np.isnan(numbers), 0, np.searchsorted(values, numbers) + 1)[codes]
    bounds = float(values[0]), float(values[-1])
    return answer, [Quantity("mean", np.append(np.nan, values), "mean", bounds)]


def _quantities(read: Labelled) -> list[Quantity]:
    """Return what to estimate for a field: each label's share, and the mean if they are numbers.

    Each quantity's first value is NaN, and stands for a cell with no answer.
    """
    names, numbers = read.scale.names, read.scale.keys
    answers = read.sets or [frozenset([name]) for name in names]
    found = [Quantity(n, np.array([np.nan, *(n in each for each in answers)])) for n in names]
    if read.sets is None and len(names) > 1 and all(isinstance(n, float) for n in numbers):
        values = np.array(numbers, dtype=float)
        bounds = float(values.min()), float(values.max())
        found.append(Quantity(None, np.append(np.nan, values), "mean", bounds))
    return found


def _of_dialogues(table: UserTable, position: int, rows: Ints, dialogue: Ints) -> Coded:
    """Return each dialogue's value in a column.

    Raise InputError if a dialogue's rows differ in it.
    """
    coded = table.names(position, fold=True).take(rows)
    filled = np.flatnonzero(coded.filled)
    codes = np.zeros(dialogue.max() + 1, dtype=np.intp)
    codes[dialogue] = coded.codes
    codes[dialogue[filled[::-1]]] = coded.codes[filled[::-1]]
    differing = filled[coded.codes[filled] != codes[dialogue[filled]]]
    if len(differing):
        raise table.error_at(
            rows[differing[0]],
            f"{table.title(position)!r} differs from an earlier row of the same dialogue. "
            "It needs one value for each dialogue.",
        )
    return Coded(codes, coded.values)


def _chances(table: UserTable, position: int, rows: Ints, dialogue: Ints, drawn: Floats) -> Floats:
    coded = _of_dialogues(table, position, rows, dialogue)
    keys = map(key_of, coded.values)
    given = np.array([key if isinstance(key, float) else np.nan for key in keys])[coded.codes]
    faults = np.flatnonzero(np.where(drawn, ~((given > 0) & (given <= 1)), given <= 0))
    if len(faults):
        raise table.error_at(
            rows[np.argmax(dialogue == faults[0])],
            "a dialogue's chance of being drawn must be above 0 and at most 1, and each checked "
            "one needs it. Leave out the dialogues that could not be drawn.",
        )
    return np.where(drawn, given, 0)


def _note_sample(
    table: UserTable, fields: Sequence[FieldTurns], dialogue: Ints, drawn: Floats
) -> None:
    """Warn if the checked dialogues are simply the first ones, or are only partly checked."""
    order = drawn[dialogue[np.sort(np.unique(dialogue, return_index=True)[1])]]
    count = int(drawn.sum())
    if 1 < count < len(drawn) - 1 and order[:count].all():
        reason = f"the checked dialogues are the first {count:,}. Unless those were drawn at random"
        table.notices.append(Notice(table.where, f"{reason}, the figures do not hold"))
    for field in fields:
        turns, checked = int(drawn[field.dialogue].sum()), len(field.checked)
        if 0 < checked < 0.9 * turns:
            reason = (
                f"only {checked:,} of the {turns:,} turns of the checked dialogues are checked. "
                "The figures hold only if chance picked those. For no label, write []"
            )
            table.notices.append(Notice(field.name, reason))
