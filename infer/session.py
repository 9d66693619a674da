"""Asking a model about many turns at once, and keeping count of what failed."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from annotate.llm.budget import Spending
from annotate.llm.model import Model
from annotate.llm.protocol import CallFailedError
from annotate.llm.workers import run_blocking, work_through
from infer.access import ModelAccess

Item = TypeVar("Item")
T = TypeVar("T")
Progress = Callable[[int, int], None]
"""Called with how many are done, and of how many."""
StageProgress = Callable[[str, int, int], None]
"""Called with what is being done, how many are done, and of how many."""


def no_progress(*_: object) -> None:
    pass


@dataclass(kw_only=True)
class Usage:
    """What a command asked of its models, and what it has to tell the user."""

    requests: int = 0
    cached: int = 0
    spending: Spending = field(default_factory=Spending)
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def usage(self) -> dict[str, Any]:
        """For a result that is a Usage."""
        return {one.name: getattr(self, one.name) for one in fields(Usage)}

    def add(self, opened: Model) -> None:
        self.requests += opened.backend.requests
        self.cached += opened.cached
        self.spending.add(opened.spending)
        for text in opened.backend.notes:
            self.note(text)


@dataclass
class Session(Usage):
    """What the stages of one command share."""

    access: ModelAccess
    progress: StageProgress = no_progress
    weights: dict[str, str] = field(default_factory=dict)
    """For each model that was asked, its name with the version of its weights where known."""

    def each(
        self,
        stage: str,
        model: str,
        items: Sequence[Item],
        work: Callable[[Model, Item], Awaitable[T]],
        base_url: str | None = None,
    ) -> list[T | CallFailedError]:
        """`work` for every item, in their order. A failure takes its item's place."""
        results: dict[int, T | CallFailedError] = {}

        async def ask_all() -> None:
            async with self.access.open(model, base_url) as opened:

                async def one(at: int) -> None:
                    try:
                        results[at] = await work(opened, items[at])
                    except CallFailedError as error:
                        results[at] = error.with_traceback(None)
                    self.progress(stage, len(results), len(items))

                self.progress(stage, 0, len(items))
                await work_through(range(len(items)), one, opened.concurrency)
                self.add(opened)
                version = opened.backend.identity.get("weights")
                self.weights[model] = f"{model}@{version}" if version else model

        run_blocking(ask_all())
        return [results[at] for at in range(len(items))]
