"""Making dialogues and labels from a table that has one message in each row."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from itertools import groupby, pairwise

from annotate.corpora.cells import carry_beliefs, read_cells
from annotate.corpora.column_names import (
    COLUMNS,
    COMMENT,
    LabelColumns,
    label_columns,
    roles_by_key,
)
from annotate.corpora.corpus import (
    Corpus,
    Message,
    ReadDialogue,
    ReadLabels,
    UnusableError,
    names,
    speaker_name,
)
from annotate.corpora.dialogue_rows import DialogueRows, Row
from annotate.corpora.row_comments import RowComments
from annotate.corpora.row_identity import check_one_dialogue, without_repeated_rows, without_repeats
from annotate.corpora.row_order import FILE_ORDER, in_spoken_order, time_column
from annotate.corpora.shapes import SHARED
from annotate.corpora.table_track import completed_track
from annotate.input.files import as_text
from annotate.input.sheets import column_key
from annotate.privacy.speakers import SPEAKER
from schemas.dialogue import Dialogue, Values
from schemas.errors import InputError
from schemas.fields import Link
from schemas.hashing import normalise
from schemas.identity import SPLIT_SPELLINGS
from schemas.ledger import wording
from schemas.scheme import Scheme

MessageRows = list[Row]
"""The rows that hold one message: one for each annotator who has a copy of it."""


def gather_messages(rows: Sequence[Row]) -> list[MessageRows]:
    """Group a dialogue's rows by message, in the order spoken.

    A table with several annotators repeats each message for each of them. The rows' `annotator`
    cells are normalised in place.
    """
    by_annotator: dict[str, list[Row]] = {}
    for row in rows:
        if "annotator" in row:
            row["annotator"] = speaker_name(row["annotator"])
        by_annotator.setdefault(row.get("annotator", ""), []).append(row)
    if not any(by_annotator):
        return [[row] for row in rows]
    if all("message_id" in row for row in rows):
        return _by_id(rows, list(by_annotator.values()))
    copies = sorted(by_annotator.values(), key=len, reverse=True)
    if all(
        _words(a) == _words(b) for copy in copies for a, b in zip(copy, copies[0], strict=False)
    ):
        return [
            [copy[position] for copy in copies if position < len(copy)]
            for position in range(len(copies[0]))
        ]
    return _by_neighbours(rows)


def _words(row: Row) -> tuple[str, str]:
    """Return a row's speaker and its text without punctuation, by which copies of a message match.

    One annotator's spreadsheet may have changed the punctuation.
    """
    text = row.get("text", "")
    return speaker_name(row["speaker"]), wording(text) or text


def _by_id(rows: Sequence[Row], copies: list[list[Row]]) -> list[MessageRows]:
    """Group rows by their `message_id`, and check that each group has one speaker and text."""
    messages: dict[str, MessageRows] = {}
    for row in rows:
        messages.setdefault(row["message_id"], []).append(row)
    for name, said in messages.items():
        said.sort(key=lambda row: "text" not in row)
        if len({_words(row) for row in said if "text" in row}) > 1:
            raise UnusableError(
                f"the rows of its message {name} differ in speaker or text; make them equal, or "
                "give each message an id of its own"
            )
    return [messages[name] for name in _in_order(list(messages), copies)]


def _in_order(ids: list[str], copies: list[list[Row]]) -> list[str]:
    """Return the message ids in an order that agrees with every annotator's rows.

    No one annotator's order will do, since any of them may have left a message out.
    """
    sequences = [list(dict.fromkeys(row["message_id"] for row in copy)) for copy in copies]
    if all(map(str.isdecimal, ids)) and all(s == sorted(s, key=float) for s in sequences):
        return sorted(ids, key=float)
    place = {name: position for position, name in enumerate(ids)}
    sorter = TopologicalSorter[int](dict.fromkeys(place.values(), ()))
    for earlier, later in (pair for sequence in sequences for pair in pairwise(sequence)):
        sorter.add(place[later], place[earlier])
    try:
        sorter.prepare()
    except CycleError:
        raise UnusableError("its annotators' rows differ in order; sort them as spoken") from None
    order, ready = [], list[int]()
    while sorter.is_active():
        for position in sorter.get_ready():
            heappush(ready, position)
        position = heappop(ready)
        sorter.done(position)
        order.append(ids[position])
    return order


def _by_neighbours(rows: Sequence[Row]) -> list[MessageRows]:
    """Group adjacent rows that have the same words and different annotators as one message."""
    messages: list[MessageRows] = []
    for row in rows:
        last = messages[-1] if messages else []
        others = all(row.get("annotator") != other.get("annotator") for other in last)
        if last and others and _words(row) == _words(last[0]):
            last.append(row)
        else:
            messages.append([row])
    # Copies that were edited or cut differently would otherwise be read one after the other.
    first: dict[tuple[str, str], str] = {}
    own, again = Counter[str](), Counter[str]()
    for row, *_ in messages:
        name = row.get("annotator", "")
        own[name] += 1
        again[name] += first.setdefault(_words(row), name) != name
    if any(2 * again[name] >= own[name] for name in own):
        raise UnusableError(
            "its annotators' rows repeat some messages and not others; add a message_id column, "
            "so that it is known which rows are one message"
        )
    return messages


_USED = frozenset(COLUMNS) - {"turn", "role", "messages", "message_id", COMMENT}


def read(table: DialogueRows) -> Iterator[ReadDialogue]:
    """Yield each dialogue of a table of messages with its labels.

    Unusable dialogues are skipped.
    """
    corpus, naming = table.corpus, table.naming
    by_scheme: dict[str, LabelColumns] = {}
    chosen: dict[tuple[str, ...], Scheme] = {}
    used = set(_USED) | ({"message_id"} if "annotator" in table.filled else set())
    order = _order_column(table)
    used |= {"turn", *filter(None, [order, time_column(table.filled)])}
    kept: set[str] = set()
    for record, name, rows in table.dialogues():
        with corpus.skipping(record):
            said = gather_messages(_checked_rows(table, record, rows, order))
            roles = [naming.role_of(m[0]["speaker"], m[0].get("role", "")) for m in said]
            cast = tuple(dict.fromkeys(roles))
            if cast not in chosen:
                chosen[cast] = naming.choose_scheme(cast, table.filled)
            scheme = chosen[cast]
            if scheme.name not in by_scheme:
                by_scheme[scheme.name] = _label_columns(table, scheme)
                if by_scheme[scheme.name]:  # Comments are read only beside labels.
                    used |= {*by_scheme[scheme.name], COMMENT}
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
                meta=meta | table.file_cell | {SPEAKER: "\n".join(in_texts)},
                split=split_of(corpus, record, rows),
            )
            kept |= meta.keys()
            works = _works(
                corpus, record, scheme, dialogue, said, messages, columns, bool(table.authored)
            )
            yield ReadDialogue(dialogue, owned(table, record, works))
    name_other_columns(table, used, kept)


def _order_column(table: DialogueRows) -> str | None:
    """Return the name of the column that `--order` means, `file`, or None if it was not given."""
    if (order := table.naming.order) in (None, FILE_ORDER):
        return order
    (wanted,) = table.naming.name_columns([order])
    for title in (wanted, order):
        for column in table.titles:
            if column_key(column) == column_key(title):
                return column
    raise InputError(
        f"{table.corpus.file} has no column {order!r} (found: {', '.join(table.filled):.200}). "
        "Give --order one of these, or `file`."
    )


def _checked_rows(
    table: DialogueRows, record: str, rows: list[Row], order: str | None
) -> list[Row]:
    """Return a dialogue's rows with each annotator's in the order spoken, and without repeats."""
    known = {*COLUMNS, order, time_column(table.filled)}
    others = [
        column
        for column in table.filled
        if column not in known and column_key(column) not in table.naming.label_keys
    ]
    copies: dict[str, list[Row]] = {}
    for row in rows:
        copies.setdefault(speaker_name(row.get("annotator")), []).append(row)
    checked = []
    for copy in copies.values():
        once = without_repeats(table.corpus, record, copy)
        check_one_dialogue(table, record, once, others)
        once = without_repeated_rows(table.corpus, record, once, order)
        checked += in_spoken_order(record, once, order)
    if len(copies) == 1:
        return checked
    if checked == [row for copy in copies.values() for row in copy] and order in (None, FILE_ORDER):
        return rows  # Which rows are neighbours may be what tells the messages apart.
    return in_spoken_order(record, checked, order or _sorting_column(checked))


def _sorting_column(rows: Sequence[Row]) -> str:
    return "turn" if all("turn" in row for row in rows) else FILE_ORDER


def owned(table: DialogueRows, record: str, works: list[ReadLabels]) -> list[ReadLabels]:
    """Return the labels to keep: if the table has annotators, drop labels with no name, and warn.

    Otherwise a label whose annotator was left blank would be imported as the accepted one.
    """
    if table.authored or "annotator" not in table.filled:
        return works
    if any(not work.annotator and not work.source for work in works):
        reason = (
            "labels in rows with no annotator were left out; fill in that column, or add --author"
        )
        table.corpus.warn(record, reason, "labels")
    return [work for work in works if work.annotator or work.source]


def name_other_columns(table: DialogueRows, used: set[str], kept: set[str]) -> None:
    """Warn of the columns that were not used, and of those kept as dialogues' metadata."""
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
    """Return a column's value for a whole dialogue, which may stand in one of its rows or in all.

    If the rows differ, warn and return "". Raise UnusableError if they differ in their split.
    """
    values: list[str] = list(dict.fromkeys(row[column] for row in rows if row.get(column)))
    if len(values) > 1 and len(set(map(normalise, values))) > 1:
        if column != "split":
            corpus.warn(record, f"its rows differ in {column}, so it is left empty", "text")
            return ""
        if len({SPLIT_SPELLINGS.get(normalise(value), value) for value in values}) > 1:
            raise UnusableError("its rows differ in split; give all of them the same one")
    return values[0] if values else ""


