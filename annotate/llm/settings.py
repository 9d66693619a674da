"""Which model to ask, and how."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from annotate.llm.local.extra import require_infer_extra
from annotate.llm.prices import Prices, listed_prices
from schemas.errors import InputError
from schemas.hashing import digest

BUILTIN = "builtin"
IN_PROCESS = "hf:"
OPENAI = "api.openai.com"


@dataclass(frozen=True)
class ModelOptions:
    """Each attribute but `name` and `key_variable` is the command-line option of that name."""

    name: str
    base_url: str | None = None
    concurrency: int | None = None
    max_tokens: int = 4096
    timeout: float = 600.0
    extra_body: Mapping[str, Any] = field(default_factory=dict)
    rpm: float | None = None
    tpm: float | None = None
    dry_run: bool = False
    max_cost: float | None = None
    price_input: float | None = None
    price_output: float | None = None
    price_cached: float | None = None
    batch: bool = False
    ray: str | None = None
    ray_workers: int | None = None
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
        elif not re.match(r"https?://[^/\s]", self.url):
            raise InputError("The base URL must look like http://127.0.0.1:8000/v1.")
        if self.batch and self.ray:
            raise InputError("--batch leaves the work to the provider, so it takes no --ray.")

    @property
    def in_process(self) -> bool:
        return self.name.startswith(IN_PROCESS)

    @property
    def in_flight(self) -> int:
        """A model in process needs many requests at hand, to make its batches from."""
        return self.concurrency or (256 if self.in_process else 8)

    @property
    def url(self) -> str:
        return self.base_url or os.environ.get("OPENAI_BASE_URL") or f"https://{OPENAI}/v1"

    @property
    def host(self) -> str | None:
        """Where the text goes, without any password in the URL. None if it goes to no server."""
        if self.in_process or self.name == BUILTIN:
            return None
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def server_identity(self) -> dict[str, Any]:
        return {"model": self.name, **self.extra_body}

    def batch_folder(self, root: Path) -> Path:
        return root / digest([self.server_identity, self.host])

    def prices(self) -> Prices | None:
        """None if they are unknown."""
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
