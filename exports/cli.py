"""The `exports` command."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    GuidelinesOption,
    IdsOption,
    JsonOption,
    SchemeOption,
    WorkspaceOption,
    counted,
    emit,
    new_app,
    option,
    run,
    say,
)
from annotate.cli.help_sections import with_sections
from exports.release_details import STATEMENTS
from exports.result import REASONS, ExportResult
from schemas.errors import InputError

app = new_app("Publish the accepted labels.")

FolderArgument = Annotated[
    Path, typer.Argument(metavar="DIR", help="A new or empty folder, or an earlier export.")
]
PretagsOption = Annotated[
    bool,
    typer.Option("--include-pretags", help="Fill other turns with pre-tags, marked in `source`."),
]


_CHANGES_SHOWN = 200
DatasetCommand = with_sections(
    {
        "What the rows hold": "--ids --history --predictions --publish --unpublish",
        "More for the card": "--authors --citation --url --statement",
        "Releasing": "--version --replace --push-to-hub --public",
    }
)


@app.command(cls=DatasetCommand)
def dataset(
    folder: FolderArgument,
    include_pretags: PretagsOption = False,
    history: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="Keep only the last N messages in a row's history."),
    ] = None,
    predictions: Annotated[
        bool, typer.Option("--predictions", help="Add each run's drafts beside the labels.")
    ] = False,
    publish: Annotated[
        list[str] | None,
        option("COLUMN", "Put this column of your table, or `speaker`, in the rows from now on."),
    ] = None,
    unpublish: Annotated[list[str] | None, option("COLUMN", "Leave it out again.")] = None,
    title: Annotated[str | None, option("TEXT", "The dataset's title.")] = None,
    version: Annotated[str | None, option("NAME", "Make this release: 1.1.0, say.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Give a released version other rows.")
    ] = False,
    authors: Annotated[
        list[str] | None, option("NAME;NAME", "Its authors.", "--authors", "--author")
    ] = None,
    citation: Annotated[str | None, option("TEXT", "How to cite it.")] = None,
    url: Annotated[str | None, option("URL", "Where it will be found.", "--url")] = None,
    licence: Annotated[
        str | None, option("ID", "Of your own data: cc-by-4.0, say.", "--license", "--licence")
    ] = None,
    statement: Annotated[
        list[str] | None, option("KEY=TEXT", f"For the card: {', '.join(STATEMENTS)}.")
    ] = None,
    push_to_hub: Annotated[
        str | None, option("REPO", "Also upload to the Hugging Face Hub.")
    ] = None,
    public: Annotated[bool, typer.Option("--public", help="Let the upload be public.")] = False,
    guidelines: GuidelinesOption = None,
    ids: IdsOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a Hugging Face dataset: Parquet files, a card and croissant.json."""
    from exports.dataset import export_dataset

    def render(result: ExportResult) -> None:
        _render(result)
        if result.missing:
            say(f"For a release, only you can give: {', '.join(result.missing)}.")
        say(f"Load it with: {result.load_with}", "bold")

    if bare := [one for one in statement or () if "=" not in one]:
        raise InputError(f'--statement takes KEY=TEXT, such as biases="...", not {bare[0]!r:.60}.')
    result = export_dataset(
        folder,
        workspace=workspace,
        scheme=scheme,
        ids=ids,
        include_pretags=include_pretags,
        history=history,
        predictions=predictions,
        guidelines=guidelines,
        publish=publish or (),
        unpublish=unpublish or (),
        title=title,
        version=version,
        authors=authors,
        citation=citation,
        url=url,
        licence=licence,
        statements=dict(one.split("=", 1) for one in statement or ()),
        push_to_hub=push_to_hub,
        public=public,
        replace=replace,
    )
    emit(result, as_json, render)


