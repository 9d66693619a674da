"""The warnings and skipped records of an import, and their kinds, by which they are ranked."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from schemas.errors import Notice

Kind = Literal[
    "conflict",  # The workspace holds something else under that id.
    "removed",
    "dialogue",  # A whole dialogue was left out.
    "row",
    "scheme",  # It is not of the scheme that was asked for.
    "split",
    "accepted",  # Accepted labels changed, or stood against the file's.
    "credit",
    "labels",  # Labels were left out.
    "value",
    "columns",
    "text",
    "short",
    "repair",
]
"""What a notice from an import is about. The kinds are listed with the most serious first."""
_GRAVEST_FIRST = get_args(Kind)


@dataclass(frozen=True)
class ImportNotice(Notice):
    """A warning about part of an imported file, or the reason why that part was skipped."""

    kind: Kind


def gravest_first(notices: Iterable[ImportNotice]) -> list[ImportNotice]:
    """Return the notices sorted by kind, with the most serious kind first."""
    return sorted(notices, key=lambda notice: _GRAVEST_FIRST.index(notice.kind))
