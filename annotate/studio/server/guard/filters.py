"""Narrowing an allowed request, and its reply, to what the annotator is meant to see."""

import json
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from data_manager.models import View
from data_manager.serializers import ViewSerializer
from django.http import HttpRequest, HttpResponse
from tasks.models import AnnotationDraft

from .pages import with_script
from .rules import Allowed, check_columns, table_query
from .work import OwnTasks, opts_out, reconsider

Respond = Callable[[HttpRequest], HttpResponse]


def serve(request: HttpRequest, allowed: Allowed, work: OwnTasks, respond: Respond) -> HttpResponse:
    """Pass an allowed request to Label Studio, hiding what the annotator must not see."""
    visible = {"all": True, "excluded": sorted(work.hidden)}
    match allowed.route.name:
        case "next":
            # Whatever the table's filters and ordering, the work comes in the planned order.
            _set_body(request, {"selectedItems": visible})
            return respond(request)
        case "table":
            _set_table_query(request, visible)
            return _edited(respond(request), lambda table: _own_rows(table, request, work))
        case "task":
            return _edited(respond(request), lambda task: _own_task(task, request))
        case "history":
            return _edited(
                respond(request), lambda seen: [s for s in seen if s["taskId"] not in work.hidden]
            )
        case "page":
            return with_script(respond(request))
        case "answer" | "unskip":
            response = respond(request)
            may_undo = work.declined and request.method != "POST"
            if may_undo or opts_out(allowed.body.get("result")):
                reconsider(request.user.id)
            return response
        case _:
            return respond(request)


def _set_body(request: HttpRequest, body: dict[str, Any]) -> None:
    request._body = json.dumps(body).encode()
    request.META.update(CONTENT_LENGTH=str(len(request._body)), CONTENT_TYPE="application/json")


def _set_table_query(request: HttpRequest, visible: dict[str, Any]) -> None:
    """Rewrite a request for the table of tasks so that it leaves out the hidden ones.

    A saved view's filters are copied into the query, so that they are checked too.
    """
    query = request.GET.copy()
    chosen = table_query(request)
    check_columns(chosen)
    for number in query.pop("view", ()):
        chosen = ViewSerializer(View.objects.get(id=number)).data["data"]
        check_columns(chosen)
    query["query"] = quote(json.dumps(chosen | {"selectedItems": visible}))
    request.GET = query


def _edited(response: HttpResponse, edit: Callable[[Any], Any]) -> HttpResponse:
    if response.status_code == 200:
        response.content = json.dumps(edit(json.loads(response.content)))
    return response


def _own_rows(table: dict[str, Any], request: HttpRequest, work: OwnTasks) -> dict[str, Any]:
    for task in table["tasks"]:
        _own_task(task, request)
        if task.get("id") in work.declined and "data" in task:
            task["data"] = {"title": f"{task['data'].get('title')} (opted out)"}
    return table


def _own_task(task: dict[str, Any], request: HttpRequest) -> dict[str, Any]:
    """Remove other people's annotations and drafts from a task before an annotator gets it.

    The lead can write in any project, and on an older server so could a colleague.
    """

    def is_own(account: Any) -> bool:
        number = account.get("id", account.get("user_id")) if isinstance(account, dict) else account
        return bool(number == request.user.id)

    for name in ("annotators", "updated_by"):
        if task.get(name):
            task[name] = list(filter(is_own, task[name]))
    if task.get("annotations"):
        task["annotations"] = [a for a in task["annotations"] if is_own(a.get("completed_by"))]
    if task.get("drafts"):
        drafts = AnnotationDraft.objects.filter(task=task.get("id"), user=request.user)
        own = set(drafts.values_list("id", flat=True))
        task["drafts"] = [draft for draft in task["drafts"] if draft["id"] in own]
    task.update({name: "" for name in ("annotations_results", "annotations_ids") if name in task})
    return task
