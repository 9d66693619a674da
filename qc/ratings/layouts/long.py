"""Reading tables with one row for each item and annotator, such as Label Studio's and MTurk's."""

from collections.abc import Sequence

import numpy as np

from qc.ratings.columns import ROLES, is_remark
from qc.ratings.files import ANSWERS
from qc.ratings.labels import members
from qc.ratings.layouts.cells import KEYS, Cells, by_column, keyed, role_columns, rows_of, tiled
from qc.ratings.layouts.option_columns import chosen_options, option_groups
from qc.ratings.user_table import Coded, UserTable, chained, column_option, joined
from schemas.errors import Notice
from schemas.estimates import Ints

LABEL_STUDIO = frozenset({"annotationid", "annotator", "id"})
_BOOKKEEPING = LABEL_STUDIO | {"createdat", "updatedat", "leadtime", "agreement"}
_MOST_LABELS = 20


def read_long(table: UserTable, raters: Sequence[str] | None) -> Cells:
    """Read a table with one row for each item and annotator. Each label column becomes a field."""
    if {"hitid", "workerid"} <= set(table.keys):
        return _read_turk(table, raters)
    found = {role: role_columns(table, role) for role in ROLES}
    rest = table.unused([position for columns in found.values() for position in columns])
    for role in ("annotator", "label", "item"):
        if not found[role]:
            message = f"has no column called {role}. Add {column_option(role, 'TITLE')}"
            message += ", once for each question." if role == "label" else "."
            if rest:
                message += f" Its other columns are: {table.short_list(rest)}."
            if not found["label"] and not found["item"]:
                message += " If each row is all of one annotator's work, add --layout rater-rows."
            raise table.error(message)
    cells = _cells(table, found["label"], raters)
    assert cells.item is not None
    alone = len(cells.item.values) == len(table) and len(cells.rater.values) > 1
    if alone and rest and "item" not in table.given and table.keys[found["item"][0]] != "item":
        raise table.error(
            f"has another {table.title(found['item'][0])!r} in every row, so no item has two "
            f"ratings. Add {column_option('item', table.title(rest[0]))}, or name another."
        )
    table.note(rest, "not used; --column gives a column a role")
    return cells


def read_label_studio(table: UserTable, raters: Sequence[str] | None) -> Cells:
    """Read the ratings in a Label Studio export.

    Such an export mixes each task's data with the answers. Unless the file or the user names the
    answers, they are the columns that differ between the rows of one task.
    """
    if missing := sorted({"id", "annotator"} - set(table.keys)):
        raise table.error(
            f"has no column {missing[0]}, as Label Studio's exports do. Export it as CSV, "
            "JSON-MIN or JSON, or give another --layout."
        )
    table.given.setdefault("item", [table.keys.index("id")])
    table.given.setdefault("annotator", [table.keys.index("annotator")])
    if "label" in table.given:
        return _cells(table, table.given["label"], raters)
    known = [position for position, key in enumerate(table.keys) if key in _BOOKKEEPING]
    rest = table.unused([*known, *role_columns(table, "dialogue"), *role_columns(table, "field")])
    tasks = table.coded(table.keys.index("id"))
    answers = [
        position
        for position in rest
        if table.titles[position] in table.frame.attrs.get(ANSWERS, ())
        or len(joined([tasks, table.coded(position)]).values) > len(tasks.values)
    ]
    answers = [position for position in answers if _holds_labels(table, position)] or role_columns(
        table, "label"
    )
    if not answers:
        raise table.error(
            f"does not show which column holds the answers: {table.short_list(rest)}."
            f" Add {column_option('label', 'TITLE')}, once for each question."
        )
    table.note(
        (position for position in rest if position not in answers),
        "left out as a task's data, free text or spans; --column TITLE=label names the answers",
    )
    return _cells(table, answers, raters)


def _read_turk(table: UserTable, raters: Sequence[str] | None) -> Cells:
    """Read the `Answer.` columns of a Mechanical Turk export, without the rejected assignments."""
    answers = [
        position
        for position in table.unused(())
        if table.titles[position].casefold().startswith("answer.")
    ]
    labels = table.given.get("label") or [
        position for position in answers if _holds_labels(table, position)
    ]
    labels = labels or role_columns(table, "label")
    if not labels:
        raise table.error(f"has no Answer column of labels. Add {column_option('label', 'TITLE')}.")
    if "label" not in table.given:
        table.note(set(answers) - set(labels), "left out as free text; see --column TITLE=label")
    rows = table.rows_with(labels)
    if "assignmentstatus" in table.keys:
        status = table.coded(table.keys.index("assignmentstatus")).take(rows)
        rejected = np.array([value.casefold() == "rejected" for value in status.values])
        if count := int(rejected[status.codes].sum()):
            reason = f"rejected assignments are left out: {count:,}"
            table.notices.append(Notice(table.where, reason))
            rows = rows[~rejected[status.codes]]
    return _cells(table, labels, raters, rows)


def _holds_labels(table: UserTable, position: int) -> bool:
    """Tell whether a column holds labels, and not comments, spans or texts that seldom recur."""
    coded = table.coded(position)
    values = [value for value in coded.values if value]
    if is_remark(table.titles[position]) or any(
        v[0] in "[{" and members(v) is None for v in values
    ):
        return False
    parts = {part for value in values for part in members(value) or [value]}
    numeric = all(part.replace(".", "").lstrip("-").isdecimal() for part in parts)
    return numeric or len(parts) <= max(_MOST_LABELS, coded.filled.sum() / 2)


def _cells(
    table: UserTable, labels: Sequence[int], raters: Sequence[str] | None, rows: Ints | None = None
) -> Cells:
    annotator = role_columns(table, "annotator")
    rows = table.rows_with(labels, annotator) if rows is None else rows
    rater = table.key(annotator, "annotator", rows, fold=True)
    wanted = rows_of(table, rater, raters)
    rows = rows[wanted]
    groups = option_groups(table, labels, rows)
    ticked = {position for columns in groups.values() for position in columns}
    plain = [position for position in labels if position not in ticked]
    answers = [table.coded(position).take(rows) for position in plain]
    answers += [chosen_options(table, columns, rows) for columns in groups.values()]
    times = len(answers)
    item, dialogue, field = (tiled(keyed(table, r, rows), times) for r in KEYS)
    if times > 1:
        titles = by_column(table, plain, rows).values
        titles += [f"{name} (ticked)" if name in titles else name for name in groups]
        question = Coded(np.repeat(np.arange(times), len(rows)), titles)
        field = joined([*filter(None, [field]), question])
    everyone = rater.take(np.tile(wanted, times))
    return Cells(np.tile(rows, times), everyone, chained(answers), item, dialogue, field)
