"""The server's own Python environment. Its dependencies conflict with tomkit's."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

from filelock import FileLock
from platformdirs import user_cache_path

from annotate.output.files import replacing
from annotate.studio.server.guard.names import TESTED_VERSION as VERSION
from schemas.errors import InputError

DATABASE = "label_studio.sqlite3"
_WEB_SERVER = "waitress>=3.0.2,<4"
_TOO_NEW = (3, 14)
"""The first Python on which Label Studio cannot run."""
_SUITABLE = ">=3.11,<3.14"
_UV = (sys.executable, "-m", "uv", "--system-certs", "--color", "never")
_UNFINISHED = "tomkit-install.log"
"""The name of the install's log file, whose presence means that the install has not finished."""
_STAGE = re.compile(r"(Resolved|Prepared|Installed) \d+ packages?|Downloading \S+ \(\d\d+\..*\)")
"""The pattern of uv's output lines that show progress: its steps, and downloads from 10 MiB."""
_OFFLINE = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}
"""The settings that switch off Label Studio's telemetry and its checks for updates."""


def environment_folder() -> Path:
    """Return the folder of the Python environment in which Label Studio is installed."""
    default = user_cache_path("tomkit") / f"label-studio-{VERSION}"
    return Path(os.environ.get("TOMKIT_STUDIO_ENV") or default).expanduser().absolute()


def ensure_installed(say: Callable[[str], None]) -> Path:
    """Return the path of the `label-studio` program, installing it first if it is missing."""
    folder = environment_folder()
    scripts = folder / ("Scripts" if os.name == "nt" else "bin")
    program = scripts / ("label-studio.exe" if os.name == "nt" else "label-studio")
    log = folder / _UNFINISHED
    if program.exists() and not log.exists():
        return program
    say(f"Installing Label Studio {VERSION} in {folder}. This takes about a minute, once")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        if program.exists() and not log.exists():
            return program  # Another process came first.
        if folder.exists() and any(folder.iterdir()) and not log.exists():
            raise InputError(
                f"{folder} holds other files and no Label Studio. Set TOMKIT_STUDIO_ENV to a new "
                "folder, or to an environment that has label-studio installed."
            )
        folder.mkdir(exist_ok=True)
        began = time.monotonic()
        with log.open("w") as output:
            _create_environment(folder, output, say)
            if not _install(program, [f"label-studio=={VERSION}", _WEB_SERVER], output, say):
                raise InputError(
                    f"Installing Label Studio failed; {log} says why. Run the command again, "
                    "or name a server with LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY."
                )
        log.unlink()
        say(f"Installed Label Studio in {time.monotonic() - began:.0f} s")
    return program


def server_python(program: Path, say: Callable[[str], None]) -> Path:
    """Return the Python that runs the server, adding the web server to an older environment."""
    python, folder = program.with_stem("python"), program.parent.parent

    def succeeds(code: str) -> bool:
        return not subprocess.run([python, "-c", code], capture_output=True, check=False).returncode

    if not succeeds(f"import sys; assert sys.version_info < {_TOO_NEW}"):
        raise InputError(
            f"Label Studio cannot run on the Python in {folder}. It needs 3.11, 3.12 or 3.13. "
            "Delete that folder, or set TOMKIT_STUDIO_ENV to a new one, and run this again."
        )
    if not succeeds("import waitress"):
        say(f"Adding the web server waitress to {folder}")
        with tempfile.TemporaryFile("w") as log:
            if not _install(program, [_WEB_SERVER], log, say):
                raise InputError(
                    f"The web server could not be added to {folder}. Run the command again when "
                    f"you are online, or install '{_WEB_SERVER}' there yourself."
                )
    return python


def variables(folder: Path, **settings: str) -> dict[str, str]:
    """Return the environment variables for a server that keeps its data in `folder`, offline."""
    own = {"BASE_DATA_DIR": str(folder), "DJANGO_DB": "sqlite", "DEBUG": "false", **_OFFLINE}
    inherited = {
        name: value
        for name, value in os.environ.items()
        # uv compiles nothing, so the server must be free to keep its own bytecode.
        if name not in ("DJANGO_SETTINGS_MODULE", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
    }
    own["DATABASE_NAME"] = str(folder / DATABASE)
    return inherited | {f"LABEL_STUDIO_{name}": value for name, value in (own | settings).items()}


def seed_database(program: Path, folder: Path, say: Callable[[str], None]) -> None:
    """Give a new server an empty database, which saves it a minute of migrations.

    It is made once for each environment, and holds no account and no secret. Where it cannot
    be kept, the server makes its own.
    """
    empty = program.parent.parent / f"empty-{VERSION}.sqlite3"
    if (folder / DATABASE).exists() or not (empty.exists() or os.access(empty.parent, os.W_OK)):
        return
    if not empty.exists():
        say("Preparing Label Studio's database. This takes about a minute, once")
        with FileLock(f"{empty}.lock"), tempfile.TemporaryDirectory(dir=empty.parent) as name:
            scratch = Path(name)
            # Every command migrates first, and this one does nothing else.
            command = [str(program), "version", "--data-dir", name]
            if not empty.exists():
                done = subprocess.run(
                    command, cwd=scratch, env=variables(scratch), capture_output=True, check=False
                )
                if done.returncode or not (scratch / DATABASE).exists():
                    return  # The server will meet the same fault, and write it in its log.
                (scratch / DATABASE).replace(empty)
    with replacing(folder / DATABASE) as partial:
        shutil.copyfile(empty, partial)


def _create_environment(folder: Path, log: TextIO, say: Callable[[str], None]) -> None:
    """Make an empty environment with a Python that suits Label Studio, or raise InputError.

    That is tomkit's own Python if possible. Otherwise uv finds an older one, or downloads it.
    """
    command: list[str | Path] = [sys.executable, "-m", "venv", "--without-pip", folder]
    if sys.version_info >= _TOO_NEW:
        say("Label Studio needs Python 3.13 or older. Finding one for it")
        command = [*_UV, "venv", "--no-project", "--allow-existing", "--python", _SUITABLE, folder]
    if not _run(command, log, say):
        raise InputError(
            f"No environment with Python 3.11, 3.12 or 3.13 could be made for Label Studio; "
            f"{log.name} says why. Install one of them and run the command again, or set "
            f"TOMKIT_STUDIO_ENV to an environment that has label-studio {VERSION}."
        )


def _install(program: Path, wanted: list[str], log: TextIO, say: Callable[[str], None]) -> bool:
    """Install packages beside `program` with uv or else pip, and tell whether it worked."""
    python, folder = program.with_stem("python"), program.parent.parent
    if _run([*_UV, "--directory", folder, "pip", "install", "--python", python, *wanted], log, say):
        return True
    # uv does not read pip's settings, which may name the only package index within reach.
    say("uv could not install it. Trying pip, which takes several minutes")
    has_pip = _run([python, "-m", "ensurepip"], log, say)
    return has_pip and _run([python, "-m", "pip", "install", *wanted], log, say)


def _run(command: list[str | Path], log: TextIO, say: Callable[[str], None]) -> bool:
    """Run a step of the install, log its output, report its stages, and tell whether it worked."""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as process:
        for line in process.stdout or ():
            log.write(line)
            if stage := _STAGE.match(line):
                say(stage[0])
    return not process.returncode
