"""Which dialogues a correction round draws from, and whose labels it shows for each."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from annotate.phrases import counted
from annotate.studio.planning.request import NothingToSendError, Request
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.labels import Label, labels_by
from annotate.workspace.runs import newest_run_for
from schemas.dialogue import Dialogue


@dataclass(frozen=True)
class Drafted:
    """A dialogue with the labels to be corrected."""

    dialogue: Dialogue
    author: int
    labels: dict[int, Label]


def drafted_dialogues(request: Request) -> Iterator[Drafted]:
    """Those that the round does not hold yet, in the order in which they should go out."""
    pool = (_drafted(request, *entry) for entry in _pool(request).items())
    if not request.settings["uncertain_first"]:
        return pool
    loaded = list(pool)
    if loaded and not any(label.confidence for d in loaded for label in d.labels.values()):
        request.warn("these pre-tags have no confidence, so --uncertain-first changes nothing")
    return iter(sorted(loaded, key=_confidence))


def _pool(request: Request) -> dict[str, int | None]:
    """Dialogue id to the author whose labels to show, or None for the newest run."""
    run = request.run.id if request.run else None
    rows = request.workspace.db.execute(
        "SELECT d.id, d.twin_group, d.turns, "
        "  d.turns <= (SELECT count(*) FROM accepted WHERE dialogue = d.id) AS accepted,"
        "  EXISTS (SELECT 1 FROM labels l JOIN authors a ON a.id = l.author WHERE l.dialogue = d.id"
        "    AND a.kind = 'run' AND a.id = coalesce(:run, a.id)) AS drafted, "
        "  EXISTS (SELECT 1 FROM tasks t WHERE t.dialogue = d.id "
        "    AND t.mode IN ('prefilled', 'blind', 'unfilled') "
        "    GROUP BY t.project HAVING count(*) - count(t.withdrawn_at) >= d.turns) AS sent "
        "FROM dialogues d WHERE d.scheme = :scheme AND d.turns > 0 "
        "AND d.id NOT IN (SELECT dialogue FROM discarded) ORDER BY d.seq",
        {"run": run, "scheme": request.scheme.name},
    ).fetchall()
    held = {task.dialogue for tasks in request.held.values() for task in tasks}
    covered = [row for row in rows if row["id"] in held or row["sent"]]
    accepted = [row for row in rows if row["accepted"]]
    rows = [row for row in rows if row["id"] not in held]
    authors: dict[str, int | None]
    if (mark := request.settings["rated_below"]) is not None:
        low = _rated_below(request, mark)
        rows = [row for row in rows if row["id"] in low and (row["drafted"] or not run)]
        authors = {row["id"]: run or low[row["id"]] for row in rows}
        fresh = [row for row in rows if not row["sent"]]
        lack = (
            f"no dialogue has a turn rated below {mark:g}. Pull a rating round, or raise the mark"
        )
    else:
        rows = [row for row in rows if row["drafted"]]
        authors = {row["id"]: run for row in rows}
        fresh = [row for row in rows if not row["sent"] and not row["accepted"]]
        covered += accepted
        lack = f"no dialogue has pre-tags{' from that run' if run else ''}. Run `annotate pretag`"
    if not rows and not held:
        raise NothingToSendError(lack)
    if request.settings["again"]:
        return authors
    kept = _without_twins(fresh, covered)
    if not kept and not held:
        request.warn("every dialogue is accepted or in another round, so these are second opinions")
        fresh, kept = rows, _without_twins(rows, [row for row in covered if row["id"] in authors])
    if left := len(fresh) - len(kept):
        request.warn(f"{counted(left, 'dialogue')} left out for a twin that is sent or accepted")
    return {row["id"]: authors[row["id"]] for row in kept}


def _without_twins(fresh: list[sqlite3.Row], covered: list[sqlite3.Row]) -> list[sqlite3.Row]:
    """Only one of twins is exported, so only the longest is worth people's time."""
    longest: dict[str, sqlite3.Row] = {}
    for row in sorted([*covered, *fresh], key=lambda row: -row["turns"]):
        longest.setdefault(row["twin_group"], row)
    return [row for row in fresh if longest[row["twin_group"]] is row]


def _rated_below(request: Request, mark: float) -> dict[str, int]:
    """The dialogues with a label whose mean rating is below the mark, and that label's author."""
    ratings: dict[tuple[str, int, int], list[int]] = defaultdict(list)
    for row in request.workspace.db.execute(
        "SELECT t.dialogue, l.author, l.id, a.value FROM tasks t JOIN labels l ON l.id = t.label "
        "JOIN counted_answers a ON a.task = t.id WHERE t.mode = 'rating' ORDER BY t.id"
    ):
        ratings[row["dialogue"], row["author"], row["id"]] += json.loads(row["value"]).values()
    return {name: author for (name, author, _), given in ratings.items() if fmean(given) < mark}


def _drafted(request: Request, dialogue_id: str, author: int | None) -> Drafted:
    dialogue = get_dialogue(request.workspace, dialogue_id)
    if author is None:
        run = newest_run_for(request.workspace, dialogue)
        assert run is not None  # The pool holds only dialogues that some run has drafted.
        author = run.id
    return Drafted(dialogue, author, labels_by(request.workspace, dialogue_id, author))


def _confidence(drafted: Drafted) -> float:
    """The mean over turns of the least certain field."""
    return fmean(min(label.confidence.values(), default=1.0) for label in drafted.labels.values())
