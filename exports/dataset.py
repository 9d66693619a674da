"""`exports dataset`: Parquet files and a card that `datasets.load_dataset` reads."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from annotate.workspace.database import open_workspace
from annotate.workspace.dialogues import schemes_present
from exports.annotations import annotation_columns, annotation_rows
from exports.card import Contents, write_card
from exports.folder import writing_export
from exports.parquet import SplitWriter, row_columns
from exports.result import ExportResult
from exports.selection import Selection
from schemas.errors import InputError
from schemas.identity import SPLITS

_ADDRESS = re.compile(r"\w@[\w-]+\.\w")


def export_dataset(
    folder: str | Path,
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    include_pretags: bool = False,
    licence: str | None = None,
    push_to_hub: str | None = None,
    public: bool = False,
) -> ExportResult:
    """Write the accepted labels, one configuration for each scheme. The same input, the same bytes.

    `licence` is the Hub's id of the licence of your own dialogues and labels. `push_to_hub` names
    a repository to upload to, which is private unless `public`.
    """
    result, contents = ExportResult(Path(folder)), Contents()
    manifest: dict[str, Any] = {}
    with_addresses = []
    with (
        open_workspace(workspace) as opened,
        opened.exclusive("export"),
        opened.transaction(write=False),
        writing_export(result.path, "dataset", manifest) as new,
    ):
        selection = Selection(opened, include_pretags=include_pretags)
        for declared in schemes_present(opened, scheme):
            with SplitWriter(new / declared.name, row_columns(declared)) as writer:
                for published in selection.dialogues(declared):
                    writer.add(published.split, published.rows())
                    contents.count(published)
                    said = [utterance.text for utterance in published.dialogue.utterances]
                    if any(map(_ADDRESS.search, [published.dialogue.background, *said])):
                        with_addresses.append(published.dialogue.id)
            result.rows += sum(writer.rows.values())
            _record(result, declared.name, writer.rows)
            name = f"{declared.name}_annotations"
            with SplitWriter(new / name, annotation_columns(declared)) as writer:
                for split, rows in annotation_rows(opened, declared, selection.credit):
                    writer.add(split, rows)
                    contents.corpora.add(rows[0]["dialogue_id"].partition("/")[0])
            _record(result, name, writer.rows)
        if not result.rows:
            raise selection.nothing_to_export()
        result.left_out = dict(sorted(selection.left_out.items()))
        manifest.update(splits=result.splits, left_out=result.left_out)
        result.notes += write_card(new, opened, result, contents, selection.credit, licence)
    if with_addresses:
        result.notes.append(
            f"The text of {len(with_addresses):,} dialogues, such as {with_addresses[0]}, seems to "
            "hold an e-mail address. Check it before you publish."
        )
        if push_to_hub and public:
            raise InputError(
                f"{result.notes[-1]} The export in {folder} is whole, and nothing was uploaded. "
                "Upload it without --public, and make it public on the Hub once you have looked."
            )
    if push_to_hub:
        from exports.hub import upload

        result.url = upload(result.path, push_to_hub, public=public)
    return result


def _record(result: ExportResult, config: str, rows: Mapping[str, int]) -> None:
    if rows:
        result.splits[config] = {split: rows[split] for split in SPLITS if split in rows}
