"""`annotate import` and `annotate fetch`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    JsonOption,
    SchemeOption,
    UnusedSchemeOption,
    WorkspaceOption,
    command_for,
    counted,
    emit,
    print_notices,
    progress_bar,
    say,
)
from schemas.errors import InputError

if TYPE_CHECKING:
    from annotate.fetching import FetchResult
    from annotate.importing import ImportResult


def import_(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Corpora or tables.")],
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Put all in train, validation or test.")
    ] = None,
    labels: Annotated[
        str, typer.Option(metavar="USE", help="For labels in the files: accept, pretag or ignore.")
    ] = "accept",
    corpus: Annotated[
        str | None, typer.Option(metavar="NAME", help="The name that starts each dialogue's id.")
    ] = None,
    speaker: Annotated[
        list[str] | None,
        typer.Option(metavar="YOURS=ROLE", help="A table's speaker, such as Agent=persuader."),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="YOURS=OURS", help="A table's column, such as Utterance=text."),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Read dialogues into the workspace. Each file is recognised by its content."""
    from annotate.importing import import_files

    def render(result: "ImportResult") -> None:
        print_notices("Skipped", result.skipped)
        print_notices("Warning", result.warnings)
        say(
            f"Read {counted(result.dialogues, 'dialogue')} with "
            f"{counted(result.turns, 'turn')} to label: {result.new:,} new, "
            f"{result.extended:,} extended. Skipped {counted(len(result.skipped), 'record')}."
        )
        if result.labels:
            use = "accepted" if labels == "accept" else "kept as pre-tags"
            say(f"The files' labels for {counted(result.labels, 'turn')} are {use}.")
        for rule, turns in result.findings.items():
            say(f"Finding: {rule} in {counted(turns, 'turn')}.")
        step = "status" if result.labels else "pretag"
        say(f"Next: {command_for(f'annotate {step}', workspace)}", "bold")

    result = import_files(
        files,
        workspace=workspace,
        scheme=scheme,
        split=split,
        labels=labels,
        corpus=corpus,
        speakers=_pairs("--speaker", speaker),
        columns=_pairs("--column", column),
    )
    emit(result, as_json, render)


def fetch(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="persuasivetom, tom-bpd, esconv, mentos or extes.")
    ],
    to: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to save. [default: WORKSPACE/corpora]")
    ] = None,
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="A server laid out like GitHub's raw files.")
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: UnusedSchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Download a public corpus from its pinned commit, check it and show its terms."""
    from annotate.fetching import fetch_corpus

    def render(result: "FetchResult") -> None:
        for file in result.files:
            say(f"{file.path}: {counted(file.dialogues, 'dialogue')}, checked by {file.checked_by}")
        say(f"Terms: {result.terms}", "yellow")
        say(f"Cite: {result.citation}")
        paths = [file.path for file in result.files]
        say(f"Next: {command_for('annotate import', workspace, *paths)}", "bold")

    with progress_bar("Downloading") as progress:
        result = fetch_corpus(name, to or workspace / "corpora", mirror=mirror, progress=progress)
    emit(result, as_json, render)


def _pairs(option: str, given: list[str] | None) -> dict[str, str]:
    for pair in given or []:
        if "=" not in pair:
            raise InputError(f"{option} takes your name and ours joined by =, not {pair!r}.")
    return {pair.rpartition("=")[0]: pair.rpartition("=")[2] for pair in given or []}
