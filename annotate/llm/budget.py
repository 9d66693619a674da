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
"""The usual number of characters in an English token, used where no server counted them."""


@dataclass
class Spending:
    """The replies, tokens and money that a model's calls have used."""

    replies: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    """How many of the input tokens came from the provider's own prompt cache."""
    output_tokens: int = 0
    cost: float | None = 0.0
    """The cost in US dollars, or None if the price of any reply is unknown."""

    def add(self, other: "Spending") -> None:
        self.replies += other.replies
        self.input_tokens += other.input_tokens
        self.cached_tokens += other.cached_tokens
        self.output_tokens += other.output_tokens
        self.cost = None if self.cost is None or other.cost is None else self.cost + other.cost


def prompt_tokens(request: Request) -> int:
    """Estimate the number of tokens in a request's messages from their length."""
    return sum(len(message["content"]) for message in request.messages) // CHARACTERS_A_TOKEN + 1


def is_counted(reply: Reply) -> bool:
    """Return whether the server reported token counts for both the prompt and the reply.

    Zeros, which some proxies send, do not count as a report.
    """
    usage = reply.usage
    return bool(usage.get("prompt_tokens")) and bool(
        usage.get("completion_tokens") or usage.get("total_tokens")
    )


def spending_of(request: Request, reply: Reply, prices: Prices | None) -> Spending:
    """Return the tokens and cost of one reply, estimating the counts that the server left out.

    Gemini counts reasoning only in the total, so all of the total but the prompt is output.
    """
    usage, details = reply.usage, reply.usage.get("prompt_tokens_details", {})
    read = usage.get("prompt_tokens") or prompt_tokens(request)
    shown = (len(reply.text) + len(reply.reasoning)) // CHARACTERS_A_TOKEN
    written = usage.get("completion_tokens") or (0 if is_counted(reply) else shown)
    thought = usage.get("completion_tokens_details", {}).get("reasoning_tokens", 0)
    if thought > written:  # The server has counted the reasoning apart from the output.
        written += thought
    written = max(written, usage.get("total_tokens", 0) - read)
    cached, stored = details.get("cached_tokens", 0), details.get("cache_write_tokens", 0)
    cost = usage.get("cost")
    if prices:
        cost = max(prices.cost(read, written, min(cached, read), stored), cost or 0)
    return Spending(1, read, cached, written, cost)


def worst_cost(request: Request, prices: Prices) -> float:
    """Return the most that a request can cost, in dollars, by counting each byte as a token."""
    size = sum(len(message["content"].encode()) + 16 for message in request.messages)
    size += len(json.dumps(request.schema))
    return max(prices.cost(size, request.max_tokens, stored=stored) for stored in (0, size))


class CostCapError(StoppedError):
    """The next request could take the spending past --max-cost, so the run stops.

    It is raised only when no request is in flight, so every reply that was paid for is stored.
    """

    def __init__(self, budget: "Budget", needed: float) -> None:
        super().__init__(
            f"Stopped at --max-cost {budget.cap:g}: ${budget.committed:.4f} is spent or may be "
            f"billed, and the next request could cost ${needed:.4f}, given --max-tokens. "
            "Run it again to go on."
        )


class Budget:
    """One command's cost cap in dollars, and how much of it all its models have used."""

    def __init__(self, cap: float | None = None) -> None:
        self.cap = cap
        self.committed = 0.0
        """The dollars spent so far, plus the highest possible cost of requests not yet billed."""
        self._in_flight = 0
        self._settled: asyncio.Event | None = None

    def try_reserve(self, worst: float) -> bool:
        """Reserve `worst` dollars for a request if they fit under the cap, and return whether
        so.
        """
        fits = self.cap is None or self.committed + worst <= self.cap
        if fits:
            self.committed += worst
            self._in_flight += 1
        return fits

    async def reserve(self, worst_case: Callable[[], float]) -> float:
        """Wait until a request's highest possible cost fits under the cap, reserve it and return
        it.

        Raise CostCapError if it does not fit and no other request is in flight.
        """
        while not self.try_reserve(worst := worst_case()):
            if not self._in_flight:
                raise CostCapError(self, worst)
            self._settled = self._settled or asyncio.Event()
            await self._settled.wait()
        return worst

    def settle(self, worst: float, cost: float) -> None:
        """Replace the `worst` dollars reserved for a finished request with its real `cost`."""
        self.committed += cost - worst
        self._in_flight -= 1
        if self._settled:
            self._settled.set()
            self._settled = None


