"""An adapter's folder while it trains. Work that another run left there is never overwritten."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from infer.row_files import write_json
from infer.support.adapter.record import RECORD, read_record
from infer.support.cases import SupportTurn, opening_hash
from schemas.errors import InputError

_ADAPTER_FILES = ("adapter_model.safetensors", "adapter_config.json")
_RUNNING, _TURN = ".running.lock", ".turn.lock"


class AdapterFolder:
    """Held by one command at a time, which may be several processes under `accelerate launch`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.checkpoints = path / "checkpoints"
        self._running = FileLock(path / _RUNNING, blocking=False)

    def __enter__(self) -> Self:
        visible = [p for p in self._path.glob("*") if not p.name.startswith(".")]
        if visible and not read_record(self._path):
            raise InputError(
                f"{self._path} is not empty, and is no training run. Name another --out."
            )
        self._path.mkdir(parents=True, exist_ok=True)
        try:
            if os.environ.get("RANK", "0") == "0":
                self._running.acquire()
        except Timeout:
            raise InputError(f"Another command is training in {self._path}. Wait for it.") from None
        return self

    def __exit__(self, *error: object) -> None:
        held = self._running.is_locked
        self._running.release()
        if held and "result" in (read_record(self._path) or {}):  # The folder may be published.
            for name in (_RUNNING, _TURN):
                (self._path / name).unlink(missing_ok=True)

    def taking_turns(self) -> FileLock:
        """For the set-up, so that the first process pays the teacher and the rest find its work."""
        return FileLock(self._path / _TURN)

    def claim(self, run: dict[str, Any], train: Sequence[SupportTurn]) -> dict[str, Any]:
        """The record of this run: the one to resume, or a new one."""
        record = read_record(self._path)
        if record and not (changed := [k for k in run if record["run"].get(k) != run[k]]):
            return record
        if record and ("result" in record or any(self.checkpoints.glob("checkpoint-*"))):
            raise InputError(
                f"{self._path} holds a run with other {', '.join(changed)}. "
                "Repeat its command to resume it, or name another --out."
            )
        shutil.rmtree(self.checkpoints, ignore_errors=True)
        dialogues = {case.dialogue.id: case.dialogue for case in train}.values()
        record = {"run": run, "learned_from": sorted(map(opening_hash, dialogues))}
        write_json(self._path / RECORD, record)
        return record

    def finish(self, best: Path, record: dict[str, Any]) -> None:
        """The record comes last but for the clearing up, so a kill before it only repeats this."""
        for name in _ADAPTER_FILES:
            shutil.copyfile(best / name, self._path / name)
        write_json(self._path / RECORD, record)
        shutil.rmtree(self.checkpoints)
