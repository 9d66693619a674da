"""One real Label Studio and one Chromium for the whole suite.

The server is installed on first use, as it is for a user; TOMKIT_STUDIO_ENV says where.
To keep one server from run to run, name a folder for it in TOMKIT_TEST_STUDIO, and end it with
`annotate studio stop -w FOLDER`.
"""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import pytest

from annotate.studio.server.environment import ensure_installed, seed_database, variables
from annotate.studio.server.guard.names import LEAD
from annotate.studio.server.process import read_login, start_studio, stop_studio

PASSWORD = "only-for-this-test-1"
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@dataclass
class LiveStudio:
    url: str
    token: str = field(repr=False)
    workspace: object
    """None for a server that tomkit did not start."""
    _accounts: dict = field(default_factory=dict, repr=False)

    def __post_init__(self):
        self.lead = self._client(self.token)

    def _client(self, token=None):
        headers = {"Authorization": f"Token {token}"} if token else {"Origin": self.url}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def link(self, name):
        """A new personal link, which ends that annotator's earlier sessions."""
        self._accounts.pop(name, None)
        made = self.lead.post("/tomkit/api/link", json={"annotator": name, "renew": True})
        return f"{self.url}/go/{made.raise_for_status().json()['secret']}"

    def enter(self, link):
        """An API client that has opened a link, and sends what a browser on our pages would."""
        session = self._client()
        assert session.get(link).status_code == 302
        return session

    def sign_up(self, email):
        """The same for someone with a password, who signs up by invitation if they have not yet."""
        known = email in [user["email"] for user in self.lead.get("/api/users/").json()]
        invitation = self.lead.get("/api/invite").json()["token"]
        page = "/user/login/" if known else f"/user/signup/?token={invitation}"
        session = self._client()
        session.get(page)
        form = {"email": email, "password": PASSWORD}
        session.post(page, data=form | {"csrfmiddlewaretoken": session.cookies["csrftoken"]})
        return session

    def account(self, name):
        """An API client for an annotator. On tomkit's server it is confined to their own work."""
        if name not in self._accounts:
            client = self.enter(self.link(name)) if self.workspace else self.sign_up(name)
            self._accounts[name] = client
        return self._accounts[name]

    def tasks(self, project_id):
        """A project's tasks as the server holds them, in order."""
        query = {"project": project_id, "fields": "all", "page_size": 10_000}
        return self.lead.get("/api/tasks/", params=query).raise_for_status().json()["tasks"]

    def annotate(self, email, task_id, result, **more):
        """Submit a result as that annotator, and return the annotation."""
        body = {"result": result, "lead_time": 20} | more
        reply = self.account(email).post(f"/api/tasks/{task_id}/annotations/", json=body)
        return reply.raise_for_status().json()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture(scope="session")
def studio_server(tmp_path_factory):
    kept = os.environ.get("TOMKIT_TEST_STUDIO")
    workspace = Path(kept) if kept else tmp_path_factory.mktemp("studio")
    try:
        start_studio(workspace=workspace, port=None if read_login(workspace) else free_port())
        login = read_login(workspace)
        yield LiveStudio(login.url, login.token, workspace)
    finally:
        if not kept:
            stop_studio(workspace=workspace)


@pytest.fixture
def studio(studio_server, no_outside_services, monkeypatch):
    """The server, named in the environment, so that any workspace pushes to it."""
    monkeypatch.setenv("LABEL_STUDIO_URL", studio_server.url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", studio_server.token)
    return studio_server


@pytest.fixture(scope="session", autouse=True)
def rounds_in_own_controls():
    """Tests post a result for each task, so their rounds lack the panel unless they ask for it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOMKIT_PANEL", "off")
        yield


@pytest.fixture
def panel(monkeypatch):
    """New rounds on tomkit's server are drawn by the panel, as they are for users."""
    monkeypatch.delenv("TOMKIT_PANEL")


@contextmanager
def stock_server(folder, token="0123456789abcdef0123456789abcdef01234567"):
    """Label Studio as it comes, with nothing of tomkit's in it. No browser may open it."""
    program, port = ensure_installed(print), free_port()
    folder.mkdir(parents=True, exist_ok=True)
    seed_database(program, folder, print)
    command = [program, "start", "--no-browser", "--enable-legacy-api-token"]
    command += ["--internal-host", "127.0.0.1", "--port", str(port), "--data-dir", folder]
    settings = variables(folder, USERNAME=LEAD, PASSWORD=PASSWORD, USER_TOKEN=token)
    with (
        (folder / "server.log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=settings, stdout=log, stderr=log) as process,
    ):
        try:
            wait_for(process, port)
            yield LiveStudio(f"http://127.0.0.1:{port}", token, None)
        finally:
            process.terminate()


def wait_for(process, port):
    """Until a process that the test started listens on that port."""
    while True:
        assert process.poll() is None, f"{process.args[0]} stopped while starting"
        with socket.socket() as probe:
            if not probe.connect_ex(("127.0.0.1", port)):
                return
        time.sleep(0.2)


@pytest.fixture(scope="session")
def plain_studio_server(tmp_path_factory):
    with stock_server(tmp_path_factory.mktemp("plain-studio")) as server:
        yield server


@pytest.fixture
def plain_studio(plain_studio_server, no_outside_services, monkeypatch):
    """Like `studio`, for a server that tomkit did not start, where anyone may do anything."""
    monkeypatch.setenv("LABEL_STUDIO_URL", plain_studio_server.url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", plain_studio_server.token)
    return plain_studio_server


@pytest.fixture(scope="module")
def chromium():
    """A Playwright browser that can reach nothing but 127.0.0.1.

    It keeps an event loop running, which would break `asyncio.run` in other modules' tests.
    """
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if program is None:
        pytest.fail("these tests need Chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        yield browser
        browser.close()
