"""Reading what was done from the workspace."""

import json

from annotate.workspace.database import Workspace
from annotate.workspace.decisions import discarded_dialogues
from annotate.workspace.dialogues import dialogue_ids
from annotate.workspace.disputes import open_disputes
from annotate.workspace.labels import authors
from qc.consensus.voting import RULES
from qc.reporting.contents import Record
from qc.study.judgements import BLIND, Study, by_turn


def read_record(workspace: Workspace, study: Study) -> Record:
    db, scheme, given = workspace.db, study.scheme.name, study.judgements
    models = {a.name: str(a.details.get("model", a.name)) for a in authors(workspace).values()}
    grades = db.execute(
        "SELECT annotator, passed, details FROM grades g JOIN rounds r ON r.id = g.round "
        "WHERE r.scheme = ? AND g.id IN (SELECT max(id) FROM grades GROUP BY round, annotator)",
        [scheme],
    ).fetchall()
    decisions = db.execute(
        "SELECT x.rule, x.details, count(*) AS turns FROM accepted a "
        "JOIN decisions x ON x.id = a.decision JOIN dialogues d ON d.id = a.dialogue "
        "WHERE d.scheme = ? GROUP BY x.id",
        [scheme],
    ).fetchall()
    decisions = [row for row in decisions if row["rule"] in RULES]
    (adjudicated,) = db.execute(
        "SELECT count(DISTINCT t.dialogue || ' ' || t.turn) FROM tasks t "
        "JOIN counted_answers a ON a.task = t.id JOIN dialogues d ON d.id = t.dialogue "
        "WHERE t.mode = 'adjudication' AND d.scheme = ?",
        [scheme],
    ).fetchone()
    turns = by_turn(given)
    shared = {name for (name, _), own in turns.items() if len({j.annotator for j in own}) > 1}
    marks = {json.loads(row["details"]).get("pass_mark") for row in grades}
    versions = {j.label.context.get("guideline_version") for j in given}
    return Record(
        dialogues=len({j.dialogue for j in given}),
        turns=len(turns),
        annotators=len({j.annotator for j in given}),
        blind_dialogues=len({j.dialogue for j in study.of(BLIND)}),
        shared_dialogues=len(shared),
        drafters=sorted({models[j.drafter] for j in given if j.drafter and j.work != BLIND}),
        guideline_versions=sorted(filter(None, versions)),
        examined=len({row["annotator"] for row in grades}),
        passed=len({row["annotator"] for row in grades if row["passed"]}),
        pass_marks=sorted(filter(None, marks)),
        rules=list(dict.fromkeys(row["rule"] for row in decisions)),
        excluded=len({a for row in decisions for a in json.loads(row["details"])["excluded"]}),
        accepted=sum(row["turns"] for row in decisions),
        adjudicated=adjudicated,
        open_disputes=len(open_disputes(workspace, scheme)),
        discarded=len(discarded_dialogues(workspace).keys() & dialogue_ids(workspace, scheme)),
    )
