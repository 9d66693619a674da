"""A package's public names, each imported when it is first used, so that commands start quickly."""

from collections.abc import Callable, Mapping
from pkgutil import resolve_name
from typing import Any


def importer(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """A module's `__getattr__`. A home is a module, or `module:name` if the name differs there."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return resolve_name(homes[name] if ":" in homes[name] else f"{homes[name]}:{name}")

    return find
