"""What the papers' scripts share: their common options, and running tomkit's commands."""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path


def new_parser(description):
    """Return a parser with the options that both scripts have."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="where everything is kept")
    parser.add_argument("--base-url", help="the server of every model that is not hf:ID")
    parser.add_argument("--limit", help="only so many dialogues, for a trial")
    return parser


def infer_options(given):
    """Return the options that every `infer` command gets."""
    server = ["--base-url", given.base_url] if given.base_url else []
    limit = ["--limit", given.limit] if given.limit else []
    return ["--run-dir", given.folder / "runs", *server, *limit]


def each(option, values):
    """Return `option` before each of the values, for an option that may be repeated."""
    return [word for value in values for word in (option, value)]


def heading(text):
    print(f"\n== {text}\n", flush=True)


def run(command, *arguments, may_fail=False):
    """Print and run a tomkit command, and exit if it fails.

    With `may_fail`, status 1 is returned instead: it means failed turns, which the tables count.
    """
    words = [str(word) for word in arguments]
    print("$", shlex.join([command, *words]), flush=True)
    code = execute(command, words)
    if code and not (may_fail and code == 1):
        sys.exit(code)
    return code


def execute(command, words):
    """Run a command in a process of its own, which frees the GPU after it, and give its status."""
    return subprocess.run([Path(sys.executable).with_name(command), *words], check=False).returncode


def prepare(corpus, folder):
    """Import a corpus, and write its dataset and the tables that describe it."""
    workspace = ["-w", folder / "workspace"]
    run("annotate", "import", corpus, *workspace)
    run("qc", "report", "--tables", folder / "tables", *workspace)
    run("exports", "dataset", folder / "dataset", *workspace)
