"""A user's own dialogues: a table with one message a row, and any labels beside it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from annotate.corpora.cells import carry_beliefs, read_cells
from annotate.corpora.corpus import (
    Corpus,
    Message,
    ReadDialogue,
    UnusableError,
    Work,
    names,
    speaker_name,
)
from annotate.corpora.naming import COLUMNS, LabelColumns, label_columns, roles_by_key
from annotate.corpora.notices import Kind
from annotate.corpora.repeats import Said, gather_messages
from annotate.corpora.table import Row, TableReader
from annotate.privacy.speakers import SPEAKER
from schemas.dialogue import Dialogue, Values
from schemas.hashing import normalise
from schemas.identity import SPLIT_SPELLINGS
from schemas.scheme import Scheme

_USED = frozenset(COLUMNS) - {"turn", "role", "messages", "message_id"}


def read(table: TableReader) -> Iterator[ReadDialogue]:
    corpus, naming = table.corpus, table.naming
    by_scheme: dict[str, LabelColumns] = {}
    chosen: dict[tuple[str, ...], Scheme] = {}
    used = set(_USED) | ({"message_id"} if "annotator" in table.filled else set())
    kept: set[str] = set()
    for record, name, rows in table.dialogues():
        with corpus.skipping(record):
            said = gather_messages(rows)
            roles = [naming.role_of(m[0]["speaker"], m[0].get("role", "")) for m in said]
            if (cast := tuple(dict.fromkeys(roles))) not in chosen:
                chosen[cast] = naming.choose_scheme(cast, table.filled)
            scheme = chosen[cast]
            if scheme.name not in by_scheme:
                by_scheme[scheme.name] = _label_columns(table, scheme)
                used |= by_scheme[scheme.name].keys()
            if "role" in rows[0] and roles[0] == naming.role_of(rows[0]["role"]):
                used.add("role")
            columns = by_scheme[scheme.name]
            messages, in_texts = _messages(corpus, scheme, said, roles, "strategy" in columns)
            meta = _meta(rows, used | table.varying)
            dialogue = corpus.build(
                record,
                scheme,
                messages,
                source_id=name,
                background=one_value(corpus, record, rows, "background"),
                meta=meta | {SPEAKER: "\n".join(in_texts)},
                split=split_of(corpus, record, rows),
            )
            kept |= meta.keys()
            works = _works(corpus, record, scheme, dialogue, said, messages, columns)
            yield ReadDialogue(dialogue, owned(table, record, works))
    name_other_columns(table, used, kept)


def owned(table: TableReader, record: str, works: list[Work]) -> list[Work]:
    """Where a file names annotators, a label with no name must not pass for the accepted one."""
    if table.authored or "annotator" not in table.filled:
        return works
    if any(not work.annotator and not work.source for work in works):
        reason = (
            "labels in rows with no annotator were left out; fill in that column, or add --author"
        )
        table.corpus.warn(record, reason, "labels")
    return [work for work in works if work.annotator or work.source]


def name_other_columns(table: TableReader, used: set[str], kept: set[str]) -> None:
    corpus = table.corpus
    if unused := [c or "(no title)" for c in table.filled if c not in used | kept]:
        reason = f"these columns were not used: {', '.join(unused):.500}"
        corpus.warn(
            corpus.file, f"{reason}; if one holds labels, add --column YOURS=FIELD", "columns"
        )
    if facts := [column for column in table.filled if column in kept]:
        reason = (
            f"these columns are no labels: {', '.join(facts):.500}; they are kept with each "
            "dialogue for `qc estimate --by`, and stay out of exports unless you --publish them"
        )
        corpus.warn(corpus.file, reason, "columns")


def one_value(corpus: Corpus, record: str, rows: Sequence[Row], column: str) -> str:
    """A value of the whole dialogue, which may stand in one row or in all."""
    values: list[str] = list(dict.fromkeys(row[column] for row in rows if row.get(column)))
    if len(values) > 1 and len(set(map(normalise, values))) > 1:
        kind: Kind = "split" if column == "split" else "text"
        corpus.warn(record, f"its rows differ in {column}; the first counts", kind)
    return values[0] if values else ""


def split_of(corpus: Corpus, record: str, rows: Sequence[Row]) -> str | None:
    split = one_value(corpus, record, rows, "split")
    if split and normalise(split) not in SPLIT_SPELLINGS:
        raise UnusableError(f"its split {split!r} is not train, validation or test")
    return SPLIT_SPELLINGS.get(normalise(split))


def _label_columns(table: TableReader, scheme: Scheme) -> LabelColumns:
    columns = label_columns(scheme, table.filled)
    # A rulebook marks a paper's scheme. Its corpora carry a strategy column that nobody here
    # has checked, so that column alone must not become accepted labels.
    context = scheme.rulebook is not None and list(columns) == ["strategy"]
    return {} if context and not table.authored and "annotator" not in table.filled else columns


def _messages(
    corpus: Corpus, scheme: Scheme, said: Sequence[Said], roles: Sequence[str], labelled: bool
) -> tuple[list[Message], list[str]]:
    """Return the messages, and the speakers' names that were written into their texts."""
    spelled = roles_by_key(scheme)
    roles = [spelled.get(role, scheme.roles[0]) for role in roles]
    speakers = [" ".join(rows[0]["speaker"].split()).rstrip(":") for rows in said]
    # The first spelling of each name stands for all of them.
    people = {speaker_name(name): name for name in reversed(speakers)}
    sharing = Counter(role for role, _ in {*zip(roles, map(speaker_name, speakers), strict=True)})
    messages = []
    in_texts: dict[str, None] = {}
    for rows, role, speaker in zip(said, roles, speakers, strict=True):
        name, text = people[speaker_name(speaker)], rows[0].get("text", "")
        if scheme.unit == "exchange":
            # One side's messages become one text, so that is where the names must stand.
            if text and sharing[role] > 1:
                text = f"{name}: {text}"
                if speaker_name(name) != speaker_name(role):
                    in_texts[name] = None
            name = ""
        elif speaker_name(name) == speaker_name(role) or (
            name.isdigit() and sharing[role] == 1 < len(spelled)
        ):
            name = ""  # The role itself, or a code for it.
        cell = "" if labelled else rows[0].get("strategy", "")
        strategy = names(re.split("[;,|]", "; ".join(names(cell)))) if cell else ()
        messages.append(Message(role, text, strategy, name))
    if scheme.unit == "exchange" and max(sharing.values()) > 1:
        corpus.tally(
            "several speakers share a role, so each message begins with its speaker's name"
        )
    if not scheme.context_strategy and any(message.strategy for message in messages):
        corpus.tally(
            f"a {scheme.name} dialogue's strategy column is kept, but not used as labels"
            + "; --author NAME makes it that person's labels" * (scheme.rulebook is not None),
            "columns",
        )
    return messages, list(in_texts)


