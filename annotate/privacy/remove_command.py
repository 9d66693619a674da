"""`annotate remove`: erasing dialogues, or an annotator's work, for good."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from annotate.privacy import erasure_reach
from annotate.studio.client import Server
from annotate.studio.server.stored_data import forget_person, purge_server
from annotate.workspace import deletion
from annotate.workspace.cached_replies import erase_replies
from annotate.workspace.database import Workspace, open_workspace
from annotate.workspace.dialogues import find_dialogue, get_dialogue
from annotate.workspace.erasures import Erasures, add_erasure, is_unwiped, record_removed
from annotate.workspace.labels import Author, authors
from annotate.workspace.named_ids import chosen_ids
from annotate.workspace.redaction import erasing, wipe
from annotate.workspace.twins import find_twins
from schemas.errors import InputError
from schemas.identity import Twins, fingerprint
from schemas.origins import Mode
from schemas.results import short_repr


@dataclass
class Removal:
    dialogues: list[str] = field(default_factory=list)
    """The ids of the dialogues to erase: those that the user named, and their duplicates."""
    twins: list[str] = field(default_factory=list)
    annotator: str | None = None
    counts: dict[str, int] = field(default_factory=dict)
    """The number of labels, tasks and other records that the removal erases, by kind.

    It includes other people's answers to tasks that showed the erased work.
    """
    replies: int = 0
    """The number of model replies erased from the cache. It is 0 until the removal is done."""
    files: list[str] = field(default_factory=list)
    not_reached: list[str] = field(default_factory=list)
    done: bool = False

    __repr__ = short_repr


def remove(
    ids: Sequence[str] = (),
    *,
    why: str,
    annotator: str | None = None,
    yes: bool | Callable[[Removal], bool] = False,
    skip_server: bool = False,
    workspace: str | Path = "workspace",
) -> Removal:
    """Erase dialogues with their duplicates, or all the work of one annotator, for good.

    A record without their text keeps an import from bringing any of it back. After an interruption,
    call it again.

    Args:
        ids: The dialogues to erase.
        why: The reason, which is kept, and so should name no person.
        annotator: The annotator whose work to erase, in place of `ids`.
        yes: Whether to erase, or a function that is shown what would go and decides. By default
            nothing is erased, and the result says what would be.
        skip_server: Go on without Label Studio, if it is gone.
        workspace: The workspace's folder.
    """
    ids = [ids] if isinstance(ids, str) else list(ids)
    if bool(ids) == bool(annotator):
        raise InputError("Name dialogues, or else one annotator with --annotator.")
    if not why.strip():
        raise InputError("Give the reason with --why. It is kept, so name no person in it.")
    with open_workspace(workspace) as opened, opened.exclusive("push"), opened.exclusive("pretag"):
        earlier, twins = Erasures(opened), find_twins(opened.db)
        author = _annotator(opened, annotator, earlier) if annotator else None
        left = [n for n in ids if not earlier.removed(n) and not earlier.removed_from_any(n)]
        result = _with_twins(opened, left, twins)
        if not author and not result.dialogues:
            if is_unwiped(opened):
                wipe(opened)
            return Removal(done=True)
        result.annotator = author.name if author else None
        before = deletion.holdings(opened)
        with erasing(opened, trial=True):
            _delete(opened, result.dialogues, author)
            after = deletion.holdings(opened)
        result.counts = {what: n - after.counts[what] for what, n in before.counts.items()}
        tasks = {key: task for key, task in before.tasks.items() if key not in after.tasks}
        if author:
            result.not_reached += erasure_reach.named_after(opened, author.name)
        corpora = {name.partition("/")[0] for name in result.dialogues}
        files = erasure_reach.files_to_delete(
            opened, corpora, any(m == Mode.EXAM for _, m in tasks.values())
        )
        result.files = list(map(str, files))
        result.not_reached += erasure_reach.beyond_reach(opened, files)
        if not (yes(result) if callable(yes) else yes):
            return result
        with erasure_reach.server_for(opened, skip_server or not tasks) as server:
            result.not_reached += erasure_reach.elsewhere(opened, server) if tasks else []
            if server:
                result.not_reached += _on_the_server(opened, server, tasks, author)
        result.replies = erase_replies(opened, result.dialogues)
        for path in files:
            path.unlink()
        with erasing(opened):
            _record(opened, result, why, twins)
            _delete(opened, result.dialogues, author)
        wipe(opened)
        result.done = True
        return result


def _annotator(workspace: Workspace, name: str, earlier: Erasures) -> Author | None:
    """Return the annotator of this name, or None if already removed.

    Raise InputError if unknown.
    """
    people = authors(workspace, "annotator").values()
    found = next((one for one in people if one.name.casefold() == name.casefold()), None)
    if found is None and not earlier.refuses_annotator(name):
        known = ", ".join(one.name for one in people) or "none"
        raise InputError(f"There is no annotator {name!r}. Annotators: {known}.")
    return found


def _with_twins(workspace: Workspace, ids: list[str], twins: Twins) -> Removal:
    shown = sorted({*ids} & {*deletion.only_in_tasks(workspace)})
    imported = [name for name in ids if name not in shown]
    named = (chosen_ids(workspace, imported) or []) if imported else []
    groups = {twins.groups[name] for name in named}
    further = sorted(n for n, group in twins.groups.items() if group in groups and n not in named)
    result = Removal([*named, *further, *shown], further)
    related = {group for name in named for group in twins.related(name)} - groups
    if related:
        more = ", ..." if len(related) > 5 else ""
        result.not_reached.append(
            f"Other dialogues share an opening and then part ways, so they stay, with those "
            f"words: {', '.join(sorted(related)[:5])}{more}."
        )
    return result


def _delete(workspace: Workspace, dialogues: list[str], author: Author | None) -> None:
    if author:
        deletion.delete_work(workspace, author)
    else:
        deletion.delete_dialogues(workspace, dialogues)


def _record(workspace: Workspace, result: Removal, why: str, twins: Twins) -> None:
    marks = [
        (fingerprint(get_dialogue(workspace, name)), twins.groups[name] in twins.openings)
        for name in result.dialogues
        if find_dialogue(workspace, name)
    ]
    counts = result.counts | {"annotators": int(result.annotator is not None)}
    erasure = add_erasure(workspace, "remove", why, counts)
    record_removed(workspace, erasure, result.dialogues, marks, result.annotator)


def _on_the_server(
    workspace: Workspace, server: Server, tasks: dict[str, tuple[int, str]], author: Author | None
) -> list[str]:
    left = forget_person(workspace, server, author.name) if author else []
    touched = {project for project, _ in tasks.values()}
    for round_, project in erasure_reach.sent_projects(workspace):
        if project.id in touched and (remote_id := server.find_project(round_, project)):
            there = server.tasks(remote_id)
            server.delete_tasks(remote_id, [number for key, number, _ in there if key in tasks])
    return [f"{notice.record}: {notice.reason}." for notice in (*left, *purge_server(server))]
