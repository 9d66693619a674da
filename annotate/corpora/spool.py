"""A temporary store that groups values by key on disk, so that memory does not grow with a file."""

import pickle
import weakref
from array import array
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile
from typing import Generic, TypeVar

T = TypeVar("T")
_IN_MEMORY = 2**24


class Spool(Generic[T]):
    """Lists of values by key, kept in a temporary file until they are read back.

    The file has no name, so users' text is gone with the process, however that ends.
    """

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._places: dict[str, array[int]] = {}
        weakref.finalize(self, self._file.close)

    def add(self, key: str, values: list[T]) -> None:
        """Append values to those that are kept under `key`."""
        self._places.setdefault(key, array("q")).append(self._file.tell())
        pickle.dump(values, self._file)

    def drain(self) -> Iterator[tuple[str, list[T]]]:
        """Yield each key with all its values, in the order first added. This empties the spool."""
        places, self._places = self._places, {}
        with self._file:
            for key, starts in places.items():
                values: list[T] = []
                for start in starts:
                    self._file.seek(start)
                    values += pickle.load(self._file)
                yield key, values
