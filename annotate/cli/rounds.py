"""The options and printed output of `annotate push`, `annotate pull` and `annotate round`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
    option,
    print_notices,
    progress_bar,
    say,
)
from annotate.cli.help_sections import App, SummarisedGroup, with_sections
from annotate.cli.studio import print_links
from annotate.cli.terminal_table import print_table

if TYPE_CHECKING:
    from annotate.rounds.answers import Pulled
    from annotate.rounds.progress import AnnotatorProgress
    from annotate.studio.push import Pushed
    from annotate.studio.round_commands import Closed, Reassigned, RoundList
    from annotate.study.reminders import Reminder
    from annotate.workspace.task_records import Compared

_Name = Annotated[
    str, typer.Argument(metavar="ROUND", help="The round's name, as `annotate round` lists it.")
]
_SkipExam = Annotated[
    bool,
    typer.Option("--skip-exam", help="Also give work to annotators who have not passed the exam."),
]


def register(app: typer.Typer) -> None:
    sections = {
        "Which dialogues": (
            "--ids --sample --pretags --uncertain-first --rated-below --outdated --again --seed"
        ),
        "Measuring quality": "--overlap --overlap-share --blind --checks",
        "Exams": "--form --skip-exam",
    }
    app.command(cls=with_sections(sections))(push)
    app.command()(pull)
    group = App(cls=SummarisedGroup, invoke_without_command=True, rich_markup_mode=None)
    group.callback()(rounds)
    group.command("list", help="List the rounds.")(rounds)
    group.command()(close)
    group.command()(reassign)
    app.add_typer(group, name="round")


def push(
    kind: Annotated[
        str,
        typer.Argument(
            metavar="KIND",
            help="The kind of work: exam (test the annotators), correction (check and correct "
            "drafts), rating (score labels), adjudication (settle disputes) or comparison "
            "(choose between two systems' replies).",
        ),
    ],
    annotators: Annotated[
        list[str],
        option("NAME,NAME", "The names or e-mail addresses of the people who get the work."),
    ],
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE...]",
            help="For a comparison only: the files with the two systems' replies.",
        ),
    ] = None,
    round_name: Annotated[
        str | None,
        option(
            "NAME",
            "The round's name. Use a new name to start another round. [default: its kind]",
            "--round",
        ),
    ] = None,
    limit: Annotated[
        int | None,
        option(
            "DIALOGUES",
            "The most dialogues that the round may hold. [default: all, or 100 for a rating]",
        ),
    ] = None,
    ids: IdsOption = None,
    sample: Annotated[
        int | None,
        option(
            "N", "Draw N dialogues at random and send them without drafts, as `qc estimate` needs."
        ),
    ] = None,
    outdated: Annotated[
        bool,
        typer.Option(
            "--outdated",
            help="Send only the turns that need a new answer because the scheme changed.",
        ),
    ] = False,
    pretags: Annotated[
        str | None,
        option("RUN", "The run whose drafts the annotators see. [default: each dialogue's newest]"),
    ] = None,
    overlap: Annotated[
        int | None,
        option(
            "K",
            "Give each dialogue to K annotators, so that their agreement can be measured. "
            "[default: a fifth of a correction's dialogues go to two]",
        ),
    ] = None,
    overlap_share: Annotated[
        float | None,
        option(
            "SHARE", "Give only this share of the dialogues, such as 0.3, to several annotators."
        ),
    ] = None,
    blind: Annotated[
        float | None,
        option(
            "SHARE",
            "Send this share of the dialogues, such as 0.2, without drafts, to measure how "
            "far drafts sway people.",
        ),
    ] = None,
    checks: Annotated[
        float | None,
        option(
            "SHARE",
            "Add this share, such as 0.1, of accepted dialogues with planted mistakes, to "
            "see who submits drafts unread.",
        ),
    ] = None,
    uncertain_first: Annotated[
        bool,
        typer.Option(
            "--uncertain-first", help="Start with the dialogues whose drafts are least certain."
        ),
    ] = False,
    rated_below: Annotated[
        float | None,
        option(
            "N", "Send only dialogues in which a turn got a mean rating below N in a rating round."
        ),
    ] = None,
    again: Annotated[
        bool,
        typer.Option(
            "--again", help="Also send dialogues that are already accepted or in another round."
        ),
    ] = False,
    form: Annotated[
        str | None,
        option(
            "NAME",
            "Which exam to send: the scheme's exam a or b, or `accepted` to make one from "
            "your accepted labels. [default: one that the candidate has not had]",
        ),
    ] = None,
    seed: Annotated[int | None, option("N", "The seed of the random draws. [default: 0]")] = None,
    skip_exam: _SkipExam = False,
    guidelines: GuidelinesOption = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Send a round of work to annotators in Label Studio.

    Running it again sends only what is missing.
    """
    from annotate.studio import push as pushing

    def render(pushed: "Pushed") -> None:
        if pushed.compared:
            _print_compared(pushed.compared)
        say(f"Sent {counted(pushed.created, 'task')}; {pushed.existing:,} were there already.")
        print_links(pushed.projects, workspace)
        say(f"Next: {command_for('annotate pull', workspace)}", "bold")

    with progress_bar("Sending tasks") as progress:
        pushed = pushing.push(
            kind,
            annotators,
            workspace=workspace,
            scheme=scheme,
            files=files or (),
            round_name=round_name,
            limit=limit,
            ids=ids or None,
            sample=sample,
            outdated=outdated or None,
            pretags=pretags,
            overlap=overlap,
            overlap_share=overlap_share,
            blind=blind,
            checks=checks,
            uncertain_first=uncertain_first or None,
            rated_below=rated_below,
            again=again or None,
            form=form,
            seed=seed,
            skip_exam=skip_exam,
            guidelines=guidelines,
            progress=progress,
        )
    print_notices("Left out", pushed.skipped)
    print_notices("Warning", pushed.warnings)
    emit(pushed, as_json, render)


