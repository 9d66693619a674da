"""Working through many items with a model, from ordinary code."""

import asyncio
import gc
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
LANE = ContextVar("lane", default=0)
"""The number of the asyncio worker that is doing the current item, by which Ray routes requests."""
ABOUT: ContextVar[tuple[str, ...]] = ContextVar("about", default=())
"""The ids of the dialogues that the current task works on, which are stored with each reply."""


async def work_through(
    items: Iterable[T], work: Callable[[T], Awaitable[None]], count: int
) -> None:
    """Call `work` on each item, `count` at a time. The first error stops all, and is raised."""
    waiting = iter(items)

    async def worker(number: int) -> None:
        LANE.set(number)
        for item in waiting:
            await work(item)

    try:
        with _fewer_collections():
            async with asyncio.TaskGroup() as group:
                for number in range(count):
                    group.create_task(worker(number))
    except ExceptionGroup as errors:
        first: Exception = errors
        while isinstance(first, ExceptionGroup):
            first = first.exceptions[0]
        raise first from None


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """Make Python's garbage collector run less often within the block.

    A request's objects live just long enough to set off full collections, which stall every
    request.
    """
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], 20_000), *before[1:])
    try:
        yield
    finally:
        if before[0] < 20_000:  # Otherwise a job beside this one, or the caller, has set it.
            gc.set_threshold(*before)


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine and return its result, even in a notebook whose event loop is running."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(work)
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    try:
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(loop.run_until_complete, task).result()
            finally:  # An interrupted cell must not go on spending in the background.
                loop.call_soon_threadsafe(task.cancel)
    finally:
        loop.close()
