"""Storing exported annotations. Every one is kept; only the annotator's own valid ones count."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from annotate.input.files import as_text
from annotate.rounds.answers import Pulled, record_answers
from annotate.studio.export_format import Account, Annotation
from annotate.studio.panel.answer import find_answer, read_part
from annotate.studio.panel.sheets import keys_in
from annotate.studio.screens.results import from_result
from annotate.studio.server.guard.names import annotator_of
from annotate.workspace.answers import Answer
from annotate.workspace.database import Workspace
from annotate.workspace.rounds import Project, Round, all_rounds, projects_of
from annotate.workspace.tasks import Task, find_task
from schemas.errors import Notice
from schemas.hashing import digest

Found = list[tuple[list[Task], Annotation, Any]]
"""Annotations read from an export, each with its sheet's tasks and the server's JSON."""


def store_tasks(
    workspace: Workspace,
    exported: Iterable[Mapping[str, Any]],
    scheme: str | None,
    accounts: Mapping[int, str],
) -> Pulled:
    """Store the annotations of tasks in Label Studio's JSON form. It needs no server.

    A task needs `data.key` and `annotations`. An annotation needs `id`, `result`, `updated_at`
    and `completed_by`: `{id, email}`, or a number that `accounts` gives the address of.
    """
    with workspace.transaction():
        found, pulled = _annotations_by_project(workspace, exported)
        projects = [(r, p) for r in all_rounds(workspace) for p in projects_of(workspace, r.id)]
        for round_, project in projects:
            if (own := found.get(project.id)) and scheme in (None, round_.scheme):
                peers = (p for _, p in projects if p.server == project.server)
                known = {p.account: p.name for p in peers if p.account is not None} | {**accounts}
                others = (found.get(p.id, []) for _, p in projects if p.name != project.name)
                pulled += _guess_account(project, own, others, known)
                submitted = (a for one in own for a in _read_answers(round_, project, one, known))
                pulled += record_answers(workspace, round_, project, submitted)
    return pulled


def _annotations_by_project(
    workspace: Workspace, exported: Iterable[Mapping[str, Any]]
) -> tuple[dict[int, Found], Pulled]:
    """Match exported annotations to the workspace's tasks, and group them by project.

    Each project's come oldest first. The second result warns of any that could not be read.
    """
    found: dict[int, Found] = defaultdict(list)
    warnings = []
    for number, entry in enumerate(exported, 1):
        record = f"task {as_text(entry.get('id')) or number}"
        known = (find_task(workspace, key) for key in keys_in(entry["data"]) if key.isalnum())
        tasks = [task for task in known if task]
        if not tasks:
            warnings.append(Notice(record, "not read: this workspace did not send it"))
            continue
        for raw in entry["annotations"]:
            try:
                found[tasks[0].project].append((tasks, Annotation.model_validate(raw), raw))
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
    """Work out which account number in an exported file is the annotator's, and add it to `known`.

    A file names accounts by number, and there may be no server to ask. The annotator is then the
    one unknown account that wrote in their project and in no other's. The result holds the warning
    for the lead.
    """

    def writers(entries: Found) -> set[int]:
        return {a.completed_by.id for _, a, _ in entries if a.completed_by}

    if project.name in known.values():
        return Pulled()
    if any(a.completed_by and a.completed_by.email for _, a, _ in own):
        return Pulled()
    unknown = writers(own).difference(known, *map(writers, others))
    if len(unknown) != 1:
        reason = "the file does not show which account is theirs; pull with the server running"
        return Pulled(warnings=(Notice(project.name, reason),) if unknown or not known else ())
    (account,) = unknown
    known[account] = project.name
    reason = f"account {account} is taken to be theirs; no server was there to confirm it"
    return Pulled(warnings=(Notice(project.name, reason),))


def _read_answers(
    round_: Round,
    project: Project,
    found: tuple[list[Task], Annotation, Any],
    accounts: Mapping[int, str],
) -> Iterator[tuple[Task, Answer, object]]:
    """Read one annotation, and yield each task that it answers, the answer and the JSON to keep.

    An annotation that another account wrote or changed gets the status `foreign`.
    """
    tasks, given, raw = found

    def name(account: Account | None) -> str:
        if account is None:
            return "an unnamed account"
        known = annotator_of(account.email) if account.email else accounts.get(account.id)
        return (known or f"account {account.id}").lower()

    # Label Studio repeats the draft inside each annotation, and the workspace has that.
    kept = {key: value for key, value in raw.items() if key != "prediction"}
    author, editor = given.completed_by, given.updated_by
    for task, answer in _answers_in(round_, tasks, given):
        status, reason = answer.status, answer.reason
        if name(author) != project.name:
            status, reason = "foreign", f"written by {name(author)}"
        elif author and editor and editor.id != author.id:
            status, reason = "foreign", f"changed by {name(editor)}"
        elif status == "opted_out":
            reason = "opted out"
        elif given.was_cancelled:
            status, reason = "skipped", "skipped"
        version = [given.id, given.when, status, answer.value, answer.flags, answer.comment]
        stamped = replace(
            answer,
            status=status,
            reason=reason,
            value=answer.value if status == "valid" else None,
            returned=answer.returned if status == "invalid" else None,
            remote_id=given.id,
            digest=digest(version),
            answered_at=given.when,
        )
        # A sheet's annotation is kept once, with its first task.
        yield task, stamped, kept if task is tasks[0] else {"id": given.id}


def _answers_in(round_: Round, tasks: list[Task], given: Annotation) -> list[tuple[Task, Answer]]:
    """Return the answers that an annotation gives to a sheet's tasks, each with its time.

    One in the form of Label Studio's own controls answers the first task, unless it opts out.
    """
    try:
        panel = find_answer(given.result)
    except ValueError as error:
        answers = [Answer(task.id, "invalid", str(error)) for task in tasks]
    else:
        if panel:
            answers = [read_part(round_, task, panel) for task in tasks]
        else:
            answers = [from_result(round_, tasks[0], given.result)]
    if answers[0].status == "opted_out":
        answers += [Answer(task.id, "opted_out") for task in tasks[1:]]
    if all(answer.seconds is None for answer in answers) and given.lead_time is not None:
        answers = [replace(a, seconds=given.lead_time / len(answers)) for a in answers]
    return list(zip(tasks, answers, strict=False))
