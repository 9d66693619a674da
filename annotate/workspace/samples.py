"""Which dialogues were drawn for blind work, and which could have been. Estimates rest on this."""

from collections.abc import Collection
from dataclasses import dataclass

from annotate.workspace.database import Workspace


@dataclass(frozen=True)
class Draw:
    """One random selection of dialogues for blind labelling, with all that could have
    been drawn.
    """

    round: str
    candidates: frozenset[str]
    drawn: frozenset[str]

    @property
    def chance(self) -> float:
        """The probability that each candidate dialogue had of being drawn."""
        return len(self.drawn) / len(self.candidates)


def record_draw(
    workspace: Workspace, round_id: int, candidates: Collection[str], drawn: Collection[str]
) -> None:
    """Store which dialogues a round drew for blind work, and from which candidates.

    Estimates rest on this, so `drawn` must have been picked by chance alone.
    """
    if picked := set(drawn):
        row = workspace.db.execute("INSERT INTO draws (round) VALUES (?) RETURNING id", [round_id])
        draw = row.fetchone()["id"]
        workspace.db.executemany(
            "INSERT INTO draw_candidates (dialogue, draw, drawn) VALUES (?, ?, ?)",
            [(name, draw, name in picked) for name in sorted(picked.union(candidates))],
        )


def draws_of(workspace: Workspace, scheme: str) -> list[Draw]:
    """Return the random draws for blind work in a scheme's rounds, oldest first."""
    found: dict[tuple[int, str], dict[str, int]] = {}
    for draw, name, dialogue, drawn in workspace.db.execute(
        "SELECT d.id, r.name, c.dialogue, c.drawn FROM draw_candidates c "
        "JOIN draws d ON d.id = c.draw JOIN rounds r ON r.id = d.round WHERE r.scheme = ?",
        [scheme],
    ):
        found.setdefault((draw, name), {})[dialogue] = drawn
    return [
        Draw(name, frozenset(own), frozenset(dialogue for dialogue in own if own[dialogue]))
        for (_, name), own in sorted(found.items())
    ]


def drawn_dialogues(workspace: Workspace, scheme: str) -> set[str]:
    return {name for draw in draws_of(workspace, scheme) for name in draw.drawn}


def twin_groups(workspace: Workspace, scheme: str) -> dict[str, str]:
    """Return the id that each dialogue shares with its duplicates, by dialogue, in import order."""
    rows = workspace.db.execute(
        "SELECT id, twin_group FROM dialogues WHERE scheme = ? ORDER BY seq", [scheme]
    )
    return dict(map(tuple, rows))


def labelled_outside_runs(workspace: Workspace, scheme: str) -> list[str]:
    """Return the ids of the dialogues that an annotator, the lead or an import has labelled."""
    rows = workspace.db.execute(
        "SELECT id FROM dialogues d WHERE scheme = ? AND EXISTS (SELECT 1 FROM labels l "
        "JOIN authors a ON a.id = l.author WHERE l.dialogue = d.id AND a.kind != 'run') "
        "ORDER BY seq",
        [scheme],
    )
    return [row["id"] for row in rows]


def pretagged_turns(workspace: Workspace, scheme: str) -> dict[int, tuple[int, int]]:
    """Return, by run id, the number of turns that the run pre-tagged and its first pre-tag's id."""
    rows = workspace.db.execute(
        "SELECT l.author, count(*), min(l.id) FROM labels l JOIN authors a ON a.id = l.author "
        "JOIN dialogues d ON d.id = l.dialogue WHERE a.kind = 'run' AND d.scheme = ? GROUP BY 1",
        [scheme],
    )
    return {row[0]: (row[1], row[2]) for row in rows}
