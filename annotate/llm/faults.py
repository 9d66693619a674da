"""What an error from an OpenAI-compatible server means."""

import re

import aiohttp

from annotate.llm.protocol import CallFailedError

_QUOTA = re.compile(
    r"insufficient_quota|credit_balance_exhausted|billing_(not_active|hard_limit)"
    r"|spend_limit_exceeded"
)
_NO_MODEL = re.compile(r"model_not_found|invalid model|model .{0,200}(does not exist|not found)")
_FILTER = re.compile(r"content_filter|content_policy|content management policy")
_TOO_LONG = re.compile(r"context[ _](length|size|window)|maximum context|prompt is too long")

FATAL = {
    "quota": ("says that the quota is spent", "Add credit"),
    "key": ("refused the key", "Check OPENAI_API_KEY"),
    "model": (
        "does not serve this model",
        "Check --model, and that --base-url ends as the server expects, often in /v1",
    ),
    "unreachable": ("does not answer", "Check --base-url"),
    "no_batches": ("did not take the batch", "Check that it has a Batch API and what it says"),
    "failing": ("fails every request", "Check the server"),
}
"""The causes that stop a run: what the server does, and the remedy."""


class TransientError(CallFailedError):
    """Worth another try, after `wait` seconds if the server named them."""

    wait: float | None = None


def cause_of(status: int, complaint: str) -> str:
    """A key of FATAL, or the cause of one request's failure. `complaint` is in lower case."""
    if status == 402 or _QUOTA.search(complaint):
        return "quota"
    if _FILTER.search(complaint):
        return "content_filter"
    if status in (401, 403):
        return "key"
    if status in (404, 405) or _NO_MODEL.search(complaint):
        return "model"
    if status == 413 or _TOO_LONG.search(complaint):
        return "prompt_too_long"
    if status == 429:
        return "rate_limit"
    return "server_error" if status in (408, 409) or 500 <= status != 501 else "rejected"


def connection_cause(error: BaseException) -> tuple[str, object]:
    """The SDK calls refused and dropped connections timeouts too, so go by what lies beneath."""
    while True:
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            return "unreachable", error
        if isinstance(error, TimeoutError):
            return "timeout", "no reply in time; raise --timeout"
        if error.__cause__ is None:
            return "server_error", f"the connection broke: {error}"
        error = error.__cause__
