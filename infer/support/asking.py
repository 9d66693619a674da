"""Asking a model about many turns at once, and keeping count of what failed."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from annotate.llm.model import Model
from annotate.llm.protocol import CallFailedError
from annotate.llm.spending import Spending
from annotate.llm.workers import run_blocking, work_through
from infer.access import ModelAccess
from infer.support.cases import Context

Item = TypeVar("Item")
T = TypeVar("T")
Progress = Callable[[str, int, int], None]
"""Called with what is being done, how many are done, and of how many."""


def no_progress(stage: str, done: int, total: int) -> None:
    pass


@dataclass
class Session:
    """What the stages of one command share, and what they have to tell the user."""

    access: ModelAccess
    progress: Progress = no_progress
    requests: int = 0
    cached: int = 0
    spending: Spending = field(default_factory=Spending)
    notes: list[str] = field(default_factory=list)
    weights: dict[str, str] = field(default_factory=dict)
    """For each model that was asked, its name with the version of its weights where known."""

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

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
                self.requests += opened.backend.requests
                self.cached += opened.cached
                self.spending.add(opened.spending)
                version = opened.backend.identity.get("weights")
                self.weights[model] = f"{model}@{version}" if version else model
                for text in opened.backend.notes:
                    self.note(text)

        run_blocking(ask_all())
        return [results[at] for at in range(len(items))]

    async def fitting(self, context: Context, ask: Callable[[Context], Awaitable[T]]) -> T:
        """`ask`, with the older half of the turns dropped for as long as the prompt is too long."""
        while True:
            try:
                return await ask(context)
            except CallFailedError as error:
                if error.cause != "prompt_too_long" or len(context.said) == 1:
                    raise
            context = context.recent(len(context.said) // 2 // 2)
            self.note("Some dialogues were too long for the model, and lost their oldest turns.")
