"""Every annotator's own labels under a pseudonym, for research on disagreement."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import pyarrow as pa

from annotate.workspace.database import Workspace
from annotate.workspace.decisions import discarded_dialogues
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.labels import current_labels, track_of
from exports.credit import Credit
from exports.parquet import TEXTS, Columns, row_columns
from schemas.scheme import Scheme


def annotation_columns(scheme: Scheme) -> Columns:
    texts = dict.fromkeys(("annotator", "round", "mode"), pa.string())
    return row_columns(scheme) | texts | {"flags": TEXTS, "discarded": pa.bool_()}


def annotation_rows(
    workspace: Workspace, scheme: Scheme, credit: Credit
) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """A split, and one annotator's rows for one of its dialogues.

    Discarded dialogues are here too, since they hold the worst disagreements. Comments and times
    are not, since they could tell who an annotator is. Exams and checks never become labels.
    """
    discarded = discarded_dialogues(workspace)
    ids = workspace.db.execute(
        "SELECT id FROM dialogues d WHERE scheme = ? AND EXISTS (SELECT 1 FROM labels l JOIN "
        "authors a ON a.id = l.author WHERE l.dialogue = d.id AND a.kind = 'annotator') "
        "ORDER BY seq",
        [scheme.name],
    ).fetchall()
    for (name,) in ids:
        dialogue = get_dialogue(workspace, name)
        by_author = groupby(
            current_labels(workspace, name), lambda label: (label.author, label.round)
        )
        for (author, round_name), group in by_author:
            if credit.authors[author].kind != "annotator":
                continue
            labels = {label.turn: label for label in group}
            track = {turn: credit.scrub(v) for turn, v in track_of(labels.values()).items()}
            rows = scheme.rows(dialogue, track, dict.fromkeys(labels, credit.source(author)))
            yield (
                str(dialogue.split),
                [
                    row
                    | {
                        "annotator": credit.name(author),
                        "round": credit.scrub(round_name),
                        "mode": labels[row["turn"]].context.get("mode"),
                        "flags": labels[row["turn"]].context.get("flags", []),
                        "discarded": name in discarded,
                    }
                    for row in rows
                ],
            )
