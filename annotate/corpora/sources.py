"""Opening the source that a user names: a file, a folder, a Hub dataset or a table in memory."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from annotate.corpora import exported_dataset, hugging_face, source_contents
from annotate.corpora.layouts import convokit
from annotate.corpora.source_contents import Source
from annotate.input.files import NotUtf8Error, as_text
from schemas.errors import InputError

_TRANSCRIPTS = (".txt", ".vtt", ".srt", ".docx")
_TABLES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")
_DATASET_FILE = re.compile(
    r"(?<![a-z])(train|test|valid|validation|dev|eval)(?![a-z])|\d{5}-of-|\.(parquet|arrow)$"
    r"|^(dataset_dict|state|utterances)\.jsonl?$"
)
_NO_DATA = re.compile(r"readme|licen[cs]e|~\$|(.*/)?\.", re.IGNORECASE)


@dataclass(kw_only=True)
class DatasetSource(Source):
    """A dataset that tomkit exported, as a source, with its schemes and all authors' labels."""

    dataset: exported_dataset.PublishedDataset


@dataclass(kw_only=True)
class ConvoKitSource(Source):
    """A source that is a ConvoKit corpus folder. Its records are the utterances."""

    folder: Path


def is_one_source(given: object) -> bool:
    """Tell whether an argument is one source (a path, frame or dataset), and not a list of them."""
    return isinstance(given, str | PathLike) or _is_frame(given) or hugging_face.is_dataset(given)


def loose_files(given: Any) -> list[Any]:
    """Return the data files in a folder that is no dataset, in order, or else `[given]`."""
    if not isinstance(given, str | PathLike) or not (folder := Path(given)).is_dir():
        return [given]
    if exported_dataset.open_dataset(folder, as_text(str(folder))):
        return [given]
    inside = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    data = {name: path for name, path in inside.items() if not _NO_DATA.match(name)}
    transcripts = [path for path in data.values() if path.suffix.casefold() in _TRANSCRIPTS]
    others = (
        name.casefold() for name, path in data.items() if path.suffix.casefold() not in _TRANSCRIPTS
    )
    if any(map(_DATASET_FILE.search, others)):
        return [given]
    tables = [path for path in data.values() if path.suffix.casefold() in _TABLES]
    is_dataset = not transcripts and (len(tables) < 2 or "README.md" in inside)
    return [given] if is_dataset else sorted([*transcripts, *tables])


def may_be_dataset(given: object) -> bool:
    """Tell whether an argument is a folder or Hub name, which may bring its own scheme."""
    return isinstance(given, str | PathLike) and bool(
        Path(given).is_dir() or hugging_face.hub_name(given)
    )


@contextmanager
def open_source(
    given: Any, header_keys: frozenset[str], config: str | None, encoding: str | None = None
) -> Iterator[Source]:
    """Open a file, folder, Hub dataset, DataFrame or Dataset, for the length of a `with` block.

    `header_keys` are the column titles to expect, by which a CSV file's separator is chosen.
    """
    if _is_frame(given):
        yield Source("the DataFrame", "table").hashing(
            source_contents.frame_records(given, "the DataFrame")
        )
    elif hugging_face.is_dataset(given):
        records = hugging_face.dataset_records(given, "the Dataset")
        yield Source("the Dataset", "table").hashing(records)
    elif not isinstance(given, str | PathLike):
        raise InputError(f"A path, a DataFrame or a Dataset is needed, not {given!r:.80}.")
    elif name := hugging_face.hub_name(given):
        with _open_folder(
            hugging_face.download(name), name, name.partition("/")[2], config
        ) as source:
            yield source
    elif (path := Path(given)).is_dir():
        with _open_folder(path, as_text(str(path)), as_text(path.resolve().name), config) as source:
            yield source
    else:
        try:
            with source_contents.open_file(path, header_keys, encoding) as source:
                yield source
        except NotUtf8Error as error:
            advice = "Or name its encoding, such as --encoding cp1252 or --encoding utf-16."
            raise InputError(f"{error} {advice}") from None


@contextmanager
def _open_folder(folder: Path, place: str, stem: str, config: str | None) -> Iterator[Source]:
    if dataset := exported_dataset.open_dataset(folder, place):
        recorded = DatasetSource(place, stem, dataset=dataset)
        yield recorded if dataset.has_record else Source(place, stem).hashing(dataset.rows())
    elif utterances := convokit.utterances_file(folder):
        with source_contents.open_file(utterances, frozenset()) as said:
            yield ConvoKitSource(
                place, stem, said.sha256, records=said.records or iter(()), folder=folder
            )
    else:
        yield Source(place, stem).hashing(hugging_face.folder_records(folder, place, config))


def _is_frame(given: object) -> bool:
    return hasattr(given, "itertuples")
