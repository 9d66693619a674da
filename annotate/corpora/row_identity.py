"""Checking that the rows under one id are one dialogue, and that it stands only once."""

import shlex
from collections.abc import Collection, Sequence
from itertools import groupby, pairwise

from annotate.corpora.corpus import Corpus, UnusableError, speaker_name
from annotate.corpora.dialogue_rows import POSITION, RUN, DialogueRows, Row
from annotate.corpora.row_order import FILE_ORDER, time_column
from annotate.corpora.suggestions import ID_TITLE
from annotate.input.files import as_text
from annotate.input.sheets import column_key
from schemas.errors import InputError
from schemas.hashing import normalise

_SHORT_EXCHANGE = 40
"""The most characters in two messages that people may well say twice in a row."""


def without_repeats(corpus: Corpus, record: str, rows: list[Row]) -> list[Row]:
    """Return a dialogue's rows once, if the table holds all of them more than once.

    A cell in which the copies differ is left out. Raise UnusableError if the dialogue begins again
    further down and then goes on differently.
    """
    said = [(speaker_name(row["speaker"]), normalise(row.get("text", ""))) for row in rows]
    for start in range(2, len(rows) - 1):
        if said[start : start + 2] != said[:2] or not _begins_again(rows, said, start):
            continue
        if said[start:] != said[:-start] or len(rows) % start:
            raise UnusableError(
                "it stands twice, and the copies differ; keep one, or give each an id of its own"
            )
        corpus.warn(record, "it is repeated in the table, and was read once", "dialogue")
        return [_agreed(corpus, record, rows[position::start]) for position in range(start)]
    return rows


def without_repeated_rows(
    corpus: Corpus, record: str, rows: list[Row], order: str | None
) -> list[Row]:
    """Return a dialogue's rows, with those that have one place, speaker and text read once.

    A row's place is its cell in the column `order`, with its turn, message id and time. Where
    different messages share a place, such as a minute, a short one may really have been said twice.
    """
    numbering = ["turn", "message_id"] if order in (None, FILE_ORDER) else [order]
    if not any(all(column in row for row in rows) for column in numbering):
        return rows
    columns = [*numbering, "turn", "message_id", time_column(rows[0]) or "time"]
    places = [tuple(as_text(row.get(column)) for column in columns) for row in rows]
    if len(set(places)) == len(rows):
        return rows
    said = [(speaker_name(row["speaker"]), normalise(row.get("text", ""))) for row in rows]
    places_are_shared = len(set(zip(places, said, strict=True))) > len(set(places))
    copies: dict[object, list[Row]] = {}
    for position, (row, place, (speaker, text)) in enumerate(zip(rows, places, said, strict=True)):
        may_be_said_again = places_are_shared and len(text) <= _SHORT_EXCHANGE
        copies.setdefault(position if may_be_said_again else (place, speaker, text), []).append(row)
    for first, *others in copies.values():
        if others:
            where = next(f"{column} {first[column]}" for column in numbering if column in first)
            corpus.warn(record, f"its row with {where} is repeated, and was read once", "row")
    return [_agreed(corpus, record, same) for same in copies.values()]


def _begins_again(rows: Sequence[Row], said: Sequence[tuple[str, str]], start: int) -> bool:
    """Tell whether a row that repeats the opening starts a copy, and is not just said again."""
    for column in ("turn", "message_id"):
        if column in rows[0] and rows[0][column] != rows[start - 1].get(column):
            return bool(rows[0][column] == rows[start].get(column))
    if rows[0][RUN] == rows[start - 1][RUN] != rows[start][RUN]:
        return True
    # People do repeat one short exchange, as in "Hello?", "Yes.", "Hello?", "Yes."
    is_long = start > 2 or sum(len(text) for _, text in said[:start]) > _SHORT_EXCHANGE
    is_half = 2 * start == len(rows) and len(set(said)) == start
    return is_long and is_half and said[:start] == said[start:]


def _agreed(corpus: Corpus, record: str, copies: Sequence[Row]) -> Row:
    """Return the copies of one row as one, without the cells in which they differ."""
    merged = {column: cell for row in reversed(copies) for column, cell in row.items()}
    for column in merged.keys() - {"speaker", "text", RUN, POSITION}:
        if any(row.get(column, merged[column]) != merged[column] for row in copies):
            del merged[column]
            corpus.warn(record, f"its copies differ in {column}, which is left empty", "labels")
    return merged


def check_one_dialogue(
    table: DialogueRows, record: str, rows: Sequence[Row], columns: Collection[str]
) -> None:
    """Raise InputError if one of `columns` shows that these rows are several dialogues."""
    for column in columns:
        if not isinstance(rows[0].get(column), str) or not _divides(table, rows, column):
            continue
        others = dict.fromkeys(str(row[column]) for row in rows if column in row)
        given = [t for t, name in table.naming.columns.items() if column_key(name) == "dialogueid"]
        id_titles = [column] if table.named_by_file else [column, *(given or ["dialogue_id"])]
        options = " ".join(f"--column {shlex.quote(f'{t}=dialogue_id')}" for t in id_titles)
        raise InputError(
            f"{record} seems to be several dialogues, with the {column} "
            f"{' and '.join(list(others)[:2]):.100}. If it is, give {options}. If it is one, add "
            f"--column {shlex.quote(f'{column}=ignore')}."
        )


def _divides(table: DialogueRows, rows: Sequence[Row], column: str) -> bool:
    """Tell whether a column's value changes where another dialogue seems to begin."""
    filled = [row for row in rows if column in row]
    blocks = [list(block) for _, block in groupby(filled, lambda row: row[column])]
    values = len({str(block[0][column]) for block in blocks})
    if values == 1:
        return False
    if table.named_by_file and ID_TITLE.fullmatch(key := column_key(column)):
        return key != "id" or values < len(rows)
    casts = [{speaker_name(row["speaker"]) for row in block} for block in blocks]
    comes_back = all(one[-1][RUN] != other[0][RUN] for one, other in pairwise(blocks))
    has_exchange = any(
        one[RUN] == other[RUN] and one["speaker"] != other["speaker"]
        for one, other in pairwise(rows)
    )
    if comes_back and has_exchange and column not in table.varying:
        return True
    if values < len(blocks) or min(map(len, casts)) == 1:
        return False
    return table.named_by_file or all(one.isdisjoint(other) for one, other in pairwise(casts))
