"""The columns of the user's own tables: choosing which to publish, and saying which went out."""

from collections.abc import Sequence

from annotate.corpora.sheets import column_key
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
    """Return the remembered columns, with those of `publish` and without those of `unpublish`."""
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
    """Return each published column's title in a scheme's rows. tomkit's own keep theirs."""
    names = {name for name, _ in columns.pairs} - {SPEAKER}
    present = names and names & stored_columns(workspace, scheme.name)
    taken = {*row_columns(scheme), *outcome_columns(scheme), "split"}
    return {name: f"column.{name}" if name in taken else name for name in sorted(present)}


def describe_contents(outgoing: Outgoing, corpora: Sequence[str], with_columns: bool) -> list[str]:
    """Return a line on what an export holds, and one on the columns that stayed behind.

    Only a dataset is `with_columns`: the other exports have no place for any but the speakers.
    """
    out = outgoing.columns_out if with_columns else outgoing.columns_out & {SPEAKER}
    behind = outgoing.columns_behind | (outgoing.columns_out - out)
    columns = f", and the columns {', '.join(sorted(out))}" if out else ""
    lines = [f"It holds the dialogues of {', '.join(corpora)} with their labels{columns}."]
    if behind:
        names = ["speaker (numbered)" if name == SPEAKER else name for name in sorted(behind)]
        remedy = " --publish COLUMN adds one." if with_columns else ""
        lines.append(f"These columns stayed behind: {', '.join(names)}.{remedy}")
    return lines
