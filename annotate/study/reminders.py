"""What waits for the lead: annotators' questions, and dialogues that nobody is working on."""

import shlex
from dataclasses import dataclass

from annotate.output.phrases import counted
from annotate.workspace.database import Workspace
from annotate.workspace.discussion import waiting_questions
from annotate.workspace.unassigned import Unassigned, unassigned_work


@dataclass(frozen=True)
class Reminder:
    """One thing that waits for the lead, which `annotate status` and `annotate pull` print."""

    text: str
    command: str | None = None
    """The command that deals with it, or None if it is done in the browser."""


def reminders(workspace: Workspace, scheme: str | None = None) -> list[Reminder]:
    """Return what waits for the lead in one scheme or in all, as of the last pull."""
    scheme = scheme and workspace.scheme(scheme).name
    found = [reassignment(work) for work in unassigned_work(workspace, scheme)]
    if questions := waiting_questions(workspace, scheme):
        from annotate.studio.server.process import read_login  # Late, to keep status quick.

        login = read_login(workspace.folder)
        page = f"your home page, {login.link}" if login else "the server's home page"
        asked = counted(questions, "question")
        text = f"At the last pull, annotators were waiting for your reply to {asked}. See {page}"
        found.insert(0, Reminder(text))
    return found


def reassignment(work: Unassigned) -> Reminder:
    """Return the reminder to hand on some work, with the command that does it."""
    command = f"annotate round reassign {shlex.quote(work.round)}"
    dialogues = counted(work.dialogues, "dialogue")
    if work.revoked:
        text = (
            f"The link of {work.revoked} is revoked, with {dialogues} unfinished in the round "
            f"{work.round}."
        )
        return Reminder(text, f"{command} --from {shlex.quote(work.revoked)}")
    text = (
        f"The round {work.round} needs a new annotator for {dialogues} that someone opted out of "
        "or did not finish."
    )
    return Reminder(text, command if work.takers else f"{command} --to NAME")