class Billed(Enum):
    """Whether the provider charges for an attempt that returned no token counts."""

    NOT = auto()
    """The attempt is not charged for, as when the server refused it."""
    PROMPT = auto()
    """Only the prompt is charged for, because a content filter read it and then refused it."""
    PERHAPS = auto()
    """The attempt may be charged for, as after a server error. Only the cap counts it, in full."""
    LIKELY = auto()
    """The attempt is probably charged for, as after a timeout or a broken reply.

    Both the cap and the reported cost count its highest possible cost.
    """


@dataclass
class Attempt:
    """One sending of a request, with the dollars reserved for it and what came of it."""

    request: Request
    reserved: float
    outcome: Reply | Billed = Billed.LIKELY


class Meter:
    """Tracks what one model spends, and charges it to a budget that models may share."""

    def __init__(
        self, budget: Budget, prices: Prices | None, spending: Spending | None = None
    ) -> None:
        self.budget, self.prices, self.spending = budget, prices, spending or Spending()
        self._lost, self._lost_cost = 0, 0.0
        self._dearest_overrun = 0.0
        self._alone, self._billed_once = asyncio.Lock(), False

    def worst(self, request: Request) -> float:
        """Return the dollars to reserve for a request, or 0 if there is no cap or no price.

        Once a server has billed past the token limit, it is at least twice the dearest such bill.
        """
        if self.prices is None or self.budget.cap is None:
            return 0.0
        return max(worst_cost(request, self.prices), 2 * self._dearest_overrun)

    @asynccontextmanager
    async def attempt(self, request: Request) -> AsyncIterator[Attempt]:
        """Reserve a request's highest possible cost for the block, and settle it afterwards.

        It waits until that cost fits under the cap, or raises CostCapError. Under a cap the first
        request is sent alone, to see whether the server keeps to the token limit.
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
        """Record a finished attempt's cost, and release the rest of the money reserved for it."""
        outcome, reserved = attempt.outcome, attempt.reserved
        cost = self.charge(attempt.request, outcome)
        if isinstance(outcome, Reply):
            if 0 < reserved < cost:
                self._dearest_overrun = max(self._dearest_overrun, cost)
            cost = cost if is_counted(outcome) else max(cost, reserved)
        elif outcome is Billed.PROMPT and self.prices:
            for_reply = self.prices.cost(0, attempt.request.max_tokens)
            cost = max(reserved - for_reply, 0)
        elif outcome is not Billed.NOT:
            cost = max(cost, reserved)
        self.budget.settle(reserved, cost)
        self._billed_once |= outcome is not Billed.NOT

    def charge(self, request: Request, outcome: Reply | Billed) -> float:
        """Add an attempt to the reported spending, and return its cost in dollars, or 0 if
        unknown.
        """
        spent = Spending()
        if isinstance(outcome, Reply):
            spent = spending_of(request, outcome, self.prices)
        elif outcome is Billed.LIKELY and self.prices:
            spent.cost = worst = worst_cost(request, self.prices)
            self._lost, self._lost_cost = self._lost + 1, self._lost_cost + worst
        self.spending.add(spent)
        return spent.cost or 0.0

    def notes(self) -> list[str]:
        """Return warnings about lost replies that may be billed, and bills past the token limit."""
        lost = (
            f"The cost includes ${self._lost_cost:.4f}, the worst case for replies that never "
            f"arrived whole but may be billed ({self._lost:,} of them)."
        )
        overrun = "The server billed more than the token limit allows, so --max-cost may not hold."
        notes = []
        if self._lost_cost:
            notes.append(lost)
        if self._dearest_overrun:
            notes.append(overrun)
        return notes

    async def _go_alone(self) -> bool:
        """Wait for the lock that lets one request go alone, and return whether it is still held.

        The lock is released at once if another request was billed in the meantime.
        """
        await self._alone.acquire()
        if self._billed_once:
            self._alone.release()
        return not self._billed_once


@runtime_checkable
class Metered(Protocol):
    """A back end that charges the meter itself, since one reply may take it several attempts."""

    meter: Meter
