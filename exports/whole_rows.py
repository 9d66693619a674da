"""The configurations with a row for each dialogue and for each speaker, for fields with `per`."""

from collections.abc import Iterator

import pyarrow as pa

from annotate.workspace.database import Workspace
from annotate.workspace.labels import get_labels
from exports.parquet import Columns, Row, field_columns
from exports.selection import Published
from schemas.dialogue import Dialogue
from schemas.scheme import Scheme

_PER = ("dialogue", "speaker")


def whole_columns(scheme: Scheme) -> dict[str, Columns]:
    """Return the columns of `SCHEME_dialogues` and `SCHEME_speakers`, where a field needs them."""
    found = {}
    for per in _PER:
        if fields := [field for field in scheme.fields if field.per == per]:
            keys = (
                ["dialogue_id", "background"]
                if per == "dialogue"
                else ["dialogue_id", "speaker", "role"]
            )
            labels = {name: kind for f in fields for name, kind in field_columns(f).items()}
            found[f"{scheme.name}_{per}s"] = (
                dict.fromkeys(keys, pa.string()) | labels | {"source": pa.string()}
            )
    return found


def whole_rows(published: Published, workspace: Workspace) -> dict[str, list[Row]]:
    """Return a dialogue's rows in those configurations, from the turns that hold their labels."""
    scheme = published.versions.newest
    columns = whole_columns(scheme)
    found: dict[str, list[Row]] = {name: [] for name in columns}
    answered = published.answered if columns else set()
    for row in published.rows() if columns else ():
        for per, who, names in _answered_at(scheme, published.dialogue, row["turn"], answered):
            name = f"{scheme.name}_{per}s"
            others = {n for f in scheme.fields if f.name not in names for n in field_columns(f)}
            cells = {column: row.get(column) for column in columns[name] if column not in others}
            own = published.outcome.fields("accepted").get(row["turn"], {})
            labels = get_labels(workspace, {own[n].label or 0 for n in names if n in own})
            if len(authors := {label.author for label in labels.values()}) == 1:
                cells["source"] = published.outgoing.source(authors.pop())
            found[name].append(cells | who)
    return found


def _answered_at(
    scheme: Scheme, dialogue: Dialogue, number: int, answered: set[tuple[int, str]]
) -> Iterator[tuple[str, Row, list[str]]]:
    """Yield, for each row that a turn gives, its `per`, its speaker's cells and its fields."""
    fields = [f for f in scheme.fields_at(dialogue.turn(number)) if (number, f.name) in answered]
    if names := [field.name for field in fields if field.per == "dialogue"]:
        yield "dialogue", {}, names
    for said in dialogue.turn(number).said:
        if names := [
            f.name for f in fields if f.per == "speaker" and f.speaker in (None, said.speaker)
        ]:
            yield "speaker", {"speaker": said.name or said.speaker, "role": said.speaker}, names
