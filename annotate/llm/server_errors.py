"""What an error from an OpenAI-compatible server means."""

import re
from typing import Any, NamedTuple

from annotate.llm.protocol import CallFailedError

WORDINGS = (
    # The cause, words that show it whatever the status, and who writes them. The first one wins.
    ("content_filter", r"content_filter|content_policy|content management policy", "Azure"),
    ("content_filter", r"requires moderation|was flagged|invalid_prompt", "OpenRouter, OpenAI"),
    ("content_filter", r"prohibited_content", "Gemini"),
    ("content_filter", r"data_inspection_failed|content exists risk", "Alibaba, DeepSeek"),
    ("quota", r"insufficient_quota|credit_balance_exhausted|spend_limit_exceeded", "OpenAI"),
    ("quota", r"billing_(not_active|hard_limit)", "OpenAI"),
    ("quota", r"credit balance is too low|specified api usage limits", "Anthropic, as a 400"),
    ("no_quota", r"quota exceeded for metric: \S+ limit: 0\b", "Gemini, as a 429"),
    ("daily_quota", r"perdayperproject", "Gemini, in a 429's quota id"),
    ("key", r"api.key.(not valid|invalid|expired)|pass a valid api key", "Gemini, as a 400"),
    ("queue_full", r"token_limit_exceeded.*enqueued|enqueued token limit", "OpenAI's batches"),
    ("bad_generation", r"json_validate_failed|failed to generate json", "Groq"),
    ("model", r"model_not_found|invalid model|not a valid model", "OpenAI, Mistral, OpenRouter"),
    ("model", r"model .{0,200}(does not exist|not found)", "vLLM, Ollama"),
    ("prompt_too_long", r"context[ _](length|size|window)|maximum context", "OpenAI, vLLM"),
    ("prompt_too_long", r"prompt is too long|exceed context limit", "Anthropic"),
    ("prompt_too_long", r"input token count.{0,20} exceeds", "Gemini"),
    ("prompt_too_long", r"request too large for", "OpenAI, as a 429 that no wait mends"),
)
"""Patterns that recognise an error's cause in its message, with the providers that word it so."""
_WAIT = re.compile(r"(?:Please retry in |'retryDelay': ')(\d{1,9}(?:\.\d+)?)s")
_STATUSES = {
    401: "key",
    402: "quota",
    403: "forbidden",  # The key, the region, one parameter or one prompt: the status does not say.
    404: "model",
    405: "model",
    408: "server_error",
    409: "server_error",
    413: "prompt_too_long",
    429: "rate_limit",
    501: "rejected",
}
FATAL = {
    "quota": ("says that the quota is spent", "Add credit"),
    "no_quota": (
        "gives this key no quota for the model",
        "Turn on billing for the key's project, or choose another --model",
    ),
    "daily_quota": ("says that today's quota is spent", "Wait until tomorrow, or raise the quota"),
    "key": ("refused the key", "Check {key}"),
    "model": (
        "does not serve this model",
        "Check --model, and that --base-url ends as the server expects, often in /v1",
    ),
    "unreachable": ("does not answer", "Check --base-url"),
    "no_limit": ("takes no token limit, so --max-cost cannot hold", "Leave out --max-cost"),
    "no_batches": ("did not take the batch", "Check that it has a Batch API and what it says"),
    "no_room": ("has no room in its batch queue", "Let the account's other batches end"),
    "failing": ("fails every request", "Check the server"),
}
"""For each cause of failure that stops a whole run, the words for the problem and its remedy."""


class TransientError(CallFailedError):
    """A request failed in a way that is worth a retry, after `wait` seconds if that is set."""

    wait: float | None = None


class Fault(NamedTuple):
    """An error that a server returned: its HTTP status, its message and the cause that it shows."""

    status: int
    message: str
    complaint: str
    """The error's message and codes in lower case, without the parts that quote the request."""
    cause: str
    """A short code for why the request failed, such as `rate_limit` or `quota`."""
    wait: float | None = None
    """The seconds to wait before a retry, if the error's body names them, as Gemini's does."""


def fault_in(status: int, body: Any) -> Fault | None:
    """Return the error in a response's status and body, or None if the response is a success.

    OpenRouter sends errors with the status 200, and Gemini wraps them in a list.
    """
    if isinstance(body, list) and body:
        body = body[0]
    error = (body.get("error") or body) if isinstance(body, dict) else body
    if status < 300 and (error is body or body.get("choices")):
        return None
    if not isinstance(error, dict):
        error = {"message": error}
    if status < 300:
        code = str(error.get("code"))
        limited = "rate_limit" in f"{code} {error.get('type')}"
        status = int(code) if re.fullmatch("[45][0-9][0-9]", code) else 429 if limited else 500
    upstream = error["metadata"].get("raw") if isinstance(error.get("metadata"), dict) else None
    said = [error.get("message") or error.get("detail") or error, upstream]
    message = " ".join(str(part) for part in said if part)[:4000]
    codes = (str(error[key])[:100] for key in ("code", "type", "param") if error.get(key))
    # A server that validates with pydantic, as vLLM does, quotes the request after 'input'.
    own_words = re.sub(r"""['"]input['"]: .*""", "", message, flags=re.DOTALL)
    details = str(error.get("details"))[:4000]
    quotas = re.findall(r"'quotaId': '([\w-]+)'", details)
    complaint = " ".join([*codes, *quotas, own_words]).casefold()
    wait = _WAIT.search(f"{own_words} {details}")
    return Fault(
        status, message, complaint, _cause_of(status, complaint), float(wait[1]) if wait else None
    )


def _cause_of(status: int, complaint: str) -> str:
    for cause, words, _ in WORDINGS:
        if re.search(words, complaint):
            return cause
    return _STATUSES.get(status, "server_error" if status >= 500 else "rejected")
