"""The estimate that `--dry-run` prints: the requests and cost of a command, for each model."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from annotate.llm.dry_run import CostEstimate, together
from infer.access import DryRunOverError, ModelAccess
from schemas.results import short_repr


@dataclass(frozen=True)
class CommandEstimate:
    """The estimated number of requests and cost of one command, in all and for each model."""

    estimates: list[CostEstimate]
    """The cost estimate of each model, in the order in which the models would be asked."""
    requests: int
    cost: float | None
    """The estimated total in US dollars, or None if a model that is asked has no known price."""
    notes: list[str]
    """Warnings for the user, such as the personal details that would stop a real run."""

    __repr__ = short_repr


def estimate_cost(
    command: Callable[[ModelAccess], object], access: ModelAccess | None = None
) -> CommandEstimate:
    """Walk through a command with made-up replies. It sends nothing, and writes no result.

    `command` must pass on the access that it is given:
    `estimate_cost(lambda access: respond("dataset", "gpt-5", access=access))`.
    """
    dry = replace(access or ModelAccess())
    dry.bill.tried = []
    with suppress(DryRunOverError):
        command(dry)
    stages: dict[tuple[str, str | None], list[CostEstimate]] = {}
    for stage in sorted((model.estimate() for model in dry.bill.tried), key=_is_idle):
        stages.setdefault((stage.model, stage.host), []).append(stage)
    estimates = [together(own) for own in stages.values()]
    costs = [estimate.cost for estimate in estimates if estimate.requests]
    notes = [note for model in dry.bill.tried for note in model.backend.notes]
    return CommandEstimate(
        estimates,
        sum(estimate.requests for estimate in estimates),
        None if None in costs else sum(cost or 0.0 for cost in costs),
        list(dict.fromkeys(notes)),
    )


def _is_idle(stage: CostEstimate) -> bool:
    return not stage.requests
