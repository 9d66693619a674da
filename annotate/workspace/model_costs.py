"""Asking a model on a workspace's behalf, and the record of what that cost."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Any

from annotate.llm.budget import Budget, Spending
from annotate.llm.cache import ReplyCache
from annotate.llm.connect import ModelOptions, check_server, connect
from annotate.llm.model import Model
from annotate.workspace.database import REPLY_CACHE, Workspace


@asynccontextmanager
async def model_for(
    workspace: Workspace,
    options: ModelOptions,
    account: str,
    budget: Budget | None = None,
    *,
    trial: bool = False,
) -> AsyncIterator[Model]:
    """Connect to a model through the workspace's reply cache, and record its cost afterwards.

    The cost is recorded under `account`, the name of a run or a summariser.
    """
    try:
        async with connect(
            options, workspace.folder / REPLY_CACHE, budget=budget, account=account, trial=trial
        ) as model:
            yield model
    finally:
        if not options.dry_run:
            with workspace.transaction():
                workspace.db.executemany(
                    "INSERT OR REPLACE INTO spending VALUES (?, ?, ?, ?, ?, ?, ?)",
                    _spending_in_cache(workspace),
                )
                _keep_hosts(workspace)


def check_host(workspace: Workspace, options: ModelOptions) -> None:
    """Raise InputError if the model's name was used at another server. See `check_server`."""
    with closing(ReplyCache(workspace.folder / REPLY_CACHE)) as cache:
        for model, host in workspace.db.execute("SELECT model, host FROM model_hosts").fetchall():
            cache.remember_host(model, host)
        check_server(options, cache)
    if not options.dry_run:
        _keep_hosts(workspace)


def _keep_hosts(workspace: Workspace) -> None:
    with closing(ReplyCache(workspace.folder / REPLY_CACHE)) as cache, workspace.transaction():
        workspace.db.executemany("INSERT OR IGNORE INTO model_hosts VALUES (?, ?)", cache.hosts())


def spending_by_account(workspace: Workspace) -> dict[str, Spending]:
    """Return the tokens and money spent on models, by the name of the run or summariser.

    It includes every stored reply, also those of a command that is still running or was killed.
    """
    booked = workspace.db.execute("SELECT * FROM spending").fetchall()
    totals: dict[str, Spending] = {}
    for _, account, *amounts in {
        row[0]: row for row in (*booked, *_spending_in_cache(workspace))
    }.values():
        totals.setdefault(account, Spending()).add(Spending(*amounts))
    return totals


def _spending_in_cache(workspace: Workspace) -> list[tuple[Any, ...]]:
    if not (workspace.folder / REPLY_CACHE).exists():
        return []
    with closing(ReplyCache(workspace.folder / REPLY_CACHE)) as cache:
        return cache.sessions()
