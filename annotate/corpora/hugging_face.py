"""Reading the rows of a Hugging Face dataset that is in memory, in a folder or on the Hub."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from annotate.corpora import source_contents
from annotate.corpora.shapes import PART
from annotate.corpora.source_contents import Record
from annotate.input.files import MAX_BYTES
from schemas.errors import InputError
from schemas.identity import SPLIT_SPELLINGS

_NAME = re.compile(r"(hf:(?://datasets/)?)?(\w[\w.-]*/\w[\w.-]*)")
_SHARD = re.compile(r"\d{4}[^/]*$|\.parquet$")
_FILE = re.compile(r"\.[A-Za-z]+$")


def hub_name(given: object) -> str | None:
    """Return the `OWNER/NAME` of the Hub dataset that an argument names, or None if it is a path.

    `hf:OWNER/NAME` always names a dataset. Plain `OWNER/NAME` does only where no local file or
    folder could be meant.
    """
    named = _NAME.fullmatch(str(given))
    if not named or named[1]:
        return named[2] if named else None
    local = not isinstance(given, str) or Path(given).parent.exists() or _FILE.search(given)
    return None if local else named[2]


def download(name: str) -> Path:
    """Download a dataset from the Hub into Hugging Face's cache, and return its folder."""
    import httpx
    from huggingface_hub import HfApi, snapshot_download
    from huggingface_hub.errors import HfHubHTTPError

    try:
        found = HfApi().dataset_info(name, files_metadata=True, timeout=30)
        if sum(file.size or 0 for file in found.siblings or ()) > MAX_BYTES:
            raise InputError(
                f"{name} on the Hub is over the limit of 1 GiB. Download the files that you need."
            )
        return Path(snapshot_download(name, repo_type="dataset", revision=found.sha))
    except (HfHubHTTPError, httpx.HTTPError, OSError, ValueError) as error:
        raise InputError(
            f"{name} is no file here, and the Hub did not give it ({str(error).strip():.200}). "
            "Check the name and the connection; for a private dataset, set HF_TOKEN."
        ) from None


def is_dataset(given: object) -> bool:
    """Tell whether an object is a `Dataset` or `DatasetDict`, without importing `datasets`."""
    return hasattr(given, "column_names") and hasattr(given, "with_format")


def dataset_records(dataset: Any, place: str) -> Iterator[Record]:
    """Yield the rows of a `Dataset`, or of every split of a `DatasetDict`, each with its place."""
    if isinstance(dataset, Mapping):
        parts = {str(n): dataset_records(part, f"{place}, {n}") for n, part in dataset.items()}
        return _with_splits(parts)
    tables = dataset.with_format("arrow").iter(64)
    schema = dataset.features.arrow_schema if dataset.features else None
    return source_contents.arrow_records(tables, schema, place)


def folder_records(folder: Path, place: str, config: str | None) -> Iterator[Record]:
    """Yield the rows in a folder that `save_to_disk` wrote or `load_dataset` can read."""
    import datasets
    from pyarrow import ArrowException
    from yaml import YAMLError

    try:
        if any((folder / name).is_file() for name in ("dataset_dict.json", "state.json")):
            yield from dataset_records(datasets.load_from_disk(str(folder)), place)
            return
        with TemporaryDirectory() as cache:
            builder = datasets.load_dataset_builder(str(folder.resolve()), config, cache_dir=cache)
    except (
        OSError,
        ValueError,
        KeyError,
        TypeError,
        ArrowException,
        YAMLError,
        datasets.exceptions.DatasetsError,
    ) as error:
        cause = str(error).strip().split("\nExample")[0]
        raise InputError(
            f"{place} cannot be read as a Hugging Face dataset or a ConvoKit corpus: {cause:.400}. "
            "Name the files in it, or one of several configurations with --config NAME."
        ) from None
    listed = builder.config.data_files
    # Loose files may each number their own dialogues, and would be read as one table.
    if any(len(paths) > 1 and not all(map(_SHARD.search, paths)) for paths in listed.values()):
        raise InputError(f"{place} holds several tables, not one dataset. Name the files in it.")
    yield from _with_splits({str(name): _files(paths) for name, paths in listed.items()})


def _files(paths: list[str]) -> Iterator[Record]:
    """Yield the rows of a dataset's data files, each with its place.

    `datasets` is not used for this, since it guesses types and would change a text such as NA or
    007.
    """
    for path in paths:
        with source_contents.open_file(Path(path), frozenset()) as source:
            yield from source.records or ()
            for name, lines in source.sheets:
                _, titles = next(lines, (0, list[str]()))
                for line, cells in lines:
                    if any(cells[len(titles) :]):
                        raise InputError(f"{name}, row {line} has more cells than the header.")
                    yield (
                        f"{name}, row {line}",
                        dict.fromkeys(titles, "") | dict(zip(titles, cells, strict=False)),
                    )


def _with_splits(parts: Mapping[str, Iterator[Record]]) -> Iterator[Record]:
    """Yield the records of all parts of a dataset, with the part's name and split as columns."""
    for name, records in parts.items():
        # A dataset that was never split has all of its rows in `train`.
        split = SPLIT_SPELLINGS.get(name.casefold()) if list(parts) != ["train"] else None
        added = {PART: name} | ({"split": split} if split else {})
        for record, row in records:
            yield record, added | row if isinstance(row, dict) else row
