"""Annotators' answers to the consent text, their revoked links, and the time that they worked."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass

from annotate.workspace.database import Workspace, to_json


@dataclass(frozen=True)
class Consent:
    """One annotator's answer, yes or no, to one version of the study's consent text."""

    annotator: str
    version: str
    text: str
    agreed: bool
    answered_at: str


def add_consents(workspace: Workspace, consents: Iterable[Consent]) -> None:
    """Store the consent answers that are new, skipping people who are not in this workspace.

    A server may also hold the people of other studies.
    """
    with workspace.transaction():
        workspace.db.executemany(
            "INSERT INTO consents SELECT :annotator, :version, :text, :agreed, :answered_at "
            "WHERE EXISTS (SELECT 1 FROM authors WHERE name = :annotator) ON CONFLICT DO NOTHING",
            map(asdict, consents),
        )


def all_consents(workspace: Workspace) -> list[Consent]:
    """Return every stored answer to a consent text, the oldest first."""
    rows = workspace.db.execute("SELECT * FROM consents ORDER BY answered_at")
    return [Consent(**{**row, "agreed": bool(row["agreed"])}) for row in rows]


def newest_consents(workspace: Workspace) -> dict[str, Consent]:
    """Return each annotator's newest answer to a consent text, by the annotator's name."""
    return {consent.annotator: consent for consent in all_consents(workspace)}


def delete_consents(workspace: Workspace, annotator: str) -> None:
    workspace.db.execute("DELETE FROM consents WHERE annotator = ?", [annotator])


def keep_revoked(workspace: Workspace, links: Mapping[str, str]) -> None:
    """Record whose links are revoked, given the state of each link by its holder's name."""
    names = [name for name, state in links.items() if state == "revoked"]
    with workspace.transaction():
        workspace.db.execute("DELETE FROM revoked")
        workspace.db.execute(
            "INSERT INTO revoked SELECT id FROM authors WHERE kind = 'annotator' "
            "AND name IN (SELECT value FROM json_each(?))",
            [to_json(names)],
        )


def seconds_worked(workspace: Workspace) -> dict[int, list[float]]:
    """Return the seconds spent on each task, finished or not, listed by the id of its project.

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
