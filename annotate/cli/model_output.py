"""Printing what a model's job cost, or would cost."""

from datetime import timedelta
from typing import TYPE_CHECKING

from annotate.cli.console import say
from annotate.phrases import describe_spending, dollars

if TYPE_CHECKING:
    from annotate.llm.dry_run import Estimate
    from annotate.llm.spending import Spending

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
