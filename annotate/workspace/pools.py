"""The dialogues that rounds and decisions draw from."""

from dataclasses import dataclass

from annotate.workspace.database import Workspace


@dataclass(frozen=True, slots=True)
class DialogueStatus:
    """A summary of one dialogue for planning rounds: its length, and how far it is labelled."""

    id: str
    group: str
    """The id that the dialogue shares with its duplicates, which is called its twin group."""
    turns: int
    """The number of the dialogue's turns that the scheme asks to be labelled."""
    accepted: bool
    """Whether all the dialogue's turns are accepted, with no field disputed or waiting."""
    by_people: bool
    """Whether people, and no model, made all of the dialogue's accepted labels."""
    drafted: bool
    """Whether the dialogue has pre-tags."""


def dialogue_statuses(
    workspace: Workspace, scheme: str, run: int | None = None
) -> list[DialogueStatus]:
    """Return a summary of each of a scheme's dialogues that has turns and is not discarded.

    They come in import order. With `run`, only that run's pre-tags make a dialogue `drafted`.
    """
    rows = workspace.db.execute(
        "SELECT d.id, d.twin_group, d.turns, "
        "  d.turns <= (SELECT count(*) FROM current_turn_outcomes WHERE dialogue = d.id "
        "    AND accepted != 'run' AND disputed IS NULL AND waiting IS NULL), "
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
    """Return the ids of a scheme's dialogues that an annotator has labelled, in import order."""
    rows = workspace.db.execute(
        "SELECT id FROM dialogues d WHERE scheme = ? AND EXISTS (SELECT 1 FROM labels l "
        "JOIN authors a ON a.id = l.author WHERE l.dialogue = d.id AND a.kind = 'annotator') "
        "ORDER BY seq",
        [scheme],
    )
    return [row["id"] for row in rows]


def dialogues_from_before(workspace: Workspace, scheme: str, version: int) -> dict[str, int]:
    """Return the dialogues labelled before a version of the scheme, each with its first version.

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
