"""The public errors, imported here because `__init__.pyi` can list only this package's modules."""

from schemas.errors import InputError, StoppedError

__all__ = ["InputError", "StoppedError"]
