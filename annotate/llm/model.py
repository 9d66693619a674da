"""The interface that taggers use: text or checked JSON, stored before it is used."""

import asyncio
import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from annotate.llm.cache import ReplyCache
from annotate.llm.protocol import Backend, CallFailedError, Reply, Request
from schemas.hashing import digest

T = TypeVar("T")
MAX_REPLY = 200_000
"""Characters. A longer reply is invalid."""


class Model:
    """A back end behind a cache and a limit on the requests in flight."""

    def __init__(self, backend: Backend, cache: ReplyCache, concurrency: int) -> None:
        self.backend = backend
        self.concurrency = concurrency
        self.cached = 0
        self.tokens: Counter[str] = Counter()
        self._cache = cache
        self._slots = asyncio.Semaphore(concurrency)
        self._asking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def text(self, request: Request, parse: Callable[[str], T]) -> T:
        """`parse` of the reply, or CallFailedError.

        If `parse` raises ValueError, the model is told why and gets one more try. A reply counts
        as failed only after that, so a run that is killed in between goes on with the repair.
        """
        keys = [self._key(request)]
        # Twins ask the same thing at the same time. The second waits, and finds it stored.
        async with self._asking.setdefault(keys[0], asyncio.Lock()):
            try:
                text = await self._ask(keys[0], request)
                try:
                    return parse(text)
                except ValueError as error:
                    repair = _repair(request, text, str(error))
                keys.append(self._key(repair))
                try:
                    return parse(await self._ask(keys[1], repair))
                except ValueError as error:
                    raise CallFailedError("invalid", f"also after a repair: {error}") from None
            except CallFailedError:
                self._cache.mark_failed(keys)
                raise

    async def json(self, request: Request, parse: Callable[[dict[str, Any]], T]) -> T:
        """As `text`, for the JSON object in the reply."""
        return await self.text(request, lambda text: parse(json_object(text)))

    def _key(self, request: Request) -> str:
        return digest([self.backend.identity, vars(request)], 64)

    async def _ask(self, key: str, request: Request) -> str:
        if reply := self._cache.get(key):
            self.cached += 1
            return _answer(reply)
        async with self._slots:
            reply = await self.backend.complete(request)
            self._cache.put(key, reply)
        self.tokens.update({k: n for k, n in reply.usage.items() if isinstance(n, int)})
        return _answer(reply)


def json_object(text: str) -> dict[str, Any]:
    """The object in a reply, which a server without schemas may wrap in prose or a code fence."""
    start = re.search(r'\{\s*["}]', text)
    if not start or len(text) > MAX_REPLY:
        raise ValueError("the reply is not a JSON object")
    try:
        found: dict[str, Any] = json.JSONDecoder().raw_decode(text, start.start())[0]
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the reply is not valid JSON ({error})") from None
    return found


def _answer(reply: Reply) -> str:
    if reply.refusal:
        raise CallFailedError("refusal", reply.refusal[:300])
    if reply.finish == "content_filter":
        raise CallFailedError("content_filter", "the provider's filter blocked the reply")
    if reply.finish == "length":
        raise CallFailedError("truncated", "the reply hit the token limit; raise --max-tokens")
    return reply.text.rpartition("</think>")[2].strip()


def _repair(request: Request, text: str, problem: str) -> Request:
    said = {"role": "assistant", "content": text[:4000] or "(nothing)"}
    again = f"That answer cannot be used: {problem}. Answer again, in the form that was asked for."
    return replace(request, messages=(*request.messages, said, {"role": "user", "content": again}))
