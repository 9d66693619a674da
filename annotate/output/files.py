"""Writing files safely: whole or not at all, and never over one that tomkit did not write.

tomkit keeps a receipt with the checksum of each output, in its own state folder for this user. A
file that has no receipt, or that has been edited since, is the user's and is not replaced. So a
lost receipt can cause a refusal, but never a loss.
"""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_state_path

from annotate.privacy.permissions import OWNER_ONLY
from schemas.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, and move it over `path` if the block raises no error.

    So a reader never sees half a file. It replaces whatever is there: use `writing` for a path that
    the user names.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def checksum(path: Path) -> str:
    """Return the SHA-256 hash of a file's contents, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_ours(path: Path) -> bool:
    """Tell whether tomkit wrote the file at this path, and nobody has changed it since."""
    receipt = _receipt_of(path)
    return path.is_file() and receipt.is_file() and checksum(path).encode() in receipt.read_bytes()


def check_output(path: str | Path, replaceable: Callable[[Path], bool] | None = None) -> None:
    """Raise `InputError` if writing to `path` would replace a user's file.

    Call it before long work, so that the refusal comes early. A file without a receipt is replaced
    only if it is empty, or if `replaceable` says so.
    """
    path = Path(path)
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a device. Name a file.")
    if not path.exists() or not path.stat().st_size or is_ours(path):
        return
    if _receipt_of(path).is_file():
        cause = "it has changed since tomkit wrote it"
    elif replaceable and replaceable(path):
        return
    else:
        cause = "this installation of tomkit did not write it there"
    raise InputError(
        f"{path} would be overwritten, and {cause}. Move it away, or name another file or folder."
    )


@contextmanager
def writing(
    path: str | Path, replaceable: Callable[[Path], bool] | None = None, *, private: bool = False
) -> Iterator[Path]:
    """Yield a temporary path to write an output to, and then move it to `path` with a receipt.

    It refuses to replace a user's file, as `check_output` does. A `private` file can be read by
    its owner alone.
    """
    path = Path(path)
    check_output(path, replaceable)
    with replacing(path) as partial:
        if private:
            partial.touch(OWNER_ONLY)
        yield partial
        check_output(path, replaceable)
        # The receipt lists both versions, so that whichever a crash leaves in place is known.
        checksums = [checksum(version) for version in (path, partial) if version.exists()]
        # A read-only home folder must not cost the output. It only means a refusal next time.
        with suppress(OSError), replacing(_receipt_of(path)) as receipt:
            receipt.write_text("\n".join(checksums), encoding="ascii")


def _receipt_of(path: Path) -> Path:
    """Return where an output's receipt is kept. Its name is a hash, as a path may name a person."""
    name = hashlib.sha256(os.fsencode(path.parent.resolve() / path.name)).hexdigest()
    return user_state_path("tomkit") / "outputs" / name
