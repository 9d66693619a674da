"""What tomkit says about input that it cannot use."""

from dataclasses import dataclass


class InputError(Exception):
    """Bad input or usage. The message names the cause and the remedy; commands exit with 2."""


class StoppedError(Exception):
    """The work stopped cleanly before its end, and can go on later. Commands exit with 1."""


@dataclass(frozen=True)
class Notice:
    """A record that was skipped or repaired, and why."""

    record: str
    reason: str
