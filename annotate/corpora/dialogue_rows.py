"""Gathering a table's rows by dialogue.

They wait on disk, since a dialogue's rows may lie anywhere.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import zip_longest
from typing import Any

from annotate.corpora.column_names import (
    BLIND_TURN,
    COLUMNS,
    GUIDE_SHEET,
    IGNORED,
    REQUIRED,
    ROW_MARK,
    Naming,
)
from annotate.corpora.corpus import Corpus
from annotate.corpora.shapes import PART, SHARED, UNNAMED, Unfolder
from annotate.corpora.spool import Spool
from annotate.corpora.suggestions import fitting_command
from annotate.input.files import as_text
from annotate.input.sheets import HEADER_WITHIN, Line, column_key
from annotate.input.table_reader import Table, TableKind, find_table
from schemas.errors import InputError

Row = dict[str, Any]
"""One table row: its non-empty cells by column name. Cells are texts, or JSON lists and dicts."""

RUN = "\0run"
"""The internal column that numbers the stretches of neighbouring rows which have the same id."""
POSITION = "\0position"
"""The internal column that says where a sheet has the row, as in "row 7" or "line 7"."""
FILE = "file"
"""The column that keeps the file's name for a dialogue which is named after its file."""
_SOURCE = re.compile(r"(people|model|unknown|pretag):.+")
_CONTROL_CODE = re.compile(r"[\x80-\x9f]")
_ROWS_PER_WRITE = 1_000
_TOO_WIDE = (
    "{sheet}, row {row} has more cells than the header. Put quotes around a text that holds the "
    "separator, or give every column a title."
)


def with_position(place: str, rows: Iterable[Row]) -> str:
    """Return a turn's place for a message, with the numbers of its rows if they are known."""
    positions = ", ".join(row[POSITION] for row in rows if POSITION in row)
    return f"{place} ({positions})" if positions else place


