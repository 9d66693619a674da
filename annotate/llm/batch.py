"""Doing a job through the Batch API: one wave for each step that depends on the one before.

A pass over the job takes what the cache has and writes the other requests to files. Their results
go into the cache, and the next pass gets one step further.
"""

import asyncio
import json
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from openai.types import Batch

from annotate.llm.batch_files import BatchApi, BatchFile, BatchRefusedError, Wave, tokens_in
from annotate.llm.budget import Attempt, Billed, Budget, CostCapError, Meter
from annotate.llm.cache import ReplyCache
from annotate.llm.dialect import Dialect
from annotate.llm.http_request import Response, Wire, printable
from annotate.llm.model import Model
from annotate.llm.prices import Prices
from annotate.llm.protocol import CallFailedError, QueuedError, Reply, Request
from annotate.llm.responses import read, reply_or_retry
from annotate.llm.server import ServerBackend
from annotate.llm.server_errors import FATAL, TransientError
from annotate.llm.settings import ModelOptions

T = TypeVar("T")
MAX_REQUESTS = 50_000
"""The most requests that OpenAI accepts in one batch file."""
MAX_BYTES = 200_000_000
"""The largest batch file that OpenAI accepts, in bytes."""
TRIES = 3
"""How many times a batched request may expire or meet a server error before it counts as failed."""


