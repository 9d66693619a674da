"""`qc compare` and `qc combine`."""

from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    JsonOption,
    SchemeOption,
    WorkspaceOption,
    command_for,
    counted,
    emit,
    option,
    print_notices,
    say,
)
from annotate.cli.terminal_table import print_table

if TYPE_CHECKING:
    from qc.runs.combination import CombineResult
    from qc.runs.comparison import CompareResult

Runs = Annotated[
    list[str],
    typer.Argument(
        metavar="RUN...", help="The names of two or more runs, which are models' sets of drafts."
    ),
]


def compare(
    runs: Runs,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure how far several runs agree with each other. It needs no accepted label."""
    from qc.runs.comparison import compare_runs

    result = compare_runs(runs, workspace=workspace, scheme=scheme)
    print_notices("Warning", result.warnings)
    emit(result, as_json, _print_comparison)


def combine(
    runs: Runs,
    name: Annotated[
        str | None, option("NAME", "A name for the new run. By default one is made up.", "--name")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Combine several runs by vote into a new run. The run named first wins a tie."""
    from qc.runs.combination import combine_runs

    def render(result: "CombineResult") -> None:
        say(
            f"Run {result.run} has the vote of {len(result.sources)} runs for "
            f"{counted(result.turns, 'turn')} in {counted(result.dialogues, 'dialogue')}. "
            f"They differ at {counted(result.disagreements, 'turn')}."
        )
        options = ("--pretags", result.run, "--uncertain-first", "--annotators", "NAMES")
        say(f"Next: {command_for('annotate push correction', workspace, *options)}", "bold")

    result = combine_runs(runs, workspace=workspace, scheme=scheme, name=name)
    print_notices("Warning", result.warnings)
    emit(result, as_json, render)


def _print_comparison(result: "CompareResult") -> None:
    from annotate.output.tables import Table

    fields = result.fields.items()
    rows = [(name, one.turns, one.agreement, one.chance, one.alpha) for name, one in fields]
    notes = [
        f"{name}: {'; '.join(filter(None, (one.measure, one.alpha_name)))}." for name, one in fields
    ]
    notes.append(
        "Models can agree and all be wrong. `qc score` compares them with accepted labels."
    )
    title = f"Agreement between the runs {', '.join(result.runs)}, with 95% intervals"
    print_table(
        Table("runs", title, ("Field", "Turns", "Agreement", "Chance", "Alpha"), rows, notes)
    )
    if len(result.runs) > 2:
        pairs = [(name, p.first, p.second, p.agreement) for name, one in fields for p in one.pairs]
        print_table(
            Table("pairs", "Each pair of runs", ("Field", "Run", "Run", "Agreement"), pairs)
        )
