"""Storing exported annotations. Every one is kept; only the annotator's own valid ones count."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from annotate.corpora.files import as_text
from annotate.studio.pulling.exports import Account, Annotation
from annotate.studio.pulling.reconcile import LABELLING, renew_labels
from annotate.studio.screens.results import from_result
from annotate.workspace.answers import Answer, Status, add_answer, answers_to
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.rounds import Project, Round, all_rounds, projects_of
from annotate.workspace.tasks import Task, exposure_of, find_task, tasks_of, withdraw_unanswered
from schemas.errors import Notice
from schemas.hashing import digest

Found = list[tuple[Task, Annotation, Any]]


@dataclass(frozen=True)
class Pulled:
    """What one pull changed. Every count is zero if nothing has changed since the last."""

    new: int = 0
    updated: int = 0
    skipped: int = 0
    opted_out: int = 0
    invalid: int = 0
    """Answers that are kept and do not count, those of another account included."""
    dropped: int = 0
    """Ticks on concerns that their annotator had deleted or closed at an earlier turn."""
    problems: tuple[Notice, ...] = ()
    """Why each invalid answer does not count."""
    doubts: tuple[Notice, ...] = ()
    """Turns that an edit at an earlier turn has left in doubt."""
    warnings: tuple[Notice, ...] = ()

    def __add__(self, other: "Pulled") -> "Pulled":
        return Pulled(**{name: own + getattr(other, name) for name, own in vars(self).items()})


def store_export(
    tasks: Iterable[Mapping[str, Any]],
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    accounts: Mapping[int, str] | None = None,
) -> Pulled:
    """Store the annotations of tasks in Label Studio's JSON form. It needs no server.

    A task needs `data.key` and `annotations`. An annotation needs `id`, `result`, `updated_at`
    and `completed_by`: `{id, email}`, or a number that `accounts` gives the address of.
    """
    with open_workspace(workspace) as opened:
        return store_tasks(opened, tasks, scheme, accounts or {})


def store_tasks(
    workspace: Workspace,
    exported: Iterable[Mapping[str, Any]],
    scheme: str | None,
    accounts: Mapping[int, str],
) -> Pulled:
    with workspace.transaction():
        found, pulled = _sort_out(workspace, exported)
        projects = [(r, p) for r in all_rounds(workspace) for p in projects_of(workspace, r.id)]
        for round_, project in projects:
            if (own := found.get(project.id)) and scheme in (None, round_.scheme):
                peers = (p for _, p in projects if p.server == project.server)
                known = {p.account: p.email for p in peers if p.account is not None} | {**accounts}
                others = (found.get(p.id, []) for _, p in projects if p.email != project.email)
                pulled += _guess_account(project, own, others, known)
                pulled += _store_project(workspace, round_, project, own, known)
    return pulled


def _sort_out(
    workspace: Workspace, exported: Iterable[Mapping[str, Any]]
) -> tuple[dict[int, Found], Pulled]:
    """The annotations by project, oldest first."""
    found: dict[int, Found] = defaultdict(list)
    warnings = []
    for number, entry in enumerate(exported, 1):
        record = f"task {as_text(entry.get('id')) or number}"
        key = str(entry["data"].get("key"))
        task = find_task(workspace, key) if key.isalnum() else None
        if task is None:
            warnings.append(Notice(record, "not read: this workspace did not send it"))
            continue
        for raw in entry["annotations"]:
            try:
                found[task.project].append((task, Annotation.model_validate(raw), raw))
            except ValidationError as error:
                first = error.errors()[0]
                cause = f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip()
                warnings.append(Notice(record, f"an annotation was not read: {cause}"))
    for entries in found.values():
        entries.sort(key=lambda entry: entry[1].when)
    return found, Pulled(warnings=tuple(warnings))


def _guess_account(
    project: Project, own: Found, others: Iterable[Found], known: dict[int, str]
) -> Pulled:
    """A file names accounts by number, and there may be no server to ask whose they are.

    Then the annotator is the one unknown account that wrote in their project and in no other's.
    """

    def writers(entries: Found) -> set[int]:
        return {a.completed_by.id for _, a, _ in entries if a.completed_by}

    if project.email in known.values():
        return Pulled()
    if any(a.completed_by and a.completed_by.email for _, a, _ in own):
        return Pulled()
    unknown = writers(own).difference(known, *map(writers, others))
    if len(unknown) != 1:
        reason = "the file does not show which account is theirs; pull with the server running"
        return Pulled(warnings=(Notice(project.email, reason),) if unknown or not known else ())
    (account,) = unknown
    known[account] = project.email
    reason = f"account {account} is taken to be theirs; no server was there to confirm it"
    return Pulled(warnings=(Notice(project.email, reason),))


def _store_project(
    workspace: Workspace, round_: Round, project: Project, found: Found, accounts: Mapping[int, str]
) -> Pulled:
    counts: dict[str, int] = defaultdict(int)
    problems, doubts = [], []
    changed: dict[str, None] = {}
    for task, annotation, raw in found:
        answer = _answer(round_, project, task, annotation, accounts)
        earlier = answers_to(workspace, task.id)
        if any(other.digest == answer.digest for other in earlier):
            continue
        if round_.closed_at and answer.status == "valid" and answer.answered_at > round_.closed_at:
            answer = replace(answer, status="invalid", reason="given after the round was closed")
        # Label Studio repeats the draft inside each annotation, and the workspace has that.
        add_answer(workspace, answer, {k: v for k, v in raw.items() if k != "prediction"})
        stands = any(other.status == "valid" for other in earlier)
        if answer.status == "valid":
            counts["updated" if stands else "new"] += 1
            if task.mode in LABELLING:
                changed[task.dialogue] = None
        elif answer.status in ("skipped", "opted_out"):
            counts[answer.status] += 1
        else:
            counts["invalid"] += 1
            reason = answer.reason + ("; their earlier answer still counts" if stands else "")
            problems.append(Notice(f"{project.email}, {task.dialogue}, turn {task.turn}", reason))
        if answer.status == "opted_out":
            withdraw_unanswered(workspace, tasks_of(workspace, project.id, task.dialogue))
    if changed:
        exposure = exposure_of(workspace, project.email)
        for dialogue_id in changed:
            dropped, notices = renew_labels(workspace, round_, project, dialogue_id, exposure)
            counts["dropped"] += dropped
            doubts += notices
    return Pulled(**counts, problems=tuple(problems), doubts=tuple(doubts), warnings=())


def _answer(
    round_: Round, project: Project, task: Task, given: Annotation, accounts: Mapping[int, str]
) -> Answer:
    def name(account: Account | None) -> str:
        if account is None:
            return "an unnamed account"
        return (account.email or accounts.get(account.id) or f"account {account.id}").lower()

    reading = from_result(round_, task, given.result)
    author, editor = given.completed_by, given.updated_by
    status: Status = "valid"
    reason = ""
    if name(author) != project.email:
        status, reason = "foreign", f"written by {name(author)}"
    elif author and editor and editor.id != author.id:
        status, reason = "foreign", f"changed by {name(editor)}"
    elif reading.opted_out:
        status, reason = "opted_out", "opted out"
    elif given.was_cancelled:
        status, reason = "skipped", "skipped"
    elif reading.value is None:
        status, reason = "invalid", reading.fault
    version = digest([given.id, given.when, status, reading.value, reading.flags, reading.comment])
    return Answer(
        task=task.id,
        remote_id=given.id,
        digest=version,
        status=status,
        reason=reason,
        value=reading.value if status == "valid" else None,
        flags=reading.flags,
        comment=reading.comment,
        seconds=given.lead_time,
        answered_at=given.when,
    )
