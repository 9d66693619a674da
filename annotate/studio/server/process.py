"""Starting and stopping a workspace's own server."""

import json
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import psutil

from annotate.output.files import replacing
from annotate.studio.server.environment import (
    ensure_installed,
    seed_database,
    server_python,
    variables,
)
from annotate.studio.server.guard.names import LEAD
from annotate.workspace.database import open_workspace
from schemas.errors import InputError
from schemas.results import short_repr

FOLDER = "studio"
_LOOPBACK = "127.0.0.1"
_PORT = 8080
_PATIENCE = 900
"""The most seconds to wait for a starting server to answer."""
_GUARD = Path(__file__).parent / "guard"
_PACKAGE = "tomkit_guard"


@dataclass(frozen=True)
class Login:
    """The lead's credentials and the address of the workspace's server, kept in
    studio/server.json.
    """

    email: str
    password: str
    token: str
    host: str = _LOOPBACK
    port: int = _PORT
    public_url: str | None = None
    pid: int | None = None
    cookie: str = "sessionid"
    """The name of the session cookie. Browsers share cookies between all ports of one host."""

    @property
    def url(self) -> str:
        """The URL at which programs on this machine reach the server."""
        return f"http://{_LOOPBACK if self.host == '0.0.0.0' else self.host}:{self.port}"

    @property
    def link(self) -> str:
        """The URL at which annotators reach the server."""
        host = socket.gethostname() if self.host == "0.0.0.0" else self.host
        return self.public_url or f"http://{host}:{self.port}"


@dataclass(frozen=True)
class Studio:
    """The state of the workspace's own Label Studio after it was started or stopped."""

    url: str | None
    running: bool
    changed: bool
    """Whether the command started or stopped the server, which may have been so already."""
    login_file: Path

    __repr__ = short_repr


def read_login(workspace: str | Path) -> Login | None:
    path = _login_file(workspace)
    try:
        return Login(**json.loads(path.read_bytes())) if path.exists() else None
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} cannot be read: {error}. Undo any change to it.") from None


def start_studio(
    *,
    workspace: str | Path = "workspace",
    host: str | None = None,
    port: int | None = None,
    public_url: str | None = None,
    say: Callable[[str], None] = lambda stage: None,
) -> Studio:
    """Start the workspace's own Label Studio in the background, and wait until it answers.

    An address that is not given stays as it was last time, so that links keep working. A server
    that another release of tomkit started is started anew, so that this one's rules hold.

    Args:
        workspace: The workspace's folder, which is created if it is missing.
        host: The address to listen on. At first it is 127.0.0.1, for this machine only.
        port: The port to listen on. At first it is the first free one from 8080.
        public_url: The URL at which annotators reach the server through a proxy or tunnel.
        say: A function called with a sentence on each stage of the start.
    """
    if public_url and not public_url.startswith(("http://", "https://")):
        raise InputError(f"--public-url {public_url!r} must begin with https:// or http://.")
    with open_workspace(workspace, create=True) as opened, opened.exclusive("studio-start"):
        folder = _login_file(workspace).parent.resolve()
        folder.mkdir(mode=0o700, exist_ok=True)
        old = read_login(workspace)
        login = old or Login(LEAD, password="", token="", cookie=f"tomkit_{secrets.token_hex(4)}")
        if not login.token:  # It is new, or comes from a backup.
            login = replace(login, password=secrets.token_urlsafe(), token=secrets.token_hex(20))
        login = replace(login, host=host or login.host, port=port or login.port)
        if public_url is not None:
            login = replace(login, public_url=public_url.rstrip("/") or None)
        process = _process(old, folder)
        if process and login != old:
            raise InputError("Label Studio runs at another address. Run `annotate studio stop`.")
        if process and _files(folder / _PACKAGE) != _files(_GUARD):
            say("Label Studio runs with another release's rules for annotators. Restarting it")
            _end(process)
            process = None
        started = process is None
        if process is None:
            program = ensure_installed(say)
            login = replace(login, port=_free_port(login, movable=not old and not port))
            seed_database(program, folder, say)
            save_login(login, workspace)  # The first start fixes the token, so it must not be lost.
            process = _launch(server_python(program, say), login, folder)
            save_login(replace(login, pid=process.pid), workspace)
        say("Waiting for Label Studio. This takes about ten seconds")
        _wait(process, login, folder, say)
    return Studio(login.link, running=True, changed=started, login_file=_login_file(workspace))


