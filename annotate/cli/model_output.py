"""Printing how a model's job went, and what it cost or would cost."""

from collections import Counter
from datetime import timedelta
from typing import TYPE_CHECKING

from annotate.cli.console import counted, err, say
from annotate.output.phrases import describe_spending, dollars

if TYPE_CHECKING:
    from annotate.llm.budget import Spending
    from annotate.llm.dry_run import CostEstimate
    from annotate.llm.server_check import ServerCheck

_UNKNOWN = "an unknown cost (give --price-input and --price-output)"


def print_spending(spent: "Spending") -> None:
    if spent.replies or spent.cost:
        say(f"Used {describe_spending(spent)}.")


def print_check(check: "ServerCheck") -> None:
    if check.usable:
        say(f"{check.model} answers at {check.host}.", "bold")
    else:
        say(f"{check.model} at {check.host} gave no answer: {check.problem}", "red", err)
    for name, feature in check.features.items():
        say(f"  {name.replace('_', ' '):15} {'yes' if feature.supported else 'no':4}{feature.plan}")
    if prices := check.prices:
        rates = f"${prices.input:g} in and ${prices.output:g} out"
        say(f"A million tokens cost {rates}: {prices.source}.")
    else:
        say("The price is unknown, so --max-cost needs --price-input and --price-output.")
    say(f"Sent {counted(check.requests, 'request')} with no dialogue, and stored no label.")
    print_spending(check.spending)
    if check.stored:
        say("Later commands in this workspace start from what was learnt.")


def print_estimate(estimate: "CostEstimate", sent: str) -> None:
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
