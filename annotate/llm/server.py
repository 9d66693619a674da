"""The back end for any server that speaks OpenAI's chat completions."""

import asyncio
import json
import logging
import random
import time
from dataclasses import dataclass, replace
from typing import Any

import tenacity

from annotate.llm.budget import Billed, Budget, Meter, prompt_tokens
from annotate.llm.cache import ReplyCache
from annotate.llm.completions import content_in, ending_of, fits_schema, keeps_cut
from annotate.llm.dialect import Dialect, is_follow_up
from annotate.llm.dialect_memory import DialectLearner
from annotate.llm.http_request import Sender, Wire, key_of
from annotate.llm.protocol import CallFailedError, ModelUnavailableError, Reply, Request
from annotate.llm.rate_limits import Pacer
from annotate.llm.reasoning import opened_in_prompt
from annotate.llm.response_handling import read, verdict
from annotate.llm.server_check import FREE_TEXT, small_request
from annotate.llm.server_errors import FATAL, TransientError
from annotate.llm.settings import ModelOptions
from annotate.llm.workers import ABOUT

ATTEMPTS = 5
RATE_LIMITED_ATTEMPTS = 12
LONG_WAIT, LONGEST_WAIT = 10.0, 3600.0
"""Seconds. A long wait is announced."""
GIVE_UP_AFTER = 20
"""Failures in a row, after which a harmless request shows whether every one would fail."""
_OWN_FAULTS = ("content_filter", "prompt_too_long", "no_option", "truncated")
_COSTLY = ("timeout", "server_error", "too_large", "bad_generation")
_CUTS = "The server seems to cut long prompts short. Give it a larger context."
log = logging.getLogger("tomkit")


@dataclass
class _Call:
    request: Request
    dialect: Dialect
    """Its own, which changes as the server rejects parts of it."""
    observed: tuple[str, ...] = ()
    """The attributes of the dialect that the reply gave evidence about."""


