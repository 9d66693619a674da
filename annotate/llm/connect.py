"""From a model's name to a working `Model`."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from annotate.llm.cache import ReplyCache
from annotate.llm.local.extra import require_infer_extra
from annotate.llm.model import Model
from annotate.llm.protocol import Backend
from schemas.errors import InputError

BUILTIN = "builtin"
IN_PROCESS = "hf:"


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
        if self.in_process:
            if self.base_url:
                raise InputError(
                    f"{self.name} runs in this process. Leave out --base-url, or leave out "
                    f"{IN_PROCESS!r} to ask the server."
                )
            require_infer_extra("torch", "transformers", "peft", "llguidance")

    @property
    def in_process(self) -> bool:
        return self.name.startswith(IN_PROCESS)


@asynccontextmanager
async def connect(options: ModelOptions, cache: Path) -> AsyncIterator[Model]:
    backend = _backend(options)
    try:
        with closing(ReplyCache(cache)) as replies:
            yield Model(backend, replies, options.concurrency)
    finally:
        await backend.close()


def _backend(options: ModelOptions) -> Backend:
    """Each is imported late: the SDK takes a second, and torch may be missing."""
    if options.in_process:
        from annotate.llm.local.backend import LocalBackend

        return LocalBackend(options.name.removeprefix(IN_PROCESS), options.extra_body)
    from annotate.llm.server import ServerBackend

    return ServerBackend(options.name, options.base_url, options.extra_body, options.timeout)
