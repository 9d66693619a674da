"""The dataset rows with each annotator's own labels, for research on disagreement.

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
    """Return the names of the columns that annotators' rows add, such as `annotator` and `mode`.

    A name that one of the scheme's fields has taken gets the prefix `annotation.`.
    """
    taken = row_columns(scheme)
    return [f"annotation.{name}" if name in taken else name for name in _ADDED]


def annotation_rows(
    versions: Versions,
    dialogue: Dialogue,
    labels: Iterable[Label],
    outgoing: Outgoing,
    discarded: bool,
) -> Iterator[Row]:
    """Yield a row for each annotator's own label in a dialogue, grouped by annotator and round."""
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
                shown_round = round_name and outgoing.round(round_name)
                added = (
                    outgoing.name(author),
                    shown_round,
                    how.mode,
                    how.flags,
                    discarded,
                    how.whole_dialogue,
                )
                yield row | dict(zip(names, added, strict=True))
