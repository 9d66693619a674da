"""What an annotator may ask for. Whatever is not listed here is refused."""

import json
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from data_manager.models import View
from django.http import HttpRequest
from tasks.models import Annotation, AnnotationDraft, Prediction, Task

from .work import OwnTasks

LEAD_ONLY = "This is for the study lead only."
_LARGEST = 5_000_000
"""The most bytes allowed in a request's body, about a hundred times the longest answer."""
_NUMBER = "[0-9]{1,15}"


class RefusedError(Exception):
    """Raised to refuse a request, with the sentence and the HTTP status to reply with.

    With `move_on`, the page gives up the task on the screen and shows the next.
    """

    def __init__(self, sentence: str, status: int = 403, *, move_on: bool = False) -> None:
        super().__init__(sentence)
        self.status = status
        self.move_on = move_on


@dataclass(frozen=True)
class Route:
    """One kind of HTTP request that annotators may make, with the keys that it may hold."""

    name: str
    method: str
    path: str
    """The pattern of the URL's path. `{kind}` stands for the id of something the annotator owns."""
    query: str = ""
    """The keys allowed in the query beside those in `_ANYWHERE`, separated by spaces."""
    body: str = ""
    """The keys allowed in the request's JSON body, separated by spaces."""
    scoped: bool = False
    """Whether the request must name a project, as it would otherwise reach other people's."""

    def match(self, method: str, path: str) -> dict[str, str] | None:
        pattern = re.sub(r"\{(\w+)\}", rf"(?P<\1>{_NUMBER})", self.path)
        found = re.fullmatch(pattern, path) if method == self.method else None
        return found.groupdict() if found else None


_ANYWHERE = "project interaction"
_RESULT = "result lead_time started_at draft_id parent_annotation parent_prediction project"
_ANSWER = f"{_RESULT} unique_id was_cancelled"
_DRAFT = f"{_RESULT} was_postponed"
_CHOSEN = "filters ordering selectedItems project"
ROUTES = (
    Route("next", "POST", "/api/dm/actions", "id tabID", _CHOSEN, scoped=True),
    Route("answer", "POST", "/api/tasks/{task}/annotations", body=_ANSWER),
    Route("answer", "PATCH", "/api/annotations/{annotation}", "taskID", _ANSWER),
    Route("unskip", "DELETE", "/api/annotations/{annotation}", "taskID", "project"),
    Route("read", "GET", "/api/annotations/{annotation}"),
    Route("draft", "POST", "/api/tasks/{task}/drafts", body=_DRAFT),
    Route("draft", "POST", "/api/tasks/{task}/annotations/{annotation}/drafts", body=_DRAFT),
    Route("draft", "PATCH", "/api/drafts/{draft}", body=f"{_DRAFT} annotation"),
    Route("draft", "DELETE", "/api/drafts/{draft}", body="project"),
    Route("task", "GET", "/api/tasks/{task}", "annotations_stub resolve_uri"),
    Route("table", "GET", "/api/tasks", "view query page page_size include fields", scoped=True),
    Route("view", "POST", "/api/dm/views", "tabID", "data project", scoped=True),
    Route("view", "PATCH", "/api/dm/views/{view}", "tabID", "id data project"),
    Route("read", "GET", "/api/dm/views/{view}"),
    Route("read", "GET", "/tomkit/notes", scoped=True),
    Route("read", "GET", "/api/dm/(?:columns|project|views)", "include", scoped=True),
    Route("read", "GET", "/api/projects/{project}", "include"),
    Route("history", "GET", "/api/projects/{project}/label-stream-history"),
    Route("read", "GET", "/api/(?:version|current-user/whoami)"),
    Route("page", "GET", "/projects/{project}(?:/data)?"),
)
_KINDS = {
    "project": "project",
    "view": "view",
    "taskID": "task",
    "draft_id": "draft",
    "annotation": "annotation",
    "parent_annotation": "annotation",
    "parent_prediction": "prediction",
}
"""The keys of a request that hold ids, each with the kind of thing that the id names.

`tabID` is not among them: the page numbers its tabs, and the server ignores it.
"""
_COLUMN = re.compile(
    r"-?(filter:)?tasks:-?(data\.[^\W_]+(_[^\W_]+)*|id|inner_id|completed_at|created_at|updated_at"
    "|updated_by|annotators|total_annotations|cancelled_annotations|total_predictions|draft_exists"
    "|avg_lead_time|predictions_(score|results|model_versions)|file_upload|storage_filename)"
)
"""The pattern of the column names by which an annotator may filter or sort their tasks.

A column's name goes to the database, where `__` would follow relations to other tables.
"""


