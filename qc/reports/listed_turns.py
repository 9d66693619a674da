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
"""A dialogue's utterances, as pairs of speaker and text."""


@dataclass(frozen=True, slots=True)
class GivenValue:
    """One author's answer to one field, as text to show."""

    text: str
    labels: tuple[str, ...] = ()
    """The label names in the answer, by which the page's filters find it."""


@dataclass(frozen=True, slots=True)
class ListedAnswer:
    """One annotator's answers to a turn's fields, as the page lists them."""

    annotator: str
    work: str
    """The kind of work, such as blind. Only answers of the same kind are compared."""
    fields: dict[str, GivenValue]
    round: str = ""
    marks: tuple[str, ...] = ()
    """Which of `unchanged`, `fast` and `late` describe the answer, for the links from flags."""


@dataclass(frozen=True)
class Note:
    """A remark that is shown on a turn: a comment, an annotator's flag or a finding of
    the audit.
    """

    kind: str
    """What the note is: `comment`, `flag`, or the name of the guideline rule that is broken."""
    author: str
    text: str
    place: str = ""


@dataclass
class ListedTurn:
    """One turn or table item as the page lists it, with its text, answers and notes."""

    dialogue: str
    turn: str
    """The turn's number or the table item's name. Empty for notes on a whole dialogue."""
    answers: list[ListedAnswer] = field(default_factory=list)
    differing: list[tuple[str, str]] = field(default_factory=list)
    """The fields on which answers differ, each with the kind of work in which they do."""
    closeness: float = 1.0
    notes: list[Note] = field(default_factory=list)
    said: Said = ()
    """All utterances of the turn's dialogue, as pairs of speaker and text."""
    span: tuple[int, int] = (0, 0)
    """The start and end index of the turn's own utterances in `said`."""


def table_turns(table: "RatingsTable") -> Iterator[ListedTurn]:
    """Yield an entry with every rater's answer for each field and item of a ratings table."""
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
            text = own.texts[item] if own.texts else ""
            comments = own.comments.get(item, ())
            yield ListedTurn(
                dialogue=own.dialogues[item] if own.dialogues else "",
                turn=own.items[item],
                answers=answers,
                differing=[(name, "")] if close < 1 else [],
                closeness=close,
                notes=[Note("comment", author, comment) for author, comment in comments],
                said=(("", text),) if text else (),
                span=(0, 1 if text else 0),
            )


def disagreement_table(turns: Sequence[ListedTurn], *, quoting: bool = True) -> Table:
    """Return a table with a row for each answer to each field on which a turn's annotators differ.

    Without `quoting`, it has no columns for comments and the dialogue's text.
    """
    whole = {turn.dialogue: turn.notes for turn in turns if not turn.turn}

    def comments(turn: ListedTurn, author: str) -> str:
        notes = (*turn.notes, *whole.get(turn.dialogue, ()))
        return "\n".join(n.text for n in notes if n.kind == "comment" and n.author in (author, ""))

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
            "\n".join(
                f"{who}: {text}" if who else text for who, text in turn.said[slice(*turn.span)]
            ),
        )
        for turn in turns
        for name, work in turn.differing
        for answer in turn.answers
        if answer.work == work and name in answer.fields
    ]
    columns = "dialogue", "item", "field", "annotator", "label", "work", "round", "comment", "text"
    width = len(columns) if quoting else columns.index("comment")
    return Table("disagreements", "Disagreements", columns[:width], [row[:width] for row in rows])
