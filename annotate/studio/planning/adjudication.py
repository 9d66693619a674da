"""Adjudication rounds: each open dispute, with its competing answers unnamed."""

import json
import sqlite3
from collections import defaultdict
from itertools import islice

from annotate.studio.planning.request import NothingToSendError, Plan, Request
from annotate.studio.planning.shown import card
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.disputes import HUNG
from annotate.workspace.labels import Label, authors, current_labels, get_label, track_of
from annotate.workspace.runs import run_track
from annotate.workspace.tasks import Content
from schemas.dialogue import Dialogue
from schemas.errors import InputError


def plan_adjudication(request: Request) -> Plan:
    """A dialogue's disputes go to one judge, if possible one who is no party to them."""
    workspace, count = request.workspace, request.settings["overlap"]
    if count > len(request.annotators):
        raise InputError(f"--overlap {count} needs {count} annotators. Name more, or lower it.")
    waiting = _waiting(request)
    held = {task.dialogue for tasks in request.held.values() for task in tasks}
    if not waiting and not held:
        raise NothingToSendError("no dispute is waiting. `qc accept` finds them")
    limit = request.options.limit
    room = None if limit is None else max(limit - len(held), 0)
    added = set(islice((name for name in waiting if name not in held), room))
    names = {author.id: author.name for author in authors(workspace).values()}
    plan: Plan = {email: [] for email in request.annotators}
    for name in (name for name in waiting if name in held or name in added):
        dialogue = get_dialogue(workspace, name)
        disputes = {
            row["id"]: (
                row["turn"],
                [get_label(workspace, i) for i in json.loads(row["candidates"])],
            )
            for row in waiting[name]
        }
        parties = [names[label.author] for _, labels in disputes.values() for label in labels]
        hung = [row["turn"] for row in waiting[name] if row["reason"] == HUNG]
        free = [email for email in request.annotators if request.may_get(email, dialogue.group)]
        free = [email for email in free if not _has_judged(request, email, name, hung)]
        judges = request.least_loaded(free, count, name, len(disputes), last=parties)
        if not judges:
            request.warn("everyone named opted out, has judged it or has yet to label it", name)
        for email in judges:
            if email in parties:
                request.warn(f"{email} will judge their own answer; name someone else too", name)
            plan[email] += [
                _content(request, dialogue, dispute, *rest) for dispute, rest in disputes.items()
            ]
    return plan


def _waiting(request: Request) -> dict[str, list[sqlite3.Row]]:
    """By dialogue, the open disputes that nobody has been given, or whose judges are split."""
    db, out, sent = request.workspace.db, set(), set()
    for row in db.execute(
        "SELECT t.* FROM tasks t JOIN projects p ON p.id = t.project "
        "WHERE t.mode = 'adjudication' AND (t.withdrawn_at IS NULL OR p.round = ?)",
        [request.round.id],
    ):
        shown = json.loads(row["shown"])
        out.add((row["dialogue"], row["turn"], *sorted(shown["candidates"])))
        sent.add(shown["dispute"])
    waiting = defaultdict(list)
    for row in db.execute(
        "SELECT o.* FROM open_disputes o JOIN dialogues d ON d.id = o.dialogue WHERE d.scheme = ? "
        "AND d.id NOT IN (SELECT dialogue FROM discarded) ORDER BY d.seq, o.turn, o.id DESC",
        [request.scheme.name],
    ):
        question = (row["dialogue"], row["turn"], *sorted(json.loads(row["candidates"])))
        if question not in out or (row["reason"] == HUNG and row["id"] not in sent):
            out.add(question)
            waiting[row["dialogue"]].append(row)
    return waiting


def _has_judged(request: Request, email: str, dialogue_id: str, turns: list[int]) -> bool:
    rows = request.workspace.db.execute(
        "SELECT t.turn FROM tasks t JOIN projects p ON p.id = t.project "
        "JOIN authors a ON a.id = p.annotator JOIN counted_answers c ON c.task = t.id "
        "WHERE t.dialogue = ? AND t.mode = 'adjudication' AND a.name = ?",
        [dialogue_id, email],
    )
    return any(row["turn"] in turns for row in rows)


def _content(
    request: Request, dialogue: Dialogue, dispute: int, turn: int, labels: list[Label]
) -> Content:
    # An author keeps one letter through a dialogue, because beliefs are accepted as a whole track.
    labels = sorted(labels, key=lambda label: request.draw("side", dialogue.id, label.author))
    shown = {
        "dispute": dispute,
        "candidates": [label.id for label in labels],
        "cards": [_card(request, dialogue, label) for label in labels],
        "snapshot": True,
    }
    return Content(dialogue.id, turn, "adjudication", None, shown)


def _card(request: Request, dialogue: Dialogue, label: Label) -> dict[str, list[str]]:
    if label.round is None:
        track = run_track(request.workspace, dialogue.id, label.author)
    else:
        theirs = current_labels(request.workspace, dialogue.id)
        track = track_of(x for x in theirs if (x.author, x.round) == (label.author, label.round))
    states = request.scheme.states(dialogue, track | {label.turn: label.values})
    lines = card(request.scheme, label.values, states[label.turn])
    said = [", ".join(label.context.get("flags", ())), label.context.get("comment", "")]
    doubt = "In doubt after an edit at an earlier turn" if label.context.get("doubt") else ""
    return lines | {"flags": [line for line in (*said, doubt) if line]}
