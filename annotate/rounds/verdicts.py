"""From a judge's answer to the verdict that the workspace keeps."""

from annotate.rounds.format_1_answers import conventions_of
from annotate.workspace.answers import Answer
from annotate.workspace.database import Workspace, utc_time
from annotate.workspace.decisions import add_verdict
from annotate.workspace.label_history import all_labels, last_stored
from annotate.workspace.labels import add_label, get_label
from annotate.workspace.questions import DialogueDispute, TurnDispute
from annotate.workspace.rounds import Project, Round
from annotate.workspace.tasks import Task
from schemas.consensus.evidence import WHOLE
from schemas.origins import Answered, Mode


def record_verdict(
    workspace: Workspace, round_: Round, project: Project, task: Task, answer: Answer
) -> None:
    """Store a valid answer to an adjudication task as a verdict, with any labels that it wrote."""
    value, chosen, written = answer.value or {}, None, []
    if value["choice"] == "other":
        written = _written_labels(workspace, round_, project, task, answer)
    elif value["choice"] == "candidate" and task.turn == WHOLE:
        first, *_ = task.question_as(DialogueDispute).answers[value["answer"]].labels.values()
        chosen = get_label(workspace, first).author
    elif value["choice"] == "candidate":
        chosen = get_label(workspace, value["label"]).author
    add_verdict(
        workspace,
        task.dialogue,
        task.turn,
        project.annotator,
        utc_time(answer.answered_at),
        judged=_judged_labels(workspace, round_, task),
        chosen=chosen,
        written=written,
        answer=answer.id,
    )


def _judged_labels(workspace: Workspace, round_: Round, task: Task) -> set[int]:
    """Return the ids of all labels on which a judge's verdict rests."""
    dispute = (
        task.question_as(DialogueDispute) if task.turn == WHOLE else task.question_as(TurnDispute)
    )
    judged = {*dispute.candidates, *dispute.judged}
    if conventions_of(round_).beliefs_by_turn:
        # The screen of one turn showed the concerns that each author had raised before it.
        for label in (get_label(workspace, number) for number in task.candidates):
            own = last_stored(workspace, task.dialogue, label.author, label.round)
            judged.update(earlier.id for turn, earlier in own.items() if turn < label.turn)
    return judged


def _written_labels(
    workspace: Workspace, round_: Round, project: Project, task: Task, answer: Answer
) -> list[int]:
    """Store the labels that a judge wrote in place of the competing ones, and return their ids.

    Labels that an earlier release already stored for this answer are not stored again.
    """
    known = [x.id for x in all_labels(workspace, task.dialogue) if x.answered.answer == answer.id]
    if known:
        return known
    value = answer.value or {}
    track = answer.track(WHOLE) if task.turn == WHOLE else {task.turn: value["values"]}
    origin = Answered(
        mode=Mode.ADJUDICATION,
        task=task.id,
        answer=answer.id,
        whole_dialogue=task.turn == WHOLE or any(one.saw_later for one in answer.turns.values()),
        guideline_version=round_.settings.guideline_version,
    )
    return [
        add_label(
            workspace,
            task.dialogue,
            turn,
            project.annotator,
            values,
            round_name=round_.name,
            origin=origin,
            version=round_.version,
            given_at=answer.answered_at,
        )
        for turn, values in track.items()
    ]
