"""The lead's choices about personal details, which `annotate redact` records."""

from collections.abc import Iterable

from annotate.privacy.detect import REGIONS
from annotate.privacy.gate import PrivacyChoices
from annotate.workspace.database import Workspace


def privacy_choices(workspace: Workspace) -> PrivacyChoices:
    regions = tuple(row[0] for row in workspace.db.execute("SELECT code FROM telephone_regions"))
    kept = frozenset(row[0] for row in workspace.db.execute("SELECT mark FROM kept_details"))
    return PrivacyChoices(regions or REGIONS, kept)


def set_regions(workspace: Workspace, regions: Iterable[str]) -> None:
    """Replace the countries whose local telephone numbers are looked for."""
    with workspace.transaction():
        workspace.db.execute("DELETE FROM telephone_regions")
        workspace.db.executemany(
            "INSERT OR IGNORE INTO telephone_regions VALUES (?)", [(code,) for code in regions]
        )


def keep_details(workspace: Workspace, kept: Iterable[tuple[str, str]]) -> None:
    """Record pairs of a dialogue's id and the mark of a detail in it."""
    with workspace.transaction():
        workspace.db.executemany("INSERT OR IGNORE INTO kept_details VALUES (?, ?)", kept)
