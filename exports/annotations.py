"""Every annotator's own labels under a pseudonym, for research on disagreement.

Comments and times stay behind, since they could tell who an annotator is. Exams and checks never
become labels.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import pyarrow as pa

from annotate.privacy.outgoing import Outgoing
from exports.parquet import TEXTS, Columns, Row, row_columns
from exports.rows import label_rows
from schemas.dialogue import Dialogue
from schemas.labels import Label
from schemas.scheme import Scheme
from schemas.versions import Versions

_ADDED = dict.fromkeys(("annotator", "round", "mode"), pa.string()) | {
    "flags": TEXTS,
    "discarded": pa.bool_(),
    "whole_dialogue": pa.bool_(),
}


def annotation_columns(scheme: Scheme) -> Columns:
    return row_columns(scheme) | dict(zip(added_names(scheme), _ADDED.values(), strict=True))


def added_names(scheme: Scheme) -> list[str]:
    """A scheme may have a field called `mode`, and that keeps its name."""
    taken = row_columns(scheme)
    return [f"annotation.{name}" if name in taken else name for name in _ADDED]


def annotation_rows(
    versions: Versions,
    dialogue: Dialogue,
    labels: Iterable[Label],
    outgoing: Outgoing,
    discarded: bool,
) -> Iterator[Row]:
    """Give the rows by annotator and round. A message that no field describes has none."""
    tracks: dict[tuple[int, str | None], dict[int, Label]] = defaultdict(dict)
    for label in labels:
        tracks[label.author, label.round][label.turn] = label
    names = added_names(versions.newest)
    for (author, round_name), own in tracks.items():
        track = {turn: label.values for turn, label in own.items()}
        sources = dict.fromkeys(own, outgoing.source(author))
        for row in label_rows(versions, dialogue, track, own, sources):
            if row["source"]:
                how = own[row["turn"]].origin
                who = outgoing.name(author), round_name and outgoing.round(round_name)
                added = *who, how.mode, how.flags, discarded, how.whole_dialogue
                yield row | dict(zip(names, added, strict=True))
