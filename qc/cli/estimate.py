"""`qc estimate`."""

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
from qc.cli.output import split_list
from qc.cli.table_options import (
    CategoriesOption,
    ColumnOption,
    SetsOption,
    SheetOption,
    split_columns,
)

if TYPE_CHECKING:
    from qc.estimates.results import Estimates


def estimate(
    table: Annotated[
        Path | None,
        typer.Argument(metavar="[TABLE]", help="Columns dialogue, predicted and checked."),
    ] = None,
    by: Annotated[str | None, option("COLUMN", "Compare these groups of dialogues.")] = None,
    plan: Annotated[
        float | None, option("WIDTH", "How many more to label for this width, such as 0.06.")
    ] = None,
    run: Annotated[str | None, option("NAME", "Correct this run's pre-tags.")] = None,
    vouch: Annotated[
        str, option("A,B", "Take these rounds or imports for a random blind sample.")
    ] = "",
    exclude: Annotated[str, option("A,B", "Leave out these annotators' work.")] = "",
    categories: CategoriesOption = None,
    sheet: SheetOption = None,
    column: ColumnOption = None,
    sets: SetsOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Estimate each label's share of the whole corpus, from pre-tags and a checked sample."""
    from qc.estimates import command

    result = command.estimate(
        table,
        workspace=workspace,
        scheme=scheme,
        run=run,
        vouch=split_list(vouch),
        exclude=split_list(exclude),
        by=by,
        plan=plan,
        categories=None if categories is None else split_list(categories),
        sheet=sheet,
        columns=split_columns(column),
        sets=sets,
    )
    print_notices("Left out", result.left_out)
    print_notices("Warning", result.warnings)
    emit(result, as_json, _render)


def _render(result: "Estimates") -> None:
    """Print the estimates' basis, tables, sampling plans and method."""
    from qc.estimates.presentation import describe_basis, describe_plan, estimate_tables

    for basis in result.bases:
        say(describe_basis(basis))
    for table in estimate_tables(result):
        print_table(table)
    for plan in result.plans:
        heading = f"{plan.scheme}: " if len(result.bases) > 1 else ""
        say(f"\n{heading}{describe_plan(plan)}")
    say(f"\n{result.method}", "dim")
