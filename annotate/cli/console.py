"""The options, printing and exit codes that all commands share."""

import io
import json
import shlex
import sqlite3
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer
from rich.console import Console

from annotate.cli.help_sections import App, SummarisedGroup
from annotate.output.phrases import counted as counted
from schemas.errors import InputError, Notice, StoppedError

DEFAULT_WORKSPACE = Path("workspace")
WorkspaceOption = Annotated[
    Path, typer.Option("--workspace", "-w", metavar="DIR", help="The folder that holds the study.")
]
SchemeOption = Annotated[
    str | None,
    typer.Option(
        "--scheme", metavar="NAME", help="Work on this scheme only, if the study has several."
    ),
]
IdsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--ids",
        metavar="IDS",
        help="Take only these dialogues. Give their ids with commas between them, or a file "
        "of ids.",
    ),
]
YesOption = Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
GuidelinesOption = Annotated[
    Path | None,
    typer.Option(
        "--guidelines",
        metavar="DIR",
        envvar="TOMKIT_GUIDELINES",
        help="A folder whose files replace the scheme's tutorial, prompts or exams.",
    ),
]

# Markup and emoji codes are off, so that users' text prints as typed. Style with rich.text.Text.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

T = TypeVar("T")
_NOTICES_SHOWN = 8
_CONTROLS = dict.fromkeys((*range(9), *range(11, 32), *range(127, 160)), "\ufffd") | {13: ""}


def plain(text: str) -> str:
    """Return a text with its terminal control characters replaced, so that it is safe to print."""
    return text.translate(_CONTROLS)


def say(text: str, style: str = "", console: Console = out) -> None:
    """Print a line unwrapped, so that paths, links and commands can be copied."""
    console.print(plain(text), style=style, soft_wrap=True)


def command_for(command: str, workspace: Path, *arguments: object) -> str:
    """Return a command line for the user to copy, with `-w` unless the workspace is the default."""
    where = () if workspace == DEFAULT_WORKSPACE else ("-w", workspace)
    return " ".join([command, *(shlex.quote(str(word)) for word in (*arguments, *where))])


def agreed(question: str, yes: bool) -> bool:
    """Ask a yes-or-no question on the terminal, and tell whether the answer was yes.

    With `yes` nothing is asked. No answer counts as a no.
    """
    if yes:
        return True
    err.print(f"{question} [y/N] ", end="")
    return sys.stdin.readline().strip().casefold() in ("y", "yes")


def option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


def new_app(help_text: str) -> typer.Typer:
    return App(
        help=help_text,
        cls=SummarisedGroup,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def emit(result: T, as_json: bool, render: Callable[[T], None]) -> None:
    """Print a command's result as JSON if `as_json` is set, and otherwise by calling `render`."""
    if as_json:
        print(json.dumps(result, default=_jsonable, allow_nan=False))
    else:
        render(result)


def print_notices(title: str, notices: Sequence[Notice]) -> None:
    """Print the first few notices of each kind on stderr, and say how many more there are."""
    for kind, group in groupby(notices, lambda notice: getattr(notice, "kind", "")):
        alike, shown = list(group), _NOTICES_SHOWN // (2 if kind else 1)
        for notice in alike[:shown]:
            say(f"{title}: {notice.record}: {notice.reason}", "yellow", err)
        if (more := len(alike) - shown) > 0:
            like = " of that kind" if kind else ""
            say(f"... and {more:,} more{like}; --json lists all.", "yellow", err)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Show a progress bar on stderr, and give the block a function (done, total) that moves it."""
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def run(app: typer.Typer) -> None:
    """Run a command-line app, turning expected errors into a message and an exit code.

    Bad input, and a disk or database that refuses, exit with 2. Work that stopped early exits with
    1.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # For a terminal that is not set to UTF-8.
    try:
        app()
    except (InputError, StoppedError, OSError, sqlite3.DatabaseError) as error:
        stopped = isinstance(error, StoppedError)
        # Its subclasses are locks, full disks and faults of ours. The class itself is damage.
        remedy = ""
        if type(error) is sqlite3.DatabaseError:
            remedy = ". Bring back a backup with `annotate restore BACKUP`."
        elif getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            remedy = ". The disk is full or over its quota. Free some space, and run this again."
        say(str(error) if stopped else f"Error: {error}{remedy}", "red", err)
        if "--json" in sys.argv:
            print(json.dumps({"error": str(error)}))
        sys.exit(1 if stopped else 2)


def _jsonable(value: object) -> object:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"{type(value).__name__} is not JSON")
