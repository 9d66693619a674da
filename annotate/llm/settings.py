"""The options that say which model a command asks, and how."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from annotate.llm.local.extra import require_infer_extra
from annotate.llm.prices import Prices, listed_prices
from annotate.privacy.remote import is_remote
from schemas.errors import InputError
from schemas.hashing import digest

BUILTIN = "builtin"
"""The model name that selects the built-in tagger, and no language model."""
IN_PROCESS = "hf:"
"""The prefix of a model name that selects a Hugging Face model run in this process."""
OPENAI = "api.openai.com"


def _flag(metavar: str | None, text: str) -> dict[str, str | None]:
    return {"metavar": metavar, "help": text}


@dataclass(frozen=True)
class Asking:
    """The options that all commands which ask a model share. Each is the flag of that name."""

    base_url: str | None = field(
        default=None,
        metadata=_flag(
            "URL",
            "The address of an OpenAI-compatible server, such as http://127.0.0.1:8000/v1. "
            "Its key is read from OPENAI_API_KEY. [default: OPENAI_BASE_URL, or else "
            "OpenAI]",
        ),
    )
    concurrency: int | None = field(
        default=None,
        metadata=_flag("N", "How many requests may run at once. [default: 8, or 256 for hf:ID]"),
    )
    max_tokens: int | None = field(
        default=None,
        metadata=_flag("N", "The most tokens in one reply, counting the model's reasoning."),
    )
    timeout: float = field(
        default=600.0, metadata=_flag("SECONDS", "How long to wait for one reply. [default: 600]")
    )
    extra_body: Mapping[str, Any] = field(
        default_factory=dict,
        metadata=_flag(
            "JSON", "More parameters to send with each request, such as '{\"seed\": 1}'."
        ),
    )
    rpm: float | None = field(
        default=None, metadata=_flag("N", "Send at most N requests a minute.")
    )
    tpm: float | None = field(default=None, metadata=_flag("N", "Use at most N tokens a minute."))
    max_cost: float | None = field(
        default=None,
        metadata=_flag("USD", "Stop before this command can spend more than this many US dollars."),
    )
    price_input: float | None = field(
        default=None,
        metadata=_flag(
            "USD",
            "The price of a million input tokens, in place of the listed price. Give "
            "--price-output too.",
        ),
    )
    price_output: float | None = field(
        default=None, metadata=_flag("USD", "The price of a million output tokens.")
    )
    price_cached: float | None = field(
        default=None,
        metadata=_flag("USD", "The price of a million input tokens that the provider has cached."),
    )
    same_model: bool = field(
        default=False,
        metadata=_flag(
            None,
            "Confirm that a model name which you used at another server means the same "
            "model here, so its stored replies are reused.",
        ),
    )
    variant: str | None = field(
        default=None,
        metadata=_flag(
            "NAME",
            "A tag that keeps this model's replies apart from those of another model with "
            "the same name.",
        ),
    )

    def shared(self) -> dict[str, Any]:
        """Return the options that `Asking` declares as a dict, without those that a subclass
        adds.
        """
        return {option.name: getattr(self, option.name) for option in fields(Asking)}


@dataclass(frozen=True)
class _Named:
    name: str


@dataclass(frozen=True)
class ModelOptions(Asking, _Named):
    """A model's name with all the options for asking it, such as its server and the cost cap."""

    max_tokens: int = 4096
    dry_run: bool = field(
        default=False, metadata=_flag(None, "Estimate the cost and time, and send nothing.")
    )
    batch: bool = field(
        default=False,
        metadata=_flag(None, "Use OpenAI's Batch API, which costs half as much but can take days."),
    )
    ray: str | None = field(
        default=None,
        metadata=_flag(
            "ADDRESS",
            "Spread the work over the Ray cluster at this address. `local` starts one on "
            "this machine.",
        ),
    )
    ray_workers: int | None = field(
        default=None,
        metadata=_flag(
            "N",
            "How many workers share the work with --ray. [default: one for each GPU with "
            "hf:ID, or else 2]",
        ),
    )
    key_variable: str = "OPENAI_API_KEY"

    def __post_init__(self) -> None:
        for name in ("concurrency", "max_tokens", "timeout", "rpm", "tpm", "ray_workers"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise InputError(f"--{name.replace('_', '-')} must be above zero.")
        for name in ("max_cost", "price_input", "price_output", "price_cached"):
            if (value := getattr(self, name)) is not None and not 0 <= value < 1e9:
                raise InputError(f"--{name.replace('_', '-')} must be zero or more.")
        if (self.price_input is None) != (self.price_output is None) or (
            self.price_cached is not None and self.price_input is None
        ):
            raise InputError("Give both --price-input and --price-output, or neither.")
        if self.name == BUILTIN:
            if self.base_url or self.extra_body or self.batch or self.ray:
                raise InputError("The built-in model uses no server. Name a model with --model.")
        elif self.in_process:
            if self.base_url or self.batch:
                raise InputError(
                    f"{self.name} runs in this process. Leave out --base-url and --batch, or "
                    f"leave out {IN_PROCESS!r} to ask the server."
                )
            require_infer_extra("torch", "transformers", "peft", "llguidance")
        elif not _is_address(self.url):
            raise InputError("The base URL must look like http://127.0.0.1:8000/v1.")
        if self.batch and self.ray:
            raise InputError("--batch leaves the work to the provider, so it takes no --ray.")

    @property
    def in_process(self) -> bool:
        return self.name.startswith(IN_PROCESS)

    @property
    def in_flight(self) -> int:
        """How many requests are under way at once: --concurrency, or else 8 for a server.

        For a model in this process the default is 256, since it makes its batches from them.
        """
        return self.concurrency or (256 if self.in_process else 8)

    @property
    def url(self) -> str:
        return self.base_url or os.environ.get("OPENAI_BASE_URL") or f"https://{OPENAI}/v1"

    @property
    def host(self) -> str | None:
        """The host and port of the model's server, without any password, or None if it uses
        none.
        """
        if self.in_process or self.name == BUILTIN:
            return None
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def destination(self) -> str | None:
        """The other machine to which the dialogues would be sent, or None if they stay on
        this one.
        """
        if self.host and is_remote(self.url):
            return self.host
        return f"the Ray cluster {self.ray}" if self.ray not in (None, "local") else None

    @property
    def full_name(self) -> str:
        """The model's name, with its variant if it has one."""
        return f"{self.name} ({self.variant})" if self.variant else self.name

    @property
    def server_identity(self) -> dict[str, Any]:
        """The model's name, variant and extra parameters, which go into each request and
        cache key.
        """
        variant = {"variant": self.variant} if self.variant else {}
        return {"model": self.name, **variant, **self.extra_body}

    def batch_folder(self, root: Path) -> Path:
        """Return the folder under `root` for the batch files of this model at this server."""
        return root / digest([self.server_identity, self.host])

    def prices(self) -> Prices | None:
        """Return the model's token prices, from the user's flags or the price list, or None if
        unknown.
        """
        if self.price_input is not None and self.price_output is not None:
            cached = self.price_input if self.price_cached is None else self.price_cached
            found = Prices(
                self.price_input, self.price_output, cached, self.price_input, "your prices"
            )
        elif self.host is None:
            return Prices(0, 0, 0, 0, "it runs on your own machines")
        elif (listed := listed_prices(self.name, self.url)) is None:
            return None
        else:
            found = listed
        return found.halved() if self.batch else found


def _is_address(url: str) -> bool:
    try:
        address = urlsplit(url)
        whole = bool(address.hostname) and address.port != 0 and url.isprintable()
    except ValueError:
        return False
    return whole and address.scheme in ("http", "https") and " " not in address.netloc
