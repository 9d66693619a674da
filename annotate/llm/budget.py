"""Counting tokens and money, and stopping a run at its cost cap."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol, runtime_checkable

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


def is_counted(reply: Reply) -> bool:
    """Whether the server said what it read and wrote. Some proxies send zeros."""
    usage = reply.usage
    return bool(usage.get("prompt_tokens")) and bool(
        usage.get("completion_tokens") or usage.get("total_tokens")
    )


def spending_of(request: Request, reply: Reply, prices: Prices | None) -> Spending:
    """Gemini counts thinking only in the total, so all of that but the prompt is output."""
    usage, details = reply.usage, reply.usage.get("prompt_tokens_details", {})
    read = usage.get("prompt_tokens") or prompt_tokens(request)
    shown = (len(reply.text) + len(reply.reasoning)) // CHARACTERS_A_TOKEN
    written = usage.get("completion_tokens") or (0 if is_counted(reply) else shown)
    thought = usage.get("completion_tokens_details", {}).get("reasoning_tokens", 0)
    written += thought if thought > written else 0  # Then it cannot be a part of that count.
    written = max(written, usage.get("total_tokens", 0) - read)
    cached, stored = details.get("cached_tokens", 0), details.get("cache_write_tokens", 0)
    cost = usage.get("cost")
    if prices:
        cost = max(prices.cost(read, written, min(cached, read), stored), cost or 0)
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
            f"Stopped at --max-cost {budget.cap:g}: ${budget.committed:.4f} is spent or may be "
            f"billed, and the next request could cost ${needed:.4f}, given --max-tokens. "
            "Run it again to go on."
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

    async def reserve(self, worst_case: Callable[[], float]) -> float:
        """Wait until a request's worst case fits beside those in flight, and give it."""
        while not self.try_reserve(worst := worst_case()):
            if not self._in_flight:
                raise CostCapError(self, worst)
            self._settled = self._settled or asyncio.Event()
            await self._settled.wait()
        return worst

    def settle(self, worst: float, cost: float) -> None:
        self.committed += cost - worst
        self._in_flight -= 1
        if self._settled:
            self._settled.set()
            self._settled = None


class Billed(Enum):
    """What is known of an attempt that gave no count of its tokens."""

    NOT = auto()
    PROMPT = auto()
    """A filter read the prompt. The cap counts that."""
    PERHAPS = auto()
    """A server error, as from a gateway that lost the reply. The cap counts the worst case."""
    LIKELY = auto()
    """A timeout or a broken reply. The cap and the reported cost count the worst case."""


@dataclass
class Attempt:
    request: Request
    reserved: float
    outcome: Reply | Billed = Billed.LIKELY


class Meter:
    """One model's share of a budget."""

    def __init__(
        self, budget: Budget, prices: Prices | None, spending: Spending | None = None
    ) -> None:
        self.budget, self.prices, self.spending = budget, prices, spending or Spending()
        self._lost, self._lost_cost = 0, 0.0
        self._dearest_overrun = 0.0
        self._alone, self._billed_once = asyncio.Lock(), False

    def worst(self, request: Request) -> float:
        """What to set aside. A server that has billed past the token limit gets a wide margin."""
        if self.prices is None or self.budget.cap is None:
            return 0.0
        return max(worst_cost(request, self.prices), 2 * self._dearest_overrun)

    @asynccontextmanager
    async def attempt(self, request: Request) -> AsyncIterator[Attempt]:
        """Wait until the worst case fits under the cap, or raise CostCapError.

        Under a cap the first goes alone, to see whether the server keeps to the token limit.
        """
        alone = not self._billed_once and self.worst(request) > 0 and await self._go_alone()
        try:
            attempt = Attempt(request, await self.budget.reserve(lambda: self.worst(request)))
            try:
                yield attempt
            finally:
                self.settle(attempt)
        finally:
            if alone:
                self._alone.release()

    def settle(self, attempt: Attempt) -> None:
        outcome, reserved = attempt.outcome, attempt.reserved
        cost = self.charge(attempt.request, outcome)
        if isinstance(outcome, Reply):
            self._dearest_overrun = max(self._dearest_overrun, cost * (0 < reserved < cost))
            cost = cost if is_counted(outcome) else max(cost, reserved)
        elif outcome is Billed.PROMPT and self.prices:
            for_reply = self.prices.cost(0, attempt.request.max_tokens)
            cost = max(reserved - for_reply, 0)
        elif outcome is not Billed.NOT:
            cost = max(cost, reserved)
        self.budget.settle(reserved, cost)
        self._billed_once |= outcome is not Billed.NOT

    def charge(self, request: Request, outcome: Reply | Billed) -> float:
        """Add to the spending that is reported, and give the cost as far as that is known."""
        spent = Spending()
        if isinstance(outcome, Reply):
            spent = spending_of(request, outcome, self.prices)
        elif outcome is Billed.LIKELY and self.prices:
            spent.cost = worst = worst_cost(request, self.prices)
            self._lost, self._lost_cost = self._lost + 1, self._lost_cost + worst
        self.spending.add(spent)
        return spent.cost or 0.0

    def notes(self) -> list[str]:
        lost = (
            f"The cost includes ${self._lost_cost:.4f}, the worst case for replies that never "
            f"arrived whole but may be billed ({self._lost:,} of them)."
        )
        overrun = "The server billed more than the token limit allows, so --max-cost may not hold."
        return [lost] * bool(self._lost_cost) + [overrun] * bool(self._dearest_overrun)

    async def _go_alone(self) -> bool:
        await self._alone.acquire()
        if self._billed_once:
            self._alone.release()
        return not self._billed_once


@runtime_checkable
class Metered(Protocol):
    """A back end that may make several attempts for one reply, and so charges each itself."""

    meter: Meter
