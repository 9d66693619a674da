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
    command_for,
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
    Path,
    typer.Argument(
        metavar="DIR",
        help="Where to write: a new or empty folder, or an earlier export to replace.",
    ),
]
PretagsOption = Annotated[
    bool,
    typer.Option(
        "--include-pretags",
        help="Fill the turns that have no accepted label with unchecked drafts. The column "
        "`source` marks them.",
    ),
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
        bool,
        typer.Option(
            "--predictions",
            help="Add a configuration with each model's drafts beside the accepted labels.",
        ),
    ] = False,
    publish: Annotated[
        list[str] | None,
        option(
            "COLUMN",
            "Publish this column of your imported table too, or give `speaker` to publish "
            "the speakers' names. May be repeated, and is remembered.",
        ),
    ] = None,
    unpublish: Annotated[
        list[str] | None,
        option("COLUMN", "Stop publishing a column that you named with --publish."),
    ] = None,
    title: Annotated[
        str | None,
        option(
            "TEXT",
            "The title on the dataset's card. It is remembered, like the card's other details.",
        ),
    ] = None,
    version: Annotated[
        str | None,
        option(
            "NAME",
            "Release the dataset under this version, such as 1.1.0. Later cards list what "
            "has changed since.",
        ),
    ] = None,
    replace: Annotated[
        bool,
        typer.Option(
            "--replace", help="Allow a version that was already released to get different rows."
        ),
    ] = False,
    authors: Annotated[
        list[str] | None,
        option(
            "NAME;NAME",
            "The dataset's authors, with semicolons between them.",
            "--authors",
            "--author",
        ),
    ] = None,
    citation: Annotated[
        str | None, option("TEXT", "How to cite the dataset, as plain text or BibTeX.")
    ] = None,
    url: Annotated[
        str | None, option("URL", "The address at which the dataset will be published.", "--url")
    ] = None,
    licence: Annotated[
        str | None,
        option(
            "ID",
            "The licence of your own dialogues and labels, such as cc-by-4.0.",
            "--license",
            "--licence",
        ),
    ] = None,
    statement: Annotated[
        list[str] | None,
        option(
            "KEY=TEXT",
            "Add a statement of yours to the card. May be repeated. "
            f"KEY is one of {', '.join(STATEMENTS)}.",
        ),
    ] = None,
    push_to_hub: Annotated[
        str | None,
        option(
            "REPO",
            "Also upload the dataset to this repository on the Hugging Face Hub, such as "
            "my-lab/my-dataset.",
        ),
    ] = None,
    public: Annotated[
        bool,
        typer.Option(
            "--public", help="Let that repository be public. By default it must be private."
        ),
    ] = False,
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
            say(f"For a release, the card still lacks these details: {', '.join(result.missing)}.")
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
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier dataset's folder.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later dataset's folder.")],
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
    split: Annotated[
        str, typer.Option(metavar="NAME", help="The split whose turns go into the base.")
    ] = "train",
    summariser: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Use the summaries that this model wrote in `annotate summarize`. [default: the "
            "one that wrote last, or else built-in rules]",
        ),
    ] = None,
    embed: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL",
            help="Also store embeddings that this sentence-transformers model makes.",
        ),
    ] = None,
    ids: IdsOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write an experience base, in which `infer` looks up similar persuasion turns.

    It holds each accepted persuasion turn with a summary and the strategy that came next.
    """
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
    """Write the labels in the file formats of ToM-BPD and MENTOS, for those papers' own code."""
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
    split: Annotated[
        str, typer.Option(metavar="NAME", help="The split whose dialogues the questions are about.")
    ] = "test",
    seed: Annotated[
        int, option("N", "The seed with which wrong options are drawn and the options are ordered.")
    ] = 0,
    keep: Annotated[
        list[str] | None,
        option(
            "KIND",
            "Keep this kind of question, such as move:next, even if it gives its answers away. "
            "The card then says so. May be repeated.",
        ),
    ] = None,
    title: Annotated[str | None, option("TEXT", "The title on the benchmark's card.")] = None,
    licence: Annotated[
        str | None,
        option(
            "ID",
            "The licence of your own dialogues and labels, such as cc-by-4.0. [default: the one "
            "that you gave to `exports dataset`]",
            "--license",
            "--licence",
        ),
    ] = None,
    guidelines: GuidelinesOption = None,
    ids: IdsOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Turn the accepted labels into a benchmark of multiple-choice questions.

    A kind of question is left out if its words or options give the answer away. The folder also
    gets tasks for Inspect and lm-evaluation-harness.
    """
    from annotate.cli.terminal_table import print_table
    from exports.benchmarks.card import audit_table
    from exports.benchmarks.export import BenchmarkResult, export_benchmark

    def render(result: BenchmarkResult) -> None:
        _render(result, "question")
        print_table(audit_table(result.fields))
        say('"Previous" is told the right answer at the speaker\'s previous turn.')
        say(f"Next: infer eval benchmark {shlex.quote(str(result.path))} --model NAME", "bold")

    result = export_benchmark(
        folder,
        workspace=workspace,
        scheme=scheme,
        ids=ids,
        split=split,
        seed=seed,
        guidelines=guidelines,
        keep=keep or (),
        title=title,
        licence=licence,
    )
    emit(result, as_json, render)


@app.command()
def review(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE.xlsx", help="The spreadsheet to write. It must not exist yet."
        ),
    ],
    blank: Annotated[
        bool,
        typer.Option(
            "--blank",
            help="Write every turn with no label, for annotators to fill in. Their work counts "
            "as blind.",
        ),
    ] = False,
    include_pretags: PretagsOption = False,
    ids: IdsOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a spreadsheet in which to read and correct the labels, or an empty one to fill in."""
    from exports.review import export_review

    def render(result: ExportResult) -> None:
        _render(result)
        if blank:
            say("Give each annotator a copy. Import each copy that comes back under their name.")
            say(f"Then: {command_for('annotate import FILE --author NAME', workspace)}", "bold")

    result = export_review(
        file,
        workspace=workspace,
        scheme=scheme,
        ids=ids,
        include_pretags=include_pretags,
        blank=blank,
    )
    emit(result, as_json, render)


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
