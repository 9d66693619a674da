"""Setting a reasoner up, with a model where one is wanted, and accounting for what it asked."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from annotate.llm.connect import BUILTIN
from annotate.llm.spending import Spending
from guidelines.loader import Guidelines
from infer.access import ModelAccess
from infer.persuasion.asking import Asker
from schemas.errors import InputError

PAPER_TEMPERATURE = 0.9


@dataclass
class Usage:
    """What a command asked of its models."""

    requests: int = 0
    cached: int = 0
    spending: Spending = field(default_factory=Spending)
    notes: list[str] = field(default_factory=list)


@asynccontextmanager
async def asking(
    model: str,
    access: ModelAccess,
    guidelines: Guidelines,
    usage: Usage,
    temperature: float = 0.0,
    base_url: str | None = None,
) -> AsyncIterator[Asker | None]:
    """None for `builtin`, which stands for no language model."""
    if not 0 <= temperature <= 2:
        raise InputError("--temperature must lie between 0 and 2.")
    if model == BUILTIN:
        yield None
        return
    async with access.open(model, base_url) as opened:
        yield Asker(opened, model, access, guidelines, temperature)
    usage.requests += opened.backend.requests
    usage.cached += opened.cached
    usage.spending.add(opened.spending)
    usage.notes += opened.backend.notes


def temperature_for(runs: int, temperature: float | None) -> float:
    """Greedy for one run, and the paper's temperature for several, unless one is given."""
    if runs < 1:
        raise InputError("--runs must be 1 or more.")
    if runs > 1 and temperature == 0:
        raise InputError("At --temperature 0 every run is the same. Leave out one of the two.")
    return temperature if temperature is not None else PAPER_TEMPERATURE if runs > 1 else 0.0
