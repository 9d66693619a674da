"""A user's own dialogues: a table with one utterance a row."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from annotate.corpora.corpus import Corpus, Message, Records, UnusableError, names, speaker_name
from annotate.corpora.sheets import HEADER_WITHIN, Sheet, column_key
from schemas.errors import InputError, Notice
from schemas.hashing import normalise
from schemas.identity import SPLIT_SPELLINGS
from schemas.registry import SCHEMES

REQUIRED = ("dialogue_id", "speaker", "text")
COLUMNS = (*REQUIRED, "background", "strategy", "split")
_SCHEME_OF = {role: scheme for scheme in SCHEMES.values() for role in scheme.roles}

Row = tuple[str, dict[str, str]]


@dataclass(frozen=True)
class Naming:
    """A user's own names, each mapped to one of our roles or columns."""

    speakers: Mapping[str, str] = field(default_factory=dict)
    columns: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for kind, given, known in (
            ("role", self.speakers, tuple(_SCHEME_OF)),
            ("column", self.columns, COLUMNS),
        ):
            for name in given.values():
                if normalise(name) not in known:
                    raise InputError(f"There is no {kind} {name!r}. Choose {', '.join(known)}.")

    @property
    def column_of(self) -> dict[str, str]:
        """By column key. A column that the user has named no longer goes by our name for it."""
        own = {column_key(title): normalise(ours) for title, ours in self.columns.items()}
        return {column_key(c): c for c in COLUMNS if c not in own.values()} | own


def recognises(record: dict[str, Any], naming: Naming) -> bool:
    column_of = naming.column_of
    return {column_of.get(column_key(key)) for key in record} >= set(REQUIRED)


def read_records(corpus: Corpus, records: Records, naming: Naming) -> None:
    rows: list[Row] = []
    column_of = naming.column_of

    def collect(record: str, value: Any) -> None:
        if not isinstance(value, dict):
            raise UnusableError("it is not an object")
        cells = {column_of.get(column_key(key), ""): cell for key, cell in value.items()}
        rows.append((record, {c: "; ".join(names(cells.get(c))) for c in COLUMNS}))

    corpus.each(records, collect)
    _read_rows(corpus, rows, naming)


def read_sheets(corpus: Corpus, sheets: Sequence[Sheet], naming: Naming) -> None:
    """Read every sheet that has the columns; one sheet must."""
    headers = [_header(sheet, naming) for sheet in sheets]
    if all(header is None for header in headers):
        found = next((cells for sheet in sheets for _, cells in sheet.rows if len(cells) > 1), [])
        raise InputError(
            f"{corpus.file} is not a known corpus, nor a table with the columns "
            f"{', '.join(REQUIRED)}"
            + (f" (found: {', '.join(found):.200})" if found else "")
            + ". Add that header row, or name your columns with --column YOURS=text."
        )
    rows: list[Row] = []
    for sheet, header in zip(sheets, headers, strict=True):
        if header is not None:
            rows += _rows(sheet, header, naming)
        elif sheet.rows:
            corpus.warn(sheet.name, "it has no header with the needed columns and was not read")
    _read_rows(corpus, rows, naming)


def _header(sheet: Sheet, naming: Naming) -> int | None:
    start = enumerate(sheet.rows[:HEADER_WITHIN])
    return next((at for at, (_, row) in start if recognises(dict.fromkeys(row), naming)), None)


def _rows(sheet: Sheet, header: int, naming: Naming) -> Iterator[Row]:
    line, titles = sheet.rows[header]
    column_of = naming.column_of
    columns = [column_of.get(column_key(title), "") for title in titles]
    for column in COLUMNS:
        if columns.count(column) > 1:
            raise InputError(f"{sheet.name}, row {line}: two columns are {column}. Rename one.")
    for line, cells in sheet.rows[header + 1 :]:
        record = f"{sheet.name}, row {line}"
        if any(cells[len(titles) :]):
            raise InputError(
                f"{record} has more cells than the header. Put quotes around a text that holds "
                "the separator, or give every column a title."
            )
        if cells != titles:  # Files that were joined repeat their header.
            yield record, dict.fromkeys(COLUMNS, "") | dict(zip(columns, cells, strict=False))


def _read_rows(corpus: Corpus, rows: Sequence[Row], naming: Naming) -> None:
    roles = {speaker_name(name): normalise(role) for name, role in naming.speakers.items()}
    grouped: dict[str, list[dict[str, str]]] = {}
    above = ""
    # pandas writes 7 as 7.0 in a column that has a gap.
    suffix = ".0" if all(re.fullmatch(r"(\d+\.0)?", row["dialogue_id"]) for _, row in rows) else ""
    for record, row in rows:
        if not row["speaker"] or not (row["dialogue_id"] or above):
            lacking = "dialogue_id" if row["speaker"] else "speaker"
            corpus.skipped.append(Notice(record, f"the row has no {lacking}"))
            continue
        if not row["dialogue_id"]:
            corpus.tally("a row without a dialogue_id was given that of the row above")
        above = " ".join(row["dialogue_id"].removesuffix(suffix).split()) or above
        speaker = speaker_name(row["speaker"])
        row["speaker"] = roles.get(speaker, speaker)
        grouped.setdefault(above, []).append(row)
    corpus.each(
        ((f"{corpus.file}, dialogue {name}", name) for name in grouped),
        lambda record, name: _read_dialogue(corpus, record, name, grouped[name]),
    )


def _read_dialogue(corpus: Corpus, record: str, name: str, rows: list[dict[str, str]]) -> None:
    speakers = list(dict.fromkeys(row["speaker"] for row in rows))
    strangers = [speaker for speaker in speakers if speaker not in _SCHEME_OF]
    if strangers and (len(speakers) <= 2 or strangers == speakers):
        many = "it has more than two speakers, and " if len(speakers) > 2 else ""
        raise UnusableError(
            f"{many}the speaker {strangers[0]!r} is none of {', '.join(_SCHEME_OF)}; "
            f"say which it is with --speaker '{strangers[0]}=ROLE'"
        )
    scheme = next(_SCHEME_OF[speaker] for speaker in speakers if speaker in _SCHEME_OF)
    split = _only(corpus, record, rows, "split")
    if split and normalise(split) not in SPLIT_SPELLINGS:
        raise UnusableError(f"its split {split!r} is not train, validation or test")
    if not scheme.context_strategy and any(row["strategy"] for row in rows):
        corpus.tally(f"a {scheme.name} dialogue's strategy column is kept, but not used as labels")
    corpus.add(
        record,
        scheme,
        [
            Message(row["speaker"], row["text"], names(re.split("[;,|]", row["strategy"])))
            for row in rows
        ],
        source_id=name,
        background=_only(corpus, record, rows, "background"),
        split=SPLIT_SPELLINGS.get(normalise(split)),
    )


def _only(corpus: Corpus, record: str, rows: list[dict[str, str]], column: str) -> str:
    """A value of the whole dialogue, which may stand in one row or in all."""
    values = list(dict.fromkeys(filter(None, (row[column] for row in rows))))
    if len(set(map(normalise, values))) > 1:
        corpus.warn(record, f"its rows differ in {column}; the first counts")
    return values[0] if values else ""
