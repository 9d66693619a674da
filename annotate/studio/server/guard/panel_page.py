"""The panel's page, its files, and the list of tasks from which it shows a round's progress."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template import Context, Engine
from projects.models import Project
from tasks.models import Annotation, AnnotationDraft, Task

from .pages import ROOT
from .work import OwnTasks

_FOLDER = Path(__file__).parent / "panel"
_TYPES = {".js": "text/javascript", ".css": "text/css"}
FILES = {
    f"/tomkit/panel/{file.relative_to(_FOLDER).as_posix()}": file
    for file in _FOLDER.rglob("*")
    if file.suffix in _TYPES
}
"""The panel's scripts and styles, by the path under which each is served."""
_PAGE = re.compile(r"/projects/([0-9]{1,15})(?:/data)?")


def panel_file(path: str) -> HttpResponse:
    file = FILES[path]
    kind = f"{_TYPES[file.suffix]}; charset=utf-8"
    return HttpResponse(file.read_bytes(), kind, headers={"Cache-Control": "no-cache"})


def panel_page(request: HttpRequest, path: str, work: OwnTasks | None) -> HttpResponse | None:
    """Return the panel if `path` is the page of a project that it draws, and otherwise None.

    With the query `tasks`, the reply is the project's list of tasks. The caller has checked that
    the project is theirs. The lead has no `work`, and gets a trial in which nothing is saved.
    """
    found = _PAGE.fullmatch(path)
    project = Project.objects.filter(id=found[1]).first() if found else None
    form = _form(project.label_config) if project else None
    if project is None or form is None:
        return None
    if "tasks" in request.GET:
        return JsonResponse(_tasks(request, project.id, work), safe=False)
    setup = {
        "root": ROOT,
        "project": project.id,
        "account": request.user.id,
        "trial": work is None,
        "form": form,
        "instructions": project.expert_instruction,
    }
    page = Engine(dirs=[str(_FOLDER)]).get_template("page.html")
    return HttpResponse(page.render(Context({"root": ROOT, "setup": setup})))


@cache
def _form(config: str) -> Any:
    """Return the form that a labelling configuration holds for the panel, or None."""
    if not config.startswith("<View panel="):
        return None
    return json.loads(ElementTree.fromstring(config).attrib["panel"])


def _tasks(request: HttpRequest, project: int, work: OwnTasks | None) -> list[dict[str, Any]]:
    answers = Annotation.objects.filter(project=project, completed_by=request.user)
    drafts = AnnotationDraft.objects.filter(task__project=project, user=request.user)
    done, begun = (set(rows.values_list("task", flat=True)) for rows in (answers, drafts))
    tasks = Task.objects.filter(project=project).exclude(id__in=work.hidden if work else ())
    declined = work.declined if work else ()
    return [
        {
            "id": task,
            "title": title,
            "key": key,
            "done": task in done,
            "begun": task in begun,
            "optedOut": task in declined,
        }
        for task, title, key in tasks.order_by("id").values_list("id", "data__title", "data__key")
    ]
