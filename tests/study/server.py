"""A quick stand-in for someone else's Label Studio, on loopback and within this process.

It keeps what `push` sends and gives back what was submitted. It checks nothing, so whatever
depends on Label Studio's own behaviour is tested on a real server.
"""

import json
import os
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch
from urllib.parse import parse_qsl, urlsplit

_SERVERS = {}
"""By token. One listener serves them all, so a study needs no closing."""
_last_moment = datetime.now(UTC)


def now():
    """The time, which is later at every call."""
    global _last_moment
    while (moment := datetime.now(UTC)) <= _last_moment:
        pass
    _last_moment = moment
    return moment.isoformat(timespec="microseconds")


class StandIn:
    """One server's accounts, projects and tasks."""

    def __init__(self):
        self.accounts = {}
        self.projects = {}
        self.last_number = 0
        self._token = f"token{len(_SERVERS)}"
        _SERVERS[self._token] = self

    @contextmanager
    def in_use(self):
        """Point tomkit's commands at this server."""
        variables = {
            "LABEL_STUDIO_URL": _address(),
            "LABEL_STUDIO_API_KEY": self._token,
            "no_proxy": "127.0.0.1",
        }
        with patch.dict(os.environ, variables):
            yield

    def sign_up(self, email):
        return self.accounts.setdefault(email, len(self.accounts) + 1)

    def submit(self, task, email, result, seconds):
        """Press Submit, or Update if the task has an answer."""
        earlier = task["annotations"]
        annotation = {
            "id": earlier[0]["id"] if earlier else self._new_number(),
            "completed_by": {"id": self.sign_up(email), "email": email},
            "updated_by": self.sign_up(email),
            "result": result,
            "lead_time": seconds,
            "updated_at": now(),
        }
        task["annotations"] = [annotation]

    def reply(self, method, path, query, body):
        """The JSON that answers a request, or None for what is not here."""
        first_page = query.get("page", "1") == "1"
        match method, *path.strip("/").split("/")[1:]:
            case "GET", "users":
                return [{"id": number, "email": email} for email, number in self.accounts.items()]
            case "GET", "invite":
                return {"token": "invitation"}
            case "GET", "dm", "views":
                return [{"id": 1}]
            case "GET", "projects":
                keys = ("id", "title", "description")
                listed = [{key: one[key] for key in keys} for one in self.projects.values()]
                return {"count": len(listed), "results": listed if first_page else []}
            case "POST", "projects":
                number = self._new_number()
                self.projects[number] = body | {"id": number, "tasks": []}
                return {"id": number}
            case "GET", "tasks":
                tasks = self.projects[int(query["project"])]["tasks"]
                listed = [task | {"total_annotations": len(task["annotations"])} for task in tasks]
                return {"total": len(listed), "tasks": listed if first_page else []}
            case "POST", "dm", "actions" if query["id"] == "delete_tasks":
                project = self.projects[int(query["project"])]
                chosen = body["selectedItems"]["included"]
                project["tasks"] = [task for task in project["tasks"] if task["id"] not in chosen]
                return {}
            case _, "projects", number, *rest:
                return self._reply_for_project(method, int(number), rest, body)
        return None

    def _new_number(self):
        """No project, task or annotation has had it, here or in a saved copy."""
        self.last_number += 1
        return self.last_number

    def _reply_for_project(self, method, number, path, body):
        tasks = self.projects[number]["tasks"]
        match method, *path:
            case ("DELETE",):
                del self.projects[number]
                return {}
            case "POST", "import":
                tasks += [task | {"id": self._new_number(), "annotations": []} for task in body]
                return {"task_count": len(body)}
            case "POST", "exports":
                return {"id": 1, "status": "completed"}
            case "GET", "exports", _, "download":
                return [task for task in tasks if task["annotations"]]
            case "DELETE", "exports", _:
                return {}
        return None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        address = urlsplit(self.path)
        server = _SERVERS[self.headers["Authorization"].split()[-1]]
        query = dict(parse_qsl(address.query))
        reply = server.reply(self.command, address.path, query, json.loads(sent or "null"))
        content = json.dumps(reply).encode()
        self.send_response(404 if reply is None else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = respond

    def log_message(self, *arguments):
        pass


@cache
def _address():
    listener = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    threading.Thread(target=listener.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{listener.server_port}"
