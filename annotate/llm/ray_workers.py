"""Ray workers, each with its own model or server connection.

Workers hold no state, write nothing and send each request once. The driver retries, keeps to the
cap and stores each reply, so losing a worker or the driver costs only the requests in flight.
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

from annotate.llm.cache import ReplyCache
from annotate.llm.http_request import Response, Wire
from annotate.llm.local.backend import LocalBackend
from annotate.llm.protocol import Backend, CallFailedError, ModelUnavailableError, Reply, Request
from annotate.llm.server import ServerBackend
from annotate.llm.server_errors import TransientError
from annotate.llm.settings import IN_PROCESS, ModelOptions
from annotate.llm.workers import LANE
from schemas.errors import InputError

LOCAL = "local"
START_WITHIN = 600
"""How many seconds the Ray workers may take to start."""
RESENDS = 3
"""How many times Ray resends a request to a local model after its worker has died."""


class _Worker:
    """A Ray actor that answers requests with its own model or its own server connection.

    It returns expected errors as values, because Ray would wrap a raised one.
    """

    def __init__(self, options: ModelOptions) -> None:
        self._options = options
        self._held: LocalBackend | Wire | None = None

    async def answer(self, asked: Any) -> tuple[object, list[str]]:
        """Return the answer to a `Request` or an HTTP body, and the back end's notes for the user.

        If `asked` is None, the answer is the identity of the worker's model.
        """
        options = self._options
        try:
            if self._held is None and options.in_process:
                self._held = LocalBackend(options.name.removeprefix(IN_PROCESS), options.extra_body)
            held = self._held = self._held or Wire(options)
            if isinstance(held, Wire):
                return await held.post(asked) if asked else {}, []
            return await held.complete(asked) if asked else held.identity, held.notes
        except (CallFailedError, InputError) as error:
            return error, []


class Cluster:
    """A group of Ray workers over which requests are spread.

    It is a back end if the workers hold the model. Otherwise it posts a back end's HTTP requests.
    """

    def __init__(self, workers: list[Any], each: int) -> None:
        self.identity: dict[str, Any] = {}
        self.requests = 0
        self.notes = [f"The dialogues were spread over {len(workers)} Ray workers."]
        self.cleanup = ExitStack()
        self._workers, self._each = workers, each
        self._busy = [0] * len(workers)

    async def complete(self, request: Request) -> Reply:
        self.requests += 1
        reply: Reply = await self._spread(request)
        return reply

    async def post(self, body: bytes) -> Response:
        response: Response = await self._spread(body)
        return response

    async def close(self) -> None:
        self.cleanup.close()

    async def ask(self, worker: Any, asked: Request | bytes | None) -> Any:
        """Send one request to one worker, and return its answer or raise its error."""
        from ray.exceptions import RayActorError, RayError

        try:
            outcome, notes = await worker.answer.remote(asked)
        except RayError as error:
            if isinstance(asked, bytes) and isinstance(error, RayActorError):
                raise TransientError("server_error", "its Ray worker died") from None
            raise ModelUnavailableError(
                f"A Ray worker keeps failing: {' '.join(str(error).split())[-300:]} Check that it "
                "has this version of tomkit, then run the same command again."
            ) from None
        self.notes += [note for note in notes if note not in self.notes]
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def _spread(self, asked: Request | bytes) -> Any:
        """Choose a worker for a request, and return that worker's answer.

        One dialogue's requests go to the same worker, where they share cached prefixes. If that
        worker is full they go to the idlest, so that one dialogue cannot keep the others idle.
        """
        count = len(self._workers)
        index = LANE.get() % count
        if self._busy[index] >= self._each:
            index = min(range(count), key=self._busy.__getitem__)
        self._busy[index] += 1
        try:
            return await self.ask(self._workers[index], asked)
        except TransientError:
            if not await self._is_back(self._workers[index]):
                raise ModelUnavailableError("A Ray worker died and did not come back.") from None
            raise
        finally:
            self._busy[index] -= 1

    async def _is_back(self, worker: Any) -> bool:
        """Wait for a dead worker to restart, and return whether it did.

        During the restart each try would fail, and count as perhaps billed.
        """
        from ray.exceptions import RayError

        try:
            await worker.answer.options(max_task_retries=-1).remote(None)
        except RayError:
            return False
        return True


async def start_cluster(options: ModelOptions, cache: ReplyCache) -> tuple[Backend, int]:
    """Start the Ray workers, and return their back end and how many requests it takes at once.

    By default there is one worker for each GPU if the model runs in process, or else two.
    """
    with ExitStack() as cleanup:
        ray = cleanup.enter_context(_connected_ray(str(options.ray)))
        gpus = int(ray.cluster_resources().get("GPU", 0)) if options.in_process else 0
        count = options.ray_workers or gpus or 2
        url = None if options.in_process else options.url
        whole = replace(options, base_url=url, concurrency=options.in_flight * count)
        worker = ray.remote(_Worker).options(
            num_cpus=1,
            num_gpus=min(gpus, 1),
            max_concurrency=whole.in_flight,
            max_restarts=-1,
            # Ray never resends a request to a server, since the cost cap would not count that.
            max_task_retries=RESENDS if options.in_process else 0,
            scheduling_strategy="SPREAD",
        )
        workers = [worker.remote(whole) for _ in range(count)]
        cluster = Cluster(workers, options.in_flight)
        try:
            async with asyncio.timeout(START_WITHIN):
                identities = [await cluster.ask(one, None) for one in workers]
        except TimeoutError:
            raise ModelUnavailableError(
                f"Ray found no room for {count} workers. Lower --ray-workers."
            ) from None
        if any(identity != identities[0] for identity in identities):
            raise ModelUnavailableError(
                f"The workers hold different versions of {options.name}. Give them the same."
            )
        cluster.identity, cluster.cleanup = identities[0], cleanup.pop_all()
    if options.in_process:
        return cluster, whole.in_flight
    server = ServerBackend(whole, cache, cluster)
    server.notes += cluster.notes
    return server, whole.in_flight


@contextmanager
def _connected_ray(address: str) -> Iterator[Any]:
    """Connect to the Ray cluster at `address` for the block, and yield the `ray` module.

    The address `local` starts a cluster on this machine that listens only on loopback.
    """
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
