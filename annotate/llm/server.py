"""The back end for any server that speaks OpenAI's chat completions."""

import math
import os
import random
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import openai
import tenacity

from annotate.corpora.files import as_text
from annotate.llm.dialect import NO_LOGPROBS, Dialect
from annotate.llm.options import merge_variants
from annotate.llm.protocol import CallFailedError, ModelUnavailableError, Reply, Request
from schemas.errors import InputError

ATTEMPTS = 5
LONGEST_WAIT = 300.0
GIVE_UP_AFTER = 20
"""Requests in a row that the server fails or rejects for no known cause."""

_QUOTA = re.compile(
    r"insufficient_quota|credit_balance_exhausted|billing_not_active|spend_limit_exceeded"
)
_NO_MODEL = re.compile(r"model_not_found|invalid model|model .{0,200}(does not exist|not found)")
_FILTER = re.compile(r"content_filter|content_policy|content management policy")
_TOO_LONG = re.compile(r"context[ _](length|size|window)|maximum context|prompt is too long")


class _TransientError(CallFailedError):
    """Worth another try, after `wait` seconds if the server named them."""

    def __init__(self, cause: str, detail: str, wait: float | None = None) -> None:
        super().__init__(cause, detail)
        self.wait = wait


class ServerBackend:
    """Retries are made here and not by the SDK, which would also retry a spent quota."""

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        extra_body: Mapping[str, Any] | None = None,
        timeout: float = 600.0,
    ) -> None:
        base_url = base_url or os.environ.get("OPENAI_BASE_URL")
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not base_url and not self._key:
            raise InputError(
                f"To use {model}, set OPENAI_API_KEY, or name your own server with --base-url."
            )
        if base_url and not re.match(r"https?://[^/\s]", base_url):
            raise InputError("The base URL must look like http://127.0.0.1:8000/v1.")
        self._client = openai.AsyncOpenAI(
            api_key=self._key or "none",
            base_url=base_url,
            max_retries=0,
            timeout=timeout,
            http_client=openai.DefaultAioHttpClient(),
        )
        self.host = urlsplit(str(self._client.base_url)).netloc.rpartition("@")[2]
        self.identity: dict[str, Any] = {"model": model, **(extra_body or {})}
        self.requests = 0
        self.notes: list[str] = []
        self._dialect = Dialect()
        self._failures_in_a_row = 0
        self._stopped: ModelUnavailableError | None = None

    async def complete(self, request: Request) -> Reply:
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(_TransientError),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=_pause,
            reraise=True,
        )
        try:
            reply: Reply = await retrying(self._send, request)
        except CallFailedError as error:
            self._failures_in_a_row += error.cause not in ("content_filter", "prompt_too_long")
            if error.cause == "unreachable" or self._failures_in_a_row >= GIVE_UP_AFTER:
                raise self._stop("does not answer", error.detail, "Check --base-url") from None
            raise
        self._failures_in_a_row = 0
        self._watch_for_cut_prompts(request, reply)
        return reply

    async def close(self) -> None:
        await self._client.close()

    async def _send(self, request: Request) -> Reply:
        while True:
            if self._stopped:
                raise self._stopped
            dialect = self._dialect
            if request.options and not dialect.top_logprobs:
                return Reply("")
            body = dialect.body(request) | self.identity
            if self.host == "api.openai.com":
                body.setdefault("store", False)  # Left out, it follows the account's logging.
            self.requests += 1
            try:
                # A plain post costs far less CPU than the SDK's typed wrappers.
                answer = await self._client.post("/chat/completions", body=body, cast_to=object)
            except openai.APIStatusError as error:
                self._adapt_or_raise(error, dialect, request)
            except openai.APIConnectionError as error:
                raise self._connection_failure(error) from None
            except (ValueError, RecursionError):
                raise _TransientError("server_error", "the response is not JSON") from None
            else:
                reply = self._reply(answer)
                if not request.options or reply.refusal or reply.finish == "content_filter":
                    return reply
                if tokens := self._first_token(answer, dialect):
                    return replace(reply, mass=merge_variants(tokens, request.options))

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
        if self._dialect == used and thinks and not used.stop_thinking:
            self._dialect = replace(used, stop_thinking=True)
            self.notes.append("The model's thinking is switched off where it picks an option.")
        elif self._dialect == used:
            self._dialect = replace(used, top_logprobs=0)
            self.notes.append(NO_LOGPROBS)
        return []

    def _connection_failure(self, error: BaseException) -> CallFailedError:
        """The SDK calls refused and dropped connections timeouts too, so go by the causes."""
        causes = [error]
        while causes[-1].__cause__:
            causes.append(causes[-1].__cause__)
        for cause in causes:
            if isinstance(cause, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
                return _TransientError("unreachable", self._safe(cause))
            if isinstance(cause, TimeoutError):
                # Not sent again: the server may be billing the first one.
                return CallFailedError("timeout", "no reply in time; raise --timeout")
        return _TransientError("server_error", f"the connection broke: {self._safe(causes[-1])}")

    def _adapt_or_raise(self, error: openai.APIStatusError, used: Dialect, asked: Request) -> None:
        status, body = error.status_code, error.body
        said = self._safe(body.get("message", body) if isinstance(body, dict) else body)
        said, whole = f"HTTP {status}: {said}", str(body).casefold()
        if status == 402 or _QUOTA.search(whole):
            raise self._stop("says that the quota is spent", said, "Add credit")
        if _FILTER.search(whole):
            raise CallFailedError("content_filter", said)
        if status in (401, 403):
            raise self._stop("refused the key", said, "Check OPENAI_API_KEY")
        if status in (404, 405) or _NO_MODEL.search(whole):
            remedy = "Check --model, and that --base-url ends as the server expects, often in /v1"
            raise self._stop(f"does not serve {self.identity['model']}", said, remedy)
        if status == 413 or _TOO_LONG.search(whole):
            raise CallFailedError("prompt_too_long", said)
        if status in (400, 422, 501) and (change := used.without(whole, asked)):
            if self._dialect == used:  # Otherwise a request beside this one has adapted it.
                self._dialect = change[0]
                self.notes.append(change[1])
            return
        if status in (408, 409, 429) or status >= 500:
            wait = error.response.headers.get("retry-after", "")
            seconds = float(wait) if re.fullmatch(r"\d+(\.\d+)?", wait) else None
            raise _TransientError("rate_limit" if status == 429 else "server_error", said, seconds)
        raise CallFailedError("rejected", said)

    def _reply(self, answer: Any) -> Reply:
        try:
            choice = answer["choices"][0]
            message, usage = choice.get("message") or {}, answer.get("usage")
            return Reply(
                text=as_text(message.get("content")),
                finish=as_text(choice.get("finish_reason")) or "stop",
                refusal=self._safe(message.get("refusal") or ""),
                usage=usage if isinstance(usage, dict) else {},
            )
        except (KeyError, IndexError, TypeError, AttributeError):
            detail = f"the response is no chat completion: {self._safe(answer)}"
            raise _TransientError("server_error", detail) from None

    def _watch_for_cut_prompts(self, request: Request, reply: Reply) -> None:
        """Ollama cuts a long prompt and answers as if all were well. English has about 4:1."""
        read = reply.usage.get("prompt_tokens")
        sent = sum(len(message["content"]) for message in request.messages)
        note = "The server seems to cut long prompts short. Give it a larger context."
        if isinstance(read, int) and read >= 1000 and sent > 7 * read and note not in self.notes:
            self.notes.append(note)

    def _stop(self, what: str, detail: str, remedy: str) -> ModelUnavailableError:
        self._stopped = ModelUnavailableError(
            f"{self.host} {what} ({detail}). {remedy}, then run the same command again: "
            "the replies so far are kept."
        )
        return self._stopped

    def _safe(self, said: object) -> str:
        """Servers quote the key in their errors, whole or in part."""
        text = str(said).replace(self._key, "[key]") if len(self._key) > 3 else str(said)
        return as_text(" ".join(re.sub(r"\bsk-[\w*.-]+", "[key]", text).split()))[:300]


def _pause(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    if isinstance(error, _TransientError) and error.wait is not None:
        return min(error.wait, LONGEST_WAIT)
    first = 2.0 if isinstance(error, CallFailedError) and error.cause == "rate_limit" else 0.5
    return first * 2.0 ** (state.attempt_number - 1) * random.uniform(0.75, 1.25)
