"""Every label that was ever stored for a dialogue, whether it counts or not.

Only code that stores or erases labels may import this. Everything else gets people's labels from
`evidence` and `outcomes`, so that there is one answer to which of them count.
"""

from annotate.workspace.database import Workspace
from annotate.workspace.labels import to_label
from schemas.labels import Label


def all_labels(workspace: Workspace, dialogue_id: str) -> list[Label]:
    """Return every label ever stored for a dialogue, superseded ones too, oldest first."""
    rows = workspace.db.execute(
        "SELECT * FROM labels WHERE dialogue = ? ORDER BY id", [dialogue_id]
    )
    return [to_label(workspace, row) for row in rows]


def last_stored(
    workspace: Workspace, dialogue_id: str, author: int, round_name: str | None
) -> dict[int, Label]:
    """Return, by turn, the label that was stored last for one author and round."""
    rows = workspace.db.execute(
        "SELECT * FROM labels WHERE id IN (SELECT max(id) FROM labels WHERE dialogue = ? "
        "AND author = ? AND round IS ? AND json_type(context, '$.from') IS NULL GROUP BY turn) "
        "ORDER BY turn",
        [dialogue_id, author, round_name],
    )
    return {row["turn"]: to_label(workspace, row) for row in rows}


def accepted_before_format_3(workspace: Workspace, dialogue_id: str) -> list[dict[int, Label]]:
    """Return a dialogue's accepted labels after each decision of an earlier tomkit release.

    The list has one mapping from turn to label for each decision, oldest first.
    """
    rows = workspace.db.execute(
        "SELECT a.decision, l.* FROM accepted_before_format_3 a JOIN labels l ON l.id = a.label "
        "WHERE a.dialogue = ? ORDER BY a.decision",
        [dialogue_id],
    )
    after: dict[int, dict[int, Label]] = {}
    accepted: dict[int, Label] = {}
    for row in rows:
        accepted = after.setdefault(row["decision"], dict(accepted))
        accepted[row["turn"]] = to_label(workspace, row)
    return list(after.values())
