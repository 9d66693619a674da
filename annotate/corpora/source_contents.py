"""Opening whatever holds dialogues, as records or as sheets."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, Self

from annotate.corpora import files
from annotate.corpora.files import as_text
from annotate.corpora.public_content import blob_id
from annotate.corpora.sheets import Line, is_workbook, stream_sheets
from schemas.errors import InputError

Record = tuple[str, Any]
"""A JSON value with its place."""
_BATCH = 64


@dataclass
class Source:
    """It has records or sheets. Either can be read once, while the source is open."""

    place: str
    stem: str
    sha256: str = ""
    """Of a file. Anything else has that of its records, once they are read."""
    blob: str = ""
    """A JSON file's git blob id."""
    records: Iterator[Record] | None = None
    sheets: Iterable[tuple[str, Iterator[Line]]] = ()

    def hashing(self, records: Iterable[Record]) -> Self:
        def passing() -> Iterator[Record]:
            content = hashlib.sha256()
            for record in records:
                content.update(json.dumps(record[1], default=str, skipkeys=True).encode())
                yield record
            self.sha256 = content.hexdigest()

        self.records = passing()
        return self


@contextmanager
def open_file(path: Path, header_keys: frozenset[str]) -> Iterator[Source]:
    place = as_text(str(path))
    with files.open_file(path) as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        source, head = Source(place, as_text(path.stem), sha256), files.peek(file)
        if files.is_parquet(head):
            source.records = parquet_records(file, place)
        elif files.is_zip(head) and not is_workbook(file, place):
            source.records = _zipped_records(file, place)
        elif files.is_json(head.decode("utf-8-sig", "replace")):
            source.records = files.stream_json(file, place)
        else:
            source.sheets = stream_sheets(file, place, header_keys)
        source.blob = blob_id(file) if source.records and not files.is_parquet(head) else ""
        yield source


def parquet_records(file: BinaryIO | Path, place: str) -> Iterator[Record]:
    """Where `datasets` stored a class label as a number, the row has its name."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False) as table:
            batches = table.iter_batches(_BATCH, use_threads=False)
            yield from arrow_records(batches, table.schema_arrow, place)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(
            f"{place} is a cut-off or damaged Parquet file ({error!s:.200}). "
            "Save or download it again."
        ) from None


def arrow_records(batches: Iterable[Any], schema: Any, place: str) -> Iterator[Record]:
    noted = json.loads((getattr(schema, "metadata", None) or {}).get(b"huggingface", b"{}"))
    features = noted.get("info", {}).get("features", {})
    classes = {name: f for name, f in features.items() if "ClassLabel" in json.dumps(f)}
    number = 0
    for batch in batches:
        for row in batch.to_pylist():
            number += 1
            named = {name: _named(row[name], f) for name, f in classes.items() if name in row}
            yield f"{place}, row {number}", row | named


def frame_records(frame: Any, place: str) -> Iterator[Record]:
    """A DataFrame's rows. An index that has a name is a column too."""
    frame = frame.reset_index(drop=not any(frame.index.names) or frame.index.names[0] in frame)
    if not frame.columns.is_unique:
        raise InputError(f"{place} has two columns of one name. Rename one.")
    for start in range(0, len(frame), 10_000):
        part = frame.iloc[start : start + 10_000].astype(object)
        rows = part.where(part.notna(), None).itertuples(index=False, name=None)
        for number, row in enumerate(rows, start + 1):
            yield (
                f"{place}, row {number}",
                dict(zip(map(str, frame), map(_plain, row), strict=True)),
            )


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _named(value: Any, feature: Any) -> Any:
    feature = feature[0] if isinstance(feature, list) else feature
    if isinstance(value, list):
        return [_named(item, feature.get("feature", feature)) for item in value]
    if isinstance(value, dict):
        inner = feature.get("feature", feature)
        return {key: _named(item, inner.get(key, {})) for key, item in value.items()}
    if isinstance(value, int) and feature.get("_type") == "ClassLabel":
        return feature["names"][value] if 0 <= value < len(feature["names"]) else None
    return value


def _zipped_records(file: BinaryIO, name: str) -> Iterator[Record]:
    found = False
    with files.open_zip(file, name) as archive:
        for member in sorted(archive.namelist()):
            inside, place = PurePosixPath(member), f"{name}:{member}"
            # macOS adds a hidden ._NAME beside each file that it zips.
            if inside.suffix.casefold() in (".json", ".jsonl") and inside.name[0] != ".":
                for record in files.json_records(files.decode(archive.read(member), place), place):
                    found = True
                    yield record
    if not found:
        raise InputError(f"{name} holds no JSON data. Unpack it, and import the files in it.")
