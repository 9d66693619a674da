"""The one way in which `infer` reaches a model."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from annotate.llm.connect import BUILTIN, IN_PROCESS, ModelOptions, connect
from annotate.llm.model import Model
from schemas.errors import InputError

DEFAULT_RUN_DIR = Path("runs")
REPLY_CACHE = "replies.sqlite"


@dataclass(frozen=True)
class ModelAccess:
    """How models are asked, whichever they are, and where their replies are kept."""

    run_dir: Path = DEFAULT_RUN_DIR
    base_url: str | None = None
    """The server of every model that is not `hf:ID`."""
    concurrency: int | None = None
    """Requests in flight: by default 8 for a server, and 256 to make batches from in process."""
    max_tokens: int | None = None
    timeout: float = 600.0
    extra_body: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "run_dir", Path(self.run_dir))

    def token_limit(self, model: str, enough: int) -> int:
        """The limit for a reply that needs `enough` tokens, unless the user set one.

        A server's model may reason first, and that counts against the limit, so it gets 4,096.
        """
        if self.max_tokens is not None:
            return self.max_tokens
        thinks = self.extra_body.get("chat_template_kwargs") == {"enable_thinking": True}
        return enough if model.startswith(IN_PROCESS) and not thinks else 4096

    @asynccontextmanager
    async def open(self, model: str, base_url: str | None = None) -> AsyncIterator[Model]:
        """The model, behind the reply cache. `base_url` is for one on a server of its own.

        `hf:ID` may name a LoRA adapter, which brings its base model.
        """
        if model == BUILTIN:
            raise InputError("This needs a language model. Name one with --model.")
        local = model.startswith(IN_PROCESS)
        options = ModelOptions(
            model,
            base_url or (None if local else self.base_url),
            (256 if local else 8) if self.concurrency is None else self.concurrency,
            self.token_limit(model, 4096),
            self.timeout,
            {} if base_url else self.extra_body,  # Another server may reject these parameters.
        )
        self.run_dir.mkdir(parents=True, exist_ok=True)
        async with connect(options, self.run_dir / REPLY_CACHE) as opened:
            yield opened
