"""The running of model requests for many items at once, with a tally of requests and cost."""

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
"""A progress callback, which is given the number of items done and the total."""
StageProgress = Callable[[str, int, int], None]
"""A progress callback, which is given the stage's name, the number of items done and the total."""


def no_progress(*_: object) -> None:
    """Ignore a progress report. This is the default progress callback."""
    pass


@dataclass(kw_only=True)
class Usage:
    """A tally of a command's model requests, cache hits and spending, with notes for the user."""

    requests: int = 0
    cached: int = 0
    spending: Spending = field(default_factory=Spending)
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        """Add a note for the user, unless it is there already."""
        if text not in self.notes:
            self.notes.append(text)

    def usage(self) -> dict[str, Any]:
        """Return the request counts, spending and notes as keyword arguments for a result
        object.
        """
        return {one.name: getattr(self, one.name) for one in fields(Usage)}

    def add(self, opened: Model) -> None:
        """Add an open model's requests, cache hits, spending and notes to this tally."""
        self.requests += opened.backend.requests
        self.cached += opened.cached
        self.spending.add(opened.spending)
        for text in opened.backend.notes:
            self.note(text)


@dataclass
class Session(Usage):
    """The model access, progress callback and running tally of requests of one command."""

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
        """Open a model, run `work` concurrently on every item, and return the results in order.

        An item whose model call failed has the error as its result.
        """
        results: dict[int, T | CallFailedError] = {}

        async def ask_all() -> None:
            async with self.access.open(model, base_url) as opened:

                async def one(position: int) -> None:
                    try:
                        results[position] = await work(opened, items[position])
                    except CallFailedError as error:
                        results[position] = error.with_traceback(None)
                    self.progress(stage, len(results), len(items))

                self.progress(stage, 0, len(items))
                await work_through(range(len(items)), one, opened.concurrency)
                self.add(opened)
                version = opened.backend.identity.get("weights")
                self.weights[model] = f"{model}@{version}" if version else model

        run_blocking(ask_all())
        return [results[position] for position in range(len(items))]
