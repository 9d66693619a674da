"""What the workspace knows of each annotator as a person: their consent, and their time."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from annotate.workspace.database import Workspace


@dataclass(frozen=True)
class Consent:
    """The table `consents` documents the attributes."""

    annotator: str
    version: str
    text: str
    agreed: bool
    answered_at: str


def add_consents(workspace: Workspace, consents: Iterable[Consent]) -> None:
    """Store the new ones. A server may also hold other studies' people, who are left out."""
    with workspace.transaction():
        workspace.db.executemany(
            "INSERT INTO consents SELECT :annotator, :version, :text, :agreed, :answered_at "
            "WHERE EXISTS (SELECT 1 FROM authors WHERE name = :annotator) ON CONFLICT DO NOTHING",
            map(asdict, consents),
        )


def all_consents(workspace: Workspace) -> list[Consent]:
    """Every answer to a consent text, the oldest first."""
    rows = workspace.db.execute("SELECT * FROM consents ORDER BY answered_at")
    return [Consent(**{**row, "agreed": bool(row["agreed"])}) for row in rows]


def standing_consents(workspace: Workspace) -> dict[str, Consent]:
    """Each annotator's newest answer."""
    return {consent.annotator: consent for consent in all_consents(workspace)}


def delete_consents(workspace: Workspace, annotator: str) -> None:
    workspace.db.execute("DELETE FROM consents WHERE annotator = ?", [annotator])


def seconds_worked(workspace: Workspace) -> dict[int, list[float]]:
    """By project: the time on each task that its annotator worked on, to whatever end.

    An edited answer's time includes that of its earlier versions.
    """
    rows = workspace.db.execute(
        "SELECT t.project, sum(a.seconds) AS seconds FROM tasks t JOIN ("
        "  SELECT task, max(seconds) AS seconds FROM answers "
        "  WHERE status != 'foreign' AND seconds IS NOT NULL GROUP BY task, remote_id"
        ") a ON a.task = t.id GROUP BY t.id"
    )
    found = defaultdict(list)
    for row in rows:
        found[row["project"]].append(row["seconds"])
    return found
