"""Gathering the label cells of a table of messages by annotator and turn."""

from collections.abc import Sequence
from itertools import groupby

from annotate.corpora.cells import carry_beliefs, read_cells
from annotate.corpora.column_names import LabelColumns
from annotate.corpora.corpus import Corpus, Message, ReadLabels, UnusableError
from annotate.corpora.dialogue_rows import POSITION, Row, with_position
from annotate.corpora.message_copies import MessageRows
from annotate.corpora.repeated_concerns import without_unclear_cells
from annotate.corpora.row_comments import RowComments
from annotate.corpora.shapes import SHARED
from annotate.corpora.table_track import completed_track
from annotate.input.sheets import column_key
from schemas.dialogue import Dialogue, Values
from schemas.fields import Link
from schemas.scheme import Scheme


def labels_in_rows(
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
                given |= {POSITION: row[POSITION]} if POSITION in row else {}
                cells.setdefault((row.get("annotator", ""), turn), []).append(given)
            elif given:
                corpus.tally(
                    "a message that is in no turn to label had labels, which were left out",
                    "labels",
                )
    tracks: dict[str, dict[int, Values]] = {}
    places: dict[str, dict[int, str]] = {}
    for (annotator, turn), rows in cells.items():
        place = with_position(f"{record}, turn {turn}", rows) + (
            f", {annotator}" if annotator else ""
        )
        places.setdefault(annotator, {})[turn] = place
        values = read_cells(corpus, place, columns, rows)
        tracks.setdefault(annotator, {})[turn] = values
    fields, works = [field for field, _ in columns.values()], []
    for name, read_values in tracks.items():
        finished = not name and not authored
        if track := completed_track(
            corpus, record, scheme, dialogue, read_values, fields, finished
        ):
            unparsed = {(n, f) for n, own in read_values.items() for f in own if own[f] is None}
            work = ReadLabels(track, places=places[name], unparsed=unparsed)
            track = without_unclear_cells(corpus, record, scheme, work, {}, finished)
            works.append(ReadLabels(carry_beliefs(scheme, track), name))
    comments.put_into(works)
    return works
