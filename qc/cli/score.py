"""`qc score`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    JsonOption,
    SchemeOption,
    WorkspaceOption,
    emit,
    option,
    print_notices,
    say,
)
from annotate.cli.terminal_table import print_table

if TYPE_CHECKING:
    from qc.scores.results import ScoreResult

_LONGEST_SHOWN = 400


def score(
    run: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[RUN...]", help="The runs to score. [default: each scheme's newest]"
        ),
    ] = None,
    against: Annotated[
        str | None, option("RUN", "Also score this run, and compare the scores.")
    ] = None,
    all_runs: Annotated[
        bool, typer.Option("--all", help="Also score every other run, and compare the scores.")
    ] = False,
    split: Annotated[
        str | None, option("NAME", "Score only this split: train, validation or test.")
    ] = None,
    uncorrected: Annotated[
        bool,
        typer.Option(
            "--uncorrected",
            help="Leave out labels that people made by correcting these runs' drafts, which "
            "flatter the runs.",
        ),
    ] = False,
    wrong: Annotated[
        int,
        typer.Option(metavar="N", min=0, help="How many of the wrongly drafted turns to print."),
    ] = 3,
    csv: Annotated[
        Path | None, option("FILE", "Write all the wrongly drafted turns to this CSV file.")
    ] = None,
    html: Annotated[
        Path | None,
        option("FILE", "Write the scores and the wrongly drafted turns as one web page."),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a model's drafts against the accepted labels, and list its mistakes."""
    from qc.scores import command

    result = command.score(
        workspace=workspace,
        scheme=scheme,
        run=run,
        against=against,
        split=split,
        uncorrected=uncorrected,
        all_runs=all_runs,
        csv=csv,
        html=html,
    )
    print_notices("Warning", result.warnings)
    emit(result, as_json, lambda result: _render(result, wrong))


def _render(result: "ScoreResult", most_wrong: int) -> None:
    """Print the tables of scores, the first few wrong turns, and the files that were written."""
    from qc.scores.tables import score_tables

    for table in score_tables(result):
        if not table.detail:
            print_table(table)
    shown = result.wrong[:most_wrong]
    if result.wrong:
        more = (
            " See more with --wrong N, --csv or --html." if len(shown) < len(result.wrong) else ""
        )
        say(f"\nWrong values: {len(result.wrong):,}.{more}", "bold")
    for one in shown:
        say(f"\n{one.dialogue_id}, turn {one.turn}: {one.field} in {one.run}")
        for line in one.text.splitlines():
            say(f"  {_short(line)}", "dim")
        say(f"  Accepted:  {one.accepted}\n  Drafted:   {one.drafted}")
        if one.reasoning:
            say(f"  Reasoning: {_short(one.reasoning)}")
    for path in result.files:
        say(f"Wrote {path}.")


def _short(text: str) -> str:
    """Return a text cut to `_LONGEST_SHOWN` characters, with an ellipsis if it was cut."""
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"
