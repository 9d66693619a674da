"""Working out which layout a table of ratings has. If it could have two, the user is asked."""

from collections.abc import Callable, Sequence

from annotate.input.sheets import column_key
from qc.ratings.columns import RESPONDENT, names_a_question, names_a_rater
from qc.ratings.layouts.cells import USUAL, Cells, role_columns
from qc.ratings.layouts.counts import looks_like_counts, looks_like_cross, read_counts, read_cross
from qc.ratings.layouts.long import LABEL_STUDIO, read_label_studio, read_long
from qc.ratings.layouts.wide import read_rater_rows, read_wide, value_columns
from qc.ratings.user_table import UserTable, column_option
from schemas.errors import InputError

LAYOUTS: dict[str, Callable[[UserTable, Sequence[str] | None], Cells]] = {
    "long": read_long,
    "wide": read_wide,
    "rater-rows": read_rater_rows,
    "counts": read_counts,
    "cross": read_cross,
    "label-studio": read_label_studio,
}
_OR_WIDE = "or --layout wide if each column is an annotator"


def spell_layout(name: str) -> str:
    """Return the layout that a user's spelling of `--layout` means, or raise InputError."""
    for layout in LAYOUTS:
        if column_key(layout) == column_key(name):
            return layout
    raise InputError(f"There is no --layout {name!r}. Choose from {', '.join(LAYOUTS)}.")


def find_layout(table: UserTable, raters: Sequence[str] | None) -> str:
    """Return the name of a table's layout, going by its columns.

    Raise InputError if it is unclear.
    """
    if LABEL_STUDIO.issubset(table.keys):
        return "label-studio"
    annotator, labels = role_columns(table, "annotator"), role_columns(table, "label")
    if labels and (annotator or not raters):
        if not annotator:
            raise table.error(
                f"has a column {table.title(labels[0])!r} but none called annotator. Add "
                f"{column_option('annotator', 'TITLE')}, or name the annotators' columns with "
                f"--raters A,B. {USUAL}"
            )
        return "long"
    if len(annotator) > 1 or (raters and not annotator):
        return "wide"
    if annotator:
        once = len(table.coded(annotator[0]).values) == len(table) > 1
        return "rater-rows" if once and not role_columns(table, "item") else "long"
    _check_wide(table)
    return "wide"


def _check_wide(table: UserTable) -> None:
    """Raise InputError if a table that seems to have a column for each rater may not."""
    if looks_like_cross(table):
        raise table.error(
            "lists the same labels down its side and across its top. Add --layout cross if its "
            f"cells count how two raters' labels met, {_OR_WIDE}."
        )
    used = value_columns(table)
    titles = [table.titles[position] for position in used]
    if len(used) < 2 or all(map(names_a_rater, titles)):
        return
    if looks_like_counts(table, used):
        raise table.error(
            "looks like counts: its rows add up to about the same. Add --layout counts if each "
            f"cell says how many raters gave its column's label, {_OR_WIDE}."
        )
    # A form numbers its respondents under a title such as `id`.
    items = role_columns(table, "item")
    if "item" in table.given or any(
        table.keys[position] not in ("id", "index", "unnamed0") for position in items
    ):
        return
    if form := [position for position in table.unused(()) if table.keys[position] in RESPONDENT]:
        sign = f"has a column {table.title(form[0])!r}, as a form's answers do"
    elif all(map(names_a_question, titles)):
        sign = f"has columns named like items, such as {titles[0]!r}"
    elif not items and len(used) > max(len(table), 3):
        sign = f"would have {len(used)} raters but {len(table)} items"
    else:
        return
    raise table.error(f"{sign}. Add --layout rater-rows if each row is an annotator, {_OR_WIDE}.")
