"""Pacing the requests to a server, so that they keep within its rate limits."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiolimiter import AsyncLimiter


class Pacer:
    """Delays requests to keep within --concurrency, --rpm, --tpm and the server's own rate limit.

    The number of requests in flight is halved at an HTTP 429, and grows back with each reply.
    """

    def __init__(self, concurrency: int, rpm: float | None, tpm: float | None) -> None:
        self.window = float(concurrency)
        self._most = concurrency
        self._requests = AsyncLimiter(1, 60 / rpm) if rpm else None
        # A full bucket and a minute's ten refills make `tpm`, so no minute goes over it.
        self._tokens = AsyncLimiter(tpm / 11, 6) if tpm else None
        self._in_flight = 0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._halved_at = 0.0
        self._resume_at = 0.0

    @asynccontextmanager
    async def turn(self, tokens: int) -> AsyncIterator[float]:
        """Wait until a request of `tokens` tokens may be sent, and count it as in flight in the
        block.

        It yields the time of sending, which `slow_down` needs.
        """
        while self._in_flight >= int(self.window):
            self._waiting.append(asyncio.get_running_loop().create_future())
            await self._waiting[-1]
        self._in_flight += 1
        try:
            while (pause := self._resume_at - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            left = float(tokens)
            while self._tokens and left > 0:
                await self._tokens.acquire(min(left, self._tokens.max_rate))
                left -= self._tokens.max_rate
            if self._requests:
                await self._requests.acquire()
            yield time.monotonic()
        finally:
            self._in_flight -= 1
            self._wake()

    def speed_up(self) -> None:
        """Allow slightly more requests in flight after a reply, up to the user's limit."""
        self.window = min(self.window + max(1 / self.window, 0.1), self._most)

    def slow_down(self, sent_at: float, retry_after: float | None) -> None:
        """Halve the requests in flight after an HTTP 429, and pause all for `retry_after` seconds.

        The 429s of requests that were sent together halve the number only once.
        """
        now = time.monotonic()
        if sent_at >= self._halved_at:
            self.window, self._halved_at = max(min(self.window, self._in_flight) / 2, 1.0), now
        self._resume_at = max(self._resume_at, now + (retry_after or 0))

    def _wake(self) -> None:
        free = int(self.window) - self._in_flight
        while free > 0 and self._waiting:
            if not (waiter := self._waiting.popleft()).done():
                waiter.set_result(None)
                free -= 1
