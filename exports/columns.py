"""Choosing which extra columns of imported tables are published, and reporting which were."""

from collections.abc import Sequence

from annotate.input.sheets import column_key
from annotate.privacy.outgoing import Outgoing
from annotate.privacy.speakers import SPEAKER
from annotate.workspace.database import Workspace
from annotate.workspace.privacy import PublishedColumns, published_columns, stored_columns
from exports.parquet import outcome_columns, row_columns
from schemas.errors import InputError
from schemas.scheme import Scheme


def chosen_columns(
    workspace: Workspace, publish: str | Sequence[str], unpublish: str | Sequence[str]
) -> PublishedColumns:
    """Return the table columns to publish: those remembered, plus `publish`, minus `unpublish`."""
    remembered = published_columns(workspace).pairs
    if not publish and not unpublish:
        return PublishedColumns(remembered)
    known = sorted({SPEAKER, *stored_columns(workspace), *(name for name, _ in remembered)})
    added, dropped = _spelt(publish, known), _spelt(unpublish, known)
    if both := sorted(added & dropped):
        raise InputError(f"--publish and --unpublish both name {both[0]!r}. Leave one out.")
    kept = {pair for pair in remembered if pair[0] not in dropped}
    return PublishedColumns(frozenset(kept | {(name, "") for name in added}))


def _spelt(given: str | Sequence[str], known: Sequence[str]) -> set[str]:
    found: set[str] = set()
    for name in [given] if isinstance(given, str) else given:
        matching = [one for one in known if column_key(one) == column_key(name)]
        if not matching:
            raise InputError(
                f"There is no column {name!r:.80} to publish. An import keeps the columns that "
                f"hold one value for a whole dialogue. Choose from: {', '.join(known):.500}."
            )
        found.update([name] if name in matching else matching)
    return found


def row_titles(workspace: Workspace, scheme: Scheme, columns: PublishedColumns) -> dict[str, str]:
    """Map each published table column to its title in a scheme's rows.

    A name that tomkit's own columns have taken gets the prefix `column.`.
    """
    names = {name for name, _ in columns.pairs} - {SPEAKER}
    present = names and names & stored_columns(workspace, scheme.name)
    taken = {*row_columns(scheme), *outcome_columns(scheme), "split"}
    return {name: f"column.{name}" if name in taken else name for name in sorted(present)}


def describe_contents(
    outgoing: Outgoing, corpora: Sequence[str], with_columns: bool, with_labels: bool = True
) -> list[str]:
    """Return the lines that tell the user which corpora and columns an export holds and omits.

    `with_columns` is true only for a dataset. Other exports can hold no extra column but the
    speakers' names.
    """
    out = outgoing.columns_out if with_columns else outgoing.columns_out & {SPEAKER}
    behind = outgoing.columns_behind | (outgoing.columns_out - out)
    columns = f", and the columns {', '.join(sorted(out))}" if out else ""
    labels = " with their labels" if with_labels else ", and shows none of their labels"
    lines = [f"It holds the dialogues of {', '.join(corpora)}{labels}{columns}."]
    if names := sorted(behind - {SPEAKER}):
        remedy = " --publish COLUMN adds one." if with_columns else ""
        lines.append(f"These columns stayed behind: {', '.join(names)}.{remedy}")
    if SPEAKER in behind:
        remedy = " --publish speaker keeps the names." if with_columns else ""
        lines.append(f"The speakers' names are replaced by speaker-1, speaker-2 and so on.{remedy}")
    return lines
