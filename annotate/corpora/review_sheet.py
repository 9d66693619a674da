"""Finding what a reviewer changed in a sheet that `exports review` wrote."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from annotate.corpora.belief_cells import beliefs_as_written
from annotate.corpora.cells import carry_beliefs, read_cells
from annotate.corpora.column_names import COMMENT, ROW_MARK, checked_column, label_columns
from annotate.corpora.corpus import Corpus
from annotate.corpora.dialogue_rows import DialogueRows, Row
from annotate.corpora.repeated_concerns import check_repeats
from annotate.corpora.turn_table import rows_by_turn
from annotate.input.files import as_text
from schemas.beliefs import BeliefState, Stated
from schemas.dialogue import Dialogue, Values, ValuesByTurn
from schemas.fields import SAME, BeliefList
from schemas.hashing import digest, normalise
from schemas.scheme import Scheme

_TICKS = {"x", "yes", "y", "true", "1", "ok", "✓", "✔", "☑"}
_NO_TICKS = {"", "no", "n", "false", "0", "☐"}


@dataclass(frozen=True)
class SheetRow:
    """One row of a review sheet, as the reviewer left it."""

    values: Values
    """The label values in the row's cells, by field. Beliefs are the list of those held there."""
    edited: set[str]
    """The names of the fields whose cells the reviewer changed."""
    checked: bool
    is_draft: bool
    mark: str
    """The row's hidden record of what its cells first held, or "" in an earlier release's sheet."""
    showed_label: bool
    """Whether any label cell was filled when the sheet was written."""
    comment: str


def row_mark(cells: Mapping[str, Any]) -> str:
    """Return checksums of a row's label cells as one text, by which an import finds the edits."""
    return " ".join(f"{title}:{_cell_mark(cell)}" for title, cell in cells.items())


def _cell_mark(cell: Any) -> str:
    return digest(" ".join(as_text(cell).split()), 6)


def marks_a_label(mark: str) -> bool:
    """Tell whether a row's mark records any cell that was filled when the sheet was written."""
    return any(pair.rpartition(":")[2] != _cell_mark(None) for pair in mark.split() if ":" in pair)


def read_rows(
    table: DialogueRows,
    record: str,
    scheme: Scheme,
    dialogue: Dialogue,
    rows: Sequence[Row],
    accepted: ValuesByTurn,
    earlier: Sequence[ValuesByTurn],
    drafts: Sequence[ValuesByTurn],
    mask: Callable[[Values], Values],
) -> dict[int, SheetRow]:
    """Read one dialogue's rows, and find what the reviewer changed in each.

    A row's mark says what it showed. A row with no mark is compared with the `accepted` values,
    with those that were accepted `earlier`, and with the runs' `drafts`. `mask` redacts a row's
    values as the workspace was redacted.
    """
    corpus, current = table.corpus, shown_values(scheme, dialogue, accepted)
    old = [shown_values(scheme, dialogue, track) for track in earlier]
    drafted = [shown_values(scheme, dialogue, track) for track in drafts]
    states, labelled = scheme.states(dialogue, accepted), label_columns(scheme, table.titles)
    found = {}
    for place, turn, row in rows_by_turn(table, record, scheme, dialogue, rows):
        number, described = turn.number, scheme.fields_at(turn)
        columns = {c: held for c, held in labelled.items() if held[0] in described}
        if any(column in row and column not in columns for column in labelled):
            corpus.warn(place, "a cell of another speaker's field was ignored", "labels")
        mark = as_text(row.get(ROW_MARK))
        showed = dict(pair.partition(":")[::2] for pair in mark.split())
        for beliefs in scheme.belief_fields if accepted.get(number) else ():
            title = scheme.resolved_column(beliefs)
            closed = "\n".join(belief.text for belief in states[number][beliefs.name].resolved)
            as_shown = showed.get(title) == _cell_mark(row.get(title))
            if not as_shown and not same_cell(row.get(title, ""), closed):
                reason = f"`{title}` is not read, since it follows from the {beliefs.name} cells"
                corpus.warn(place, reason, "labels")
        stored = [track[number] for track in (current, *old, *drafted) if number in track]
        untouched = {
            column: beliefs_as_written(field, row[column])
            for column, (field, _) in columns.items()
            if isinstance(field, BeliefList)
            and _is_untouched(field, row.get(column), showed.get(column), stored)
        }
        values = mask(read_cells(corpus, place, columns, [row | untouched], "is unusable"))
        tick = normalise(as_text(row.get(checked_column(scheme))))
        if SAME in (value for name, value in values.items() if scheme.field(name).carries):
            corpus.skip(
                place, f"this sheet shows each value in full, so write it for {SAME}", "row"
            )
            continue
        for name, fault in scheme.faults(dialogue, number, values).items():
            corpus.warn(place, f"{name} is unusable: {fault}")
            values[name] = None
        if None in values.values():
            corpus.skip(place, "one of its cells is unusable, so its label stays as it is", "row")
            continue
        if tick not in _TICKS | _NO_TICKS:
            corpus.warn(
                place, f"{tick!r:.40} is no tick. Write x for a row that is right", "labels"
            )
        values = {field.name: None for field, _ in columns.values()} | values
        is_draft = row.get("source", "").startswith("pretag:")
        if mark:
            showed_label = marks_a_label(mark)
            edited = {
                field.name
                for column, (field, _) in columns.items()
                if _cell_mark(row.get(column)) != showed.get(column, _cell_mark(None))
            }
        else:
            likely = [track.get(number) for track in (drafted if is_draft else [current])]
            before = [track.get(number) for track in ([] if is_draft else old)]
            showed_label = not is_draft or any(map(has_value, likely))
            edited = _unmarked_edits(corpus, place, values, likely, before)
        if emptied := sorted(name for name in edited if values[name] is None):
            reason = f"an empty cell is no answer, so {' and '.join(emptied)} stays as it is"
            corpus.warn(place, reason, "labels")
        comment = "" if COMMENT in labelled else as_text(row.get(COMMENT))
        found[number] = SheetRow(
            values, edited - {*emptied}, tick in _TICKS, is_draft, mark, showed_label, comment
        )
    return _with_clear_repeats(corpus, record, scheme, current, found)


