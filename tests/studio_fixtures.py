"""One real Label Studio and one Chromium for the whole suite.

The server is installed on first use, as it is for a user; TOMKIT_STUDIO_ENV says where.
"""

import shutil
import socket
from dataclasses import dataclass, field

import httpx
import pytest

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
    _accounts: dict = field(default_factory=dict, repr=False)

    def __post_init__(self):
        self.lead = self._client(self.token)

    def _client(self, token=None):
        headers = {"Authorization": f"Token {token}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def account(self, email):
        """An API client for an annotator, who signs up by invitation if they have not yet."""
        if email not in self._accounts:
            known = email in [user["email"] for user in self.lead.get("/api/users/").json()]
            invitation = self.lead.get("/api/invite").json()["token"]
            page = "/user/login/" if known else f"/user/signup/?token={invitation}"
            with self._client() as session:
                session.get(page)
                csrf = session.cookies["csrftoken"]
                session.post(
                    page, data={"email": email, "password": PASSWORD, "csrfmiddlewaretoken": csrf}
                )
                token = session.get("/api/current-user/token").raise_for_status().json()["token"]
            self._accounts[email] = self._client(token)
        return self._accounts[email]

    def tasks(self, project_id):
        """A project's tasks as the server holds them, in order."""
        query = {"project": project_id, "fields": "all", "page_size": 10_000}
        return self.lead.get("/api/tasks/", params=query).raise_for_status().json()["tasks"]

    def annotate(self, email, task_id, result, **more):
        """Submit a result as that annotator, and return the annotation."""
        body = {"result": result, "lead_time": 20} | more
        reply = self.account(email).post(f"/api/tasks/{task_id}/annotations/", json=body)
        return reply.raise_for_status().json()


@pytest.fixture(scope="session")
def studio_server(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("studio")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    try:
        start_studio(workspace=workspace, port=port)
        login = read_login(workspace)
        yield LiveStudio(login.url, login.token, workspace)
    finally:
        stop_studio(workspace=workspace)


@pytest.fixture
def studio(studio_server, no_outside_services, monkeypatch):
    """The server, named in the environment, so that any workspace pushes to it."""
    monkeypatch.setenv("LABEL_STUDIO_URL", studio_server.url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", studio_server.token)
    return studio_server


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
