"""Reading comma-separated options, and printing list items, for the `qc` commands."""

import csv
import textwrap

from annotate.cli.console import out, say


def split_list(text: str | None) -> list[str]:
    """Split an option's text at commas into trimmed entries.

    An entry with a comma can be in quotes.
    """
    rows = csv.reader((text or "").splitlines(), skipinitialspace=True)
    return [entry.strip() for row in rows for entry in row if entry.strip()]


def print_item(mark: str, text: str) -> None:
    """Print a list item after its bullet or number, wrapped unless it holds a command to copy."""
    indent = " " * (len(mark) + 1)
    wrapped = textwrap.fill(
        text, out.width - len(indent), break_on_hyphens=False, break_long_words=False
    )
    say(f"{mark} {text if '`' in text else wrapped}".replace("\n", f"\n{indent}"))
