"""Printing a table of results in the terminal."""

from typing import TYPE_CHECKING

from annotate.cli.console import out, plain

if TYPE_CHECKING:
    from annotate.output.tables import Table

_LEAST_TEXT = 8


def print_table(table: "Table") -> None:
    """Print a table with its title and notes, leaving out empty columns and cutting off no text."""
    from rich import box
    from rich.table import Table as Grid
    from rich.text import Text

    from annotate.output.tables import numeric_columns, text_of

    rows = [[text_of(cell) for cell in row] for row in table.rows]
    shown = [
        position for position in range(len(table.columns)) if any(row[position] for row in rows)
    ]
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    numeric = numeric_columns(table)
    for position in shown:
        title, right = plain(table.columns[position]), numeric[position]
        least = (
            max(len(line) for row in rows for line in row[position].split("\n")) if right else None
        )
        grid.add_column(
            title, justify="right" if right else "left", overflow="fold", min_width=least
        )
    for row in rows:
        parts = (row[position].partition("\n") for position in shown)
        grid.add_row(*(Text.assemble(value + gap, (rest, "dim")) for value, gap, rest in parts))
    # Squeezed below this, rich would drop whole columns. A narrow window wraps the lines instead.
    least = sum((column.min_width or _LEAST_TEXT) + 2 for column in grid.columns)
    if least > out.width:
        grid.width = out.measure(grid, options=out.options.update_width(1_000)).maximum
    out.print()
    out.print(plain(table.title), style="bold")
    out.print(grid, crop=False)
    for note in table.notes:
        out.print(plain(note), style="dim")
