"""The server's own Python environment. Its dependencies conflict with tomkit's."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from schemas.errors import InputError

VERSION = "1.23.2"
_UNFINISHED = "tomkit-install.log"
"""Present until the install has succeeded, so that an interrupted one is done again."""


def ensure_installed(say: Callable[[str], None]) -> Path:
    """The `label-studio` program, installed first if need be. All workspaces share it."""
    default = user_cache_path("tomkit") / f"label-studio-{VERSION}"
    folder = Path(os.environ.get("TOMKIT_STUDIO_ENV") or default).expanduser().absolute()
    scripts = folder / ("Scripts" if os.name == "nt" else "bin")
    program = scripts / ("label-studio.exe" if os.name == "nt" else "label-studio")
    log = folder / _UNFINISHED
    if program.exists() and not log.exists():
        return program
    say(f"Installing Label Studio {VERSION} in {folder}. This takes a few minutes, once")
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
        steps = (
            [sys.executable, "-m", "venv", str(folder)],
            [str(scripts / "python"), "-m", "pip", "install", f"label-studio=={VERSION}"],
        )
        with log.open("w") as output:
            for step in steps:
                if subprocess.run(step, stdout=output, stderr=output, check=False).returncode:
                    raise InputError(
                        f"Installing Label Studio failed; {log} says why. Run the command again, "
                        "or name a server with LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY."
                    )
        log.unlink()
    return program
