"""Lists given as options, and tables and paragraphs in the terminal."""

import csv
import textwrap
from typing import TYPE_CHECKING

from annotate.cli.console import out, plain, say

if TYPE_CHECKING:
    from qc.reporting.tables import Table


def split_list(text: str | None) -> list[str]:
    """At commas. An entry that holds one can be put in double quotes."""
    rows = csv.reader((text or "").splitlines(), skipinitialspace=True)
    return [entry.strip() for row in rows for entry in row if entry.strip()]


def print_item(mark: str, text: str) -> None:
    """Wrapped under its mark, unless it holds a command to copy."""
    indent = " " * (len(mark) + 1)
    wrapped = textwrap.fill(
        text, out.width - len(indent), break_on_hyphens=False, break_long_words=False
    )
    say(f"{mark} {text if '`' in text else wrapped}".replace("\n", f"\n{indent}"))


def print_table(table: "Table") -> None:
    """Without the columns that are empty. Nothing is ever cut off."""
    from rich import box
    from rich.table import Table as Grid
    from rich.text import Text

    from qc.reporting.formats import numeric_columns
    from qc.reporting.tables import text_of

    rows = [[plain(text_of(cell)) for cell in row] for row in table.rows]
    shown = [at for at in range(len(table.columns)) if any(row[at] for row in rows)]
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    numeric = numeric_columns(table)
    for at in shown:
        title, right = table.columns[at], numeric[at]
        grid.add_column(title, justify="right" if right else "left", overflow="fold", no_wrap=right)
    for row in rows:
        grid.add_row(*(Text(row[at]) for at in shown))
    out.print()
    out.print(plain(table.title), style="bold")
    out.print(grid)
    for note in table.notes:
        out.print(plain(note), style="dim")
