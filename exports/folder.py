"""Writing an export's folder whole, with a manifest, and never over someone's own files."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from schemas.errors import InputError

FORMAT = 1
MANIFEST = "manifest.json"
_LITTER = {".DS_Store", "Thumbs.db"}


def read_manifest(folder: Path, kind: str | None = None) -> dict[str, Any]:
    """The manifest of an export, or InputError if the folder holds none of that kind."""
    try:
        manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
        version, found = int(manifest["tomkit_format"]), str(manifest["kind"])
        manifest["files"] = dict(manifest["files"])
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        raise InputError(
            f"{folder} is not an export of tomkit's: it has no {MANIFEST} that tomkit wrote. "
            "Name another folder."
        ) from None
    if version > FORMAT:
        raise InputError(
            f"{folder} has format {version}, and this tomkit reads up to {FORMAT}. Upgrade tomkit."
        )
    if kind not in (None, found):
        raise InputError(
            f"{folder} holds `exports {found}`, not `exports {kind}`. Name another folder."
        )
    return manifest


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def writing_export(target: Path, kind: str, manifest: dict[str, Any]) -> Iterator[Path]:
    """An empty folder to fill. It replaces `target` once the block has ended well.

    What the block puts in `manifest` is written with the checksums.
    """
    folder = target.resolve()
    if Path.cwd().is_relative_to(folder):
        raise InputError(f"{target} is or holds the current folder. Name a folder inside it.")
    partial, previous = (folder.with_name(f".{folder.name}.tomkit-{end}") for end in ("new", "old"))
    if previous.exists() and not folder.exists():
        previous.rename(folder)  # An export was killed between its two renames.
    _check_replaceable(target, kind)
    for leftover in (partial, previous):
        shutil.rmtree(leftover, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        yield partial
        head = {"tomkit_format": FORMAT, "kind": kind}
        files = {name: checksum(partial / name) for name in _files(partial)}
        text = json.dumps(head | manifest | {"files": files}, indent=2)
        (partial / MANIFEST).write_text(text + "\n", encoding="utf-8", newline="\n")
        _check_replaceable(target, kind)
        if folder.exists():
            folder.rename(previous)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
        if previous.exists() and not folder.exists():
            previous.rename(folder)
        shutil.rmtree(previous, ignore_errors=True)


def _check_replaceable(folder: Path, kind: str) -> None:
    if not folder.exists() or (
        folder.is_dir() and all(p.name in _LITTER for p in folder.iterdir())
    ):
        return
    written = read_manifest(folder, kind)["files"]
    for name in _files(folder):
        if name != MANIFEST and (name not in written or written[name] != checksum(folder / name)):
            what = "was changed since the export" if name in written else "is not tomkit's"
            raise InputError(
                f"{folder / name} {what}, and exporting again would lose it. "
                "Move it away, or name another folder."
            )


def _files(folder: Path) -> list[str]:
    found = (path for path in folder.rglob("*") if path.is_file() and path.name not in _LITTER)
    return sorted(path.relative_to(folder).as_posix() for path in found)
