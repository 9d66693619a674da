"""The options and printed output of `annotate status`."""

from typing import TYPE_CHECKING

from annotate.cli.console import (
    DEFAULT_WORKSPACE,
    JsonOption,
    SchemeOption,
    WorkspaceOption,
    command_for,
    counted,
    emit,
    say,
)
from annotate.cli.rounds import print_progress, print_reminders
from annotate.output.phrases import describe_spending

if TYPE_CHECKING:
    from annotate.study.status import SchemeStatus, Status


def status(
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
    scheme: SchemeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say where the work stands and which command comes next."""
    from annotate.study.status import workspace_status

    def render(found: "Status") -> None:
        for position, (name, counts) in enumerate(found.schemes.items()):
            if position:
                say("")
            _print_scheme(name, counts)
        print_progress(found.annotators)
        if found.excluded:
            say(f"Excluded, so their labels do not count: {', '.join(found.excluded)}.")
        if found.without_consent:
            say(f"No consent, so their labels do not count: {', '.join(found.without_consent)}.")
        if found.schemes:
            say("")
        for account, spent in found.spending.items():
            say(f"{account} used {describe_spending(spent)}.")
        for advice in found.advice:
            say(advice, "yellow")
        print_reminders([one for one in found.reminders if one.command != found.next], workspace)
        say(found.why)
        say(f"Next: {command_for(found.next, workspace)}", "bold")

    emit(workspace_status(workspace=workspace, scheme=scheme), as_json, render)


def _print_scheme(name: str, counts: "SchemeStatus") -> None:
    from schemas.consensus.outcome import WAITING

    splits = [f"{dialogues:,} {split}" for split, dialogues in counts.splits.items()]
    discarded = f", {counts.discarded:,} of them discarded" if counts.discarded else ""
    if counts.version > 1:
        name += f", version {counts.version}"
    say(f"{name}: {counted(counts.dialogues, 'dialogue')} ({', '.join(splits)}){discarded}", "bold")
    say(
        f"  {counted(counts.turns, 'turn')} in all: {counts.pretagged:,} pre-tagged, "
        f"{counts.corrected:,} labelled by annotators, {counts.accepted:,} accepted"
    )
    if counts.disputed:
        both = (
            ". A turn also counts as accepted if some of its fields are" if counts.accepted else ""
        )
        say(f"  In dispute: {counted(counts.disputed, 'turn')}{both}")
    for reason, turns in counts.waiting.items():
        say(f"  Waiting: {counted(turns, 'turn')} {WAITING[reason]}")
    if counts.changed:
        more = f" and {len(counts.changed) - 5:,} more" if len(counts.changed) > 5 else ""
        say(
            f"  Changed since `qc accept`, and not accepted until it runs again: "
            f"{', '.join(counts.changed[:5])}{more}",
            "yellow",
        )
    for dialogue, lost in counts.lost_in_upgrade.items():
        say(f"  Taken back by the upgrade: {dialogue}, turns {', '.join(map(str, lost))}", "yellow")
    for run in counts.runs:
        failed = f", {run.failed:,} failed" if run.failed else ""
        current = " (current)" if run.current else ""
        say(f"  run {run.name}: {counted(run.turns, 'turn')}{failed}{current}")
