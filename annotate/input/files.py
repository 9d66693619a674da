"""Opening a user's file as bytes, text, JSON or a zip, with clear errors if it is unusable."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

from schemas.errors import InputError

MAX_BYTES = 2**30
"""The largest file that is read, in bytes. It also limits what a zip or xlsx file unpacks to."""
MAX_MEMBERS = 1_000

_WRONG = {
    b"version https://git-lfs": "is a Git LFS pointer, not the data. Run `git lfs pull`",
    b"<!doctype html": "is a saved web page, not the data. Download the raw file",
    b"<html": "is a saved web page, not the data. Download the raw file",
    b"\xd0\xcf\x11\xe0": "is an old or password-protected Office file. Save it as .xlsx or CSV",
    b"%pdf": "is a PDF, not data. Give the file that it was made from",
    b"\x1f\x8b": "is compressed with gzip. Unpack it first",
}
_BLOCK = 2**18
_AFTER_ITEM = re.compile(r"\s*([,\]])")
_SPACE = re.compile(r"\s*")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


class NotUtf8Error(InputError):
    """Raised for a file that is not UTF-8, so that a command with `--encoding` can name it."""


@contextmanager
def open_file(path: Path) -> Iterator[BinaryIO]:
    """Open a data file for binary reading.

    Raise InputError if it is missing, empty, too large or plainly not data, such as a PDF. Input
    from a pipe is read into memory, so that it can be read twice.
    """
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of 1 GiB. Split it into several files.")
        opened = path.open("rb")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    with opened:
        file = opened if opened.seekable() else io.BytesIO(opened.read())
        head = peek(file, 4097)
        start = head.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
        if not start and len(head) <= 4096:
            raise InputError(f"{path} is empty. Save or download it again.")
        for sign, cause in _WRONG.items():
            if start.startswith(sign):
                raise InputError(f"{path} {cause}.")
        yield file


def read_bytes(path: Path) -> bytes:
    """Return all bytes of a text file or workbook.

    Raise InputError for a Parquet or unusable file.
    """
    with open_file(path) as file:
        if is_parquet(peek(file)):
            raise InputError(f"{path} is a Parquet file. Save it as CSV or JSON Lines.")
        return file.read()


def peek(file: BinaryIO, size: int = 4096) -> bytes:
    """Return a file's first bytes, and rewind it to its start."""
    file.seek(0)
    head = file.read(size)
    file.seek(0)
    return head


def decode(data: bytes, name: str) -> str:
    """Return UTF-8 bytes as text, or raise InputError with the first line that is not UTF-8."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_utf8(name, data.count(b"\n", 0, error.start) + 1) from None


def text_lines(file: BinaryIO, name: str) -> Iterator[str]:
    """Yield a UTF-8 file's lines with their line endings, without loading the whole file."""
    text = io.TextIOWrapper(file, "utf-8-sig", errors="surrogateescape", newline="")
    try:
        for number, line in enumerate(text, 1):
            if "\0" in line or (not line.isascii() and _HALF_CHARACTER.search(line)):
                raise _not_utf8(name, number)
            yield line
    finally:
        if not file.closed:
            text.detach()


@contextmanager
def as_utf8(file: BinaryIO, name: str, encoding: str | None) -> Iterator[BinaryIO]:
    """Give a temporary UTF-8 copy of a text file that is in `encoding`, or else the file itself."""
    if encoding is None or is_zip(peek(file)) or is_parquet(peek(file)):
        yield file
        return
    with TemporaryFile() as copy:
        line = 1
        try:
            text = io.TextIOWrapper(file, encoding, newline="")
            while block := text.read(2**16):
                copy.write(block.encode())
                line += block.count("\n")
        except LookupError:
            raise InputError(
                f"There is no encoding {encoding!r}. Give --encoding a name such as cp1252."
            ) from None
        except UnicodeError as error:
            raise InputError(
                f"{name}, from line {line} on: this is not {encoding} text ({error!s:.200}). "
                "Name the file's own encoding with --encoding."
            ) from None
        yield copy


def _not_utf8(name: str, line: int) -> InputError:
    return NotUtf8Error(
        f"{name}, line {line}: this is not UTF-8 text, or it is cut off. "
        'Save it as UTF-8 (in Excel, as "CSV UTF-8" or .xlsx).'
    )


def is_parquet(data: bytes) -> bool:
    return data.startswith(b"PAR1\x15")


