"""Asking a model on a workspace's behalf, and the record of what that cost."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Any

from annotate.llm.cache import ReplyCache
from annotate.llm.connect import ModelOptions, connect
from annotate.llm.model import Model
from annotate.llm.spending import Spending
from annotate.workspace.database import REPLY_CACHE, Workspace


@asynccontextmanager
async def model_for(
    workspace: Workspace, options: ModelOptions, account: str
) -> AsyncIterator[Model]:
    """The model behind the workspace's reply cache. Its cost is put down to `account`."""
    try:
        async with connect(options, workspace.folder / REPLY_CACHE, account=account) as model:
            yield model
    finally:
        if not options.dry_run:
            with workspace.transaction():
                workspace.db.executemany(
                    "INSERT OR REPLACE INTO spending VALUES (?, ?, ?, ?, ?, ?, ?)",
                    _unbooked(workspace),
                )


def host_notes(workspace: Workspace, options: ModelOptions) -> list[str]:
    with closing(ReplyCache(workspace.folder / REPLY_CACHE)) as cache:
        return cache.host_notes(options.name, options.host)


def spending_by_account(workspace: Workspace) -> dict[str, Spending]:
    """Up to the last stored reply, also of a command that is running or was killed."""
    booked = workspace.db.execute("SELECT * FROM spending").fetchall()
    totals: dict[str, Spending] = {}
    for _, account, *amounts in {row[0]: row for row in (*booked, *_unbooked(workspace))}.values():
        totals.setdefault(account, Spending()).add(Spending(*amounts))
    return totals


def _unbooked(workspace: Workspace) -> list[tuple[Any, ...]]:
    if not (workspace.folder / REPLY_CACHE).exists():
        return []
    with closing(ReplyCache(workspace.folder / REPLY_CACHE)) as cache:
        return cache.sessions()
