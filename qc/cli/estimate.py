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
        typer.Argument(
            metavar="[TABLE]",
            help="A table to use instead of the workspace, with the columns dialogue, predicted "
            "(the model's label) and checked (a person's label, or empty).",
        ),
    ] = None,
    by: Annotated[
        str | None,
        option(
            "COLUMN",
            "Group the dialogues by this column, such as their condition, and compare the groups.",
        ),
    ] = None,
    plan: Annotated[
        float | None,
        option(
            "WIDTH",
            "Say how many more dialogues people must label for intervals this wide. 0.06 is "
            "3 points either way.",
        ),
    ] = None,
    run: Annotated[
        str | None, option("NAME", "The run whose drafts the estimates rest on.")
    ] = None,
    vouch: Annotated[
        str,
        option(
            "A,B",
            "Declare that these rounds or imported authors labelled a random sample without "
            "seeing drafts, so that their labels count.",
        ),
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
    """Estimate each label's share of the whole corpus.

    A model's drafts of all dialogues are corrected with people's labels of a random sample.
    """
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