def _is_untouched(field: BeliefList, cell: Any, mark: str | None, stored: Sequence[Values]) -> bool:
    """Tell whether a cell of beliefs is as tomkit wrote it, by its mark or by the stored labels."""
    if not isinstance(cell, str):
        return False
    if mark:
        return mark == _cell_mark(cell)
    beliefs = [Stated(**belief) for belief in beliefs_as_written(field, cell)]
    return any(same_cell(beliefs, values.get(field.name)) for values in stored)


def _with_clear_repeats(
    corpus: Corpus,
    record: str,
    scheme: Scheme,
    current: Mapping[int, Values],
    rows: Mapping[int, SheetRow],
) -> dict[int, SheetRow]:
    """Return the rows, less those that edit a field in which a concern is only nearly repeated."""
    typed = {(turn, name) for turn, row in rows.items() for name in row.edited}
    cells = {**current, **{turn: row.values for turn, row in rows.items()}}
    checked, unclear = check_repeats(scheme, cells, typed)
    reasons = {cell.field: f"at turn {cell.turn}, {cell.reason}" for cell in reversed(unclear)}
    for turn, values in sorted(cells.items()):
        for name in (n for n in values if (turn, n) not in typed and values[n] != checked[turn][n]):
            reason = f"turn {turn} spells a concern differently. Edit every row that has it"
            reasons.setdefault(name, reason)
    for name, reason in reasons.items():
        corpus.skip(record, f"the rows that edit {name} stay as they are: {reason}", "row")
    return {
        turn: replace(row, values=row.values | {name: checked[turn][name] for name in row.edited})
        for turn, row in rows.items()
        if row.edited.isdisjoint(reasons)
    }


def has_value(values: Values | None) -> bool:
    return any(value is not None for value in (values or {}).values())


def _unmarked_edits(
    corpus: Corpus,
    place: str,
    values: Values,
    likely: Sequence[Values | None],
    earlier: Sequence[Values | None],
) -> set[str]:
    """Return the fields that a reviewer edited in a row that has no record of what it first showed.

    They are those that differ from the most similar of the `likely` labels. A cell that matches an
    `earlier` label is assumed to be out of date, and is left out with a warning.
    """
    differing = [
        {name for name, value in values.items() if not same_cell(value, (shown or {}).get(name))}
        for shown in likely or [None]
    ]
    edited = min(differing, key=len)
    stale = {n for n in edited if any(_matches({n: values[n]}, shown) for shown in earlier)}
    if stale:
        reason = (
            f"an earlier label's {' and '.join(sorted(stale))}, as in an old sheet, was left out"
        )
        corpus.warn(place, f"{reason}; to go back to it, use `annotate set`", "accepted")
    return edited - stale