def stop_studio(*, workspace: str | Path = "workspace") -> Studio:
    """Stop the workspace's own Label Studio. Its projects and answers stay for the next start.

    Args:
        workspace: The workspace's folder.
    """
    with open_workspace(workspace):
        login, path = read_login(workspace), _login_file(workspace)
    process = _process(login, path.parent.resolve())
    if process:
        _end(process)
    return Studio(login.link if login else None, False, process is not None, path)


def is_running(workspace: str | Path) -> bool:
    return _process(read_login(workspace), _login_file(workspace).parent.resolve()) is not None


def _login_file(workspace: str | Path) -> Path:
    return Path(workspace) / FOLDER / "server.json"


def save_login(login: Login, workspace: str | Path) -> None:
    with replacing(_login_file(workspace)) as partial:
        partial.touch(mode=0o600)
        partial.write_text(json.dumps(asdict(login), indent=2))


def _process(login: Login | None, folder: Path) -> psutil.Process | None:
    """Return the running process of the workspace's server, or None if it is not running."""
    if login and login.pid:
        with suppress(psutil.Error):
            process = psutil.Process(login.pid)
            if str(folder) in process.cmdline():
                return process
    return None


def _end(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        process.terminate()
        deadline = time.monotonic() + 20
        while _alive(process):
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(0.1)


def _files(package: Path) -> dict[Path, bytes]:
    found = (path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(package): path.read_bytes() for path in found}


def _alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        # It counts as a zombie while its other threads are still ending, and hold its port.
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    return False


def _free_port(login: Login, *, movable: bool) -> int:
    """Return the login's port if it is free, or, if `movable`, the next free one.

    Label Studio itself would move to another port without saying so.
    """
    for port in range(login.port, login.port + (100 if movable else 1)):
        try:
            for host in {login.host, _LOOPBACK}:
                socket.create_server((host, port)).close()
            _check_silent(port)
        except (OSError, OverflowError) as error:
            cause = error
        else:
            return port
    raise InputError(
        f"Cannot listen on {login.host}:{login.port}: {cause}. Choose another --port or --host."
    )


def _check_silent(port: int) -> None:
    """Raise OSError if a program answers on a port of this machine.

    On macOS and Windows, a port can be bound although another program has it on all addresses.
    """
    with socket.socket() as probe:
        probe.settimeout(0.5)
        if probe.connect_ex((_LOOPBACK, port)) == 0:
            raise OSError("another program answers there")


def _launch(python: Path, login: Login, folder: Path) -> psutil.Process:
    (folder / "tomkit_settings.py").unlink(missing_ok=True)  # Release 0.1 wrote it.
    shutil.rmtree(folder / _PACKAGE, ignore_errors=True)
    for name, content in _files(_GUARD).items():
        (folder / _PACKAGE / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / _PACKAGE / name).write_bytes(content)
    environment = variables(
        folder,
        # Secrets go by the environment, since anyone can list a process's arguments.
        USERNAME=login.email,
        PASSWORD=login.password,
        USER_TOKEN=login.token,
        HOST=login.public_url or "",
        CSRF_TRUSTED_ORIGINS="/".join(login.link.split("/")[:3]),
        SESSION_COOKIE_NAME=login.cookie,
        DISABLE_SIGNUP_WITHOUT_LINK="true",
    ) | {"DJANGO_SETTINGS_MODULE": f"{_PACKAGE}.settings", "PYTHONPATH": str(folder)}
    command = [
        str(python),
        "-m",
        f"{_PACKAGE}.serve",
        "start",
        "--no-browser",
        "--enable-legacy-api-token",
        "--internal-host",
        login.host,
        "--port",
        str(login.port),
        "--data-dir",
        str(folder),
    ]
    detached = 0
    if sys.platform == "win32":  # There it needs a hidden console, or it ends with the lead's.
        detached = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    with (folder / "server.log").open("a") as log:  # Appending lets an erasure empty it.
        log.truncate(0)
        return psutil.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=detached,
        )


def _wait(process: psutil.Process, login: Login, folder: Path, say: Callable[[str], None]) -> None:
    start, told = time.monotonic(), 0
    import httpx  # Late, because `annotate status` imports this module and must be quick.

    with httpx.Client(trust_env=False) as http:
        while _alive(process) and (waited := time.monotonic() - start) < _PATIENCE:
            if waited > told + 20:
                told += 20
                say(f"Still starting after {told} s")
            with suppress(httpx.TransportError):
                if http.get(f"{login.url}/health").is_success:
                    return
            time.sleep(0.5)
    state = "does not answer" if _alive(process) else "stopped while starting"
    log = folder / "server.log"
    last = "".join(log.read_text(errors="replace").strip().splitlines()[-1:])
    raise InputError(f"Label Studio {state}. {log} ends: {last:.400}")
