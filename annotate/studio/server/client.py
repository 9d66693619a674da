"""The few things that tomkit asks of a Label Studio server."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from annotate.studio.screens.layout import MODEL_VERSION
from annotate.studio.server.process import is_running, read_login
from annotate.workspace.rounds import Project, Round
from schemas.errors import InputError
from schemas.hashing import digest

BATCH = 1000
_TIMEOUT = 600.0


@contextmanager
def connect(workspace: str | Path) -> Iterator["Server"]:
    """The server in LABEL_STUDIO_URL, else the workspace's own. Its faults become InputErrors."""
    url, key = (os.environ.get(f"LABEL_STUDIO_{name}", "").strip() for name in ("URL", "API_KEY"))
    if url:
        link = url = url.rstrip("/")
        if not key or not key.isascii() or not key.isprintable():
            raise InputError(
                "LABEL_STUDIO_URL needs LABEL_STUDIO_API_KEY too. Copy a token from Account & "
                "Settings in Label Studio."
            )
    elif (login := read_login(workspace)) and is_running(workspace):
        url, link, key = login.url, login.link, login.token
    else:
        raise InputError(
            "Label Studio is not running. Run `annotate studio start`, or set LABEL_STUDIO_URL "
            "and LABEL_STUDIO_API_KEY."
        )
    from label_studio_sdk import LabelStudio
    from label_studio_sdk.core.api_error import ApiError

    again = "Nothing is lost; run the command again"
    # A proxy that is meant for the internet cannot reach the workspace's own server.
    proxied = bool(os.environ.get("LABEL_STUDIO_URL"))
    try:
        with httpx.Client(timeout=_TIMEOUT, follow_redirects=True, trust_env=proxied) as http:
            # The SDK would send an import again after a timeout, and the server never deduplicates.
            sdk = LabelStudio(  # type: ignore[no-untyped-call]
                base_url=url, api_key=key, timeout=_TIMEOUT, max_retries=0, httpx_client=http
            )
            server = Server(url, link, sdk, http)
            server.accounts  # noqa: B018  A wrong address or token shows before anything is done.
            yield server
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = str(error) or type(error).__name__
        raise InputError(
            f"No answer from Label Studio at {url} ({cause}). {again} once it is up."
        ) from None
    except ApiError as error:
        if error.status_code in (401, 403):
            raise InputError(
                f"Label Studio at {url} refused the token. Check LABEL_STUDIO_API_KEY. New "
                "servers take only personal access tokens, unless legacy ones are switched on."
            ) from None
        detail = error.body.get("detail", error.body) if isinstance(error.body, dict) else ""
        raise InputError(
            f"{url} answered {error.status_code} {detail!s:.300}. {again}, after checking that "
            "this is Label Studio's own address."
        ) from None


class Server:
    """A connection. Get one from `connect`."""

    def __init__(self, url: str, link: str, sdk: Any, http: httpx.Client) -> None:
        self.url = url
        self._link = link
        self._sdk = sdk
        self._http = http

    @cached_property
    def accounts(self) -> dict[int, str]:
        """E-mail addresses by account number."""
        return {user.id: user.email.lower() for user in self._sdk.users.list()}

    def account_of(self, email: str) -> int | None:
        return next((number for number, known in self.accounts.items() if known == email), None)

    def stream(self, remote_id: int) -> str:
        """The link to a project's tasks, one after another."""
        return f"{self._link}{_stream(remote_id)}"

    def invitation(self, remote_id: int) -> str:
        """A link to sign up with, which then leads to the project's tasks."""
        # The SDK has no call for it.
        reply = self._http.get(f"{self.url}/api/invite", headers=self._sdk.get_auth_headers())
        token = reply.raise_for_status().json()["token"]
        target = httpx.URL(self.stream(remote_id)).raw_path.decode()
        return f"{self._link}/user/signup/?token={token}&next={quote(target)}"

    def find_project(self, round_: Round, project: Project) -> int | None:
        """Its number here. A mark finds it even if its creation was never recorded."""
        mark = _mark(round_, project)
        marked = [p.id for p in self._projects if mark in (p.description or "")]
        if marked:
            return int(project.remote_id or 0) if project.remote_id in marked else int(min(marked))
        recorded = (project.server, project.remote_id, _title(round_, project))
        return next((p.id for p in self._projects if (self.url, p.id, p.title) == recorded), None)

    def create_project(self, round_: Round, project: Project) -> int:
        made = self._sdk.projects.create(
            title=_title(round_, project),
            description=f"For {project.email} only. {_mark(round_, project)}",
            label_config=round_.screen,
            expert_instruction=round_.instructions,
            show_instruction=True,
            model_version=MODEL_VERSION,
            show_collab_predictions=True,
            sampling="Sequential sampling",
            maximum_annotations=1,
        )
        return int(made.id)

    def tasks(self, remote_id: int) -> list[tuple[str, int, bool]]:
        """Each task's key, its number, and whether anyone has annotated or skipped it."""
        listed = self._sdk.tasks.list(
            project=remote_id,
            fields="task_only",
            include="id,data,total_annotations,cancelled_annotations",
            page_size=BATCH,
        )
        return [
            (str(t.data.get("key")), t.id, bool(t.total_annotations or t.cancelled_annotations))
            for t in listed
        ]

    def import_tasks(self, remote_id: int, tasks: Sequence[dict[str, Any]]) -> None:
        self._sdk.projects.import_tasks(remote_id, request=tasks)

    def delete_tasks(self, remote_id: int, numbers: Sequence[int]) -> None:
        for start in range(0, len(numbers), BATCH):
            chosen = {"all": False, "included": list(numbers[start : start + BATCH])}
            self._sdk.actions.create(id="delete_tasks", project=remote_id, selected_items=chosen)

    def export(self, remote_id: int) -> list[dict[str, Any]]:
        """The tasks that have annotations, skips included. A snapshot is the quickest way."""
        exports = self._sdk.projects.exports
        snapshot = exports.create(
            remote_id,
            task_filter_options={"only_with_annotations": True},
            annotation_filter_options={"usual": True, "ground_truth": True, "skipped": True},
        )
        deadline = time.monotonic() + _TIMEOUT
        while snapshot.status in ("created", "in_progress") and time.monotonic() < deadline:
            time.sleep(0.5)
            snapshot = exports.get(remote_id, snapshot.id)
        if snapshot.status != "completed":
            raise InputError(f"{self.url} could not export project {remote_id}. Pull again.")
        tasks = json.loads(b"".join(exports.download(remote_id, snapshot.id, export_type="JSON")))
        exports.delete(remote_id, snapshot.id)
        return list(tasks)

    @cached_property
    def _projects(self) -> list[Any]:
        return list(self._sdk.projects.list(include="id,title,description", page_size=100))


def _stream(remote_id: int) -> str:
    return f"/projects/{remote_id}/data?labeling=1"


def _title(round_: Round, project: Project) -> str:
    # A comparison is apt to be named after its systems.
    name = f"comparison {round_.id}" if round_.kind == "comparison" else round_.name
    return f"{project.email.partition('@')[0][:16]}: {name[:19]} ({round_.scheme})"[:50]


def _mark(round_: Round, project: Project) -> str:
    return f"tomkit:{digest([round_.settings['salt'], project.email])}"
