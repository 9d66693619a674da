"""Making dialogues and labels from a table that has one message in each row."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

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
    names,
    speaker_name,
)
from annotate.corpora.dialogue_rows import POSITION, DialogueRows, Row
from annotate.corpora.message_copies import MessageRows, gather_messages
from annotate.corpora.message_labels import labels_in_rows
from annotate.corpora.row_identity import check_one_dialogue, without_repeated_rows, without_repeats
from annotate.corpora.row_order import FILE_ORDER, in_spoken_order, time_column
from annotate.corpora.shared_columns import name_other_columns, one_value, owned, split_of
from annotate.input.files import as_text
from annotate.input.sheets import column_key
from annotate.privacy.speakers import SPEAKER
from schemas.errors import InputError
from schemas.scheme import Scheme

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
            works = labels_in_rows(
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
        if column not in ("turn", "message_id", POSITION)
        if all(r.get(column, cell) == cell for r in rows)
    }
