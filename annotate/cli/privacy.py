"""The options and printed output of `annotate remove` and `annotate redact`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    JsonOption,
    WorkspaceOption,
    YesOption,
    agreed,
    counted,
    emit,
    err,
    option,
    out,
    say,
)

if TYPE_CHECKING:
    from annotate.privacy.redact_command import Redaction
    from annotate.privacy.remove_command import Removal

DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")
]
SkipServer = Annotated[
    bool,
    typer.Option(
        "--skip-server",
        help="Leave Label Studio's copy alone. Use this if that server no longer exists.",
    ),
]


def remove(
    why: Annotated[
        str, option("TEXT", "Your reason. It is stored, so name no person in it.", "--why")
    ],
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID...]", help="The ids of the dialogues to erase."),
    ] = None,
    annotator: Annotated[
        str | None, option("NAME", "Erase all the work of this annotator instead.", "--annotator")
    ] = None,
    yes: YesOption = False,
    dry_run: DryRun = False,
    skip_server: SkipServer = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Erase dialogues, or an annotator's work, for good."""
    from annotate.privacy import remove_command

    console = err if as_json else out

    def confirm(plan: "Removal") -> bool:
        what = f"the work of {plan.annotator}" if plan.annotator else ", ".join(plan.dialogues)
        say(f"To be erased: {what}", "bold", console)
        if plan.twins:
            say(f"  Twins of those named: {', '.join(plan.twins)}", "", console)
        counts = (counted(n, what.removesuffix("s")) for what, n in plan.counts.items() if n)
        say(f"  {', '.join(counts) or 'Their name alone'}", "", console)
        if plan.annotator:
            say("  That includes tasks in which others rated or judged this work.", "", console)
        else:
            say("  Their cached replies, and older ones that name no dialogue.", "", console)
        _list("  Files", plan.files, console)
        return not dry_run and agreed("Erase this for good?", yes)

    def render(result: "Removal") -> None:
        if not result.done:
            say("Nothing was erased.")
        elif not result.counts:
            say("That was removed already.")
        else:
            say("Erased. An import cannot bring it back.")
            if result.annotator:
                say("Run `qc accept` to decide again without them.")
        _list("Not reached", result.not_reached, out)

    result = remove_command.remove(
        ids or (),
        why=why,
        annotator=annotator,
        yes=confirm,
        skip_server=skip_server,
        workspace=workspace,
    )
    emit(result, as_json, render)
    raise typer.Exit(0 if result.done or dry_run else 1)


def redact(
    texts: Annotated[
        list[str] | None,
        option("TEXT", "Also replace this text, such as a name. May be repeated.", "--text"),
    ] = None,
    keep: Annotated[
        list[str] | None,
        option(
            "TEXT",
            'Leave a detail as it is. Give the detail, a kind such as "telephone number", '
            "or `all`. The choice is remembered.",
            "--keep",
        ),
    ] = None,
    names: Annotated[
        bool,
        typer.Option(
            "--names", help="Also find people's names, with a model that runs on this machine."
        ),
    ] = False,
    name_model: Annotated[
        str, option("ID", "The Hugging Face model that --names uses.", "--name-model")
    ] = "dslim/bert-base-NER",
    regions: Annotated[
        list[str] | None,
        option(
            "CODE",
            "Find telephone numbers in the local format of this country, such as DE. May be "
            "repeated, and is remembered. [default: US and GB]",
            "--country",
            "--region",
        ),
    ] = None,
    yes: YesOption = False,
    dry_run: DryRun = False,
    skip_server: SkipServer = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    as_json: JsonOption = False,
) -> None:
    """Find personal details, such as telephone numbers, and replace them throughout the study."""
    from annotate.privacy import redact_command

    console = err if as_json else out

    def confirm(plan: "Redaction") -> bool:
        for find in plan.finds:
            more = f" and {len(find.dialogues) - 1:,} more" if len(find.dialogues) > 1 else ""
            spelt = " or ".join(find.spellings)
            say(f"{spelt} -> {find.stand_in}, in {find.dialogues[0]}{more}", "", console)
        _list("Files to be deleted", plan.files, console)
        question = f"Replace {counted(len(plan.finds), 'find')} for good? --keep leaves one out."
        return not dry_run and agreed(question, yes)

    def render(result: "Redaction") -> None:
        for warning in result.warnings:
            say(f"Warning: {warning}", "yellow", err)
        if result.kept:
            say(f"{'To be kept' if dry_run else 'Kept'}: {counted(result.kept, 'detail')}.")
        if not result.finds:
            say("Nothing else was found." if result.kept else "Nothing was found.")
        elif result.done:
            changed = (f"{where} {n:,}" for where, n in result.changed.items() if n)
            say(f"Replaced {counted(len(result.finds), 'find')}. Changed: {', '.join(changed)}.")
        else:
            say("Nothing was replaced.")
        if not names:
            say("Names were not looked for: add --names, or give each with --text.")
        _list("Not reached", result.not_reached, out)

    result = redact_command.redact(
        texts=texts or (),
        keep=keep or (),
        names=names,
        name_model=name_model,
        regions=regions or (),
        dry_run=dry_run,
        yes=confirm,
        skip_server=skip_server,
        workspace=workspace,
    )
    emit(result, as_json, render)
    raise typer.Exit(0 if result.done or dry_run else 1)


def _list(title: str, lines: Sequence[str], console: Console) -> None:
    if lines:
        say(f"{title}:", "", console)
        for line in lines:
            say(f"  - {line}", "", console)