def pull(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE...]",
            help="JSON files exported from Label Studio, to read instead of asking the server.",
        ),
    ] = None,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Copy the annotators' answers from Label Studio into the workspace.

    It is safe to run this as often as you like.
    """
    from annotate.studio import pull as pulling
    from annotate.study.reminders import reminders
    from annotate.workspace.database import open_workspace

    def render(pulled: "Pulled") -> None:
        _print_pulled(pulled)
        if pulled.unsubmitted:
            say("Unsubmitted work does not count. Ask for it before you close its round.", "yellow")
        with open_workspace(workspace) as opened:
            print_reminders(reminders(opened, scheme), workspace)
        say(f"Next: {command_for('annotate status', workspace)}", "bold")

    with progress_bar("Pulling projects") as progress:
        pulled = pulling.pull(files or (), workspace=workspace, scheme=scheme, progress=progress)
    emit(pulled, as_json, render)


def rounds(
    context: typer.Context,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the rounds, close one, or hand unfinished dialogues to others."""
    if context.invoked_subcommand:
        if workspace != DEFAULT_WORKSPACE or scheme or as_json:
            context.fail(f"Put the options after `{context.invoked_subcommand}`.")
        return
    from annotate.studio.round_commands import list_rounds

    def render(found: "RoundList") -> None:
        if not found.rounds:
            say("There is no round yet. Start one with `annotate push`.")
        for r in found.rounds:
            state = f"closed {r.closed_at[:10]}" if r.closed_at else "open"
            say(f"{r.name} ({r.scheme} version {r.version}, {r.kind}, {state})", "bold")
            say(f"  {r.done:,} of {counted(r.tasks, 'task')} done by {', '.join(r.annotators)}")
            used = [
                f"{k.replace('_', ' ')} {' and '.join(v) if isinstance(v, list) else v}"
                for k, v in r.settings.items()
                if v or k == "seed"
            ]
            say(f"  {', '.join(used)}", "dim")

    emit(list_rounds(workspace=workspace, scheme=scheme), as_json, render)


