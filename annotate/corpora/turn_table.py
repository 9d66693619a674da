"""Reading tables with one turn in each row: tomkit's exports, and labels by dialogue and turn."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from annotate.corpora.cells import carry_beliefs, read_cells, structured
from annotate.corpora.column_names import (
    CHOSEN_ANSWER,
    COLUMNS,
    COMMENT,
    ROW_COLUMNS,
    ROW_MARK,
    Naming,
    checked_column,
    label_columns,
    roles_by_key,
)
from annotate.corpora.corpus import (
    Message,
    ReadDialogue,
    ReadLabels,
    UnusableError,
    names,
    objects,
    speaker_name,
)
from annotate.corpora.dialogue_rows import DialogueRows, Row, with_position
from annotate.corpora.row_comments import RowComments
from annotate.corpora.shared_columns import name_other_columns, one_value, owned, split_of
from annotate.corpora.table_track import completed_track
from annotate.input.files import as_text
from schemas.dialogue import Dialogue, Turn
from schemas.errors import InputError
from schemas.fields import empty_value, option_key
from schemas.row_cells import added_columns
from schemas.scheme import Scheme


def read(table: DialogueRows) -> Iterator[ReadDialogue]:
    """Yield the dialogues and labels of a table of turns that tomkit exported.

    Each dialogue is rebuilt from its rows' `history`, as far as its last labelled turn.
    """
    schemes = {}
    for record, name, rows in table.dialogues():
        with table.corpus.skipping(record):
            scheme, dialogue = _rebuild(table, record, name, rows)
            schemes[scheme.name] = scheme
            works = attach(table, record, scheme, dialogue, rows)
            for work in works:
                work.track = carry_beliefs(scheme, work.track)
            yield ReadDialogue(dialogue, works)
    name_unused(table, list(schemes.values()))


def name_unused(table: DialogueRows, schemes: Sequence[Scheme]) -> None:
    """Warn of the columns in a table of turns that none of these schemes has a use for."""
    used = {*COLUMNS, *ROW_COLUMNS}
    if CHOSEN_ANSWER in table.titles:
        # A judge's verdicts are stored without comments.
        used.remove(COMMENT)
    used |= {c for s in schemes for c in (*label_columns(s, table.filled), *s.text_columns)}
    used |= {name for s in schemes for field in s.fields for name in added_columns(field)}
    used |= {s.resolved_column(field) for s in schemes for field in s.belief_fields}
    used |= {checked_column(scheme) for scheme in schemes}
    used |= {f"({title})" for title in ("said", "disputed", "answers")}
    used |= {"opener" for scheme in schemes if scheme.either_opens}
    if schemes:
        name_other_columns(table, used - (set() if table.sourced else {"source"}), set())


def attach(
    table: DialogueRows, record: str, scheme: Scheme, dialogue: Dialogue, rows: Sequence[Row]
) -> list[ReadLabels]:
    """Return each author's labels for a known dialogue, read from its rows in a table of turns.

    Beliefs are still the list of those held at each turn, and not yet changes.
    """
    corpus, works = table.corpus, dict[tuple[str, str, str | None], ReadLabels]()
    labelled = label_columns(scheme, table.filled)
    fields = [field for field, _ in labelled.values()]
    # tomkit's own rows also have null for a field that is disputed.
    finished = not table.authored and not table.sourced
    doubtful: set[tuple[int, int, str]] = set()
    comments = RowComments(corpus, labelled, record)
    marks, unparsed = dict[int, str](), set[tuple[int, str]]()
    for place, turn, row in rows_by_turn(table, record, scheme, dialogue, rows):
        described = scheme.fields_about(turn)
        columns = {c: held for c, held in labelled.items() if held[0] in described}
        if any(column in row and column not in columns for column in labelled):
            corpus.tally("a label in another speaker's row was ignored", "labels", place)
        comments.add(turn.number, row)
        values = read_cells(corpus, place, columns, [row])
        unparsed |= {(turn.number, name) for name, value in values.items() if value is None}
        if ROW_MARK in row:
            marks[turn.number] = as_text(row[ROW_MARK])
        if finished and "annotator" not in row:
            here = scheme.fields_at(turn)
            empty = [f for f in here if f.optional and f.per == "turn" and f in fields]
            values = {field.name: empty_value(field) for field in empty} | values
        if all(value is None for value in values.values()) and CHOSEN_ANSWER not in row:
            continue
        ours = table.sourced and "source" in row
        key = speaker_name(row.get("annotator")), as_text(row["source"]) if ours else ""
        round_name = (as_text(row.get("round")) or None) if ours else None
        work = works.setdefault((*key, round_name), ReadLabels({}, *key, round_name))
        work.places[turn.number] = place
        if ours and "accepted" in row and "accepted" not in labelled:
            yes = option_key(row["accepted"]) in ("true", "1")
            work.accepted = (work.accepted or set()) | ({turn.number} if yes else set())
        if CHOSEN_ANSWER in row:
            work.chosen[turn.number] = _letter(as_text(row[CHOSEN_ANSWER]))
        if ours and "disputed" not in labelled:
            work.disputed |= {(turn.number, n) for n in names(structured(row.get("disputed")))}
        values = {field.name: None for field, _ in columns.values()} | values
        earlier = work.track.setdefault(turn.number, values)
        if earlier != values:
            for name, value in values.items():
                if value is not None and earlier.get(name) not in (None, value):
                    doubtful.add((id(work), turn.number, name))
                    reason = f"it comes twice with different labels, so {name} is left empty"
                    corpus.warn(place, reason, "labels")
                if (id(work), turn.number, name) in doubtful:
                    earlier[name] = None
                elif value is not None:
                    earlier[name] = value
        elif ours and "mode" in row:
            work.contexts[turn.number] = {
                "mode": row["mode"],
                "flags": list(names(row.get("flags"))),
            }
    for work in works.values():
        filled = {
            n: {k: v for k, v in own.items() if v is not None} for n, own in work.track.items()
        }
        done = completed_track(corpus, record, scheme, dialogue, filled, (), finished=False)
        work.marks, work.unparsed = marks, unparsed
        work.unusable = {n for n, _ in unparsed} | {
            n
            for n, own in filled.items()
            for name in own
            if scheme.field(name).per == "turn" and done.get(n, {}).get(name) is None
        }
        # A row with no usable value stays, since it may hold a judge's choice.
        kept = {
            n: dict.fromkeys(own) for n, own in work.track.items() if n in done or n in work.chosen
        }
        work.track = {n: kept.get(n, {}) | done.get(n, {}) for n in sorted({*kept, *done})}
    _carry_accepted(scheme, works.values())
    comments.put_into(list(works.values()))
    return owned(table, record, list(works.values()))


def _letter(cell: str) -> str:
    """Return the letter in a judge's cell such as `a`, `(A)` or `Answer A`, or else the cell."""
    found = re.fullmatch(r"\W*(?:answer\W*)?([a-z]\d*)[\s.)\]\"']*", cell, re.I)
    return found[1].upper() if found else cell


