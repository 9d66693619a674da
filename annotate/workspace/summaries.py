"""Storing and reading the summaries of turns that `annotate summarize` writes."""

from collections.abc import Mapping

from annotate.workspace.database import Workspace, now


def store_summaries(
    workspace: Workspace, dialogue_id: str, summariser: str, texts: Mapping[int, str]
) -> None:
    with workspace.transaction():
        workspace.db.executemany(
            "INSERT INTO summaries (dialogue, turn, summariser, text, created_at) "
            "VALUES (?, ?, ?, ?, ?)",
            [(dialogue_id, turn, summariser, text, now()) for turn, text in sorted(texts.items())],
        )


def summaries_by(workspace: Workspace, dialogue_id: str, summariser: str) -> dict[int, str]:
    rows = workspace.db.execute(
        "SELECT turn, text FROM summaries WHERE dialogue = ? AND summariser = ?",
        [dialogue_id, summariser],
    )
    return {row["turn"]: row["text"] for row in rows}


def summarisers(workspace: Workspace) -> list[str]:
    """Return the names of the models or rules that have written summaries, the latest first."""
    rows = workspace.db.execute("SELECT summariser FROM summaries GROUP BY 1 ORDER BY max(id) DESC")
    return [row[0] for row in rows]
