"""`Model`, through which all code asks a language model for text, JSON or option probabilities."""

import asyncio
import json
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from annotate.llm.budget import Billed, Budget, Meter, Metered, Spending
from annotate.llm.cache import ReplyCache
from annotate.llm.completions import MAX_REPLY, check_ending, finished
from annotate.llm.options import OptionProbabilities, option_in_text, renormalise
from annotate.llm.prices import Prices
from annotate.llm.protocol import Backend, CallFailedError, Reply, Request
from annotate.llm.workers import ABOUT, work_through
from schemas.hashing import digest

T = TypeVar("T")
OPTION_SAMPLES = 10
"""How many replies are sampled to estimate option probabilities if a server has no logprobs."""
_OBJECT, _DECODER = re.compile(r'\{\s*["}]'), json.JSONDecoder()
_KEYED_IF_SET = ("options", "keep_cut")


class Model:
    """A language model to ask, with a reply cache, a cost cap and a limit on requests in flight."""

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
        """How many requests the reply cache has answered."""
        self.meter = Meter(self.budget, prices)
        self.spending = self.meter.spending
        self._metered = isinstance(backend, Metered)
        if isinstance(backend, Metered):
            backend.meter = self.meter
        self._cache = cache
        self._slots = asyncio.Semaphore(concurrency)
        self._asking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def book(self) -> None:
        """Write the spending so far to the reply cache.

        Storing a reply does that too, but a failed request may cost money and store no reply.
        """
        if self.spending != Spending():
            self._cache.book(self.spending)

    async def work_through(self, items: Sequence[T], work: Callable[[T], Awaitable[None]]) -> None:
        """Call `work` on each item, on enough items at once to keep the model busy.

        In a batch run `work` is called again after each batch, so it must skip what is done.
        """
        await work_through(items, work, self.concurrency)

    async def draw(self, request: Request) -> str:
        """Return the model's answer as text, unchecked, or raise CallFailedError.

        For several different answers, give the request a temperature and change its `sample`.
        """
        return await self._once(request, lambda reply: finished(reply, request).answer)

    async def probabilities(self, request: Request, options: Sequence[str]) -> OptionProbabilities:
        """Return the probability that the model answers with each option, such as a letter.

        The probabilities are read from the first token, at temperature 1. Where a server has no
        logprobs, they are shares of OPTION_SAMPLES replies, and only then does `request.sample`
        matter. Raise CallFailedError if the model names no option.
        """

        def read(reply: Reply) -> OptionProbabilities | None:
            check_ending(reply)
            if reply.mass is None:
                return None
            return renormalise(reply.mass, "logits" if reply.whole_vocabulary else "logprobs")

        first_token = Request(request.messages, None, 1.0, 1, options=tuple(options))
        if found := await self._once(first_token, read):
            return found
        numbers = range(request.sample * OPTION_SAMPLES, (request.sample + 1) * OPTION_SAMPLES)
        draws = [replace(request, temperature=1.0, sample=n, keep_cut=True) for n in numbers]
        named = Counter([option_in_text(await self._sampled(one), options) for one in draws])
        if named[None] == OPTION_SAMPLES:
            self._cache.mark_failed(map(self._key, draws))
        return renormalise({o: named[o] / OPTION_SAMPLES for o in options}, "sampling")

    async def text(self, request: Request, parse: Callable[[str], T]) -> T:
        """Ask the model and return `parse(answer)`, or raise CallFailedError.

        If `parse` raises ValueError, the model is told why and gets one more try. A reply counts as
        failed only after that, so a run that is killed in between goes on with the second try.
        """
        return (await self._parsed(request, parse))[0]

    async def json(self, request: Request, parse: Callable[[dict[str, Any]], T]) -> T:
        """Ask the model and return `parse` of the JSON object in its answer, retrying as `text`
        does.

        The prompt need not show the schema: it is added for a server that does not enforce it.
        """
        return (await self.json_with_reasoning(request, parse))[0]

    async def json_with_reasoning(
        self, request: Request, parse: Callable[[dict[str, Any]], T]
    ) -> tuple[T, str]:
        """Return what `json` returns, and the model's reasoning, which is empty if it gave none."""
        return await self._parsed(request, lambda text: parse(json_object(text)))

    async def _parsed(self, request: Request, parse: Callable[[str], T]) -> tuple[T, str]:
        """Return the parsed answer and its reasoning, asking once more if `parse` rejects the
        answer.
        """
        keys = [self._key(request)]
        # Duplicate dialogues send equal requests at once. The second waits for the cached reply.
        async with self._asking.setdefault(keys[0], asyncio.Lock()):
            try:
                text, reasoning = finished(await self._ask(keys[0], request), request)
                try:
                    return parse(text), reasoning
                except ValueError as error:
                    repair = _repair(request, text, str(error))
                keys.append(self._key(repair))
                text, reasoning = finished(await self._ask(keys[1], repair), repair)
                try:
                    return parse(text), reasoning
                except ValueError as error:
                    raise CallFailedError("invalid", f"also after a repair: {error}") from None
            except CallFailedError as failure:
                self._give_up(keys, failure)
                raise

    async def _sampled(self, request: Request) -> str:
        """Return one sampled answer, or an empty string if it was cut off at the token limit."""
        try:
            return await self.draw(request)
        except CallFailedError as failure:
            if failure.cause != "truncated":
                raise
            return ""

    def _key(self, request: Request) -> str:
        """Return a request's cache key: a hash of the model and of all that decides the reply."""
        asked = {k: v for k, v in vars(request).items() if v or k not in _KEYED_IF_SET}
        del asked["usual_reply"], asked["quotes"], asked["whole_sentences"]
        # Unless a cut reply is kept, the limit changes no usable reply, so it is not in the key.
        if not request.keep_cut:
            del asked["max_tokens"]
        return digest([self.backend.identity, asked], 64)

    async def _once(self, request: Request, read: Callable[[Reply], T]) -> T:
        """Return `read(reply)` with no second try, and mark the reply as failed if that fails."""
        key = self._key(request)
        async with self._asking.setdefault(key, asyncio.Lock()):
            try:
                return read(await self._ask(key, request))
            except CallFailedError as failure:
                self._give_up([key], failure)
                raise

    async def _ask(self, key: str, request: Request) -> Reply:
        """Return the request's reply from the cache, or else from the back end."""
        if reply := self._cache.get(key):
            self.cached += 1
            self._link(key, request)
            return reply
        return await self._fetch(key, request)

    async def _fetch(self, key: str, request: Request) -> Reply:
        async with self._slots:
            reply = await (self.backend.complete if self._metered else self._one_attempt)(request)
        self._store(key, request, reply)
        return reply

    async def _one_attempt(self, request: Request) -> Reply:
        async with self.meter.attempt(request) as attempt:
            try:
                attempt.outcome = reply = await self.backend.complete(request)
            except CallFailedError as failure:
                attempt.outcome = Billed.LIKELY if failure.cause == "timeout" else Billed.NOT
                raise
        return reply

    def _store(self, key: str, request: Request, reply: Reply) -> None:
        self._cache.put(key, reply, self.spending, (*ABOUT.get(), *request.quotes))

    def _link(self, key: str, request: Request) -> None:
        self._cache.link(key, (*ABOUT.get(), *request.quotes))

    def _give_up(self, keys: list[str], failure: CallFailedError) -> None:
        self._cache.mark_failed(keys)
        self.book()


def json_object(text: str) -> dict[str, Any]:
    """Return the one JSON object in a reply, even amid prose or a code fence, or raise
    ValueError.
    """
    start = _OBJECT.search(text)
    if not start or len(text) > MAX_REPLY:
        raise ValueError("the reply is not a JSON object")
    try:
        found, end = _DECODER.raw_decode(text, start.start())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the reply is not valid JSON ({error})") from None
    # Reasoning that bears no marker shows as drafts before the answer. None of them is picked.
    while start := _OBJECT.search(text, end):
        try:
            other, end = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            other = None
        if other != found:
            raise ValueError("the reply holds more than one JSON object")
    return dict(found)


def _repair(request: Request, text: str, problem: str) -> Request:
    """Return a follow-up request that shows the model its unusable answer and the problem
    with it.
    """
    said = {"role": "assistant", "content": text[:4000] or "(nothing)"}
    again = f"That answer cannot be used: {problem}. Answer again, in the form that was asked for."
    return replace(request, messages=(*request.messages, said, {"role": "user", "content": again}))
