"""Finding and recording the stored dialogues that are near copies of each other."""

from collections import Counter
from collections.abc import Collection

from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue, iter_dialogues
from annotate.workspace.twins import find_twins
from schemas.near_copies import are_near_copies, sketch

_MOST_COPIES = 3
"""The most near copies that a dialogue can have. More are fillings of one script, unless they
have the same id in their files.
"""
_COMMON = 8
"""The most dialogues that can share a pair of words and still be told apart by it."""
_SHARED_HASHES = 3


def record_near_copies(workspace: Workspace, fresh: Collection[str]) -> list[tuple[str, str]]:
    """Store and return the pairs of a dialogue in `fresh` and a near copy that is not its twin."""
    db = workspace.db
    known = db.execute("SELECT dialogue, other FROM near_copies").fetchall()
    outdated = [(name, other) for name, other in known if name in fresh or other in fresh]
    db.executemany("DELETE FROM near_copies WHERE dialogue = ? AND other = ?", outdated)
    alike = [
        (name, other)
        for name, other in (_candidates(workspace) if fresh else ())
        if name in fresh or other in fresh
        if are_near_copies(get_dialogue(workspace, name), get_dialogue(workspace, other))
    ]
    if not alike:
        return []
    twins, copies = find_twins(db), Counter(name for pair in alike for name in pair)
    pairs = [
        (name, other)
        for name, other in alike
        if max(copies[name], copies[other]) <= _MOST_COPIES
        or name.partition("/")[2] == other.partition("/")[2]
        if twins.groups[other] not in twins.related(name)
    ]
    db.executemany("INSERT OR IGNORE INTO near_copies VALUES (?, ?)", pairs)
    return pairs


def _candidates(workspace: Workspace) -> list[tuple[str, str]]:
    """Return the pairs of dialogues that share several rare word pairs, the later one first.

    The hashes are computed anew and never stored, since they could give redacted words away.
    """
    db = workspace.db
    db.execute("CREATE TEMP TABLE sketches (hash INTEGER NOT NULL, dialogue TEXT NOT NULL)")
    for dialogue in iter_dialogues(workspace):
        rows = [(number, dialogue.id) for number in sketch(dialogue)]
        db.executemany("INSERT INTO sketches VALUES (?, ?)", rows)
    db.execute("CREATE INDEX temp.sketches_by_hash ON sketches (hash)")
    found = db.execute(
        "SELECT a.dialogue, b.dialogue FROM "
        "(SELECT hash FROM sketches GROUP BY hash HAVING count(*) BETWEEN 2 AND ?) rare "
        "JOIN sketches a ON a.hash = rare.hash "
        "JOIN sketches b ON b.hash = rare.hash AND b.rowid < a.rowid "
        "GROUP BY 1, 2 HAVING count(*) >= ?",
        [_COMMON, _SHARED_HASHES],
    ).fetchall()
    db.execute("DROP TABLE temp.sketches")
    return [(name, other) for name, other in found if name != other]