@app.command()
def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="A dataset's folder.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="A later one's.")],
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the rows that differ between two datasets."""
    from exports.diff import DatasetDiff, diff_datasets

    def render(found: DatasetDiff) -> None:
        for row in found.rows[:_CHANGES_SHOWN]:
            say(f"{row.dialogue_id} turn {row.turn}: {row.change}")
            for column, cells in row.columns.items():
                was, now = (json.dumps(cell, ensure_ascii=False) for cell in cells.values())
                say(f"  {column}: {was} -> {now}")
        if len(found.rows) > _CHANGES_SHOWN:
            say(f"... and {len(found.rows) - _CHANGES_SHOWN:,} more; --json lists all.")
        say(
            f"{counted(found.added, 'row')} added, {found.removed:,} removed, "
            f"{found.changed:,} changed and {found.unchanged:,} the same.",
            "bold",
        )
        for title, names in (
            ("New columns", found.new_columns),
            ("Columns that have gone", found.lost_columns),
            ("Files that differ", [] if found.rows else found.files),
        ):
            if names:
                say(f"{title}: {', '.join(names)}.")

    emit(diff_datasets(old, new, scheme=scheme), as_json, render)


@app.command()
def experience(
    folder: FolderArgument,
    split: Annotated[str, typer.Option(metavar="NAME", help="The split to take.")] = "train",
    summariser: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose summaries. [default: the last]")
    ] = None,
    embed: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Also store this model's vectors.")
    ] = None,
    ids: IdsOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the experience base: each accepted persuasion turn, with its next strategy."""
    from exports.experience import export_experience

    result = export_experience(
        folder,
        workspace=workspace,
        scheme=scheme,
        ids=ids,
        split=split,
        summariser=summariser,
        embed=embed,
    )
    emit(result, as_json, _render)


@app.command()
def native(
    folder: FolderArgument,
    ids: IdsOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write ToM-BPD's JSON and MENTOS's JSON Lines, for the papers' own code."""
    from exports.native import export_native

    emit(export_native(folder, workspace=workspace, scheme=scheme, ids=ids), as_json, _render)


@app.command()
def chat(
    folder: FolderArgument,
    guidelines: GuidelinesOption = None,
    ids: IdsOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write chat-format JSON Lines for fine-tuning a pre-tagging model."""
    from exports.chat import export_chat

    result = export_chat(folder, workspace=workspace, scheme=scheme, ids=ids, guidelines=guidelines)
    emit(result, as_json, _render)


@app.command()
def benchmark(
    folder: FolderArgument,
    split: Annotated[str, typer.Option(metavar="NAME", help="The split to ask about.")] = "test",
    seed: Annotated[int, option("N", "For the wrong options and the answers' places.")] = 0,
    guidelines: GuidelinesOption = None,
    ids: IdsOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write multiple-choice questions, audit them, and add tasks for two harnesses."""
    from annotate.cli.terminal_table import print_table
    from exports.benchmarks.card import audit_table
    from exports.benchmarks.export import BenchmarkResult, export_benchmark

    def render(result: BenchmarkResult) -> None:
        _render(result, "question")
        print_table(audit_table(result.fields))
        say(f"Next: infer eval benchmark {shlex.quote(str(result.path))} --model NAME", "bold")

    result = export_benchmark(
        folder,
        workspace=workspace,
        scheme=scheme,
        ids=ids,
        split=split,
        seed=seed,
        guidelines=guidelines,
    )
    emit(result, as_json, render)


@app.command()
def review(
    file: Annotated[Path, typer.Argument(metavar="FILE.xlsx", help="A new file.")],
    include_pretags: PretagsOption = False,
    ids: IdsOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a spreadsheet in which to read the labels."""
    from exports.review import export_review

    result = export_review(
        file, workspace=workspace, scheme=scheme, ids=ids, include_pretags=include_pretags
    )
    emit(result, as_json, _render)


def _render(result: ExportResult, unit: str = "row") -> None:
    say(f"Wrote {counted(result.rows, unit)} to {result.path}.")
    for config, splits in result.splits.items():
        say(f"  {config}: {', '.join(f'{rows:,} {split}' for split, rows in splits.items())}")
    for line in result.holds:
        say(line)
    for reason, turns in result.left_out.items():
        say(f"Left out {counted(turns, 'turn')} {REASONS[reason]}.")
    for note in result.notes:
        say(note, "yellow")
    if result.url:
        say(f"Uploaded to {result.url}")


def main() -> None:
    run(app)
