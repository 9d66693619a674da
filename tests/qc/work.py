"""Annotators' work on a small workspace, through the real planner and pull."""

from annotate.studio.planning.rounds import plan_round
from annotate.studio.pulling.storing import store_export
from annotate.workspace.database import open_workspace
from annotate.workspace.decisions import accepted_labels
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.labels import authors, track_of
from schemas.beliefs import BeliefChange, Stated
from schemas.registry import get_scheme
from tests.annotate.studio.study import exported, tasks


def correct(folder, edits, name="correction", **options):
    """Everyone in `edits` gets every dialogue. Edits are by turn, or a function of the task."""
    options = {"overlap": len(edits), "round_name": name, "skip_exam": True} | options
    plan_round("correction", list(edits), workspace=folder, **options)
    for email, own in edits.items():
        answers = []
        for pair in tasks(folder, email, name):
            value = dict((own(pair[1]) if callable(own) else own.get(pair[1].turn)) or {})
            extras = {key: value.pop(key) for key in ("flags", "comment", "fields") if key in value}
            answers.append(exported(email, pair, value, **extras))
        assert store_export(answers, workspace=folder).invalid == 0


def snapshot(*concerns, positive=()):
    stated = [Stated(text=text, polarity="negative") for text in concerns]
    stated += [Stated(text=text, polarity="positive") for text in positive]
    return BeliefChange(snapshot=tuple(stated)).value()


def blind(desire=0, concerns=("Too dear.",), strategy=("Logical Appeal",)):
    return {"strategy": list(strategy), "beliefs": snapshot(*concerns), "desire": desire}


def published(folder, name):
    """The rows that a dataset would hold, by turn, with their authors as `source`."""
    with open_workspace(folder) as workspace:
        dialogue, labels = get_dialogue(workspace, name), accepted_labels(workspace, name)
        sources = {turn: authors(workspace)[label.author].name for turn, label in labels.items()}
        rows = get_scheme(dialogue.scheme).rows(dialogue, track_of(labels.values()), sources)
        return {row["turn"]: row for row in rows}


def concerns(row):
    return [belief["text"] for belief in row["beliefs"] if belief["polarity"] == "negative"]
