"""For tests of the planner, the screens and the storing of answers, which need inner records.

Tasks here are the workspace's own, with their `question`. A test of a workflow uses
`tests.study` instead.
"""

import json
from itertools import count

import annotate
from annotate.rounds.plan import plan_round
from annotate.studio.annotations import store_tasks
from annotate.studio.push import payloads
from annotate.studio.screens.results import to_result
from annotate.workspace.database import open_workspace
from annotate.workspace.dialogues import iter_dialogues
from annotate.workspace.label_history import all_labels
from annotate.workspace.labels import ensure_author
from annotate.workspace.rounds import all_rounds, projects_of
from annotate.workspace.tasks import tasks_of
from schemas.beliefs import BeliefChange, raise_concern
from schemas.consensus.evidence import WHOLE
from tests.study import JUDGE, Study, drafts, judging
from tests.study.screen import Screen

COST, TIME = raise_concern(1, drafts.COST), raise_concern(1, drafts.TIME)
_numbers = count(1)


def store_export(tasks, workspace):
    with open_workspace(workspace) as opened:
        return store_tasks(opened, tasks, None, {})


def beliefs(positive=(), raised=(), resolved=()):
    return BeliefChange(positive=positive, raised=raised, resolved=resolved).value()


def add_dialogues(folder, scheme, lengths, **options):
    return Study(folder).add_dialogues(scheme, lengths, **options)


def add_drafts(folder, scheme, run, *, corpus=None, accepted=False, make=None):
    """A run on all of the scheme's dialogues or a corpus's, or else their accepted labels."""
    with open_workspace(folder) as workspace:
        names = [d.id for d in iter_dialogues(workspace, scheme) if corpus in (None, d.corpus)]
    if accepted:
        Study(folder).add_accepted(names, make or drafts.DRAFTS[scheme])
    else:
        Study(folder).add_drafts(names, make or drafts.DRAFTS[scheme], run)


def tasks(folder, email, name="correction", scheme=None):
    """An annotator's (round, task) pairs."""
    with open_workspace(folder) as workspace:
        return [
            (round_, task)
            for round_ in all_rounds(workspace, scheme)
            for project in projects_of(workspace, round_.id)
            if (round_.name, project.name) == (name, email)
            for task in tasks_of(workspace, project.id)
        ]


def entered(task, value):
    """The task's draft with those edits, which for a whole dialogue are by turn."""
    if "choice" in value or task.mode in ("rating", "comparison"):
        return value
    if task.turn != WHOLE:
        return task.question.prefill | value
    turns = {n: task.question.track.get(n, {}) | value.get(n, {}) for n in task.turns}
    return {"turns": turns, "flags": {n: turns[n].pop("flags", ()) for n in turns}}


def exported(email, pair, value=None, *, fields=(), **extras):
    """A task with one annotation, as a snapshot has it. By default the draft is left as it is."""
    number = next(_numbers)
    annotation = {
        "id": pair[1].id,
        "completed_by": {"id": ord(email[0]), "email": email},
        "updated_by": ord(email[0]),
        "result": to_result(*pair, entered(pair[1], value or {}), **extras),
        "lead_time": 30,
        "updated_at": f"2020-01-01T00:00:00.{number:06}Z",
    }
    return {"data": {"key": pair[1].key}, "annotations": [annotation | dict(fields)]}


def answer(folder, email, pair, value=None, **extras):
    return store_export([exported(email, pair, value, **extras)], workspace=folder)


def sent(folder, pair):
    """The task as the server gets it."""
    with open_workspace(folder) as workspace:
        (project,) = (p for p in projects_of(workspace, pair[0].id) if p.id == pair[1].project)
        return next(payloads(workspace, pair[0], project, [pair[1]]))


def labels(folder, dialogue, email):
    """An annotator's labels by turn, as `annotate show` gives them."""
    shown = annotate.show_dialogue(dialogue, workspace=folder, author=email)
    return {turn.turn: turn for turn in shown.turns if turn.values}


def stored_labels(folder, dialogue, email):
    """The same as they are stored, with the version and context that no command prints."""
    with open_workspace(folder) as workspace:
        author = ensure_author(workspace, email, "annotator", "people")
        return {x.turn: x for x in all_labels(workspace, dialogue) if x.author == author.id}


def counted(folder, pair):
    with open_workspace(folder) as workspace:
        row = workspace.db.execute("SELECT * FROM counted_answers WHERE task = ?", [pair[1].id])
        return json.loads(row.fetchone()["value"])


def pass_exam(folder, email):
    plan_round("exam", [email], workspace=folder)
    for pair in tasks(folder, email, "exam"):
        answer(folder, email, pair, pair[1].question.key)


def correct(folder, edits, name="correction", **options):
    """Everyone in `edits` gets every dialogue, and makes their edits, which are by turn."""
    options = {"overlap": len(edits), "round_name": name, "skip_exam": True} | options
    plan_round("correction", list(edits), workspace=folder, **options)
    for email, own in edits.items():
        answers = [
            exported(email, pair, own if pair[1].turn == WHOLE else own.get(pair[1].turn))
            for pair in tasks(folder, email, name)
        ]
        assert store_export(answers, workspace=folder).invalid == 0


def send_out(folder, round_name="adjudication", **options):
    """The judge's tasks by turn, which is WHOLE for a ledger."""
    plan_round(
        "adjudication", [JUDGE], workspace=folder, skip_exam=True, round_name=round_name, **options
    )
    return {pair[1].turn: pair for pair in tasks(folder, JUDGE, round_name)}


def place_of(folder, pair, name):
    """Where an annotator's answer stands on a judge's screen."""
    shown = annotate.show_dialogue(pair[1].dialogue, workspace=folder, author=name)
    return judging.place_of(
        Screen("<View/>", sent(folder, pair) | {"annotations": []}), pair[1].turns, shown
    )


def side_with(folder, pair, name):
    at = place_of(folder, pair, name)
    verdict = {"choice": "candidate", "answer": at, "label": pair[1].candidates[at]}
    answer(folder, JUDGE, pair, verdict)