def _carry_accepted(scheme: Scheme, works: Iterable[ReadLabels]) -> None:
    """Turn the accepted rows' beliefs into changes together, if they are by several authors.

    An accepted row lists the beliefs that follow from all accepted turns, whoever labelled each.
    """
    owners: dict[int, ReadLabels] = {}
    for work in works:
        published = work.source and not work.annotator and not work.source.startswith("pretag:")
        unsaid = work.track if published else ()
        owners |= dict.fromkeys(unsaid if work.accepted is None else work.accepted, work)
    if len({id(work) for work in owners.values()}) > 1:
        track = {turn: work.track[turn] for turn, work in owners.items()}
        for turn, values in carry_beliefs(scheme, track).items():
            owners[turn].track[turn] = values


def rows_by_turn(
    table: DialogueRows, record: str, scheme: Scheme, dialogue: Dialogue, rows: Sequence[Row]
) -> Iterator[tuple[str, Turn, Row]]:
    """Yield the place, turn and row for each row whose `turn` is one that the scheme labels.

    Any other row that holds labels is noted as skipped.
    """
    turns = {str(turn.number): turn for turn in scheme.described_turns(dialogue)}
    if not (labelled := label_columns(scheme, table.titles)):
        fields = ", ".join(field.name for field in scheme.fields)
        raise UnusableError(f"no column is one of its fields ({fields}); add --column YOURS=FIELD")
    # Labels counted from 0 would all land one turn early.
    if any(option_key(row.get("turn")) == "0" for row in rows):
        raise InputError(f"{record} has a turn 0, and turns are counted from 1. Renumber them.")
    for row in rows:
        place = with_position(f"{record}, turn {row.get('turn')}", [row])
        if turn := turns.get(option_key(row.get("turn"))):
            yield place, turn, row
        elif row.keys() & labelled.keys():
            span = f"{min(map(int, turns))} to {max(map(int, turns))}" if turns else "none"
            table.corpus.skip(place, f"it is not among the turns to label ({span})", "row")


