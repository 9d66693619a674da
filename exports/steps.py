"""The steps that the chat, experience and native exports share, from selection to README.md."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from annotate.workspace.database import open_workspace
from annotate.workspace.named_ids import Ids
from annotate.workspace.releases import release_details
from exports.folder import writing_export
from exports.pages import configuration, write_page
from exports.provenance import provenance
from exports.result import ExportResult
from exports.selection import Selection


@dataclass
class Export:
    selection: Selection
    folder: Path
    """The empty temporary folder into which the export writes its files."""
    result: ExportResult
    manifest: dict[str, Any] = field(default_factory=dict)


@contextmanager
def exporting(
    kind: str,
    folder: str | Path,
    workspace: str | Path,
    scheme: str | None,
    ids: Ids | None,
    split: str | None = None,
    *,
    whole_turns: bool = False,
    with_runs: bool = False,
) -> Iterator[Export]:
    """Open a workspace and an empty folder for an export, and finish the export after the block.

    Finishing adds the manifest and a README.md with the sources' terms, and moves the folder into
    place.
    """
    result = ExportResult(Path(folder))
    manifest: dict[str, Any] = {}
    with (
        open_workspace(workspace) as opened,
        opened.transaction(write=False),
        writing_export(result.path, kind, manifest) as new,
    ):
        selection = Selection(
            opened,
            scheme=scheme,
            ids=ids,
            split=split,
            whole_turns=whole_turns,
            with_runs=with_runs,
        )
        yield Export(selection, new, result, manifest)
        selection.conclude(result)
        manifest.update(splits=result.splits, left_out=result.left_out)
        origins, licence = provenance(selection), release_details(selection.workspace).licence
        head: dict[str, Any] = {"license": origins.licences(licence)}
        if files := {path.stem: path.name for path in new.glob("*.parquet")}:
            head["configs"] = [configuration(new, "default", files)]
        write_page(new, "short", head, kind=kind, result=result, origins=origins, licence=licence)
