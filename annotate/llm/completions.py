"""Reading a chat completion, and telling whether it is a finished answer."""

import math
import re
from typing import Any

from annotate.input.files import as_text
from annotate.llm.protocol import CallFailedError, Reply, Request
from annotate.llm.reasoning import Split, split_reasoning, whole_object

ENDINGS = {
    # A server's `finish_reason`, by what it means. The sources are the providers' references.
    "stop": "stop",  # OpenAI
    "end_turn": "stop",  # Anthropic
    "stop_sequence": "stop",  # Anthropic, Text Generation Inference
    "eos": "stop",  # Together
    "eos_token": "stop",  # Text Generation Inference
    "length": "length",  # OpenAI
    "max_tokens": "length",  # Anthropic, Gemini
    "model_length": "length",  # Mistral
    "content_filter": "content_filter",  # OpenAI, Azure; Gemini adds ": PROHIBITED_CONTENT"
    "safety": "content_filter",  # Gemini
    "prohibited_content": "content_filter",  # Gemini
    "recitation": "content_filter",  # Gemini
    "refusal": "content_filter",  # Anthropic
    "error": "error",  # OpenRouter, Mistral
    "abort": "error",  # vLLM
    "insufficient_system_resource": "error",  # DeepSeek
}
"""Maps each provider's `finish_reason` to `stop`, `length`, `content_filter` or `error`."""
MAX_REPLY = 200_000
"""The most characters that an answer may have. A longer one fails, and is not stored."""
ROOM_TO_REASON = 1000
"""The token limit from which a reply that is cut off always fails.

A reply that should be short and fills such a limit is reasoning or a loop.
"""
_SENTENCES = re.compile(r""".*(?:[.!?]["”')*]*(?=\s|$)|[\u3002\uff01\uff1f])""", re.DOTALL)


def ending_of(reply: Reply) -> str | None:
    """Return why a reply ended: `stop`, `length`, `content_filter`, `error`, or None if unknown."""
    return ENDINGS.get(reply.finish.partition(":")[0].strip().casefold())


def check_ending(reply: Reply) -> None:
    """Raise CallFailedError unless the model stopped by itself or at the token limit."""
    if reply.refusal:
        raise CallFailedError("refusal", reply.refusal[:300])
    ending = ending_of(reply)
    if ending == "content_filter":
        raise CallFailedError("content_filter", "the provider's filter blocked the reply")
    if ending not in ("stop", "length"):
        raise CallFailedError("unfinished", f"the reply's ending is {reply.finish[:80]!r}")


def fits_schema(answer: str, schema: dict[str, Any]) -> bool:
    """Return whether the answer is one JSON object with every key that `schema` requires."""
    found = whole_object(answer)
    return found is not None and found.keys() >= set(schema.get("required", ()))


def keeps_cut(reply: Reply, request: Request) -> bool:
    """Return whether the reply was cut off at the token limit, and its request accepts that."""
    return ending_of(reply) == "length" and request.keep_cut and request.max_tokens < ROOM_TO_REASON


def finished(reply: Reply, request: Request) -> Split:
    """Return a reply's answer and its reasoning, or raise CallFailedError if it is unfinished.

    A reply is unfinished if it was refused, filtered, or cut off where the request forbids that.
    """
    check_ending(reply)
    answer, reasoning = split_reasoning(reply.text)
    if ending_of(reply) == "length" and not (answer and keeps_cut(reply, request)):
        raise CallFailedError("truncated", "the reply hit the token limit; raise --max-tokens")
    if request.whole_sentences and keeps_cut(reply, request):
        answer = whole[0] if (whole := _SENTENCES.match(answer)) else answer
    return Split(answer, reply.reasoning or reasoning)


MAX_REASONING = 20_000
"""How many characters of a model's reasoning are stored, counted from its end."""
_REASONING_KEYS = (
    "reasoning_content",  # DeepSeek, llama.cpp, older vLLM
    "reasoning",  # OpenRouter, Ollama, vLLM
)
_COUNTS = ("prompt_tokens", "completion_tokens", "total_tokens")
_DETAILS = {
    "prompt_tokens_details": ("cached_tokens", "cache_write_tokens"),
    "completion_tokens_details": ("reasoning_tokens",),
}


def reply_in(completion: Any) -> Reply | None:
    """Parse a chat completion's JSON into a `Reply`, or return None if it is no completion.

    The model's reasoning is separated from its answer.
    """
    try:
        choice = completion["choices"][0]
        message = choice.get("message") or {}
        content, thought = _parts(message.get("content"))
    except (KeyError, IndexError, TypeError, AttributeError):
        return None
    answer, inline = split_reasoning(content)
    given = (as_text(message.get(key)) for key in _REASONING_KEYS)
    reasoning = next(filter(None, given), "") or thought or inline
    # With no ending named, only a whole object shows that nothing is missing.
    finish = as_text(choice.get("finish_reason"))[:100]
    finish = finish or ("none" if whole_object(answer) is None else "stop")
    return Reply(
        text=answer,
        finish="error" if choice.get("error") or completion.get("error") else finish,
        refusal=as_text(message.get("refusal") or "")[:1000],
        usage=usage_in(completion),
        reasoning=reasoning[-MAX_REASONING:],
    )


def content_in(completion: Any) -> str:
    """Return a chat completion's message text as the model wrote it, with any inline reasoning."""
    return _parts((completion["choices"][0].get("message") or {}).get("content"))[0]


def first_tokens(completion: Any) -> list[tuple[str, float]]:
    """Return the likeliest first tokens of a completion with their probabilities, or an empty
    list.
    """
    try:
        listed = completion["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
        return [(str(one["token"]), math.exp(min(one["logprob"], 0))) for one in listed]
    except (KeyError, IndexError, TypeError, OverflowError):
        return []


def usage_in(completion: Any) -> dict[str, Any]:
    """Return the token counts and the cost that a completion reports, leaving out invalid
    values.
    """
    usage = completion.get("usage") if isinstance(completion, dict) else None
    if not isinstance(usage, dict):
        return {}
    kept: dict[str, Any] = _counts(usage, _COUNTS)
    kept |= {name: _counts(usage[name], keys) for name, keys in _DETAILS.items() if name in usage}
    if isinstance(cost := usage.get("cost"), int | float) and 0 <= cost < 1e6:  # OpenRouter
        kept["cost"] = cost
    return kept


def _counts(given: Any, keys: tuple[str, ...]) -> dict[str, int]:
    found: dict[str, Any] = {key: given.get(key) for key in keys} if isinstance(given, dict) else {}
    return {key: int(n) for key, n in found.items() if type(n) in (int, float) and 0 <= n < 2**31}


def _parts(content: Any) -> tuple[str, str]:
    """Split a message's `content` into its text and its reasoning.

    Mistral sends the content as a list of chunks, with further lists inside the reasoning chunks.
    """
    if not isinstance(content, list):
        return as_text(content), ""
    chunks = [chunk for chunk in content if isinstance(chunk, dict)]
    said = (chunk for chunk in chunks if not chunk.get("thought"))
    return _joined(list(said)), " ".join(_joined(c["thinking"]) for c in chunks if "thinking" in c)


def _joined(chunks: Any) -> str:
    if not isinstance(chunks, list):
        return as_text(chunks)
    texts = (c.get("text") for c in chunks if isinstance(c, dict) and c.get("type") == "text")
    return as_text("".join(text for text in texts if isinstance(text, str)))
