"""A back end made of Ray workers, each with its own model or server connection.

Workers hold no state and write nothing. The driver stores each reply as it arrives, so losing a
worker or the driver costs only the requests in flight.
"""

import asyncio
import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch

from annotate.llm.protocol import Backend, CallFailedError, ModelUnavailableError, Reply, Request
from annotate.llm.settings import ModelOptions
from annotate.llm.workers import LANE
from schemas.errors import InputError

LOCAL = "local"
START_WITHIN = 600
RESENDS = 3
"""How often a request is sent again because its worker died."""


class _Worker:
    """Expected errors come back as values, which Ray does not wrap."""

    def __init__(self, options: ModelOptions) -> None:
        self._options = options
        self._backend: Backend | None = None

    async def answer(self, request: Request | None) -> tuple[object, int, list[str]]:
        """The reply, or with no request the identity; the requests sent since; and the notes."""
        from annotate.llm.connect import open_backend

        try:
            backend = self._backend = self._backend or open_backend(self._options)
        except InputError as error:
            return error, 0, []
        outcome: object
        try:
            outcome = await backend.complete(request) if request else backend.identity
        except (CallFailedError, InputError) as error:
            outcome = error
        sent, backend.requests = backend.requests, 0
        return outcome, sent, backend.notes


class ClusterBackend:
    def __init__(self, workers: list[Any], in_flight: int, cleanup: ExitStack) -> None:
        self.identity: dict[str, Any] = {}
        self.requests = 0
        self.notes = [f"The dialogues were spread over {len(workers)} Ray workers."]
        self.in_flight = in_flight
        self._workers = workers
        self._busy = [0] * len(workers)
        self._cleanup = cleanup

    @classmethod
    async def start(cls, options: ModelOptions) -> "ClusterBackend":
        """By default one worker for each GPU if the model runs in process, or else two."""
        with ExitStack() as cleanup:
            ray = cleanup.enter_context(_joined(str(options.ray)))
            gpus = int(ray.cluster_resources().get("GPU", 0)) if options.in_process else 0
            count = options.ray_workers or gpus or 2
            rpm, tpm = (limit and limit / count for limit in (options.rpm, options.tpm))
            url = None if options.in_process else options.url
            each = replace(options, base_url=url, rpm=rpm, tpm=tpm)
            worker = ray.remote(_Worker).options(
                num_cpus=1,
                num_gpus=min(gpus, 1),
                max_concurrency=options.in_flight * count,
                max_restarts=-1,
                max_task_retries=RESENDS,
                scheduling_strategy="SPREAD",
            )
            workers = [worker.remote(each) for _ in range(count)]
            backend = cls(workers, options.in_flight * count, ExitStack())
            try:
                async with asyncio.timeout(START_WITHIN):
                    identities = [await backend._ask(one, None) for one in workers]
            except TimeoutError:
                raise ModelUnavailableError(
                    f"Ray found no room for {count} workers. Lower --ray-workers."
                ) from None
            if any(identity != identities[0] for identity in identities):
                raise ModelUnavailableError(
                    f"The workers hold different versions of {options.name}. Give them the same."
                )
            backend.identity, backend._cleanup = identities[0], cleanup.pop_all()
        return backend

    async def complete(self, request: Request) -> Reply:
        """One dialogue's requests go to one worker, where they share cached prefixes.

        If that one is full they go to the idlest, or one dialogue could keep the others idle.
        """
        count = len(self._workers)
        at = LANE.get() % count
        if self._busy[at] >= self.in_flight // count:
            at = min(range(count), key=self._busy.__getitem__)
        self._busy[at] += 1
        try:
            reply: Reply = await self._ask(self._workers[at], request)
        finally:
            self._busy[at] -= 1
        return reply

    async def close(self) -> None:
        self._cleanup.close()

    async def _ask(self, worker: Any, request: Request | None) -> Any:
        from ray.exceptions import RayError

        try:
            outcome, sent, notes = await worker.answer.remote(request)
        except RayError as error:
            raise ModelUnavailableError(
                f"A Ray worker keeps failing: {' '.join(str(error).split())[-300:]} Check that it "
                "has this version of tomkit, then run the same command again."
            ) from None
        self.requests += sent
        self.notes += [note for note in notes if note not in self.notes]
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


@contextmanager
def _joined(address: str) -> Iterator[Any]:
    """Ray, connected to a cluster, or to one of its own that stays on loopback."""
    if find_spec("ray") is None:
        raise InputError("--ray needs the ray extra. In tomkit's folder, run: pip install '.[ray]'")
    settings, more = {"RAY_USAGE_STATS_ENABLED": "0"}, {}
    with ExitStack() as stack:
        if address == LOCAL:
            # Without that file in its home, Ray asks the clouds' metadata addresses where it is.
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            (home / "ray_bootstrap_config.yaml").write_text("{}")
            cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
            settings |= {"HOME": str(home), "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
            settings |= {"HF_HOME": os.environ.get("HF_HOME", str(cache / "huggingface"))}
            more = {"include_dashboard": False, "resources": {"TPU": 0}}
        with patch.dict(os.environ, settings):
            import ray

            if address == LOCAL and ray._private.ray_constants.ENABLE_RAY_CLUSTER:
                raise InputError(
                    "Ray was imported earlier, and would now listen on every interface. Set "
                    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 before importing it, or name a cluster."
                )
            try:
                ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False, **more)
            except (ConnectionError, ValueError, RuntimeError) as error:
                raise InputError(f"Ray at {address} cannot be joined: {error}") from None
        stack.callback(ray.shutdown)
        yield ray
