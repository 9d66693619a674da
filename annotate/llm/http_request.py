"""Sending one HTTP request to a model's server, with limits on its time and the response's size."""

import asyncio
import json
import os
import re
import time
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple, Protocol
from urllib.parse import parse_qsl, urlsplit

import aiohttp
import httpx2
import openai

from annotate.input.files import as_text
from annotate.llm.dialect import habits_of
from annotate.llm.protocol import CallFailedError
from annotate.llm.server_errors import TransientError
from annotate.llm.settings import ModelOptions
from annotate.privacy.remote import is_remote
from schemas.errors import InputError

MAX_RESPONSE = 8_000_000
"""The largest HTTP response that is read, in bytes. A larger one fails its request."""


class Response(NamedTuple):
    """A server's HTTP response: its status, its body and the seconds that it asks us to wait."""

    status: int
    body: Any
    """The parsed JSON of the response, or the start of its text if that is not JSON."""
    retry_after: float | None = None


class Sender(Protocol):
    """Anything that can post a request's body to a model's server, directly or through Ray."""

    async def post(self, body: bytes) -> Response: ...

    async def close(self) -> None: ...


class Wire:
    """The HTTP connection to an OpenAI-compatible server, which posts requests as raw bytes.

    That costs far less CPU than the SDK's typed wrappers, and lets the response's size be limited.
    """

    def __init__(self, options: ModelOptions) -> None:
        self._key, habits = key_of(options), habits_of(options.host)
        if habits.needs_key and not self._key:
            raise InputError(
                f"To use {options.name} at {options.host}, set {options.key_variable}, or name "
                "your own server with --base-url."
            )
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{options.key_variable} holds characters that no key has.")
        address = urlsplit(options.url)
        self._timeout = options.timeout
        self._http = openai.DefaultAioHttpClient(trust_env=is_remote(options.url))
        self._limits = httpx2.Timeout(None, connect=min(options.timeout / 2, 30))
        self.client = openai.AsyncOpenAI(
            api_key=self._key or "none",
            base_url=address._replace(query="").geturl(),
            default_query=dict(parse_qsl(address.query)),
            default_headers={habits.key_header: self._key} if habits.key_header else None,
            max_retries=0,
            timeout=options.timeout,
            http_client=self._http,
        )
        path = f"{address.path.rstrip('/')}/chat/completions"
        self._url = httpx2.URL(address._replace(path=path).geturl())
        headers = self.client.auth_headers | self.client.default_headers
        self._headers = {name: value for name, value in headers.items() if isinstance(value, str)}

    async def post(self, body: bytes) -> Response:
        """Post a chat completion request, and return the response whatever its status.

        Raise CallFailedError if no whole response arrives.
        """
        data = bytearray()
        try:
            async with (
                asyncio.timeout(self._timeout),
                self._http.stream(
                    "POST", self._url, content=body, headers=self._headers, timeout=self._limits
                ) as response,
            ):
                async for chunk in response.aiter_bytes():
                    data += chunk
                    if len(data) > MAX_RESPONSE:
                        detail = f"the response is over {MAX_RESPONSE:,} bytes"
                        raise CallFailedError("too_large", detail)
        except (httpx2.HTTPError, aiohttp.ClientError, OSError) as error:
            raise self._broken(error) from None
        text = data.decode(errors="replace")
        if not response.is_success:
            text = _without_key(text, self._key)
        wait = _seconds(response.headers.get("retry-after"))
        try:
            return Response(response.status_code, json.loads(text), wait)
        except (ValueError, RecursionError):
            return Response(response.status_code, text[:1000], wait)

    async def close(self) -> None:
        await self.client.close()

    def _broken(self, error: BaseException) -> CallFailedError:
        """Return the failure that a network error stands for: unreachable, timeout or broken
        connection.

        The SDK reports refused and dropped connections as timeouts too, so the underlying cause
        decides.
        """
        while True:
            if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
                return TransientError("unreachable", printable(error, self._key))
            if isinstance(error, TimeoutError):
                # It is not sent again: the server may still be writing the first reply.
                detail = f"no whole reply in {self._timeout:g} s; raise --timeout"
                return CallFailedError("timeout", detail)
            if error.__cause__ is None:
                said = printable(error, self._key)
                return TransientError("server_error", f"the connection broke: {said}")
            error = error.__cause__


def key_of(options: ModelOptions) -> str:
    """Return the API key from the environment variable that `options` name, or an empty string."""
    return os.environ.get(options.key_variable, "").strip()


def printable(said: object, key: str) -> str:
    """Return a server's message as one short line with API keys hidden, fit to show to the user."""
    return as_text(" ".join(_without_key(str(said), key)[:2000].split()))[:300]


def _without_key(text: str, key: str) -> str:
    """Return `text` with API keys replaced by `[key]`, since servers quote them in errors."""
    return re.sub(r"\bsk-[\w*.-]+", "[key]", text.replace(key, "[key]") if len(key) > 3 else text)


def _seconds(retry_after: str | None) -> float | None:
    """Return the seconds to wait that a Retry-After header gives, or None if it gives none.

    The header is a number of seconds or a date (RFC 9110).
    """
    if not retry_after:
        return None
    if re.fullmatch(r"\d{1,9}(\.\d+)?", retry_after):
        return float(retry_after)
    try:
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    except (ValueError, OverflowError):
        return None
