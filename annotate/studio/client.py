"""The requests that tomkit makes of a Label Studio server, about its people, projects and tasks."""

import json
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote

import httpx

from annotate.studio.screens.layout import MODEL_VERSION
from annotate.studio.server.guard.names import LEAD, address_of, annotator_of, dedication
from annotate.workspace.people import Consent
from annotate.workspace.rounds import Project, Round
from schemas.errors import InputError, Notice
from schemas.hashing import digest

BATCH = 1000
"""The most tasks that one request to the server imports, lists or deletes."""
TIMEOUT = 600.0
"""The seconds to wait for one request, or for an import or export that runs in the background."""
_RUNNING = ("created", "in_progress")
_REMEDY = "`annotate studio start` runs a server that does, or brings an older one up to date"
_IN_THE_TABLE = ("data.title", "completed_at", "total_annotations")


@dataclass(frozen=True)
class ServerPeople:
    """The state of annotators' personal links and consent, as tomkit's own server reports it.

    It holds no link, nor a link's hash.
    """

    links: dict[str, str]
    """The state of each annotator's personal link: `not opened`, `opened` or `revoked`."""
    asking: str | None
    """The version of the consent text that people must agree to, or None if there is none."""
    consents: list[Consent]
    has_home_page: bool
    """Whether it has the lead's home page, which a server that an earlier release started lacks."""
    counts_unsubmitted: bool
    """Whether it can count unsubmitted work, which it can once it is restarted after an upgrade."""


