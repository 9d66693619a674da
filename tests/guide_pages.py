"""Runs the code on a page of the manual, and compares what it prints with what the page quotes."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
DATA_FILES = {"csv": "dialogues.csv", "jsonl": "rows.jsonl"}


def blocks(page):
    """Return the language and the code of each fenced block."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL)


def is_quoted(quote, printed):
    """Tell whether a quote is the whole output. "..." stands for any text.

    Spacing is ignored, and so is the hash in a run's name, which changes with the tagger.
    """

    def plain(text):
        return re.sub(r"builtin-[0-9a-f]{8}", "builtin", " ".join(text.split()))

    parts = (re.escape(plain(part)) for part in quote.split("..."))
    return re.fullmatch(".*".join(parts), plain(printed)) is not None


def run_block(language, code, folder):
    """Do what a reader would do with a block, in `folder`, and return what was printed."""
    if language in DATA_FILES:
        (folder / DATA_FILES[language]).write_text(code, encoding="utf-8")
        return ""
    if language == "console":
        return "".join(_check(step, folder) for step in re.split(r"^\$ ", code, flags=re.M)[1:])
    return _run(["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code], folder)


def _check(step, folder):
    command, _, quote = step.partition("\n")
    printed = _run(["bash", "-ec", command], folder)
    assert is_quoted(quote, printed), f"`{command}` now prints:\n{printed}"
    return printed


def _run(line, folder):
    settings = os.environ | {
        "HF_HUB_OFFLINE": "1",
        "HF_DATASETS_CACHE": str(folder / "cache"),
        "COLUMNS": "80",
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
    }
    return subprocess.check_output(line, cwd=folder, env=settings, encoding="utf-8")
