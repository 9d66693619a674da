"""Estimating a job's cost and time by doing it with made-up replies, which are never stored."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from annotate.llm.budget import CHARACTERS_A_TOKEN, Budget, Spending, spending_of
from annotate.llm.cache import ReplyCache
from annotate.llm.model import Model
from annotate.llm.prices import Prices
from annotate.llm.protocol import CallFailedError, Reply, Request
from annotate.llm.settings import ModelOptions
from schemas.hashing import digest

SECONDS_TO_START = 1.0
TOKENS_A_SECOND = 50
_SENTENCE = "This made-up sentence {} stands in for a reply, and is about as long as one is."


@dataclass(frozen=True)
class CostEstimate:
    """A dry run's estimate of the requests, tokens, cost and time for one model.

    Requests whose replies are already in the cache are not counted.
    """

    model: str
    host: str | None
    """The server to which the prompts would go, or None if the model uses no server."""
    requests: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """The estimated cost in US dollars, or None if the price is unknown."""
    prices: Prices | None
    seconds: float | None
    """The estimated duration, or None if it depends on local hardware or the Batch API's queue."""
    sample_prompt: list[dict[str, str]]


class DryBackend:
    """A back end for dry runs, which makes up a valid reply of a usual length and sends nothing.

    The reply is valid so that the calls that depend on it are made and counted too.
    """

    def __init__(self, identity: dict[str, Any]) -> None:
        self.identity = identity
        self.requests = 0
        self.notes: list[str] = []

    async def complete(self, request: Request) -> Reply:
        if request.options:
            return Reply("A", mass=dict.fromkeys(request.options, 1 / len(request.options)))
        # Equal replies would make the requests that quote them equal, and those count once.
        sentence = _SENTENCE.format(digest([self.identity, request.messages, request.sample], 8))
        if request.schema:
            return Reply(json.dumps(_made_up(request.schema, sentence)))
        text = request.usual_reply.replace("{}", sentence)
        return Reply(text[-request.max_tokens * CHARACTERS_A_TOKEN :])

    async def close(self) -> None:
        """Do nothing, since this back end holds no connection."""


class DryModel(Model):
    """A `Model` for dry runs, which counts the requests and tokens that a real run would send."""

    def __init__(
        self,
        backend: DryBackend,
        cache: ReplyCache,
        options: ModelOptions,
        prices: Prices | None,
    ) -> None:
        super().__init__(backend, cache, options.in_flight, Budget(), prices)
        self._options = options
        self._counted = Spending()
        self._made_up: dict[str, Reply] = {}
        self._sample: list[dict[str, str]] = []

    def estimate(self, scale: float = 1.0, reply_tokens: float | None = None) -> CostEstimate:
        """Return the estimate for a job `scale` times as large as the one that was tried.

        `reply_tokens` is the measured mean length of a reply. Without it the made-up replies count.
        """
        options, counted = self._options, self._counted
        requests, read, written = (
            round(scale * n) for n in (counted.replies, counted.input_tokens, counted.output_tokens)
        )
        written = written if reply_tokens is None else round(requests * reply_tokens)
        seconds = None
        if options.host and not options.batch:
            lanes = options.in_flight * (options.ray_workers or 1)
            seconds = max(
                (requests * SECONDS_TO_START + written / TOKENS_A_SECOND) / lanes,
                60 * requests / options.rpm if options.rpm else 0,
                60 * (read + written) / options.tpm if options.tpm else 0,
            )
        cost = self.prices.cost(read, written) if self.prices else None
        return CostEstimate(
            options.name,
            options.host,
            requests,
            read,
            written,
            cost,
            self.prices,
            seconds,
            self._sample,
        )

    async def _fetch(self, key: str, request: Request) -> Reply:
        if key not in self._made_up:  # A request that comes twice is paid for once.
            self._made_up[key] = await self.backend.complete(request)
            self._counted.add(spending_of(request, self._made_up[key], None))
            self._sample = self._sample or list(request.messages)
        return self._made_up[key]

    def _link(self, key: str, request: Request) -> None:
        """Record no link between a request and its dialogues, since a dry run leaves the cache
        alone.
        """

    def _give_up(self, keys: list[str], failure: CallFailedError) -> None:
        """Mark no reply as failed, since a dry run leaves the cache alone."""


def together(stages: Sequence[CostEstimate]) -> CostEstimate:
    """Return the sum of the estimates of several jobs that one model does one after another."""

    def total(name: str) -> Any:
        values = [getattr(stage, name) for stage in stages]
        return None if None in values else sum(values)

    summed = ("requests", "input_tokens", "output_tokens", "cost", "seconds")
    return replace(stages[0], **{name: total(name) for name in summed})


def _made_up(schema: dict[str, Any], sentence: str) -> Any:
    """Return a value that fits a JSON schema, with `sentence` for each free string."""
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") == "object":
        return {key: _made_up(value, sentence) for key, value in schema["properties"].items()}
    if schema.get("type") == "array":
        return [_made_up(schema["items"], sentence)]
    return sentence if schema.get("type") == "string" else schema.get("minimum", 0)
