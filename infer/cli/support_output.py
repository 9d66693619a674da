"""What the support commands share: their options, and how they show progress and tables."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import err, progress_bar, say

if TYPE_CHECKING:
    from infer.support.asking import Progress

DialoguesArgument = Annotated[
    Path,
    typer.Argument(metavar="DIALOGUES", help="An exported dataset, a corpus file or a table."),
]
GeneratorOption = Annotated[
    str, typer.Option("--model", metavar="NAME", help="The generator: hf:ID, or a server's model.")
]
ReasonerOption = Annotated[
    str | None,
    typer.Option("--reasoner", metavar="NAME", help="The model that infers the three states."),
]
SplitOption = Annotated[
    str | None,
    typer.Option("--split", metavar="NAME", help="[default: test, where there are splits]"),
]
PerScenarioOption = Annotated[
    int,
    typer.Option("--per-scenario", metavar="N", help="Dialogues for each ExTES scenario; 0: all."),
]
SeedOption = Annotated[int, typer.Option("--seed", metavar="N", help="For all that is drawn.")]
HistoryOption = Annotated[
    int | None,
    typer.Option("--history", metavar="TURNS", help="Earlier turns in a prompt. [default: all]"),
]
KeepLongOption = Annotated[
    bool,
    typer.Option("--keep-long", help="Keep a reply of over 30 words whole, as the paper does."),
]
OutOption = Annotated[
    Path | None, typer.Option("--out", metavar="ROWS.jsonl", help="[default: in the run folder]")
]
MetricsOption = Annotated[
    str | None,
    typer.Option(
        "--metrics", metavar="A,B", help="Of bleu4, meteor, distinct3, c_w, c_s and greedy."
    ),
]
VectorsOption = Annotated[
    Path | None,
    typer.Option(
        "--vectors", metavar="FILE", help="Word vectors as text. [default: GloVe 6B, downloaded]"
    ),
]
KNOWLEDGE_HELP = (
    "none, mentos=MODEL, mentos-no-belief=MODEL (or -emotion, -intent), sibyl=MODEL, comet, "
    "dialect, doctor (each also =hf:ID), or file=PATH."
)


@contextmanager
def stages() -> Iterator["Progress"]:
    """One bar at a time. A log gets a line for each tenth, since it shows no bar."""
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
    if failed:
        raise typer.Exit(1)
