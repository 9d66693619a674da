"""From a model's name to a working `Model`."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from annotate.llm.cache import ReplyCache
from annotate.llm.model import Model
from schemas.errors import InputError

BUILTIN = "builtin"


@dataclass(frozen=True)
class ModelOptions:
    """Which model to ask, and how."""

    name: str
    base_url: str | None = None
    concurrency: int = 8
    max_tokens: int = 4096
    timeout: float = 600.0
    extra_body: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if min(self.concurrency, self.max_tokens) < 1 or self.timeout <= 0:
            raise InputError("--concurrency, --max-tokens and --timeout must be above zero.")
        if self.name == BUILTIN and (self.base_url or self.extra_body):
            raise InputError("The built-in model uses no server. Name a model with --model.")
        if self.name.startswith("hf:"):
            raise InputError(
                "tomkit does not run models in process. Serve the model with llama.cpp or vLLM, "
                "and give its name and --base-url."
            )


@asynccontextmanager
async def connect(options: ModelOptions, cache: Path) -> AsyncIterator[Model]:
    from annotate.llm.server import ServerBackend  # The SDK takes a second to import.

    backend = ServerBackend(options.name, options.base_url, options.extra_body, options.timeout)
    try:
        with closing(ReplyCache(cache)) as replies:
            yield Model(backend, replies, options.concurrency)
    finally:
        await backend.close()