class BatchModel(Model):
    """A `Model` that sends its requests through OpenAI's Batch API, at half the price.

    A request with no cached reply is queued and raises QueuedError. All that one pass over the job
    queues is called a wave, and is sent together.
    """

    def __init__(
        self,
        options: ModelOptions,
        cache: ReplyCache,
        root: Path,
        budget: Budget,
        prices: Prices | None,
    ) -> None:
        wire = Wire(options)
        self._server = ServerBackend(options, cache, wire)
        super().__init__(self._server, cache, options.in_flight, budget, prices)
        self._server.meter = Meter(budget, replace(options, batch=False).prices(), self.spending)
        self._api, self._learner = BatchApi(self._server, wire.client), self._server.learner
        self._folder = options.batch_folder(root)
        # Results are read after the requests have left memory. Any of them may have had a schema.
        self._any_request = Request((), {"type": "object"}, max_tokens=options.max_tokens)
        self._wave: Wave | None = None
        self._queued: dict[str, tuple[float, BatchFile]] = {}
        """For each queued request's cache key, the dollars reserved for it and its batch file."""
        self._most_tokens = self._learner.batch_tokens
        self._full, self._over_cap, self._checked = False, 0.0, self._learner.checked
        self._checking = asyncio.Lock()
        self._own_dialects: dict[str, Dialect] = {}
        self._tries: Counter[str] = Counter()
        self._failed: dict[str, CallFailedError] = {}
        self._held: dict[str, Reply] = {}
        """By cache key, replies to batches that were sent before a dialogue was removed or
        redacted.

        Each is stored only if the job asks for it again, so that erased text does not come back.
        """
        self._collected: list[tuple[BatchFile, Batch]] = []
        self._stop: CallFailedError | None = None

    async def work_through(self, items: Sequence[T], work: Callable[[T], Awaitable[None]]) -> None:
        """Call `work` on every item and send the queued requests, until no request is left."""
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            await self._resume()
            while await self._fill_wave(items, work):
                await self._send_wave()
        except BatchRefusedError as error:
            raise self._server.stop("no_batches", error.detail) from None
        if self._over_cap:
            raise CostCapError(self.budget, self._over_cap)

    async def _resume(self) -> None:
        """Collect the batches that an earlier command sent, and delete the files that it did not.

        The unsent requests are queued again, under this command's cost cap.
        """
        for file in BatchFile.waiting_in(self._folder):
            if file.file_id and not file.batch_id:
                file.batch_id = await self._api.find(file)
                file.save()
            if not file.batch_id:
                await self._api.discard(file)
        for unsent in self._folder.glob("*.jsonl"):
            unsent.unlink()
        await self._collect(BatchFile.waiting_in(self._folder))

    async def _fill_wave(self, items: Sequence[T], work: Callable[[T], Awaitable[None]]) -> bool:
        """Pass over the items once to queue their requests, and return whether any was queued."""

        async def unless_full(item: T) -> None:
            if self._held or not self._full:
                await work(item)

        self._wave, self._full, self._over_cap = None, False, 0.0
        try:
            await super().work_through(items, unless_full)
        finally:
            self._close_wave()
        self._held.clear()
        while self._collected:
            await self._api.discard(*self._collected.pop())
        return bool(self._queued)

    def _close_wave(self) -> None:
        if self._wave:
            self._wave.close()

    async def _fetch(self, key: str, request: Request) -> Reply:
        if key in self._held:
            self._store(key, request, self._held[key])
            return self._held.pop(key)
        if key in self._failed:
            raise CallFailedError(self._failed[key].cause, self._failed[key].detail)
        async with self._checking:
            if not self._checked:
                # If the test request fails, the batch is sent anyway, and its results say why.
                with suppress(CallFailedError):
                    await self._server.check()
                self._checked = True
                self.book()
        if key not in self._queued and not self._full:
            self._queue(key, request)
        raise QueuedError("queued", "it waits for the next wave")

    def _queue(self, key: str, request: Request) -> None:
        """Add a request to the wave, unless it would pass the token limit or the cost cap."""
        wave = self._wave or Wave(self._folder, self._learner.dialect, MAX_REQUESTS, MAX_BYTES)
        self._wave, dialect = wave, self._own_dialects.get(key, wave.dialect)
        body, dearest = self._server.prepared(request, dialect)
        item = {"custom_id": key, "method": "POST", "url": "/v1/chat/completions", "body": body}
        line, worst = json.dumps(item).encode() + b"\n", self.meter.worst(dearest)
        if self._most_tokens and wave.tokens and wave.tokens + tokens_in(line) > self._most_tokens:
            self._full = True
        elif self.budget.try_reserve(worst):
            self._link(key, request)
            self._queued[key] = worst, wave.add(key, line, dialect)
        else:
            self._over_cap = worst

    def _give_up(self, keys: list[str], failure: CallFailedError) -> None:
        """Record a request as failed, so that later waves do not send it again.

        A request that is only waiting in the queue has not failed, and is left alone.
        """
        if not isinstance(failure, QueuedError):
            super()._give_up(keys, failure)
            self._failed[keys[0]] = CallFailedError(failure.cause, failure.detail)

    async def _send_wave(self) -> None:
        """Submit each file of the current wave, then wait for the results and store them."""
        sent = []
        for file in self._wave.files if self._wave else ():
            try:
                await self._api.submit(file)
                sent.append(file)
            except BatchRefusedError as error:
                await self._api.discard(file)
                self._handle_refusal(file, error.detail)
        await self._collect(sent)

    async def _collect(self, files: list[BatchFile]) -> None:
        """Wait for each file's batch, store its replies and delete the files.

        An error that stops the run is raised only afterwards, so no reply that was paid for is
        lost.
        """
        for file in files:
            batch = await self._api.wait(file)
            if batch.status == "failed":
                errors = (batch.errors.data or []) if batch.errors else []
                self._handle_refusal(file, "; ".join(f"{e.code}: {e.message}" for e in errors[:3]))
            elif batch.status == "cancelled":
                self._stop = CallFailedError("no_batches", "it was cancelled")
            self._server.requests += len(self._keys_in(file))
            async for result in self._api.results(batch):
                self._handle_result(result, file)
            # A request without a result may still have been run and billed.
            for key in self._keys_in(file):
                self._settle(key, Billed.PERHAPS)
                self._try_again(key, CallFailedError("expired", "the batch gave no result for it"))
            self.book()
            if file.outdated:
                self._collected.append((file, batch))
            else:
                await self._api.discard(file, batch)
        if self._stop:
            raise self._server.stop(self._stop.cause, self._stop.detail)

    def _handle_refusal(self, file: BatchFile, said: str) -> None:
        """Handle a batch file that the provider refused to run, given the error that it `said`.

        If the account's queue was too small for it, later waves get smaller. Otherwise the run
        stops.
        """
        only_one = len(self._queued) == 1
        for key in self._keys_in(file):
            self._settle(key, Billed.NOT)
        if not re.search("token_limit_exceeded|enqueued token", said, re.IGNORECASE):
            self._stop = CallFailedError("no_batches", printable(said, self._server.key))
        elif only_one:
            self._stop = CallFailedError("no_room", printable(said, self._server.key))
        else:
            if named := re.search(r"Limit: (\d[\d,]{0,15})", said):
                self._learner.batch_tokens = int(named[1].replace(",", ""))
                self._learner.save()
            limit, tried = self._learner.batch_tokens, self._wave and self._wave.tokens
            # A wave that seemed to fit was counted otherwise, or shares the queue with others.
            fitted = tried and (not limit or tried <= limit)
            self._most_tokens = tried // 2 if tried and fitted else limit

    def _handle_result(self, result: dict[str, Any], file: BatchFile) -> None:
        """Handle one line of a batch's results: store its reply, or arrange a retry or a
        failure.
        """
        key, answer = str(result.get("custom_id")), result.get("response")
        if not isinstance(answer, dict):
            self._settle(key, Billed.NOT)
            self._try_again(key, CallFailedError("expired", "the batch ended before its turn"))
            return
        if key not in self._queued and self._cache.get(key):
            return  # A killed command has stored it already.
        status = answer.get("status_code")
        response = Response(status if isinstance(status, int) else 500, answer.get("body"))
        used = Dialect(**file.own_dialects.get(key, file.dialect))
        found, billed = read(response)
        self._settle(key, billed)
        try:
            outcome = reply_or_retry(found, response, self._any_request, used, self._server.key)
        except TransientError as error:
            self._try_again(key, error)
        except CallFailedError as error:
            self._failed[key] = error
            self._stop = error if error.cause in FATAL else self._stop
        else:
            if isinstance(outcome, Dialect):
                self._own_dialects[key] = outcome
                return
            self._learner.record(self._any_request, Dialect(**file.dialect), used)
            if file.outdated:
                self._held[key] = outcome
            else:
                self._cache.put(key, outcome, self.spending)

    def _keys_in(self, file: BatchFile) -> list[str]:
        return [key for key, (_, queued_in) in self._queued.items() if queued_in is file]

    def _settle(self, key: str, outcome: Reply | Billed) -> None:
        """Record what one batched request cost, and release the money reserved for it.

        A request that an earlier command sent adds to the spending, but not towards this command's
        cap.
        """
        if key in self._queued:
            self.meter.settle(Attempt(self._any_request, self._queued.pop(key)[0], outcome))
        else:
            self.meter.charge(self._any_request, outcome)

    def _try_again(self, key: str, error: CallFailedError) -> None:
        """Count a failed try of a request, and mark the request as failed after `TRIES` of them."""
        self._tries[key] += 1
        if self._tries[key] >= TRIES:
            self._failed[key] = error
