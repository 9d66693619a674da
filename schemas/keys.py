"""Reading and checking the values of a TOML table, with errors that a researcher can act on."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, NoReturn, TypeVar

from schemas.fields import Option, option_key

T = TypeVar("T")
LONGEST_NAME = 100


class BadKeyError(ValueError):
    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"{key}: {problem}")


def distinct(key: str, names: Iterable[Option]) -> None:
    """Raise BadKeyError if two of the names are the same, apart from letter case."""
    seen: set[str] = set()
    for name in names:
        if option_key(name) in seen:
            raise BadKeyError(key, f"{name!r} stands twice, letter case aside. Keep one.")
        seen.add(option_key(name))


class Keys:
    """A reader of one TOML table, which checks each value's type as it is asked for.

    `finish` refuses the keys that were never asked for, so a misspelt key is not ignored.
    """

    def __init__(self, table: Mapping[str, Any], prefix: str = "") -> None:
        self._table, self._prefix = table, prefix
        self._asked: set[str] = set()

    def get(self, key: str, default: Any = None) -> Any:
        self._asked.add(key)
        return self._table.get(key, default)

    def refuse(self, key: str, problem: str) -> NoReturn:
        raise BadKeyError(self._prefix + key, problem)

    def missing(self, key: str, example: str) -> NoReturn:
        near = get_close_matches(key, [k.casefold() for k in self._table.keys() - self._asked], 1)
        hint = f" Is `{near[0]}` meant to be it? Keys are in small letters." if near else ""
        self.refuse(key, f"it is needed. Add {key} = {example}.{hint}")

    def text(self, key: str, default: str | None = None, example: str = '"..."') -> str:
        value = self.get(key, default)
        if value is None:
            self.missing(key, example)
        if not isinstance(value, str):
            self.refuse(key, f"write it in quotes: {key} = {example}.")
        return value.strip()

    def flag(self, key: str) -> bool:
        if not isinstance(value := self.get(key, False), bool):
            self.refuse(key, "write true or false, without quotes.")
        return value

    def number(self, key: str, default: int) -> int:
        value = self.get(key, default)
        if type(value) is not int or not 0 < value <= 10_000:
            self.refuse(key, "write a whole number from 1 to 10000, without quotes.")
        return value

    def one_of(self, key: str, known: Mapping[str, T]) -> T | None:
        if not (name := self.text(key, "")):
            return None
        by_key = {option_key(each): value for each, value in known.items()}
        if option_key(name) not in by_key:
            self.refuse(key, f"there is no {name!r:.60}. Choose from {', '.join(known)}.")
        return by_key[option_key(name)]

    def table(self, key: str) -> dict[str, Any]:
        if not isinstance(value := self.get(key, {}), dict):
            self.refuse(key, f"write a table: {key} = {{ name = ... }}.")
        return value

    def name(self, key: str, value: object) -> Option:
        """Return `value` as the name of an option, item or role, or raise an error about `key`."""
        if type(value) is int and abs(value) < 10**6:
            return value
        if not isinstance(value, str):
            self.refuse(key, f"write {value!r:.60} in quotes, or as a whole number.")
        name = " ".join(value.split())
        if not 0 < len(name) <= LONGEST_NAME or any(ord(letter) < 32 for letter in name):
            self.refuse(key, f"{value!r:.60} is no name. Use 1 to {LONGEST_NAME} characters.")
        return name

    def names(self, key: str, most: int, value: object = None) -> tuple[Option, ...]:
        """Return the list under `key`, or `value` if given, as up to `most` distinct names."""
        value = self.get(key, []) if value is None else value
        if not isinstance(value, list):
            self.refuse(key, 'write a list, such as ["one", "another"].')
        if len(value) > most:
            self.refuse(key, f"it has {len(value):,} entries. The limit is {most}.")
        names = tuple(self.name(key, one) for one in value)
        distinct(self._prefix + key, names)
        return names

    def texts(self, key: str, most: int) -> tuple[str, ...]:
        return tuple(map(str, self.names(key, most)))

    def finish(self) -> None:
        for key in self._table.keys() - self._asked:
            near = get_close_matches(key.casefold(), self._asked, 1)
            hint = f"Is it {near[0]}?" if near else f"Keys: {', '.join(sorted(self._asked))}."
            self.refuse(key, f"there is no such key here. {hint}")