class DialogueRows:
    """The rows of one table, grouped by dialogue, and what was seen of its columns on the way."""

    def __init__(self, corpus: Corpus, naming: Naming, authored: bool, stem: str = "") -> None:
        self.corpus, self.naming = corpus, naming
        self.authored = authored
        """Whether the user has said who made the table's labels, with `--author` or `--judge`."""
        self.titles: dict[str, None] = {}
        """The names of all the table's columns, after `--column` is applied, as an ordered set."""
        self.filled: dict[str, None] = {}
        """The names of the columns that have at least one non-empty cell, as an ordered set."""
        self.annotators: set[str] = set()
        self.whole_ids: set[str] = set()
        """The table's dialogue ids that have the form of a stored one, `corpus/source id`."""
        self.varying: set[str] = set()
        """The names of the columns whose cells differ between the rows of some dialogue."""
        self.sourced = True
        """Whether every `source` cell, and its row's dialogue id, looks as tomkit writes it."""
        self.has_review_marks = False
        """Whether a row has the hidden record that `exports review` keeps of its label cells."""
        self._blind_headers: set[bool] = set()
        self.named_by_file = False
        """Whether the table has no id column, and so is one dialogue with its file's name."""
        self.stem = stem
        """The name that a table with no id column gets as its id, or "" if it must have ids."""
        self._unfolder: Unfolder | None = None
        self._id_parts: list[str] = []
        self._joined_ids: dict[str, list[str]] = {}
        self._id_titles = sum(column_key(name) == "dialogueid" for name in naming.columns.values())
        self._runs = 0
        self._spool: Spool[Row] = Spool()
        self._key, self._run = "", list[Row]()
        self._longest: Row = {}
        self._floats = True
        self._parts: dict[str, str] = {}
        self._names = lru_cache(maxsize=256)(self._name_columns)

    @property
    def file_cell(self) -> dict[str, str]:
        """The file's name as a column, if the dialogue is named after it."""
        return {FILE: self.stem} if self.named_by_file else {}

    @property
    def went_out_blank(self) -> bool:
        """Whether every header is that of a sheet from `exports review --blank`."""
        return self._blind_headers == {True}

    @property
    def _may_lack_ids(self) -> bool:
        """Whether the source has a name to use as an id, and no row so far had an id of its own."""
        return bool(self.stem) and (self.named_by_file or not self._key)

    def recognises(self, titles: Iterable[str]) -> bool:
        """Tell whether these titles are the header of a table of messages, or of labels by turn."""
        titles = list(titles)
        if wanted := [*filter(None, [self.naming.messages]), *self.naming.speaker_columns]:
            keys = set(map(column_key, titles))
            return all({column_key(t), column_key(t.partition(".")[0])} & keys for t in wanted)
        found = set(self.naming.name_columns(titles))
        labels = not self.naming.label_keys.isdisjoint(map(column_key, found))
        needed = {"speaker", "text"} if self._may_lack_ids else set(REQUIRED)
        return found >= needed or (labels and found >= {"dialogue_id", "turn"})

    def read_records(self, records: Iterable[tuple[str, Any]]) -> None:
        """Add rows that are given as dicts, each paired with its place in the file."""
        for record, value in records:
            if not isinstance(value, Mapping):
                self.corpus.skip(record, "it is not an object", "row")
            elif self.naming.messages or self.naming.speaker_columns:
                self._unfolder = self._unfolder or Unfolder(self.corpus, self.naming)
                for row in self._unfolder.rows(record, {str(k): v for k, v in value.items()}):
                    if not self._key and not set(self.naming.name_columns(row)) >= set(REQUIRED):
                        raise InputError(
                            f"{record}: its messages lack a speaker or a text. "
                            + fitting_command(self.corpus.file, value, self.naming)
                        )
                    self._add_record(record, row)
            else:
                self._add_record(record, value)

    def _add_record(self, record: str, value: Mapping[str, Any]) -> None:
        cells = (
            c if isinstance(c, list | dict | frozenset) else as_text(c) for c in value.values()
        )
        self._add(record, self._names(tuple(map(as_text, value))), cells)

    def read_sheets(self, sheets: Iterable[tuple[str, Iterator[Line]]]) -> None:
        """Add the rows of every sheet that has the needed columns. Raise InputError if none has."""
        kind = TableKind(recognises=self.recognises, too_wide=_TOO_WIDE)
        found: dict[str, str] = {}
        for name, lines in sheets:
            if name.endswith(f", sheet {GUIDE_SHEET}"):
                continue
            table = find_table(name, lines, kind)
            if isinstance(table, Table) and self.named_by_file:
                raise InputError(
                    f"{name} follows a sheet of messages that has no dialogue_id. Give every sheet "
                    "that column, or save each sheet as a file of its own."
                )
            if isinstance(table, Table):
                self._read_table(table)
            elif table.first_rows:
                wide = [cells for cells in table.first_rows if len(cells) > 1]
                if wide and not found:
                    columns = zip_longest(*wide, fillvalue="")
                    found = {
                        title: max(cells, key=len, default="") for title, *cells in columns if title
                    }
                reason = "it has no header with the needed columns and was not read"
                self.corpus.warn(name, reason, "columns")
        if not self.titles and not self.corpus.skipped:
            raise InputError(
                f"{self.corpus.file} is not a known corpus, nor a table with the columns "
                f"{', '.join(REQUIRED)}"
                + (f" (found: {', '.join(found):.200})" if found else "")
                + f". Add that header below at most {HEADER_WITHIN} rows, or name your "
                "columns with --column YOURS=text. "
                + fitting_command(self.corpus.file, found, self.naming)
            )

    def dialogues(self) -> Iterator[tuple[str, str, list[Row]]]:
        """Yield each dialogue's place for messages, its id in the file, and its rows.

        The dialogues come in the order of the file, and can be read only once.
        """
        self._flush()
        for key, rows in self._spool.drain():
            # pandas writes 7 as 7.0 in a column that has a gap.
            name = key.removesuffix(".0") if self._floats else key
            if key.startswith(UNNAMED):
                yield key.removeprefix(UNNAMED), "", rows
            else:
                yield f"{self.corpus.file}, dialogue {name}", name, rows

    def _read_table(self, table: Table) -> None:
        if self.naming.messages or self.naming.speaker_columns:
            blank = dict.fromkeys(table.titles, "")
            self.read_records(
                (
                    f"{table.name}, row {number}",
                    blank | dict(zip(table.titles, cells, strict=False)),
                )
                for number, cells in table.rows
                if cells != table.titles
            )
            return
        try:
            columns = self._names(tuple(table.titles))
        except InputError as error:
            raise InputError(f"{table.name}, row {table.header_row}: {error}") from None
        # A row of a text file can take several lines, and it is the lines that are counted.
        unit = "line" if table.name == self.corpus.file else "row"
        for number, cells in table.rows:
            if cells != table.titles:  # Files that were joined repeat their header.
                self._add(f"{table.name}, row {number}", columns, cells, f"{unit} {number}")

    def _name_columns(self, titles: tuple[str, ...]) -> list[str]:
        """Return the standard names for a header's titles. Raise InputError if one comes twice."""
        columns = self.naming.name_columns(titles)
        columns = [t if t in (PART, SHARED) else c for t, c in zip(titles, columns, strict=True)]
        keys = [column_key(column) for column in columns]
        for column, key in zip(columns, keys, strict=True):
            read = column in COLUMNS and column not in ("turn", "role", "messages")
            if column == "dialogue_id" and self._id_titles > 1:
                continue
            if (read or key in self.naming.label_keys) and keys.count(key) > 1:
                raise InputError(f"two columns are {column}. Rename one.")
        self.titles |= dict.fromkeys(columns)
        self._blind_headers.add(column_key(BLIND_TURN) in map(column_key, titles))
        return columns

    def _add(
        self, record: str, columns: list[str], cells: Iterable[Any], position: str = ""
    ) -> None:
        """Put one row with its dialogue, or note it as skipped if it lacks a needed cell."""
        pairs = list(zip(columns, cells, strict=False))
        row = {column: cell for column, cell in pairs if cell != ""}
        row.pop(IGNORED, None)
        shared = row.pop(SHARED, None)
        if self._id_titles > 1:
            parts = [_joined(cell) for column, cell in pairs if column == "dialogue_id"]
            row["dialogue_id"] = self._joined_id(record, parts)
        elif "dialogue_id" not in columns and self._may_lack_ids:
            self.named_by_file, row["dialogue_id"] = True, self.stem
            self.titles["dialogue_id"] = None
        if not all(map(_is_text, row.values())):
            for column in row.keys() & _TEXT_COLUMNS:
                row[column] = _joined(row[column])
        is_ours = "source" in row or ROW_MARK in row or self.went_out_blank
        if not is_ours and (code := _CONTROL_CODE.search(row.get("text", ""))):
            raise InputError(
                f"{record}: this line holds the control code U+{ord(code[0]):04X}, so it is likely "
                "Windows-1252 text that was once read as Latin-1. Import the original with "
                "--encoding cp1252, or correct those characters."
            )
        name = " ".join(row.pop("dialogue_id", "").split())
        part = row.pop(PART, "")
        if part and name and self._parts.setdefault(name, part) != part:
            name = f"{part}-{name}"
            if name != self._key:
                self.corpus.tally("an id that another split has too was given its split's name")
        needed = "speaker" if "speaker" in columns and "text" in columns else "turn"
        if "history" in row and _SOURCE.fullmatch(as_text(row.get("source"))):
            # One frame may hold the rows of messages and those of exchanges.
            row, needed = {"speaker": ""} | row, "turn"
        if not row.get(needed) or not (name or self._key):
            lacking = "dialogue_id" if row.get(needed) else needed
            self.corpus.skip(record, f"the row has no {lacking}", "row")
            return
        if not name:
            self.corpus.tally("a row without a dialogue_id was given that of the row above")
        elif name != self._key:
            self._flush()
            self._key, self._longest = name, {}
            self._runs += 1
            if "/" in name:
                self.whole_ids.add(name)
            self._floats &= bool(re.fullmatch(r"\d+\.0", name))
        self._record_columns(row)
        row[RUN] = self._runs
        if position:
            row[POSITION] = position
        if shared is not None:
            row[SHARED] = shared
        self._run.append(row)
        if len(self._run) == _ROWS_PER_WRITE:
            self._flush()

    def _joined_id(self, record: str, parts: list[str]) -> str:
        """Return an id that is spread over columns. An empty part repeats the one above."""
        parts = [own or above for own, above in zip_longest(parts, self._id_parts, fillvalue="")]
        self._id_parts, name = parts, "-".join(parts)
        if len(parts) < self._id_titles:
            raise InputError(f"{record} lacks a column that --column names as dialogue_id.")
        if self._joined_ids.setdefault(name, parts) != parts:
            raise InputError(f"{record}: two different ids both read {name!r}. Change one.")
        return name if all(parts) else ""

    def _record_columns(self, row: Row) -> None:
        """Update what is known about the table's columns and annotators with one more row."""
        if not row.keys() <= self.filled.keys():
            self.filled |= dict.fromkeys(row)
        if "annotator" in row:
            self.annotators.add(row["annotator"])
        if ROW_MARK in row and ":" in as_text(row[ROW_MARK]):
            self.has_review_marks = True
        first = self._run[0] if self._run else row
        self.varying.update([c for c, cell in row.items() if first.get(c) != cell])
        if self.sourced and "source" in row:
            self.sourced = "/" in self._key and bool(_SOURCE.fullmatch(as_text(row["source"])))
        # Each of tomkit's rows repeats all before it, so only the longest history is kept.
        if isinstance(row.get("history"), list):
            if len(row["history"]) >= len(self._longest.get("history", ())):
                self._longest.pop("history", None)
                self._longest = row
            else:
                del row["history"]

    def _flush(self) -> None:
        if self._run:
            self._spool.add(self._key, self._run)
        self._run = []


_TEXT_COLUMNS = frozenset(COLUMNS) - {"strategy"}


def _is_text(cell: object) -> bool:
    return isinstance(cell, str)


def _joined(cell: Any) -> str:
    return "; ".join(filter(None, map(as_text, cell))) if isinstance(cell, list) else as_text(cell)
