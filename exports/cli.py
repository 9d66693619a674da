"""The `exports` command."""

from pathlib import Path
from typing import Annotated

import typer

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    GuidelinesOption,
    JsonOption,
    SchemeOption,
    WorkspaceOption,
    counted,
    emit,
    new_app,
    run,
    say,
)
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


@app.command()
def dataset(
    folder: FolderArgument,
    include_pretags: PretagsOption = False,
    licence: Annotated[
        str | None,
        typer.Option(
            "--license", "--licence", metavar="ID", help="Of your own data: cc-by-4.0, say."
        ),
    ] = None,
    push_to_hub: Annotated[
        str | None, typer.Option(metavar="REPO", help="Also upload to the Hugging Face Hub.")
    ] = None,
    public: Annotated[bool, typer.Option("--public", help="Let the upload be public.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a Hugging Face dataset: Parquet files and a dataset card."""
    from exports.dataset import export_dataset

    def render(result: ExportResult) -> None:
        _render(result)
        where, config = (result.url and push_to_hub) or str(folder), next(iter(result.splits))
        say(f"Load it with: datasets.load_dataset({where!r}, {config!r})", "bold")

    result = export_dataset(
        folder,
        workspace=workspace,
        scheme=scheme,
        include_pretags=include_pretags,
        licence=licence,
        push_to_hub=push_to_hub,
        public=public,
    )
    emit(result, as_json, render)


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
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the experience base: each accepted persuasion turn, with its next strategy."""
    from exports.experience import export_experience

    if scheme not in (None, "persuasion"):
        raise InputError("Only persuasion turns make experiences. Leave out --scheme.")
    result = export_experience(
        folder, workspace=workspace, split=split, summariser=summariser, embed=embed
    )
    emit(result, as_json, _render)


@app.command()
def native(
    folder: FolderArgument,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write ToM-BPD's JSON and MENTOS's JSON Lines, for the papers' own code."""
    from exports.native import export_native

    emit(export_native(folder, workspace=workspace, scheme=scheme), as_json, _render)


@app.command()
def chat(
    folder: FolderArgument,
    guidelines: GuidelinesOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write chat-format JSON Lines for fine-tuning a pre-tagging model."""
    from exports.chat import export_chat

    result = export_chat(folder, workspace=workspace, scheme=scheme, guidelines=guidelines)
    emit(result, as_json, _render)


@app.command()
def review(
    file: Annotated[Path, typer.Argument(metavar="FILE.xlsx", help="A new file.")],
    include_pretags: PretagsOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a spreadsheet in which to read the labels."""
    from exports.review import export_review

    result = export_review(
        file, workspace=workspace, scheme=scheme, include_pretags=include_pretags
    )
    emit(result, as_json, _render)


def _render(result: ExportResult) -> None:
    say(f"Wrote {counted(result.rows, 'row')} to {result.path}.")
    for config, splits in result.splits.items():
        say(f"  {config}: {', '.join(f'{rows:,} {split}' for split, rows in splits.items())}")
    for reason, turns in result.left_out.items():
        say(f"Left out {counted(turns, 'turn')} {REASONS[reason]}.")
    for note in result.notes:
        say(note, "yellow")
    if result.url:
        say(f"Uploaded to {result.url}")


def main() -> None:
    run(app)
