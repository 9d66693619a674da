"""What one response means: an answer, a reason to ask in another way, or a failure."""

from dataclasses import replace

from annotate.llm.budget import Billed
from annotate.llm.completions import MAX_REPLY, ending_of, first_tokens, reply_in, usage_in
from annotate.llm.dialect import Dialect
from annotate.llm.http_request import Response, printable
from annotate.llm.options import LEAST_COVERAGE, merge_variants
from annotate.llm.protocol import CallFailedError, Reply, Request
from annotate.llm.reasoning import opens_reasoning
from annotate.llm.server_errors import Fault, TransientError, fault_in


def read(response: Response) -> tuple[Reply | Fault | None, Reply | Billed]:
    """Return the reply or the error in an HTTP response, and what to charge for it.

    The first is None if the response holds neither.
    """
    fault = fault_in(response.status, response.body)
    if fault is None:
        reply = reply_in(response.body)
        return reply, reply or Billed.LIKELY
    if (usage := usage_in(response.body)).get("completion_tokens"):
        return fault, Reply("", usage=usage)
    if fault.cause == "bad_generation" or "limit was reached" in fault.complaint:
        return fault, Billed.LIKELY
    maybe = {"server_error": Billed.PERHAPS, "content_filter": Billed.PROMPT}
    return fault, maybe.get(fault.cause, Billed.NOT)


def reply_or_retry(
    found: Reply | Fault | None, response: Response, request: Request, used: Dialect, key: str
) -> Reply | Dialect:
    """Decide what follows a response: return the reply to store, or the dialect to retry in.

    Raise TransientError if the same request is worth another try, and CallFailedError if not.
    """
    if found is None:
        said = printable(response.body, key)
        raise TransientError("server_error", f"the response is no chat completion: {said}")
    if isinstance(found, Fault):
        return _after_fault(found, response, request, used, key)
    ending = ending_of(found)
    if found.refusal or ending == "content_filter":
        return replace(found, text="", refusal=printable(found.refusal, key))
    if ending == "error":
        raise TransientError("server_error", "the server gave up in the middle of the reply")
    if len(found.text) > MAX_REPLY:
        raise CallFailedError("too_large", f"the answer is over {MAX_REPLY:,} characters")
    if ending is None:
        return found  # It fails where every reply's ending is checked.
    if request.options:
        return _for_options(found, response, request, used)
    if ending == "length":
        room = used.fitted(request).max_tokens
        if used.context and room < request.max_tokens and not request.keep_cut:
            raise CallFailedError("prompt_too_long", f"it leaves {room} tokens for the reply")
        if used.opens_thinking and not found.reasoning:
            return replace(found, text="", reasoning=found.text)
    elif request.schema and used.response_format and found.reasoning and not found.text:
        # The schema kept the model from closing its reasoning, so the server filed all as that.
        return replace(used, response_format=None)
    return found


def _after_fault(
    fault: Fault, response: Response, request: Request, used: Dialect, key: str
) -> Dialect:
    """Return the dialect in which to retry after a server's error, or raise CallFailedError."""
    cause, said = fault.cause, f"HTTP {fault.status}: {printable(fault.message, key)}"
    if cause == "prompt_too_long" and (other := used.with_room(fault.complaint, request)):
        return other
    # llama.cpp answers 500 where a chat template raises, as for a system message.
    adapts = cause in ("rejected", "forbidden") or (fault.status == 500 and "role" in said)
    if adapts and (other := used.without(fault.complaint, request)):
        return other
    if cause in ("rate_limit", "server_error", "bad_generation"):
        error = TransientError(cause, said)
        error.wait = fault.wait if response.retry_after is None else response.retry_after
        raise error
    if "limit was reached" in fault.complaint:
        raise CallFailedError("truncated", "the reply hit the token limit; raise --max-tokens")
    raise CallFailedError(cause, said)


def _for_options(
    reply: Reply, response: Response, request: Request, used: Dialect
) -> Reply | Dialect:
    """Return the reply with its option probabilities, or a dialect to retry in if it has none."""
    tokens = first_tokens(response.body)
    first = max(tokens, key=lambda pair: pair[1])[0] if tokens else ""
    if opens_reasoning(first) or (reply.reasoning and first.strip() != reply.text[:1]):
        return used.with_next_switch() or replace(used, top_logprobs=0)
    if not tokens:
        return replace(used, top_logprobs=0) if reply.text else used.with_more_tokens()
    mass = merge_variants(tokens, request.options)
    if sum(mass.values()) >= LEAST_COVERAGE:
        return replace(reply, mass=mass)
    # A template may open the reasoning itself, and then its first word bears no marker.
    if other := used.with_next_switch():
        return other
    detail = f"{', '.join(mass)} hold only {sum(mass.values()):.2g} of the first token's chances"
    raise CallFailedError("no_option", detail)
