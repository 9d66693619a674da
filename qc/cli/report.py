"""`qc report`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    JsonOption,
    SchemeOption,
    WorkspaceOption,
    counted,
    emit,
    out,
    plain,
    print_notices,
    say,
)
from annotate.cli.terminal_table import print_table
from qc.cli.output import print_item, split_list
from qc.cli.table_options import (
    CategoriesOption,
    ColumnOption,
    LayoutOption,
    OrderedOption,
    SetsOption,
    SheetOption,
    split_columns,
)

if TYPE_CHECKING:
    from qc.reports.contents import Report

_RATERS_NAMED = 12
_ON_THE_PAGE = "--html FILE writes a page that also shows the answers and their comments."


def report(
    table: Annotated[
        Path | None,
        typer.Argument(
            metavar="[TABLE]",
            help="A table of ratings to report on instead of the workspace, as CSV, Excel or JSON.",
        ),
    ] = None,
    categories: CategoriesOption = None,
    ordered: OrderedOption = False,
    raters: Annotated[
        str | None, typer.Option(metavar="A,B", help="Read only these annotators' ratings.")
    ] = None,
    sheet: SheetOption = None,
    layout: LayoutOption = None,
    column: ColumnOption = None,
    sets: SetsOption = None,
    round_name: Annotated[
        str | None, typer.Option("--round", metavar="NAME", help="Report on this round only.")
    ] = None,
    html: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Write the full report as one web page. It names annotators, and quotes their "
            "comments and the dialogues, unless you add --anonymous.",
        ),
    ] = None,
    tables: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Write the tables and a description of the methods to this folder, for a paper. "
            "They name nobody.",
        ),
    ] = None,
    disagreements: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every disagreement to this CSV file.")
    ] = None,
    min_ac1: Annotated[
        float | None,
        typer.Option(
            metavar="X",
            help="Exit with code 1 if the agreement (Gwet's AC1) of a field or an annotator is "
            "below X.",
        ),
    ] = None,
    exclude: Annotated[
        str, typer.Option(metavar="NAME,NAME", help="Leave out these annotators' work.")
    ] = "",
    anonymous: Annotated[
        bool,
        typer.Option(
            "--anonymous",
            help="Number the annotators, and leave out comments, ids and dialogue text, so that "
            "the report can be shared.",
        ),
    ] = False,
    epsilon: Annotated[
        float,
        typer.Option(
            metavar="X",
            help="The head start that a model gets in the test of whether it could replace an "
            "annotator. Use 0.1 for crowd workers and 0.2 for experts.",
        ),
    ] = 0.1,
    full: Annotated[
        bool, typer.Option("--full", help="Print every conclusion, the main tables and all advice.")
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure agreement, and say whether the labels can be trusted.

    The report also says which annotators to retrain, and which definitions to rewrite.
    """
    from qc.reports import command

    result = command.report(
        table,
        workspace=workspace,
        scheme=scheme,
        categories=None if categories is None else split_list(categories),
        ordered=ordered,
        raters=split_list(raters),
        sheet=sheet,
        layout=layout,
        columns=split_columns(column),
        sets=sets,
        round_name=round_name,
        exclude=split_list(exclude),
        anonymous=anonymous,
        epsilon=epsilon,
        min_ac1=min_ac1,
        html=html,
        tables=tables,
        disagreements=disagreements,
    )
    print_notices("Warning", result.warnings)
    emit(result, as_json, lambda result: _render(result, full))
    if not as_json:
        for target in filter(None, (html, tables, disagreements)):
            say(f"Wrote {target}.")
    raise typer.Exit(1 if result.gate and not result.gate.passed else 0)


def _render(result: "Report", full: bool) -> None:
    """Print a report's first sentence, and then its summary or, if `full`, all the rest."""
    from qc.reports.phrases import SIMULATED

    if result.simulated:
        say(SIMULATED, "bold yellow")
    out.print(plain(result.verdict[0]), style="bold")
    if full:
        _print_all(result)
    else:
        _print_summary(result)
    if result.simulated and full:
        say(SIMULATED, "bold yellow")


def _print_summary(result: "Report") -> None:
    """Print the findings on labels, a row for each field, the people to look at and a next step."""
    from qc.reports.agreement_tables import summary_table

    for line in result.summary.findings:
        if line != result.verdict[0]:
            print_item("-", line)
    if result.layout != "workspace":
        out.print(plain(_found(result)), style="dim")
    if result.summary.reasons:
        print_table(summary_table(result))
    if result.summary.people:
        say("\nPeople to look at", "bold")
    for line in result.summary.people:
        print_item("-", line)
    if result.next_steps:
        say("\nWhat to do next", "bold")
        print_item("-", result.next_steps[0])
    rest = "every finding, the tables and the rest of the advice"
    if len(result.next_steps) < 2:
        rest = "every finding and the tables"
    say(f"\nAdd --full to see {rest}. {_ON_THE_PAGE}", "dim")


def _print_all(result: "Report") -> None:
    """Print a report's other conclusions, its main tables and all of its next steps."""
    from qc.reports.study_tables import all_tables

    for line in result.verdict[1:]:
        print_item("-", line)
    if result.layout != "workspace":
        out.print()
        out.print(plain(_found(result)))
    noted: set[str] = set()
    for table in (table for table in all_tables(result) if not table.detail):
        print_table(replace(table, notes=[note for note in table.notes if note not in noted]))
        noted.update(table.notes)
    if result.next_steps:
        say("\nWhat to do next", "bold")
    for number, step in enumerate(result.next_steps, 1):
        print_item(f"{number}.", step)
    say(f"\n{_ON_THE_PAGE}", "dim")


def _found(result: "Report") -> str:
    """Return a sentence that counts the ratings, raters and items read, so that a misread table
    shows.
    """
    fields = list(result.fields.values())
    names = list(dict.fromkeys(name for field in fields for name in field.rater_names))
    named = ", ".join(names[:_RATERS_NAMED]) + (", ..." if len(names) > _RATERS_NAMED else "")
    text = (
        f"Read a {result.layout} table: {counted(sum(f.ratings for f in fields), 'rating')} by "
        f"{counted(len(names), 'rater')}" + (f" ({named})" if result.layout != "counts" else "")
    )
    if len(fields) > 1:
        return f"{text} in {len(fields)} fields."
    (field,) = fields
    within = f" in {counted(field.shared_dialogues, 'dialogue')}" if field.shared_dialogues else ""
    return (
        f"{text}, with {counted(len(field.shares), 'label')}, of {counted(field.items, 'item')}. "
        f"Two or more raters share {counted(field.shared_items, 'item')}{within}."
    )