def _rebuild(
    table: DialogueRows, record: str, name: str, rows: list[Row]
) -> tuple[Scheme, Dialogue]:
    """Return the scheme and the dialogue that the row with the longest `history` describes."""
    for row in rows:
        row["history"] = structured(row.get("history", ""))
    last = max(
        rows, key=lambda row: len(row["history"]) if isinstance(row["history"], list) else -1
    )
    before = [(as_text(m.get("speaker")), as_text(m.get("text"))) for m in objects(last, "history")]
    naming, own = table.naming, as_text(last.get("scheme"))
    if naming.scheme is None and own in naming.schemes and "scheme" not in naming.label_keys:
        naming = replace(naming, scheme=own)
    if "text" in last:
        said = [*before, (last["speaker"], last["text"])]
        known = (*objects(last, "history"), *rows)
        stated = {as_text(m.get("speaker")): as_text(m["role"]) for m in known if "role" in m}
        roles = [naming.role_of(speaker, stated.get(speaker, "")) for speaker, _ in said]
        scheme = naming.choose_scheme(tuple(dict.fromkeys(roles)), table.filled)
        spelled = [roles_by_key(scheme).get(role, scheme.roles[0]) for role in roles]
        messages = [
            Message(role, text, name="" if speaker_name(who) == speaker_name(role) else who)
            for role, (who, text) in zip(spelled, said, strict=True)
        ]
    else:
        scheme = _exchange_scheme(table, naming, last)
        texts = [as_text(last[column]) for column in scheme.text_columns]
        exchange = list(zip(scheme.roles, texts, strict=True))
        if scheme.either_opens and last.get("opener") not in scheme.roles:
            raise UnusableError("its column opener must say which role speaks first")
        if scheme.either_opens and last["opener"] != scheme.roles[0]:
            exchange.reverse()
        said = [*before, *exchange]
        lead_in = int(said[0][0] != scheme.roles[0])
        context = {
            lead_in + 2 * int(option_key(row["turn"])) - 1: names(structured(row.get("strategy")))
            for row in rows
            if scheme.context_strategy and option_key(row["turn"]).isdecimal()
        }
        messages = [
            Message(who, text, context.get(position, ()))
            for position, (who, text) in enumerate(said)
        ]
    dialogue = table.corpus.build(
        record,
        scheme,
        messages,
        source_id=name,
        background=one_value(table.corpus, record, rows, "background"),
        split=split_of(table.corpus, record, rows),
        exported={"id": name},
    )
    if str(len(dialogue.turns)) != option_key(last.get("turn")):
        raise UnusableError(f"the history of turn {last.get('turn')} is not the turns before it")
    return scheme, dialogue


def _exchange_scheme(table: DialogueRows, naming: Naming, row: Row) -> Scheme:
    """Return the scheme whose roles are the titles of this row's two text columns."""
    fitting = [
        scheme
        for scheme in naming.schemes.values()
        if scheme.unit == "exchange" and row.keys() >= set(scheme.text_columns)
    ]
    if not fitting:
        raise UnusableError("no scheme has its columns; add it with `annotate scheme add DIR`")
    named = [scheme for scheme in fitting if naming.scheme in (None, scheme.name)]
    if not named:
        raise UnusableError(f"it is a {fitting[0].name} dialogue, not {naming.scheme}", "scheme")
    if len(named) > 1:
        options = " or ".join(f"--scheme {scheme.name}" for scheme in named)
        raise InputError(
            f"{table.corpus.file} fits more than one scheme. Say which with {options}."
        )
    return named[0]
