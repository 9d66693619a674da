"""The one-line `repr` that commands' results show in a notebook, however much they hold."""

from collections.abc import Collection
from dataclasses import fields, is_dataclass
from typing import Any

_LONGEST = 300


def short_repr(result: Any) -> str:
    """Return a one-line repr of a dataclass, with large collections as counts and no empty ones."""
    values = ((field.name, getattr(result, field.name)) for field in fields(result) if field.repr)
    parts = [f"{name}={said}" for name, value in values if (said := _briefly(value))]
    while len(text := ", ".join(parts)) > _LONGEST:
        parts[-2:] = ["..."]
    return f"{type(result).__name__}({text})"


def _briefly(value: object) -> str:
    if value is None or (isinstance(value, Collection) and not len(value)):
        return ""
    if is_dataclass(value):
        return f"<{type(value).__name__}>"
    if isinstance(value, Collection) and not isinstance(value, str):
        return (
            repr(value) if len(value) < 5 and len(repr(value)) < 50 else f"<{len(value):,} items>"
        )
    return text if len(text := repr(value)) < 60 else f"{text[:56]}..."
