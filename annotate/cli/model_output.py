"""Printing what a model's job cost, would cost, or failed at."""

from collections import Counter
from datetime import timedelta
from typing import TYPE_CHECKING

from annotate.cli.console import counted, err, say
from annotate.phrases import describe_spending, dollars

if TYPE_CHECKING:
    from annotate.llm.dry_run import Estimate
    from annotate.llm.spending import Spending
    from annotate.model_jobs import JobResult

_UNKNOWN = "an unknown cost (give --price-input and --price-output)"


def print_spending(spent: "Spending") -> None:
    if spent.replies:
        say(f"Used {describe_spending(spent)}.")


def print_estimate(estimate: "Estimate", sent: str) -> None:
    """`sent` names the text that the prompts hold."""
    if estimate.sample_prompt:
        say("A sample prompt:", "bold")
    for message in estimate.sample_prompt:
        say(f"--- {message['role']}\n{message['content']}", "dim")
    prices, cost = estimate.prices, _UNKNOWN
    if prices and estimate.cost is not None:
        rates = f"${prices.input:g} and ${prices.output:g} a million tokens"
        cost = f"about {dollars(estimate.cost)} ({rates}: {prices.source})"
    say(f"Dry run for {estimate.model}. Nothing was sent.", "bold")
    say(f"  Requests: {estimate.requests:,}")
    say(f"  Tokens:   about {estimate.input_tokens:,} input and {estimate.output_tokens:,} output")
    say(f"  Money:    {cost}")
    if estimate.seconds is None:
        wait = "up to a day for each wave" if estimate.host else "depends on the hardware"
        say(f"  Time:     {wait}")
    else:
        say(f"  Time:     about {timedelta(seconds=round(estimate.seconds))}")
    say(
        f"  {sent} would go to {estimate.host}."
        if estimate.host
        else "  No text would go to a server."
    )
    say("  Repairs and a model's hidden reasoning cost more; a provider's cache can cost less.")


def print_job(result: "JobResult", model: str) -> None:
    """The part of the output that `pretag` and `summarize` share."""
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


def exit_code(result: "JobResult") -> int:
    return int(bool(result.stopped or (result.failed and not result.estimate)))
