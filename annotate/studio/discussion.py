"""Putting annotators' comments and flags on the lead's home page, and keeping the answers."""

from collections.abc import Iterator
from typing import Any

from annotate.studio.client import Server, enrolment
from annotate.studio.panel.sheets import sheets_of
from annotate.workspace.answers import Answer, answers_to
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import find_dialogue
from annotate.workspace.discussion import (
    all_rulings,
    keep_replies,
    keep_rulings,
    remarked_tasks,
    reply_to,
)
from annotate.workspace.questions import ComparisonQuestion, ExamQuestion
from annotate.workspace.rounds import Round, all_rounds, projects_of
from annotate.workspace.tasks import Task, tasks_of
from schemas.consensus.evidence import WHOLE


def exchange_notes(workspace: Workspace, server: Server) -> None:
    """Send the pulled comments and flags to tomkit's server, and store its replies and rulings.

    The server also learns which rounds are closed. Someone else's server has no home page, so
    nothing happens there.
    """
    if not server.has_home_page:
        return
    projects = [
        enrolment(round_, project, remote_id)
        | {"remarks": list(_remarks(workspace, round_, project.id))}
        for round_ in all_rounds(workspace)
        for project in projects_of(workspace, round_.id)
        if (remote_id := server.find_project(round_, project))
    ]
    if not projects:
        return
    rulings = all_rulings(workspace)
    held = server.ask_guard("exchange", study=server.study(), projects=projects, rulings=rulings)
    with workspace.transaction():
        keep_rulings(workspace, held["rulings"])
        keep_replies(workspace, held["remarks"])


def _remarks(workspace: Workspace, round_: Round, project: int) -> Iterator[dict[str, Any]]:
    """Yield the comment and flags of each of an annotator's newest answers that has any.

    An answer that went back to its author is left out once its copy has the same comment. Turns
    that the panel shows on one sheet share one remark, as they are one task on the server.
    """
    newest: dict[tuple[str, int, str], tuple[Task, Answer]] = {}
    for task in remarked_tasks(workspace, project):
        own = [answer for answer in answers_to(workspace, task.id) if answer.status != "foreign"]
        if own and (own[-1].comment or own[-1].flags):
            same = (task.dialogue, task.turn, own[-1].comment)
            if same not in newest or not reply_to(workspace, newest[same][0].id):
                newest[same] = task, own[-1]
    answers = {task.id: answer for task, answer in newest.values()}
    for sheet in sheets_of(round_, tasks_of(workspace, project) if answers else ()):
        remarked = [(task, answers[task.id]) for task in sheet.tasks if task.id in answers]
        if not remarked:
            continue
        comments = [
            f"Turn {task.turn}: {answer.comment}" if len(sheet.tasks) > 1 else answer.comment
            for task, answer in remarked
            if answer.comment
        ]
        first, answer = remarked[0]
        yield {
            "key": sheet.key,
            "title": first.question.title,
            "comment": "\n".join(comments),
            "opted_out": answer.status == "opted_out",
            "answered_at": answer.answered_at,
            "turns": [turn for task, own in remarked for turn in _turns(workspace, task, own)],
            "reply": reply_to(workspace, sheet.tasks[0].id),
        }


def _turns(workspace: Workspace, task: Task, answer: Answer) -> list[dict[str, Any]]:
    """Return the turns that a remark is about, each with its flags and what was said in it.

    In a whole dialogue, those are the flagged turns, and those with a comment of their own.
    """
    whole, question = task.turn == WHOLE, task.question
    if isinstance(question, ComparisonQuestion):
        dialogue = None
    elif isinstance(question, ExamQuestion) and question.dialogue:
        dialogue = question.dialogue
    else:
        dialogue = find_dialogue(workspace, task.dialogue)
    turns = []
    for number in task.turns:
        flags = answer.flags_at(number, whole=whole)
        commented = number in answer.turns and answer.turns[number].comment
        if flags or commented or not whole:
            said = dialogue.turn(number).said if dialogue else ()
            lines = [f"{utterance.speaker}: {utterance.text}" for utterance in said]
            turns.append({"number": number, "flags": flags, "said": lines})
    return turns
