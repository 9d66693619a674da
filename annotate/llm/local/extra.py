"""Saying how to install the `infer` extra, before an import fails for the lack of it."""

import platform
from importlib.util import find_spec
from pathlib import Path

from schemas.errors import InputError


def require_infer_extra(*modules: str) -> None:
    """Raise InputError, with the install command, unless all of `modules` are installed."""
    if missing := [name for name in modules if find_spec(name) is None]:
        needs = f"This needs {', '.join(missing)}, of the infer extra"
        if (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
            raise InputError(
                f"{needs}, which cannot be installed on an Intel Mac because torch has no build "
                "for it. Serve a model with Ollama or llama.cpp and give --base-url, or use "
                "another machine. On Apple silicon, install a Python that is built for arm64."
            )
        root = Path(__file__).parents[3]
        # tomkit is not on PyPI, so a command with its name would fetch nothing, or another's work.
        how = f'pip install -e "{root}[infer]"'
        if not (root / "pyproject.toml").exists():
            how = 'pip install ".[infer]", in your clone of tomkit'
        raise InputError(f"{needs}. Run: {how}")
