"""Writing, sending and collecting files for OpenAI's Batch API, so that none is sent twice."""

import asyncio
import json
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import openai
from openai.types import Batch, FileObject

from annotate.llm.dialect import Dialect
from annotate.llm.http_request import printable
from annotate.llm.protocol import CallFailedError
from annotate.llm.server import LONG_WAIT, ServerBackend, log
from annotate.llm.server_errors import FATAL, fault_in
from annotate.output.files import replacing
from schemas.errors import InputError


@dataclass
class BatchFile:
    """One file of requests for the Batch API, and how far it has got at the provider.

    This state is saved in a JSON record after each step, so that a later command can go on. The
    record holds no dialogue's text. The requests, at `path`, are deleted once uploaded.
    """

    path: Path
    dialect: dict[str, Any]
    file_id: str | None = None
    batch_id: str | None = None
    own_dialects: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By cache key, the dialect of each request that is worded unlike the rest of the file."""
    outdated: bool = False
    """Whether a dialogue was removed or redacted after this file was sent.

    If so, only the replies that the job asks for again are stored.
    """

    @classmethod
    def waiting_in(cls, folder: Path, within: str = "") -> list["BatchFile"]:
        """Return the batch files recorded in `folder`, or in its subfolders that match `within`."""
        return [cls._read(record) for record in sorted(folder.glob(f"{within}*.json"))]

    @classmethod
    def _read(cls, record: Path) -> "BatchFile":
        try:
            return cls(record.with_suffix(".jsonl"), **json.loads(record.read_bytes()))
        except (ValueError, TypeError):
            raise InputError(
                f"The batch record {record} is damaged. Delete it to send its requests again."
            ) from None

    @property
    def record(self) -> Path:
        """The path of the JSON file in which this batch file's state is saved."""
        return self.path.with_suffix(".json")

    def save(self) -> None:
        record = {key: value for key, value in vars(self).items() if key != "path"}
        with replacing(self.record) as partial:
            partial.write_text(json.dumps(record), encoding="utf-8")

    def remove(self) -> None:
        self.record.unlink(missing_ok=True)
        self.path.unlink(missing_ok=True)


def erase_requests(root: Path) -> None:
    """Delete every batch request file under `root`, since these hold dialogues' text.

    A batch that is already at a provider is marked as outdated, and can still be collected.
    """
    for file in BatchFile.waiting_in(root, "*/"):
        if file.file_id is None:
            file.remove()
        else:
            file.outdated = True
            file.save()
    for requests in root.glob("*/*.jsonl"):
        requests.unlink()


class Wave:
    """The requests that go to the Batch API together, written to as many files as they need."""

    def __init__(self, folder: Path, dialect: Dialect, most_requests: int, most_bytes: int) -> None:
        self.dialect, self.files, self.tokens = dialect, list[BatchFile](), 0
        self._folder, self._most_requests, self._most_bytes = folder, most_requests, most_bytes
        self._writing: BinaryIO | None = None
        self._lines = 0

    def add(self, key: str, line: bytes, dialect: Dialect) -> BatchFile:
        """Append one request's line, and return its file. A new file starts when one is full."""
        if self._writing and (
            self._lines == self._most_requests
            or self._writing.tell() + len(line) > self._most_bytes
        ):
            self.close()
        if self._writing is None:
            path = self._folder / f"{uuid.uuid4().hex}.jsonl"
            self.files.append(BatchFile(path, vars(self.dialect)))
            self._writing = path.open("wb")
        if dialect != self.dialect:
            self.files[-1].own_dialects[key] = vars(dialect)
        self._writing.write(line)
        self._lines += 1
        self.tokens += tokens_in(line)
        return self.files[-1]

    def close(self) -> None:
        if self._writing:
            self._writing.close()
        self._writing, self._lines = None, 0


def tokens_in(line: bytes) -> int:
    """Return a high estimate of the tokens in one line of a batch file.

    It errs on the high side because a batch over the account's limit fails as a whole.
    """
    return len(line) // 3


T = TypeVar("T")
FIRST_POLL, LAST_POLL = 1.0, 60.0
"""The shortest and the longest pause between two calls to the Batch API, in seconds."""
_FILE_POLLS = 40
"""How many times an uploaded file's status is asked for, which takes about half an hour."""
_ENDED = ("completed", "expired", "cancelled", "failed")


class BatchRefusedError(CallFailedError):
    """The provider refused a Batch API call, so the call had no effect.

    A 404 response has the cause `model`.
    """


