"""`exports dataset`: Parquet files and a card that `datasets.load_dataset` reads."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from annotate.output.phrases import counted
from annotate.workspace.database import open_workspace
from annotate.workspace.named_ids import Ids
from annotate.workspace.privacy import published_columns, set_published_columns
from annotate.workspace.releases import release_details, remember_details
from exports.card import Facts, gather_facts, write_card
from exports.columns import chosen_columns
from exports.contents import write_scheme
from exports.croissant import write_croissant
from exports.folder import writing_export
from exports.reader import loading_line
from exports.record import recorded_author, recorded_rating_rounds, write_schemes
from exports.release_details import missing, updated
from exports.releases import Snapshot
from exports.result import ExportResult
from exports.row_history import check_history
from exports.selection import Selection
from schemas.errors import InputError


def export_dataset(
    folder: str | Path,
    *,
    workspace: str | Path = "workspace",
    scheme: str | None = None,
    ids: Ids | None = None,
    include_pretags: bool = False,
    predictions: bool = False,
    history: int | None = None,
    guidelines: str | Path | None = None,
    publish: str | Sequence[str] = (),
    unpublish: str | Sequence[str] = (),
    title: str | None = None,
    version: str | None = None,
    authors: str | Sequence[str] | None = None,
    citation: str | None = None,
    url: str | None = None,
    licence: str | None = None,
    statements: Mapping[str, str] | None = None,
    push_to_hub: str | None = None,
    public: bool = False,
    replace: bool = False,
) -> ExportResult:
    """Write the accepted labels as a Hugging Face dataset, with a card and croissant.json.

    Each scheme is one configuration, and the same input gives the same bytes. The workspace
    remembers the arguments from `title` to `statements`; an empty text makes it forget one.

    Args:
        folder: A new or empty folder, or an earlier dataset to replace.
        workspace: The workspace's folder.
        scheme: Export only this scheme.
        ids: Export only these dialogues, given as ids or a file of ids.
        include_pretags: Fill the turns that have no accepted label with pre-tags, marked in
            `source`.
        predictions: Add a configuration with each run's drafts beside the accepted labels.
        history: Keep only so many earlier messages in each row. By default it has them all.
        guidelines: A folder that rounds were pushed with, whose tutorials are published too.
        publish: Columns of the imported tables to put in the rows, or `speaker` to keep the
            speakers' names. The choice is remembered.
        unpublish: Columns to leave out again.
        title: The dataset's title.
        version: Make a release of this name, with which later exports are compared.
        authors: The dataset's authors, as a list or joined by semicolons.
        citation: How to cite the dataset.
        url: The address at which it will be found.
        licence: The Hub's id of the licence of your own dialogues and labels, such as `cc-by-4.0`.
        statements: Texts for the card, by the keys of `exports.release_details.STATEMENTS`.
        push_to_hub: A repository on the Hugging Face Hub to upload to.
        public: Let that repository be public.
        replace: Allow a version that was released already to get other rows.

    Example:
        >>> import annotate, exports
        >>> _ = annotate.pretag_dialogues(["examples/persuasion.csv"], limit=2)
        >>> result = exports.export_dataset("dataset", include_pretags=True)
        >>> list(result.splits)
        ['persuasion']
    """
    result = ExportResult(Path(folder))
    manifest: dict[str, Any] = {}
    texts = {"title": title, "version": version, "citation": citation, "url": url}
    with open_workspace(workspace) as opened:
        remembered = release_details(opened)
        details = updated(remembered, texts | {"licence": licence}, authors, statements)
        columns = chosen_columns(opened, publish, unpublish)
        with writing_export(result.path, "dataset", manifest) as new:
            with opened.transaction(write=False):
                selection = Selection(
                    opened,
                    scheme=scheme,
                    ids=ids,
                    include_pretags=include_pretags,
                    columns=columns,
                    with_runs=True,
                )
                check_history(opened, history, selection.candidates())
                written = (
                    write_scheme(new, selection, s, predictions, history) for s in selection.schemes
                )
                contents = {one.scheme.name: one for one in written if one.rows}
                for name, one in contents.items():
                    one.tutorials = write_schemes(new, opened, one.scheme, guidelines)
                    result.splits |= one.rows
                    result.rows += sum(one.rows.get(name, {}).values())
                selection.conclude(result)
                snapshot = Snapshot(new, contents)
                releases = snapshot.history(
                    opened,
                    details.version,
                    named=bool(version and details.version),
                    replace=replace,
                )
                facts = gather_facts(selection, result, [*contents.values()], details, releases)
            write_card(new, facts)
            write_croissant(new, facts)
            manifest |= _manifest(selection, facts)
            result.notes += _notes(selection, facts, predictions)
            chose = columns != published_columns(opened)
            if opened.read_only and (releases.is_new or chose):
                raise InputError(
                    f"{opened.folder} is read-only, so it could not remember this "
                    f"{'release' if releases.is_new else 'choice of columns'}, and nothing was "
                    "exported. Make it writable, or leave out --version, --publish and --unpublish."
                )
            if opened.read_only and details != remembered:
                result.notes.append("The workspace is read-only, so give these details each time.")
            elif releases.is_new or chose or details != remembered:
                with opened.transaction():
                    remember_details(opened, details)
                    set_published_columns(opened, columns)
                    if releases.is_new and releases.day:
                        snapshot.store(opened, details.version, releases.day)
    result.missing = missing(details)
    config = next(name for name in result.splits if name in contents)
    result.load_with = loading_line(result.path, config, result.splits[config])
    if push_to_hub:
        from exports.hub import upload

        upload(result, push_to_hub, public=public)
        result.load_with = f"datasets.load_dataset({push_to_hub!r}, {config!r})"
    return result


def _manifest(selection: Selection, facts: Facts) -> dict[str, Any]:
    """Return the dataset's entries for manifest.json, as `DatasetManifest` describes them."""
    workspace, outgoing = selection.workspace, selection.outgoing
    return {
        "splits": facts.result.splits,
        "left_out": facts.result.left_out,
        "schemes": {one.scheme.name: one.scheme.version for one in facts.contents},
        "authors": {
            outgoing.recorded_name(a): recorded_author(outgoing.authors[a]).model_dump()
            for a in sorted({author for one in facts.contents for author in one.authors})
        },
        "corpora": {name: one.model_dump() for name, one in facts.origins.corpora.items()},
        "published_columns": sorted(outgoing.columns_out),
        "release": facts.details.model_dump(),
        "rating_rounds": {
            one.scheme.name: {name: round_.model_dump() for name, round_ in rounds.items()}
            for one in facts.contents
            if (rounds := recorded_rating_rounds(workspace, one.scheme.name, one.rounds, outgoing))
        },
        "erased": facts.erased,
    }


def _notes(selection: Selection, facts: Facts, predictions: bool) -> list[str]:
    notes = facts.origins.notes(facts.details.licence)
    for one in facts.contents:
        name = one.scheme.name
        if one.pretags:
            notes.append(
                f"Nobody checked the pre-tags of {counted(one.pretags, f'{name} row')}. Do not "
                "count labels over them: `qc estimate` gives shares that are corrected for errors."
            )
        if one.guideline_versions - one.tutorials.keys():
            notes.append(
                f"Annotators followed {name} guidelines that the workspace does not hold. If they "
                "came from a folder of yours, name it with --guidelines to publish them."
            )
        if predictions and f"{name}_predictions" not in one.rows:
            notes.append(
                f"No run has drafted the published {name} dialogues, so there are no "
                "predictions. `annotate pretag --accepted` drafts them."
            )
    return [*notes, *filter(None, [facts.history.note])]
