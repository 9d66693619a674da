"""Checking an answer against its dialogue, whatever screen or program it came from."""

from dataclasses import replace

from annotate.workspace.answers import Answer
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.rounds import Round
from annotate.workspace.task_records import LABELLING
from annotate.workspace.tasks import Task
from schemas.consensus.evidence import WHOLE
from schemas.fields import Link
from schemas.origins import Mode
from schemas.rankings import ranked_items


def possible_answer(workspace: Workspace, round_: Round, task: Task, answer: Answer) -> Answer:
    """Return the answer, as an invalid one if it has an impossible ranking or link.

    Quotations are not checked. The panel has done so, and the dialogue's words may have been
    corrected or redacted since. An export leaves out a quotation that its target lacks.
    """
    scheme, given = round_.declared, answer.value
    if not ranked_items(scheme.fields) and not any(isinstance(f, Link) for f in scheme.fields):
        return answer
    if not given or task.mode not in (*LABELLING, Mode.ADJUDICATION):
        return answer
    if task.turn == WHOLE:
        track = {int(turn): values for turn, values in given.get("turns", {}).items()}
    else:
        track = {task.turn: given.get("values", {}) if task.mode == Mode.ADJUDICATION else given}
    dialogue = get_dialogue(workspace, task.dialogue)
    for turn, values in track.items():
        checked = scheme.with_found_quotes(dialogue, values)
        for name, fault in scheme.faults(dialogue, turn, checked).items():
            reason = f"turn {turn}: {name}: {fault}"
            return replace(answer, status="invalid", value=None, reason=reason)
    return answer
