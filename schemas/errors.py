"""The errors that tomkit raises, and the notice that it gives of a skipped record."""

from dataclasses import dataclass


class InputError(Exception):
    """Raised for bad input or usage, with the cause and the remedy. Commands exit with 2."""


class StoppedError(Exception):
    """Raised when work stops cleanly before its end and can be resumed. Commands exit with 1."""


@dataclass(frozen=True)
class Notice:
    """A record that was skipped or repaired, and why."""

    record: str
    reason: str
