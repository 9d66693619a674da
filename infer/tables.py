"""A table of results, and its Markdown, in which users' text stays text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    """A line break in a cell parts a value from its interval."""
    notes: Sequence[str] = ()


def markdown(table: Table) -> str:
    rule = ["---", *["---:"] * (len(table.header) - 1)]
    head, *body = ([escaped(text) for text in row] for row in (table.header, *table.rows))
    lines = "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))
    notes = "\n".join(f"- {escaped(note)}" for note in table.notes)
    return f"## {escaped(table.title)}\n\n{lines}\n\n{notes}".rstrip()


def escaped(text: str) -> str:
    return re.sub(r"[\\`*|<]|\](?=\()", r"\\\g<0>", " ".join(text.split()))
