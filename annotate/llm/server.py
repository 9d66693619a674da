"""The back end for any server that speaks OpenAI's chat completions."""

import json
import math
import os
import random
import re
from dataclasses import replace
from typing import Any

import openai
import tenacity

from annotate.corpora.files import as_text
from annotate.llm.dialect import NO_LOGPROBS, Dialect
from annotate.llm.faults import FATAL, TransientError, cause_of, connection_cause
from annotate.llm.options import merge_variants
from annotate.llm.pacing import Pacer
from annotate.llm.protocol import CallFailedError, ModelUnavailableError, Reply, Request
from annotate.llm.settings import OPENAI, ModelOptions
from annotate.llm.spending import prompt_tokens
from schemas.errors import InputError

ATTEMPTS = 5
RATE_LIMITED_ATTEMPTS = 12
LONGEST_WAIT = 3600.0
GIVE_UP_AFTER = 20
"""Requests in a row that the server fails or rejects for no known cause."""


class ServerBackend:
    """Retries are made here and not by the SDK, which would also retry a spent quota."""

    def __init__(self, options: ModelOptions) -> None:
        self._key = os.environ.get(options.key_variable, "").strip()
        if options.host == OPENAI and not self._key:
            raise InputError(
                f"To use {options.name}, set {options.key_variable}, or name your own server with "
                "--base-url."
            )
        self.client = openai.AsyncOpenAI(
            api_key=self._key or "none",
            base_url=options.url,
            max_retries=0,
            timeout=options.timeout,
            http_client=openai.DefaultAioHttpClient(),
        )
        self.identity = options.server_identity
        self.requests = 0
        self.notes: list[str] = []
        self.dialect = Dialect.of(options.name) if options.host == OPENAI else Dialect()
        self._host = options.host
        self._retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            stop=_enough,
            wait=_pause,
            reraise=True,
        )
        self._pacer = Pacer(options.in_flight, options.rpm, options.tpm)
        self._reply_tokens = 200.0  # A running mean, which counts towards --tpm.
        self._failures_in_a_row = 0
        self._stopped: ModelUnavailableError | None = None

    async def complete(self, request: Request) -> Reply:
        try:
            reply: Reply = await self._retrying.copy()(self._send, request)
        except CallFailedError as error:
            self._failures_in_a_row += error.cause not in ("content_filter", "prompt_too_long")
            if error.cause in FATAL or self._failures_in_a_row >= GIVE_UP_AFTER:
                raise self.stop(error.cause, error.detail) from None
            raise
        self._failures_in_a_row = 0
        self._watch_for_cut_prompts(request, reply)
        if isinstance(written := reply.usage.get("completion_tokens"), int):
            self._reply_tokens += (min(written, request.max_tokens) - self._reply_tokens) / 20
        return reply

    async def close(self) -> None:
        await self.client.close()

    def body(self, request: Request) -> dict[str, Any]:
        return self.dialect.body(request) | self.identity

    def read_answer(self, answer: Any) -> Reply:
        try:
            choice = answer["choices"][0]
            message, usage = choice.get("message") or {}, answer.get("usage")
            return Reply(
                text=as_text(message.get("content")),
                finish=as_text(choice.get("finish_reason")) or "stop",
                refusal=self.safe(message.get("refusal") or ""),
                usage=usage if isinstance(usage, dict) else {},
            )
        except (KeyError, IndexError, TypeError, AttributeError):
            detail = f"the response is no chat completion: {self.safe(answer)}"
            raise TransientError("server_error", detail) from None

    def read_error(self, status: int, body: object, used: Dialect, asked: Request) -> None:
        """Raise what the error means, or return if the dialect has changed to avoid it."""
        said = self.safe(body.get("message", body) if isinstance(body, dict) else body)
        said, complaint = f"HTTP {status}: {said}", str(body).casefold()
        cause = cause_of(status, complaint)
        if cause in FATAL:
            raise self.stop(cause, said)
        if cause in ("rate_limit", "server_error"):
            raise TransientError(cause, said)
        if cause != "rejected" or not (change := used.without(complaint, asked)):
            raise CallFailedError(cause, said)
        if self.dialect == used:  # Otherwise a request beside this one has adapted it.
            self.dialect = change[0]
            self.notes.append(change[1])

    async def _send(self, request: Request) -> Reply:
        while not request.options or self.dialect.top_logprobs:
            async with self._pacer.turn(prompt_tokens(request) + int(self._reply_tokens)) as sent:
                dialect = self.dialect
                answer = await self._post(request, sent)
            if answer is None:
                continue
            reply = self.read_answer(answer[0])
            if not request.options or reply.refusal or reply.finish == "content_filter":
                return reply
            if tokens := self._first_token(answer[0], dialect):
                return replace(reply, mass=merge_variants(tokens, request.options))
        return Reply("")

    async def _post(self, request: Request, sent_at: float) -> tuple[object] | None:
        """The response's JSON, or None if the request must be sent in another dialect."""
        if self._stopped:
            raise self._stopped
        dialect, body = self.dialect, json.dumps(self.body(request)).encode()
        self.requests += 1
        try:
            # Bytes in and out cost far less CPU than the SDK's typed wrappers.
            answer = json.loads(
                await self.client.post("/chat/completions", content=body, cast_to=bytes)
            )
        except openai.APIStatusError as error:
            try:
                self.read_error(error.status_code, error.body, dialect, request)
            except TransientError as transient:
                wait = error.response.headers.get("retry-after", "")
                if re.fullmatch(r"\d{1,9}(\.\d+)?", wait):
                    transient.wait = min(float(wait), LONGEST_WAIT)
                if transient.cause == "rate_limit":
                    self._pacer.slow_down(sent_at, transient.wait)
                raise transient from None
            return None
        except openai.APIConnectionError as error:
            cause, detail = connection_cause(error)
            # After a timeout it is not sent again: the server may be billing the first one.
            kind = CallFailedError if cause == "timeout" else TransientError
            raise kind(cause, self.safe(detail)) from None
        except (ValueError, RecursionError):
            raise TransientError("server_error", "the response is not JSON") from None
        self._pacer.speed_up()
        return (answer,)

    def _first_token(self, answer: Any, used: Dialect) -> list[tuple[str, float]]:
        """The likeliest first tokens. If there are none to use, the dialect changes instead."""
        try:
            listed = answer["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
            tokens = [(str(one["token"]), math.exp(min(one["logprob"], 0))) for one in listed]
        except (KeyError, IndexError, TypeError):
            tokens = []
        thinks = bool(tokens) and max(tokens, key=lambda pair: pair[1])[0].strip() == "<think>"
        if tokens and not thinks:
            return tokens
        if self.dialect == used and thinks and not used.stop_thinking:
            self.dialect = replace(used, stop_thinking=True)
            self.notes.append("The model's thinking is switched off where it picks an option.")
        elif self.dialect == used:
            self.dialect = replace(used, top_logprobs=0)
            self.notes.append(NO_LOGPROBS)
        return []

    def _watch_for_cut_prompts(self, request: Request, reply: Reply) -> None:
        """Ollama cuts a long prompt and answers as if all were well. English has about 4:1."""
        read = reply.usage.get("prompt_tokens")
        sent = sum(len(message["content"]) for message in request.messages)
        note = "The server seems to cut long prompts short. Give it a larger context."
        if isinstance(read, int) and read >= 1000 and sent > 7 * read and note not in self.notes:
            self.notes.append(note)

    def stop(self, cause: str, detail: str) -> ModelUnavailableError:
        """The error that ends the run. From now on nothing is sent."""
        what, remedy = FATAL.get(cause, FATAL["failing"])
        self._stopped = ModelUnavailableError(
            f"{self._host}, asked for {self.identity['model']}, {what} ({detail}). {remedy}, then "
            "run the same command again: the replies so far are kept."
        )
        return self._stopped

    def safe(self, said: object) -> str:
        """Servers quote the key in their errors, whole or in part."""
        text = str(said).replace(self._key, "[key]") if len(self._key) > 3 else str(said)
        return as_text(" ".join(re.sub(r"\bsk-[\w*.-]+", "[key]", text).split()))[:300]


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
