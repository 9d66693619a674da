"""The dialogues that rounds and decisions draw from."""

from dataclasses import dataclass

from annotate.workspace.database import Workspace


@dataclass(frozen=True, slots=True)
class DialogueStatus:
    """What planning needs to know of a dialogue without reading it."""

    id: str
    group: str
    """Its twin group."""
    turns: int
    """How many are to be labelled."""
    accepted: bool
    """All of them are accepted, and no field is disputed or waits."""
    by_people: bool
    """People made all its accepted labels."""
    drafted: bool


def dialogue_statuses(
    workspace: Workspace, scheme: str, run: int | None = None
) -> list[DialogueStatus]:
    """Those with turns that are not discarded, in import order. `run` narrows `drafted`."""
    rows = workspace.db.execute(
        "SELECT d.id, d.twin_group, d.turns, "
        "  d.turns <= (SELECT count(*) FROM current_turn_outcomes WHERE dialogue = d.id "
        "    AND accepted IS NOT NULL AND disputed IS NULL AND waiting IS NULL), "
        "  NOT EXISTS (SELECT 1 FROM accepted x JOIN authors a ON a.id = x.author "
        "    WHERE x.dialogue = d.id AND a.origin != 'people'), "
        "  EXISTS (SELECT 1 FROM labels l JOIN authors a ON a.id = l.author WHERE l.dialogue = d.id"
        "    AND a.kind = 'run' AND a.id = coalesce(:run, a.id)) "
        "FROM dialogues d WHERE d.scheme = :scheme AND d.turns > 0 "
        "AND d.id NOT IN (SELECT dialogue FROM discarded) ORDER BY d.seq",
        {"run": run, "scheme": scheme},
    )
    return [DialogueStatus(r[0], r[1], r[2], bool(r[3]), bool(r[4]), bool(r[5])) for r in rows]


def annotated_dialogues(workspace: Workspace, scheme: str) -> list[str]:
    """Those with an annotator's label, in import order."""
    rows = workspace.db.execute(
        "SELECT id FROM dialogues d WHERE scheme = ? AND EXISTS (SELECT 1 FROM labels l "
        "JOIN authors a ON a.id = l.author WHERE l.dialogue = d.id AND a.kind = 'annotator') "
        "ORDER BY seq",
        [scheme],
    )
    return [row["id"] for row in rows]


def dialogues_from_before(workspace: Workspace, scheme: str, version: int) -> dict[str, int]:
    """Those that were labelled under an earlier version of the scheme, and the first such version.

    Pre-tags count only once they are accepted. Discarded dialogues are left out.
    """
    rows = workspace.db.execute(
        "SELECT d.id, min(l.version) FROM dialogues d JOIN labels l ON l.dialogue = d.id "
        "JOIN authors a ON a.id = l.author WHERE d.scheme = ? AND l.version < ? AND "
        "(a.kind != 'run' OR a.id IN (SELECT author FROM accepted WHERE dialogue = d.id)) "
        "AND d.id NOT IN (SELECT dialogue FROM discarded) GROUP BY d.id",
        [scheme, version],
    )
    return dict(map(tuple, rows))
