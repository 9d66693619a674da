"""Writing a file so that a reader, or a crash, finds the old one or the new one and never half."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from schemas.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def check_target(path: str | Path, *suffixes: str) -> None:
    """Refuse to replace a file of another kind, such as a corpus or the workspace's database."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file that ends in {suffixes[0]}.")
    if path.exists() and path.stat().st_size and path.suffix.casefold() not in suffixes:
        raise InputError(f"{path} would be overwritten. Name a file that ends in {suffixes[0]}.")
