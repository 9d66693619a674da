"""The lead's choices about what may go out: personal details, and columns."""

from collections.abc import Iterable
from dataclasses import dataclass

from annotate.privacy.detect import REGIONS
from annotate.privacy.gate import PrivacyChoices
from annotate.workspace.database import Workspace


@dataclass(frozen=True)
class PublishedColumns:
    """The columns of imported tables that go into a dataset."""

    pairs: frozenset[tuple[str, str]] = frozenset()
    """A column's name with a corpus, or with "" for every corpus."""

    def holds(self, column: str, corpus: str) -> bool:
        return (column, "") in self.pairs or (column, corpus) in self.pairs


def published_columns(workspace: Workspace) -> PublishedColumns:
    rows = workspace.db.execute("SELECT name, corpus FROM published_columns")
    return PublishedColumns(frozenset(map(tuple, rows)))


def set_published_columns(workspace: Workspace, columns: PublishedColumns) -> None:
    """Replace the remembered columns. Use it inside a transaction."""
    workspace.db.execute("DELETE FROM published_columns")
    workspace.db.executemany("INSERT INTO published_columns VALUES (?, ?)", sorted(columns.pairs))


def unnamed_corpora(workspace: Workspace) -> set[str]:
    """Return the corpora that are named after an annotator who has since been removed."""
    return {row[0] for row in workspace.db.execute("SELECT name FROM unnamed_corpora")}


def stored_columns(workspace: Workspace, scheme: str | None = None) -> set[str]:
    """Return the names of the other columns that came with the dialogues."""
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
    """Record pairs of a dialogue's id and the mark of a detail in it."""
    with workspace.transaction():
        workspace.db.executemany("INSERT OR IGNORE INTO kept_details VALUES (?, ?)", kept)
