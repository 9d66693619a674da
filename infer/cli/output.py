"""How the commands show their progress, their tables and what they asked of a model."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import typer

from annotate.cli.console import counted, err, progress_bar, say
from annotate.cli.model_output import print_spending
from annotate.cli.terminal_table import print_table

if TYPE_CHECKING:
    from annotate.output.tables import Table
    from infer.session import StageProgress, Usage


def print_tables(tables: Iterable["Table"]) -> None:
    for table in tables:
        if table.rows:
            print_table(table)


def print_usage(usage: "Usage") -> None:
    """Print how many requests were made or found in the cache, their cost, and any notes."""
    if usage.requests or usage.cached:
        say(f"Made {counted(usage.requests, 'request')}; {usage.cached:,} came from the cache.")
    print_spending(usage.spending)
    for note in dict.fromkeys(usage.notes):
        say(note, "dim")


@contextmanager
def stages() -> Iterator["StageProgress"]:
    """Yield a callback that shows a progress bar for the current stage of a command.

    Outside a terminal, it prints a line for each tenth of the work.
    """
    with ExitStack() as stack:
        last: tuple[str, int] = ("", 0)
        move = None

        def progress(stage: str, done: int, total: int) -> None:
            nonlocal last, move
            if move is None or stage != last[0]:
                stack.close()
                move = stack.enter_context(progress_bar(stage))
            move(done, total)
            now = stage, 10 * done // max(total, 1)
            if now != last and done and not err.is_terminal:
                say(f"{stage}: {done:,} of {total:,}", console=err)
            last = now

        yield progress


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(note, "yellow", err)


def exit_if(failed: int) -> None:
    """Exit with status 1 if the number of failures is above zero."""
    if failed:
        raise typer.Exit(1)
