"""What adjudicators have said of a dialogue's disputes."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from annotate.workspace.database import Workspace
from annotate.workspace.labels import Label, add_label, current_labels, get_label, track_of
from qc.consensus.voting import Vote, Votes
from qc.study.comparing import views_of
from schemas.dialogue import Dialogue
from schemas.scheme import Scheme


@dataclass
class Verdicts:
    given: dict[int, Vote] = field(default_factory=dict)
    split: set[int] = field(default_factory=set)
    """Turns on which the adjudicators have no majority either."""
    outdated: set[int] = field(default_factory=set)
    """Turns whose labels changed after the dispute that was judged."""
    discard: str | None = None
    """The reason to discard the dialogue."""


def read_verdicts(
    workspace: Workspace,
    scheme: Scheme,
    dialogue: Dialogue,
    tracks: Sequence[Votes],
    names: Mapping[int, str],
) -> Verdicts:
    """A turn has a verdict once all its adjudicators have answered and most agree.

    An answer that an adjudicator wrote is stored as their label, once.
    """
    asked: dict[int, dict[int, list[sqlite3.Row]]] = defaultdict(lambda: defaultdict(list))
    for row in workspace.db.execute(
        "SELECT t.id AS task, t.turn, p.annotator, r.name AS round, r.settings, a.id AS answer, "
        "  a.value, json_extract(d.details, '$.newest_label') AS newest "
        "FROM tasks t JOIN projects p ON p.id = t.project JOIN rounds r ON r.id = p.round "
        "JOIN disputes x ON x.id = json_extract(t.shown, '$.dispute') "
        "JOIN decisions d ON d.id = x.decision LEFT JOIN counted_answers a ON a.task = t.id "
        "WHERE t.dialogue = ? AND t.mode = 'adjudication' AND (a.id OR (t.withdrawn_at IS NULL "
        "  AND NOT EXISTS (SELECT 1 FROM answers WHERE task = t.id))) ORDER BY t.id",
        [dialogue.id],
    ):
        if row["annotator"] in names:
            asked[row["turn"]][row["newest"]].append(row)
    verdicts = Verdicts()
    for turn, by_age in sorted(asked.items()):
        rows = by_age[max(by_age)]
        if not all(row["answer"] for row in rows):
            continue
        if any(turn in track and track[turn].label.id > max(by_age) for track in tracks):
            verdicts.outdated.add(turn)
            continue
        values = [json.loads(row["value"]) for row in rows]
        best = max(values, key=values.count)
        row = rows[values.index(best)]
        if 2 * values.count(best) <= len(values):
            verdicts.split.add(turn)
        elif best["choice"] == "discard":
            # The reason is published in the card, so it leaves out the adjudicator's comment.
            verdicts.discard = f"no consensus at turn {turn}; the adjudicator discarded it"
        else:
            chosen = best["choice"] == "candidate"
            label = (
                get_label(workspace, best["label"]) if chosen else _own(workspace, dialogue, row)
            )
            verdicts.given[turn] = _vote(workspace, scheme, dialogue, label)
    return verdicts


def _own(workspace: Workspace, dialogue: Dialogue, row: sqlite3.Row) -> Label:
    for label in current_labels(workspace, dialogue.id):
        if label.context.get("answer") == row["answer"]:
            return label
    context = {"task": row["task"], "answer": row["answer"], "mode": "adjudication"}
    context["guideline_version"] = json.loads(row["settings"]).get("guideline_version")
    values = json.loads(row["value"])["values"]
    added = add_label(
        *(workspace, dialogue.id, row["turn"], row["annotator"], values),
        round_name=row["round"],
        context=context,
    )
    return get_label(workspace, added)


def _vote(workspace: Workspace, scheme: Scheme, dialogue: Dialogue, label: Label) -> Vote:
    labels = current_labels(workspace, dialogue.id)
    track = track_of(x for x in labels if (x.author, x.round) == (label.author, label.round))
    return Vote(label, views_of(scheme, dialogue, track | {label.turn: label.values})[label.turn])