def close(
    name: _Name,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """End a round: fetch its last answers, and withdraw its unanswered tasks."""
    from annotate.studio.round_commands import close_round

    def render(closed: "Closed") -> None:
        _print_pulled(closed.pulled)
        say(f"Closed {name}, and withdrew {counted(closed.withdrawn, 'unanswered task')}.")

    emit(close_round(name, workspace=workspace, scheme=scheme), as_json, render)


def reassign(
    name: _Name,
    leaver: Annotated[
        str | None,
        option(
            "NAME",
            "The annotator whose unfinished dialogues move. [default: move the dialogues "
            "that someone opted out of, or whose answer was invalid]",
            "--from",
        ),
    ] = None,
    to: Annotated[
        str | None,
        option("NAME,NAME", "The annotators who get them. [default: the round's other annotators]"),
    ] = None,
    skip_exam: _SkipExam = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Hand unfinished dialogues to other annotators."""
    from annotate.studio import round_commands

    def render(handed: "Reassigned") -> None:
        _print_pulled(handed.pulled)
        say(f"Handed on {counted(handed.created, 'task')}.")
        print_links([p for p in handed.projects if p.created or p.invitation], workspace)

    handed = round_commands.reassign(
        name, leaver=leaver, to=to, skip_exam=skip_exam, workspace=workspace, scheme=scheme
    )
    print_notices("Warning", handed.warnings)
    emit(handed, as_json, render)


def print_progress(entries: Sequence["AnnotatorProgress"]) -> None:
    """Print a table of the annotators' progress for each open round."""
    from annotate.output.tables import Table

    rounds: dict[str, list[list[str]]] = {}
    for entry in entries:
        noted = {
            "skipped": entry.skipped,
            "not counted": entry.not_counted,
            "opted out": entry.opted_out,
        }
        notes = [f"{number} {what}" for what, number in noted.items() if number]
        notes += [] if entry.passed is None else ["passed" if entry.passed else "did not pass"]
        row = [
            entry.annotator,
            f"{entry.done:,}/{entry.tasks:,}",
            "" if entry.seconds_per_task is None else f"{entry.seconds_per_task:.0f} s",
            _duration(entry.hours_left),
            (entry.last_answer or "")[:10],
            ", ".join(notes),
        ]
        rounds.setdefault(f"{entry.round} ({entry.scheme})", []).append(row)
    columns = ("Annotator", "Done", "Per task", "Left", "Last answer", "Notes")
    for name, rows in rounds.items():
        print_table(Table("progress", f"Round {name}, as of the last pull", columns, rows))


def print_reminders(waiting: Sequence["Reminder"], workspace: Path) -> None:
    """Print what waits for the lead, with the command for each thing that has one."""
    for reminder in waiting:
        remedy = f" Run: {command_for(reminder.command, workspace)}" if reminder.command else ""
        say(reminder.text + remedy, "yellow")


def _duration(hours: float | None) -> str:
    if not hours:
        return ""
    return f"{hours:.1f} h" if hours >= 1 else f"{max(hours * 60, 1):.0f} min"


def _print_compared(compared: "Compared") -> None:
    say(f"Comparing {' with '.join(compared.systems)}", "bold")
    apart = compared.separate_turns
    say(
        f"Read {counted(compared.rows, 'row')}, and paired {counted(compared.turns, 'turn')} of "
        f"{counted(compared.dialogues, 'dialogue')}"
        + (f"; in {apart:,} of the turns each system has its own history." if apart else ".")
    )
    for reason, rows in compared.left_out.items():
        say(f"  Left out {counted(rows, 'row')}: {reason}.")


def _print_pulled(pulled: "Pulled") -> None:
    print_notices("Not counted", pulled.problems)
    print_notices("Unclear", pulled.doubts)
    print_notices("Warning", pulled.warnings)
    print_notices("Not pulled", pulled.unsubmitted)
    say(
        f"Pulled {pulled.new:,} new and {pulled.updated:,} edited answers; {pulled.skipped:,} "
        f"skipped, {pulled.opted_out:,} opted out, {pulled.invalid:,} kept but not counted."
    )
    if pulled.returned:
        say(f"Sent {counted(pulled.returned, 'answer')} back to be corrected.")
    if pulled.dropped:
        say(f"Dropped {counted(pulled.dropped, 'tick')} on concerns that were no longer open.")