def _meta(rows: Sequence[Row], left_out: set[str]) -> dict[str, str]:
    """The other columns that hold one value, in the first row or in all."""
    return {
        column: cell
        for column, cell in rows[0].items()
        if column and column not in left_out and isinstance(cell, str)
        if column not in ("turn", "message_id") and all(r.get(column, cell) == cell for r in rows)
    }


def _works(
    corpus: Corpus,
    record: str,
    scheme: Scheme,
    dialogue: Dialogue,
    said: Sequence[Said],
    messages: Sequence[Message],
    columns: LabelColumns,
) -> list[Work]:
    """Each author's labels, from the rows of each utterance."""
    if not columns:
        return []
    spoken = [(m.speaker, rows) for m, rows in zip(messages, said, strict=True) if m.text]
    if scheme.unit == "exchange":
        runs = groupby(spoken, lambda pair: pair[0])
        spoken = [(role, [row for _, rows in run for row in rows]) for role, run in runs]
    to_label = {turn.number for turn in scheme.turns(dialogue)}
    size = 2 if scheme.unit == "exchange" else 1
    cells: dict[tuple[str, int], list[Row]] = {}
    for at, (role, rows) in enumerate(spoken):
        turn = (at - dialogue.lead_in) // size + 1
        own = [column for column, (field, _) in columns.items() if field.speaker in (None, role)]
        for row in rows:
            given = {column: row[column] for column in own if column in row}
            if any(column in row and column not in given for column in columns):
                corpus.tally("a label in another speaker's row was ignored", "labels")
            if given and turn in to_label:
                cells.setdefault((row.get("annotator", ""), turn), []).append(given)
            elif given:
                corpus.tally(
                    "a message that is in no turn to label had labels, which were left out",
                    "labels",
                )
    tracks: dict[str, dict[int, Values]] = {}
    for (annotator, turn), rows in cells.items():
        place = f"{record}, turn {turn}" + (f", {annotator}" if annotator else "")
        values = read_cells(corpus, place, columns, rows)
        if any(value is not None for value in values.values()):
            blank = {field.name: None for field, _ in columns.values()}
            tracks.setdefault(annotator, {})[turn] = blank | values
    return [Work(carry_beliefs(scheme, track), name) for name, track in tracks.items()]
