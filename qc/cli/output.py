"""Lists given as options, and paragraphs in the terminal."""

import csv
import textwrap

from annotate.cli.console import out, say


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
