"""Printing what a model's job cost, or would cost."""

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
    """Print a dry run's sample prompt and its estimate of requests, tokens, money and time.

    `sent` describes the text that would go to the server, such as "The text of these dialogues".
    """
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
