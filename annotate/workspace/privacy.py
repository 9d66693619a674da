"""The lead's stored choices about which personal details and table columns may be published."""

from collections.abc import Iterable
from dataclasses import dataclass

from annotate.privacy.detect import REGIONS
from annotate.privacy.gate import PrivacyChoices
from annotate.workspace.database import Workspace


@dataclass(frozen=True)
class PublishedColumns:
    """The extra columns of imported tables that the lead has chosen to publish in datasets."""

    pairs: frozenset[tuple[str, str]] = frozenset()
    """Pairs of a published column and the corpus it is published for, where "" means all."""

    def holds(self, column: str, corpus: str) -> bool:
        return (column, "") in self.pairs or (column, corpus) in self.pairs


def published_columns(workspace: Workspace) -> PublishedColumns:
    rows = workspace.db.execute("SELECT name, corpus FROM published_columns")
    return PublishedColumns(frozenset(map(tuple, rows)))


def set_published_columns(workspace: Workspace, columns: PublishedColumns) -> None:
    """Replace the stored choice of table columns to publish. Call it inside a transaction."""
    workspace.db.execute("DELETE FROM published_columns")
    workspace.db.executemany("INSERT INTO published_columns VALUES (?, ?)", sorted(columns.pairs))


def unnamed_corpora(workspace: Workspace) -> set[str]:
    """Return the corpora that are named after an annotator who has since been removed."""
    return {row[0] for row in workspace.db.execute("SELECT name FROM unnamed_corpora")}


def stored_columns(workspace: Workspace, scheme: str | None = None) -> set[str]:
    """Return the names of the extra table columns that were imported with the dialogues."""
    rows = workspace.db.execute(
        "SELECT DISTINCT m.key FROM dialogues d, json_each(d.body, '$.meta') m "
        "WHERE d.scheme = coalesce(?, d.scheme)",
        [scheme],
    )
    return {row[0] for row in rows}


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
    """Record personal details that the lead lets be published, each as (dialogue id, hash)."""
    with workspace.transaction():
        workspace.db.executemany("INSERT OR IGNORE INTO kept_details VALUES (?, ?)", kept)
