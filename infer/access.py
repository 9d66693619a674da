"""How `infer` opens a language model: with the reply cache, the cost cap and the privacy check."""

import os
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from annotate.llm.budget import Budget
from annotate.llm.connect import BUILTIN, IN_PROCESS, ModelOptions, connect
from annotate.llm.dry_run import DryModel
from annotate.llm.model import Model
from annotate.llm.settings import Asking
from annotate.llm.workers import run_blocking
from infer.defaults import DEFAULT_RUN_DIR
from infer.personal_details import QuotedTexts
from schemas.dialogue import Dialogue
from schemas.errors import InputError

REPLY_CACHE = "replies.sqlite"
JUDGE_KEY = "JUDGE_API_KEY"
"""The environment variable that holds the API key of a judge model on a separate server.

It is not the main key, so that neither server is sent the other's.
"""


class DryRunOverError(Exception):
    """Raised to end a dry run once all its requests are counted, before it writes results.

    Those results would be made of made-up replies.
    """


@dataclass
class Bill:
    """The state that all models of one command share: its budget, and the text that may be sent."""

    budget: Budget
    dry_models: list[DryModel] | None = None
    """The stand-in models that a dry run has opened to count requests, or None in a real run."""
    quoted: QuotedTexts = field(default_factory=QuotedTexts)


@dataclass(frozen=True)
class _RunFolder:
    """A base class that makes `run_dir` the first argument of ModelAccess."""

    run_dir: Path = DEFAULT_RUN_DIR


@dataclass(frozen=True)
class ModelAccess(Asking, _RunFolder):
    """The settings with which `infer` reaches language models, and the folder for its results.

    Args:
        run_dir: The run folder, which holds the cache of replies and the results.
        base_url: The OpenAI-compatible server of every model that is not `hf:ID`. By default it is
            taken from OPENAI_BASE_URL.
        concurrency: How many requests may be in flight at once. By default 8, or 256 for `hf:ID`.
        max_tokens: The token limit for a reply, reasoning included.
        timeout: The seconds that a whole reply may take.
        extra_body: More parameters to send with each request.
        rpm: The most requests in a minute.
        tpm: The most tokens in a minute.
        max_cost: The most US dollars to spend through this object, over all models and calls.
        price_input: US dollars for a million input tokens. The three prices apply to the models at
            `base_url`, and to a model elsewhere that has no list price.
        price_output: US dollars for a million output tokens.
        price_cached: US dollars for a million cached input tokens.
        same_model: Whether this server has the same model as the last one of that name.
        variant: A name that tells this model from another of the same name.
        keep_details: Whether personal details in the dialogues may be sent to a model on another
            machine. Otherwise they stop the run. The run folder remembers the details that were
            allowed.
        country: The countries whose local telephone numbers are looked for, such as "DE,AT".

    Example:
        >>> import infer
        >>> access = infer.ModelAccess("runs", base_url="http://localhost:8000/v1", max_cost=5)
        >>> access.max_cost
        5
    """

    keep_details: bool = False
    country: str | None = None
    bill: Bill = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "run_dir", Path(self.run_dir))
        object.__setattr__(self, "bill", Bill(Budget(self.max_cost)))

    @property
    def dry_run(self) -> bool:
        """Whether requests are only counted for a cost estimate, and not sent."""
        return self.bill.dry_models is not None

    def will_send(
        self, dialogues: Iterable[Dialogue] = (), texts: Iterable[tuple[str, str]] = ()
    ) -> None:
        """Register the dialogues and texts that prompts may quote, to be checked for personal
        details.

        Call it before opening the model that gets them. Each of `texts` is a dialogue's id and a
        text about that dialogue.
        """
        self.bill.quoted.dialogues += dialogues
        self.bill.quoted.texts += texts

    def end_dry_run(self) -> None:
        """Stop a dry run by raising DryRunOverError, and do nothing in a real run.

        A command calls this after its last request, and before it writes anything.
        """
        if self.dry_run:
            raise DryRunOverError

    def token_limit(self, model: str, enough: int) -> int:
        """Return the most tokens that a model may write for a reply that needs `enough` tokens.

        The user's `max_tokens` wins if it is set. Otherwise a model that may reason first, as any
        on a server may, gets 4,096, because reasoning counts against the limit.
        """
        if self.max_tokens is not None:
            return self.max_tokens
        thinks = self.extra_body.get("chat_template_kwargs") == {"enable_thinking": True}
        return enough if model.startswith(IN_PROCESS) and not thinks else 4096

    @asynccontextmanager
    async def open(self, model: str, base_url: str | None = None) -> AsyncIterator[Model]:
        """Open a model by name, with its replies cached in the run folder.

        If the model is on another machine, the registered text is first checked for personal
        details. `base_url` names a separate server for this model. `hf:ID` may name a LoRA adapter,
        which is loaded with its base model.
        """
        options = self._options(model, base_url)
        self.run_dir.mkdir(0o700, parents=True, exist_ok=True)
        notes = []
        if options.destination:
            notes = self.bill.quoted.check(
                options.destination,
                self.run_dir,
                countries=self.country,
                keep=self.keep_details,
                dry_run=self.dry_run,
            )
            if not self.dry_run:
                # Text that has passed the check need not be searched again.
                self.bill.quoted = QuotedTexts()
        async with connect(options, self.run_dir / REPLY_CACHE, budget=self.bill.budget) as opened:
            opened.backend.notes += notes
            if isinstance(opened, DryModel) and self.bill.dry_models is not None:
                self.bill.dry_models.append(opened)
            yield opened

    def check(self, model: str, base_url: str | None = None) -> None:
        """Open and close a model, to report a missing key, price or checkpoint before any
        spending.
        """

        async def try_to_open() -> None:
            async with self.open(model, base_url):
                pass

        run_blocking(try_to_open())

    def _options(self, model: str, base_url: str | None) -> ModelOptions:
        """Return the connection options for one model, which may be on a separate server."""
        if model == BUILTIN:
            raise InputError("This needs a language model. Name one with --model.")
        local = model.startswith(IN_PROCESS)
        own: dict[str, Any] = {
            "base_url": base_url or (None if local else self.base_url),
            "max_tokens": self.token_limit(model, 4096),
            "extra_body": {} if base_url else self.extra_body,  # Another server may reject them.
            "variant": None if base_url else self.variant,
        }
        prices = {name: value for name, value in self.shared().items() if "price" in name}
        given: dict[str, Any] = self.shared() | own | dict.fromkeys(prices)
        options = ModelOptions(model, **given, dry_run=self.dry_run)
        if base_url and os.environ.get(JUDGE_KEY):
            options = replace(options, key_variable=JUDGE_KEY)
        return options if local or (base_url and options.prices()) else replace(options, **prices)
