"""Counts, lists and money in words, for commands and reports alike."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from annotate.llm.budget import Spending

_LISTED = 30


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, in the plural unless the number is 1, as in "1,200 turns"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(words: Iterable[str], most: int | None = None) -> str:
    """Join words as in "a, b and c".

    Any beyond the first `most` are counted, as in "and 3 more".
    """
    every = list(words)
    if most and len(every) > most:
        every = [*every[:most], f"{len(every) - most:,} more"]
    *first, last = every
    return f"{', '.join(first)} and {last}" if first else last


def short_list(names: Sequence[str]) -> str:
    """Join names with commas for a message, cutting long names, and ending in "..."
    after 30 names.
    """
    return ", ".join(name[:60] for name in names[:_LISTED]) + (
        ", ..." if len(names) > _LISTED else ""
    )


def dollars(cost: float) -> str:
    """Return a cost as text in dollars: with cents, or with four decimals if it is
    under ten cents.
    """
    return f"${cost:,.2f}" if cost >= 0.1 or not cost else f"${cost:.4f}"


def describe_spending(spent: "Spending") -> str:
    """Return a phrase with the input, cached and output tokens that were used, and their cost."""
    share = spent.cached_tokens / spent.input_tokens if spent.input_tokens else 0
    return (
        f"{spent.input_tokens:,} input tokens ({share:.0%} cached by the provider) and "
        f"{spent.output_tokens:,} output tokens, for "
        f"{'an unknown cost' if spent.cost is None else dollars(spent.cost)}"
    )
