"""One small request that holds no dialogue, and what its reply shows of a server."""

from dataclasses import dataclass, field

from annotate.llm.budget import Spending, is_counted
from annotate.llm.completions import ROOM_TO_REASON
from annotate.llm.dialect import Dialect
from annotate.llm.prices import Prices
from annotate.llm.protocol import Reply, Request
from schemas.results import short_repr

# The prompt names no key, so only a server that enforces the schema gives a reply that fits it.
_SCHEMA = {
    "type": "object",
    "properties": {"hue": {"type": "string", "enum": ["green", "purple"]}},
    "required": ["hue"],
    "additionalProperties": False,
}
_MESSAGES = (
    {"role": "system", "content": "You answer briefly."},
    {"role": "user", "content": "Is grass green or purple?"},
)


@dataclass(frozen=True)
class Feature:
    """Whether a server supports one feature, such as JSON schemas, and how tomkit deals with
    that.
    """

    supported: bool
    plan: str
    """A sentence on what tomkit does, given that the server has or lacks this feature."""


@dataclass(kw_only=True)
class ServerCheck:
    """The result of `check_model`: whether a server answers, and which features it supports."""

    model: str
    host: str | None
    usable: bool = False
    """Whether the server gave a finished answer. If not, `problem` says why."""
    problem: str | None = None
    features: dict[str, Feature] = field(default_factory=dict)
    prices: Prices | None = None
    requests: int = 0
    """How many requests the check sent: one, and one more for each rejected parameter."""
    spending: Spending = field(default_factory=Spending)
    stored: bool = False
    """Whether the findings were saved for later commands, which needs a workspace."""

    __repr__ = short_repr


FREE_TEXT = Request(_MESSAGES, max_tokens=ROOM_TO_REASON)
"""A test request with no schema and a high token limit, whose reply shows any reasoning whole."""


def small_request(max_tokens: int) -> Request:
    """Return a short test request with a JSON schema, which holds no dialogue's text."""
    return Request(_MESSAGES, _SCHEMA, max_tokens=max_tokens)


def features_of(dialect: Dialect, reply: Reply) -> dict[str, Feature]:
    """Return which features a server supports, judged by its dialect and its reply to a test."""

    def either(supported: object, then: str, otherwise: str) -> Feature:
        return Feature(bool(supported), then if supported else otherwise)

    limit = f"Sent as {dialect.token_limit}"
    limit += f", at most {dialect.most_tokens:,}" if dialect.most_tokens else ""
    limit += f", within a context of {dialect.context:,}" if dialect.context else ""
    usage = reply.usage
    shown = usage.get("prompt_tokens", 0) + usage.get("completion_tokens", 0)
    hidden = usage.get("completion_tokens_details", {}).get("reasoning_tokens")
    return {
        "schema": either(
            dialect.enforces_schema,
            "The server holds replies to it, and they are checked here too.",
            "It goes into the prompt, and replies are checked here.",
        ),
        "temperature": either(
            dialect.temperature, "Sent as 0.", "Left out, so replies may vary between runs."
        ),
        "token_limit": either(dialect.token_limit, f"{limit}.", "--max-cost is refused."),
        "system_message": either(
            dialect.system_role, "Sent as such.", "Its text joins the user's message."
        ),
        "token_counts": either(
            is_counted(reply),
            "The cost follows from them.",
            "The cost is estimated, and --max-cost counts each reply at its worst case.",
        ),
        "reasoning": either(
            reply.reasoning or hidden or (shown and usage.get("total_tokens", 0) > shown),
            "It counts in the cost, and is never taken for the answer.",
            "None was seen.",
        ),
    }
