"""The open disputes, with the competing answers."""

from dataclasses import dataclass
from pathlib import Path

from annotate.studio.planning.shown import card
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.decisions import discarded_dialogues
from annotate.workspace.dialogues import get_dialogue, schemes_present
from annotate.workspace.disputes import Dispute, open_disputes
from annotate.workspace.labels import authors, current_labels, get_label, track_of
from schemas.errors import Notice
from schemas.scheme import Scheme


@dataclass(frozen=True)
class DisputedTurn:
    dialogue_id: str
    turn: int
    reason: str
    state: str
    """`open`, `sent` to an adjudicator, or `answered` and waiting for `qc accept`."""
    answers: dict[str, dict[str, list[str]]]
    """Annotator to field to lines. `comment` holds what they wrote with a flag."""


@dataclass(frozen=True)
class Disputes:
    disputes: list[DisputedTurn]
    discarded: list[Notice]


def disputes(*, workspace: str | Path = "workspace", scheme: str | None = None) -> Disputes:
    """The disputes that `accept` has opened and not settled, and the discarded dialogues."""
    with open_workspace(workspace) as opened, opened.transaction(write=False):
        schemes = schemes_present(opened, scheme)
        turns = [_describe(opened, s, d) for s in schemes for d in open_disputes(opened, s.name)]
        discarded = [
            Notice(name, reason)
            for name, reason in discarded_dialogues(opened).items()
            if get_dialogue(opened, name).scheme in {s.name for s in schemes}
        ]
        return Disputes(turns, discarded)


def _describe(workspace: Workspace, scheme: Scheme, dispute: Dispute) -> DisputedTurn:
    dialogue, known = get_dialogue(workspace, dispute.dialogue), authors(workspace)
    labels, answers = current_labels(workspace, dialogue.id), {}
    for label in (get_label(workspace, candidate) for candidate in dispute.candidates):
        track = track_of(x for x in labels if (x.author, x.round) == (label.author, label.round))
        state = scheme.states(dialogue, track | {label.turn: label.values})[label.turn]
        comment = {"comment": [label.context["comment"]]} if label.context.get("comment") else {}
        answers[known[label.author].name] = card(scheme, label.values, state) | comment
    sent, answered = workspace.db.execute(
        "SELECT count(*), count(a.id) FROM tasks t LEFT JOIN counted_answers a ON a.task = t.id "
        "WHERE t.dialogue = ? AND t.withdrawn_at IS NULL AND "
        "json_extract(t.shown, '$.dispute') = ?",
        [dialogue.id, dispute.id],
    ).fetchone()
    progress = "open" if not sent else "answered" if answered == sent else "sent"
    return DisputedTurn(dialogue.id, dispute.turn, dispute.reason, progress, answers)
