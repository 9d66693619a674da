"""Opening the `Model` that a command's options name, with the right back end."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

from annotate.llm.budget import Budget
from annotate.llm.cache import ReplyCache
from annotate.llm.dry_run import DryBackend, DryModel
from annotate.llm.model import Model
from annotate.llm.protocol import Backend
from annotate.llm.settings import BUILTIN, IN_PROCESS, ModelOptions
from schemas.errors import InputError

__all__ = ["BUILTIN", "IN_PROCESS", "ModelOptions", "check_server", "connect", "open_backend"]


@asynccontextmanager
async def connect(
    options: ModelOptions,
    cache: Path,
    *,
    budget: Budget | None = None,
    account: str = "",
    trial: bool = False,
) -> AsyncIterator[Model]:
    """Open the model that `options` name, with its reply cache at `cache`, and close it afterwards.

    Models that share a `budget` share its cap. Spending is recorded under `account`. A `trial` only
    tests the server, so it skips the check that the model has not answered at another one.
    """
    from annotate.llm.batch_files import BatchFile  # It loads the OpenAI SDK, which is slow.

    budget, prices = budget or Budget(options.max_cost), options.prices()
    if budget.cap is not None and prices is None and not options.dry_run:
        raise InputError(
            f"The price of {options.name} is unknown, so --max-cost cannot hold. "
            "Give it with --price-input and --price-output."
        )
    with closing(ReplyCache(cache, account or options.name)) as replies:
        if options.host and not trial:
            check_server(options, replies)
            if not options.dry_run:
                replies.origin = options.full_name, options.host
        model: Model
        batches = cache.with_name("batches")
        if not (options.batch or options.dry_run) and any(
            file.file_id for file in BatchFile.waiting_in(options.batch_folder(batches))
        ):
            raise InputError(
                f"A batch for {options.name} is still with the provider. Run the command with "
                "--batch to collect it, or its requests would be paid for twice."
            )
        if options.dry_run:
            identity = (
                open_backend(options).identity if options.in_process else options.server_identity
            )
            model = DryModel(DryBackend(identity), replies, options, prices)
        elif options.batch:
            from annotate.llm.batch import BatchModel

            model = BatchModel(options, replies, batches, budget, prices)
        elif options.ray:
            from annotate.llm.ray_workers import start_cluster

            backend, in_flight = await start_cluster(options, replies)
            model = Model(backend, replies, in_flight, budget, prices)
        else:
            backend = open_backend(options, replies)
            model = Model(backend, replies, options.in_flight, budget, prices)
        try:
            yield model
        finally:
            await model.backend.close()
            model.backend.notes += model.meter.notes()
            if not options.dry_run:
                model.book()


def check_server(options: ModelOptions, cache: ReplyCache) -> None:
    """Raise InputError if a model of this name has answered at other servers, but not at this one.

    A name does not identify a model: llama.cpp answers to any. With --same-model the user confirms
    that it is the same, and that is remembered.
    """
    known = [host for model, host in cache.hosts() if model == options.full_name]
    if not options.host or not known or options.host in known:
        return
    if not options.same_model:
        raise InputError(
            f"{options.full_name} has so far answered at {', '.join(known)}. Is it the same model "
            f"at {options.host}? If so, add --same-model, and the earlier work is reused. If not, "
            "add --variant NAME, and its work is kept apart."
        )
    if not options.dry_run:
        cache.remember_host(options.full_name, options.host)


def open_backend(options: ModelOptions, cache: ReplyCache | None = None) -> Backend:
    """Return the back end for a model in this process, or for one at a server.

    Each is imported only here, because OpenAI's SDK is slow to import and torch may be missing.
    """
    if options.in_process:
        from annotate.llm.local.backend import LocalBackend

        return LocalBackend(options.name.removeprefix(IN_PROCESS), options.extra_body)
    from annotate.llm.server import ServerBackend

    return ServerBackend(options, cache)
