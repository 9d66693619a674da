"""The dataset rows that put each run's pre-tags beside the accepted labels."""

from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa

from annotate.pretag.builtin.tagger import is_given
from annotate.workspace.labels import Author, pretags_of
from annotate.workspace.runs import run_track
from exports.parquet import Columns, Row, label_columns, version_columns
from exports.rows import label_rows
from exports.selection import Published, Selection
from schemas.labels import Label
from schemas.scheme import Scheme


def prediction_columns(scheme: Scheme) -> Columns:
    columns = {"dialogue_id": pa.string(), "turn": pa.int32(), "run": pa.string()}
    for side in ("predicted", "checked"):
        columns |= {f"{side}_{name}": kind for name, kind in label_columns(scheme).items()}
    columns |= {f"confidence_{field.name}": pa.float64() for field in scheme.fields}
    return columns | {"source": pa.string()} | version_columns(scheme)


def predicted_labels(
    selection: Selection, dialogue_id: str, runs: Sequence[Author]
) -> dict[int, dict[int, Label]]:
    """Return each run's pre-tags for a dialogue, by run id and turn, skipping empty ones."""
    found = {run.id: pretags_of(selection.workspace, dialogue_id, run.id) for run in runs}
    return {
        run: {turn: x for turn, x in labels.items() if any(map(is_given, x.values.values()))}
        for run, labels in found.items()
    }


def prediction_rows(
    selection: Selection, published: Published, drafts: Mapping[int, Mapping[int, Label]]
) -> Iterator[Row]:
    """Yield a row for each run's pre-tag in a dialogue, with the accepted label beside it.

    A run's beliefs follow from its own earlier pre-tags alone, never from accepted labels.
    """
    dialogue, versions, workspace = published.dialogue, published.versions, selection.workspace
    scheme, names = versions.newest, label_columns(versions.newest)
    checked = {
        row["turn"]: {f"checked_{name}": row[name] for name in names}
        for row in scheme.rows(dialogue, published.track, published.sources)
    }
    for author, labels in drafts.items():
        run = selection.outgoing.name(author)
        selection.going_out(published.stored.corpus, dialogue, labels.values())
        track = run_track(workspace, published.stored.id, author)
        track = selection.outgoing.values(track, published.stored)
        sources = dict.fromkeys(labels, run)
        for row in label_rows(versions, dialogue, track, labels, sources):
            if label := labels.get(turn := row["turn"]):
                yield (
                    {name: row[name] for name in ("dialogue_id", "turn", *version_columns(scheme))}
                    | {"run": run, "source": published.sources.get(turn)}
                    | {f"predicted_{name}": row[name] for name in names}
                    | {f"confidence_{name}": share for name, share in label.confidence.items()}
                    | checked.get(turn, {})
                )
