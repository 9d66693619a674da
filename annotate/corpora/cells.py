"""Parsing a table's cells into label values, as people type them and as tomkit exports them."""

import ast
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, assert_never

from annotate.corpora.belief_cells import NONE, read_beliefs
from annotate.corpora.column_names import LabelColumns
from annotate.corpora.corpus import Corpus
from annotate.input.files import as_text
from schemas.beliefs import BeliefChange, BeliefState, Stated, advance, change_from
from schemas.dialogue import Values
from schemas.fields import (
    SAME,
    BeliefList,
    Choice,
    Choices,
    Field,
    Link,
    Scale,
    Sentence,
)
from schemas.hashing import normalise
from schemas.scheme import Scheme

_COMMA = re.compile(r"[,\uff0c\u3001]")
_LONGEST_LITERAL = 2_000_000


def read_cells(
    corpus: Corpus,
    record: str,
    columns: LabelColumns,
    rows: Sequence[Mapping[str, Any]],
    fate: str = "is left empty",
) -> Values:
    """Return the label values, by field name, that one author's rows hold for one turn.

    A cell that cannot be parsed gives None and a warning, which says that the field `fate`. Beliefs
    come back as the list of those held at that turn; `carry_beliefs` turns such lists into changes.
    """
    given: dict[str, list[Any]] = {}
    for row in rows:
        scores: dict[str, dict[str, Any]] = {}
        for column, (field, item) in columns.items():
            if column in row and item:
                scores.setdefault(field.name, {})[item] = row[column]
            elif column in row:
                given.setdefault(field.name, []).append(row[column])
        for name, cell in scores.items():
            given.setdefault(name, []).append(cell)
    fields = {field.name: field for field, _ in columns.values()}
    return {n: _value(corpus, record, fields[n], cells, fate) for n, cells in given.items()}


def carry_beliefs(scheme: Scheme, track: Mapping[int, Values]) -> dict[int, Values]:
    """Return a dialogue's labels with each turn's list of beliefs replaced by what changed there.

    Labels store beliefs as changes from the turn before. A list that no change can reproduce, such
    as one whose beliefs are neither positive nor negative, is stored whole, as a snapshot. Labels
    that hold no such list are returned as they are.
    """
    done = dict(sorted(track.items()))
    for name in (field.name for field in scheme.belief_fields):
        if not any(isinstance(values.get(name), list) for values in done.values()):
            continue
        state = BeliefState()
        for turn, values in done.items():
            if isinstance(stated := values.get(name), list):
                done[turn] = values | {name: _change(state, turn, stated)}
            state = advance(state, turn, done[turn].get(name))
    return done


def structured(cell: Any) -> Any:
    """Return the list or dict that a cell's text spells as JSON or Python, or else the cell."""
    if isinstance(cell, str) and cell[:1] in ("[", "{") and len(cell) < _LONGEST_LITERAL:
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                # numpy prints a list of texts with no commas, which Python would join into one.
                text = cell if parse is json.loads else re.sub(r"(?<=['}])\s+(?=['{])", ", ", cell)
                value = parse(text)
                return value if isinstance(value, list | dict) else cell
    return cell


def _value(corpus: Corpus, record: str, field: Field, cells: list[Any], fate: str) -> Any:
    """Parse a field's cells for one turn into one value, or warn and return None."""
    values = []
    for cell in cells:
        try:
            values.append(_parse(field, cell))
        except ValueError as error:
            corpus.warn(record, f"{field.name} {fate}: {error}")
            return None
    if isinstance(field, Choices) and SAME not in values:
        return list(dict.fromkeys(name for value in values for name in value))
    if any(value != values[-1] for value in values):
        corpus.warn(record, f"{field.name} {fate}: its messages were merged, and differ in it")
        return None
    return values[-1]


def _parse(field: Field, cell: Any) -> Any:
    """Return a cell as a value of the field, or raise ValueError with the reason."""
    if field.carries and is_same(field, cell):
        return SAME
    match field:
        case Choice():
            text = as_text(cell)
            words = {normalise(w): o for o, t in field.titles.items() for w in (t, f"{o} ({t})")}
            return field.parse(
                text if field.spell(text) is not None else words.get(normalise(text), cell)
            )
        case Choices():
            return field.parse(_options(field, structured(cell)))
        case Scale():
            return field.parse(_scores(field, structured(cell)))
        case Sentence():
            text = field.parse(as_text(cell))
            if field.is_filler(text):
                raise ValueError(f"{text!r} is a placeholder")
            return text
        case Link():
            links = structured(cell)
            return field.parse(links if isinstance(links, list) else as_text(cell))
        case BeliefList():
            return read_beliefs(field, structured(cell))
        case _:
            assert_never(field)


def is_same(field: Field, cell: Any) -> bool:
    """Tell whether a cell, or each of a scale's cells, says that a carried value is unchanged."""
    parts = cell.values() if isinstance(field, Scale) and isinstance(cell, dict) else [cell]
    return all(isinstance(part, str) and normalise(part) == SAME for part in parts)


def _options(field: Choices, cell: Any) -> Any:
    """Split a cell into the names of the options that it chooses."""
    if isinstance(cell, list | dict):
        return cell
    text = as_text(cell)
    if field.spell(text) is not None:
        return [text]
    if normalise(text) in NONE and field.allow_none:
        return []
    parts = re.split(r"[;|\n\uff1b\uff5c]", text)
    # An option's own name may hold a comma.
    names = [n for p in parts for n in ([p] if field.spell(p) is not None else _COMMA.split(p))]
    return [name.strip() for name in names if name.strip()]


def _scores(field: Scale, cell: Any) -> dict[Any, Any]:
    """Return a scale's scores by item, from a dict or from text such as `joy: 2; fear: 1`."""
    if isinstance(cell, dict):
        scores = cell
    else:
        # Items that a text does not name are absent, if the scale has a level for that.
        scores = dict.fromkeys(field.items, 0 if field.levels[0] == 0 else None)
        text = as_text(cell)
        parts = [] if normalise(text) == "all zero" else re.split(r"[;,\n\uff1b\uff0c\u3001]", text)
        for part in filter(str.strip, parts):
            item, _, score = re.sub(r"[:=\uff1a]", " ", part).strip().rpartition(" ")
            scores[field.spell(item) or part.strip()] = None if score == "missing" else score
    if unknown := [item for item in scores if field.spell(item) is None]:
        raise ValueError(f"{unknown[0]!r:.80} is not one of its items with a score")
    return scores


def _change(before: BeliefState, turn: int, stated: list[Stated]) -> dict[str, Any]:
    """Return the change that leads from the beliefs `before` to those `stated`, or a snapshot."""
    change = change_from(
        before,
        turn,
        [belief.text for belief in stated if belief.polarity == "positive"],
        [belief.text for belief in stated if belief.polarity == "negative"],
        [concern.id for concern in before.concerns if concern.id],
    ).value()
    after = [(b.text, b.polarity) for b in advance(before, turn, change).in_force]
    same = after == [(belief.text, belief.polarity) for belief in stated]
    return change if same else BeliefChange(snapshot=tuple(stated)).value()
