"""Doing a job through the Batch API: one wave for each step that depends on the one before.

A pass over the job takes what the cache has and writes the other requests to files. Their results
go into the cache, and the next pass gets one step further.
"""

import json
import uuid
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from annotate.llm.batch_api import BatchApi, BatchFile
from annotate.llm.cache import ReplyCache
from annotate.llm.dialect import Dialect
from annotate.llm.faults import TransientError
from annotate.llm.model import Model
from annotate.llm.prices import Prices
from annotate.llm.protocol import (
    CallFailedError,
    ModelUnavailableError,
    QueuedError,
    Reply,
    Request,
)
from annotate.llm.server import ServerBackend
from annotate.llm.settings import ModelOptions
from annotate.llm.spending import Budget, CostCapError, worst_cost

T = TypeVar("T")
MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000
TRIES = 3
"""Waves in which one request may expire or meet a server error, before it counts as failed."""

# Errors are read after the requests have left memory. Any of them may have had a schema.
_ANY_REQUEST = Request((), {"type": "object"})


class BatchModel(Model):
    def __init__(
        self,
        options: ModelOptions,
        cache: ReplyCache,
        root: Path,
        budget: Budget,
        prices: Prices | None,
    ) -> None:
        self._server = ServerBackend(options)
        super().__init__(self._server, cache, options.in_flight, budget, prices)
        self._api = BatchApi(self._server)
        self._folder = options.batch_folder(root)
        self._queued: dict[str, float] = {}
        """The next wave's keys, with what is set aside for each."""
        self._over_cap = 0.0
        self._files: list[BatchFile] = []
        self._writing: BinaryIO | None = None
        self._lines = 0
        self._tries: Counter[str] = Counter()
        self._failed: dict[str, CallFailedError] = {}

    async def work_through(self, items: Sequence[T], work: Callable[[T], Awaitable[None]]) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        for file in BatchFile.waiting_in(self._folder):
            if file.file_id is None:  # It never left, so it is made anew under today's cap.
                file.remove()
        for half_written in self._folder.glob("*.jsonl"):
            if not half_written.with_suffix(".json").exists():
                half_written.unlink()
        await self._finish_wave()  # One that an earlier command left at the provider.
        while True:
            self._over_cap = 0.0
            try:
                await super().work_through(items, work)
            finally:
                self._close_file()
            if not self._queued:
                break
            while self._files:
                self._files.pop().save()
            self._server.requests += len(self._queued)
            await self._finish_wave()
        if self._over_cap:
            raise CostCapError(self.budget, self._over_cap)

    async def _fetch(self, key: str, request: Request) -> Reply:
        if key in self._failed:
            raise CallFailedError(self._failed[key].cause, self._failed[key].detail)
        if key not in self._queued:
            worst = worst_cost(request, self.prices) if self.prices else 0.0
            if self.budget.try_reserve(worst):
                self._queued[key] = worst
                self._write(key, request)
            else:
                self._over_cap = worst
        raise QueuedError("queued", "it waits for the next wave")

    def _give_up(self, keys: list[str], failure: CallFailedError) -> None:
        """A failure is remembered, or each wave would send its request again."""
        if not isinstance(failure, QueuedError):
            super()._give_up(keys, failure)
            self._failed[keys[0]] = CallFailedError(failure.cause, failure.detail)

    def _write(self, key: str, request: Request) -> None:
        item = {"custom_id": key, "method": "POST", "url": "/v1/chat/completions"}
        line = json.dumps(item | {"body": self._server.body(request)}).encode() + b"\n"
        if self._lines == MAX_REQUESTS or (
            self._writing and self._writing.tell() + len(line) > MAX_BYTES
        ):
            self._close_file()
        if self._writing is None:
            path = self._folder / f"{uuid.uuid4().hex}.jsonl"
            self._files.append(BatchFile(path, asdict(self._server.dialect)))
            self._writing = path.open("wb")
        self._writing.write(line)
        self._lines += 1

    def _close_file(self) -> None:
        if self._writing:
            self._writing.close()
        self._writing, self._lines = None, 0

    async def _finish_wave(self) -> None:
        files = BatchFile.waiting_in(self._folder)
        for file in files:
            await self._api.submit(file)
        # All that was paid for is stored first, and no finished file is left to block a rerun.
        stop: ModelUnavailableError | None = None
        for file in files:
            batch = await self._api.wait(file)
            async for result in self._api.results(batch):
                try:
                    self._take(result, Dialect(**file.dialect))
                except ModelUnavailableError as error:
                    stop = error
            file.remove()
            if batch.status in ("failed", "cancelled"):
                errors = (batch.errors.data or []) if batch.errors else []
                said = "; ".join(str(error.message) for error in errors[:3])
                stop = self._server.stop("no_batches", f"{batch.status}: {self._server.safe(said)}")
        if stop:
            raise stop
        for key in list(self._queued):
            self.budget.settle(self._queued.pop(key), 0.0)
            self._try_again(key, CallFailedError("expired", "the batch ended without its result"))

    def _take(self, result: dict[str, Any], dialect: Dialect) -> None:
        key, response = str(result.get("custom_id")), result.get("response")
        if not isinstance(response, dict):
            return  # It expired before its turn came.
        status, body, cost = response.get("status_code"), response.get("body"), 0.0
        try:
            if status == 200:
                reply = self._server.read_answer(body)
                if self._cache.get(key) is None:  # A killed command may have stored it already.
                    cost = self._store(key, _ANY_REQUEST, reply)
            else:
                said = body.get("error", body) if isinstance(body, dict) else body
                code = status if isinstance(status, int) else 500
                self._server.read_error(code, said, dialect, _ANY_REQUEST)
        except TransientError as error:
            self._try_again(key, error)
        except CallFailedError as error:
            self._failed[key] = error
        if key in self._queued:
            self.budget.settle(self._queued.pop(key), cost)

    def _try_again(self, key: str, error: CallFailedError) -> None:
        self._tries[key] += 1
        if self._tries[key] >= TRIES:
            self._failed[key] = error
