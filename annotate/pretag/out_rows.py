"""Writing a run's pre-tags to the file that `--out` names, with one JSON line for each turn."""

import json
from collections.abc import Iterable
from pathlib import Path

from annotate.output.files import check_output, writing
from annotate.privacy.outgoing import Outgoing
from annotate.workspace.database import Workspace
from annotate.workspace.dialogues import get_dialogue, was_imported
from annotate.workspace.labels import Author
from annotate.workspace.runs import Assignment, drafted_turns, run_track
from schemas.errors import InputError


def check_rows_file(out: str | Path | None, workspace: Workspace | None = None) -> None:
    """Raise InputError if writing to `out` would replace an imported file or one of the user's."""
    if out and workspace and was_imported(workspace, Path(out)):
        raise InputError(f"--out would overwrite {out}, which was imported. Name another file.")
    if out:
        check_output(out, _holds_pretags)


def write_rows(
    workspace: Workspace, out: str | Path, work: Iterable[tuple[Author, Assignment]]
) -> None:
    """Write one JSON line to `out` for each pre-tagged turn of these runs' dialogues."""
    outgoing = Outgoing(workspace)
    with (
        writing(out, _holds_pretags, private=True) as partial,
        partial.open("w", encoding="utf-8") as lines,
    ):
        for run, assignment in work:
            dialogue = get_dialogue(workspace, assignment.dialogue)
            labelled = drafted_turns(workspace, dialogue.id, run.id) & assignment.turns
            rows = workspace.scheme(dialogue.scheme).rows(
                outgoing.dialogue(dialogue),
                outgoing.values(run_track(workspace, dialogue.id, run.id), dialogue),
                dict.fromkeys(labelled, f"pretag:{outgoing.name(run.id)}"),
            )
            lines.writelines(json.dumps(row) + "\n" for row in rows)


def _holds_pretags(path: Path) -> bool:
    """Return whether every line of a file is a pre-tag row of `--out`, so that it may be
    replaced.
    """
    try:
        with path.open(encoding="utf-8") as lines:
            return all(
                (row := json.loads(line))["source"].startswith("pretag:")
                and line == json.dumps(row) + "\n"
                for line in lines
            )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return False
