"""The interface that taggers use: text, checked JSON or option probabilities, stored first."""

import asyncio
import json
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from annotate.llm.cache import ReplyCache
from annotate.llm.options import OptionProbabilities, option_in_text, renormalise
from annotate.llm.prices import Prices
from annotate.llm.protocol import Backend, CallFailedError, Reply, Request
from annotate.llm.spending import Budget, Spending, spending_of, worst_cost
from annotate.llm.workers import work_through
from schemas.hashing import digest

T = TypeVar("T")
MAX_REPLY = 200_000
"""Characters. A longer reply is invalid."""
OPTION_SAMPLES = 10
"""Replies that are drawn in place of logprobs, from a server that has none."""
_KEYED_IF_SET = ("options", "keep_cut")


class Model:
    """A back end behind a cache, a budget and a limit on the requests in flight."""

    def __init__(
        self,
        backend: Backend,
        cache: ReplyCache,
        concurrency: int,
        budget: Budget | None = None,
        prices: Prices | None = None,
    ) -> None:
        self.backend = backend
        self.concurrency = concurrency
        self.budget = budget or Budget()
        self.prices = prices
        self.cached = 0
        self.spending = Spending()
        self._cache = cache
        self._slots = asyncio.Semaphore(concurrency)
        self._asking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def work_through(self, items: Sequence[T], work: Callable[[T], Awaitable[None]]) -> None:
        """Do `work` on each item, enough at once to keep the model busy.

        In a batch run it is called again after each wave, so it must skip what is done.
        """
        await work_through(items, work, self.concurrency)

    async def draw(self, request: Request) -> str:
        """The reply as it is, with no check and no repair, or CallFailedError.

        For several draws, give the request a temperature and change its `sample`.
        """
        return await self._once(request, lambda reply: _answer(reply, request))

    async def probabilities(self, request: Request, options: Sequence[str]) -> OptionProbabilities:
        """How likely the reply is to be each option, such as a letter, or CallFailedError.

        They are read from the first token, at temperature 1. Where a server has no logprobs,
        they are shares of OPTION_SAMPLES replies, and only then does `request.sample` matter.
        """

        def read(reply: Reply) -> OptionProbabilities | None:
            _raise_if_blocked(reply)
            if reply.mass is None:
                return None
            return renormalise(reply.mass, "logits" if reply.whole_vocabulary else "logprobs")

        first_token = Request(request.messages, None, 1.0, 1, options=tuple(options))
        if found := await self._once(first_token, read):
            return found
        numbers = range(request.sample * OPTION_SAMPLES, (request.sample + 1) * OPTION_SAMPLES)
        draws = [replace(request, temperature=1.0, sample=n, keep_cut=True) for n in numbers]
        named = Counter([option_in_text(await self.draw(one), options) for one in draws])
        if named[None] == OPTION_SAMPLES:
            self._cache.mark_failed(map(self._key, draws))
        return renormalise({o: named[o] / OPTION_SAMPLES for o in options}, "sampling")

    async def text(self, request: Request, parse: Callable[[str], T]) -> T:
        """`parse` of the reply, or CallFailedError.

        If `parse` raises ValueError, the model is told why and gets one more try. A reply counts
        as failed only after that, so a run that is killed in between goes on with the repair.
        """
        keys = [self._key(request)]
        # Twins ask the same thing at the same time. The second waits, and finds it stored.
        async with self._asking.setdefault(keys[0], asyncio.Lock()):
            try:
                text = _answer(await self._ask(keys[0], request), request)
                try:
                    return parse(text)
                except ValueError as error:
                    repair = _repair(request, text, str(error))
                keys.append(self._key(repair))
                try:
                    return parse(_answer(await self._ask(keys[1], repair), repair))
                except ValueError as error:
                    raise CallFailedError("invalid", f"also after a repair: {error}") from None
            except CallFailedError as failure:
                self._give_up(keys, failure)
                raise

    async def json(self, request: Request, parse: Callable[[dict[str, Any]], T]) -> T:
        """As `text`, for the JSON object in the reply."""
        return await self.text(request, lambda text: parse(json_object(text)))

    def _key(self, request: Request) -> str:
        asked = {k: v for k, v in vars(request).items() if v or k not in _KEYED_IF_SET}
        del asked["usual_reply"]
        if not request.keep_cut:  # A reply that hit the limit has failed. The others still hold.
            del asked["max_tokens"]
        return digest([self.backend.identity, asked], 64)

    async def _once(self, request: Request, read: Callable[[Reply], T]) -> T:
        key = self._key(request)
        async with self._asking.setdefault(key, asyncio.Lock()):
            try:
                return read(await self._ask(key, request))
            except CallFailedError as failure:
                self._give_up([key], failure)
                raise

    async def _ask(self, key: str, request: Request) -> Reply:
        if reply := self._cache.get(key):
            self.cached += 1
            return reply
        return await self._fetch(key, request)

    async def _fetch(self, key: str, request: Request) -> Reply:
        capped = self.prices is not None and self.budget.cap is not None
        worst = worst_cost(request, self.prices) if self.prices and capped else 0.0
        async with self._slots:
            await self.budget.reserve(worst)
            cost = worst  # A request that timed out or was cut off may be billed all the same.
            try:
                reply = await self.backend.complete(request)
                cost = self._store(key, request, reply)
            except CallFailedError as failure:
                cost = worst if failure.cause == "timeout" else 0.0
                raise
            finally:
                self.budget.settle(worst, cost)
        return reply

    def _store(self, key: str, request: Request, reply: Reply) -> float:
        """Keep a reply, and give its cost as far as that is known."""
        spent = spending_of(request, reply, self.prices)
        self._cache.put(key, reply, spent)
        self.spending.add(spent)
        return spent.cost or 0.0

    def _give_up(self, keys: list[str], failure: CallFailedError) -> None:
        self._cache.mark_failed(keys)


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


def _raise_if_blocked(reply: Reply) -> None:
    if reply.refusal:
        raise CallFailedError("refusal", reply.refusal[:300])
    if reply.finish == "content_filter":
        raise CallFailedError("content_filter", "the provider's filter blocked the reply")


def _answer(reply: Reply, request: Request) -> str:
    _raise_if_blocked(reply)
    text = reply.text.rpartition("</think>")[2].strip()
    usable = request.keep_cut and text and not text.startswith("<think>")
    if reply.finish == "length" and not usable:
        raise CallFailedError("truncated", "the reply hit the token limit; raise --max-tokens")
    return text


def _repair(request: Request, text: str, problem: str) -> Request:
    said = {"role": "assistant", "content": text[:4000] or "(nothing)"}
    again = f"That answer cannot be used: {problem}. Answer again, in the form that was asked for."
    return replace(request, messages=(*request.messages, said, {"role": "user", "content": again}))
