"""Counting tokens and money, and keeping them under a cap."""

import asyncio
import json
from dataclasses import dataclass
from typing import Any

from annotate.llm.prices import Prices
from annotate.llm.protocol import Reply, Request
from schemas.errors import StoppedError

CHARACTERS_A_TOKEN = 4
"""The usual ratio for English. It serves estimates, and servers that report no usage."""


@dataclass
class Spending:
    """`cost` is in US dollars, or None once a reply's price is unknown."""

    replies: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    """The input tokens that the provider's own cache served."""
    output_tokens: int = 0
    cost: float | None = 0.0

    def add(self, other: "Spending") -> None:
        self.replies += other.replies
        self.input_tokens += other.input_tokens
        self.cached_tokens += other.cached_tokens
        self.output_tokens += other.output_tokens
        self.cost = None if self.cost is None or other.cost is None else self.cost + other.cost


def prompt_tokens(request: Request) -> int:
    """An estimate."""
    return sum(len(message["content"]) for message in request.messages) // CHARACTERS_A_TOKEN + 1


def spending_of(request: Request, reply: Reply, prices: Prices | None) -> Spending:
    def count(usage: Any, key: str, otherwise: int = 0) -> int:
        found = usage.get(key) if isinstance(usage, dict) else None
        return found if isinstance(found, int) and 0 <= found < 2**31 else otherwise

    details = reply.usage.get("prompt_tokens_details")
    read = count(reply.usage, "prompt_tokens", prompt_tokens(request))
    written = count(reply.usage, "completion_tokens", len(reply.text) // CHARACTERS_A_TOKEN)
    cached, stored = count(details, "cached_tokens"), count(details, "cache_write_tokens")
    cost = prices.cost(read, written, cached, stored) if prices else None
    return Spending(1, read, cached, written, cost)


def worst_cost(request: Request, prices: Prices) -> float:
    """The most that a request can cost: no token is shorter than a byte."""
    size = sum(len(message["content"].encode()) + 16 for message in request.messages)
    size += len(json.dumps(request.schema))
    return max(prices.cost(size, request.max_tokens, stored=stored) for stored in (0, size))


class CostCapError(StoppedError):
    """Raised only when nothing is in flight, so every reply that was paid for is stored."""

    def __init__(self, budget: "Budget", needed: float) -> None:
        super().__init__(
            f"Stopped at --max-cost {budget.cap:g}: ${budget.committed:.4f} is spent, and the next "
            f"request could cost ${needed:.4f}, given --max-tokens. Run it again to go on."
        )


class Budget:
    """What one command spends, over all its models."""

    def __init__(self, cap: float | None = None) -> None:
        self.cap = cap
        self.committed = 0.0
        """What was spent, and the worst case of each request whose cost is not known."""
        self._in_flight = 0
        self._settled: asyncio.Event | None = None

    def try_reserve(self, worst: float) -> bool:
        fits = self.cap is None or self.committed + worst <= self.cap
        if fits:
            self.committed += worst
            self._in_flight += 1
        return fits

    async def reserve(self, worst: float) -> None:
        """Wait until a request's worst case fits beside those in flight."""
        while not self.try_reserve(worst):
            if not self._in_flight:
                raise CostCapError(self, worst)
            self._settled = self._settled or asyncio.Event()
            await self._settled.wait()

    def settle(self, worst: float, cost: float) -> None:
        self.committed += cost - worst
        self._in_flight -= 1
        if self._settled:
            self._settled.set()
            self._settled = None
