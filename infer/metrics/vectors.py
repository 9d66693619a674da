"""Reading word vectors from GloVe's or word2vec's text layout."""

import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np

from infer.metrics.metric import MissingResourceError, Numbers
from schemas.errors import InputError

GLOVE = "glove.6B.300d.txt"
_REPOSITORY, _ARCHIVE = "stanfordnlp/glove", "glove.6B.zip"
_LINES_AT_ONCE = 5_000


def check_vectors(path: str | Path | None) -> None:
    """Raise InputError unless the file's first lines can be read as word vectors."""
    if path is not None:
        if not Path(path).is_file():
            raise InputError(f"--vectors names {path}, which is no file.")
        read_vectors(Path(path), (), most=10)


def find_vectors(path: str | Path | None) -> Path:
    """Return the path of the word vectors: the user's file, or else GloVe 6B.

    GloVe is downloaded from the Hugging Face Hub the first time.
    """
    if path is not None:
        return Path(path)
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(_REPOSITORY, _ARCHIVE))
    except (OSError, ValueError):
        raise MissingResourceError(
            f"GloVe could not be fetched from {_REPOSITORY} on the Hugging Face Hub. Download "
            f"{_ARCHIVE} from https://nlp.stanford.edu/projects/glove/ and give it as --vectors."
        ) from None


def read_vectors(
    path: Path, wanted: Collection[str], most: int | None = None
) -> tuple[dict[str, Numbers], Numbers]:
    """Read a word-vector file, and return the wanted words' vectors and the mean of all vectors."""
    found: dict[str, Numbers] = {}
    try:
        with _open(path) as file:
            lines = (line.removeprefix(b"\xef\xbb\xbf").rstrip() for line in file if line.strip())
            first = next(lines, b"")
            if len(head := first.split()) == 2 and all(map(bytes.isdigit, head)):
                first = next(lines, b"")  # word2vec opens with its number of words and their size.
            if not (size := first.count(b" ")):
                raise ValueError("its first line has no numbers after a space")
            rest, total, count = islice(chain([first], lines), most), np.zeros(size), 0
            while chunk := list(islice(rest, _LINES_AT_ONCE)):
                # A few of GloVe's words hold spaces, so the numbers are counted from the right.
                words = [line.rsplit(b" ", size)[0] for line in chunk]
                numbers = [line[len(word) :] for word, line in zip(words, chunk, strict=True)]
                vectors = np.loadtxt(numbers, ndmin=2, comments=None)
                if vectors.shape != (len(words), size) or not np.isfinite(vectors).all():
                    raise ValueError(f"not every line has {size} numbers")
                total, count = total + vectors.sum(0), count + len(words)
                for word, vector in zip(words, vectors, strict=True):
                    if (text := word.decode(errors="replace")) in wanted:
                        found.setdefault(text, vector.copy())
    except (ValueError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} cannot be read as word vectors: {error!s:.200}. Give a text file with a "
            f"word and its numbers on each line, or {_ARCHIVE}."
        ) from None
    return found, total / count


@contextmanager
def _open(path: Path) -> Iterator[IO[bytes]]:
    if path.suffix.casefold() == ".zip":
        with zipfile.ZipFile(path) as archive, archive.open(GLOVE) as member:
            yield member
    else:
        with path.open("rb") as file:
            yield file
