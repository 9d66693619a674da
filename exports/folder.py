"""Writing an export's folder whole, with a manifest, and never over someone's own files."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from annotate.output.files import checksum
from schemas.errors import InputError

FORMAT = 3
MANIFEST = "manifest.json"
_LITTER = {".DS_Store", "Thumbs.db"}


def read_manifest(folder: Path, kind: str | None = None) -> dict[str, Any]:
    """Return an export's parsed manifest.json. Raise InputError if it is no export of `kind`."""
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


def checked_file(folder: Path, manifest: dict[str, Any], name: str) -> Path:
    """Return the path of a file in an export. Raise InputError if it is missing or was changed."""
    path = folder / name
    if not path.is_file() or checksum(path) != manifest["files"].get(name):
        raise InputError(f"{path} is missing, or is not the file that was exported. Export again.")
    return path


@contextmanager
def writing_export(target: Path, kind: str, manifest: dict[str, Any]) -> Iterator[Path]:
    """Give the block an empty folder to fill, which replaces `target` if the block succeeds.

    What the block puts in `manifest` is written with the checksums.
    """
    folder = target.resolve()
    if Path.cwd().is_relative_to(folder):
        raise InputError(f"{target} is or holds the current folder. Name a folder inside it.")
    with _locked(folder), _replacing(target, folder, kind) as partial:
        yield partial
        head = {"tomkit_format": FORMAT, "kind": kind}
        files = {name: checksum(partial / name) for name in _files(partial)}
        text = json.dumps(head | manifest | {"files": files}, indent=2)
        (partial / MANIFEST).write_text(text + "\n", encoding="utf-8", newline="\n")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Lock an export's folder during the block, so that no other export writes to it.

    The lock is the folder's and not a workspace's, since two workspaces may export to one folder.
    """
    path = folder.with_name(f".{folder.name}.tomkit-lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(path).acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another export is writing to {folder}. Wait for it, or name another folder."
        ) from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows deletes it on release, and not before.
                path.unlink()


@contextmanager
def _replacing(target: Path, folder: Path, kind: str) -> Iterator[Path]:
    partial, previous = (folder.with_name(f".{folder.name}.tomkit-{end}") for end in ("new", "old"))
    if previous.exists() and not folder.exists():
        previous.rename(folder)  # An export was killed between its two renames.
    _check_replaceable(target, kind)
    for leftover in (partial, previous):
        shutil.rmtree(leftover, ignore_errors=True)
    partial.mkdir()
    try:
        yield partial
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
        ours = name in written and not (folder / name).is_symlink()
        if name != MANIFEST and not (ours and written[name] == checksum(folder / name)):
            what = "was changed since the export" if ours else "is not tomkit's"
            raise InputError(
                f"{folder / name} {what}, and exporting again would lose it. "
                "Move it away, or name another folder."
            )


def _files(folder: Path) -> list[str]:
    found = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(p.relative_to(folder).as_posix() for p in found if p.name not in _LITTER)
