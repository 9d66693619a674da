"""What tomkit itself asks of the server, with the lead's token: `POST /tomkit/api/NAME`."""

import json
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse

from . import accounts, roster
from .names import LEAD
from .rules import RefusedError
from .work import projects_of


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
        case "POST", "purge", _:
            reply = {"complete": _purge()}
        case _:
            raise RefusedError("The server does not know this request.", 400)
    return JsonResponse(reply)


def _roster() -> dict[str, Any]:
    known = roster.current()
    return {
        "links": {
            name: "revoked" if not link["hash"] else "opened" if link["opened_at"] else "not opened"
            for name, link in known["links"].items()
        },
        "asking": known["asking"],
        "consents": [
            {**given, "text": known["wordings"][given["version"]]["text"]}
            for given in known["consents"]
        ],
    }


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
