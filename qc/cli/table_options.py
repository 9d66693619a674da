"""The command-line options that describe the layout, columns and labels of a ratings table."""

from typing import Annotated

import typer

from annotate.cli.console import option
from annotate.cli.table_options import pairs

CategoriesOption = Annotated[
    str | None, option("A,B,C", "All of a table's possible labels.", "--categories")
]
OrderedOption = Annotated[
    bool, typer.Option("--ordered", help="The words in --categories are a scale, in that order.")
]
SheetOption = Annotated[str | None, option("NAME", "A workbook's sheet.", "--sheet")]
LayoutOption = Annotated[
    str | None,
    option("NAME", "long, wide, rater-rows, counts, cross or label-studio.", "--layout"),
]
ColumnOption = Annotated[
    list[str] | None,
    option("YOURS=OURS", "A table's column, such as Clip=item or Chat=dialogue.", "--column"),
]
SetsOption = Annotated[
    str | None, option("MARK", "What stands between the labels of a cell, or none.", "--sets")
]


def split_columns(given: list[str] | None) -> dict[str, str] | None:
    """Turn `--column YOURS=OURS` options into a mapping of column names, or None if
    there are none.
    """
    return pairs("--column", given) or None