class BatchApi:
    """The calls to OpenAI's Batch API, each retried when the network or the server fails."""

    def __init__(self, server: ServerBackend, client: openai.AsyncOpenAI) -> None:
        self._server, self._client = server, client

    async def submit(self, file: BatchFile) -> None:
        """Upload a file of requests and start its batch, saving the record after each step."""
        upload = partial(self._client.files.create, file=file.path, purpose="batch")
        uploaded = await self._with_retries(upload)
        file.file_id = uploaded.id
        file.save()
        file.path.unlink()
        await self._wait_until_ready(uploaded)
        file.batch_id = await self._with_retries(partial(self._find_or_create, file))
        file.save()

    async def find(self, file: BatchFile) -> str | None:
        """Return the id of the batch that was started from an uploaded file, or None."""
        return await self._with_retries(partial(self._find, file))

    async def wait(self, file: BatchFile) -> Batch:
        """Poll the provider until the file's batch has ended, and return the batch."""
        pause, announced = FIRST_POLL, False
        while True:
            batch = await self._with_retries(partial(self._retrieve, file))
            if batch.status in _ENDED:
                return batch
            if pause >= LONG_WAIT / 2 and not announced:
                announced = True
                said = "Waiting for %s, which can take a day. You can stop, and run this again."
                log.warning(said, file.batch_id)
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, LAST_POLL)

    async def results(self, batch: Batch) -> AsyncIterator[dict[str, Any]]:
        """Yield each line of a batch's output and error files as a dict, in no fixed order.

        A batch that expired still has results for the requests that were done in time.
        """
        for name in filter(None, (batch.output_file_id, batch.error_file_id)):
            try:
                content = await self._with_retries(partial(self._client.files.content, name))
            except BatchRefusedError as error:
                if not error.detail.startswith(("HTTP 404", "HTTP 410")):
                    raise
                self._server.notes.append(
                    f"The provider no longer has {name}, the results of {batch.id}. "
                    "Those that were not stored here are asked for again."
                )
                continue
            for line in content.content.splitlines():
                try:
                    result = json.loads(line)
                except (ValueError, RecursionError):
                    continue  # Its request is left without a result, and goes into the next wave.
                if isinstance(result, dict):
                    yield result

    async def discard(self, file: BatchFile, batch: Batch | None = None) -> None:
        """Delete a batch's files at the provider, as they hold dialogues, and then its local
        record.
        """
        results = (batch.output_file_id, batch.error_file_id) if batch else ()
        for name in filter(None, (file.file_id, *results)):
            try:
                await self._with_retries(partial(self._client.files.delete, name))
            except BatchRefusedError as error:
                if not error.detail.startswith(("HTTP 404", "HTTP 410")):
                    note = f"Delete {name} at the provider yourself ({error.detail})."
                    self._server.notes.append(note)
        file.remove()

    async def _wait_until_ready(self, uploaded: FileObject) -> None:
        """Wait until the provider has checked an uploaded file. Azure starts no batch before that.

        Raise BatchRefusedError if the provider rejects the file, or never finishes with it.
        """
        for poll in range(_FILE_POLLS):
            status: str = uploaded.status  # Azure has more statuses than the SDK's type lists.
            if status == "error":
                said = printable(uploaded.status_details, self._server.key)
                raise BatchRefusedError("rejected", f"it rejected the file: {said}")
            if status not in ("pending", "running"):
                return
            if (pause := min(FIRST_POLL * 1.5**poll, LAST_POLL)) >= LONG_WAIT:
                log.warning("Waiting %.0f s for the provider to check %s.", pause, uploaded.id)
            await asyncio.sleep(pause)
            uploaded = await self._with_retries(partial(self._client.files.retrieve, uploaded.id))
        raise BatchRefusedError("rejected", f"it never finished checking the file {uploaded.id}")

    async def _retrieve(self, file: BatchFile) -> Batch:
        try:
            return await self._client.batches.retrieve(str(file.batch_id))
        except openai.NotFoundError:
            # The record stays: another key may see the batch, which has been paid for.
            raise InputError(
                f"The provider does not know the batch {file.batch_id}. Use the key that sent it, "
                f"or delete {file.record} to send its requests again."
            ) from None

    async def _find(self, file: BatchFile) -> str | None:
        async for batch in self._client.batches.list(limit=100):
            if batch.input_file_id == file.file_id:
                return batch.id
        return None

    async def _find_or_create(self, file: BatchFile) -> str:
        """Return the id of the uploaded file's batch, starting one only if there is none.

        An earlier try may have started the batch and lost the response.
        """
        if found := await self._find(file):
            return found
        made = await self._client.batches.create(
            input_file_id=str(file.file_id),
            endpoint="/v1/chat/completions",
            completion_window="24h",
        )
        return made.id

    async def _with_retries(self, call: Callable[[], Awaitable[T]]) -> T:
        """Return the result of a Batch API call, trying up to eight times with growing pauses.

        That is long enough for a laptop that has just woken to get its network back.
        """
        cause = said = ""
        for attempt in range(8):
            try:
                return await call()
            except openai.APIStatusError as error:
                if (fault := fault_in(error.status_code, error.body)) is None:
                    raise
                cause = fault.cause
                said = f"HTTP {fault.status}: {printable(fault.message, self._server.key)}"
                if cause != "model" and cause in FATAL:
                    break
                if cause not in ("rate_limit", "server_error"):
                    raise BatchRefusedError(cause, said) from None
            except (openai.APIConnectionError, ValueError) as error:
                cause, said = "unreachable", printable(error, self._server.key)
            if (pause := min(FIRST_POLL * 2**attempt, LAST_POLL)) >= LONG_WAIT:
                log.warning("Waiting %.0f s for the Batch API (%s).", pause, said)
            await asyncio.sleep(pause)
        raise self._server.stop(cause, said)
