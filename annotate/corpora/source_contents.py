"""The contents of an opened source, as records (JSON, Parquet, frames) or as sheets (CSV, xlsx)."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, Self

from annotate.corpora.public_content import blob_id
from annotate.corpora.transcript_files import transcript_lines
from annotate.corpora.transcripts import TranscriptLine
from annotate.input import files
from annotate.input.files import as_text
from annotate.input.sheets import Line, is_workbook, stream_sheets
from schemas.errors import InputError

Record = tuple[str, Any]
"""One JSON-like value, paired with its place for messages, such as "a.json, line 3"."""
_BATCH = 64


@dataclass
class Source:
    """An opened file or table, which gives records, sheets or a transcript, to be read once."""

    place: str
    stem: str
    sha256: str = ""
    """The checksum of the file.

    For any other source it is that of the records, once they are read.
    """
    blob: str = ""
    """The checksum that git gives a JSON or zip file, by which a public corpus is recognised. """
    records: Iterator[Record] | None = None
    sheets: Iterable[tuple[str, Iterator[Line]]] = ()
    transcript: list[TranscriptLine] | None = None
    folder_name: str = ""
    """The name of the folder that a file is in, or "" if the source is no file."""

    def hashing(self, records: Iterable[Record]) -> Self:
        """Set the source's records, so that reading them to the end also sets `sha256`.

        Return it.
        """

        def passing() -> Iterator[Record]:
            content = hashlib.sha256()
            for record in records:
                content.update(json.dumps(record[1], default=str, skipkeys=True).encode())
                yield record
            self.sha256 = content.hexdigest()

        self.records = passing()
        return self


@contextmanager
def open_file(
    path: Path, header_keys: frozenset[str], encoding: str | None = None
) -> Iterator[Source]:
    """Open a file as records, sheets or a transcript, going by its first bytes."""
    place = as_text(str(path))
    with files.open_file(path) as given, ExitStack() as stack:
        sha256 = hashlib.file_digest(given, "sha256").hexdigest()  # type: ignore[call-overload]
        file = stack.enter_context(files.as_utf8(given, place, encoding))
        source, head = Source(place, as_text(path.stem), sha256), files.peek(file)
        source.folder_name = as_text(path.absolute().parent.resolve().name)
        if files.is_parquet(head):
            source.records = parquet_records(file, place)
        elif (lines := transcript_lines(file, place, header_keys)) is not None:
            source.transcript = lines
        elif files.is_zip(head) and not is_workbook(file, place):
            source.records = _zipped_records(file, place)
        elif files.is_json(head.decode("utf-8-sig", "replace")):
            source.records = files.stream_json(file, place)
        else:
            source.sheets = stream_sheets(file, place, header_keys)
        source.blob = blob_id(file) if source.records and not files.is_parquet(head) else ""
        yield source


def parquet_records(file: BinaryIO | Path, place: str) -> Iterator[Record]:
    """Yield a Parquet file's rows with their places.

    Hugging Face class numbers become their names.
    """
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
    """Yield the rows of Arrow batches with their places.

    Hugging Face class numbers become names.
    """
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
    """Yield a DataFrame's rows as dicts, each with its place. A named index counts as a column."""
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
    """Return a value with its numpy arrays and numbers turned into plain lists and numbers."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _named(value: Any, feature: Any) -> Any:
    """Return a value with each class number replaced by its name in the Hugging Face `feature`."""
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
    """Yield the records of all JSON and JSON Lines files in a zip archive."""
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
