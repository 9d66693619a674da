"""Typed columns for each scheme's rows, and a Parquet writer that holds few rows at a time."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from schemas.fields import BeliefList, Choice, Choices, Field, Scale
from schemas.scheme import Scheme

Columns = dict[str, Any]

TEXTS = pa.list_(pa.string())
HISTORY = pa.list_(pa.struct({"speaker": pa.string(), "text": pa.string()}))
_BELIEFS = pa.list_(
    pa.struct({"text": pa.string(), "polarity": pa.string(), "since_turn": pa.int32()})
)
_ROW_GROUP = 1_000


def row_columns(scheme: Scheme) -> Columns:
    """The types of the columns of `Scheme.rows`."""
    columns = {"dialogue_id": pa.string(), "turn": pa.int32(), "background": pa.string()}
    columns |= {"history": HISTORY} | dict.fromkeys(scheme.text_columns, pa.string())
    if scheme.context_strategy:
        columns["strategy"] = TEXTS
    for field in scheme.fields:
        columns |= _field_columns(field)
    return columns | {"source": pa.string()}


def _field_columns(field: Field) -> Columns:
    if isinstance(field, BeliefList):
        return {field.name: _BELIEFS, "resolved": TEXTS}
    if isinstance(field, Scale):
        return {field.name: pa.struct(dict.fromkeys(field.items, pa.int8()))}
    if isinstance(field, Choice):
        return {field.name: pa.int8()}
    return {field.name: TEXTS if isinstance(field, Choices) else pa.string()}


class SplitWriter:
    """One file for each split that gets a row: `datasets` cannot load an empty one."""

    def __init__(self, folder: Path, columns: Columns) -> None:
        self.rows: dict[str, int] = {}
        self._folder = folder
        self._schema = pa.schema(columns)
        self._waiting: dict[str, list[dict[str, Any]]] = {}
        self._writers: dict[str, Any] = {}

    def add(self, split: str, rows: Iterable[dict[str, Any]]) -> None:
        for row in rows:
            self._waiting.setdefault(split, []).append(row)
            self.rows[split] = self.rows.get(split, 0) + 1
            if len(self._waiting[split]) == _ROW_GROUP:
                self._flush(split)

    def __enter__(self) -> "SplitWriter":
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        try:
            for split in list(self._waiting) if kind is None else ():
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
