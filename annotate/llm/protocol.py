"""What is asked of a model, what comes back, and how that can fail."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from schemas.errors import InputError


@dataclass(frozen=True)
class Request:
    """One question to a language model: its chat messages, and how the reply is to be made."""

    messages: tuple[dict[str, str], ...]
    schema: dict[str, Any] | None = None
    """The JSON Schema that the reply must fit, or None for free text."""
    temperature: float = 0.0
    max_tokens: int = 4096
    sample: int = 0
    """The number of this sample, which gives repeats of one request their own cached replies."""
    options: tuple[str, ...] = ()
    """Options such as letters. If given, the model returns the probability of each, and no text."""
    keep_cut: bool = False
    """Whether a reply that is cut off at `max_tokens` is used as it is, instead of failing."""
    usual_reply: str = "{} {}"
    """The template of the reply that a dry run makes up, with `{}` for each sentence."""
    whole_sentences: bool = False
    """Whether a reply that was cut off is trimmed back to its last whole sentence, if it has
    one.
    """
    quotes: tuple[str, ...] = ()
    """The ids of other dialogues that the prompt shows, so that removing one erases the reply."""


@dataclass(frozen=True)
class Reply:
    """A model's response to one request: its text, why it ended, and the tokens that it used."""

    text: str
    finish: str = "stop"
    refusal: str = ""
    usage: dict[str, Any] = field(default_factory=dict)
    mass: dict[str, float] | None = None
    """For a request with options, the probability of each, or None if the server gives none."""
    whole_vocabulary: bool = False
    """Whether the option probabilities were summed over all tokens, and not only the
    likeliest few.
    """
    reasoning: str = ""
    """What the model wrote before its answer, where the server gives that apart from `text`."""


class CallFailedError(Exception):
    """One request got no usable answer, though others may. `cause` is a short code for why."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(cause, detail)  # Both, so that it can be pickled.
        self.cause = cause
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.cause}: {self.detail}"

    def at(self, step: str) -> dict[str, str]:
        """Return this failure as a dict for a result's list, with the `step` at which it
        happened.
        """
        return {"step": step, "cause": self.cause, "detail": self.detail}


class QueuedError(CallFailedError):
    """The request was queued for the Batch API and has no reply yet. Nothing has failed."""


class ModelUnavailableError(InputError):
    """No request can succeed until the user acts, so the run stops."""


class Backend(Protocol):
    """What answers a `Model`'s requests: a server, a model in this process or a Ray cluster."""

    identity: dict[str, Any]
    """The model's name and the settings that affect its replies, for cache keys. It has no
    secret.
    """
    requests: int
    """How many requests the back end has sent, retries included."""
    notes: list[str]
    """Messages for the user about how the back end answered, such as the device that it ran on."""

    async def complete(self, request: Request) -> Reply: ...

    async def close(self) -> None: ...
