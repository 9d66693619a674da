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
    """Estimate the requests and cost of a call to `infer`, without sending anything.

    The call is run with made-up replies, and stops before it writes any result.

    Args:
        command: A function that makes the call, passing on the ModelAccess that it is given.
        access: The server and prices that the real call would use.

    Example:
        >>> import infer
        >>> def command(access):
        ...     return infer.respond("examples/support.csv", "my-model", access=access)
        >>> access = infer.ModelAccess(base_url="http://localhost:8000/v1")
        >>> infer.estimate_cost(command, access).requests > 0
        True
    """
    dry = replace(access or ModelAccess())
    dry.bill.dry_models = []
    with suppress(DryRunOverError):
        command(dry)
    stages: dict[tuple[str, str | None], list[CostEstimate]] = {}
    for stage in sorted((model.estimate() for model in dry.bill.dry_models), key=_is_idle):
        stages.setdefault((stage.model, stage.host), []).append(stage)
    estimates = [together(own) for own in stages.values()]
    costs = [estimate.cost for estimate in estimates if estimate.requests]
    notes = [note for model in dry.bill.dry_models for note in model.backend.notes]
    return CommandEstimate(
        estimates,
        sum(estimate.requests for estimate in estimates),
        None if None in costs else sum(cost or 0.0 for cost in costs),
        list(dict.fromkeys(notes)),
    )


def _is_idle(stage: CostEstimate) -> bool:
    return not stage.requests