class Server:
    """A Label Studio server, with a method for each request. `connection.connect` opens one."""

    def __init__(
        self, url: str, link: str, sdk: Any, http: httpx.Client, study: Callable[[], str]
    ) -> None:
        self.url = url
        self.study = study
        """Returns the code that tells this workspace's rulings from another's on one server."""
        self._link = link
        self._sdk = sdk
        self._http = http

    @cached_property
    def accounts(self) -> dict[int, str]:
        """The names of the server's users, which are mostly e-mail addresses, by account number."""
        return {user.id: annotator_of(user.email) for user in self._sdk.users.list()}

    def account_of(self, annotator: str) -> int | None:
        return next((number for number, name in self.accounts.items() if name == annotator), None)

    @cached_property
    def roster(self) -> ServerPeople | None:
        """The state of annotators' links and consent, or None if tomkit did not start
        this server.
        """
        reply = self._call("POST", "/tomkit/api/roster")
        if reply.is_server_error:
            reply.raise_for_status()
        if not reply.is_success or reply.headers.get("Content-Type") != "application/json":
            return None
        known = reply.json()
        consents = [Consent(**given) for given in known["consents"]]
        abilities = "has_home_page" in known, "counts_unsubmitted" in known
        return ServerPeople(known["links"], known["asking"], consents, *abilities)

    @property
    def has_home_page(self) -> bool:
        return self.roster is not None and self.roster.has_home_page

    def is_revoked(self, annotator: str) -> bool:
        return self.roster is not None and self.roster.links.get(annotator) == "revoked"

    def ask_guard(self, request: str, **body: object) -> dict[str, Any]:
        """Send a request from `guard/lead_api.py` to tomkit's own server, and return its reply."""
        if self.roster is None:
            raise InputError(f"{self.url} has no personal links or consent form. {_REMEDY}.")
        reply = self._call("POST", f"/tomkit/api/{request}", json=body)
        return dict(reply.raise_for_status().json())

    def check_names(self, annotators: Iterable[str]) -> None:
        """Raise InputError for a name that is revoked, reserved or no address where one is due."""
        for name in annotators:
            if self.is_revoked(name):
                raise InputError(
                    f"The link of {name} is revoked, so they could not do the work. Leave them "
                    f"out, or let them back in with `annotate people link {name}`."
                )
            if name == LEAD or name != annotator_of(address_of(name)):
                raise InputError(f"The address {name} is reserved. Name the annotator otherwise.")
            if "@" not in name and self.roster is None:
                raise InputError(
                    f"{name!r} is not an e-mail address, and people need one to sign up on "
                    f"{self.url}. Names alone work on the server of `annotate studio start`."
                )

    def cautions(self) -> list[Notice]:
        """Return a warning if this server does not keep annotators out of each other's projects."""
        reason = (
            "this server does not confine annotators. Any account can read, change, export and "
            "delete all projects, so blind work and exams rest on trust. Anyone invited can sign "
            "up under another's address, no consent is asked, and an opt-out hides the rest of a "
            f"dialogue only at the next pull. {_REMEDY}"
        )
        return [] if self.roster else [Notice(self.url, reason)]

    def welcome(self, annotator: str, remote_id: int) -> str | None:
        """Return the link with which a new annotator gets in, or None for someone who is not new.

        A personal link cannot be fetched a second time.
        """
        if self.roster:
            self._dedicate(remote_id, annotator)
            return self.new_link(annotator, renew=False)
        return self.invitation(remote_id) if self.account_of(annotator) is None else None

    def new_link(self, annotator: str, *, renew: bool) -> str | None:
        """Make and return an annotator's personal link, which replaces any earlier one.

        Without `renew`, someone who has had a link gets none, and the result is None.
        """
        made = self.ask_guard("link", annotator=annotator, renew=renew)
        return f"{made['host'] or self._link}/go/{made['secret']}" if made["secret"] else None

    def stream(self, remote_id: int) -> str:
        """Return the URL of the page that shows a project's tasks one after another."""
        return f"{self._link}{_stream(remote_id)}"

    def invitation(self, remote_id: int) -> str:
        """Return a link for signing up on the server, which then leads to the project's tasks."""
        token = self._call("GET", "/api/invite").raise_for_status().json()["token"]
        target = httpx.URL(self.stream(remote_id)).raw_path.decode()
        return f"{self._link}/user/signup/?token={token}&next={quote(target)}"

    def find_project(self, round_: Round, project: Project) -> int | None:
        """Return the id that an annotator's project has on this server, or None if it is not there.

        A mark in the project's description finds it even if its creation was never recorded.
        """
        mark = _mark(round_, project)
        marked = [p.id for p in self._projects if mark in (p.description or "")]
        if marked:
            return int(project.remote_id or 0) if project.remote_id in marked else int(min(marked))
        recorded = (project.server, project.remote_id, _title(round_, project))
        return next((p.id for p in self._projects if (self.url, p.id, p.title) == recorded), None)

    def create_project(self, round_: Round, project: Project) -> int:
        """Create an annotator's project with the round's screen and instructions, and return its
        id.
        """
        made = self._sdk.projects.create(
            title=_title(round_, project),
            description=dedication(project.name) + _mark(round_, project).removeprefix("tomkit:"),
            label_config=round_.screen,
            expert_instruction=round_.instructions,
            show_instruction=True,
            model_version=MODEL_VERSION,
            show_collab_predictions=True,
            sampling="Sequential sampling",
            maximum_annotations=1,
            show_skip_button=False,
        )
        self.enrol(round_, project, made.id)
        return int(made.id)

    def enrol(self, round_: Round, project: Project, remote_id: int, closing: bool = False) -> None:
        """Tell tomkit's server which rulings a project sees, and whether to refuse its saves."""
        if self.has_home_page:
            told = enrolment(round_, project, remote_id) | ({"closed": True} if closing else {})
            self.ask_guard("enrol", study=self.study(), project=told)

    def set_table(self, remote_id: int) -> None:
        """Make a project's table of tasks show titles, and not whole dialogues.

        It works only once the project has tasks.
        """
        where = {"project": remote_id}
        if self._call("GET", "/api/dm/views/", params=where).raise_for_status().json():
            return
        columns = self._call("GET", "/api/dm/columns/", params=where).raise_for_status().json()
        names = (".".join(filter(None, [c.get("parent"), c["id"]])) for c in columns["columns"])
        hidden = [f"tasks:{name}" for name in names if name not in (*_IN_THE_TABLE, "data")]
        table = {"title": "Tasks", "type": "list", "target": "tasks"}
        data = {**table, "hiddenColumns": {"explore": hidden, "labeling": hidden}}
        self._call("POST", "/api/dm/views/", json={**where, "data": data}).raise_for_status()

    def delete_project(self, remote_id: int) -> None:
        self._sdk.projects.delete(remote_id)
        self._projects[:] = [project for project in self._projects if project.id != remote_id]

    def tasks(self, remote_id: int) -> list[tuple[str, int, bool]]:
        """List a project's tasks, each as its key, its id and whether anyone answered or skipped
        it.
        """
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
        """Add tasks to a project, and wait until they are there. Paid editions import
        them later.
        """
        reply = self._sdk.projects.import_tasks(remote_id, request=tasks)
        state = {"status": "in_progress" if reply.import_ else "completed"}
        deadline = time.monotonic() + TIMEOUT
        while state["status"] in _RUNNING and time.monotonic() < deadline:
            time.sleep(0.5)
            path = f"/api/projects/{remote_id}/imports/{reply.import_}/"
            state = self._call("GET", path).raise_for_status().json()
        if state["status"] != "completed":
            raise InputError(
                f"{self.url} did not import the tasks of project {remote_id}: "
                f"{state.get('error') or state['status']!s:.300}. Nothing is lost; push again."
            )

    def delete_tasks(self, remote_id: int, numbers: Sequence[int]) -> None:
        for start in range(0, len(numbers), BATCH):
            chosen = {"all": False, "included": list(numbers[start : start + BATCH])}
            self._sdk.actions.create(id="delete_tasks", project=remote_id, selected_items=chosen)

    def rewrite(self, remote_id: int, change: Callable[[Any], Any]) -> int:
        """Pass each task's data and each result through `change`, and count those that differ.

        An annotation then counts as changed by the lead, so pull first. The API does not reach
        annotators' drafts, nor the copy of the prediction that is kept in each annotation.
        """
        changed = 0
        for task in self._sdk.tasks.list(project=remote_id, fields="all", page_size=BATCH):
            held = task.model_dump(warnings=False)
            parts = [("tasks", held, "data")]
            for kind in ("predictions", "annotations"):
                parts += [(kind, one, "result") for one in held.get(kind) or ()]
            for kind, one, name in parts:
                if (new := change(one[name])) != one[name]:
                    path = f"/api/{kind}/{one['id']}/"
                    self._call("PATCH", path, json={name: new}).raise_for_status()
                    changed += 1
        for row in self.ask_guard("words", project=remote_id)["rows"] if self.has_home_page else ():
            if (new := change(row["texts"])) != row["texts"]:
                self.ask_guard("reword", changed=row | {"texts": new})
                changed += 1
        return changed

    def export(self, remote_id: int) -> list[dict[str, Any]]:
        """Download a project's answered and skipped tasks, in Label Studio's JSON form."""
        if self.has_home_page:  # A snapshot would hold the database's lock while it is made.
            return list(self.ask_guard("export", project=remote_id)["tasks"])
        exports = self._sdk.projects.exports
        snapshot = exports.create(
            remote_id,
            task_filter_options={"only_with_annotations": True},
            annotation_filter_options={"usual": True, "ground_truth": True, "skipped": True},
        )
        deadline = time.monotonic() + TIMEOUT
        while snapshot.status in _RUNNING and time.monotonic() < deadline:
            time.sleep(0.5)
            snapshot = exports.get(remote_id, snapshot.id)
        if snapshot.status != "completed":
            raise InputError(f"{self.url} could not export project {remote_id}. Pull again.")
        tasks = json.loads(b"".join(exports.download(remote_id, snapshot.id, export_type="JSON")))
        exports.delete(remote_id, snapshot.id)
        return list(tasks)

    def count_unsubmitted(self, remote_id: int) -> int:
        """Count a project's tasks with work that is saved but not submitted.

        It is 0 on a server that cannot tell.
        """
        if not (self.roster and self.roster.counts_unsubmitted):
            return 0
        return int(self.ask_guard("unsubmitted", project=remote_id)["tasks"])

    def reopen_tried(self, exported: Iterable[dict[str, Any]], annotator: str) -> None:
        """Put back into an annotator's stream the exported tasks that only others have answered.

        Label Studio counts anyone's answer, also that of a lead who tried the task.
        """
        account = self.account_of(annotator)
        for task in exported:
            writers = [answer.get("completed_by") for answer in task["annotations"]]
            numbers = [one["id"] if isinstance(one, dict) else one for one in writers]
            if numbers and account not in numbers:
                room = {"overlap": len(numbers) + 1, "is_labeled": False}
                reply = self._call("PATCH", f"/api/tasks/{task['id']}/", json=room)
                if reply.status_code != 404:  # It may have been deleted since the export.
                    reply.raise_for_status()

    def _dedicate(self, remote_id: int, annotator: str) -> None:
        """Restore the words in a project's description that make it this annotator's,
        if missing.
        """
        words = dedication(annotator)
        for project in self._projects:
            if project.id == remote_id and words not in (project.description or ""):
                described = f"{project.description or ''} {words}".strip()
                self._sdk.projects.update(remote_id, description=described)

    def _call(self, method: str, path: str, **more: Any) -> httpx.Response:
        """Send an authenticated HTTP request to an endpoint that the SDK has no method for."""
        headers = self._sdk.get_auth_headers()
        return self._http.request(method, self.url + path, headers=headers, **more)

    @cached_property
    def _projects(self) -> list[Any]:
        return list(self._sdk.projects.list(include="id,title,description", page_size=100))


def enrolment(round_: Round, project: Project, remote_id: int) -> dict[str, Any]:
    """Return what tomkit's server must know of a project, for the lead's page and closed rounds."""
    return {
        "id": remote_id,
        "annotator": project.name,
        "scheme": round_.scheme,
        "fields": [field.name for field in round_.declared.fields],
        "closed": round_.closed_at is not None,
    }


def _stream(remote_id: int) -> str:
    return f"/projects/{remote_id}/data?labeling=1"


def _title(round_: Round, project: Project) -> str:
    # A comparison is apt to be named after its systems.
    name = f"comparison {round_.id}" if round_.kind == "comparison" else round_.name
    return f"{project.name.partition('@')[0][:16]}: {name[:19]} ({round_.scheme})"[:50]


def _mark(round_: Round, project: Project) -> str:
    """Return the text in a project's description by which tomkit recognises it on a server."""
    return f"tomkit:{digest([round_.settings.salt, project.name])}"
