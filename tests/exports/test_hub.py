"""`--push-to-hub` through the real client, against a loopback stand-in for the Hub."""

import base64
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from annotate.importer.command import import_files
from tests import samples
from tests.samples import run_command


class Hub(BaseHTTPRequestHandler):
    def do_POST(self):
        hub, raw = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/api/validate-yaml":
            return self.answer({"errors": [], "warnings": []})
        if self.headers["Authorization"] != "Bearer hf_secret":
            return self.answer({"error": "Invalid credentials"}, 401)
        if self.path == "/api/repos/create":
            asked = json.loads(raw)
            if hub.private is None:
                hub.private = asked.get("private", asked.get("visibility") == "private")
            return self.answer({"url": f"{hub.url}/datasets/lab/study"})
        if "/preupload/" in self.path:
            modes = {"uploadMode": "regular", "shouldIgnore": False}
            return self.answer(
                {"files": [{"path": f["path"]} | modes for f in json.loads(raw)["files"]]}
            )
        for line in map(json.loads, raw.splitlines()):
            if line["key"] == "file":
                hub.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            elif line["key"] == "deletedFile":
                del hub.files[line["value"]["path"]]
        return self.answer(
            {"commitUrl": f"{hub.url}/datasets/lab/study/commit/1", "commitOid": "1"}
        )

    def do_GET(self):
        if self.headers["Authorization"] != "Bearer hf_secret":
            return self.answer({"error": "Invalid credentials"}, 401)
        if "/tree/" in self.path:
            return self.answer(
                [{"type": "file", "path": p, "size": 1, "oid": "0"} for p in self.server.files]
            )
        return self.answer({"id": "lab/study", "private": self.server.private})

    def answer(self, body, status=200):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(study, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.url, server.private, server.files = (
            f"http://127.0.0.1:{server.server_port}",
            None,
            {},
        )

        def push(*more, token="hf_secret"):
            settings = {
                "HF_ENDPOINT": server.url,
                "HF_TOKEN": token,
                "HF_HOME": str(tmp_path / "hf"),
            }
            settings |= {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_XET": "1"}
            line = ["dataset", tmp_path / "d", "-w", study, "--push-to-hub", "lab/study", *more]
            return run_command("exports", *line, env=os.environ | settings)

        server.push = push
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_the_upload_is_private_and_mirrors_the_folder(hub, tmp_path):
    assert hub.push().returncode == 0
    done = hub.push("--scheme", "support", "--public")
    assert (done.returncode, hub.private) == (0, True), done.stderr
    assert "was private, and still is" in done.stdout
    files = (path for path in (tmp_path / "d").rglob("*") if path.is_file())
    assert hub.files == {p.relative_to(tmp_path / "d").as_posix(): p.read_bytes() for p in files}


def test_a_public_or_foreign_repository_is_not_written_unasked(hub):
    hub.private = False
    assert ("Add --public" in hub.push().stderr, hub.files) == (True, {})
    hub.files["theirs/train.parquet"] = b""
    assert "not tomkit's" in hub.push("--public").stderr


def test_a_wrong_token_is_reported_and_not_printed(hub, tmp_path):
    done = hub.push(token="hf_wrong")
    assert (done.returncode, "HF_TOKEN" in done.stderr, "hf_wrong" in done.stderr) == (
        2,
        True,
        False,
    )
    assert (tmp_path / "d" / "manifest.json").exists()


def test_an_address_in_a_dialogue_is_not_uploaded(hub, study, tmp_path):
    entry = samples.tom_bpd_entry(samples.lines("a note to kim@home.example"))
    import_files([samples.write_json(tmp_path / "note.json", [entry])], workspace=study)
    done = hub.push()
    assert (done.returncode, "e-mail address" in done.stderr, hub.files) == (2, True, {})
