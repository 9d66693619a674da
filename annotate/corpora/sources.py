"""Opening the source that a user names: a file, a folder, a Hub dataset or a table in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from annotate.corpora import exported_dataset, hugging_face, source_contents
from annotate.corpora.files import as_text
from annotate.corpora.layouts import convokit
from annotate.corpora.source_contents import Source
from schemas.errors import InputError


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


def may_be_dataset(given: object) -> bool:
    """Tell whether an argument is a folder or Hub name, which may bring its own scheme."""
    return isinstance(given, str | PathLike) and bool(
        Path(given).is_dir() or hugging_face.hub_name(given)
    )


@contextmanager
def open_source(given: Any, header_keys: frozenset[str], config: str | None) -> Iterator[Source]:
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
        with source_contents.open_file(path, header_keys) as source:
            yield source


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