def is_zip(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


@contextmanager
def open_zip(data: bytes | BinaryIO, name: str) -> Iterator[zipfile.ZipFile]:
    """Open a zip archive. Raise InputError if it is too large or damaged, even while it is read."""
    try:
        with zipfile.ZipFile(io.BytesIO(data) if isinstance(data, bytes) else data) as archive:
            members = archive.infolist()
            if len(members) > MAX_MEMBERS or sum(m.file_size for m in members) > MAX_BYTES:
                raise InputError(
                    f"{name} unpacks to over 1 GiB or {MAX_MEMBERS:,} files. Split it."
                )
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(
            f"{name} is a cut-off, damaged or locked archive ({error}). Save or download it again."
        ) from None


def is_json(text: str) -> bool:
    """Tell whether a text begins like a JSON object, or like a list of objects."""
    return bool(re.match(r'\s*(\[\s*)?(\{\s*("|\}|$)|\]|$)', text[:4096]))


def stream_json(file: BinaryIO, name: str) -> Iterator[tuple[str, Any]]:
    """Yield the records of a JSON or JSON Lines file, each with its place for messages.

    JSON Lines and the items of a list are read one at a time. Any other JSON is loaded whole.
    """
    if peek(file).removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"["):
        yield from _list_records(file, name)
        return
    lines = text_lines(file, name)
    for number, line in enumerate(lines, 1):
        try:
            value = json.loads(line) if line.lstrip().startswith("{") else None
        except (ValueError, RecursionError):
            value = None
        if value is not None:
            yield f"{name}, line {number}", value
        elif line.strip():
            yield from json_records("".join(["\n" * (number - 1), line, *lines]), name)


def _list_records(file: BinaryIO, name: str) -> Iterator[tuple[str, Any]]:
    """Yield the items of a file that holds a JSON list, with only a few of them in memory."""
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    decoder, count = json.JSONDecoder(), 0
    try:
        buffer, offset = text.read(_BLOCK).lstrip(), 1
        while True:
            try:
                value, end = decoder.raw_decode(buffer, _skip_space(buffer, offset))
                after = _AFTER_ITEM.match(buffer, end)
            except (ValueError, RecursionError):
                after = None
            if after:
                count, offset = count + 1, after.end()
                yield f"{name}, record {count}", value
                if after[1] == "]":
                    if not (buffer[offset:] + text.read()).strip():
                        return
                    break
            elif more := text.read(max(_BLOCK, len(buffer) - offset)):
                buffer, offset = buffer[offset:] + more, 0
            else:
                break
    except UnicodeDecodeError:
        pass
    finally:
        if not file.closed:
            text.detach()
    # The file is not one whole list. Reading all of it gives the rest, or the place of the fault.
    file.seek(0)
    yield from json_records(decode(file.read(), name), name)[count:]


def json_records(text: str, name: str) -> list[tuple[str, Any]]:
    """Return the items of a JSON list, or the values of JSON Lines, each with its place."""
    decoder, records = json.JSONDecoder(), []
    line, counted, offset = 1, 0, _skip_space(text, 0)
    while offset < len(text):
        line, counted = line + text.count("\n", counted, offset), offset
        try:
            value, end = decoder.raw_decode(text, offset)
        except json.JSONDecodeError as error:
            whole = text.rstrip()
            at_end = error.pos >= len(whole) or error.msg.startswith("Unterminated")
            cut = at_end or not whole.endswith(("]", "}"))
            cause = "the file is cut off" if cut else "this is not valid JSON"
            raise InputError(
                f"{name}, line {error.lineno}: {cause} ({error.msg}). "
                "Correct it, or download it again."
            ) from None
        except (RecursionError, ValueError):
            raise InputError(
                f"{name}, line {line}: a value is nested too deeply, or a number is too long."
            ) from None
        if isinstance(value, list):
            records += [(f"{name}, record {n}", item) for n, item in enumerate(value, 1)]
        else:
            records.append((f"{name}, line {line}", value))
        offset = _skip_space(text, end)
    return records


def as_text(value: object) -> str:
    """Return a cell or JSON value as trimmed text.

    A whole number loses the `.0` that spreadsheets add. None, NaN, a list and a dict become "".
    """
    if not isinstance(value, str):
        if isinstance(value, float):
            value = int(value) if value.is_integer() else None if value != value else value
        if value is None or isinstance(value, list | dict):
            return ""
    # JSON can hold half of an emoji, and a file's name stray bytes. Neither can be stored.
    text = str(value)
    text = text if text.isascii() else _HALF_CHARACTER.sub("\ufffd", text)
    return text.replace("\r\n", "\n").strip()


def _skip_space(text: str, offset: int) -> int:
    match = _SPACE.match(text, offset)
    return match.end() if match else offset
