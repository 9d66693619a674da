"""The command-line options that describe the layout, columns and labels of a ratings table."""

from typing import Annotated

import typer

from annotate.cli.console import option
from annotate.cli.table_options import pairs

CategoriesOption = Annotated[
    str | None,
    option(
        "A,B,C",
        "All the labels that were possible, including any that nobody used.",
        "--categories",
    ),
]
OrderedOption = Annotated[
    bool,
    typer.Option(
        "--ordered", help="Treat --categories as a scale in that order, so that near misses count."
    ),
]
SheetOption = Annotated[
    str | None, option("NAME", "The sheet to read, if a workbook has several.", "--sheet")
]
LayoutOption = Annotated[
    str | None,
    option(
        "NAME",
        "The table's shape: long (a row for each rating), wide (a column for each "
        "annotator), rater-rows (a row for each annotator), counts (a column for each "
        "label), cross (one rater against another) or label-studio (its export). By "
        "default it is detected.",
        "--layout",
    ),
]
ColumnOption = Annotated[
    list[str] | None,
    option(
        "YOURS=OURS",
        "Say what a column of your table holds, such as Chat=dialogue. Repeat it for each column.",
        "--column",
    ),
]
SetsOption = Annotated[
    str | None,
    option(
        "MARK",
        "The mark between several labels in one cell, such as ';'. Give `none` to keep "
        "each cell whole.",
        "--sets",
    ),
]


def split_columns(given: list[str] | None) -> dict[str, str] | None:
    """Turn `--column YOURS=OURS` options into a mapping of column names, or None if
    there are none.
    """
    return pairs("--column", given) or None
