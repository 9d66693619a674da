"""The turns behind the figures: every answer, for the page and for the file of disagreements."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from annotate.output.tables import Cell, Table

if TYPE_CHECKING:
    from qc.ratings.frames import RatingsTable

Said = tuple[tuple[str, str], ...]
"""Speakers and texts."""


@dataclass(frozen=True, slots=True)
class GivenValue:
    """One author's answer to one field."""

    text: str
    labels: tuple[str, ...] = ()
    """What it can be found by."""


@dataclass(frozen=True, slots=True)
class ListedAnswer:
    annotator: str
    work: str
    """Only answers of the same kind of work are set against each other."""
    fields: dict[str, GivenValue]
    round: str = ""
    marks: tuple[str, ...] = ()
    """Of `unchanged`, `fast` and `late`, those that hold. Each is what a flag rests on."""


@dataclass(frozen=True)
class Note:
    """A comment, an annotator's flag or a finding of the audit."""

    kind: str
    """`comment`, `flag`, or the rule that is broken."""
    author: str
    text: str
    place: str = ""


@dataclass
class ListedTurn:
    dialogue: str
    turn: str
    """Its number, or a table's item. Empty for notes on a whole dialogue."""
    answers: list[ListedAnswer] = field(default_factory=list)
    differing: list[tuple[str, str]] = field(default_factory=list)
    """The fields on which answers differ, each with the kind of work in which they do."""
    closeness: float = 1.0
    notes: list[Note] = field(default_factory=list)
    said: Said = ()
    """The whole dialogue."""
    span: tuple[int, int] = (0, 0)
    """Where in it the turn stands."""


def table_turns(table: "RatingsTable") -> Iterator[ListedTurn]:
    """One for each field and item, in the table's order."""
    for name, own in table.fields.items():
        ratings, size = own.ratings, own.ratings.size
        members = ratings.sets or [(label,) for label in ratings.labels]
        given = [
            {name: GivenValue(text, tuple(sorted(held)))}
            for text, held in zip(ratings.labels, members, strict=True)
        ]
        same = (ratings.counts.power(2).sum(axis=1) - size) / np.maximum(size * (size - 1), 1)
        by_item: dict[int, list[ListedAnswer]] = defaultdict(list)
        codes = np.column_stack([ratings.item, ratings.rater, ratings.label])
        for item, rater, label in codes[np.lexsort((ratings.rater, own.row))].tolist():
            by_item[item].append(
                ListedAnswer(ratings.raters[rater] if ratings.named else "", "", given[label])
            )
        for item, answers in by_item.items():
            close = float(same[item]) if len(answers) > 1 else 1.0
            dialogue = own.dialogues[item] if own.dialogues else ""
            yield ListedTurn(
                dialogue, own.items[item], answers, ([(name, "")] if close < 1 else []), close
            )


def disagreement_table(turns: Sequence[ListedTurn], *, quoting: bool = True) -> Table:
    """A row for each answer to each field of a turn on which annotators differ.

    Without `quoting`, it has no columns for comments and the dialogue's text.
    """
    whole = {turn.dialogue: turn.notes for turn in turns if not turn.turn}

    def comments(turn: ListedTurn, author: str) -> str:
        notes = (*turn.notes, *whole.get(turn.dialogue, ()))
        return "\n".join(n.text for n in notes if (n.kind, n.author) == ("comment", author))

    rows: list[tuple[Cell, ...]] = [
        (
            turn.dialogue,
            turn.turn,
            name,
            answer.annotator,
            answer.fields[name].text,
            work,
            answer.round,
            comments(turn, answer.annotator),
            "\n".join(f"{who}: {text}" for who, text in turn.said[slice(*turn.span)]),
        )
        for turn in turns
        for name, work in turn.differing
        for answer in turn.answers
        if answer.work == work and name in answer.fields
    ]
    columns = "dialogue", "item", "field", "annotator", "label", "work", "round", "comment", "text"
    width = len(columns) if quoting else columns.index("comment")
    return Table("disagreements", "Disagreements", columns[:width], [row[:width] for row in rows])
