"""Writing files safely: whole or not at all, and never over one that tomkit did not write.

A hidden file beside the outputs lists the hash and name of each. So one that somebody has edited
since, such as a review sheet, is theirs and is not replaced either.
"""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from annotate.privacy.permissions import OWNER_ONLY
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


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


RECORD = ".tomkit-outputs"
Recogniser = Callable[[Path], bool]
"""Tells by its content an output of the release that kept no record."""


def is_ours(path: Path, unrecorded: Recogniser | None = None) -> bool:
    """Whether the file is as tomkit wrote it."""
    hashes = _recorded(path.parent).get(_name(path))
    return checksum(path) in hashes if hashes else bool(unrecorded and unrecorded(path))


def check_output(path: str | Path, unrecorded: Recogniser | None = None) -> None:
    """Refuse before the work is done, what `writing` would refuse after it."""
    path = Path(path)
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a device. Name a file.")
    if path.exists() and path.stat().st_size and not is_ours(path, unrecorded):
        edited = _name(path) in _recorded(path.parent)
        cause = "it has changed since tomkit wrote it" if edited else "tomkit did not write it"
        raise InputError(
            f"{path} would be overwritten, and {cause}. Name another file, or move this one."
        )


@contextmanager
def writing(
    path: str | Path, unrecorded: Recogniser | None = None, *, private: bool = False
) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` if the block ends well.

    A `private` file can be read by its owner alone.
    """
    path = Path(path)
    check_output(path, unrecorded)
    with replacing(path) as partial:
        if private:
            partial.touch(OWNER_ONLY)
        yield partial
        check_output(path, unrecorded)
        # Both are listed first, so that whichever a crash leaves in place is known as ours.
        fresh = {checksum(one) for one in (path, partial) if one.exists()}
        fresh -= _recorded(path.parent).get(_name(path), set())
        with (path.parent / RECORD).open("a", encoding="ascii") as record:
            record.writelines(f"{digest} {_name(path)}\n" for digest in sorted(fresh))


def outputs_in(folder: Path) -> list[Path]:
    """The files of a folder that are as tomkit wrote them."""
    names = _recorded(folder)
    found = sorted(folder.iterdir()) if names else []
    return [path for path in found if path.is_file() and _name(path) in names and is_ours(path)]


def unrecorded_in(folder: Path) -> list[Path]:
    """The files of a folder whose names tomkit has never listed."""
    names = _recorded(folder)
    return [path for path in folder.glob("*") if path.is_file() and _name(path) not in names]


def _recorded(folder: Path) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    if (folder / RECORD).is_file():
        for line in (folder / RECORD).read_text(encoding="ascii", errors="replace").splitlines():
            digest, _, name = line.partition(" ")
            found.setdefault(name, set()).add(digest)
    return found


def _name(path: Path) -> str:
    """A hash, since a name may be a person's, and may hold any bytes."""
    return hashlib.sha256(os.fsencode(path.name)).hexdigest()[:24]
