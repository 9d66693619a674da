"""What tomkit itself asks of the server, with the lead's token: `POST /tomkit/api/NAME`."""

import json
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from tasks.models import Annotation

from . import accounts, notes, roster
from .names import LEAD
from .rules import RefusedError
from .work import projects_of, unsubmitted_in

_EXPORTED = (
    *("id", "task", "project", "completed_by", "updated_by", "result", "was_cancelled"),
    *("lead_time", "created_at", "updated_at", "parent_prediction", "parent_annotation"),
)
"""The columns of an annotation that a pull stores."""


def answer(request: HttpRequest, name: str) -> HttpResponse:
    """Carry out one of tomkit's own requests, such as making a link, and reply in JSON."""
    match request.method, name, json.loads(request.body or "{}"):
        case "POST", "roster", _:
            reply = _roster()
        case "POST", "link", {"annotator": str(annotator), "renew": bool(renew)} if (
            annotator != LEAD
        ):
            reply = {"secret": roster.new_link(annotator, renew=renew), "host": settings.HOSTNAME}
        case "POST", "revoke", {"annotator": str(annotator)}:
            accounts.revoke(annotator)
            reply = {}
        case "POST", "forget", {"annotator": str(annotator)}:
            # Another workspace's study may share the server, and still need them.
            reply = {"projects": len(projects_of(annotator))}
            if not reply["projects"]:
                accounts.forget(annotator)
        case "POST", "consent", {"version": version, "text": str(text), "html": str(html)}:
            with roster.changing() as changed:
                changed["asking"] = version
                if version:
                    changed["wordings"][version] = roster.Wording(text=text, html=html)
            reply = {}
        case "POST", "export", {"project": int(project)}:
            reply = {"tasks": _answered_tasks(project)}
        case "POST", "unsubmitted", {"project": int(project)}:
            reply = {"tasks": len(unsubmitted_in(project))}
        case "POST", "enrol", {"study": str(study), "project": dict(enrolled)}:
            notes.enrol(study, enrolled)
            reply = {}
        case "POST", "exchange", {"study": str(study), "projects": projects, "rulings": rulings}:
            reply = notes.exchange(study, projects, rulings)
        case "POST", "words", {"project": int(project)}:
            reply = {"rows": notes.words_in(project)}
        case "POST", "reword", {"changed": dict(row)}:
            notes.replace_words(row)
            reply = {}
        case "POST", "purge", _:
            reply = {"complete": _purge()}
        case _:
            raise RefusedError("The server does not know this request.", 400)
    return JsonResponse(reply)


def _roster() -> dict[str, Any]:
    known = roster.current()
    return {
        "links": roster.link_states(),
        "has_home_page": True,
        "counts_unsubmitted": True,
        "asking": known["asking"],
        "consents": [
            {**given, "text": known["wordings"][given["version"]]["text"]}
            for given in known["consents"]
        ],
    }


def _answered_tasks(project: int) -> list[dict[str, Any]]:
    """Return a project's answered tasks in the form of an export, with what a pull reads.

    It is one query that takes no lock. Label Studio's own export would block every save.
    """
    rows = Annotation.objects.filter(task__project=project).order_by("task_id", "id")
    tasks: dict[int, dict[str, Any]] = {}
    for row in rows.values(*_EXPORTED, "task__data"):
        task = {"id": row["task"], "data": row.pop("task__data"), "annotations": []}
        for name in ("created_at", "updated_at"):  # Django's JSON would drop the microseconds.
            row[name] = row[name].isoformat()
        tasks.setdefault(row["task"], task)["annotations"].append(row)
    return list(tasks.values())


def _purge() -> bool:
    """Wipe deleted data from the database's free pages, old exports and the log.

    It returns False if the database was too busy to finish.
    """
    folder = Path(settings.BASE_DATA_DIR)
    for exports in (settings.EXPORT_DIR, Path(settings.MEDIA_ROOT) / settings.DELAYED_EXPORT_DIR):
        for file in filter(Path.is_file, Path(exports).rglob("*")):
            file.unlink()
    (folder / "server.log").write_bytes(b"")
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not busy
