"""What tomkit adds behind the gate: the lead's home page, notes for annotators, closed rounds."""

import re

from django.db.models import Count
from django.http import HttpRequest, HttpResponse, JsonResponse
from tasks.models import Annotation, AnnotationDraft, Task

from . import accounts, lead_page, notes, pages
from .filters import Respond
from .rules import RefusedError

_CLOSED = "This round is closed, so your change was not saved. Tell your study lead if it matters."
_SAVES = (
    (re.compile(r"/api/tasks/([0-9]{1,15})/(annotations|drafts).*"), Task, "project"),
    (re.compile(r"/api/annotations/([0-9]{1,15})"), Annotation, "task__project"),
    (re.compile(r"/api/drafts/([0-9]{1,15})"), AnnotationDraft, "task__project"),
)
"""The paths at which work is saved, each with what its id names and the way to the project."""


class Study:
    """The Django middleware for the requests that `Guard` has let through."""

    def __init__(self, respond: Respond) -> None:
        self._respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponse:
        try:
            return self._route(request, request.path_info.removesuffix("/"))
        except RefusedError as why:
            return pages.refusal(request, why)

    def _route(self, request: HttpRequest, path: str) -> HttpResponse:
        if path == "/tomkit/notes":
            return _notes(request.GET.get("project", ""))
        if request.user.id == accounts.lead_id():
            if request.method == "GET" and path == "":
                return lead_page.home()
            if request.method == "POST" and path == "/tomkit/lead":
                return lead_page.act(request.POST)
        elif request.method != "GET" and not accounts.has_lead_token(request):
            _refuse_if_closed(request.method, path)
            if path == "/api/dm/actions":
                _reopen_tried_tasks(int(request.GET["project"]), request.user.id)
        return self._respond(request)


def _notes(project: str) -> HttpResponse:
    """Return the lead's rulings and replies for one project, which `Guard` has found theirs."""
    if not re.fullmatch("[0-9]{1,15}", project):
        raise RefusedError("Name a project by its number.", 400)
    rulings, replies = notes.rulings_for([int(project)]), notes.replies_in([int(project)])
    return JsonResponse(
        {
            "rulings": [{"field": one["field"], "text": one["text"]} for one in rulings],
            "replies": [{"task": one["task"], "text": one["text"]} for one in replies],
        }
    )


def _refuse_if_closed(method: str, path: str) -> None:
    """Refuse a save in a closed round, since no pull would fetch it. A draft may be deleted."""
    for pattern, model, to_project in _SAVES:
        found = pattern.fullmatch(path)
        if found and (method, model) != ("DELETE", AnnotationDraft):
            project = model.objects.filter(id=found[1]).values_list(to_project, flat=True).first()
            if project in notes.closed_projects():
                raise RefusedError(_CLOSED, 409)


def _reopen_tried_tasks(project: int, account: int) -> None:
    """Make room for an annotator's own answer in the tasks that only others have answered.

    Label Studio counts anyone's answer, so a task that the lead tried would never be shown again.
    """
    answers = Annotation.objects.filter(project=project)
    own = answers.filter(completed_by=account).values("task")
    tried = answers.exclude(task__in=own).order_by().values_list("task").annotate(Count("id"))
    for task, others in tried:
        full = Task.objects.filter(id=task, overlap__lte=others)
        full.update(overlap=others + 1, is_labeled=False)
