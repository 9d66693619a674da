"""What confining annotators adds to the time for the next task, on a real server.

A second server gets a copy of the same data and the same settings, but not tomkit's middleware.
Both get the same requests in turn, over HTTP. A fifth of each annotator's tasks are answered,
and half of the annotators have opted out of a dialogue.

    python -m benchmarks.confinement [--tasks N] [--annotators N] [--rounds N]
"""

import argparse
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from annotate.studio.server.environment import ensure_installed, variables
from annotate.studio.server.guard.names import dedication
from annotate.studio.server.process import FOLDER, read_login, start_studio, stop_studio

TARGET = 1.10
SCREEN = """<View><Text name="said" value="$said"/>
<Choices name="opt_out" toName="said"><Choice value="opt_out"/></Choices>
<Choices name="mood" toName="said"><Choice value="even"/></Choices></View>"""
UNGUARDED = """\
import os
from tomkit_guard.settings import *
os.environ["DJANGO_SETTINGS_MODULE"] = __name__
assert [MIDDLEWARE.pop().rpartition(".")[2] for _ in range(2)] == ["Study", "Guard"]
"""
# The middleware also spares Label Studio a second pass for a path without its slash, and a
# search for locked tasks. With the slash and this body, it gets no credit for either.
NEXT = "/api/dm/actions/?id=next_task&project={}"
ALL = {"selectedItems": {"all": True, "excluded": []}}


def chosen(control, choice):
    value = {"choices": [choice]}
    return [{"from_name": control, "to_name": "said", "type": "choices", "value": value}]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def fill(lead, annotators, each):
    """Each annotator's project, and the cookie of their session."""
    seats = []
    for number in range(annotators):
        name = f"annotator{number}"
        link = lead.post("/tomkit/api/link", json={"annotator": name, "renew": True}).json()
        with httpx.Client(base_url=lead.base_url, trust_env=False, timeout=600) as browser:
            browser.get(f"/go/{link['secret']}")
            account = browser.get("/api/current-user/whoami").json()["id"]
            cookie = "; ".join(f"{name}={value}" for name, value in browser.cookies.items())
        settings = {"title": name, "description": dedication(name), "label_config": SCREEN}
        project = lead.post("/api/projects/", json=settings).json()["id"]
        tasks = [
            {"data": {"title": f"Task {n}", "said": "Some words. " * 200, "group": str(n // 10)}}
            for n in range(each)
        ]
        for n, task in enumerate(tasks[: each // 5]):
            declines = n == 0 and number % 2
            result = chosen("opt_out", "opt_out") if declines else chosen("mood", "even")
            task["annotations"] = [{"result": result, "completed_by": account}]
        lead.post(f"/api/projects/{project}/import", json=tasks).raise_for_status()
        seats.append((project, cookie))
    return seats


@contextmanager
def unguarded(folder, cookie):
    (folder / "unguarded.py").write_text(UNGUARDED)
    port = free_port()
    command = [ensure_installed(print), "start", "--no-browser", "--data-dir", folder]
    command += ["--internal-host", "127.0.0.1", "--port", str(port)]
    settings = variables(folder, SESSION_COOKIE_NAME=cookie) | {
        "DJANGO_SETTINGS_MODULE": "unguarded",
        "PYTHONPATH": str(folder),
    }
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, env=settings, **quiet) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}", process.pid
        finally:
            process.terminate()


def work(servers, seats, rounds):
    """By server: the seconds of each request for the next task, and its CPU seconds for all."""
    waits, cpu = defaultdict(list), defaultdict(float)
    order = list(servers.items())
    with httpx.Client(trust_env=False, timeout=600) as http:
        for round_ in range(-1, rounds):  # The first one warms both up.
            for project, cookie in seats:
                order.reverse()
                for name, (url, pid) in order:
                    headers = {"Cookie": cookie, "Origin": url, "Connection": "close"}
                    server = psutil.Process(pid)
                    used, began = sum(server.cpu_times()[:2]), time.perf_counter()
                    task = http.post(url + NEXT.format(project), json=ALL, headers=headers)
                    if round_ >= 0:
                        waits[name].append(time.perf_counter() - began)
                        cpu[name] += sum(server.cpu_times()[:2]) - used
                    path = f"{url}/api/tasks/{task.raise_for_status().json()['id']}/annotations/"
                    answer = {"result": chosen("mood", "even")}
                    http.post(path, json=answer, headers=headers).raise_for_status()
    return waits, cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--annotators", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=15, help="tasks that each annotator does")
    asked = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        workspace = folder / "workspace"
        start_studio(workspace=workspace, port=free_port(), say=print)
        stack.callback(stop_studio, workspace=workspace)
        login = read_login(workspace)
        token = {"Authorization": f"Token {login.token}"}
        with httpx.Client(base_url=login.url, headers=token, trust_env=False, timeout=600) as lead:
            seats = fill(lead, asked.annotators, asked.tasks // asked.annotators)
        stop_studio(workspace=workspace)
        shutil.copytree(workspace / FOLDER, folder / "copy")
        start_studio(workspace=workspace)
        servers = {
            "without": stack.enter_context(unguarded(folder / "copy", login.cookie)),
            "with": (login.url, read_login(workspace).pid),
        }
        waits, cpu = work(servers, seats, asked.rounds)
    medians = {name: statistics.median(times) for name, times in waits.items()}
    for name, times in waits.items():
        print(
            f"{name} the middleware: median {medians[name] * 1000:.1f} ms, "
            f"{cpu[name] / len(times) * 1000:.1f} ms of the server's CPU, {len(times)} requests"
        )
    ratio = medians["with"] / medians["without"]
    print(f"ratio {ratio:.3f} in time (target {TARGET}), {cpu['with'] / cpu['without']:.3f} in CPU")
    return ratio >= TARGET


if __name__ == "__main__":
    sys.exit(main())
