"""One file's way through OpenAI's Batch API, recorded so that it is never submitted twice."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

import openai
from openai.types import Batch

from annotate.atomic import replacing
from annotate.llm.faults import FATAL, cause_of
from annotate.llm.server import ServerBackend
from schemas.errors import InputError

T = TypeVar("T")
FIRST_POLL, LAST_POLL = 1.0, 60.0
_ENDED = ("completed", "expired", "cancelled", "failed")


@dataclass
class BatchFile:
    """Its record is written when the file is whole, and again after each step at the provider."""

    path: Path
    dialect: dict[str, Any]
    file_id: str | None = None
    batch_id: str | None = None

    @classmethod
    def waiting_in(cls, folder: Path) -> list["BatchFile"]:
        records = sorted(folder.glob("*.json"))
        return [
            cls(path.with_suffix(".jsonl"), **json.loads(path.read_bytes())) for path in records
        ]

    def save(self) -> None:
        record = {key: value for key, value in asdict(self).items() if key != "path"}
        with replacing(self.path.with_suffix(".json")) as partial:
            partial.write_text(json.dumps(record), encoding="utf-8")

    def remove(self) -> None:
        self.path.with_suffix(".json").unlink()
        self.path.unlink()


class BatchApi:
    def __init__(self, server: ServerBackend) -> None:
        self._server = server
        self._client = server.client

    async def submit(self, file: BatchFile) -> None:
        if file.file_id is None:
            uploaded = await self._patiently(
                lambda: self._client.files.create(file=file.path, purpose="batch")
            )
            file.file_id = uploaded.id
            file.save()
        if file.batch_id is None:
            file.batch_id = await self._patiently(lambda: self._find_or_create(str(file.file_id)))
            file.save()

    async def wait(self, file: BatchFile) -> Batch:
        pause = FIRST_POLL
        while True:
            batch = await self._patiently(lambda: self._retrieve(file))
            if batch.status in _ENDED:
                return batch
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, LAST_POLL)

    async def results(self, batch: Batch) -> AsyncIterator[dict[str, Any]]:
        """The lines of the output and the error file, in no order. An expired batch has some."""
        for name in filter(None, (batch.output_file_id, batch.error_file_id)):
            content = await self._patiently(lambda name=name: self._client.files.content(name))  # type: ignore[misc]
            for line in content.content.splitlines():
                try:
                    result = json.loads(line)
                except (ValueError, RecursionError):
                    continue  # Its request is left without a result, and goes into the next wave.
                if isinstance(result, dict):
                    yield result

    async def _retrieve(self, file: BatchFile) -> Batch:
        try:
            return await self._client.batches.retrieve(str(file.batch_id))
        except openai.NotFoundError:
            # The record stays: another key may see the batch, which has been paid for.
            raise InputError(
                f"The provider does not know the batch {file.batch_id}. Use the key that sent it, "
                f"or delete {file.path.with_suffix('.json')} to send its requests again."
            ) from None

    async def _find_or_create(self, file_id: str) -> str:
        """An earlier try may have made the batch and lost the answer, so look first."""
        async for batch in self._client.batches.list(limit=100):
            if batch.input_file_id == file_id:
                return batch.id
        made = await self._client.batches.create(
            input_file_id=file_id, endpoint="/v1/chat/completions", completion_window="24h"
        )
        return made.id

    async def _patiently(self, call: Callable[[], Awaitable[T]]) -> T:
        """Outlast a laptop that has just woken and has no network yet."""
        for attempt in range(8):
            try:
                return await call()
            except openai.APIStatusError as error:
                cause, said = cause_of(error.status_code, str(error.body).casefold()), str(error)
                if cause not in ("rate_limit", "server_error"):
                    cause = "no_batches" if cause == "model" or cause not in FATAL else cause
                    break
            except (openai.APIConnectionError, ValueError) as error:
                cause, said = "unreachable", str(error)
            await asyncio.sleep(min(FIRST_POLL * 2**attempt, LAST_POLL))
        raise self._server.stop(cause, self._server.safe(said))
