"""What `pretag` and `summarize` share: running a job with a model, and what is reported of it."""

import re
import tempfile
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from pydantic_core import to_jsonable_python

from annotate.llm.budget import Budget, CostCapError, Spending
from annotate.llm.completions import finished
from annotate.llm.connect import connect
from annotate.llm.dry_run import CostEstimate, DryModel
from annotate.llm.model import Model
from annotate.llm.protocol import CallFailedError
from annotate.llm.server_check import ServerCheck, features_of, small_request
from annotate.llm.settings import ModelOptions
from annotate.llm.workers import ABOUT, run_blocking
from annotate.privacy.gate import Gate, PersonalDetailsError, redact_commands
from annotate.privacy.stand_ins import strings_in
from annotate.workspace.database import DATABASE, REPLY_CACHE, Workspace, open_workspace
from annotate.workspace.dialogues import get_dialogue
from annotate.workspace.model_costs import check_host, model_for, spending_by_account
from annotate.workspace.privacy import privacy_choices
from schemas.dialogue import Example
from schemas.errors import InputError
from schemas.hashing import digest, draw

Progress = Callable[[int, int], None]
ESTIMATED_FROM = 300
"""The most dialogues that a dry run tries. For more, it scales up from a seeded sample."""
MEASURED_FROM = 10
"""How many real replies a run needs before a dry run uses their mean length, and not a guess."""


@dataclass(frozen=True)
class FailedCall:
    """A request to a model that failed, with its dialogue, turn and field, and the reason."""

    dialogue_id: str
    turn: int
    field: str
    cause: str
    detail: str


@dataclass(kw_only=True)
class JobResult:
    """The progress, spending and failures of a `pretag` or `summarize` command.

    The counts cover all the dialogues that the command was about, earlier work on them included.
    """

    dialogues: int = 0
    turns: int = 0
    """How many turns are done, by this command or an earlier one."""
    new: int = 0
    """How many turns this command finished."""
    failed: int = 0
    """How many turns have a request that failed, or that depends on one that failed."""
    pending: int = 0
    """How many turns are still to do, after a dry run or a stop at the cost cap."""
    requests: int = 0
    cached: int = 0
    """How many requests the reply cache answered."""
    spending: Spending = field(default_factory=Spending)
    estimate: CostEstimate | None = None
    stopped: str | None = None
    """The message that says why the job stopped at the cost cap, or None if it did not."""
    failures: list[FailedCall] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def run_name(identity: Mapping[str, Any]) -> str:
    """Return a run's default name: the model's short name and a hash of `identity`."""
    short = re.sub(r"[^\w.]+", "-", Path(identity["model"]).name).strip("-")[:40]
    return f"{short}-{digest(identity, 8)}"


def clear_to_ask(
    workspace: Workspace, options: ModelOptions, ids: Iterable[str], shown: Iterable[Example] = ()
) -> list[str]:
    """Make the checks that come before a job's first request, and return notes for the user.

    It raises InputError if the model's name was used at another server, or if personal details
    would leave this machine. `ids` are the dialogues to work on, and `shown` the labelled ones
    that prompts may quote. A dry run sends nothing, so it notes the details and goes on.
    """
    if options.host:
        check_host(workspace, options)
    if not options.destination:
        return []
    gate = Gate(privacy_choices(workspace))
    for name in ids:
        gate.add(get_dialogue(workspace, name))
    for example in shown:
        gate.add(example.dialogue, strings_in(to_jsonable_python(example.track)))
    outcome = "A real run would send nothing" if options.dry_run else "Nothing was sent"
    try:
        gate.check(f"{outcome} to {options.destination}", redact_commands(workspace.folder))
    except PersonalDetailsError as stop:
        if not options.dry_run:
            raise
        return [str(stop), *gate.notes()]
    return gate.notes()


def run_job(
    workspace: Workspace,
    options: ModelOptions,
    account: str,
    turns_to_do: Mapping[str, int],
    work: Callable[[Model, str], Awaitable[None]],
    result: JobResult,
    budget: Budget | None = None,
) -> None:
    """Open the model, call `work` on each dialogue of `turns_to_do`, and fill in `result`.

    `turns_to_do` gives the number of turns left for each dialogue id, and the spending is recorded
    under `account`. Call `clear_to_ask` first.
    """
    ids: Sequence[str] = list(turns_to_do)
    if options.dry_run and len(ids) > ESTIMATED_FROM:
        ids = sorted(ids, key=lambda name: draw("dry run", name))[:ESTIMATED_FROM]

    async def work_on(model: Model, name: str) -> None:
        ABOUT.set((name,))
        await work(model, name)

    async def job() -> None:
        async with model_for(workspace, options, account, budget) as model:
            try:
                await model.work_through(ids, lambda name: work_on(model, name))
            except CostCapError as cap:
                result.stopped = str(cap)
        result.requests, result.cached = model.backend.requests, model.cached
        result.spending = model.spending
        result.notes += model.backend.notes
        if isinstance(model, DryModel):
            tried = sum(turns_to_do[name] for name in ids)
            pilot, each = spending_by_account(workspace).get(account, Spending()), None
            if pilot.replies >= MEASURED_FROM:
                each = pilot.output_tokens / pilot.replies
                result.notes.append(
                    f"Output is estimated from this run's {pilot.replies:,} replies so far: "
                    f"{each:,.0f} tokens each, reasoning included."
                )
            result.estimate = model.estimate(
                sum(turns_to_do.values()) / tried if tried else 1, each
            )

    if turns_to_do or options.dry_run:
        run_blocking(job())


def check_model(
    model: str, *, workspace: str | Path = "workspace", **model_options: Any
) -> ServerCheck:
    """Send one small request, and report what the server supports and what tomkit does about it.

    No dialogue is sent and no label is stored.

    Args:
        model: The name of the model at the server.
        workspace: The workspace's folder. If it exists, the findings replace what it knew of the
            server.
        **model_options: The command's other options, such as `base_url` or `timeout`.
    """
    from annotate.llm.server import ServerBackend

    options = replace(ModelOptions(model, **model_options), ray=None)
    if options.dry_run:
        raise InputError("--check sends a request, and --dry-run sends none. Give one of them.")
    if options.host is None:
        raise InputError(f"--check is for a server, and {model} uses none. Name one with --model.")
    check = ServerCheck(model=model, host=options.host, prices=options.prices())
    exists = (Path(workspace) / DATABASE).exists()

    async def ask(opening: AbstractAsyncContextManager[Model]) -> None:
        async with opening as opened:
            server = cast(ServerBackend, opened.backend)
            try:
                reply = await server.check()
                if not finished(reply, small_request(options.max_tokens)).answer:
                    raise CallFailedError("invalid", "the reply is empty")
                check.usable, check.stored = True, exists
                check.features = features_of(server.learner.dialect, reply)
            except CallFailedError as failure:
                check.problem = str(failure)
        check.requests, check.spending = server.requests, opened.spending

    if exists:
        with open_workspace(workspace) as opened:
            run_blocking(ask(model_for(opened, options, f"{model} (check)", trial=True)))
    else:
        with tempfile.TemporaryDirectory() as folder:
            run_blocking(ask(connect(options, Path(folder) / REPLY_CACHE)))
    return check
