"""Tables of results in the terminal."""

from collections.abc import Iterable

from rich import box
from rich.table import Table as RichTable
from rich.text import Text

from annotate.cli.console import out, plain, say
from infer.tables import Table


def print_tables(tables: Iterable[Table]) -> None:
    for table in (table for table in tables if table.rows):
        shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=0)
        for at, name in enumerate(table.header):
            shown.add_column(
                name,
                justify="right" if at else "left",
                max_width=None if at else 28,
                overflow="fold",
            )
        for label, *cells in table.rows:
            parts = (text.partition("\n") for text in cells)
            shown.add_row(
                Text(plain(label)), *(Text.assemble(a + b, (c, "dim")) for a, b, c in parts)
            )
        say(f"\n{table.title}", "bold")
        # At its own width: in a narrow window, rich would cut or fold the numbers.
        shown.width = out.measure(shown, options=out.options.update_width(1_000)).maximum
        out.print(shown, crop=False)
        for note in table.notes:
            say(note, "dim")
