"""What `pretag` and `summarize` share: running a job with a model, and what is reported of it."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from annotate.llm.dry_run import DryModel, Estimate
from annotate.llm.model import Model
from annotate.llm.settings import ModelOptions
from annotate.llm.spending import CostCapError, Spending
from annotate.llm.workers import run_blocking
from annotate.workspace.database import Workspace
from annotate.workspace.models import host_notes, model_for
from schemas.hashing import digest, draw

T = TypeVar("T")
Progress = Callable[[int, int], None]
ESTIMATED_FROM = 300
"""A dry run of more dialogues tries a seeded sample of so many, and scales it by turns."""


@dataclass(frozen=True)
class FailedCall:
    dialogue_id: str
    turn: int
    field: str
    cause: str
    detail: str


@dataclass(kw_only=True)
class JobResult:
    """The counts cover the dialogues that the command was about, earlier work on them included."""

    dialogues: int = 0
    turns: int = 0
    """Turns that are done."""
    new: int = 0
    """Those of them that were done now."""
    failed: int = 0
    """Turns with a call that failed, or that waits for one that did."""
    pending: int = 0
    """Turns that a dry run or the cost cap left to do."""
    requests: int = 0
    cached: int = 0
    """Requests that the reply cache answered."""
    spending: Spending = field(default_factory=Spending)
    estimate: Estimate | None = None
    stopped: str | None = None
    failures: list[FailedCall] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def run_name(identity: Mapping[str, Any]) -> str:
    """The model's name without any folder, and a hash of all that makes the run what it is."""
    short = re.sub(r"[^\w.]+", "-", Path(identity["model"]).name).strip("-")[:40]
    return f"{short}-{digest(identity, 8)}"


def run_job(
    workspace: Workspace,
    options: ModelOptions,
    account: str,
    owed: Mapping[str, int],
    work: Callable[[Model, str], Awaitable[None]],
    result: JobResult,
) -> None:
    """Do `work` on each dialogue of `owed`, which gives its number of turns to do."""
    ids: Sequence[str] = list(owed)
    if options.dry_run and len(ids) > ESTIMATED_FROM:
        ids = sorted(ids, key=lambda name: draw("dry run", name))[:ESTIMATED_FROM]

    async def job() -> None:
        async with model_for(workspace, options, account) as model:
            try:
                await model.work_through(ids, lambda name: work(model, name))
            except CostCapError as cap:
                result.stopped = str(cap)
        result.requests, result.cached = model.backend.requests, model.cached
        result.spending = model.spending
        result.notes += model.backend.notes
        if isinstance(model, DryModel):
            tried = sum(owed[name] for name in ids)
            result.estimate = model.estimate(sum(owed.values()) / tried if tried else 1)

    if owed or options.dry_run:
        run_blocking(job())
    else:
        result.notes += host_notes(workspace, options)
