"""Gathering the requests in flight into batches for a model in this process."""

import asyncio
import gc
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from annotate.llm.local.prefixes import Tokens, shared_length
from annotate.llm.local.weights import find_weights, load_weights
from annotate.llm.protocol import CallFailedError, Reply, Request
from schemas.errors import InputError

if TYPE_CHECKING:
    from annotate.llm.local.engine import Engine

_THINKING = {"chat_template_kwargs": {"enable_thinking": True}}
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
_SHRANK = "The model ran out of memory, so its batches were made smaller, which is slower."


@dataclass(eq=False)
class _Waiting:
    """A request that waits for its batch, with the future that will get its reply."""

    request: Request
    text: str
    reply: "asyncio.Future[Reply]"
    prompt: Tokens = ()


class LocalBackend:
    """The back end that runs a Hugging Face model in this process, answering requests in batches.

    The weights are loaded for the first request, so a run from the cache never loads them.
    """

    def __init__(self, name: str, extra_body: Mapping[str, Any] | None = None) -> None:
        if extra_body and extra_body not in (_THINKING, _NO_THINKING):
            raise InputError(
                "A model in this process takes only one --extra-body: "
                """'{"chat_template_kwargs": {"enable_thinking": true}}'."""
            )
        self._weights = find_weights(name)
        self._thinking = extra_body == _THINKING
        self.identity: dict[str, Any] = {"model": f"hf:{name}", "weights": self._weights.version}
        self.identity |= _THINKING if self._thinking else {}
        self.requests = 0
        self.notes: list[str] = []
        self.seconds_loading = 0.0
        self._engine: Engine | None = None
        self._waiting: list[_Waiting] = []
        self._worker: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1)

    async def complete(self, request: Request) -> Reply:
        engine = self.load()
        waiting = _Waiting(request, engine.text(request), asyncio.Future())
        self._waiting.append(waiting)
        self.requests += 1
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work(engine))
        return await waiting.reply

    def load(self) -> "Engine":
        """Return the engine that runs the model, loading the weights on the first call."""
        if self._engine is None:
            start = time.perf_counter()
            from annotate.llm.local.engine import Engine

            self._engine = Engine(*load_weights(self._weights), self._thinking)
            self.seconds_loading = time.perf_counter() - start
            self.notes.append(f"{self.identity['model']} ran on {self._engine.description}.")
        return self._engine

    async def close(self) -> None:
        if self._engine is None:
            return
        from annotate.llm.local.engine import release_memory

        self._engine.stopping.set()
        if self._worker:
            self._worker.cancel()
            await asyncio.wait([self._worker])
        self._thread.shutdown()
        self._engine = self._worker = None
        gc.collect()
        release_memory()

    async def _work(self, engine: "Engine") -> None:
        while batch := await self._next_batch(engine):
            asked = [one.request for one in batch], [one.prompt for one in batch]
            outcomes: list[Any]
            most_tokens = engine.forward.most_tokens
            try:
                outcomes = await asyncio.wrap_future(self._thread.submit(engine.answer, *asked))
            except Exception as error:  # noqa: BLE001  It is raised again in those who wait.
                outcomes = [error] * len(batch)
            if engine.forward.most_tokens < most_tokens and _SHRANK not in self.notes:
                self.notes.append(_SHRANK)
            for one, outcome in zip(batch, outcomes, strict=True):
                if one.reply.done():
                    continue
                if isinstance(outcome, Reply):
                    one.reply.set_result(outcome)
                else:
                    one.reply.set_exception(outcome)

    async def _next_batch(self, engine: "Engine") -> list[_Waiting]:
        """Take the next batch from the waiting requests, or return an empty list if none waits.

        It is built around the oldest request, so that none starves, from those that are cheapest to
        run beside it.
        """
        quiet = 0
        while quiet < 10:  # Callers need a few rounds of the loop to store a reply and ask again.
            before = len(self._waiting)
            await asyncio.sleep(0)
            quiet = quiet + 1 if len(self._waiting) == before else 0
        if new := [one for one in self._waiting if not (one.prompt or one.reply.done())]:
            for one, prompt in zip(new, engine.prompts([one.text for one in new]), strict=True):
                if isinstance(prompt, CallFailedError):
                    one.reply.set_exception(prompt)
                else:
                    one.prompt = prompt
        self._waiting = [one for one in self._waiting if not one.reply.done()]
        if not self._waiting:
            return []
        first = self._waiting[0]
        alike = [w for w in self._waiting if bool(w.request.options) == bool(first.request.options)]
        if first.request.options:
            alike.sort(key=lambda one: -shared_length(one.prompt, first.prompt))
        else:
            alike.sort(key=lambda one: abs(len(one.prompt) - len(first.prompt)))
        batch: list[_Waiting] = []
        longest = 0
        for one in alike[: engine.most_rows]:
            longest = max(longest, len(one.prompt))
            if batch and (len(batch) + 1) * longest > engine.forward.most_tokens:
                break
            batch.append(one)
        self._waiting = [one for one in self._waiting if one not in batch]
        return batch
