"""Theory-of-Mind reasoning with a dataset, and its evaluation. Names are imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from infer.access import ModelAccess

__all__ = ["ModelAccess"]
_HOMES = {"ModelAccess": "infer.access"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'infer' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
