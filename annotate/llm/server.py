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
from annotate.llm.responses import read, reply_or_retry
from annotate.llm.server_check import FREE_TEXT, small_request
from annotate.llm.server_errors import FATAL, TransientError
from annotate.llm.settings import ModelOptions
from annotate.llm.workers import ABOUT

ATTEMPTS = 5
"""How many times a request is tried when the server or the network fails."""
RATE_LIMITED_ATTEMPTS = 12
"""How many times a request is tried when the server answers that it is over the rate limit."""
LONG_WAIT, LONGEST_WAIT = 10.0, 3600.0
"""The wait before a retry from which the user is told, and the longest such wait, in seconds."""
GIVE_UP_AFTER = 20
"""How many requests may fail in a row before tomkit tests whether the server works at all."""
_OWN_FAULTS = ("content_filter", "prompt_too_long", "no_option", "truncated")
"""The causes of failure that lie in one request, and say nothing about the server."""
_COSTLY = ("timeout", "server_error", "too_large", "bad_generation")
"""The causes of failure for which the provider may still charge."""
_CUTS = "The server seems to cut long prompts short. Give it a larger context."
log = logging.getLogger("tomkit")


@dataclass
class _Call:
    """One request on its way to a server, through all of its retries."""

    request: Request
    dialect: Dialect
    """The dialect in which this request is sent. It changes as the server rejects parameters."""
    observed: tuple[str, ...] = ()
    """The names of the dialect's attributes that the reply revealed, such as `ignores_schema`."""


class ServerBackend:
    """The back end that sends requests to an OpenAI-compatible server, and adapts them to it.

    Retries are made here and not by the SDK, which would hide them from the budget.
    """

    def __init__(
        self, options: ModelOptions, cache: ReplyCache | None = None, wire: Sender | None = None
    ) -> None:
        """Prepare to ask the server that `options` name, and keep what is learnt of it in
        `cache`.
        """
        self.identity = options.server_identity
        self.requests = 0
        self.meter = Meter(Budget(), None)
        self.learner = DialectLearner(options, cache)
        self.notes = self.learner.notes
        self.key = key_of(options)
        self._options, self._wire = options, wire or Wire(options)
        self._retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            stop=_is_out_of_tries,
            wait=_seconds_to_wait,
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
        """Return the server's reply to a request, with retries, or raise CallFailedError."""
        start = self.learner.dialect
        call = _Call(request, start)
        try:
            reply = await self._call(call)
        except CallFailedError as error:
            await self._stop_if_all_would_fail(error, request)
            raise
        self._failures_in_a_row, self._answered = 0, True
        self._costly_in_a_row.clear()
        if ending_of(reply) in ("stop", "length") and (reply.text or request.options):
            self.learner.record(request, start, call.dialect, *call.observed)
        # Ollama cuts a long prompt and answers as if all were well. So compare its count with ours.
        seen = reply.usage.get("prompt_tokens", 0)
        if seen >= 1000 and prompt_tokens(request) > 1.75 * seen and _CUTS not in self.notes:
            self.notes.append(_CUTS)
        if written := reply.usage.get("completion_tokens"):
            self._reply_tokens += (min(written, request.max_tokens) - self._reply_tokens) / 20
        if keeps_cut(reply, request) and not reply.reasoning and await self._reasons_unmarked():
            return replace(reply, text="", reasoning=reply.text)
        return reply

    async def check(self) -> Reply:
        """Send one small test request to learn the server's dialect afresh, and return its reply.

        The request is sent again for each parameter that the server rejects.
        """
        self.learner.start_afresh()
        call = _Call(small_request(self._options.max_tokens), self.learner.dialect)
        reply = await self._call(call)
        if reply.text and ending_of(reply) == "stop":
            self.learner.adopt(call.dialect)
        return reply

    async def close(self) -> None:
        await self._wire.close()

    def prepared(self, request: Request, dialect: Dialect) -> tuple[dict[str, Any], Request]:
        """Return the JSON body to send, and the request with the most tokens that it may be billed.

        That can be more than its own limit, since --extra-body may raise it or ask for several
        replies.
        """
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
        """Stop all further requests, and return the error to raise, which names the cause and
        remedy.
        """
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
        """Send a request, changing its dialect until the server accepts it, and return the
        reply.
        """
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
        """Send a request once, and return its reply or the dialect in which to try again."""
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
        outcome = reply_or_retry(found, response, call.request, call.dialect, self.key)
        if isinstance(outcome, Reply) and outcome.text and ending_of(outcome) == "stop":
            _observe(call, outcome, response.body)
        return outcome

    async def _reasons_unmarked(self) -> bool:
        """Return whether the model's replies start with reasoning that has no opening tag.

        A reply that was cut off cannot show that, so one test request is sent, the first time only.
        """
        async with self._probing:
            if self._unmarked is None:
                call = _Call(FREE_TEXT, self.learner.dialect)
                reply = await self._call(call)
                self._unmarked = call.dialect.opens_thinking or ending_of(reply) != "stop"
        return self._unmarked

    async def _stop_if_all_would_fail(self, error: CallFailedError, request: Request) -> None:
        """Count a failure, and stop the run if the server seems to fail every request.

        Some dialogues may fail every call, so after a row of failures a harmless test request
        decides.
        """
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
                wait,
                self._options.host,
                _failure(state).detail,
            )


def _observe(call: _Call, reply: Reply, completion: Any) -> None:
    """Update a call's dialect with what its reply shows: untagged reasoning or an ignored
    schema.
    """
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


def _is_out_of_tries(state: tenacity.RetryCallState) -> bool:
    """Return whether a request has used up its tries."""
    limited = _failure(state).cause == "rate_limit"
    return state.attempt_number >= (RATE_LIMITED_ATTEMPTS if limited else ATTEMPTS)


def _seconds_to_wait(state: tenacity.RetryCallState) -> float:
    """Return the seconds to wait before a retry: what the server asked for, or a growing pause."""
    if (wait := _failure(state).wait) is not None:
        return wait
    return min(2.0 ** (state.attempt_number - 2), 30) * random.uniform(0.75, 1.25)
