"""Kill each command at a random moment, or fill its disk. A rerun must give an undisturbed result.

TOMKIT_KILLS sets the number of kills for each command. The full test is 34, or 204 in all.
"""

import hashlib
import json
import multiprocessing
import os
import random
import shutil
import sqlite3
import subprocess
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

import annotate
import qc
from tests import samples
from tests.scripted_server import ScriptedServer
from tests.survival_child import run_in_child

KILLS = int(os.environ.get("TOMKIT_KILLS", "2"))
STEPS = ["import", "pretag", "push", "pull", "accept", "exports"]
PEOPLE = ["ana@survival.example", "ben@survival.example"]
LABEL = "l.dialogue, l.turn, a.name, l.round, l.value"
BY = "JOIN authors a ON a.id = l.author"
TASK = "tasks t JOIN projects p ON p.id = t.project JOIN authors a ON a.id = p.annotator"
STATE = [
    "SELECT id, split, twin_group, body FROM dialogues",
    f"SELECT {LABEL} FROM labels l {BY}",
    # A title holds a name for the dialogue that is drawn anew for each round.
    f"SELECT a.name, t.dialogue, t.turn, t.mode, json_remove(t.shown, '$.title') FROM {TASK}",
    f"SELECT a.name, t.dialogue, t.turn, status, value FROM {TASK} JOIN answers ON task = t.id",
    "SELECT dialogue, turn FROM unfinished",
]


def query(folder, sql):
    with closing(sqlite3.connect(folder / "w" / "workspace.sqlite")) as db:
        return sorted(db.execute(sql), key=repr)


def accepted(folder):
    return annotate.labels_frame(workspace=folder / "w", accepted=True).to_csv().splitlines()[1:]


def decided(folder):
    """The accepted labels, the open disputes, and what one more accept would do."""
    disputes = qc.disputes(workspace=folder / "w").disputes
    again = qc.accept(workspace=folder / "w", dry_run=True)
    return accepted(folder), [(d.dialogue_id, d.turn, d.reason) for d in disputes], again


def exported(folder):
    files = (path for path in (folder / "out").rglob("*") if path.is_file())
    return {p.relative_to(folder): hashlib.sha256(p.read_bytes()).hexdigest() for p in files}


class Study:
    """Runs the six commands once, and keeps a copy of the folder before and after each."""

    def __init__(self, root, studio, model):
        self.root, self.studio, self.model, self.seconds = root, studio, model, {}
        self.processes = multiprocessing.get_context("forkserver")
        self.processes.set_forkserver_preload(["tests.survival_child"])
        rows = [r for n in range(8) for r in samples.table_rows(n, samples.lines(n))]
        rows += [
            r for n in range(8, 12) for r in samples.table_rows(n, samples.lines(n), "support")
        ]
        labelled = [samples.tom_bpd_entry(samples.lines(f"topic {n}")) for n in range(60)]
        self.files = [
            samples.write_table(root / "own.csv", rows),
            samples.write_json(root / "l.json", labelled),
        ]
        (folder := root / "live").mkdir()
        for step in STEPS:
            if step == "pull":
                self.answer_everything(folder)
            shutil.copytree(folder, root / f"before-{step}")
            self.seconds[step], code = self.run(step, folder)
            assert code == 0
            shutil.copytree(folder, root / f"after-{step}")

    def run(self, step, folder, kill_after=None):
        """How long it ran, and its exit code."""
        line = {
            "import": ["annotate", "import", *self.files],
            "pretag": ["annotate", "pretag", "--model", "m", "--base-url", self.model.url],
            "push": [
                "annotate",
                "push",
                "correction",
                "--annotators",
                ",".join(PEOPLE),
                "--skip-exam",
            ],
            "pull": ["annotate", "pull"],
            "accept": ["qc", "accept"],
            "exports": ["exports", "dataset", folder / "out" / "dataset"],
        }[step] + ["-w", folder / "w", "--json"]
        settings = {"LABEL_STUDIO_URL": self.studio.url, "LABEL_STUDIO_API_KEY": self.studio.token}
        ready = self.processes.Event()
        child = self.processes.Process(
            target=run_in_child, args=[list(map(str, line)), settings, ready]
        )
        child.start()
        assert ready.wait(120)
        start = time.monotonic()
        child.join(kill_after)
        child.kill()
        child.join()
        return time.monotonic() - start, child.exitcode

    def on_server(self, folder):
        projects = query(
            folder, "SELECT a.name, remote_id FROM projects JOIN authors a ON a.id = annotator"
        )
        return [(email, task) for email, remote in projects for task in self.studio.tasks(remote)]

    def answer_everything(self, folder):
        for email, task in self.on_server(folder):
            self.studio.annotate(email, task["id"], task["predictions"][0]["result"])

    def check(self, step, folder):
        assert self.run(step, folder)[1] == 0
        expected = self.root / f"after-{step}"
        assert query(folder, "PRAGMA integrity_check") == [("ok",)]
        assert [query(folder, sql) for sql in STATE] == [query(expected, sql) for sql in STATE]
        assert decided(folder) == decided(expected)
        assert exported(folder) == exported(expected)
        if step == "push":
            keys = sorted((task["data"]["key"],) for _, task in self.on_server(folder))
            assert keys == query(folder, "SELECT key FROM tasks")


@pytest.fixture(scope="module")
def study(studio_server, tmp_path_factory):
    with ScriptedServer() as model:
        threading.Thread(target=model.serve_forever, args=[0.01], daemon=True).start()
        yield Study(tmp_path_factory.mktemp("survival"), studio_server, model)
        model.shutdown()


@pytest.mark.parametrize("step", STEPS)
def test_after_kill_9_a_rerun_gives_the_undisturbed_result(study, step, tmp_path):
    draw, longest, kills = random.Random(step), study.seconds[step], 0
    while kills < KILLS:
        folder = shutil.copytree(study.root / f"before-{step}", tmp_path / "trial")
        study.model.requests.clear()
        seconds, code = study.run(step, folder, kill_after=draw.uniform(0, longest))
        if code == -9:
            kills += 1
            study.check(step, folder)
            assert len(study.model.requests) <= 32 * 3 + 8  # Each call once, and those in flight.
        else:  # It was quicker than the kill, which does not count.
            longest = seconds
        shutil.rmtree(folder)


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True, check=False).returncode:
        pytest.skip("a disk to fill needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("step", STEPS)
def test_a_full_disk_is_reported_and_a_rerun_gives_the_undisturbed_result(study, step, small_disk):
    draw, free, codes = random.Random(step), 36, []
    while 0 not in codes and len(codes) <= KILLS:
        folder = shutil.copytree(study.root / f"before-{step}", small_disk / "trial")
        filler = small_disk / "filler"
        filler.write_bytes(bytes(max(shutil.disk_usage(small_disk).free - free * 1024, 0)))
        codes.append(study.run(step, folder)[1])
        filler.unlink()
        study.check(step, folder)
        shutil.rmtree(folder)
        free = int(free * draw.uniform(1.2, 3))
    assert codes[0] == 2
    assert set(codes) <= {0, 2}


def test_no_token_or_address_reaches_a_cache_or_an_export(study):
    folder = study.root / "after-exports"
    assert len(accepted(folder)) > 60 * 3
    for path in filter(Path.is_file, folder.rglob("*")):
        content = path.read_bytes()
        if path.suffix == ".parquet":
            import pyarrow.parquet as pq

            content = json.dumps(pq.read_table(path).to_pylist()).encode()
        assert study.studio.token.encode() not in content
        assert (b"survival.example" in content) == (path.name == "workspace.sqlite")
