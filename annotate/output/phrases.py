"""Counts, lists and money in words, for commands and reports alike."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from annotate.llm.budget import Spending

_LISTED = 30


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def short_list(names: Sequence[str]) -> str:
    return ", ".join(name[:60] for name in names[:_LISTED]) + (
        ", ..." if len(names) > _LISTED else ""
    )


def dollars(cost: float) -> str:
    return f"${cost:,.2f}" if cost >= 0.1 or not cost else f"${cost:.4f}"


def describe_spending(spent: "Spending") -> str:
    share = spent.cached_tokens / spent.input_tokens if spent.input_tokens else 0
    return (
        f"{spent.input_tokens:,} input tokens ({share:.0%} cached by the provider) and "
        f"{spent.output_tokens:,} output tokens, for "
        f"{'an unknown cost' if spent.cost is None else dollars(spent.cost)}"
    )