class ServerBackend:
    """Retries are made here and not by the SDK, which would hide them from the budget."""

    def __init__(
        self, options: ModelOptions, cache: ReplyCache | None = None, wire: Sender | None = None
    ) -> None:
        """What is learnt about the server is kept in `cache`."""
        self.identity = options.server_identity
        self.requests = 0
        self.meter = Meter(Budget(), None)
        self.learner = DialectLearner(options, cache)
        self.notes = self.learner.notes
        self.key = key_of(options)
        self._options, self._wire = options, wire or Wire(options)
        self._retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            stop=_enough,
            wait=_pause,
            before_sleep=self._announce,
            reraise=True,
        )
        self._pacer = Pacer(options.in_flight, options.rpm, options.tpm)
        self._reply_tokens = 200.0  # A running mean, which counts towards --tpm.
        self._failures_in_a_row = 0
        self._costly_in_a_row: set[object] = set()
        self._answered, self._announced_until = False, 0.0
        self._doubting, self._probing = asyncio.Lock(), asyncio.Lock()
        self._unmarked: bool | None = None
        self._stopped: ModelUnavailableError | None = None

    async def complete(self, request: Request) -> Reply:
        call = _Call(request, start := self.learner.dialect)
        try:
            reply = await self._call(call)
        except CallFailedError as error:
            await self._stop_if_all_would_fail(error, request)
            raise
        self._failures_in_a_row, self._answered = 0, True
        self._costly_in_a_row.clear()
        if ending_of(reply) in ("stop", "length") and (reply.text or request.options):
            self.learner.record(request, start, call.dialect, *call.observed)
        # Ollama cuts a long prompt and answers as if all were well. English has about 4:1.
        seen = reply.usage.get("prompt_tokens", 0)
        if seen >= 1000 and prompt_tokens(request) > 1.75 * seen and _CUTS not in self.notes:
            self.notes.append(_CUTS)
        if written := reply.usage.get("completion_tokens"):
            self._reply_tokens += (min(written, request.max_tokens) - self._reply_tokens) / 20
        if keeps_cut(reply, request) and not reply.reasoning and await self._reasons_unmarked():
            return replace(reply, text="", reasoning=reply.text)
        return reply

    async def check(self) -> Reply:
        """Learn the dialect afresh from one small request, sent again for each rejected part."""
        self.learner.start_afresh()
        call = _Call(small_request(self._options.max_tokens), self.learner.dialect)
        reply = await self._call(call)
        if reply.text and ending_of(reply) == "stop":
            self.learner.adopt(call.dialect)
        return reply

    async def close(self) -> None:
        await self._wire.close()

    def prepared(self, request: Request, dialect: Dialect) -> tuple[dict[str, Any], Request]:
        """The body to send, and the request at its dearest: --extra-body may ask for more."""
        if self.meter.budget.cap is not None and not dialect.token_limit:
            raise self.stop("no_limit", "it rejects max_tokens and max_completion_tokens")
        fitted = dialect.fitted(request)
        body = dialect.body(fitted) | self.identity
        if self._options.extra_body:
            limits = (body.get(name) for name in ("max_tokens", "max_completion_tokens"))
            limit = max((n for n in limits if isinstance(n, int)), default=fitted.max_tokens)
            choices = body["n"] if isinstance(body.get("n"), int) else 1
            fitted = replace(fitted, max_tokens=max(limit * choices, fitted.max_tokens))
        return body, fitted

    def stop(self, cause: str, detail: str) -> ModelUnavailableError:
        """The error that ends the run. From now on nothing is sent."""
        what, remedy = FATAL.get("key" if cause == "forbidden" else cause, FATAL["failing"])
        self._stopped = ModelUnavailableError(
            f"{self._options.host}, asked for {self.identity['model']}, {what} ({detail}). "
            f"{remedy.format(key=self._options.key_variable)}, then run the same command again: "
            "the replies so far are kept."
        )
        return self._stopped

    async def _call(self, call: _Call) -> Reply:
        try:
            reply: Reply = await self._retrying.copy()(self._adapt, call)
        except CallFailedError as error:
            if error.cause in FATAL:
                raise self.stop(error.cause, error.detail) from None
            raise
        return reply

    async def _adapt(self, call: _Call) -> Reply:
        while not call.request.options or call.dialect.top_logprobs:
            tokens = prompt_tokens(call.request) + int(self._reply_tokens)
            async with self._pacer.turn(tokens) as sent_at:
                try:
                    outcome = await self._attempt(call)
                except TransientError as error:
                    error.wait = error.wait and min(error.wait, LONGEST_WAIT)
                    if error.cause == "rate_limit":
                        self._pacer.slow_down(sent_at, error.wait)
                    raise
            if isinstance(outcome, Reply):
                self._pacer.speed_up()
                return outcome
            call.dialect = outcome
        return Reply("")

    async def _attempt(self, call: _Call) -> Reply | Dialect:
        body, dearest = self.prepared(call.request, call.dialect)
        async with self.meter.attempt(dearest) as attempt:
            if self._stopped:
                attempt.outcome = Billed.NOT
                raise self._stopped
            self.requests += 1
            try:
                response = await self._wire.post(json.dumps(body).encode())
            except CallFailedError as error:
                attempt.outcome = Billed.NOT if error.cause == "unreachable" else Billed.LIKELY
                raise
            found, attempt.outcome = read(response)
        outcome = verdict(found, response, call.request, call.dialect, self.key)
        if isinstance(outcome, Reply) and outcome.text and ending_of(outcome) == "stop":
            _observe(call, outcome, response.body)
        return outcome

    async def _reasons_unmarked(self) -> bool:
        """Whether replies open inside their reasoning. A cut one cannot show that, so ask once."""
        async with self._probing:
            if self._unmarked is None:
                reply = await self._call(call := _Call(FREE_TEXT, self.learner.dialect))
                self._unmarked = call.dialect.opens_thinking or ending_of(reply) != "stop"
        return self._unmarked

    async def _stop_if_all_would_fail(self, error: CallFailedError, request: Request) -> None:
        """Some dialogues may fail every call, so a row of failures alone proves nothing."""
        if error.cause in _OWN_FAULTS:
            return
        doubtful = error.cause == "forbidden" and not self._answered
        self._failures_in_a_row += GIVE_UP_AFTER if doubtful else 1
        if error.cause in _COSTLY:
            self._costly_in_a_row.add(ABOUT.get() or str(request.messages))
        if len(self._costly_in_a_row) >= GIVE_UP_AFTER:
            raise self.stop(error.cause, error.detail) from None
        async with self._doubting:
            if self._failures_in_a_row >= GIVE_UP_AFTER:
                harmless = small_request(self._options.max_tokens)
                try:
                    await self._call(_Call(harmless, self.learner.dialect))
                except CallFailedError as failure:
                    raise self.stop(failure.cause, failure.detail) from None
                self._failures_in_a_row, self._answered = 0, True

    def _announce(self, state: tenacity.RetryCallState) -> None:
        wait, now = state.upcoming_sleep, time.monotonic()
        if wait >= LONG_WAIT and now + wait >= self._announced_until + LONG_WAIT:
            self._announced_until = now + wait
            log.warning(
                "Waiting %.0f s for %s (%s). Stopping now loses no reply.",
                *(wait, self._options.host, _failure(state).detail),
            )


def _observe(call: _Call, reply: Reply, completion: Any) -> None:
    """What a finished reply shows of the server, though nothing was rejected."""
    request, seen = call.request, {}
    if not request.options and not call.dialect.opens_thinking:
        seen["opens_thinking"] = bool(reply.reasoning) and opened_in_prompt(content_in(completion))
    if request.schema and call.dialect.enforces_schema and not is_follow_up(request):
        seen["ignores_schema"] = not fits_schema(reply.text, request.schema)
    call.observed = tuple(seen)
    if any(seen.values()):
        changes: dict[str, Any] = seen
        call.dialect = replace(call.dialect, **changes)


def _failure(state: tenacity.RetryCallState) -> TransientError:
    error = state.outcome.exception() if state.outcome else None
    return error if isinstance(error, TransientError) else TransientError("", "")


def _enough(state: tenacity.RetryCallState) -> bool:
    limited = _failure(state).cause == "rate_limit"
    return state.attempt_number >= (RATE_LIMITED_ATTEMPTS if limited else ATTEMPTS)


def _pause(state: tenacity.RetryCallState) -> float:
    if (wait := _failure(state).wait) is not None:
        return wait
    return min(2.0 ** (state.attempt_number - 2), 30) * random.uniform(0.75, 1.25)
