"""Correcting a stored dialogue's words, and moving its labels to the turns that still match."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from annotate.workspace.database import Workspace, to_json
from annotate.workspace.dialogues import ConflictError, rewrite_dialogue
from annotate.workspace.outcomes import decide_now, mark_changed
from annotate.workspace.redaction import erasing
from schemas.dialogue import Dialogue, Turn
from schemas.fields import Link
from schemas.hashing import normalise
from schemas.typing_errors import differs_by_typing_errors

_MOVED_WITH_TURN = ("labels", "verdicts")
_MADE_AGAIN = ("summaries", "reasonings", "unfinished", "turn_outcomes", "upgrade_losses")
_BOUND_TO_NUMBERS = ("tasks", "inheritances", "accepted_before_format_3")


@dataclass(frozen=True)
class ChangedTurns:
    """The labelled turns that a replacement changed."""

    lost: list[int]
    """The turns whose labels could not be kept, by their old numbers."""
    reworded: list[int]
    """The turns that kept their labels though their words changed, by their new numbers."""


def replace_dialogue(workspace: Workspace, old: Dialogue, new: Dialogue) -> ChangedTurns:
    """Store `new` in place of `old`, and return the labelled turns that this changed.

    Labels that cannot be kept go to the table `displaced_labels`. Raise ConflictError, changing
    nothing, if that would bring back redacted words or misplace the answers of a round.
    """
    db = workspace.db
    if _has_rows(workspace, "redacted", old.id):
        raise ConflictError("it was redacted, and new words could bring the details back")
    places = _kept_turns(workspace, old, new)
    moved = [turn.number for turn in old.turns if places.get(turn.number) != turn.number]
    if moved and any(_has_rows(workspace, table, old.id) for table in _BOUND_TO_NUMBERS):
        raise ConflictError(
            f"turn {moved[0]} is no longer the same, and its turns' numbers are fixed by a round "
            "or by labels that an earlier release accepted"
        )
    outcome = db.execute("SELECT changed FROM outcomes WHERE dialogue = ?", [old.id]).fetchone()
    lost = _move_labels(workspace, old.id, places, moved) if moved else []
    rewrite_dialogue(workspace, new)
    if outcome and outcome["changed"]:
        mark_changed(workspace, [new.id])
    elif outcome:
        decide_now(workspace, new)
    rows = db.execute("SELECT DISTINCT turn FROM labels WHERE dialogue = ?", [new.id])
    labelled = {row[0] for row in rows}
    reworded = [
        now
        for was, now in places.items()
        if now in labelled and _texts(old.turn(was)) != _texts(new.turn(now))
    ]
    return ChangedTurns(lost, reworded)


def _texts(turn: Turn) -> list[str]:
    return [said.text for said in turn.said]


def _has_rows(workspace: Workspace, table: str, dialogue_id: str) -> bool:
    query = f"SELECT 1 FROM {table} WHERE dialogue = ? LIMIT 1"
    return bool(workspace.db.execute(query, [dialogue_id]).fetchone())


def _kept_turns(workspace: Workspace, old: Dialogue, new: Dialogue) -> dict[int, int]:
    """Map the number of each old turn whose labels still hold to its number in the new dialogue.

    Beliefs build on all earlier turns, and links name them by number. So a scheme with either
    keeps no label after the first change, and one with links forward keeps none at all.
    """
    scheme = workspace.scheme(old.scheme)
    places = _matching_turns(old.turns, new.turns)
    links = [field for field in scheme.fields if isinstance(field, Link)]
    if scheme.belief_fields or links:
        change = next(n for n in range(1, len(old.turns) + 2) if places.get(n) != n)
        if change <= len(old.turns) and any(field.forward for field in links):
            return {}
        return {number: number for number in range(1, change)}
    return {was: now for was, now in places.items() if now >= scheme.first_turn or now == was}


def _matching_turns(old: tuple[Turn, ...], new: tuple[Turn, ...]) -> dict[int, int]:
    """Map each old turn's number to that of the new turn which differs by typing errors at most."""
    if len(old) <= len(new) and all(map(_same_turn, old, new)):
        return {turn.number: turn.number for turn in old}
    places = {}
    matcher = SequenceMatcher(None, list(map(_words, old)), list(map(_words, new)))
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        position = new_start
        for turn in old[old_start:old_end]:
            ahead = new[position : min(new_end, position + 20)]
            if match := next((one for one in ahead if _same_turn(turn, one)), None):
                places[turn.number] = position = match.number
    return places


def _words(turn: Turn) -> tuple[tuple[str, str], ...]:
    return tuple((said.speaker, normalise(said.text)) for said in turn.said)


def _same_turn(one: Turn, other: Turn) -> bool:
    return all(map(differs_by_typing_errors, one.said, other.said))


def _move_labels(
    workspace: Workspace, dialogue_id: str, places: dict[int, int], moved: list[int]
) -> list[int]:
    """Renumber the labels of the `moved` turns, set aside those with no place, and list theirs."""
    db = workspace.db
    gone = "dialogue = ?1 AND turn IN (SELECT value FROM json_each(?2))"
    keys = [dialogue_id, to_json([number for number in moved if number not in places])]
    rows = db.execute(f"SELECT DISTINCT turn FROM labels WHERE {gone} ORDER BY turn", keys)
    lost = [row[0] for row in rows]
    with erasing(workspace):
        db.execute(
            "INSERT INTO displaced_labels SELECT dialogue, turn, author, value, created_at "
            f"FROM labels WHERE {gone} ORDER BY id",
            keys,
        )
        ids = f"(SELECT id FROM labels WHERE {gone})"
        db.execute(f"DELETE FROM decision_labels WHERE dialogue = ?1 AND label IN {ids}", keys)
        db.execute(f"UPDATE labels SET saw = NULL WHERE dialogue = ?1 AND saw IN {ids}", keys)
        for table in _MOVED_WITH_TURN:
            db.execute(f"DELETE FROM {table} WHERE {gone}", keys)
            db.execute(
                f"UPDATE {table} SET turn = coalesce(json_extract(?2, '$.' || turn), turn) "
                "WHERE dialogue = ?1",
                [dialogue_id, to_json({str(was): now for was, now in places.items()})],
            )
        for table in _MADE_AGAIN:
            db.execute(
                f"DELETE FROM {table} WHERE dialogue = ? AND turn >= ?", [dialogue_id, moved[0]]
            )
    return lost
