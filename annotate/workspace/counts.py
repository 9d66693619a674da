"""Counts of a scheme's dialogues, turns and tasks, which `annotate status` prints."""

from dataclasses import dataclass

from annotate.workspace.database import Workspace, to_json

_FINAL = ("content_filter", "refusal", "prompt_too_long", "waiting")
"""The causes of a failed model call that would only recur if the call were repeated."""
_HERE = "JOIN dialogues d ON d.id = x.dialogue WHERE d.scheme = :scheme"
_KEPT = "d.id NOT IN (SELECT dialogue FROM discarded)"
_BY_KIND = f"labels x {_HERE} AND x.author IN (SELECT id FROM authors WHERE kind = :kind)"
_SAYS = (
    "(x.value LIKE '%\":\"%' "  # Any text value settles it, and saves parsing the JSON.
    "OR EXISTS (SELECT 1 FROM json_tree(x.value) WHERE type NOT IN ('null', 'object')))"
)
"""An SQL condition that is true of a label with at least one value.

The built-in tagger may store a label with none.
"""
_TASKS = (
    "tasks t JOIN projects p ON p.id = t.project JOIN rounds r ON r.id = p.round "
    "WHERE r.scheme = coalesce(:scheme, r.scheme)"
)
_OPEN = (
    "r.closed_at IS NULL AND t.withdrawn_at IS NULL AND NOT EXISTS "
    "(SELECT 1 FROM answers WHERE task = t.id AND status IN ('valid', 'opted_out'))"
)


@dataclass(frozen=True)
class Counts:
    """Queries that count the progress of one scheme in a workspace.

    Each method counts turns, unless its name says that it counts something else.
    """

    workspace: Workspace
    scheme: str | None

    def splits(self) -> dict[str, int]:
        """Return the number of dialogues in each split, the largest split first."""
        query = "SELECT split, count(*) FROM dialogues WHERE scheme = ? GROUP BY 1 ORDER BY 2 DESC"
        return dict(map(tuple, self.workspace.db.execute(query, [self.scheme])))

    def discarded_dialogues(self) -> int:
        return self._one(f"SELECT count(DISTINCT x.dialogue) FROM discarded x {_HERE}")

    def turns(self) -> int:
        return self._one("SELECT sum(turns) FROM dialogues WHERE scheme = :scheme")

    def untouched(self) -> int:
        """Count the turns with no pre-tag and no accepted label, outside discarded dialogues."""
        kept = self._one(f"SELECT sum(turns) FROM dialogues d WHERE scheme = :scheme AND {_KEPT}")
        decided = f"turn_outcomes x {_HERE} AND x.accepted IS NOT NULL"
        return kept - self._turns(f"{_BY_KIND} AND {_KEPT}", decided, kind="run")

    def labelled_by(self, kind: str) -> int:
        """Count the turns that an author of one kind, such as "run", has given a value."""
        return self._turns(f"{_BY_KIND} AND {_SAYS}", kind=kind)

    def accepted(self) -> int:
        return self._one(f"SELECT count(*) FROM published x {_HERE}")

    def pretagged_by(self, run: int) -> int:
        return self._turns(f"labels x {_HERE} AND x.author = :run AND {_SAYS}", run=run)

    def failed_in(self, run: int) -> int:
        return self._turns(f"unfinished x {_HERE} AND x.run = :run AND x.failures != '[]'", run=run)

    def refused_in(self, run: int) -> int:
        """Count the unlabelled turns on which a run failed for a cause that no retry would mend."""
        return self._turns(
            f"unfinished x {_HERE} AND x.run = :run AND x.failures != '[]' AND {_KEPT} "
            "AND NOT EXISTS (SELECT 1 FROM labels WHERE dialogue = x.dialogue AND turn = x.turn) "
            "AND NOT EXISTS (SELECT 1 FROM unfinished y, json_each(y.failures) "
            "  WHERE y.run = x.run AND y.dialogue = x.dialogue AND json_extract(json_each.value, "
            "  '$.cause') NOT IN (SELECT value FROM json_each(:final)))",
            run=run,
            final=to_json(_FINAL),
        )

    def round_kinds(self) -> set[str]:
        query = "SELECT kind FROM rounds WHERE scheme = coalesce(?, scheme)"
        return {row[0] for row in self.workspace.db.execute(query, [self.scheme])}

    def waiting_kinds(self) -> set[str]:
        """Return the kinds of round in which someone who is not revoked has a task to answer."""
        may_enter = "p.annotator NOT IN (SELECT annotator FROM revoked)"
        query = f"SELECT DISTINCT r.kind FROM {_TASKS} AND {_OPEN} AND {may_enter}"
        return {row[0] for row in self.workspace.db.execute(query, {"scheme": self.scheme})}

    def exams_to_grade(self) -> int:
        """Count the exams that an annotator has finished and `qc grade` has not graded."""
        return self._one(
            f"SELECT count(*) FROM (SELECT 1 FROM {_TASKS} AND r.kind = 'exam' AND NOT EXISTS "
            "(SELECT 1 FROM grades WHERE round = r.id AND annotator = p.annotator) "
            f"GROUP BY p.id HAVING NOT max({_OPEN}))"
        )

    def accept_has_work(self) -> bool:
        """Tell whether any answer or task has changed since `qc accept` last ran."""
        return bool(self._one(f"SELECT 1 FROM outcomes x {_HERE} AND (x.changed OR x.due) LIMIT 1"))

    def waiting(self) -> dict[str, int]:
        """Count the turns with a field that cannot be accepted yet, for each reason."""
        rows = self.workspace.db.execute(
            f"SELECT waiting, count(*) FROM current_turn_outcomes x {_HERE} "
            "AND waiting IS NOT NULL GROUP BY 1 ORDER BY 1",
            {"scheme": self.scheme},
        )
        return dict(map(tuple, rows))

    def disputed(self) -> int:
        return self._one(
            f"SELECT count(*) FROM current_turn_outcomes x {_HERE} AND disputed IS NOT NULL"
        )

    def accepted_by_reason(self) -> dict[str, int]:
        rows = self.workspace.db.execute(
            f"SELECT reason, count(*) FROM published x {_HERE} GROUP BY 1", {"scheme": self.scheme}
        )
        return dict(map(tuple, rows))

    def lost_in_upgrade(self) -> dict[str, list[int]]:
        """Return the turn numbers that stopped being accepted in the upgrade, by dialogue id."""
        found: dict[str, list[int]] = {}
        query = f"SELECT x.dialogue, x.turn FROM upgrade_losses x {_HERE} ORDER BY d.seq, x.turn"
        for name, turn in self.workspace.db.execute(query, {"scheme": self.scheme}):
            found.setdefault(name, []).append(turn)
        return found

    def note_accept(self) -> None:
        """Record that `qc accept` has just run, so that `annotate status` stops suggesting it."""
        here = "dialogue IN (SELECT id FROM dialogues WHERE scheme = ?)"
        self.workspace.db.execute(
            f"UPDATE outcomes SET due = 0 WHERE due AND {here}", [self.scheme]
        )
        self.workspace.db.execute(f"DELETE FROM upgrade_losses WHERE {here}", [self.scheme])

    def _one(self, query: str, **arguments: object) -> int:
        row = self.workspace.db.execute(query, {"scheme": self.scheme, **arguments}).fetchone()
        return int(row[0] or 0) if row else 0

    def _turns(self, *sources: str, **arguments: object) -> int:
        each = (f"SELECT DISTINCT x.dialogue, x.turn FROM {source}" for source in sources)
        return self._one(f"SELECT count(*) FROM ({' UNION '.join(each)})", **arguments)