@dataclass(frozen=True)
class Allowed:
    """An annotator's request that has passed the access rules, with its route and parsed body."""

    route: Route
    ids: dict[str, str]
    """The ids in the request's path, by the kind of thing that each names."""
    body: dict[str, Any]


def check(request: HttpRequest, path: str, work: OwnTasks) -> Allowed:
    """Return the parsed request if annotators may make it and own all it names, or else
    refuse it.
    """
    matches = ((route, route.match(request.method, path)) for route in ROUTES)
    route, ids = next(((r, ids) for r, ids in matches if ids is not None), (None, {}))
    if route is None:
        raise RefusedError(LEAD_ONLY)
    body = _object(request.body or "{}")
    # A page's query is for the script on it, whose requests are checked in their turn.
    query = {} if route.name == "page" else dict(request.GET.lists())
    if (
        (request.body and request.content_type != "application/json")
        or set(query).difference(route.query.split(), _ANYWHERE.split())
        or set(body).difference(route.body.split())
        or any(len(values) > 1 for values in query.values())
        or (route.scoped and "project" not in query)
        or (route.name == "next" and query.get("id") != ["next_task"])
    ):
        raise RefusedError(LEAD_ONLY)
    named = [*ids.items(), *((_KINDS[key], query[key][0]) for key in query if key in _KINDS)]
    # The editor sends 0 or null for "none".
    named += [(_KINDS[k], body[k]) for k in body if k in _KINDS and body[k] not in (None, 0)]
    for kind, number in named:
        _check_owner(kind, str(number), request.user.id, work)
    allowed = Allowed(route, ids, body)
    _check_contents(request, allowed)
    return allowed


def check_columns(chosen: object) -> None:
    """Refuse filters and orderings that name anything but the table's own columns."""
    try:
        match chosen:
            case dict():
                columns = list(chosen.get("ordering") or ())
                for item in (chosen.get("filters") or {}).get("items") or ():
                    while item:
                        columns.append(item["filter"])
                        item = item.get("child_filter")
                if all(_COLUMN.fullmatch(column) for column in columns):
                    return
    except (AttributeError, KeyError, TypeError):
        pass
    raise RefusedError("The table cannot be filtered or sorted in that way.")


def table_query(request: HttpRequest) -> dict[str, Any]:
    """Return the filters and the ordering in the query of a request for the table of tasks."""
    return _object(unquote(request.GET.get("query", "{}")))


def _object(text: str | bytes) -> dict[str, Any]:
    try:
        found = json.loads(text) if len(text) <= _LARGEST else None
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise RefusedError("The server cannot read this request.")
    return found


def _check_owner(kind: str, number: str, account: int, work: OwnTasks) -> None:
    """Refuse the request unless the thing with this id is the annotator's, and not opted out of.

    What does not exist is refused in the same words as what is a colleague's.
    """
    if not re.fullmatch(_NUMBER, number):
        raise RefusedError(LEAD_ONLY)
    project, task, author = _place(kind, int(number), account) or (None, None, None)
    if kind == "draft" and project is None:
        return  # An autosave can arrive after the submit that deleted its draft.
    of_task = kind not in ("project", "view")
    if project not in work.projects or author != account:
        what = "task" if of_task else "round"
        raise RefusedError(f"This {what} is not yours, or it was withdrawn.", move_on=of_task)
    if task in work.hidden:
        raise RefusedError("You opted out of this dialogue.", move_on=True)


def _place(kind: str, number: int, account: int) -> tuple[int, int | None, int] | None:
    """Return the project, task and author of the thing with this id, or None if it does not exist.

    A thing without an author gets `account` as its author.
    """
    if kind == "project":
        return number, None, account
    model, fields = {
        "view": (View, ["project"]),
        "task": (Task, ["project", "id"]),
        "prediction": (Prediction, ["task__project", "task"]),
        "annotation": (Annotation, ["task__project", "task", "completed_by"]),
        "draft": (AnnotationDraft, ["task__project", "task", "user"]),
    }[kind]
    row = model.objects.filter(id=number).values_list(*fields).first()
    return row and (*row, *(None, None, account)[len(row) :])


def _check_contents(request: HttpRequest, allowed: Allowed) -> None:
    name, ids, body = allowed.route.name, allowed.ids, allowed.body
    if name == "view":
        check_columns(body.get("data"))
        if str(body.get("id", ids.get("view"))) != str(ids.get("view")):
            raise RefusedError(LEAD_ONLY)
    if name == "next":
        check_columns(body)
    if name == "unskip" or body.get("was_cancelled"):
        own = Annotation.objects.filter(completed_by=request.user, was_cancelled=False)
        where = {"id": ids["annotation"]} if "annotation" in ids else {"task": ids["task"]}
        if own.filter(**where).exists():
            raise RefusedError("You have answered this task. Change the answer and press Update.")
