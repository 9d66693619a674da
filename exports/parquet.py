"""The Arrow types of exported columns, and reading and writing Parquet files in small batches."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, assert_never

import pyarrow as pa
import pyarrow.parquet as pq

from schemas.fields import BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.row_cells import added_columns
from schemas.scheme import Scheme

Columns = dict[str, Any]
Row = dict[str, Any]

TEXTS = pa.list_(pa.string())
HISTORY = pa.list_(pa.struct({"speaker": pa.string(), "text": pa.string()}))
_BELIEFS = pa.list_(
    pa.struct({"text": pa.string(), "polarity": pa.string(), "since_turn": pa.int32()})
)
_LINKS = pa.list_(
    pa.struct(
        {
            "turn": pa.int32(),
            "type": pa.string(),
            "quote": pa.string(),
            "start": pa.int32(),
            "end": pa.int32(),
        }
    )
)
_GROUP_ROWS, _GROUP_CHARACTERS = 1_000, 4_000_000


def row_columns(scheme: Scheme) -> Columns:
    """Return the Arrow type of each column in a scheme's exported rows, by column name."""
    columns = {"dialogue_id": pa.string(), "turn": pa.int32(), "background": pa.string()}
    columns["history"] = HISTORY
    columns |= dict.fromkeys(scheme.text_columns or ("speaker", "text", "role"), pa.string())
    if scheme.either_opens:
        columns["opener"] = pa.string()
    if scheme.context_strategy:
        columns["strategy"] = TEXTS
    return columns | label_columns(scheme) | {"source": pa.string()} | version_columns(scheme)


def outcome_columns(scheme: Scheme) -> Columns:
    """Return the Arrow types of the columns `votes` and `disputed`, by column name.

    A name that one of the scheme's fields has taken gets the prefix `outcome.`.
    """
    names = [field.name for field in scheme.fields]
    count = pa.struct({"gave": pa.int32(), "answered": pa.int32()})
    kinds = {"votes": pa.struct(dict.fromkeys(names, count)), "disputed": TEXTS}
    taken = row_columns(scheme)
    return {f"outcome.{name}" if name in taken else name: kind for name, kind in kinds.items()}


def label_columns(scheme: Scheme) -> Columns:
    columns: Columns = {}
    for field in scheme.fields:
        columns |= field_columns(field)
        if isinstance(field, BeliefList):
            columns[scheme.resolved_column(field)] = TEXTS
    return columns


def version_columns(scheme: Scheme) -> Columns:
    return {"scheme_version": pa.int32(), "unknown_labels": TEXTS} if scheme.version > 1 else {}


def field_columns(field: Field) -> Columns:
    """Return the Arrow type of a field's column, and of those that follow from its value."""
    kinds = {"group": pa.string(), "none": pa.bool_(), "since": pa.int32()}
    added = {name: kinds[name.rpartition("_")[2]] for name in added_columns(field)}
    return _value_columns(field) | added


def _value_columns(field: Field) -> Columns:
    match field:
        case Choice():
            numbers = [option for option in field.options if isinstance(option, int)]
            return {field.name: _integer_type(numbers) if numbers else pa.string()}
        case Choices():
            return {field.name: TEXTS}
        case Scale():
            return {field.name: pa.struct(dict.fromkeys(field.items, _integer_type(field.levels)))}
        case Sentence():
            return {field.name: pa.string()}
        case BeliefList():
            return {field.name: _BELIEFS}
        case Link():
            return {field.name: _LINKS}
        case _:
            assert_never(field)


def _integer_type(levels: Iterable[Any]) -> Any:
    return pa.int8() if all(abs(level) < 128 for level in levels) else pa.int64()


def read_rows(path: Path, *, history: bool = False) -> Iterator[Row]:
    """Yield a Parquet file's rows as dicts, without the large `history` column unless asked for."""
    with pq.ParquetFile(path) as file:
        names = [name for name in file.schema_arrow.names if history or name != "history"]
        for group in range(file.num_row_groups):
            for batch in file.iter_batches(50 if history else _GROUP_ROWS, [group], names):
                yield from batch.to_pylist()


class SplitWriter:
    """A writer of rows to Parquet files, with one file for each split that gets a row.

    `datasets` cannot load an empty file. Each row repeats its dialogue's history, so the buffer is
    limited by its size as well as by its number of rows.
    """

    def __init__(self, folder: Path, columns: Columns) -> None:
        self.rows: dict[str, int] = {}
        self._folder = folder
        self._schema = pa.schema(columns)
        self._waiting: dict[str, list[Row]] = {}
        self._sizes: Counter[str] = Counter()
        self._writers: dict[str, Any] = {}

    def add(self, split: str, rows: Iterable[Row]) -> int:
        """Add rows to a split's file, and return how many were added."""
        before = self.rows.get(split, 0)
        for row in rows:
            self._waiting.setdefault(split, []).append(row)
            self.rows[split] = self.rows.get(split, 0) + 1
            self._sizes[split] += sum(map(_size, row.values()))
            if len(self._waiting[split]) == _GROUP_ROWS or self._sizes[split] > _GROUP_CHARACTERS:
                self._flush(split)
        return self.rows.get(split, 0) - before

    def __enter__(self) -> "SplitWriter":
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        try:
            if kind is None:
                for split in list(self._waiting):
                    self._flush(split)
        finally:
            for writer in self._writers.values():
                writer.close()

    def _flush(self, split: str) -> None:
        if split not in self._writers:
            self._folder.mkdir(exist_ok=True)
            path = self._folder / f"{split}.parquet"
            self._writers[split] = pq.ParquetWriter(path, self._schema, compression="zstd")
        table = pa.Table.from_pylist(self._waiting.pop(split), self._schema)
        self._writers[split].write_table(table)
        del self._sizes[split]


def _size(cell: object) -> int:
    """Estimate the number of characters in one cell of a row."""
    if isinstance(cell, list | tuple) and cell and isinstance(cell[0], dict):
        return 30 * len(cell) + sum(len(entry.get("text", "")) for entry in cell)
    return len(cell) if isinstance(cell, str) else 0
