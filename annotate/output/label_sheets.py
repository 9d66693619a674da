"""Sheets with a column for each field, which tell whoever fills them in what to enter."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, assert_never

from openpyxl import Workbook
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from annotate.corpora.column_names import GUIDE_SHEET
from annotate.output.spreadsheets import GREY, YELLOW, add_row, as_written, new_sheet
from guidelines.definitions import Definition
from schemas.fields import SAME, BeliefList, Choice, Choices, Field, Link, Scale, Sentence
from schemas.scheme import Scheme

LAST_ROW = 1_048_576
_LONGEST_HINT = 255
"""The most characters that Excel takes in a cell's hint, or in a list that is not in cells."""


class Guide:
    """A workbook's sheet of instructions and definitions, from which drop-downs take options."""

    def __init__(self, steps: Sequence[str]) -> None:
        self._rows: list[list[str | None]] = [[None, None, step] for step in steps]

    def add_field(self, title: str, text: str, options: Mapping[str, str]) -> str:
        """Add a field with what each option means, and return the range that holds the options."""
        self._rows += [[None], [title, None, text]]
        first = len(self._rows) + 2  # The header is row 1.
        self._rows += [[None, option, meaning] for option, meaning in options.items()]
        return f"'{GUIDE_SHEET}'!$B${first}:$B${len(self._rows) + 1}"

    def write(self, book: Workbook) -> None:
        """Add the sheet to a workbook, after those that hold labels."""
        widths = {"Column": 24, "Option": 28, "What to do, and what it means": 100}
        sheet = new_sheet(book, GUIDE_SHEET, list(widths), widths, {})
        for row in self._rows:
            add_row(sheet, row)


class LabelSheet:
    """One scheme's sheet. Its fields' columns have drop-downs, hints and definitions."""

    def __init__(
        self,
        book: Workbook,
        scheme: Scheme,
        definitions: Mapping[str, Definition],
        columns: Sequence[str],
        *,
        notes: Mapping[str, str],
        widths: Mapping[str, int] | None = None,
        guide: Guide | None = None,
        takes_same: bool = False,
    ) -> None:
        """Add the sheet and its header. `notes` explains the columns that are not fields.

        With `takes_same`, a value that carries may be given as `same`.
        """
        self._scheme, self._columns, notes = scheme, list(columns), dict(notes)
        own_widths, checks = {}, []
        for field in scheme.fields:
            defined = definitions.get(field.name) or Definition(field.name, "")
            options = dict(_options(field, defined, takes_same))
            text = "\n".join(filter(None, [_in_full(defined), _how_to_write(field, takes_same)]))
            lines = (f"{o}: {meaning}" if meaning else o for o, meaning in options.items())
            notes[field.name] = "\n".join([text, *lines])
            cells = guide.add_field(field.name, text, options) if guide else None
            hint = f"{_how_to_write(field, takes_same)}\n{defined.first_sentence}".strip()
            checks.append(self._check(field, hint, list(options), cells))
            if isinstance(field, Choice | Choices):
                own_widths[field.name] = min(45, 4 + max(map(len, [field.name, *options])))
        self._sheet = new_sheet(book, scheme.name, columns, own_widths | dict(widths or {}), notes)
        for check in checks:
            self._sheet.data_validations.append(check)

    def add(
        self, row: Mapping[str, Any], asked: Collection[Field], disputed: Collection[str] = ()
    ) -> None:
        """Append a row. The cells of fields not `asked` are grey, and `disputed` ones yellow."""
        colours = {field.name: GREY for field in self._scheme.fields if field not in asked}
        colours |= dict.fromkeys(disputed, YELLOW)
        fills = {n: colours[title] for n, title in enumerate(self._columns) if title in colours}
        add_row(self._sheet, [row.get(title) for title in self._columns], fills)

    def _check(
        self, field: Field, hint: str, options: Sequence[str], cells: str | None
    ) -> DataValidation:
        """Return a field's hint, with a drop-down if it has options that a list can hold."""
        letter = get_column_letter(self._columns.index(field.name) + 1)
        hint = hint if len(hint) <= _LONGEST_HINT else f"{hint[: _LONGEST_HINT - 3]}..."
        check = DataValidation(
            sqref=f"{letter}2:{letter}{LAST_ROW}",
            allow_blank=True,
            showInputMessage=True,
            prompt=as_written(hint),
        )
        inline = ",".join(options)
        fits = len(inline) <= _LONGEST_HINT and not any(set(',"') & set(o) for o in options)
        if isinstance(field, Choice | Choices) and (cells or fits):
            check.type, check.formula1 = "list", cells or f'"{as_written(inline)}"'
        return check


def belief_line(field: BeliefList, polarity: str | None, text: str, since: int = 0) -> str:
    """Return one belief as a line of a cell, marked with the field's own word for its kind."""
    positive = "positive" if field.positive in (None, BeliefList.positive) else field.positive
    concern = f"{field.concern} since turn {since}" if since else field.concern
    return {"positive": f"{positive}: ", "negative": f"{concern}: "}.get(polarity or "", "") + text


def _in_full(defined: Definition) -> str:
    """Return a definition with its example and near miss, but without those of its options."""
    return Definition(defined.title, defined.text, defined.example, defined.near_miss).in_full


def _options(field: Field, defined: Definition, takes_same: bool) -> Iterator[tuple[str, str]]:
    """Yield each option, item or type of a field as a cell takes it, with what it means."""
    for name in field.names:
        shown = field.describe(name) if isinstance(field, Choice) else str(name)
        yield shown, _in_full(defined.of(name))
    if isinstance(field, Choices) and field.allow_none and field.spell("none") is None:
        yield "none", "None of these applies."
    if takes_same and field.carries and not isinstance(field, Scale):
        yield SAME, "As at this speaker's previous turn."


def _how_to_write(field: Field, takes_same: bool) -> str:
    """Return the sentences that say what a field's cell takes."""
    match field:
        case Choice():
            how = "Choose one option."
            if field.distinct:
                once = ", ".join(map(str, field.distinct))
                how += f" The columns of {field.part_of} may use each of {once} only once."
        case Choices():
            how = "Choose one option, or type several with ; between them."
        case Scale():
            levels = ", ".join(map(str, field.levels))
            example = ", ".join(f"{item} {field.levels[-1]}" for item in field.items[:2])
            how = f"Type each item with its score ({levels}), as in: {example}."
            if field.levels[0] == 0:
                how += " Items that you leave out score 0. If all do, type: all zero."
        case Sentence():
            how = f"Type a sentence of up to {field.max_words} words"
            how += ", or none." if field.optional else "."
        case Link():
            example = f"{field.types[0]} 3; {field.types[-1]} 5" if field.types else "3; 5"
            turns = "turns" if field.forward else "this or earlier turns"
            how = f"Type the numbers of {turns}, as in: {example}."
            how += ' To quote a turn, add its "words" after the number.' if field.quote else ""
            how += " If there is no link, type none." if field.optional else ""
        case BeliefList():
            kinds = ["negative", "positive"] if field.positive else ["negative"]
            lines = " or ".join(f'"{belief_line(field, kind, "TEXT")}"' for kind in kinds)
            how = (
                f"List all that holds after this turn, one on each line, as {lines}, or type none. "
                f"Repeat each {field.concern} in the same words until it is {field.resolved}, "
                "and then leave it out."
            )
        case _:
            assert_never(field)
    if takes_same and field.carries:
        how += f" Type {SAME} if it has not changed."
    if field.per != "turn":
        how += f" It has one value for each {field.per}, in that {field.per}'s last row."
    return how