def edited_track(
    table: DialogueRows,
    record: str,
    scheme: Scheme,
    dialogue: Dialogue,
    accepted: ValuesByTurn,
    entered: ValuesByTurn,
) -> dict[int, Values]:
    """Return a dialogue's `accepted` label values with the reviewer's `entered` cells put in.

    Edits to beliefs are dropped if they contradict the rows that were left alone.
    """
    current = shown_values(scheme, dialogue, accepted)
    cells = current | {n: current.get(n, {}) | values for n, values in entered.items()}
    # What is on the sheet is published, so every later turn is told again from its own cell.
    track = carry_beliefs(scheme, cells)
    for field in scheme.belief_fields:
        name = field.name
        touched = {n for n, values in entered.items() if name in values}
        before, after = field.states(dialogue, accepted), field.states(dialogue, track)
        if not (touched and _fit(table, record, before, after, touched)):
            track = {n: own | {name: accepted.get(n, {}).get(name)} for n, own in track.items()}
    return track


def _fit(
    table: DialogueRows,
    record: str,
    before: Mapping[int, BeliefState],
    after: Mapping[int, BeliefState],
    touched: set[int],
) -> bool:
    """Tell whether edited beliefs agree with the unedited rows, and warn if they alter those."""
    closed: set[str] = set()
    notices = []
    for number, state in sorted(after.items()):
        raised = {c.text for c in state.concerns if c.since_turn == number}
        anew = raised - {c.text for c in before[number].concerns if c.since_turn == number}
        if number not in touched and (back := sorted(anew & closed)):
            table.corpus.skip(
                record,
                f"{back[0]!r} would end and come back at turn {number}, so its beliefs stay as "
                "they are; edit every row that has it, or use `annotate set`",
                "row",
            )
            return False
        if number not in touched and len(state.resolved) > len(before[number].resolved):
            texts = " and ".join(repr(belief.text) for belief in state.resolved)
            notices.append(f"turn {number} now resolves {texts}, which its cell does not hold")
        closed.update(belief.text for belief in state.resolved)
    for notice in notices:
        table.corpus.warn(record, notice, "labels")
    return True


def shown_values(scheme: Scheme, dialogue: Dialogue, track: ValuesByTurn) -> dict[int, Values]:
    """Return labels as a review sheet shows them: the beliefs held at each turn, not changes."""
    shown = dict(track)
    for field in scheme.belief_fields:
        states = field.states(dialogue, track)
        for number in (n for n in track if field in scheme.fields_at(dialogue.turn(n))):
            stated = [Stated(text=b.text, polarity=b.polarity) for b in states[number].in_force]
            known = stated or track[number].get(field.name) is not None
            shown[number] = shown[number] | {field.name: stated if known else None}
    return shown


def _matches(values: Values, shown: Mapping[str, Any] | None) -> bool:
    return shown is not None and all(same_cell(v, shown.get(name)) for name, v in values.items())


def same_cell(cell: Any, value: Any) -> bool:
    """Tell whether a sheet's cell and a label value are equal, apart from what a sheet cannot keep.

    A sheet loses spacing, control characters and the end of a very long text.
    """
    if isinstance(cell, str) and isinstance(value, str):
        cell, value = (
            re.sub(r"[\s\x00-\x1f\ufffd-\uffff]+", " ", t).strip() for t in (cell, value)
        )
        return bool(cell == value or (cell.endswith(" [cut]") and value.startswith(cell[:-6])))
    if isinstance(cell, list) and isinstance(value, list):
        return same_cell(" ".join(map(_line, cell)), " ".join(map(_line, value)))
    # Sheets have shown "none of them" as an empty cell, and an unscored scale item by item.
    return bool(cell == value) or (_blank(cell) and _blank(value) and None in (cell, value))


def _blank(value: Any) -> bool:
    return value in (None, []) or (isinstance(value, dict) and set(value.values()) == {None})


def _line(item: Stated | str) -> str:
    if isinstance(item, str):
        return item
    return f"{item.polarity}: {item.text}" if item.polarity else item.text
