"""Printing how a job of `pretag` or `summarize` went."""

from collections import Counter
from typing import TYPE_CHECKING

from annotate.cli.console import counted, err, say
from annotate.cli.model_output import print_estimate, print_spending

if TYPE_CHECKING:
    from annotate.pretag.model_jobs import JobResult


def print_job(result: "JobResult", model: str) -> None:
    if model != "builtin":
        sent = counted(result.requests, "request")
        say(f"Sent {sent}; the reply cache answered {result.cached:,}.")
    print_spending(result.spending)
    for note in result.notes:
        say(note, "dim")
    if result.failed:
        say(
            f"{counted(result.failed, 'turn')} failed. Running again retries only those.",
            "red",
            err,
        )
    first = {failure.cause: failure for failure in reversed(result.failures)}
    for cause, calls in Counter(failure.cause for failure in result.failures).most_common():
        case = first[cause]
        where = f"{case.dialogue_id}, turn {case.turn}, {case.field}"
        say(f"  {cause}: {counted(calls, 'call')}, such as {where}: {case.detail}", "red", err)
    if result.stopped:
        say(f"{result.stopped} Still to do: {counted(result.pending, 'turn')}.", "yellow", err)


def print_dry_run(result: "JobResult", sent: str) -> None:
    if result.estimate:
        print_estimate(result.estimate, sent)
    else:
        say("The built-in model costs nothing, and no text leaves this machine.")
    say(f"There are {counted(result.pending + result.failed, 'turn')} to do.")
    for note in result.notes:
        say(note, "yellow")


def exit_code(result: "JobResult") -> int:
    return int(bool(result.stopped or (result.failed and not result.estimate)))
