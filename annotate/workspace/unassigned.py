"""Finding the work in open rounds that nobody will do unless the lead hands it on."""

from dataclasses import dataclass

from annotate.workspace.database import Workspace

_UNANSWERED = (
    "FROM tasks t JOIN projects p ON p.id = t.project JOIN rounds r ON r.id = p.round "
    "JOIN authors a ON a.id = p.annotator WHERE r.closed_at IS NULL AND r.kind != 'exam' "
    "AND r.scheme = coalesce(?, r.scheme) AND {condition} "
    "AND NOT EXISTS (SELECT 1 FROM counted_answers WHERE task = t.id)"
)
_OTHERS = (
    "SELECT 1 FROM projects q WHERE q.round = r.id AND q.annotator NOT IN (SELECT * FROM revoked)"
)
_REVOKED = "p.annotator IN (SELECT * FROM revoked) AND t.withdrawn_at IS NULL"
_DROPPED = (
    "t.withdrawn_at IS NOT NULL AND t.mode != 'check' AND r.kind != 'rating' "
    # Neither a copy that went back to its author, nor a task that someone else was given.
    "AND NOT EXISTS (SELECT 1 FROM tasks u WHERE u.project = t.project "
    "  AND u.dialogue = t.dialogue AND u.turn = t.turn AND u.withdrawn_at IS NULL) "
    "AND NOT EXISTS (SELECT 1 FROM tasks u WHERE u.dialogue = t.dialogue "
    "  AND json_extract(u.secret, '$.handed_from') = t.project)"
)
_FREE = (
    f"EXISTS ({_OTHERS} AND NOT EXISTS "
    "(SELECT 1 FROM tasks u WHERE u.project = q.id AND u.dialogue = t.dialogue))"
)


@dataclass(frozen=True)
class Unassigned:
    """The dialogues of one round that were opted out of, or that one revoked annotator holds."""

    round: str
    revoked: str | None
    """The name of the revoked annotator who holds them, or None if their tasks are withdrawn."""
    dialogues: int
    takers: bool
    """Whether someone else in the round does not have one of them yet."""


def unassigned_work(workspace: Workspace, scheme: str | None) -> list[Unassigned]:
    """Return the work that `annotate round reassign` would hand on, that of revoked people first.

    An opt-out in a rating round leaves nothing to hand on, since every rater has every dialogue.
    """
    found = []
    for holder, condition in (("a.name", _REVOKED), ("NULL", _DROPPED)):
        rows = workspace.db.execute(
            f"SELECT r.name, {holder}, count(DISTINCT t.dialogue), max({_FREE}) "
            f"{_UNANSWERED.format(condition=condition)} GROUP BY 1, 2",
            [scheme],
        )
        found += [Unassigned(name, who, count, bool(free)) for name, who, count, free in rows]
    return found
