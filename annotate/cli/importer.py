"""The options and printed output of `annotate import` and `annotate fetch`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    JsonOption,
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
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="Files or folders of dialogues, or the names of datasets on the Hugging Face Hub.",
        ),
    ],
    split: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Put all the dialogues in this split: train, validation or test."
        ),
    ] = None,
    labels: Annotated[
        str | None,
        typer.Option(
            metavar="USE",
            help="What to do with labels in the files: accept them, keep them as drafts "
            "(pretag), or ignore them.",
        ),
    ] = None,
    corpus: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A name for this set of dialogues. Each dialogue's id will start with it.",
        ),
    ] = None,
    speaker: SpeakerOption = None,
    column: ColumnOption = None,
    author: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The person or model that made the labels. A person's labels wait for `qc "
            "accept`.",
        ),
    ] = None,
    origin: Annotated[
        str | None, typer.Option(metavar="WHO", help="Who made the labels: people or model.")
    ] = None,
    judge: Annotated[
        bool,
        typer.Option(
            "--judge",
            help="Read the labels as a judge's decisions on disputes, as in a sheet from `qc "
            "disputes`.",
        ),
    ] = False,
    saw: Annotated[
        str | None,
        typer.Option(
            metavar="nothing|drafts",
            help="What the author's table showed when they got it. With `nothing`, their work "
            "counts as blind. The sheets that tomkit writes need no such option.",
        ),
    ] = None,
    citation: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="How to cite this corpus. It goes into every export."),
    ] = None,
    licence: Annotated[
        str | None,
        typer.Option(
            "--licence", "--license", metavar="ID", help="The corpus's licence, such as cc-by-4.0."
        ),
    ] = None,
    config: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The configuration to read, if a Hugging Face dataset has several."
        ),
    ] = None,
    messages: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="Where the messages are: the keys that lead to a nested list, such as "
            "sessions.log, or a column that holds whole transcripts.",
        ),
    ] = None,
    separator: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT",
            help="The text between a transcript's messages, if they are not on separate lines.",
        ),
    ] = None,
    order: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN|file",
            help="Sort each dialogue's messages by this column. Give `file` to keep the file's "
            "order.",
        ),
    ] = None,
    encoding: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The files' encoding, such as cp1252, if it is not UTF-8."
        ),
    ] = None,
    replace: Annotated[
        bool,
        typer.Option(
            "--replace",
            help="Replace the text of stored dialogues that have the same ids. Labels stay where "
            "their turns still match.",
        ),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how the files are read, and store nothing.")
    ] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The scheme under which to read the dialogues. "
            "By default their speakers' roles choose it.",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Read dialogues and labels into the workspace. Each file is recognised by its content."""
    from annotate.importer.command import import_files

    def render(result: "ImportResult") -> None:
        if result.preview:
            _print_preview(result.preview)
        print_notices("Skipped", result.skipped)
        print_notices("Warning", result.warnings)
        read = f"{counted(result.dialogues, 'dialogue')} with {counted(result.turns, 'turn')}"
        read += f" to label: {result.new:,} new, {result.extended:,} extended"
        if result.labels and not (result.new or result.extended):
            read = f"labels for {counted(result.dialogues, 'dialogue')} that the workspace has"
        say(f"Read {read}. Skipped {counted(len(result.skipped), 'record')}.")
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
        if result.unattributed:
            undo = command_for("qc accept --undo", workspace)
            say(
                "No author was named, so they count as finished labels. If they are one "
                f"annotator's own, take them back with `{undo}`, and import the file again with "
                "--author NAME.",
                "yellow",
            )
        for run, turns in result.runs.items():
            say(f"The labels for {counted(turns, 'turn')} are pre-tags of the run {run}.")
        if result.annotators:
            own = (f"{name} labelled {counted(n, 'turn')}" for name, n in result.annotators.items())
            say(f"The labels are stored as people's own: {', '.join(own)}.")
        if result.blind:
            some = result.blind < sum(result.annotators.values())
            part = f" in {result.blind:,} of those turns" if some else ""
            say(f"This counts as blind work{part}.")
        if result.verdicts:
            say(f"The judge's verdicts cover {counted(result.verdicts, 'turn')}.")
        for rule, turns in result.findings.items():
            where = f"{', first' if turns > 1 else ''} at {result.first_findings[rule]}"
            say(f"Finding: {rule} in {counted(turns, 'turn')}{where}.")
        step = (
            "annotate status"
            if result.labels or not (result.new or result.extended)
            else "annotate pretag"
        )
        if step == "annotate pretag":
            blank = command_for("exports review sheet.xlsx --blank", workspace)
            say(f"To label them in spreadsheets, with no drafts: {blank}")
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
        saw=saw,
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
            metavar="NAME",
            help="The corpus: persuasivetom, tom-bpd, esconv, mentos, extes or tombench.",
        ),
    ],
    to: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="The folder to save the files in. [default: corpora in the workspace]",
        ),
    ] = None,
    mirror: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="Download from this server instead of GitHub. It must have the same paths.",
        ),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Download a public corpus, verify its files and show its terms of use."""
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
