"""The options and printed output of `annotate import` and `annotate fetch`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    JsonOption,
    SchemeOption,
    WorkspaceOption,
    command_for,
    counted,
    emit,
    print_notices,
    progress_bar,
    say,
)
from annotate.cli.table_options import ColumnOption, SpeakerOption, pairs

if TYPE_CHECKING:
    from annotate.importer.command import ImportResult
    from annotate.importer.downloads import FetchResult
    from annotate.importer.preview import Preview


def import_(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Files, folders or names on the Hub.")
    ],
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Put all in train, validation or test.")
    ] = None,
    labels: Annotated[
        str | None,
        typer.Option(metavar="USE", help="For labels in the files: accept, pretag or ignore."),
    ] = None,
    corpus: Annotated[
        str | None, typer.Option(metavar="NAME", help="The name that starts each dialogue's id.")
    ] = None,
    speaker: SpeakerOption = None,
    column: ColumnOption = None,
    author: Annotated[
        str | None, typer.Option(metavar="NAME", help="The person or model that made the labels.")
    ] = None,
    origin: Annotated[
        str | None, typer.Option(metavar="WHO", help="What made the labels: people or model.")
    ] = None,
    judge: Annotated[
        bool, typer.Option("--judge", help="The labels are a judge's verdicts on disputes.")
    ] = False,
    citation: Annotated[
        str | None, typer.Option(metavar="TEXT", help="How to cite this corpus, for the exports.")
    ] = None,
    licence: Annotated[
        str | None,
        typer.Option(
            "--licence", "--license", metavar="ID", help="Its licence, such as cc-by-4.0."
        ),
    ] = None,
    config: Annotated[
        str | None, typer.Option(metavar="NAME", help="A Hugging Face dataset's configuration.")
    ] = None,
    messages: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="A nested list of messages, or a transcript's column."),
    ] = None,
    separator: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What divides a transcript's messages.")
    ] = None,
    order: Annotated[
        str | None,
        typer.Option(metavar="COLUMN|file", help="Sort messages by a column, or keep their order."),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The encoding of text that is not UTF-8.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Correct the words of stored dialogues.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how the files are read, and store nothing.")
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Read dialogues and labels into the workspace. Each file is recognised by its content."""
    from annotate.importer.command import import_files

    def render(result: "ImportResult") -> None:
        if result.preview:
            _print_preview(result.preview)
        print_notices("Skipped", result.skipped)
        print_notices("Warning", result.warnings)
        say(
            f"Read {counted(result.dialogues, 'dialogue')} with "
            f"{counted(result.turns, 'turn')} to label: {result.new:,} new, "
            f"{result.extended:,} extended. Skipped {counted(len(result.skipped), 'record')}."
        )
        if dry_run:
            say(f"The files label {counted(result.labels, 'turn')}.")
            if result.replaced:
                say(f"The words of {counted(result.replaced, 'dialogue')} would be replaced.")
            say("This was a dry run, and nothing was stored.", "bold")
            return
        if result.replaced:
            say(f"The words of {counted(result.replaced, 'dialogue')} were replaced.")
        if result.accepted:
            say(f"The files' labels for {counted(result.accepted, 'turn')} are accepted.")
        for run, turns in result.runs.items():
            say(f"The labels for {counted(turns, 'turn')} are pre-tags of the run {run}.")
        if result.annotators:
            own = ", ".join(f"{name} ({turns:,})" for name, turns in result.annotators.items())
            say(f"People's own labels, in turns: {own}.")
        if result.verdicts:
            say(f"The judge's verdicts cover {counted(result.verdicts, 'turn')}.")
        for rule, turns in result.findings.items():
            say(f"Finding: {rule} in {counted(turns, 'turn')}.")
        step = "annotate status" if result.labels else "annotate pretag"
        step = "qc report" if result.annotators and not result.accepted else step
        step = "qc accept" if result.verdicts else step
        say(f"Next: {command_for(step, workspace)}", "bold")

    result = import_files(
        files,
        workspace=workspace,
        scheme=scheme,
        split=split,
        labels=labels,
        corpus=corpus,
        speakers=pairs("--speaker", speaker),
        columns=pairs("--column", column),
        author=author,
        origin=origin,
        citation=citation,
        licence=licence,
        config=config,
        judge=judge,
        messages=messages,
        separator=separator,
        order=order,
        encoding=encoding,
        replace=replace,
        dry_run=dry_run,
    )
    emit(result, as_json, render)


def _print_preview(preview: "Preview") -> None:
    say(f"{preview.id} ({preview.scheme})", "bold")
    if preview.background:
        say(f"Background: {preview.background}")
    for message in preview.messages:
        role = "" if message.speaker == message.role else f" ({message.role})"
        time = f" at {message.time}" if message.time else ""
        say(f"{message.turn or '-':>3}  {message.speaker}{role}{time}: {message.text}")
        for values in filter(None, message.labels):
            say("     " + ", ".join(f"{name} = {value}" for name, value in values.items()), "dim")


def fetch(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME", help="persuasivetom, tom-bpd, esconv, mentos, extes or tombench."
        ),
    ],
    to: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to save. [default: WORKSPACE/corpora]")
    ] = None,
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="A server laid out like GitHub's raw files.")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Download a public corpus from its pinned commit, check it and show its terms."""
    from annotate.corpora.catalogue import CATALOGUE
    from annotate.importer.downloads import fetch_corpus

    def render(result: "FetchResult") -> None:
        used_by = CATALOGUE[result.corpus].used_by
        for file in result.files:
            held = "" if used_by else f"{counted(file.dialogues, 'dialogue')}, "
            say(f"{file.path}: {held}checked by {file.checked_by}")
        say(f"Terms: {result.terms}", "yellow")
        say(f"Cite: {result.citation}")
        paths = [file.path for file in result.files]
        step = command_for("annotate import", workspace, *paths)
        say(
            f"Next: {used_by.format(shlex.quote(str(paths[0].parent))) if used_by else step}",
            "bold",
        )

    with progress_bar("Downloading") as progress:
        result = fetch_corpus(name, to or workspace / "corpora", mirror=mirror, progress=progress)
    emit(result, as_json, render)