def split_of(corpus: Corpus, record: str, rows: Sequence[Row]) -> str | None:
    """Return the split that a dialogue's rows name (train, validation or test), or None."""
    split = one_value(corpus, record, rows, "split")
    if split and normalise(split) not in SPLIT_SPELLINGS:
        raise UnusableError(f"its split {split!r} is not train, validation or test")
    return SPLIT_SPELLINGS.get(normalise(split))


def _label_columns(table: DialogueRows, scheme: Scheme) -> LabelColumns:
    """Return the table's columns that are read as this scheme's labels."""
    columns = label_columns(scheme, table.filled)
    # A rulebook marks a paper's scheme. Its corpora carry a strategy column that nobody here
    # has checked, so that column alone must not become accepted labels.
    context = scheme.rulebook is not None and list(columns) == ["strategy"]
    return {} if context and not table.authored and "annotator" not in table.filled else columns


def _messages(
    corpus: Corpus,
    scheme: Scheme,
    said: Sequence[MessageRows],
    roles: Sequence[str],
    labelled: bool,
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
        strategy = (
            names(re.split(r"[;,|\uff1b\uff0c\u3001]", "; ".join(names(cell)))) if cell else ()
        )
        time = as_text(rows[0].get(time_column(rows[0]) or "time"))
        messages.append(Message(role, text, strategy, name, time))
    if scheme.unit == "exchange" and max(sharing.values()) > 1:
        corpus.tally(
            "several speakers share a role, so each message begins with its speaker's name"
        )
    if not scheme.context_strategy and any(message.strategy for message in messages):
        reason = f"a {scheme.name} dialogue's strategy column is kept, but not used as labels"
        if scheme.rulebook is not None:
            reason += "; --author NAME makes it that person's labels"
        corpus.tally(reason, "columns")
    return messages, list(in_texts)


def _meta(rows: Sequence[Row], left_out: set[str]) -> dict[str, str]:
    """Return a dialogue's metadata: its other columns that hold one value in all filled rows."""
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
    said: Sequence[MessageRows],
    messages: Sequence[Message],
    columns: LabelColumns,
    authored: bool,
) -> list[ReadLabels]:
    """Return each annotator's labels for a dialogue, read from the label cells of its messages.

    `authored` says that the lead named an author, so that the table is no finished corpus.
    """
    if not columns:
        return []
    comments = RowComments(corpus, columns)
    spoken = [(m.speaker, rows) for m, rows in zip(messages, said, strict=True) if m.text]
    if scheme.unit == "exchange":
        runs = groupby(spoken, lambda pair: pair[0])
        spoken = [(role, [row for _, rows in run for row in rows]) for role, run in runs]
    to_label = {turn.number for turn in scheme.described_turns(dialogue)}
    size = 2 if scheme.unit == "exchange" else 1
    cells: dict[tuple[str, int], list[Row]] = {}
    if not all(m.text for m in messages) and any(isinstance(f, Link) for f, _ in columns.values()):
        raise UnusableError("a message has no text, so its links' numbers are in doubt; fill it in")
    for position, (role, rows) in enumerate(spoken):
        turn = (position - dialogue.lead_in) // size + 1
        own = [column for column, (field, _) in columns.items() if field.speaker in (None, role)]
        for row in rows:
            shared = [c for c in columns if c in row and column_key(c) in row.get(SHARED, ())]
            shared = [c for c in shared if columns[c][0].per != "dialogue"]
            given = {c: row[c] for c in own if c in row and c not in shared}
            if shared:
                corpus.tally("a label that stands beside several messages was left out", "labels")
            elif SHARED not in row and any(c in row and c not in given for c in columns):
                corpus.tally("a label in another speaker's row was ignored", "labels")
            comments.add(turn, row)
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
        tracks.setdefault(annotator, {})[turn] = values
    fields, works = [field for field, _ in columns.values()], []
    for name, read_values in tracks.items():
        finished = not name and not authored
        if track := completed_track(
            corpus, record, scheme, dialogue, read_values, fields, finished
        ):
            works.append(ReadLabels(carry_beliefs(scheme, track), name))
    comments.put_into(works)
    return works
